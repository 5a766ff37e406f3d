//! Narrowing a loop's body to some rows of its batch, if rows do not affect each other.

use crate::ir::{Graph, Id, Loop, Node, Output, Primitive};

/// A body for fewer rows.
pub(super) struct Narrowed {
    pub body: Graph,
    /// For each of its inputs, the one of the whole body, and whether it gets only its own rows.
    pub inputs: Vec<(usize, bool)>,
}

/// The form of a value that is needed: all of it, or the part that belongs to some rows.
const WHOLE: usize = 0;
const PART: usize = 1;

/// The body for `part` of its `rows` rows. A value belongs to rows if its first axis is a whole
/// number of positions for each.
pub(super) fn narrow(repeated: &Loop, rows: usize, part: usize) -> Option<Narrowed> {
    let old = &repeated.body;
    let is_state =
        |node: &Node| matches!(node.primitive, Primitive::Input(at) if at < repeated.carried);
    let mut needed = vec![[false; 2]; old.nodes.len()];
    old.outputs.iter().for_each(|output| needed[output.node][PART] = true);
    for (id, node) in old.nodes.iter().enumerate().rev() {
        if needed[id][WHOLE] {
            if is_state(node) {
                return None;
            }
            node.args.iter().for_each(|&arg| needed[arg][WHOLE] = true);
        }
        if needed[id][PART] {
            node.shape.first().filter(|length| length.is_multiple_of(rows))?;
            for (position, &arg) in node.args.iter().enumerate() {
                needed[arg][form_of_argument(old, node, position)?] = true;
            }
        }
    }

    let mut inputs: Vec<(usize, bool)> = (0..repeated.carried).map(|state| (state, true)).collect();
    let (mut nodes, mut ids) = (Vec::new(), vec![[0; 2]; old.nodes.len()]);
    let shrunk = |shape: crate::Shape| shape.with(0, shape[0] / rows * part);
    for (id, node) in old.nodes.iter().enumerate() {
        for form in [WHOLE, PART].into_iter().filter(|&form| needed[id][form]) {
            let mut new = node.renumbered(|arg| ids[arg][WHOLE]);
            if form == PART {
                let arg =
                    |(at, &arg): (usize, &Id)| Some(ids[arg][form_of_argument(old, node, at)?]);
                new.args = node.args.iter().enumerate().map(arg).collect::<Option<_>>()?;
                new.shape = shrunk(node.shape);
            }
            if let (Primitive::Input(input), false) = (&mut new.primitive, is_state(node)) {
                inputs.push((std::mem::replace(input, inputs.len()), form == PART));
            }
            ids[id][form] = nodes.len();
            nodes.push(new);
        }
    }
    let input = |&(input, is_part): &(usize, bool)| {
        let mut input = old.inputs[input].clone();
        input.shape = if is_part { shrunk(input.shape) } else { input.shape };
        input
    };
    let outputs = old.outputs.iter().map(|&it| Output { node: ids[it.node][PART], ..it }).collect();
    Some(Narrowed {
        body: Graph { nodes, inputs: inputs.iter().map(input).collect(), outputs },
        inputs,
    })
}

/// What some rows of a node need of one argument, unless they need the other rows too.
fn form_of_argument(graph: &Graph, node: &Node, position: usize) -> Option<usize> {
    use Primitive::*;
    let arg = graph.nodes[node.args[position]].shape;
    let keeps_rows = arg.len() == node.shape.len() && arg[0] == node.shape[0];
    match node.primitive {
        Broadcast if !keeps_rows => Some(WHOLE),
        MatMul if position == 1 && arg.len() == 2 => Some(WHOLE),
        Map(_) | MatMul | Reshape | Broadcast | Watch(_) | StopGradient => Some(PART),
        Permute(order) if order[0] == 0 => Some(PART),
        Slice { .. } | Concat(_) | Reduce(_) if keeps_rows => Some(PART),
        _ => None,
    }
}
