//! A row-major matrix, and products with it.

use std::ops::{Index, IndexMut};

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::{matmul, triangular};
use faer::{Accum, ColMut, ColRef, MatMut, MatRef, Par};

/// A row-major matrix. Indexing gives a row. Sizes that do not fit cause a panic.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    rows: usize,
    columns: usize,
    elements: Vec<f64>,
}

impl Matrix {
    /// A matrix of these elements, row after row.
    pub fn new([rows, columns]: [usize; 2], elements: Vec<f64>) -> Self {
        assert_eq!(rows * columns, elements.len(), "the elements do not fill the shape");
        Self { rows, columns, elements }
    }

    /// A matrix of zeros.
    #[doc(hidden)]
    pub fn zeros([rows, columns]: [usize; 2]) -> Self {
        Self::new([rows, columns], vec![0.0; rows * columns])
    }

    /// How many rows and columns it has.
    pub fn shape(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    /// Its elements, row after row.
    pub fn elements(&self) -> &[f64] {
        &self.elements
    }

    /// Each row in turn.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[f64]> + DoubleEndedIterator {
        (0..self.rows).map(|row| &self[row])
    }

    /// Adds whole rows at the bottom.
    #[doc(hidden)]
    pub fn extend(&mut self, rows: &[f64]) {
        assert!(rows.len().is_multiple_of(self.columns), "the last row is not whole");
        self.elements.extend_from_slice(rows);
        self.rows += rows.len() / self.columns;
    }

    /// `Av`.
    #[doc(hidden)]
    pub fn times(&self, v: &[f64]) -> Vec<f64> {
        let mut result = vec![0.0; self.rows];
        let (to, v) = (ColMut::from_slice_mut(&mut result), ColRef::from_slice(v));
        matmul(to, Accum::Replace, self.view(), v, 1.0, Par::Seq);
        result
    }

    /// Adds `scale Aᵀu`, a combination of the rows, to `sum`.
    #[doc(hidden)]
    pub fn add_rows_to(&self, sum: &mut [f64], scale: f64, u: &[f64]) {
        let (sum, u) = (ColMut::from_slice_mut(sum), ColRef::from_slice(u));
        matmul(sum, Accum::Add, self.view().transpose(), u, scale, Par::Seq);
    }

    /// `AB`.
    #[doc(hidden)]
    pub fn product(&self, b: &Self) -> Self {
        let mut result = Self::zeros([self.rows, b.columns]);
        matmul(result.view_mut(), Accum::Replace, self.view(), b.view(), 1.0, Par::Seq);
        result
    }

    /// Adds `BᵀB` to the upper triangle, where `B` has these rows.
    #[doc(hidden)]
    pub fn add_gram(&mut self, rows: &[f64]) {
        let b = MatRef::from_row_major_slice(rows, rows.len() / self.columns, self.columns);
        let (sum, whole) = (self.view_mut().transpose_mut(), Rectangular);
        let transposed = b.transpose();
        triangular::matmul(
            sum,
            TriangularLower,
            Accum::Add,
            transposed,
            whole,
            b,
            whole,
            1.0,
            Par::Seq,
        );
    }

    pub(crate) fn view(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.elements, self.rows, self.columns)
    }

    pub(crate) fn view_mut(&mut self) -> MatMut<'_, f64> {
        MatMut::from_row_major_slice_mut(&mut self.elements, self.rows, self.columns)
    }

    pub(crate) fn copied(view: MatRef<'_, f64>) -> Self {
        let mut matrix = Self::zeros([view.nrows(), view.ncols()]);
        matrix.view_mut().copy_from(view);
        matrix
    }
}

impl Index<usize> for Matrix {
    type Output = [f64];

    #[inline]
    fn index(&self, row: usize) -> &[f64] {
        &self.elements[row * self.columns..][..self.columns]
    }
}

impl IndexMut<usize> for Matrix {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.elements[row * self.columns..][..self.columns]
    }
}
