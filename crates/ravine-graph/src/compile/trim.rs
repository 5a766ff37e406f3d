//! Dropping the results, state and arguments of loops that nothing needs.
//!
//! A traced loop stacks every value that its derivative might read, so most of its results go here.

use std::collections::HashMap;
use std::sync::Arc;

use crate::ir::{Graph, Id, Loop, Output, Primitive, Shared};

pub(super) fn trim(mut graph: Graph) -> Graph {
    let mut needed = vec![false; graph.nodes.len()];
    graph.outputs.iter().for_each(|output| needed[output.node] = true);
    let mut readers: HashMap<Id, Vec<(Id, usize)>> = HashMap::new();
    for id in (0..graph.nodes.len()).rev() {
        match graph.nodes[id].primitive.clone() {
            _ if !needed[id] => continue,
            Primitive::ScanResult(index) => {
                readers.entry(graph.nodes[id].args[0]).or_default().push((id, index));
            }
            Primitive::Scan(repeated) => {
                let readers = readers.remove(&id).unwrap_or_default();
                let (trimmed, inputs, results) = keeping(&repeated, readers.iter().map(|it| it.1));
                for (reader, index) in readers {
                    let index = results.partition_point(|&kept| kept < index);
                    graph.nodes[reader].primitive = Primitive::ScanResult(index);
                }
                let node = &mut graph.nodes[id];
                let args = inputs.iter().map(|input| node.args[1 + input]);
                node.args = node.args[..1].iter().copied().chain(args).collect();
                node.primitive = Primitive::Scan(Shared(Arc::new(trimmed)));
            }
            _ => {}
        }
        graph.nodes[id].args.iter().for_each(|&arg| needed[arg] = true);
    }
    graph.pruned()
}

/// The least loop that gives these results, and which of the old inputs and results it has.
fn keeping(repeated: &Loop, wanted: impl Iterator<Item = usize>) -> (Loop, Vec<usize>, Vec<usize>) {
    let (old, carried) = (&repeated.body, repeated.carried);
    let mut results: Vec<usize> = wanted.collect();
    loop {
        results.sort_unstable();
        results.dedup();
        let outputs = results.iter().map(|&result| old.outputs[result]).collect();
        let mut body = trim(Graph { outputs, ..old.clone() });
        let read = body.nodes.iter().filter_map(|node| match node.primitive {
            Primitive::Input(input) => Some(input),
            _ => None,
        });
        let mut inputs: Vec<usize> =
            read.chain(results.iter().copied().filter(|&it| it < carried)).collect();
        inputs.sort_unstable();
        inputs.dedup();
        let below = |list: &[usize], end: usize| list.partition_point(|&it| it < end);
        let state = below(&inputs, carried);
        // State that is read must be computed too, which may read more state.
        if state > below(&results, carried) {
            results.extend(&inputs[..state]);
            continue;
        }

        for node in &mut body.nodes {
            if let Primitive::Input(input) = &mut node.primitive {
                *input = below(&inputs, *input);
            }
        }
        for (index, output) in body.outputs.iter_mut().enumerate() {
            *output = Output { replaces: (index < state).then_some(index), ..*output };
        }
        body.inputs = inputs.iter().map(|&input| old.inputs[input].clone()).collect();
        let sequences = below(&inputs, carried + repeated.sequences) - state;
        return (Loop { body, carried: state, sequences, ..*repeated }, inputs, results);
    }
}
