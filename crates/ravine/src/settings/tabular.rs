//! The recipe that the `mlp` preset stands for on a table.

use super::{Loss, Problem, Scale, Settings, chosen};
use crate::Result;
use crate::data::{Target, Task};
use crate::nn::Ramps;
use crate::predictions::width_of;

/// The steps that a run aims for, within the limits on epochs.
const STEPS: usize = 6000;
/// With fewer rows than this, every step takes them all.
const FEW_ROWS: usize = 100;
const MAX_RAMPS: usize = 512;

impl Settings {
    fn wants_mlp(&self) -> bool {
        self.model.as_ref().is_none_or(|model| model.to_string().eq_ignore_ascii_case("mlp"))
    }

    /// Chooses how a table is scaled, which must be known before it is encoded.
    pub(crate) fn complete_table_scale(&mut self) -> Result<()> {
        match self.wants_mlp() && self.scale.as_deref().is_none_or(|&scale| scale == Scale::Auto) {
            true => self.set("scale", "robust"),
            false => Ok(()),
        }
    }

    /// Gives the recipe's value to each of its settings that is open.
    pub(super) fn complete_for_table(&mut self, problem: &Problem) -> Result<()> {
        if !self.wants_mlp() || problem.encoder.columns().is_empty() {
            return Ok(());
        }
        let rows = problem.rows;
        if rows < FEW_ROWS || self.optimizer.as_ref().is_some_and(|it| it.is_full_batch) {
            self.default_to("batch_size", "full")?;
        }
        self.default_to("batch_size", (rows.isqrt() * 3 / 4).next_power_of_two().clamp(32, 512))?;
        let batch_size = chosen(&self.batch_size).0;
        let steps_in_epoch = rows.div_ceil(batch_size);
        self.default_to("epochs", (STEPS / steps_in_epoch).clamp(10, 100))?;
        self.set("model", layers(problem, batch_size == usize::MAX))?;
        self.default_to("init", "lecun")?;

        if self.optimizer.is_none() {
            self.set("optimizer", "adamw(beta2=0.99)")?;
            // Nothing would stop such a run from learning its rows by heart, so it goes gently.
            let is_unchecked = batch_size == usize::MAX && !problem.has_validation;
            let (lr, decay) = match problem.target.task() {
                Task::Classify if is_unchecked => (0.001, 3.0),
                Task::Regress if is_unchecked => (0.003, 3.0),
                _ => (0.01, 0.1),
            };
            self.default_to("lr", lr)?;
            self.default_to("schedule", "linear(final=0.01, warmup=0.05)")?;
            self.default_to("weight_decay", decay)?;
            self.default_to("average", if steps_in_epoch < 20 { 0.95 } else { 0.99 })?;
        }
        if problem.has_validation {
            self.default_to("patience", (chosen(&self.epochs) / 2).clamp(5, 1000))?;
            let has_probabilities = self.loss.as_ref().is_none_or(|it| **it == Loss::CrossEntropy);
            if has_probabilities && matches!(problem.target, Target::Classes { .. }) {
                self.default_to("metric", "calibrated-loss")?;
            }
        }
        Ok(())
    }
}

/// A full batch asks for an exact objective, in which a row of weight 2 is that row twice. So there
/// it has no dropout, and nothing depends on the number of rows.
fn layers(problem: &Problem, is_full_batch: bool) -> String {
    let rows = if is_full_batch { 0 } else { problem.rows };
    let is_large = rows >= 100_000 || (rows >= 5000 && width_of(problem.target) > 4);
    let width = if is_large || problem.encoder.width() > 256 { 256 } else { 128 };
    let dropout = match problem.target {
        _ if is_full_batch || rows >= 200_000 => "",
        // A row of two classes tells least, so with many inputs these are the quickest to overfit.
        Target::Classes { classes, .. } if classes.len() == 2 && problem.encoder.width() > 16 => {
            " dropout(0.25)"
        }
        _ => " dropout(0.1)",
    };
    let hidden = vec![format!("dense({width}) silu{dropout}"); if rows < 2000 { 2 } else { 3 }];

    let room =
        problem.encoder.measurements().into_iter().map(|(_, values)| Ramps::room_for(values));
    let ramps = room.sum::<usize>().min(MAX_RAMPS).next_multiple_of(16);
    let ramps = (ramps > 0).then(|| format!("ramps({ramps})"));
    ramps.into_iter().chain(hidden).collect::<Vec<_>>().join(" ")
}
