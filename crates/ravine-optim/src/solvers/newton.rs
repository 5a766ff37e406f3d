//! Newton's method and its saddle-free form, on the eigenvectors of the dense Hessian.

use ravine_linalg::Eigen;

use super::probe::{Halt, Iterate, Point, Probe};
use super::region::{advance, cautious_radius};
use crate::curvature::{eigen, noise};
use crate::vector::{dot, largest_magnitude, moved, norm, scaled};
use crate::{Result, Stop};

/// Steps by `-(H + αI)⁻¹g`, or if it is saddle-free by `-(|H| + αI)⁻¹g`, where `|H|` has the
/// magnitudes of the eigenvalues. `α` is the least that makes the matrix positive definite and
/// keeps the step in a trust region, and never below `damping`.
///
/// Moré and Sorensen, *Computing a trust region step*, 1983. Dauphin et al., *Identifying and
/// attacking the saddle point problem in high-dimensional non-convex optimization*, 2014.
pub(super) struct Damped {
    pub damping: f64,
    pub is_saddle_free: bool,
    pub radius: Option<f64>,
}

/// Steps by `-H⁻¹g` whatever that does to the value, so it finds saddles and maxima too.
/// Directions with no curvature are left alone.
pub(super) struct Undamped;

/// The Hessian's eigenvectors, and the gradient in their coordinates.
struct Model {
    eigen: Eigen,
    slopes: Vec<f64>,
    /// Eigenvalues no larger than this are rounding error.
    zero: f64,
}

impl Model {
    fn at(probe: &mut Probe, point: &Point) -> Result<Self> {
        let mut hessian = probe.watching(|objective| objective.hessian(&point.x))?;
        let eigen = eigen(&mut hessian)?;
        let zero = noise(hessian.operator.dtype()) * largest_magnitude(&eigen.values);
        Ok(Self { slopes: eigen.vectors.times(&point.gradient), eigen, zero })
    }

    /// The step that has these coordinates, and the decrease that it should bring.
    fn step(&self, coordinates: &[f64]) -> (Vec<f64>, f64) {
        let mut step = vec![0.0; coordinates.len()];
        self.eigen.vectors.add_rows_to(&mut step, 1.0, coordinates);
        let bent = coordinates.iter().zip(&self.eigen.values).map(|(p, value)| value * p * p);
        (step, -dot(&self.slopes, coordinates) - 0.5 * bent.sum::<f64>())
    }

    /// The step for these curvatures, with as much added to each as keeps it within the radius.
    fn within(&self, curvatures: &[f64], radius: f64) -> (Vec<f64>, f64) {
        let coordinates = |added: f64| -> Vec<f64> {
            let along = |(slope, curvature): (&f64, &f64)| -slope / (curvature + added);
            self.slopes.iter().zip(curvatures).map(along).collect()
        };
        let enough = norm(&self.slopes) / radius;
        let (mut low, mut high) = (1e-16 * enough, enough);
        if norm(&coordinates(low)) <= radius {
            high = low;
        }
        while high > 1.001 * low && low > 0.0 {
            let middle = low * (high / low).sqrt();
            *if norm(&coordinates(middle)) > radius { &mut low } else { &mut high } = middle;
        }
        self.step(&coordinates(high))
    }
}

impl Iterate for Damped {
    fn step(&mut self, probe: &mut Probe, from: &Point) -> Result<Point, Halt> {
        let model = Model::at(probe, from)?;
        let values = &model.eigen.values;
        let raise = |value: &f64| match self.is_saddle_free {
            true => value.abs() + self.damping,
            false => value + self.damping.max(-values[0]),
        };
        let curvatures: Vec<f64> = values.iter().map(raise).collect();
        let is_definite = curvatures.iter().all(|&curvature| curvature > model.zero);
        let first = if is_definite { f64::INFINITY } else { cautious_radius(&from.x) };
        let within = |radius| model.within(&curvatures, radius);
        let (to, radius) = advance(probe, from, self.radius.unwrap_or(first), within)?;
        self.radius = Some(radius);
        Ok(to)
    }

    fn escape(&mut self, probe: &mut Probe, from: &Point) -> Result<Point, Halt> {
        let model = Model::at(probe, from)?;
        let (lowest, direction) = (model.eigen.values[0], &model.eigen.vectors[0]);
        if lowest >= -model.zero {
            return Err(Halt::Stop(Stop::Stalled));
        }
        let along = |radius: f64| {
            (scaled(direction, radius.copysign(-model.slopes[0])), -0.5 * lowest * radius * radius)
        };
        let (to, radius) = advance(probe, from, cautious_radius(&from.x), along)?;
        self.radius = Some(radius);
        Ok(to)
    }

    fn memory(&self) -> Vec<f64> {
        self.radius.into_iter().collect()
    }

    fn recall(&mut self, memory: &[f64], _: usize) -> Option<()> {
        (memory.len() <= 1).then(|| self.radius = memory.first().copied())
    }
}

impl Iterate for Undamped {
    fn step(&mut self, probe: &mut Probe, from: &Point) -> Result<Point, Halt> {
        let model = Model::at(probe, from)?;
        let along = |(slope, value): (&f64, &f64)| {
            if value.abs() > model.zero { -slope / value } else { 0.0 }
        };
        let coordinates: Vec<f64> =
            model.slopes.iter().zip(&model.eigen.values).map(along).collect();
        if norm(&coordinates) <= 4.0 * f64::EPSILON * norm(&from.x) {
            return Err(Halt::Stop(Stop::Stalled));
        }
        let x = moved(&from.x, 1.0, &model.step(&coordinates).0);
        probe.at(x)?.ok_or(Halt::Stop(Stop::Diverged))
    }
}
