//! Keeping indices inside what they index.

use crate::Tensor;
use crate::ir::{Id, Kind, Primitive, SliceLimit, ancestors};
use crate::trace::{self, Trace, fail};

impl Tensor {
    /// Requires indices below `limit`: at once for fixed ones, and at every run for inputs.
    /// Those of a scan's state, or sliced from anything but an input, go unchecked: out of range,
    /// they select nothing.
    #[track_caller]
    pub(crate) fn below(self, operation: &str, limit: usize) -> Self {
        let id = self.expect(operation, Kind::Index).id();
        match trace::with(|trace| limit_sources(trace, id, limit)) {
            largest if largest < limit => self,
            largest => fail(format!("{operation}: index {largest} is not below {limit}")),
        }
    }
}

/// Puts the limit on each input that a node draws from, and returns its largest fixed index.
fn limit_sources(trace: &mut Trace, id: Id, limit: usize) -> usize {
    let nodes = &trace.interner.nodes[..=id];
    // A slice may leave out indices that are meant for something else.
    let keeps_all =
        |id: Id| !matches!(nodes[id].primitive, Primitive::Slice { .. } | Primitive::Scan(_));
    let sources = ancestors(nodes, [id], keeps_all);
    let mut largest = 0;
    for (id, node) in nodes.iter().enumerate().filter(|&(id, _)| sources[id]) {
        match node.primitive {
            Primitive::Input(input) => {
                let known = &mut trace.inputs[input].limit;
                *known = Some(known.map_or(limit, |known| known.min(limit)));
            }
            Primitive::Slice { axis, start } => {
                let slice = SliceLimit { axis, range: start..start + node.shape[axis], limit };
                if let Primitive::Input(input) = nodes[node.args[0]].primitive
                    && !trace.inputs[input].slice_limits.contains(&slice)
                {
                    trace.inputs[input].slice_limits.push(slice);
                }
            }
            Primitive::Bound(_) => trace.bound_limits.push((id, limit)),
            Primitive::Literal(ref values) => {
                largest =
                    values.iter().fold(largest, |largest, &index| largest.max(index as usize));
            }
            Primitive::Iota(first) => largest = largest.max(first as usize + node.shape.size() - 1),
            _ => {}
        }
    }
    largest
}
