//! Newton's method from products alone.

use super::probe::{Halt, Iterate, Point, Probe};
use super::region::{advance, cautious_radius};
use crate::Result;
use crate::curvature::{ConjugateGradients, ModelStep};
use crate::vector::{norm, scaled};

/// Truncated conjugate gradients in a trust region, on the Gauss-Newton matrix where the objective
/// has one. A step that fails is shortened, which needs no more products.
///
/// Martens, *Deep learning via Hessian-free optimization*, 2010, with Steihaug's region in place
/// of damping.
pub(super) struct HessianFree {
    pub products: usize,
    /// The radius, and the length of the first gradient.
    pub state: Option<[f64; 2]>,
}

impl Iterate for HessianFree {
    fn step(&mut self, probe: &mut Probe, from: &Point) -> Result<Point, Halt> {
        let steepness = norm(&from.gradient);
        let [radius, first] = self.state.unwrap_or([cautious_radius(&from.x), steepness]);
        // Solving more exactly as the gradient falls makes the convergence superlinear.
        let tolerance = (steepness / first).sqrt().min(0.1);
        let solver =
            ConjugateGradients { products: self.products, tolerance, radius: Some(radius) };
        let ModelStep { step, slope, curvature, .. } = {
            let mut matrix = probe.watching(|objective| objective.gauss_newton(&from.x))?;
            solver.solve(&mut matrix, &from.gradient)?
        };
        let (to, radius) = advance(probe, from, radius, |radius| {
            let share = (radius / norm(&step)).min(1.0);
            (scaled(&step, share), -share * (slope + 0.5 * share * curvature))
        })?;
        self.state = Some([radius, first]);
        Ok(to)
    }

    fn memory(&self) -> Vec<f64> {
        self.state.into_iter().flatten().collect()
    }

    fn recall(&mut self, memory: &[f64], _: usize) -> Option<()> {
        self.state = memory.try_into().ok();
        (self.state.is_some() || memory.is_empty()).then_some(())
    }
}
