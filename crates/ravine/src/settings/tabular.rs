//! The recipe that the `mlp` preset stands for on a table.

use super::{Loss, Problem, Scale, Settings, Start, chosen};
use crate::Result;
use crate::data::{Target, Task};
use crate::nn::Ramps;
use crate::predictions::width_of;

/// The steps that a run aims for, within the limits on epochs.
const STEPS: usize = 3000;
/// With fewer rows than this, every step takes them all.
const FEW_ROWS: usize = 50;
/// From this many, one large network does better than several small ones in the same time.
const MANY_ROWS: usize = 100_000;

impl Settings {
    fn wants_mlp(&self) -> bool {
        self.model.as_ref().is_none_or(|model| model.to_string().eq_ignore_ascii_case("mlp"))
    }

    fn wants_solver(&self) -> bool {
        self.optimizer.as_ref().is_some_and(|it| it.solver.is_some())
    }

    /// Whether the model for a table of so many rows is an ensemble, or is going to be.
    pub(crate) fn will_have_members(&self, rows: usize) -> bool {
        let pretrains = matches!(self.init.as_deref(), Some(Start::Pretrain { .. }));
        match self.wants_mlp() {
            true => self.takes_turns() || (rows < MANY_ROWS && !pretrains && !self.wants_solver()),
            false => self.layers().members() > Some(1),
        }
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
        self.default_to("batch_size", (rows.isqrt() * 3 / 2).next_power_of_two().clamp(32, 512))?;
        let batch_size = chosen(&self.batch_size).0;
        let steps_in_epoch = rows.div_ceil(batch_size);
        let shape = Shape::of(problem, batch_size == usize::MAX, self.will_have_members(rows));
        if !self.wants_solver() {
            self.default_to("epochs", (STEPS / steps_in_epoch).clamp(10, 100))?;
        }
        self.set("model", shape.layers(problem))?;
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
            if let Some(epochs) = self.epochs {
                self.default_to("patience", (epochs / 2).clamp(5, 1000))?;
            }
            let has_probabilities = self.loss.as_ref().is_none_or(|it| **it == Loss::CrossEntropy);
            if has_probabilities && matches!(problem.target, Target::Classes { .. }) {
                self.default_to("metric", "calibrated-loss")?;
            }
        }
        Ok(())
    }
}

/// The size of the recipe's network.
struct Shape {
    members: usize,
    depth: usize,
    width: usize,
    dropout: f64,
    most_ramps: usize,
}

impl Shape {
    /// A full batch asks for an exact objective, in which a row of weight 2 is that row twice. So
    /// there it has no dropout, and nothing depends on the number of rows.
    fn of(problem: &Problem, is_full_batch: bool, has_members: bool) -> Self {
        let rows = if is_full_batch { 0 } else { problem.rows };
        let (members, depth, width, most_ramps) = match rows {
            ..2000 => (8, 2, 64, 128),
            2000..MANY_ROWS if width_of(problem.target) > 4 => (2, 3, 192, 256),
            2000..MANY_ROWS => (4, 3, 64, 256),
            _ => (2, 3, 256, 512),
        };
        let dropout = if is_full_batch || rows >= 200_000 { 0.0 } else { 0.1 };
        Self { members: if has_members { members } else { 1 }, depth, width, dropout, most_ramps }
    }

    fn layers(&self, problem: &Problem) -> String {
        let Self { members, depth, width, dropout, most_ramps } = *self;
        let room = problem.encoder.measurements().into_iter().map(|(_, it)| Ramps::room_for(it));
        let ramps = room.sum::<usize>().min(most_ramps).next_multiple_of(16);
        let mut layers = Vec::from_iter((ramps > 0).then(|| format!("ramps({ramps})")));
        layers.extend((members > 1).then(|| format!("ensemble({members})")));
        for _ in 0..depth {
            layers.push(format!("dense({width}) relu"));
            layers.extend((dropout > 0.0).then(|| format!("dropout({dropout})")));
        }
        layers.join(" ")
    }
}
