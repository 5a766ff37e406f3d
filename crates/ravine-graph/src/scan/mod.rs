//! Loops that carry state.

mod hoist;

use std::sync::Arc;

use crate::ir::{Graph, Id, Input, Kind, Loop, Node, Output, Primitive, Shared, Source, ancestors};
use crate::trace::{self, emit, emit_unique, fail};
use crate::{Shape, Tensor};

/// A loop over the first axis of some sequences. Its body is traced once, whatever their length.
///
/// The body may use tensors from outside it. Whatever depends on neither the state nor the items
/// is computed once before the loop, and that includes random draws. Products of wide items and
/// fixed matrices become one product before the loop, and weights' gradients one after it. If the
/// rows of the state do not affect each other, threads take some rows each through all the trips.
///
/// ```
/// use ravine_graph::{Dtype, Runner, Scan, Tensor, trace};
///
/// let graph = trace(|| {
///     let numbers = Tensor::constant([3], &[1.0, 2.0, 3.0]);
///     let (_, running_sums) = Scan::over(&[numbers]).run(&[0.0.into()], |state, items| {
///         let sum = state[0] + items[0];
///         (vec![sum], vec![sum])
///     });
///     running_sums
/// })?;
/// let mut runner = Runner::new(graph.compile(Dtype::F32, 1));
/// runner.run(&[], &mut [])?;
/// assert_eq!(runner.output(0).to_vec(), [1.0, 3.0, 6.0]);
/// # Ok::<(), ravine_graph::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scan {
    pub(crate) sequences: Vec<Tensor>,
    pub(crate) length: usize,
    pub(crate) trips: Option<Tensor>,
    pub(crate) reverse: bool,
}

impl Scan {
    /// A loop over sequences of equal length.
    #[track_caller]
    pub fn over(sequences: &[Tensor]) -> Self {
        let length = match sequences.first() {
            Some(first) => first.dim(0),
            None => fail("scan: there is no sequence; see `Scan::times`").shape().size(),
        };
        Self { sequences: sequences.to_vec(), ..Self::times(length) }
    }

    /// A loop that reads no sequence.
    pub fn times(length: usize) -> Self {
        Self { sequences: Vec::new(), length, trips: None, reverse: false }
    }

    /// Visits only the first `trips` positions, a single index. Later outputs are zero, and
    /// later items must still be finite.
    pub fn trips(self, trips: Tensor) -> Self {
        Self { trips: Some(trips), ..self }
    }

    /// Visits the positions from last to first.
    pub fn reversed(self) -> Self {
        Self { reverse: !self.reverse, ..self }
    }

    /// Repeats `body(state, items)`, which returns the next state and this trip's outputs.
    /// The result is the final state, and each output stacked by position.
    #[track_caller]
    pub fn run(
        mut self,
        initial: &[Tensor],
        body: impl FnOnce(&[Tensor], &[Tensor]) -> (Vec<Tensor>, Vec<Tensor>),
    ) -> (Vec<Tensor>, Vec<Tensor>) {
        let all = emit(Primitive::Iota(self.length as u32), &[], Shape::SCALAR, Kind::Index);
        let trips = self.trips.unwrap_or(all).below("scan", self.length + 1).reshape(Shape::SCALAR);
        let mut bound = Vec::new();
        for state in initial {
            bound.push(emit_unique(Primitive::Bound, &[], state.shape(), state.kind()));
        }
        for sequence in &self.sequences {
            if sequence.dim(0) != self.length {
                fail(format!(
                    "scan: a sequence of shape {:?} is not {} long",
                    sequence.shape(),
                    self.length
                ));
            }
            let item = sequence.shape().iter().skip(1).copied().collect();
            bound.push(emit_unique(Primitive::Bound, &[], item, sequence.kind()));
        }

        let (next, outputs) = body(&bound[..initial.len()], &bound[initial.len()..]);
        let types =
            |state: &[Tensor]| state.iter().map(|t| (t.kind(), t.shape())).collect::<Vec<_>>();
        if types(&next) != types(initial) {
            fail(format!(
                "scan: the state changes from {:?} to {:?}",
                types(initial),
                types(&next)
            ));
        }
        let results: Vec<Id> = next.iter().chain(&outputs).map(|result| result.id()).collect();
        if trace::has_failed() {
            return (initial.to_vec(), outputs);
        }

        let mut bound: Vec<Id> = bound.iter().map(|tensor| tensor.id()).collect();
        for (id, limit) in trace::with(|trace| trace.bound_limits.clone()) {
            if let Some(sequence) = bound[initial.len()..].iter().position(|&item| item == id) {
                self.sequences[sequence].below("scan", limit);
            }
        }
        let hoisted = trace::with(|trace| {
            let nodes = &trace.interner.nodes;
            hoist::products(nodes, &bound[initial.len()..], &varying(nodes, &bound))
        });
        for (product, item, matrix) in hoisted {
            self.sequences.push(self.sequences[item].matmul(trips.sibling(matrix)));
            bound.push(product);
        }
        let (mut body, captured) =
            trace::with(|trace| extract(&trace.interner.nodes, &bound, &results, initial.len()));
        let records = hoist::records(&body, initial.len());
        body.outputs.extend(records.into_iter().map(|node| Output { node, replaces: None }));
        let mut args = [&[trips], initial, &self.sequences].concat();
        args.extend(captured.into_iter().map(|id| trips.sibling(id)));
        let Self { length, reverse, .. } = self;
        let repeated =
            Loop { body, carried: initial.len(), sequences: self.sequences.len(), length, reverse };
        let scan =
            emit(Primitive::Scan(Shared(Arc::new(repeated))), &args, Shape::SCALAR, Kind::Real);

        let stacked =
            types(&outputs).into_iter().map(|(kind, shape)| (kind, shape.inserting(0, length)));
        let result =
            |(index, (kind, shape))| emit(Primitive::ScanResult(index), &[scan], shape, kind);
        let mut state: Vec<Tensor> =
            types(initial).into_iter().chain(stacked).enumerate().map(result).collect();
        let outputs = state.split_off(initial.len());
        (state, outputs)
    }
}

