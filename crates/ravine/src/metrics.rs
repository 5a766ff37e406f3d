//! The scores that predictions can get.

use serde::{Serialize, Serializer};

use crate::data::Task;

/// A score of predictions. With several target columns it is the mean over them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The mean of what training lowers, without weight decay. Numeric targets are standardised.
    Loss,
    /// The share of rows that get the right class.
    Accuracy,
    /// The share that do not.
    Error,
    /// The mean over the classes of the share of their rows that get the right one.
    BalancedAccuracy,
    /// The mean over the classes of the harmonic mean of precision and recall.
    MacroF1,
    /// The log loss at the best temperature. If early stopping watches it, the weights that it
    /// keeps are given that temperature.
    CalibratedLoss,
    /// The mean negative logarithm of the right class's probability.
    LogLoss,
    /// The area under the ROC curve; with more than two classes, the mean of each against the rest.
    Auc,
    /// The root of the mean squared error.
    Rmse,
    /// The mean absolute error.
    Mae,
    /// The share of the target's variance that is explained.
    R2,
}

impl Metric {
    /// Its key in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Loss => "loss",
            Self::Accuracy => "accuracy",
            Self::Error => "error",
            Self::BalancedAccuracy => "balanced_accuracy",
            Self::MacroF1 => "macro_f1",
            Self::CalibratedLoss => "calibrated_loss",
            Self::LogLoss => "log_loss",
            Self::Auc => "auc",
            Self::Rmse => "rmse",
            Self::Mae => "mae",
            Self::R2 => "r2",
        }
    }

    /// A value of this metric, turned so that lower is better.
    pub(crate) fn cost(self, value: f64) -> f64 {
        match self {
            Self::Accuracy | Self::BalancedAccuracy | Self::MacroF1 | Self::Auc | Self::R2 => {
                -value
            }
            _ => value,
        }
    }

    pub(crate) fn applies(self, task: Task, has_probabilities: bool) -> bool {
        match self {
            Self::Loss => true,
            Self::Accuracy | Self::Error | Self::Auc | Self::BalancedAccuracy | Self::MacroF1 => {
                task == Task::Classify
            }
            Self::LogLoss | Self::CalibratedLoss => task == Task::Classify && has_probabilities,
            Self::Rmse | Self::Mae | Self::R2 => task == Task::Regress,
        }
    }
}

/// The scores of a model on some rows. One that those rows leave undefined is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metrics(Vec<(Metric, f64)>);

impl Metrics {
    /// One score.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.iter().find(|&(known, _)| known == metric).map(|(_, value)| value)
    }

    /// Every score.
    pub fn iter(&self) -> impl Iterator<Item = (Metric, f64)> {
        self.0.iter().copied()
    }

    pub(crate) fn add(&mut self, metric: Metric, value: Option<f64>) {
        self.0.extend(value.filter(|value| value.is_finite()).map(|value| (metric, value)));
    }
}

impl Serialize for Metrics {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(metric, value)| (metric.name(), value)))
    }
}
