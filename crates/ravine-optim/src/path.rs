//! Where a minimiser went, and why it ended.

use std::fmt;

use crate::{Error, Result};

/// Where a minimiser went.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// The result: the last point, or the average if the rule keeps one.
    pub x: Vec<f64>,
    /// The function's value there.
    pub value: f64,
    /// Every point at which the function was finite, from the start.
    pub points: Vec<Vec<f64>>,
    /// The function's value at each.
    pub values: Vec<f64>,
    /// Why it ended.
    pub stop: Stop,
}

/// Why a minimiser ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stop {
    /// It took as many steps as it was allowed.
    Steps,
    /// A flow reached the time that was asked for.
    Time,
    /// The next point, or the function or its gradient there, was not finite.
    Diverged,
    /// A solver met one of its tolerances.
    Converged,
    /// A solver met no tolerance, but could find no lower point.
    Stalled,
    /// A solver evaluated the function as often as it was allowed.
    Evaluations,
    /// The caller told it to.
    Interrupted,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Steps => "steps",
            Self::Time => "time",
            Self::Diverged => "diverged",
            Self::Converged => "converged",
            Self::Stalled => "stalled",
            Self::Evaluations => "evaluations",
            Self::Interrupted => "interrupted",
        })
    }
}

impl Path {
    /// The path that has only its start, which must be finite.
    pub(crate) fn starting(x: &[f64], value: f64) -> Result<Self> {
        let mut path = Self { x: vec![], value, points: vec![], values: vec![], stop: Stop::Steps };
        match path.reach(x, value) {
            true => Ok(path),
            false => Err(Error::input("the function is not finite at the starting point")),
        }
    }

    /// Makes `x` the last point, if it and its value are finite.
    pub(crate) fn reach(&mut self, x: &[f64], value: f64) -> bool {
        let is_finite = value.is_finite() && x.iter().all(|x| x.is_finite());
        if is_finite {
            x.clone_into(&mut self.x);
            self.value = value;
            self.points.push(x.to_vec());
            self.values.push(value);
        }
        is_finite
    }
}
