//! What a Hessian, or any symmetric [`Operator`], says about a point.
//!
//! Start from [`Survey`], which measures a whole [`Spectrum`]. [`sharpness()`] gives the largest
//! eigenvalue alone, and [`classify`] tells a minimum from a saddle.
//!
//! ```
//! use ravine_optim::curvature::{Condition, Survey};
//! use ravine_optim::{Function, Objective};
//!
//! let mut valley = Function::new(2, |x| 50.0 * x.at(0, 0).square() + 0.5 * x.at(0, 1).square())?;
//! let spectrum = Survey::default().run(&mut *valley.hessian(&[1.0, 1.0])?)?;
//! assert_eq!(spectrum.largest[0].value, 100.0);
//! assert_eq!(spectrum.condition, Condition::Is(100.0));
//! # Ok::<(), ravine_optim::Error>(())
//! ```

mod conjugate;
mod critical;
mod dense;
mod density;
mod figures;
mod krylov;
mod lanczos;
mod recurrence;
mod sharpness;
mod slope;
mod spectrum;

#[doc(hidden)]
pub use conjugate::{ConjugateGradients, ModelStep};
pub use critical::{Critical, Kind, classify};
pub(crate) use dense::MOST_DENSE;
pub use dense::{dense, eigen, sensitivity};
pub use density::{Density, Quadrature, trace};
pub use figures::{Condition, Eigenpair, Estimate, Sampling};
pub use lanczos::{Ends, Lanczos};
pub use ravine_linalg::{Eigen, Matrix, Singular};
pub use sharpness::{Sharpness, sharpness};
pub use slope::{BestStep, best_step};
pub use spectrum::{Spectrum, Survey};

use ravine_graph::Dtype;

use crate::vector::is_finite;
use crate::{Error, Operator, Result};

/// A small residual means little before the start's weak parts have had this many products to grow.
const FEWEST_PRODUCTS: usize = 8;

/// The share of a matrix's norm below which its products are rounding error.
pub(crate) fn noise(dtype: Dtype) -> f64 {
    match dtype {
        Dtype::F32 => 1e-5,
        Dtype::F64 => 1e-13,
    }
}

/// A product that must be finite.
fn multiply(operator: &mut dyn Operator, v: &[f64], product: &mut [f64]) -> Result<()> {
    operator.apply(v, product)?;
    if is_finite(product) { Ok(()) } else { Err(Error::NotFinite) }
}

/// The size of an operator that must not be empty.
fn size_of(operator: &dyn Operator) -> Result<usize> {
    Some(operator.size())
        .filter(|&size| size > 0)
        .ok_or_else(|| Error::input("the matrix is empty"))
}

/// Fails if `xᵀAy` and `yᵀAx` differ by this much, for a matrix of this norm.
fn check_symmetry(difference: f64, norm: f64) -> Result<()> {
    if difference <= 1e-3 * norm {
        return Ok(());
    }
    Err(Error::input(
        "the products are not those of one symmetric matrix; \
         if they are a network's, it must keep its rows and its dropout masks between products",
    ))
}
