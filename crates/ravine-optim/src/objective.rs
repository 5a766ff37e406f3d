//! Functions of a flat vector, as solvers see them.

use crate::{Error, Operator, Result};

/// A function of a vector, with its gradient and perhaps its curvature.
///
/// Code outside Ravine that fails reports it as [`Error::Callback`].
pub trait Objective {
    /// Returns the value at `x`, and writes the gradient there. Either may be infinite or NaN.
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64>;

    /// The Hessian at `x`. Whatever its products have in common is computed once.
    fn hessian(&mut self, _x: &[f64]) -> Result<Box<dyn Operator + '_>> {
        Err(Error::NoHessian)
    }

    /// The Gauss-Newton matrix at `x`: the Hessian with the model taken as linear, which is never
    /// negative for a convex loss. An objective that has no such parts gives its Hessian.
    fn gauss_newton(&mut self, x: &[f64]) -> Result<Box<dyn Operator + '_>> {
        self.hessian(x)
    }

    /// Whether `x` is under a [`Constraint`](ravine_graph::Constraint), which no solver keeps.
    fn is_constrained(&self) -> bool {
        false
    }

    /// The residuals, if the value is the sum of their squares.
    fn residuals(&mut self) -> Option<&mut dyn Residuals> {
        None
    }
}

/// The derivatives of a vector `r(x)`, for an [`Objective`] whose value is `rᵀr`.
pub trait Residuals {
    /// Shows all rows of the Jacobian `J` at `x` to `visit`, a row-major block at a time. A block
    /// may be empty, which gives `visit` a chance to end a long computation by failing.
    fn jacobian_blocks(
        &mut self,
        x: &[f64],
        visit: &mut dyn FnMut(&[f64]) -> Result<()>,
    ) -> Result<()>;

    /// Writes `Jᵀr″`, where `r″` is the second derivative of the residuals along `v`. Zeros are
    /// allowed, and cost only speed.
    fn bend(&mut self, x: &[f64], v: &[f64], bend: &mut [f64]) -> Result<()>;
}
