//! Cutting a graph in two: what is computed once at a point, and what again for each direction.

use ravine_graph::ir::{Input, Kind, Node, Output, Primitive, Source};
use ravine_graph::{Graph, Params, Runner, Values, default_threads};

use crate::Result;

/// A function of a point and a direction, as two plans.
pub(super) struct Split {
    /// From the fed inputs and the point, to the values that do not depend on the direction.
    pub prepare: Runner,
    /// From the fed inputs, those values and the direction, to the function's outputs.
    pub apply: Runner,
    fed: usize,
    prepared: usize,
}

impl Split {
    /// Compiles the returned outputs of `graph`.
    pub fn new(graph: &Graph, direction: &Params, threads: usize) -> Self {
        let (mut prepare, mut apply) = (graph.clone(), graph.clone());
        prepare.outputs.clear();
        apply.outputs.retain(|output| output.replaces.is_none());
        for node in boundary(&apply, direction) {
            let Node { primitive, args, shape, .. } = &mut apply.nodes[node];
            (*primitive, *args) = (Primitive::Input(apply.inputs.len()), Vec::new());
            let source = Source::Fed(Kind::Real);
            apply.inputs.push(Input { source, shape: *shape, limit: None, slice_limits: vec![] });
            prepare.outputs.push(Output { node, replaces: None });
        }
        let is_fed = |input: &&Input| matches!(input.source, Source::Fed(_));
        Self {
            fed: graph.inputs.iter().filter(is_fed).count(),
            prepared: prepare.outputs.len(),
            prepare: Runner::new(prepare.compile(direction.dtype(), threads)),
            apply: Runner::new(apply.compile(direction.dtype(), threads)),
        }
    }

    /// Compiles one output of a graph that has no fed inputs.
    pub fn of_output(graph: &Graph, output: usize, direction: &Params) -> Self {
        let graph = Graph { outputs: vec![graph.outputs[output]], ..graph.clone() };
        Self::new(&graph, direction, default_threads())
    }

    /// Runs the first plan, and hands its inputs and results to the second.
    pub fn linearise(&mut self, read: &[&Params]) -> Result<()> {
        self.prepare.run(read, &mut [])?;
        for index in 0..self.fed {
            std::mem::swap(self.apply.input(index), self.prepare.input(index));
        }
        for index in 0..self.prepared {
            self.prepare.swap_output(index, self.apply.input(self.fed + index));
        }
        Ok(())
    }

    /// The size of what [`Self::linearise`] hands over.
    pub fn bytes(&mut self) -> usize {
        let bytes = |values: &Values| values.len() * values.dtype().bytes();
        (0..self.fed + self.prepared).map(|index| bytes(self.apply.input(index))).sum()
    }

    /// Trades what [`Self::linearise`] handed over for what is in `store`, which is filled if it
    /// is empty. That lets many batches share these plans.
    pub fn exchange(&mut self, store: &mut Vec<Values>) {
        for index in 0..self.fed + self.prepared {
            let input = self.apply.input(index);
            if index == store.len() {
                store.push(Values::zeros(input.dtype(), input.len()));
            }
            std::mem::swap(&mut store[index], input);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum DependsOn {
    /// One number, perhaps repeated.
    Nothing,
    Point,
    Direction,
}

/// The nodes to store: the last on each path to an output that do not depend on the direction.
fn boundary(graph: &Graph, direction: &Params) -> Vec<usize> {
    let mut depends: Vec<DependsOn> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        let own = match node.primitive {
            Primitive::Input(input) => match graph.inputs[input].source {
                Source::Param(param) if direction.contains(param) => DependsOn::Direction,
                _ => DependsOn::Point,
            },
            Primitive::Constant(_) => DependsOn::Nothing,
            _ if node.args.is_empty() => DependsOn::Point,
            _ => DependsOn::Nothing,
        };
        depends.push(node.args.iter().map(|&arg| depends[arg]).fold(own, DependsOn::max));
    }
    let mut needed = vec![false; graph.nodes.len()];
    graph.outputs.iter().for_each(|output| needed[output.node] = true);
    let mut boundary = Vec::new();
    for (id, node) in graph.nodes.iter().enumerate().rev() {
        if needed[id] && depends[id] == DependsOn::Point && is_worth_storing(graph, node) {
            boundary.push(id);
        } else if needed[id] {
            node.args.iter().for_each(|&arg| needed[arg] = true);
        }
    }
    boundary
}

/// Inputs and views cost nothing to have again, and indices must stay where their limits are known.
fn is_worth_storing(graph: &Graph, node: &Node) -> bool {
    use Primitive::*;
    node.kind == Kind::Real
        && match node.primitive {
            Map(_) | Reduce(_) | MatMul | Concat(_) | ScanResult(_) => true,
            // With the identity, it is a sparse matrix and not a product with one.
            Sparse => graph.nodes[node.args[3]].primitive != Eye,
            _ => false,
        }
}
