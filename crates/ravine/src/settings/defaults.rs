//! Choosing whatever the user left open.

use serde_json::Value;

use super::{Loss, ModelSpec, Settings};
use crate::data::{Encoder, Target, Task};
use crate::{Error, Result};

/// Dense layers suit images of up to this many values. On larger ones they overfit.
const MOST_DENSE_PIXELS: usize = 1024;

/// What defaults depend on.
pub(crate) struct Problem<'a> {
    /// The number of training rows.
    pub rows: usize,
    /// The shape of one encoded row.
    pub shape: &'a [usize],
    pub encoder: &'a Encoder,
    pub target: &'a Target,
    pub has_validation: bool,
    /// The settings of the run that this continues.
    pub resumed: Option<&'a Settings>,
    /// The rows' mean length, if each is a sequence of shape `[steps, channels]`.
    pub steps: Option<usize>,
}

impl Problem<'_> {
    fn has_images(&self) -> bool {
        self.encoder.pixel_scale().is_some()
    }
}

/// A setting that [`Settings::complete`] has given a value.
pub(crate) fn chosen<T>(setting: &Option<T>) -> &T {
    setting.as_ref().expect("the settings were completed")
}

impl Settings {
    /// Gives a value to each setting that a network's training reads.
    pub(crate) fn complete(&mut self, problem: &Problem) -> Result<()> {
        self.complete_for_table(problem)?;
        self.complete_for_series(problem)?;
        let is_picture = problem.has_images() && problem.encoder.width() > MOST_DENSE_PIXELS;
        let can_slide = matches!(problem.shape, [(5..), (5..)] | [(5..), (5..), 1..=4]);
        self.default_to("model", if is_picture && can_slide { "cnn" } else { "mlp" })?;
        if let ModelSpec::Svm(_) = **chosen(&self.model) {
            return crate::svm::complete(self);
        }
        if let ModelSpec::Preset(preset) = **chosen(&self.model) {
            self.set("model", preset.0(problem))?;
        }
        self.default_to("init", self.layers().suited_init())?;
        self.default_to("dtype", "f32")?;
        self.complete_loss(problem.target)?;
        self.complete_recurrent(problem)?;
        self.complete_convolutional(problem)?;
        self.complete_optimizer(problem)?;
        self.complete_length(problem)
    }

    pub(crate) fn default_to(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        if self.get(name)?.is_null() { self.set(name, value) } else { Ok(()) }
    }

    /// The hidden layers, once any preset is spelt out.
    pub(crate) fn layers(&self) -> super::Layers {
        match self.model.as_deref() {
            Some(ModelSpec::Layers(layers)) => layers.clone(),
            _ => super::Layers::default(),
        }
    }

    fn complete_loss(&mut self, target: &Target) -> Result<()> {
        let task = target.task();
        self.default_to("loss", if task == Task::Classify { "cross-entropy" } else { "squared" })?;
        let loss = chosen(&self.loss);
        if loss.task() != task {
            let kind = if task == Task::Classify { "classes" } else { "numbers" };
            return Err(Error::setting("loss", format!("`{loss}` cannot predict {kind}")));
        }
        let metric = match (**loss, target.names().len()) {
            _ if task == Task::Classify => "error",
            (Loss::Squared, 1) => "rmse",
            _ => "loss",
        };
        self.default_to("metric", metric)?;
        let metric = chosen(&self.metric);
        if !metric.applies(task, **chosen(&self.loss) != Loss::Hinge) {
            let loss = chosen(&self.loss);
            return Err(Error::setting("metric", format!("`{metric}` cannot score `{loss}` loss")));
        }
        Ok(())
    }

    fn complete_optimizer(&mut self, problem: &Problem) -> Result<()> {
        if self.optimizer.is_none() {
            self.set("optimizer", "adamw")?;
            // With no hidden layer the problem is convex, and its few weights have far to go.
            let deep = if problem.has_images() { 5e-3 } else { 3e-3 };
            self.default_to("lr", if self.layers().layers.is_empty() { 0.03 } else { deep })?;
            self.default_to("weight_decay", 0.01)?;
        }
        let optimizer = chosen(&self.optimizer).clone();
        self.default_to("lr", optimizer.lr)?;
        self.default_to("schedule", optimizer.schedule)?;
        self.default_to("weight_decay", 0)?;
        self.default_to("clip", "none")?;
        self.default_to("average", "none")?;
        if let Some(solver) = optimizer.solver {
            self.default_to("epochs", super::solver::default_epochs(solver))?;
        }
        if optimizer.is_full_batch {
            self.default_to("batch_size", "full")?;
        }
        self.default_to("batch_size", (problem.rows / 64).next_power_of_two().clamp(32, 128))
    }

    fn complete_length(&mut self, problem: &Problem) -> Result<()> {
        // A few thousand steps suit most data; tiny data needs many epochs to get even hundreds.
        let steps_in_epoch = problem.rows.div_ceil(chosen(&self.batch_size).0);
        let (steps, fewest) = if problem.has_images() { (2000, 4) } else { (4000, 8) };
        let epochs = (steps / steps_in_epoch).clamp(fewest, 100).max(500 / steps_in_epoch);
        self.default_to("epochs", epochs)?;
        match problem.has_validation {
            // The rate falls late in a run, and the gain from that is worth waiting for.
            true => self.default_to("patience", (chosen(&self.epochs) / 3).clamp(5, 1000)),
            false => self.default_to("patience", "none"),
        }
    }
}
