//! Rewrites that remove work: identities, chains of views, and arithmetic on repeated values.

use crate::Shape;
use crate::ir::{Graph, Id, Interner, Kind, Node, Op, Output, Primitive, Shared};

/// The longest range of numbers that a plan keeps as constants, and does not count afresh.
const MOST_LISTED: usize = 4096;

pub(super) fn simplify(graph: &Graph) -> Graph {
    let mut simplifier = Simplifier(Interner::default());
    let mut ids: Vec<Id> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        ids.push(simplifier.add(node.renumbered(|arg| ids[arg])));
    }
    let outputs = graph.outputs.iter().map(|&output| Output { node: ids[output.node], ..output });
    Graph { nodes: simplifier.0.nodes, inputs: graph.inputs.clone(), outputs: outputs.collect() }
        .pruned()
}

struct Simplifier(Interner);

impl Simplifier {
    fn add(&mut self, node: Node) -> Id {
        self.rewrite(&node).unwrap_or_else(|| self.0.add(node))
    }

    fn make(&mut self, primitive: Primitive, args: &[Id], shape: Shape) -> Id {
        let kind = if primitive.is_view() { self.0.nodes[args[0]].kind } else { Kind::Real };
        self.add(Node { primitive, args: args.to_vec(), shape, kind })
    }

    fn rewrite(&mut self, node: &Node) -> Option<Id> {
        use Primitive::*;
        let &first = node.args.first()?;
        let Node { primitive: inner, args: inner_args, shape: inner_shape, .. } =
            self.0.nodes[first].clone();
        match (&node.primitive, inner) {
            (Watch(_) | StopGradient, _) => Some(first),
            (Broadcast | Reshape | Slice { .. } | Concat(_) | Reduce(_), _)
                if inner_shape == node.shape =>
            {
                Some(first)
            }
            (Permute(order), _) if order.is_sorted() => Some(first),
            (Permute(order), Permute(before)) => {
                let both = order.iter().map(|&axis| before[axis]).collect();
                Some(self.make(Permute(both), &inner_args, node.shape))
            }
            (Broadcast, Broadcast) | (Reshape, Reshape) => {
                Some(self.make(node.primitive.clone(), &inner_args, node.shape))
            }
            (Reshape | Permute(_) | Slice { .. }, Broadcast)
                if self.0.nodes[inner_args[0]].shape.is_empty() =>
            {
                Some(self.make(Broadcast, &inner_args, node.shape))
            }
            (Reshape, Constant(_)) => Some(self.make(Broadcast, &[first], node.shape)),
            (Map(Op::ToReal), Iota(start)) if node.shape.size() <= MOST_LISTED => {
                let numbers = (start..).take(node.shape.size()).map(f64::from).collect();
                Some(self.make(Literal(Shared(numbers)), &[], node.shape))
            }
            (Map(Op::Add), Concat(axis)) if let Some(id) = self.interleave(axis, node) => Some(id),
            (&Map(op), _) => self
                .identity(op, &node.args, node.shape)
                .or_else(|| self.before_broadcast(op, node)),
            _ => None,
        }
    }

    /// What a node repeats, or else the node.
    fn unbroadcast(&self, id: Id) -> Id {
        self.argument_of(id, &Primitive::Broadcast).unwrap_or(id)
    }

    fn argument_of(&self, id: Id, primitive: &Primitive) -> Option<Id> {
        let node = &self.0.nodes[id];
        (node.primitive == *primitive).then(|| node.args[0])
    }

    fn constant(&self, id: Id) -> Option<f64> {
        match self.0.nodes[self.unbroadcast(id)].primitive {
            Primitive::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    fn identity(&mut self, op: Op, args: &[Id], shape: Shape) -> Option<Id> {
        let (a, b) = (args[0], args[args.len() - 1]);
        let folded = match (op, self.constant(a), self.constant(b)) {
            (Op::Neg, Some(a), _) => -a,
            (Op::Add, Some(a), Some(b)) => a + b,
            (Op::Sub, Some(a), Some(b)) => a - b,
            (Op::Mul, Some(a), Some(b)) => a * b,
            (Op::Div, Some(a), Some(b)) => a / b,
            (Op::Add | Op::Sub, _, Some(0.0)) | (Op::Mul | Op::Div | Op::Pow, _, Some(1.0)) => {
                return Some(a);
            }
            (Op::Add, Some(0.0), _) | (Op::Mul, Some(1.0), _) => return Some(b),
            _ => {
                let negated = self.argument_of(b, &Primitive::Map(Op::Neg))?;
                return match op {
                    Op::Neg => Some(negated),
                    Op::Add => Some(self.make(Primitive::Map(Op::Sub), &[a, negated], shape)),
                    Op::Sub => Some(self.make(Primitive::Map(Op::Add), &[a, negated], shape)),
                    _ => None,
                };
            }
        };
        let constant = self.make(Primitive::Constant(folded.to_bits()), &[], Shape::SCALAR);
        Some(self.make(Primitive::Broadcast, &[constant], shape))
    }

    /// Adds two concatenations of which one is zero wherever the other is not, by joining their
    /// parts. The gradient of an array that was cut into slices is such a sum.
    fn interleave(&mut self, axis: usize, sum: &Node) -> Option<Id> {
        let mut parts = Vec::new();
        for term in sum.args.iter().map(|&arg| &self.0.nodes[arg]) {
            let mut start = 0;
            for &part in (term.primitive == Primitive::Concat(axis)).then_some(&term.args)? {
                let end = start + self.0.nodes[part].shape[axis];
                parts.extend((self.constant(part) != Some(0.0)).then_some((
                    start,
                    end,
                    Some(part),
                )));
                start = end;
            }
        }
        parts.push((sum.shape[axis], sum.shape[axis], None));
        parts.sort_unstable();
        let (mut joined, mut reached) = (Vec::new(), 0);
        for (start, end, part) in parts {
            if start.checked_sub(reached)? > 0 {
                let zero = self.make(Primitive::Constant(0), &[], Shape::SCALAR);
                joined.push(self.make(
                    Primitive::Broadcast,
                    &[zero],
                    sum.shape.with(axis, start - reached),
                ));
            }
            joined.extend(part);
            reached = end;
        }
        Some(self.make(Primitive::Concat(axis), &joined, sum.shape))
    }

    /// Does an operation on repeated values once, and repeats the result.
    fn before_broadcast(&mut self, op: Op, node: &Node) -> Option<Id> {
        let sources: Vec<Id> = node.args.iter().map(|&arg| self.unbroadcast(arg)).collect();
        let joint = sources
            .iter()
            .try_fold(Shape::SCALAR, |joint, &id| joint.broadcast(self.0.nodes[id].shape))?;
        if joint.size() == node.shape.size() {
            return None;
        }
        let args: Vec<Id> =
            sources.iter().map(|&id| self.make(Primitive::Broadcast, &[id], joint)).collect();
        let once = self.make(Primitive::Map(op), &args, joint);
        Some(self.make(Primitive::Broadcast, &[once], node.shape))
    }
}
