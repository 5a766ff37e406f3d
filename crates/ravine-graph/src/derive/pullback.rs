//! One trip of a loop in reverse, as a graph that can be taken apart.

use super::vjp;
use crate::ir::{Fold, Graph, Id, Kind, Loop, Op, Primitive, ancestors};
use crate::trace::emit;
use crate::{Result, Tensor, trace};

/// From a body's inputs and the cotangents of some results, to the cotangents of some inputs.
pub(super) struct Pullback {
    pub graph: Graph,
    /// The node of each cotangent that was asked for.
    pub cotangents: Vec<Id>,
    /// The nodes whose values the forward loop has stacked, each with the index of that result.
    pub recorded: Vec<(Id, usize)>,
    /// Which nodes differ from trip to trip.
    varies: Vec<bool>,
}

/// How a node's sum over all trips is had.
enum Total {
    Zero,
    /// It is linear in all its arguments together, so it is applied once to their sums.
    Linear,
    /// The trips' products are one product, whose depth spans the trips.
    Product,
    /// It is added up along the way.
    Running,
}

/// What a reversed loop must leave for sums to be had from.
#[derive(Default)]
pub(super) struct Needs {
    pub running: Vec<Id>,
    pub stacked: Vec<Id>,
}

impl Pullback {
    /// The pullback from the results `seeded` to the inputs `variables`.
    pub fn new(repeated: &Loop, seeded: &[usize], variables: &[usize]) -> Result<Self> {
        let body = &repeated.body;
        let graph = trace(|| {
            let input = |input: &crate::ir::Input| trace::input(input.source, input.shape);
            let inputs: Vec<Tensor> = body.inputs.iter().map(input).collect();
            let results = body.inline(&inputs);
            let seeded: Vec<Tensor> = seeded.iter().map(|&at| results[at]).collect();
            let seeds: Vec<Tensor> = seeded.iter().map(|y| Tensor::input(y.shape())).collect();
            let variables: Vec<Tensor> = variables.iter().map(|&at| inputs[at]).collect();
            [vjp(&seeded, &variables, &seeds), results].concat()
        })?;
        let mut cotangents: Vec<Id> = graph.outputs.iter().map(|output| output.node).collect();
        let results = cotangents.split_off(variables.len());

        let captured = repeated.carried + repeated.sequences..body.inputs.len();
        let mut varies: Vec<bool> = Vec::with_capacity(graph.nodes.len());
        for node in &graph.nodes {
            varies.push(match node.primitive {
                Primitive::Input(input) => !captured.contains(&input),
                _ => node.args.iter().any(|&arg| varies[arg]),
            });
        }
        let stacked = results.into_iter().zip(0..).skip(repeated.carried);
        let recorded = stacked.filter(|&(id, _)| varies[id]).collect();
        Ok(Self { graph, cotangents, recorded, varies })
    }

    /// Marks what these nodes are computed from, if recorded values are not computed again.
    pub fn needed_for(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        ancestors(&self.graph.nodes, roots, |id| self.recorded.iter().all(|it| it.0 != id))
    }

    /// Whether a node is plainly zero.
    pub fn is_zero(&self, id: Id) -> bool {
        let node = &self.graph.nodes[id];
        match node.primitive {
            Primitive::Constant(bits) => bits == 0,
            Primitive::Broadcast => self.is_zero(node.args[0]),
            _ => false,
        }
    }

    fn kind_of_total(&self, id: Id) -> Total {
        use Primitive::*;
        let node = &self.graph.nodes[id];
        match node.primitive {
            _ if self.is_zero(id) => Total::Zero,
            Map(Op::Add | Op::Sub | Op::Neg) | Reshape | Permute(_) | Concat(_) => Total::Linear,
            Reduce(Fold::Sum) => Total::Linear,
            MatMul if node.shape.len() == 2 && node.args.iter().all(|&arg| self.varies[arg]) => {
                Total::Product
            }
            _ => Total::Running,
        }
    }

    /// Whether a node's arguments are summed as they are. Below a reduction they still have rows,
    /// and a running sum of those lets threads share the rows.
    fn stops(&self, id: Id) -> bool {
        self.graph.nodes[id].primitive == Primitive::Reduce(Fold::Sum)
    }

    /// Notes what the sum of a node over all trips needs.
    pub fn plan_total(&self, id: Id, needs: &mut Needs) {
        let add = |list: &mut Vec<Id>, id| list.extend((!list.contains(&id)).then_some(id));
        let args = &self.graph.nodes[id].args;
        match self.kind_of_total(id) {
            Total::Zero => {}
            Total::Linear if self.stops(id) => add(&mut needs.running, args[0]),
            Total::Linear => args.iter().for_each(|&arg| self.plan_total(arg, needs)),
            Total::Running => add(&mut needs.running, id),
            Total::Product => args.iter().for_each(|&arg| add(&mut needs.stacked, self.base(arg))),
        }
    }

    /// That sum, from the `running` sum or the `stacked` values of each node that it needs.
    pub fn total(
        &self,
        id: Id,
        running: &dyn Fn(Id) -> Tensor,
        stacked: &dyn Fn(Id) -> Tensor,
    ) -> Tensor {
        let node = &self.graph.nodes[id];
        let apply = |args: &[Tensor]| emit(node.primitive.clone(), args, node.shape, Kind::Real);
        match self.kind_of_total(id) {
            Total::Zero => Tensor::full(node.shape, 0.0),
            Total::Linear if self.stops(id) => apply(&[running(node.args[0])]),
            Total::Linear => {
                let sums = node.args.iter().map(|&arg| self.total(arg, running, stacked));
                apply(&sums.collect::<Vec<_>>())
            }
            Total::Running => running(id),
            Total::Product => {
                let [left, right] = [0, 1].map(|arg| self.stack(node.args[arg], stacked));
                let depth = right.dim(0) * right.dim(1);
                let left = left.transpose().reshape([depth, node.shape[0]]).transpose();
                left.matmul(right.reshape([depth, node.shape[1]]))
            }
        }
    }

    /// What a node only rearranges.
    fn base(&self, id: Id) -> Id {
        let node = &self.graph.nodes[id];
        match node.primitive {
            Primitive::Reshape | Primitive::Permute(_) => self.base(node.args[0]),
            _ => id,
        }
    }

    /// A node's values in all trips, from those of its [base](Self::base).
    fn stack(&self, id: Id, stacked: &dyn Fn(Id) -> Tensor) -> Tensor {
        let node = &self.graph.nodes[id];
        let inner = || self.stack(node.args[0], stacked);
        match node.primitive {
            Primitive::Reshape => {
                let inner = inner();
                inner.reshape(node.shape.inserting(0, inner.dim(0)))
            }
            Primitive::Permute(order) => {
                let later = order.iter().map(|axis| axis + 1);
                inner().permute([0].into_iter().chain(later).collect::<crate::Shape>())
            }
            _ => stacked(id),
        }
    }
}
