//! What a network's outputs mean: their loss, and the predictions that they stand for.

use crate::data::{Target, Targets};
use crate::examples::Sample;
use crate::graph::Tensor;
use crate::input::place_of;
use crate::nn::{loss, softmax};
use crate::settings::Loss;
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(crate) struct Head {
    loss: Loss,
    /// Whether the outputs compete for one answer, instead of giving one each.
    pub is_one_of: bool,
}

impl Head {
    pub fn new(loss: Loss, target: &Target) -> Self {
        Self { loss, is_one_of: matches!(target, Target::Classes { .. }) }
    }

    pub fn is_squared(self) -> bool {
        self.loss == Loss::Squared
    }

    pub fn has_probabilities(self) -> bool {
        self.loss == Loss::CrossEntropy
    }

    /// Each row's loss.
    pub fn losses(self, outputs: Tensor, targets: Tensor) -> Tensor {
        let by_column = match self.loss {
            Loss::CrossEntropy if self.is_one_of => return loss::cross_entropy(outputs, targets),
            Loss::Hinge if self.is_one_of => return loss::hinge(outputs, targets),
            Loss::CrossEntropy => loss::binary_cross_entropy(outputs, targets),
            Loss::Hinge => loss::binary_hinge(outputs, targets),
            Loss::Squared => loss::squared(outputs, targets),
            Loss::Absolute => loss::absolute(outputs, targets),
            Loss::Huber(delta) => loss::huber(outputs, targets, delta),
            Loss::Poisson => loss::poisson(outputs, targets),
            Loss::Quantile(q) => loss::quantile(outputs, targets, q),
        };
        by_column.mean_over(-1)
    }

    /// The mean loss of a batch of inputs, targets and perhaps weights.
    pub fn mean_loss(self, outputs: Tensor, batch: &[Tensor]) -> Tensor {
        let losses = self.losses(outputs, batch[1]);
        // The weights of a row's steps average over them.
        batch.get(2).map_or(losses, |&weights| weights * losses).sum() / losses.dim(0) as f64
    }

    /// Probabilities, scores or standardised numbers.
    pub fn predictions(self, outputs: Tensor) -> Tensor {
        match self.loss {
            Loss::CrossEntropy if self.is_one_of => softmax(outputs),
            Loss::CrossEntropy => outputs.sigmoid(),
            Loss::Poisson => outputs.exp(),
            _ => outputs,
        }
    }

    /// The constant output with the least loss on one column of numbers and their weights, if that
    /// is not near 0. Starting there saves the steps that the bias would need to travel.
    pub fn best_constant(self, mut column: Vec<(f64, f64)>) -> Option<f64> {
        let total: f64 = column.iter().map(|(_, weight)| weight).sum();
        let quantile = match self.loss {
            Loss::Absolute => 0.5,
            Loss::Quantile(q) => q,
            Loss::Poisson => {
                let mean: f64 = column.iter().map(|(value, weight)| value * weight / total).sum();
                return (mean > 0.0).then(|| mean.ln());
            }
            _ => return None,
        };
        column.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut below = 0.0;
        let reaches = |(_, weight): &(f64, f64)| {
            below += weight;
            below >= quantile * total
        };
        column.into_iter().find(reaches).map(|(value, _)| value)
    }

    /// Refuses targets for which the loss is not defined.
    pub fn check_targets(self, sample: Sample) -> Result<()> {
        let (Loss::Poisson, Targets::Values(values)) = (self.loss, &sample.examples.targets) else {
            return Ok(());
        };
        let width = values.len() / sample.examples.owners.count(sample.examples.dataset.rows());
        let is_negative = |&row: &usize| values[row * width..][..width].iter().any(|&y| y < 0.0);
        match sample.labels.iter().map(|&row| row as usize).find(is_negative) {
            Some(label) => {
                let row = sample.examples.owners.row(label as u32) as usize;
                let cause = "the target is negative, but the Poisson loss is for counts";
                Err(Error::input(place_of(sample.examples.source, row), cause))
            }
            None => Ok(()),
        }
    }
}
