//! What happened in each epoch.

use serde::{Deserialize, Serialize};

/// The course of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct History {
    /// Each finished epoch, in order.
    pub epochs: Vec<Epoch>,
    /// The epoch, counted from 1, whose weights early stopping kept.
    pub best_epoch: Option<u64>,
    /// The steps taken.
    pub steps: u64,
    /// Those among them that changed nothing, because their gradient was not finite.
    pub skipped_steps: u64,
}

/// What one pass over the training rows found.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Epoch {
    /// The mean loss of the training rows, as each batch met it.
    pub loss: f64,
    /// The mean loss of the validation rows afterwards.
    pub valid_loss: Option<f64>,
    /// Their score on the `metric` setting.
    pub valid_metric: Option<f64>,
    /// The learning rate of the last step.
    pub lr: f64,
    /// The mean norm of the gradient, before clipping.
    pub gradient_norm: f64,
}