/// Marks what depends on `bound`.
fn varying(nodes: &[Node], bound: &[Id]) -> Vec<bool> {
    let mut varies = vec![false; nodes.len()];
    for (id, node) in nodes.iter().enumerate() {
        varies[id] = bound.contains(&id) || node.args.iter().any(|&arg| varies[arg]);
    }
    varies
}

/// Lifts what lies between `bound` and `results` into a graph, and lists what it reads from outside.
fn extract(nodes: &[Node], bound: &[Id], results: &[Id], carried: usize) -> (Graph, Vec<Id>) {
    let varies = varying(nodes, bound);
    // Views and constants are free inside the body, and would have to be stored outside it.
    // A watched tensor stays outside, or derivatives by it would miss its uses in here.
    let is_free = |primitive: &Primitive| match primitive {
        Primitive::Watch(_) => false,
        Primitive::Constant(_) => true,
        other => other.is_view(),
    };
    let is_inside = |id: Id| varies[id] || is_free(&nodes[id].primitive);
    let needed =
        ancestors(nodes, results.iter().copied(), |id| is_inside(id) && !bound.contains(&id));
    let captured: Vec<Id> = (0..nodes.len()).filter(|&id| needed[id] && !is_inside(id)).collect();

    let mut body = Graph::default();
    let mut ids = vec![0; nodes.len()];
    for (input, &id) in bound.iter().chain(&captured).enumerate() {
        let Node { shape, kind, .. } = nodes[id];
        ids[id] = input;
        body.inputs.push(Input::new(Source::Fed(kind), shape));
        body.nodes.push(Node { primitive: Primitive::Input(input), args: Vec::new(), shape, kind });
    }
    for id in (0..nodes.len()).filter(|&id| needed[id] && is_inside(id) && !bound.contains(&id)) {
        ids[id] = body.nodes.len();
        body.nodes.push(nodes[id].renumbered(|arg| ids[arg]));
    }
    let output = |(index, &id): (usize, &Id)| Output {
        node: ids[id],
        replaces: (index < carried).then_some(index),
    };
    body.outputs = results.iter().enumerate().map(output).collect();
    (body, captured)
}

impl Graph {
    /// Traces this graph again on `args`, one for each input, and returns its outputs.
    pub(crate) fn inline(&self, args: &[Tensor]) -> Vec<Tensor> {
        let known = self.nodes.iter().enumerate().filter_map(|(id, node)| match node.primitive {
            Primitive::Input(input) => Some((id, args[input])),
            _ => None,
        });
        let outputs: Vec<Id> = self.outputs.iter().map(|output| output.node).collect();
        self.inline_nodes(&outputs, &known.collect::<Vec<_>>())
    }

    /// Traces some nodes again, from `known` ones that cut them off from the inputs.
    pub(crate) fn inline_nodes(&self, wanted: &[Id], known: &[(Id, Tensor)]) -> Vec<Tensor> {
        let mut tensors = vec![None; self.nodes.len()];
        known.iter().for_each(|&(id, tensor)| tensors[id] = Some(tensor));
        let needed = ancestors(&self.nodes, wanted.iter().copied(), |id| tensors[id].is_none());
        let get = |tensors: &[Option<Tensor>], ids: &[Id]| -> Vec<Tensor> {
            ids.iter().map(|&id| tensors[id].expect("arguments come first")).collect()
        };
        for (id, node) in self.nodes.iter().enumerate() {
            if needed[id] && tensors[id].is_none() {
                let operands = get(&tensors, &node.args);
                tensors[id] = Some(match &node.primitive {
                    Primitive::Watch(_) => operands[0],
                    primitive => emit(primitive.clone(), &operands, node.shape, node.kind),
                });
            }
        }
        get(&tensors, wanted)
    }
}
