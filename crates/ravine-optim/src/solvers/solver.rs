//! The choice of a method, and of when it stops.

use super::lbfgs::Lbfgs;
use super::probe::Iterate;
use super::{Search, Solution};
use crate::{Error, Objective, Path, Result};

/// A method, and when it stops. Change a field as in
/// `Solver { iterations: 50, ..Solver::lbfgs() }`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solver {
    /// How it steps.
    pub method: Method,
    /// The most iterations.
    pub iterations: u64,
    /// The most evaluations of the value and gradient, with the first.
    pub evaluations: u64,
    /// It has converged when no element of the gradient is larger than this.
    pub gradient_tolerance: f64,
    /// It has converged when an iteration changes the value by less than this times the larger of
    /// 1 and the value's magnitude.
    pub value_tolerance: f64,
}

/// How a [`Solver`] steps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// Limited-memory BFGS, which needs only gradients.
    Lbfgs {
        /// How many steps it remembers.
        history: usize,
    },
}

impl Solver {
    /// This method for up to 10,000 iterations, until no element of the gradient is above 1e-8.
    pub fn new(method: Method) -> Self {
        Self {
            method,
            iterations: 10_000,
            evaluations: u64::MAX,
            gradient_tolerance: 1e-8,
            value_tolerance: 0.0,
        }
    }

    /// L-BFGS with a history of 10 steps.
    pub fn lbfgs() -> Self {
        Self::new(Method::Lbfgs { history: 10 })
    }

    /// Evaluates the objective at `x`, ready to go on one iteration at a time.
    pub fn start(&self, objective: &mut dyn Objective, x: &[f64]) -> Result<Search> {
        if !(self.gradient_tolerance >= 0.0 && self.value_tolerance >= 0.0) {
            return Err(Error::input("a solver's tolerances must be at least 0"));
        }
        let method: Box<dyn Iterate> = match self.method {
            Method::Lbfgs { history } => Box::new(Lbfgs::new(history)?),
        };
        Search::new(*self, method, objective, x)
    }

    /// Minimises from `start`, asking `keep_going` after each iteration.
    pub fn minimize(
        &self,
        objective: &mut dyn Objective,
        start: &[f64],
        mut keep_going: impl FnMut(&Search) -> bool,
    ) -> Result<Solution> {
        let mut search = self.start(objective, start)?;
        while search.step(objective, || true)?.is_none() && keep_going(&search) {}
        Ok(search.finish())
    }

    /// Minimises from `start` and records every iteration. It asks `keep_going` as often as
    /// [`Search::step`] does.
    pub fn path(
        &self,
        objective: &mut dyn Objective,
        start: &[f64],
        mut keep_going: impl FnMut() -> bool,
    ) -> Result<Path> {
        let mut search = self.start(objective, start)?;
        let mut path = Path::starting(start, search.point().value)?;
        while search.step(objective, &mut keep_going)?.is_none() {
            path.reach(&search.point().x, search.point().value);
        }
        let Solution { point, stop, .. } = search.finish();
        if point.x != path.x && !path.points.contains(&point.x) {
            path.reach(&point.x, point.value);
        }
        Ok(Path { x: point.x, value: point.value, stop, ..path })
    }
}
