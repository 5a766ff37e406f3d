//! Applying an update rule to any traced function.

use std::fmt;

use ravine_graph::{Dtype, Params, Role, Tensor};

use crate::{Batch, Error, Result, Rule, Schedule, Trainer};

/// Where a minimiser went.
#[derive(Clone, Debug, PartialEq)]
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

/// Applies `rule` to a function of a vector for exactly `steps` steps, in double precision.
/// [`Descent`] also takes a schedule, and can be interrupted.
pub fn minimize(
    f: impl Fn(Tensor) -> Tensor,
    start: &[f64],
    rule: impl Rule,
    steps: u64,
) -> Result<Path> {
    Descent { rule, schedule: Schedule::constant(), steps }.run(f, start, || true)
}

/// A first-order minimiser.
pub struct Descent<R> {
    /// The update.
    pub rule: R,
    /// How its rate changes.
    pub schedule: Schedule,
    /// How many steps to take.
    pub steps: u64,
}

impl<R: Rule> Descent<R> {
    /// Minimises a function of a vector, asking `keep_going` before each step.
    pub fn run(
        self,
        f: impl Fn(Tensor) -> Tensor,
        start: &[f64],
        mut keep_going: impl FnMut() -> bool,
    ) -> Result<Path> {
        let mut params = Params::new(Dtype::F64, 0);
        let x = params.add("x", [start.len()], Role::Weight);
        params[x].assign(start.iter().copied());
        let mut trainer = Trainer::new(|| f(x.tensor()), self.rule).with_schedule(self.schedule);

        // A step reports the value at the point that it leaves, so each runs one ahead of the path.
        let mut path = Path::starting(start, trainer.step(&mut params, Batch::NONE)?.loss)?;
        let mut result = start.to_vec();
        for _ in 0..self.steps {
            if !keep_going() {
                path.stop = Stop::Interrupted;
                break;
            }
            let (point, average) = (params[x].to_vec(), trainer.result(&params)[x].to_vec());
            let was_stuck = trainer.progress().skipped > 0;
            if was_stuck || !path.reach(&point, trainer.step(&mut params, Batch::NONE)?.loss) {
                path.stop = Stop::Diverged;
                break;
            }
            result = average;
        }
        if result != path.x {
            params[x].assign(result.iter().copied());
            (path.x, path.value) = (result, trainer.step(&mut params, Batch::NONE)?.loss);
        }
        Ok(path)
    }
}
