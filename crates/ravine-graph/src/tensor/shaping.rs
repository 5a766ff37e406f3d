//! Operations that rearrange elements.

use std::ops::Range;

use crate::ir::Primitive;
use crate::trace::{emit, fail};
use crate::{Shape, Tensor};

impl Tensor {
    /// Repeats this to fill a shape, by NumPy's rules.
    #[track_caller]
    pub fn broadcast(self, shape: impl Into<Shape>) -> Self {
        let (from, to) = (self.shape(), shape.into());
        if from == to {
            self
        } else if from.broadcast(to) == Some(to) || to.size() == 0 || to.is_too_deep() {
            self.derived(Primitive::Broadcast, to)
        } else {
            fail(format!("broadcast: shape {from:?} does not broadcast to {to:?}"))
        }
    }

    /// The same elements in another shape.
    #[track_caller]
    pub fn reshape(self, shape: impl Into<Shape>) -> Self {
        let (from, to) = (self.shape(), shape.into());
        if from == to {
            self
        } else if from.size() == to.size() || to.is_too_deep() {
            self.derived(Primitive::Reshape, to)
        } else {
            fail(format!("reshape: shapes {from:?} and {to:?} differ in size"))
        }
    }

    /// A matrix with the same first axis, and all the others as one.
    #[track_caller]
    pub fn flatten_rows(self) -> Self {
        self.reshape([self.dim(0), self.shape().size() / self.dim(0)])
    }

    /// Adds an axis of length one, at this position in the result.
    #[track_caller]
    pub fn unsqueeze(self, axis: isize) -> Self {
        let shape = self.shape();
        match self.reshape(shape.inserting(0, 1)).axis("unsqueeze", axis) {
            Some(axis) => self.reshape(shape.inserting(axis, 1)),
            None => self,
        }
    }

    /// Reorders the axes: axis `k` of the result is axis `order[k]` of this.
    #[track_caller]
    pub fn permute(self, order: impl Into<Shape>) -> Self {
        let (shape, order) = (self.shape(), order.into());
        if order.len() != shape.len() || !(0..shape.len()).all(|axis| order.contains(&axis)) {
            return fail(format!("permute: {order:?} is not an order of the axes of {shape:?}"));
        }
        self.derived(Primitive::Permute(order), order.iter().map(|&axis| shape[axis]).collect())
    }

    /// Exchanges two axes.
    #[track_caller]
    pub fn swap_axes(self, a: isize, b: isize) -> Self {
        let (Some(a), Some(b)) = (self.axis("swap_axes", a), self.axis("swap_axes", b)) else {
            return self;
        };
        let mut order: Shape = (0..self.shape().len()).collect();
        order.swap(a, b);
        self.permute(order)
    }

    /// Exchanges the last two axes.
    #[track_caller]
    pub fn transpose(self) -> Self {
        self.swap_axes(-2, -1)
    }

    /// The positions `range` along one axis.
    #[track_caller]
    pub fn slice(self, axis: isize, range: Range<usize>) -> Self {
        let (shape, Some(axis)) = (self.shape(), self.axis("slice", axis)) else { return self };
        if range.is_empty() || range.end > shape[axis] {
            return fail(format!("slice: {range:?} is empty or outside axis {axis} of {shape:?}"));
        }
        self.derived(Primitive::Slice { axis, start: range.start }, shape.with(axis, range.len()))
    }

    /// One position along an axis, without that axis.
    #[track_caller]
    pub fn at(self, axis: isize, position: usize) -> Self {
        let Some(dropped) = self.axis("at", axis) else { return self };
        self.slice(axis, position..position + 1).reshape(self.shape().without(dropped))
    }

    /// Joins tensors along an axis.
    #[track_caller]
    pub fn concat(parts: &[Tensor], axis: isize) -> Self {
        let Some(&first) = parts.first() else { return fail("concat: there is nothing to join") };
        let (shape, Some(axis)) = (first.shape(), first.axis("concat", axis)) else { return first };
        let mut length = 0;
        for part in parts {
            let other = part.expect("concat", first.kind()).shape();
            if other.len() != shape.len() || other.without(axis) != shape.without(axis) {
                return fail(format!(
                    "concat: shapes {shape:?} and {other:?} differ off axis {axis}"
                ));
            }
            length += other[axis];
        }
        emit(Primitive::Concat(axis), parts, shape.with(axis, length), first.kind())
    }

    /// Joins tensors of one shape along a new axis.
    #[track_caller]
    pub fn stack(parts: &[Tensor], axis: isize) -> Self {
        let mut parts = parts.to_vec();
        for part in &mut parts {
            *part = part.unsqueeze(axis);
        }
        Self::concat(&parts, axis)
    }

    /// Adds zeros at both ends of an axis.
    #[track_caller]
    pub fn pad(self, axis: isize, before: usize, after: usize) -> Self {
        let Some(position) = self.axis("pad", axis) else { return self };
        let zeros =
            |length| (length > 0).then(|| Self::full(self.shape().with(position, length), 0.0));
        let parts: Vec<_> =
            [zeros(before), Some(self), zeros(after)].into_iter().flatten().collect();
        Self::concat(&parts, axis)
    }
}
