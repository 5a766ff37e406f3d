//! How far the curvature lets gradient descent go in one step.

use super::multiply;
use crate::vector::{dot, norm, scaled};
use crate::{Operator, Result};

/// The best step along the gradient `g`, by the quadratic model.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BestStep {
    /// `gᵀHg / gᵀg`.
    pub curvature: f64,
    /// The best learning rate, `gᵀg / gᵀHg`; twice this gains nothing. It is infinite where the
    /// curvature is not positive, as the model then falls for ever.
    pub rate: f64,
    /// How much that step would lower the value.
    pub decrease: f64,
}

/// The best step along a gradient, from one product. There is none along a gradient of zero.
pub fn best_step(hessian: &mut dyn Operator, gradient: &[f64]) -> Result<Option<BestStep>> {
    let slope = norm(gradient);
    if slope < f64::MIN_POSITIVE {
        return Ok(None);
    }
    let (direction, mut product) = (scaled(gradient, slope.recip()), vec![0.0; gradient.len()]);
    multiply(hessian, &direction, &mut product)?;
    let curvature = dot(&direction, &product);
    let rate = if curvature > 0.0 { curvature.recip() } else { f64::INFINITY };
    Ok(Some(BestStep { curvature, rate, decrease: 0.5 * rate * slope * slope }))
}
