//! Samples of rows, and what a model says about them.

use crate::Result;
use crate::data::Target;
use crate::diagnose::Answers;
use crate::diagnose::inquiry::Outcome;
use crate::evaluation::Confusion;
use crate::examples::{Examples, Sample};
use crate::scored::Scored;

/// The most residuals that are kept for drawing.
const MOST_RESIDUALS: usize = 600;

/// Some of a sample's rows.
pub(super) struct Part {
    rows: Vec<u32>,
    labels: Vec<u32>,
}

impl Part {
    /// The rows at these places in one fixed random order, as far as there are any.
    pub fn of(sample: Sample, places: std::ops::Range<usize>) -> Result<Self> {
        let examples = sample.examples;
        let mut rows = sample.rows.to_vec();
        if places.start > 0 || places.end < rows.len() {
            let shuffled = examples.dataset.select(rows)?.shuffled(0);
            rows =
                shuffled.positions().iter().take(places.end).skip(places.start).copied().collect();
            rows.sort_unstable();
        }
        let labels = examples.owners.labels(&examples.labels, &rows).into_owned();
        Ok(Self { rows, labels })
    }

    pub fn among<'a>(&'a self, examples: &'a Examples<'a>) -> Sample<'a> {
        Sample { examples, rows: &self.rows, labels: &self.labels }
    }
}

/// Each row's loss times its weight, such that their plain mean is the weighted one.
pub(super) fn outcome(scored: &Scored, loss: impl Fn(usize) -> f64) -> Outcome {
    let total: f64 = scored.positions().map(|at| scored.weight(at)).sum();
    let factor = scored.positions().len() as f64 / total;
    scored.positions().map(|at| factor * scored.weight(at) * loss(at)).collect::<Vec<_>>().into()
}

pub(super) fn answers(scored: &Scored, are_held_out: bool) -> Answers {
    let Confusion { classes, counts: confusion } =
        Confusion::of(scored).unwrap_or(Confusion { classes: Vec::new(), counts: Vec::new() });
    let mut residuals = Vec::new();
    if let Target::Numbers { .. } = scored.predictions.target {
        let stride = scored.positions().len().div_ceil(MOST_RESIDUALS).max(1);
        let guesses =
            scored.positions().step_by(stride).map(|at| (at, scored.predictions.scores(at)[0]));
        residuals.extend(guesses.map(|(at, guess)| [guess, scored.truth(at, 0) - guess]));
        residuals.retain(|point| point[1].is_finite());
    }
    let rows = if are_held_out { "validation" } else { "training" }.into();
    Answers { rows, classes, confusion, residuals }
}
