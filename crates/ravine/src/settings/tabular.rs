//! The recipe that the `mlp` preset stands for on a table.

use super::{Loss, Problem, Scale, Settings, Start, chosen};
use crate::Result;
use crate::data::{Target, Task};
use crate::nn::Ramps;
use crate::predictions::width_of;

/// With fewer rows than this, every step takes them all.
const FEW_ROWS: usize = 100;
/// From this many, one large network does better than several small ones in the same time.
const MANY_ROWS: usize = 100_000;

impl Settings {
    fn wants_mlp(&self) -> bool {
        self.model.as_ref().is_none_or(|model| model.to_string().eq_ignore_ascii_case("mlp"))
    }

    fn wants_solver(&self) -> bool {
        self.optimizer.as_ref().is_some_and(|it| it.solver.is_some())
    }

    pub(crate) fn is_full_batch(&self) -> bool {
        self.batch_size.as_ref().is_some_and(|it| it.0 == usize::MAX)
    }

    /// Whether the model for a table of so many rows is an ensemble, or is going to be.
    pub(crate) fn will_have_members(&self, rows: usize) -> bool {
        let pretrains = matches!(self.init.as_deref(), Some(Start::Pretrain { .. }));
        // Members share the mean loss, so an optimiser's usual rate would not suit them.
        let is_recipe = rows < MANY_ROWS && !pretrains && self.optimizer.is_none();
        if self.wants_mlp() {
            is_recipe || self.takes_turns()
        } else {
            self.layers().members() > Some(1)
        }
    }

    /// Chooses how a table is scaled, which must be known before it is encoded.
    pub(crate) fn complete_table_scale(&mut self) -> Result<()> {
        match self.wants_mlp() && self.scale.as_deref().is_none_or(|&scale| scale == Scale::Auto) {
            true => self.set("scale", "robust"),
            false => Ok(()),
        }
    }

    /// Takes `auto` for what the recipe made of it in an earlier run, whose model is now spelt out.
    pub(crate) fn repeat_table_scale(&mut self, earlier: &Self) {
        let scales = (self.scale.as_deref(), earlier.scale.as_deref());
        if let (Some(Scale::Auto), Some(Scale::Robust)) = scales {
            self.scale.clone_from(&earlier.scale);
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
        let is_full_batch = self.is_full_batch();
        let has_members = match problem.resumed {
            // The optimiser that it inherits would pass for one that the user named.
            Some(earlier) => earlier.layers().members() > Some(1),
            None => self.will_have_members(rows),
        };
        let shape = Shape::of(problem, is_full_batch, has_members);
        let batch_size = (rows.isqrt() as f64 * shape.batch) as usize;
        let least = if rows < 256 { 32 } else { 64 };
        self.default_to("batch_size", batch_size.next_power_of_two().clamp(least, 512))?;
        let steps_in_epoch = rows.div_ceil(chosen(&self.batch_size).0);
        if !self.wants_solver() {
            self.default_to("epochs", (shape.steps / steps_in_epoch).clamp(10, shape.most_epochs))?;
        }
        self.set("model", shape.layers(problem))?;
        self.default_to("init", "lecun")?;

        if self.optimizer.is_none() {
            self.set("optimizer", "adamw(beta2=0.99)")?;
            // Nothing would stop such a run from learning its rows by heart, so it goes gently.
            let is_unchecked = is_full_batch && !problem.has_validation;
            let (lr, decay) = match problem.target.task() {
                Task::Classify if is_unchecked => (0.001, 3.0),
                Task::Regress if is_unchecked => (0.003, 3.0),
                _ => (0.01, shape.decay),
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

/// The size of the recipe's network, and of its run.
#[derive(Clone, Copy)]
struct Shape {
    members: usize,
    most_ramps: usize,
    depth: usize,
    width: usize,
    activation: &'static str,
    dropout: f64,
    decay: f64,
    /// The rows of a batch over the root of their number, before rounding up to a power of two.
    batch: f64,
    /// The steps that it aims for, within the limits on epochs.
    steps: usize,
    most_epochs: usize,
}

const SMALL: Shape = Shape {
    members: 8,
    most_ramps: 128,
    depth: 2,
    width: 64,
    activation: "relu",
    dropout: 0.1,
    decay: 0.1,
    batch: 1.5,
    steps: 1500,
    most_epochs: 60,
};
const MEDIUM: Shape = Shape {
    members: 4,
    most_ramps: 256,
    depth: 3,
    dropout: 0.0,
    decay: 0.5,
    steps: 2400,
    most_epochs: 80,
    ..SMALL
};
const SINGLE: Shape = Shape {
    members: 1,
    most_ramps: 512,
    depth: 3,
    width: 128,
    activation: "silu",
    dropout: 0.1,
    decay: 0.1,
    batch: 0.75,
    steps: 6000,
    most_epochs: 100,
};
const WIDE: Shape = Shape { members: 2, most_ramps: 128, width: 192, steps: 4000, ..SINGLE };

impl Shape {
    /// A full batch asks for an exact objective, in which a row of weight 2 is that row twice. So
    /// there it has no dropout, and nothing depends on the number of rows.
    fn of(problem: &Problem, is_full_batch: bool, has_members: bool) -> Self {
        let rows = if is_full_batch { 0 } else { problem.rows };
        let is_rich = width_of(problem.target) > 4 || problem.encoder.width() > 256;
        let shape = match (rows, has_members) {
            (..500, true) => Self { most_epochs: 45, ..SMALL },
            (..2000, true) => SMALL,
            (..2000, false) => Self { depth: 2, ..SINGLE },
            (..5000, true) => MEDIUM,
            (..50_000, true) if !is_rich => MEDIUM,
            (_, true) => WIDE,
            (..MANY_ROWS, false) if !is_rich => SINGLE,
            (_, false) => Self { width: 256, ..SINGLE },
        };
        match rows {
            _ if is_full_batch => Self { dropout: 0.0, most_epochs: 100, ..shape },
            200_000.. => Self { dropout: 0.0, ..shape },
            _ => shape,
        }
    }

    fn layers(&self, problem: &Problem) -> String {
        let Self { members, depth, width, activation, dropout, most_ramps, .. } = *self;
        let room = problem.encoder.measurements().into_iter().map(|(_, it)| Ramps::room_for(it));
        let ramps = room.sum::<usize>().min(most_ramps).next_multiple_of(16);
        let mut layers = Vec::from_iter((ramps > 0).then(|| format!("ramps({ramps})")));
        layers.extend((members > 1).then(|| format!("ensemble({members})")));
        for _ in 0..depth {
            layers.push(format!("dense({width}) {activation}"));
            layers.extend((dropout > 0.0).then(|| format!("dropout({dropout})")));
        }
        layers.join(" ")
    }
}
