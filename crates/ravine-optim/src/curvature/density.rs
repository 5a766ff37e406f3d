//! How the eigenvalues are spread, and their sum.

use std::f64::consts::TAU;

use rand::{RngExt, SeedableRng};
use ravine_graph::Random;

use super::recurrence::Recurrence;
use super::{Estimate, size_of};
use crate::{Error, Operator, Result};

/// Stochastic Lanczos quadrature. For each probe `z` of random signs, `depth` Lanczos steps give a
/// Gauss rule for `zᵀf(A)z / zᵀz`, whose expectation is the mean of `f` over the eigenvalues.
///
/// Ubaru, Chen and Saad, *Fast estimation of tr(f(A)) via stochastic Lanczos quadrature*, 2017.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quadrature {
    /// How many probes. Error bars shrink as the root of this.
    pub probes: usize,
    /// How many products for each. The finest detail is the spectrum's width over this.
    pub depth: usize,
    /// Chooses the probes.
    pub seed: u64,
}

/// The distribution of a matrix's eigenvalues.
#[derive(Clone, Debug, PartialEq)]
pub struct Density {
    /// For each probe, nodes in rising order and their weights. One alone is exact.
    rules: Vec<Vec<(f64, f64)>>,
}

/// The sum of the eigenvalues, from one product for each probe (Hutchinson, 1989).
pub fn trace(operator: &mut dyn Operator, probes: usize, seed: u64) -> Result<Estimate> {
    let size = operator.size() as f64;
    Ok(Quadrature { probes, depth: 1, seed }.run(operator)?.mean_of(|value| size * value))
}

impl Default for Quadrature {
    /// 10 probes of 60 products.
    fn default() -> Self {
        Self { probes: 10, depth: 60, seed: 0 }
    }
}

impl Quadrature {
    /// Estimates the density.
    pub fn run(&self, operator: &mut dyn Operator) -> Result<Density> {
        if self.probes < 2 || self.depth == 0 {
            return Err(Error::input(
                "an error bar needs at least 2 probes, of at least 1 product",
            ));
        }
        let (size, mut random) = (size_of(operator)?, Random::seed_from_u64(self.seed));
        let rule = |_| {
            let signs = (0..size).map(|_| if random.random() { 1.0 } else { -1.0 });
            gauss_rule(operator, signs.collect(), self.depth.min(size))
        };
        Ok(Density { rules: (0..self.probes).map(rule).collect::<Result<_>>()? })
    }
}

fn gauss_rule(
    operator: &mut dyn Operator,
    probe: Vec<f64>,
    depth: usize,
) -> Result<Vec<(f64, f64)>> {
    let mut recurrence = Recurrence::new(probe);
    while recurrence.step(operator)? && recurrence.len() < depth {}
    let ritz = recurrence.ritz()?;
    Ok(ritz.values.into_iter().zip(ritz.vectors.rows().map(|row| row[0] * row[0])).collect())
}

impl Density {
    /// The density of exactly these eigenvalues, in rising order.
    pub(super) fn of(eigenvalues: &[f64]) -> Self {
        let weight = (eigenvalues.len() as f64).recip();
        Self { rules: vec![eigenvalues.iter().map(|&value| (value, weight)).collect()] }
    }

    /// The mean of a function over the eigenvalues. The error bar covers the choice of probes, but
    /// not detail in `f` that is finer than the quadrature's depth resolves.
    pub fn mean_of(&self, f: impl Fn(f64) -> f64) -> Estimate {
        let mean = |rule: &Vec<(f64, f64)>| rule.iter().map(|&(at, weight)| weight * f(at)).sum();
        Estimate::of(&self.rules.iter().map(mean).collect::<Vec<_>>())
    }

    /// The share of the eigenvalues that are below `bound`.
    pub fn share_below(&self, bound: f64) -> Estimate {
        self.mean_of(|value| f64::from(value < bound))
    }

    /// The density at evenly spaced places, smoothed by a Gaussian whose deviation is 1% of the
    /// spectrum's width. With 100 places or more, it integrates to 1.
    pub fn curve(&self, places: usize) -> Vec<(f64, Estimate)> {
        let nodes = || self.rules.iter().flatten().map(|&(node, _)| node);
        let low = nodes().fold(f64::INFINITY, f64::min);
        let high = nodes().fold(f64::NEG_INFINITY, f64::max);
        let width = (high - low).max(1e-6 * high.abs());
        let deviation = 0.01 * if width > 0.0 { width } else { 1.0 };
        let (first, span) = (low - 5.0 * deviation, high - low + 10.0 * deviation);
        let at = |place: usize| {
            let x = first + span * (place as f64 + 0.5) / places as f64;
            let bell = |node: f64| (-0.5 * ((x - node) / deviation).powi(2)).exp();
            (x, self.mean_of(|node| bell(node) / (deviation * TAU.sqrt())))
        };
        (0..places).map(at).collect()
    }

    /// Some eigenvalue is no farther from zero than this, as one lies between any two nodes.
    pub(super) fn bound_on_nearest_to_zero(&self) -> f64 {
        let pairs = self.rules.iter().flat_map(|rule| rule.windows(2));
        pairs.map(|pair| pair[0].0.abs().max(pair[1].0.abs())).fold(f64::INFINITY, f64::min)
    }
}
