//! Reductions and products.

use crate::ir::{Fold, Kind, Primitive};
use crate::trace::{self, emit, fail};
use crate::{Shape, Tensor};

impl Tensor {
    /// The sum of all elements.
    #[track_caller]
    pub fn sum(self) -> Self {
        self.sum_to(Shape::SCALAR)
    }

    /// The mean of all elements.
    #[track_caller]
    pub fn mean(self) -> Self {
        self.sum() / self.shape().size() as f64
    }

    /// The largest element. Ties share the derivative equally.
    #[track_caller]
    pub fn max(self) -> Self {
        self.fold_to(Fold::Max, Shape::SCALAR)
    }

    /// Sums along an axis, and drops it.
    #[track_caller]
    pub fn sum_over(self, axis: isize) -> Self {
        self.fold_over(Fold::Sum, axis)
    }

    /// Averages along an axis, and drops it.
    #[track_caller]
    pub fn mean_over(self, axis: isize) -> Self {
        self.sum_over(axis) / self.dim(axis) as f64
    }

    /// The largest along an axis, which is dropped.
    #[track_caller]
    pub fn max_over(self, axis: isize) -> Self {
        self.fold_over(Fold::Max, axis)
    }

    /// Undoes a broadcast from `shape` by summing.
    #[track_caller]
    pub fn sum_to(self, shape: impl Into<Shape>) -> Self {
        let (from, shape) = (self.shape(), shape.into());
        if shape.broadcast(from) != Some(from) {
            return fail(format!("sum_to: shape {shape:?} does not broadcast to {from:?}"));
        }
        self.fold_to(Fold::Sum, shape)
    }

    #[track_caller]
    fn fold_to(self, fold: Fold, shape: Shape) -> Self {
        let kept = shape.padded(self.shape().len());
        self.expect("a reduction", Kind::Real).derived(Primitive::Reduce(fold), kept).reshape(shape)
    }

    #[track_caller]
    fn fold_over(self, fold: Fold, axis: isize) -> Self {
        let (shape, Some(axis)) = (self.shape(), self.axis("a reduction", axis)) else {
            return self;
        };
        self.fold_to(fold, shape.with(axis, 1)).reshape(shape.without(axis))
    }

    /// The matrix product, with NumPy's rules for vectors and for batches of matrices.
    #[track_caller]
    pub fn matmul(self, other: impl Into<Tensor>) -> Self {
        let (left, right) =
            (self.expect("matmul", Kind::Real), other.into().expect("matmul", Kind::Real));
        let (a, b) = (left.shape(), right.shape());
        let misfit = || format!("matmul: shapes {a:?} and {b:?} do not fit");
        let product =
            |args: [Tensor; 2], shape: Shape| emit(Primitive::MatMul, &args, shape, Kind::Real);
        match (&*a, &*b) {
            (&[.., depth], &[inner] | &[.., inner, _]) if depth != inner => fail(misfit()),
            (&[ref rows @ .., depth], &[_, ref columns @ ..]) if columns.len() < 2 => {
                let (height, width) = (rows.iter().product(), columns.iter().product());
                let args = [left.reshape([height, depth]), right.reshape([depth, width])];
                let shape: Shape = rows.iter().chain(columns).copied().collect();
                match args[0].entries() {
                    Some(entries) => Self::sparse_product(entries, height, args[1]),
                    None => product(args, [height, width].into()),
                }
                .reshape(shape)
            }
            (&[_], &[_, _, ..]) => left.unsqueeze(0).matmul(right).at(-2, 0),
            (&[ref first @ .., height, depth], &[ref second @ .., _, width]) => {
                let Some(batch) = Shape::from(first).broadcast(second.into()) else {
                    return fail(misfit());
                };
                let whole =
                    |matrix: [usize; 2]| batch.iter().copied().chain(matrix).collect::<Shape>();
                let stacked = |factor: Tensor, [rows, columns]: [usize; 2]| {
                    factor.broadcast(whole([rows, columns])).reshape([batch.size(), rows, columns])
                };
                let args = [stacked(left, [height, depth]), stacked(right, [depth, width])];
                product(args, [batch.size(), height, width].into()).reshape(whole([height, width]))
            }
            _ => fail(misfit()),
        }
    }

    /// The rows at `indices`, as in an embedding. The result has their shape and then a row's.
    #[track_caller]
    pub fn gather(self, indices: Tensor) -> Self {
        let count = indices.shape().size();
        let entries = [Self::range(count), indices.reshape([count]), Self::full([count], 1.0)];
        let shape: Shape =
            indices.shape().iter().chain(self.shape().iter().skip(1)).copied().collect();
        Self::sparse_product(entries, count, self.flatten_rows()).reshape(shape)
    }

    /// Adds each row of this to the row at its index, in a tensor of `rows` rows of zeros.
    #[track_caller]
    pub fn scatter_add(self, indices: Tensor, rows: usize) -> Self {
        let count = self.dim(0);
        let entries = [indices, Self::range(count), Self::full([count], 1.0)];
        let shape: Shape = [rows].iter().chain(self.shape().iter().skip(1)).copied().collect();
        Self::sparse_product(entries, rows, self.flatten_rows()).reshape(shape)
    }

    /// The matrix with `values` at `rows` and `columns`, summed where they repeat, and zeros
    /// elsewhere. As the left factor of a product it is never made dense.
    #[track_caller]
    pub fn sparse(shape: [usize; 2], rows: Tensor, columns: Tensor, values: Tensor) -> Self {
        Self::sparse_product([rows, columns, values], shape[0], Self::eye(shape[1]))
    }

    /// The rows, columns and values of a [sparse](Self::sparse) matrix or of its transpose.
    fn entries(self) -> Option<[Tensor; 3]> {
        let id = self.id();
        trace::with(|trace| {
            let nodes = &trace.interner.nodes;
            let is_transposed = nodes[id].primitive == Primitive::Permute([1, 0].into());
            let matrix = &nodes[if is_transposed { nodes[id].args[0] } else { id }];
            let &[rows, columns, values, dense] = &matrix.args[..] else { return None };
            let ids = if is_transposed { [columns, rows, values] } else { [rows, columns, values] };
            (matrix.primitive == Primitive::Sparse && nodes[dense].primitive == Primitive::Eye)
                .then(|| ids.map(|id| trace.handle(id)))
        })
    }

    #[track_caller]
    pub(crate) fn sparse_product(
        [rows, columns, values]: [Tensor; 3],
        height: usize,
        dense: Tensor,
    ) -> Self {
        const NAME: &str = "indexing";
        let shapes = [rows.shape(), columns.shape(), values.shape()];
        if shapes.iter().any(|shape| shape.len() != 1 || *shape != shapes[0]) {
            return fail(format!(
                "{NAME}: rows, columns and values must be equally long, not {shapes:?}"
            ));
        }
        let (rows, columns) = (rows.below(NAME, height), columns.below(NAME, dense.dim(0)));
        let args = [rows, columns, values.expect(NAME, Kind::Real), dense.expect(NAME, Kind::Real)];
        emit(Primitive::Sparse, &args, [height, dense.dim(1)].into(), Kind::Real)
    }
}
