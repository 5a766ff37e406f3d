//! Newton's step from products alone.

use super::multiply;
use crate::vector::{add_to, dot, norm, scale, scaled};
use crate::{Operator, Result};

/// Conjugate gradients on `Hp = -g`, cut short at the edge of a trust region.
///
/// Steihaug, *The conjugate gradient method and trust regions in large scale optimization*, 1983.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConjugateGradients {
    /// The most products.
    pub products: usize,
    /// It has converged when `‖Hp + g‖` is at most this share of `‖g‖`.
    pub tolerance: f64,
    /// The longest step. A direction of negative curvature is followed as far as this. With no
    /// limit, it goes on towards the model's critical point, of whatever kind.
    pub radius: Option<f64>,
}

/// A step `p`, and the terms of the quadratic model `gᵀp + pᵀHp / 2` along it.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelStep {
    /// `p`
    pub step: Vec<f64>,
    /// `gᵀp`
    pub slope: f64,
    /// `pᵀHp`
    pub curvature: f64,
    /// Whether it is Newton's step, within the tolerance.
    pub converged: bool,
}

impl ModelStep {
    /// How much the model says that the value falls.
    pub fn decrease(&self) -> f64 {
        -self.slope - 0.5 * self.curvature
    }
}

impl ConjugateGradients {
    /// Approaches Newton's step for this gradient.
    pub fn solve(&self, hessian: &mut dyn Operator, gradient: &[f64]) -> Result<ModelStep> {
        let (mut step, mut product) = (vec![0.0; gradient.len()], vec![0.0; gradient.len()]);
        // The residual is `-g - Hp`.
        let mut residual = scaled(gradient, -1.0);
        let (mut direction, mut length) = (residual.clone(), norm(gradient));
        let enough = (self.tolerance * length).max(f64::MIN_POSITIVE);
        for _ in 0..self.products {
            if length <= enough {
                break;
            }
            // Products may be in single precision, so they get a vector of length 1.
            let unit = scaled(&direction, norm(&direction).recip());
            multiply(hessian, &unit, &mut product)?;
            let curvature = dot(&unit, &product);
            let best = dot(&residual, &unit) / curvature;
            let edge = self.radius.map(|radius| distance_to_edge(&step, &unit, radius));
            let edge = edge.filter(|&edge| curvature <= 0.0 || best >= edge);
            let distance = edge.unwrap_or(best);
            if !distance.is_finite() {
                break;
            }
            add_to(&mut step, distance, &unit);
            add_to(&mut residual, -distance, &product);
            let before = std::mem::replace(&mut length, norm(&residual));
            if edge.is_some() {
                break;
            }
            scale(&mut direction, (length / before).powi(2));
            add_to(&mut direction, 1.0, &residual);
        }
        let slope = dot(gradient, &step);
        let curvature = -slope - dot(&residual, &step);
        Ok(ModelStep { step, slope, curvature, converged: length <= enough })
    }
}

fn distance_to_edge(inside: &[f64], unit: &[f64], radius: f64) -> f64 {
    let (along, used) = (dot(inside, unit) / radius, norm(inside) / radius);
    radius * ((along * along + (1.0 - used * used).max(0.0)).sqrt() - along)
}
