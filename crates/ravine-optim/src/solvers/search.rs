//! A minimisation in progress, and its result.

use super::probe::{Halt, Iterate, Probe, Tally};
use super::{Point, Solver};
use crate::vector::largest_magnitude;
use crate::{Error, Objective, Result, Stop};

/// A [`Solver`] between iterations.
pub struct Search {
    solver: Solver,
    pub(super) method: Box<dyn Iterate>,
    point: Point,
    tally: Tally,
    iterations: u64,
    stop: Option<Stop>,
}

/// Where a [`Solver`] ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The point at which it converged, or else the lowest finite one that it saw.
    pub point: Point,
    /// Why it ended.
    pub stop: Stop,
    /// How many iterations it made.
    pub iterations: u64,
    /// How often it evaluated the value and gradient.
    pub evaluations: u64,
}

impl Search {
    pub(super) fn new(
        solver: Solver,
        method: Box<dyn Iterate>,
        objective: &mut dyn Objective,
        x: &[f64],
    ) -> Result<Self> {
        let point = Point::at(objective, x.to_vec())?.ok_or_else(|| {
            Error::input("the function or its gradient is not finite at the starting point")
        })?;
        let tally =
            Tally { evaluations: 1, most_evaluations: solver.evaluations, lowest: point.clone() };
        Ok(Self { solver, method, point, tally, iterations: 0, stop: None })
    }

    /// Makes one iteration and returns `None`, or stays where it is and says why.
    ///
    /// It asks `keep_going` before each evaluation and each product with the curvature. After
    /// [`Stop::Interrupted`], another call begins that iteration again.
    pub fn step(
        &mut self,
        objective: &mut dyn Objective,
        mut keep_going: impl FnMut() -> bool,
    ) -> Result<Option<Stop>> {
        if self.stop.is_some() {
            return Ok(self.stop);
        }
        let Self { solver, method, point, tally, .. } = self;
        let mut probe = Probe { objective, keep_going: &mut keep_going, tally };
        let is_flat = largest_magnitude(&point.gradient) <= solver.gradient_tolerance;
        let next = match (self.iterations < solver.iterations, is_flat) {
            (false, _) => Err(Halt::Stop(Stop::Steps)),
            (true, false) => method.step(&mut probe, point),
            (true, true) => method.escape(&mut probe, point),
        };
        match next {
            Ok(next) => {
                let size = point.value.abs().max(next.value.abs()).max(1.0);
                let is_level = (point.value - next.value).abs() < solver.value_tolerance * size;
                (self.point, self.stop) = (next, is_level.then_some(Stop::Converged));
                self.iterations += 1;
                Ok(None)
            }
            Err(Halt::Stop(Stop::Interrupted)) => Ok(Some(Stop::Interrupted)),
            Err(Halt::Stop(stop)) => {
                self.stop = Some(if is_flat { Stop::Converged } else { stop });
                Ok(self.stop)
            }
            Err(Halt::Error(error)) => Err(error),
        }
    }

    /// Where the latest iteration ended.
    pub fn point(&self) -> &Point {
        &self.point
    }

    /// How many iterations it has made.
    pub fn iterations(&self) -> u64 {
        self.iterations
    }

    /// Its place and all that its method remembers, for [`Solver::resume`].
    pub fn state(&self) -> Vec<f64> {
        [&self.point.x[..], &self.method.memory()].concat()
    }

    /// Ends it. If it had not stopped by itself, the reason is [`Stop::Interrupted`].
    pub fn finish(self) -> Solution {
        let Self { point, tally: Tally { evaluations, lowest, .. }, iterations, stop, .. } = self;
        let stop = stop.unwrap_or(Stop::Interrupted);
        let point =
            if stop == Stop::Converged || point.ties_with(&lowest) { point } else { lowest };
        Solution { point, stop, iterations, evaluations }
    }
}
