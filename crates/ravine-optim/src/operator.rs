//! Symmetric matrices that are known only by their products.

use ravine_graph::Dtype;

use crate::{Error, Result};

/// A symmetric matrix, such as a Hessian, that can multiply a vector.
pub trait Operator {
    /// How many rows it has, and so how many columns.
    fn size(&self) -> usize;

    /// Writes its product with `v`.
    fn apply(&mut self, v: &[f64], product: &mut [f64]) -> Result<()>;

    /// The precision in which products are computed, which limits every figure drawn from them.
    fn dtype(&self) -> Dtype {
        Dtype::F64
    }

    /// If it is a mean over rows of data, `vᵀAv` on each of several groups of those rows. Their
    /// scatter shows how much another sample of rows would differ.
    fn terms(&mut self, _v: &[f64]) -> Result<Vec<Term>> {
        Ok(Vec::new())
    }
}

/// The curvature along some direction, on one group of rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    /// How many rows are in the group.
    pub rows: usize,
    /// `vᵀAv`, with `A` the mean over those rows.
    pub curvature: f64,
}

/// The [`Operator`] of a size, and a function that writes its second argument from its first.
pub struct Product<F: FnMut(&[f64], &mut [f64]) -> Result<()>>(pub usize, pub F);

impl<F: FnMut(&[f64], &mut [f64]) -> Result<()>> Operator for Product<F> {
    fn size(&self) -> usize {
        self.0
    }

    fn apply(&mut self, v: &[f64], product: &mut [f64]) -> Result<()> {
        self.1(v, product)
    }
}

/// An operator that asks before each product, and fails with [`Error::Interrupted`] on a no.
pub struct Interruptible<'a> {
    /// The matrix.
    pub operator: Box<dyn Operator + 'a>,
    /// The question.
    pub keep_going: &'a mut dyn FnMut() -> bool,
}

impl Operator for Interruptible<'_> {
    fn size(&self) -> usize {
        self.operator.size()
    }

    fn apply(&mut self, v: &[f64], product: &mut [f64]) -> Result<()> {
        if (self.keep_going)() { self.operator.apply(v, product) } else { Err(Error::Interrupted) }
    }

    fn dtype(&self) -> Dtype {
        self.operator.dtype()
    }

    fn terms(&mut self, v: &[f64]) -> Result<Vec<Term>> {
        self.operator.terms(v)
    }
}
