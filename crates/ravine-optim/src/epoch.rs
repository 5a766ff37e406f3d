//! A pass over the data that can pause after any step, and the counts that let it go on.

use serde::{Deserialize, Serialize};

use ravine_graph::Params;

use crate::{Error, Result, Rows, Step, Trainer};

/// This many skipped steps in a row mean that training has diverged.
const MOST_FAILURES: u64 = 10;

/// How far a [`Trainer`] has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// Steps taken, with those that were skipped.
    pub steps: u64,
    /// Steps whose loss or gradient was not finite.
    pub skipped: u64,
    /// Calls of [`Trainer::epoch`] that reached their end.
    pub epochs: u64,
    /// The loss of the first step.
    pub first_loss: Option<f64>,
    /// How many of the latest steps were skipped.
    failures: u64,
    pub(crate) rate_factor: f64,
    /// What each of the rules' scalars remembers.
    pub(crate) running: Vec<f64>,
    tally: Tally,
}

/// Sums over the unfinished epoch, weighted by rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Tally {
    batches: usize,
    rows: f64,
    loss: f64,
    gradient_norm: f64,
    last_rate: f64,
}

/// What one pass over the data found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Epoch {
    /// The mean over rows of the loss, as each batch met it.
    pub loss: f64,
    /// The mean over rows of their batch's gradient norm.
    pub gradient_norm: f64,
    /// The rate of the last step.
    pub rate: f64,
}

impl Default for Progress {
    fn default() -> Self {
        Self {
            steps: 0,
            skipped: 0,
            epochs: 0,
            first_loss: None,
            failures: 0,
            rate_factor: 1.0,
            running: Vec::new(),
            tally: Tally::default(),
        }
    }
}

impl Progress {
    /// How many batches of the unfinished epoch are done.
    #[doc(hidden)]
    pub fn batches(&self) -> usize {
        self.tally.batches
    }

    pub(crate) fn count(&mut self, step: Step) -> Result<()> {
        self.steps += 1;
        if step.skipped() {
            self.skipped += 1;
            self.failures += 1;
        } else {
            self.first_loss.get_or_insert(step.loss);
            self.failures = 0;
        }
        if self.failures < MOST_FAILURES { Ok(()) } else { Err(self.diverged()) }
    }

    /// Whether counts that were read from a file could be those of a rule with this many scalars.
    pub(crate) fn is_sound(&self, scalars: usize) -> bool {
        let counts = [self.failures, self.skipped, self.steps, u64::MAX / 2];
        counts.is_sorted() && self.epochs <= self.steps && self.running.len() == scalars
    }

    fn diverged(&self) -> Error {
        Error::Diverged { step: self.steps + 1 - self.failures }
    }
}

impl Trainer<'_> {
    /// Takes a step on each batch of `rows`, asking `keep_going` before each.
    ///
    /// If that says no, the result is `None`. The next call, which must bring the same rows, then
    /// goes on from that batch, also in a trainer [restored](Self::restore) from a checkpoint.
    pub fn epoch(
        &mut self,
        params: &mut Params,
        rows: &Rows,
        batch_size: usize,
        keep_going: impl FnMut(&Progress) -> bool,
    ) -> Result<Option<Epoch>> {
        if rows.positions().is_empty() {
            return Err(Error::input("there are no rows to train on"));
        }
        let has_ended = self.part_of_epoch(params, rows, batch_size, 0, keep_going)?;
        has_ended.then(|| self.end_epoch()).transpose()
    }

    /// The same for an epoch whose rows come in parts, of which this one starts at batch `first`.
    /// Returns whether it reached the part's end.
    #[doc(hidden)]
    pub fn part_of_epoch(
        &mut self,
        params: &mut Params,
        rows: &Rows,
        batch_size: usize,
        first: usize,
        mut keep_going: impl FnMut(&Progress) -> bool,
    ) -> Result<bool> {
        self.progress.tally.batches = self.progress.tally.batches.max(first);
        for batch in rows.batches(batch_size).skip(self.progress.tally.batches - first) {
            if !keep_going(&self.progress) {
                return Ok(false);
            }
            let step = self.step(params, batch)?;
            let (tally, rows) = (&mut self.progress.tally, batch.rows.len() as f64);
            tally.batches += 1;
            if !step.skipped() {
                tally.rows += rows;
                tally.loss += rows * step.loss;
                tally.gradient_norm += rows * step.gradient_norm;
                tally.last_rate = step.rate;
            }
        }
        Ok(true)
    }

    /// Sums up an epoch after its last [part](Self::part_of_epoch).
    #[doc(hidden)]
    pub fn end_epoch(&mut self) -> Result<Epoch> {
        let Tally { rows, loss, gradient_norm, last_rate, .. } =
            std::mem::take(&mut self.progress.tally);
        if rows == 0.0 {
            return Err(self.progress.diverged());
        }
        self.progress.epochs += 1;
        Ok(Epoch { loss: loss / rows, gradient_norm: gradient_norm / rows, rate: last_rate })
    }
}
