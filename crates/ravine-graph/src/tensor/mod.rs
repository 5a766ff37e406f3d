//! The handle that traced code computes with.

mod elementwise;
mod limits;
mod linear;
mod shaping;
mod sliding;

use crate::Shape;
use crate::ir::{Id, Kind, Node, Primitive, Shared, Source};
use crate::trace::{self, emit, emit_unique, fail};

/// A value in the computation being [`trace`](crate::trace())d: a shape, and no numbers yet.
///
/// It is a small handle that is copied freely, and means nothing outside its trace. Arithmetic
/// broadcasts by NumPy's rules, and takes `f64`s on either side. Negative axes count from the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tensor {
    pub(crate) trace: u32,
    pub(crate) node: Id,
}

impl Tensor {
    /// The next input of the graph, holding numbers.
    #[track_caller]
    pub fn input(shape: impl Into<Shape>) -> Self {
        trace::input(Source::Fed(Kind::Real), shape.into())
    }

    /// The next input of the graph, holding indices such as class labels.
    #[track_caller]
    pub fn index_input(shape: impl Into<Shape>) -> Self {
        trace::input(Source::Fed(Kind::Index), shape.into())
    }

    /// A tensor filled with one number.
    #[track_caller]
    pub fn full(shape: impl Into<Shape>, value: f64) -> Self {
        Self::from(value).broadcast(shape)
    }

    /// A tensor of fixed numbers, given in row-major order.
    #[track_caller]
    pub fn constant(shape: impl Into<Shape>, values: &[f64]) -> Self {
        Self::literal(shape.into(), values, Kind::Real)
    }

    /// A vector of fixed indices.
    #[track_caller]
    pub fn indices(indices: &[u32]) -> Self {
        let values: Vec<f64> = indices.iter().map(|&index| index.into()).collect();
        Self::literal([indices.len()].into(), &values, Kind::Index)
    }

    #[track_caller]
    fn literal(shape: Shape, values: &[f64], kind: Kind) -> Self {
        if values.len() != shape.size() {
            return fail(format!("constant: {} values do not fill shape {shape:?}", values.len()));
        }
        emit(Primitive::Literal(Shared(values.into())), &[], shape, kind)
    }

    /// The indices `0..count`.
    #[track_caller]
    pub fn range(count: usize) -> Self {
        emit(Primitive::Iota(0), &[], [count].into(), Kind::Index)
    }

    /// The identity matrix.
    #[track_caller]
    pub fn eye(size: usize) -> Self {
        emit(Primitive::Eye, &[], [size, size].into(), Kind::Real)
    }

    /// Its shape.
    #[track_caller]
    pub fn shape(self) -> Shape {
        self.describe(|node| node.shape)
    }

    /// The length of one axis.
    #[track_caller]
    pub fn dim(self, axis: isize) -> usize {
        self.axis("dim", axis).map_or(1, |axis| self.shape()[axis])
    }

    /// Whether it holds indices rather than numbers.
    #[track_caller]
    pub fn is_index(self) -> bool {
        self.kind() == Kind::Index
    }

    /// The same value, to take derivatives with respect to. They follow only the uses of the
    /// returned tensor. Inputs and parameters need no watching.
    #[track_caller]
    pub fn watch(self) -> Self {
        emit_unique(Primitive::Watch, &[self], self.shape(), self.kind())
    }

    /// The same value, which derivatives treat as a constant.
    #[track_caller]
    pub fn stop_gradient(self) -> Self {
        self.derived(Primitive::StopGradient, self.shape())
    }

    /// Zeros of the same shape.
    #[track_caller]
    pub fn zeros_like(self) -> Self {
        Self::full(self.shape(), 0.0)
    }

    #[track_caller]
    pub(crate) fn id(self) -> Id {
        if trace::with(|trace| trace.owns(self)) {
            return self.node;
        }
        fail("a tensor is used outside the trace that made it").node
    }

    #[track_caller]
    pub(crate) fn kind(self) -> Kind {
        self.describe(|node| node.kind)
    }

    #[track_caller]
    pub(crate) fn describe<R>(self, f: impl FnOnce(&Node) -> R) -> R {
        let id = self.id();
        trace::with(|trace| f(&trace.interner.nodes[id]))
    }

    /// Another tensor of the same trace.
    pub(crate) fn sibling(self, node: Id) -> Self {
        Self { node, ..self }
    }

    /// A node of the same kind, with this tensor as its only argument.
    #[track_caller]
    pub(crate) fn derived(self, primitive: Primitive, shape: Shape) -> Self {
        emit(primitive, &[self], shape, self.kind())
    }

    /// Counts an axis from the front, or reports that there is none such.
    #[track_caller]
    fn axis(self, operation: &str, axis: isize) -> Option<usize> {
        let shape = self.shape();
        let position =
            if axis < 0 { shape.len().checked_add_signed(axis) } else { Some(axis as usize) };
        let position = position.filter(|&position| position < shape.len());
        if position.is_none() {
            fail(format!("{operation}: shape {shape:?} has no axis {axis}"));
        }
        position
    }

    /// Reports indices where numbers are needed, or the reverse.
    #[track_caller]
    pub(crate) fn expect(self, operation: &str, kind: Kind) -> Self {
        match kind {
            _ if self.kind() == kind => self,
            Kind::Real => fail(format!("{operation}: needs numbers, not indices; see `to_real`")),
            Kind::Index => {
                fail(format!("{operation}: needs indices, such as class labels, not numbers"))
            }
        }
    }
}

impl From<f64> for Tensor {
    fn from(value: f64) -> Self {
        emit(Primitive::Constant(value.to_bits()), &[], Shape::SCALAR, Kind::Real)
    }
}
