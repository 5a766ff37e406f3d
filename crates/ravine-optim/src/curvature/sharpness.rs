//! The largest eigenvalue alone, as cheaply as it can be had.

use rand::{RngExt, SeedableRng};
use ravine_graph::Random;

use super::recurrence::Recurrence;
use super::{FEWEST_PRODUCTS, noise, size_of};
use crate::{Error, Operator, Result};

/// A matrix's largest eigenvalue, without its vector.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sharpness {
    /// Converged or not, it is no more than the true one, but for rounding.
    pub value: f64,
    /// A true eigenvalue is at most this far from `value`, if the products are exact.
    pub residual: f64,
    /// Whether that is within the tolerance that was asked for.
    pub converged: bool,
    /// How many products it took.
    pub products: usize,
}

/// It gives what it has after this many products.
const MOST_PRODUCTS: usize = 200;

/// Finds the largest eigenvalue to within the share `tolerance` of itself, cheaply enough to follow
/// through a training run: it keeps three vectors, where [`Lanczos`](super::Lanczos) keeps a basis.
///
/// ```
/// use ravine_optim::Product;
/// use ravine_optim::curvature::sharpness;
///
/// let mut diagonal = Product(100, |v, product| {
///     (0..100).for_each(|i| product[i] = v[i] / (1.0 + i as f64));
///     Ok(())
/// });
/// assert!((sharpness(&mut diagonal, 1e-3, 0)?.value - 1.0).abs() < 1e-3);
/// # Ok::<(), ravine_optim::Error>(())
/// ```
pub fn sharpness(operator: &mut dyn Operator, tolerance: f64, seed: u64) -> Result<Sharpness> {
    if !(0.0..1.0).contains(&tolerance) {
        return Err(Error::input("the tolerance must be at least 0 and below 1"));
    }
    let (size, mut random) = (size_of(operator)?, Random::seed_from_u64(seed));
    let mut recurrence = Recurrence::new((0..size).map(|_| random.random::<f64>() - 0.5).collect());
    loop {
        let can_grow = recurrence.step(operator)?;
        let (ritz, products) = (recurrence.ritz()?, recurrence.len());
        let last = products - 1;
        let (value, residual) =
            (ritz.values[last], recurrence.remainder * ritz.vectors[last][last].abs());
        let rounding = noise(operator.dtype()) * value.abs().max(ritz.values[0].abs());
        let converged = residual <= rounding.max(tolerance * value.abs());
        if !can_grow || products == MOST_PRODUCTS || converged && products >= FEWEST_PRODUCTS {
            return Ok(Sharpness { value, residual, converged, products });
        }
    }
}
