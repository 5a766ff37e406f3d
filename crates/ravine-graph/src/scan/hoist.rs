//! What a traced body leaves to be done before its loop, and what it records for its derivative.

use crate::ir::{Graph, Id, Kind, Node, Op, Primitive};

/// A product with an item this wide is worth storing for all trips.
const WIDE: usize = 32;
/// So is one with so few rows that a trip would spend its time reading the other factor.
const FEW_ROWS: usize = 4;

/// The products of an item and a fixed matrix that are better done as one, before the loop. Each
/// comes with the item's number and the matrix.
pub(super) fn products(nodes: &[Node], items: &[Id], varies: &[bool]) -> Vec<(Id, usize, Id)> {
    let hoisted = |(id, node): (Id, &Node)| {
        let (Primitive::MatMul, &[left, right]) = (&node.primitive, &node.args[..]) else {
            return None;
        };
        let item = items.iter().position(|&item| item == left)?;
        let pays = matches!(*nodes[left].shape, [rows, width] if width >= WIDE || rows < FEW_ROWS);
        (pays && !varies[right]).then_some((id, item, right))
    };
    nodes.iter().enumerate().filter_map(hoisted).collect()
}

/// The values of a body that its derivative should not compute again: the state, and those that
/// are costly. A product is recorded with whatever is added to it, which saves recording each term.
/// So are its slices, since the derivative may need only one gate of several.
pub(super) fn records(body: &Graph, carried: usize) -> Vec<Id> {
    use Op::*;
    let mut is_sum = Vec::with_capacity(body.nodes.len());
    let mut recorded = Vec::new();
    for (id, node) in body.nodes.iter().enumerate() {
        let follows = node.args.iter().any(|&arg| is_sum[arg]);
        is_sum.push(match node.primitive {
            Primitive::MatMul | Primitive::Sparse | Primitive::Reduce(_) => true,
            Primitive::Map(Add | Sub) => follows,
            ref other => other.is_view() && follows,
        });
        let is_costly = match node.primitive {
            Primitive::Input(input) => input < carried,
            Primitive::Map(Exp | Expm1 | Log | Log1p | Pow | Erf | Sin | Cos | Atan) => true,
            Primitive::Map(Tanh | Sigmoid | Softplus) => true,
            Primitive::Slice { .. } => is_sum[id],
            ref other => is_sum[id] && !other.is_view() && node.kind == Kind::Real,
        };
        if is_costly && body.outputs[carried..].iter().all(|output| output.node != id) {
            recorded.push(id);
        }
    }
    recorded
}
