//! The objective as a method sees it: counted, limited, and open to interruption.

use crate::vector::{is_finite, norm};
use crate::{Error, Interruptible, Objective, Operator, Result, Stop};

/// A place, with the objective's value and gradient there.
#[derive(Clone, Debug, PartialEq)]
pub struct Point {
    /// The place.
    pub x: Vec<f64>,
    /// The value.
    pub value: f64,
    /// The gradient.
    pub gradient: Vec<f64>,
}

/// The state of one method between iterations.
pub(super) trait Iterate {
    /// The next point. An interruption must not change what the next call gives.
    fn step(&mut self, probe: &mut Probe, from: &Point) -> Result<Point, Halt>;

    /// A lower point than one at which the gradient vanishes, if the method knows of any.
    fn escape(&mut self, _probe: &mut Probe, _from: &Point) -> Result<Point, Halt> {
        Err(Halt::Stop(Stop::Stalled))
    }

    /// All that it carries from one iteration to the next.
    fn memory(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Takes that back, if it fits a problem of `len` parameters.
    fn recall(&mut self, memory: &[f64], _len: usize) -> Option<()> {
        memory.is_empty().then_some(())
    }
}

/// Why an iteration gave no point.
pub(super) enum Halt {
    Stop(Stop),
    Error(Error),
}

pub(super) struct Probe<'a> {
    pub objective: &'a mut dyn Objective,
    pub keep_going: &'a mut dyn FnMut() -> bool,
    pub tally: &'a mut Tally,
}

pub(super) struct Tally {
    pub evaluations: u64,
    pub most_evaluations: u64,
    /// The lowest finite point that was evaluated.
    pub lowest: Point,
}

impl Point {
    /// Evaluates the objective. There is no point where anything is infinite or NaN.
    pub(crate) fn at(objective: &mut dyn Objective, x: Vec<f64>) -> Result<Option<Self>> {
        if !is_finite(&x) {
            return Ok(None);
        }
        let mut gradient = vec![0.0; x.len()];
        let value = objective.evaluate(&x, &mut gradient)?;
        Ok((value.is_finite() && is_finite(&gradient)).then_some(Self { x, value, gradient }))
    }

    /// Whether the two values differ by no more than the rounding in a long sum.
    pub(super) fn ties_with(&self, other: &Self) -> bool {
        (self.value - other.value).abs() <= 1e-13 * other.value.abs()
    }

    /// The decrease from another point, as a share of what was predicted. Near a minimum the
    /// values tie long before the gradient vanishes, and then that decides between 1 and 0.
    pub(super) fn gain_over(&self, other: &Self, predicted: f64) -> f64 {
        match self.ties_with(other) {
            true => f64::from(norm(&self.gradient) < 0.9 * norm(&other.gradient)),
            false => (other.value - self.value) / predicted.abs(),
        }
    }
}

impl Probe<'_> {
    /// One of the objective's matrices, whose products can be interrupted.
    pub fn watching<'a>(
        &'a mut self,
        matrix: impl FnOnce(&'a mut dyn Objective) -> Result<Box<dyn Operator + 'a>>,
    ) -> Result<Interruptible<'a>> {
        Ok(Interruptible { operator: matrix(self.objective)?, keep_going: self.keep_going })
    }

    pub fn at(&mut self, x: Vec<f64>) -> Result<Option<Point>, Halt> {
        if self.tally.evaluations >= self.tally.most_evaluations {
            return Err(Halt::Stop(Stop::Evaluations));
        } else if !(self.keep_going)() {
            return Err(Halt::Stop(Stop::Interrupted));
        }
        self.tally.evaluations += 1;
        let point = Point::at(self.objective, x)?;
        if let Some(point) = point.as_ref().filter(|point| point.value < self.tally.lowest.value) {
            self.tally.lowest = point.clone();
        }
        Ok(point)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        match error {
            Error::Interrupted => Self::Stop(Stop::Interrupted),
            Error::NotFinite => Self::Stop(Stop::Diverged),
            error => Self::Error(error),
        }
    }
}
