//! [`Settings`], and the values that its fields take.
//!
//! Start from [`Settings::with`], which takes a value as the command's flag would. The other types
//! here are for reading what was chosen: each such field is a [`Choice`] of one of them.

mod choice;
mod columns;
mod deep;
mod defaults;
mod diagnose;
#[cfg(feature = "diagnose")]
mod dynamics;
mod field;
mod grammar;
mod init;
mod layers;
mod loss;
mod model;
mod optimizer;
mod readers;
mod recurrent;
#[cfg(feature = "diagnose")]
mod remedy;
mod run;
mod schedule;
mod series;
mod solver;
mod svm;
mod tabular;

use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};

use crate::data::Task;
use crate::graph::{Dtype, default_threads};
use crate::nn::recurrent::Outputs;
use crate::{Error, Metric, Result};
pub use choice::Choice;
pub use columns::{ClassWeight, ColumnKind, Scale, Split, Valid};
pub(crate) use defaults::{Problem, chosen};
pub use diagnose::Diagnose;
#[doc(hidden)]
pub use field::Field;
use field::{Item, Slot, settings};
pub use init::Start;
#[doc(hidden)]
pub use layers::LayerSpec;
pub use layers::Layers;
pub(crate) use layers::Reads;
pub use loss::Loss;
pub use model::{ModelSpec, Preset};
pub use optimizer::{Average, Clip, Optimizer};
#[doc(hidden)]
pub use readers::seconds;
use readers::{count, from_zero, parsed, positive, whole};
pub use run::{BatchSize, Patience};
pub use schedule::ScheduleSpec;
pub use svm::SvmSpec;
pub(crate) use svm::{Family, Gamma};

// Each setting is declared once, here. The command's flags, the keys of a TOML file, Python's
// keywords and the record in a model file are all made from it.
settings! {
    /// Everything that can be chosen about a run. What is left unset is chosen from the data.
    ///
    /// ```
    /// let mut settings = ravine::Settings::default().with("optimizer", "nesterov(0.9)")?;
    /// settings.lr = Some(0.05);
    /// assert_eq!(settings.get("optimizer")?, "nesterov(0.9)");
    /// # Ok::<(), ravine::Error>(())
    /// ```
    "Data" {
        /// The column to predict, by name or by number from 1. Repeat it for several. Without a
        /// header it is the last column.
        target: Vec<String> = parsed, "COLUMN";
        /// Whether to predict classes or numbers. By default text, and whole numbers with at most
        /// 20 values, are classes.
        task: Option<Choice<Task>> = parsed, "TASK";
        /// A column to leave out. It may repeat.
        drop: Vec<String> = parsed, "COLUMN";
        /// How to read a column, whatever it looks like: number, category, boolean, date (or
        /// day-first or month-first), text or ignore.
        kind: Vec<Choice<ColumnKind>> = parsed, "COLUMN=KIND";
        /// The column that holds each row's weight.
        weight: Option<String> = parsed, "COLUMN";
        /// The weight of a class, as CLASS=WEIGHT, or `balanced` to give all the same total.
        class_weight: Vec<Choice<ClassWeight>> = parsed, "WEIGHT";
        /// Whether inputs and numeric targets are standardised; `robust` resists outliers.
        scale: Option<Choice<Scale>> = parsed, "SCALE";
        /// The longest side, in pixels, to which a folder's images are scaled. By default it is
        /// their own, up to 64.
        image_size: Option<usize> = count, "PIXELS";
        /// The labels of the training data, if they are in a file of their own.
        labels: Option<PathBuf> = parsed, "FILE";
        /// Data to score once, after training.
        test: Option<PathBuf> = parsed, "FILE";
        /// The labels of the test data, if they are in a file of their own.
        test_labels: Option<PathBuf> = parsed, "FILE";
        /// The rows that steer early stopping: a share of the data (0 for none), a file, or
        /// each(SHARE) for another share in each member of an ensemble.
        valid: Option<Choice<Valid>> = parsed, "SHARE|FILE";
        /// The labels of a validation file, if they are in a file of their own.
        valid_labels: Option<PathBuf> = parsed, "FILE";
        /// Which rows are held out: at random, distinct ones with all their copies, the last ones,
        /// the latest by latest(COLUMN), or whole groups by group(COLUMN).
        split: Option<Choice<Split>> = parsed, "SPLIT";
    }
    "Model" {
        /// A preset, an SVM such as 'svm(c=10)', or layers such as 'dense(256) relu dropout(0.1)', to
        /// which the output layer is added.
        model: Option<Choice<ModelSpec>> = parsed, "MODEL";
        /// Whether a sequence has one output, at its last step, or one at every step. By default,
        /// as many as it has labels.
        outputs: Option<Choice<Outputs>> = parsed, "OUTPUTS";
        /// What training lowers, such as huber(1) or quantile(0.9).
        loss: Option<Choice<Loss>> = parsed, "LOSS";
        /// How weights start, such as he(uniform) or normal(0.01); or a model file to fine-tune.
        init: Option<Choice<Start>> = parsed, "INIT";
        /// The precision of weights and arithmetic.
        dtype: Option<Choice<Dtype>> = parsed, "TYPE";
    }
    "Optimisation" {
        /// The update rule, with PyTorch's arguments, such as adam(beta2=0.95); or a solver such
        /// as lbfgs. Naming one turns clipping, weight decay and averaging off unless asked for.
        optimizer: Option<Choice<Optimizer>> = parsed, "OPTIMIZER";
        /// The learning rate.
        lr: Option<f64> = positive, "RATE";
        /// How the rate changes, such as linear(final=0.01, steps=500). Each takes warmup=STEPS.
        schedule: Option<Choice<ScheduleSpec>> = parsed, "SCHEDULE";
        /// The pull of weights towards 0: decoupled in adamw and schedule-free, L2 elsewhere.
        weight_decay: Option<f64> = |text| if text == "none" { Ok(0.0) } else { from_zero(text) },
            "DECAY";
        /// A limit on the gradient, such as norm(1) or value(1).
        clip: Option<Choice<Clip>> = parsed, "CLIP";
        /// Predict with a moving average of the weights, of this decay for each step.
        average: Option<Choice<Average>> = parsed, "DECAY";
        /// The rows in one step; 1 is online learning.
        batch_size: Option<Choice<BatchSize>> = parsed, "ROWS";
    }
    "Run" {
        /// The most passes over the data.
        epochs: Option<u64> = whole, "COUNT";
        /// Stop after this many epochs without a better metric, and keep the best weights. `none`
        /// runs every epoch and keeps the last.
        patience: Option<Choice<Patience>> = parsed, "EPOCHS";
        /// The score that early stopping watches.
        metric: Option<Choice<Metric>> = parsed, "METRIC";
        /// Stop after this long, such as 90, 5m or 2h, with a model that can be resumed.
        max_time: Option<f64> = seconds, "TIME";
        /// When to probe for why a run is stuck: if a cheap signal calls for it, always, or never.
        /// It changes no weight.
        diagnose: Option<Choice<Diagnose>> = parsed, "WHEN";
        /// The seed of every random choice; 0 by default.
        seed: Option<u64> = whole, "SEED";
        /// The most threads to use, which changes no result. All cores by default.
        threads: Option<usize> = count, "COUNT";
    }
}

