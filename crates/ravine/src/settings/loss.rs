//! The losses by name.

use super::choice::{Entry, Named};
use super::readers::{positive, proper_share};
use crate::data::Task;

/// What training lowers. [`nn::loss`](crate::nn::loss) has the formulas.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Loss {
    /// The negative log-probability of the right class.
    CrossEntropy,
    /// The margin loss of an SVM. It gives no probabilities.
    Hinge,
    /// The squared error, which predicts the mean.
    Squared,
    /// The absolute error, which predicts the median.
    Absolute,
    /// Squared up to this many standard deviations of the target, and absolute beyond.
    Huber(f64),
    /// The deviance of counts. Predictions are positive.
    Poisson,
    /// The pinball loss, which predicts this quantile.
    Quantile(f64),
}

impl Named for Loss {
    const WHAT: &str = "loss";
    const NAMES: &[Entry<Self>] = &[
        ("cross-entropy", |_| Ok(Self::CrossEntropy)),
        ("hinge", |_| Ok(Self::Hinge)),
        ("squared", |_| Ok(Self::Squared)),
        ("absolute", |_| Ok(Self::Absolute)),
        ("huber", |args| args.get("delta", 1.0, positive).map(Self::Huber)),
        ("poisson", |_| Ok(Self::Poisson)),
        ("quantile", |args| args.get("q", 0.5, proper_share).map(Self::Quantile)),
    ];
}

impl Loss {
    /// The task that it serves.
    pub(crate) fn task(self) -> Task {
        match self {
            Self::CrossEntropy | Self::Hinge => Task::Classify,
            _ => Task::Regress,
        }
    }
}