impl Settings {
    /// The setting of this name, whatever its case, hyphens and underscores.
    #[doc(hidden)]
    pub fn field(name: &str) -> Result<&'static Field> {
        let known = || Self::FIELDS.iter().map(|field| field.name).collect::<Vec<_>>();
        let found = Self::FIELDS.iter().find(|field| grammar::is_same_name(field.name, name));
        found.ok_or_else(|| Error::setting(name, choice::unknown("setting", name, &known())))
    }

    /// Sets a setting from text, a number, or a list of them. Null unsets it.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) -> Result<()> {
        let field = Self::field(name)?;
        let texts = field::texts(&value.into());
        (field.set)(self, &texts).map_err(|cause| Error::setting(field.name, cause))
    }

    /// These settings, with one more [`set`](Self::set).
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Result<Self> {
        self.set(name, value).map(|()| self)
    }

    /// These settings, [`with`](Self::with) each of several more, such as a finding's
    /// [`fix`](crate::Finding::fix).
    pub fn with_all(
        self,
        entries: impl IntoIterator<Item = (impl AsRef<str>, Value)>,
    ) -> Result<Self> {
        entries.into_iter().try_fold(self, |all, (name, value)| all.with(name.as_ref(), value))
    }

    /// A setting as text, a number or a list; null if it is not set.
    pub fn get(&self, name: &str) -> Result<Value> {
        Ok((Self::field(name)?.get)(self))
    }

    /// Each setting that is set, with its value.
    pub fn entries(&self) -> impl Iterator<Item = (&'static str, Value)> {
        let entries = Self::FIELDS.iter().map(|field| (field.name, (field.get)(self)));
        entries.filter(|(_, value)| !value.is_null())
    }

    /// These settings, with each that `other` sets taken from there.
    pub fn overridden_by(&self, other: &Self) -> Result<Self> {
        self.clone().with_all(other.entries())
    }

    /// How many threads a run uses.
    pub(crate) fn thread_count(&self) -> usize {
        self.threads.unwrap_or_else(default_threads)
    }

    /// The names of the settings that mean something else in `other`.
    pub(crate) fn differences(&self, other: &Self) -> impl Iterator<Item = &'static str> {
        Self::FIELDS.iter().filter(|field| !(field.is_same)(self, other)).map(|field| field.name)
    }
}

impl Serialize for Settings {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.entries())
    }
}

impl<'de> Deserialize<'de> for Settings {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::default().with_all(Map::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}
