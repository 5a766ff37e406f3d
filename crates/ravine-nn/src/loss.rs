//! Losses. None is averaged, so that rows can be weighted first.
//!
//! Those that take class labels give one number for each row. The others compare outputs with
//! targets of the same shape, and keep that shape.

use ravine_graph::{Tensor, fail};

use crate::softmax::shifted;

/// `-ln softmax(z)[y]`, for logits `z` and class indices `y`.
#[track_caller]
pub fn cross_entropy(logits: Tensor, labels: Tensor) -> Tensor {
    let (shifted, is_label) = (shifted(logits), marks(logits, labels));
    shifted.exp().sum_over(-1).log() - is_label.select(shifted, 0.0).sum_over(-1)
}

/// `-y ln σ(z) - (1 - y) ln σ(-z)`, for logits `z` and probabilities `y`.
#[track_caller]
pub fn binary_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor {
    let targets = alike(logits, targets);
    targets * (-logits).softplus() + (1.0 - targets) * logits.softplus()
}

/// `max(0, 1 + max z[j] - z[y])` over the classes `j` other than `y` (Crammer and Singer, 2001).
#[track_caller]
pub fn hinge(scores: Tensor, labels: Tensor) -> Tensor {
    (1.0 - margin(scores, labels)).relu()
}

/// 0 where the right class outscores every other, and else 1. Its mean is the error rate. It has
/// no slope to follow, so it is for scoring only.
#[track_caller]
pub fn zero_one(scores: Tensor, labels: Tensor) -> Tensor {
    margin(scores, labels).select(0.0, 1.0)
}

/// `max(0, 1 - z)` where the target is 1, and `max(0, 1 + z)` where it is 0.
#[track_caller]
pub fn binary_hinge(scores: Tensor, targets: Tensor) -> Tensor {
    (1.0 - alike(scores, targets).select(scores, -scores)).relu()
}

/// `(z - y)²`, not halved. The mean minimises it.
#[track_caller]
pub fn squared(outputs: Tensor, targets: Tensor) -> Tensor {
    (outputs - alike(outputs, targets)).square()
}

/// `|z - y|`. The median minimises it.
#[track_caller]
pub fn absolute(outputs: Tensor, targets: Tensor) -> Tensor {
    (outputs - alike(outputs, targets)).abs()
}

/// `e² / 2` for an error `e` up to `delta`, and `delta (|e| - delta / 2)` beyond (Huber, 1964).
#[track_caller]
pub fn huber(outputs: Tensor, targets: Tensor, delta: f64) -> Tensor {
    let error = outputs - alike(outputs, targets);
    error.abs().less(delta).select(0.5 * error * error, delta * (error.abs() - 0.5 * delta))
}

/// `eᶻ - y + y (ln y - z)`, for the logarithm `z` of a rate and a count `y`. This is half the
/// Poisson deviance: the negative log-likelihood, shifted so that its least value is 0.
#[track_caller]
pub fn poisson(log_rates: Tensor, counts: Tensor) -> Tensor {
    let counts = alike(log_rates, counts);
    log_rates.exp() - counts + counts * (counts.select(counts, 1.0).log() - log_rates)
}

/// The pinball loss, `q (y - z)` below the target and `(1 - q) (z - y)` above it. The quantile
/// `q` minimises it (Koenker and Bassett, 1978).
#[track_caller]
pub fn quantile(outputs: Tensor, targets: Tensor, q: f64) -> Tensor {
    let excess = outputs - alike(outputs, targets);
    excess.relu() - q * excess
}

/// How far the right class's score is above the best of the others.
#[track_caller]
fn margin(scores: Tensor, labels: Tensor) -> Tensor {
    let is_label = marks(scores, labels);
    let rival = is_label.select(f64::NEG_INFINITY, scores).max_over(-1);
    is_label.select(scores, 0.0).sum_over(-1) - rival
}

/// One row of zeros for each label, with 1 at the label.
#[track_caller]
fn marks(scores: Tensor, labels: Tensor) -> Tensor {
    let marks = labels.one_hot(scores.dim(-1));
    if marks.shape() == scores.shape() {
        return marks;
    }
    let (labels, scores) = (labels.shape(), scores.shape());
    fail(format!("loss: labels of shape {labels:?} do not fit scores of shape {scores:?}"))
}

/// The targets in the outputs' shape. Broadcasting would compare every row with every other.
#[track_caller]
fn alike(outputs: Tensor, targets: Tensor) -> Tensor {
    let (wanted, given) = (outputs.shape(), targets.shape());
    let is_long = |length: &&usize| **length != 1;
    if wanted.iter().filter(is_long).eq(given.iter().filter(is_long)) {
        return targets.to_real().reshape(wanted);
    }
    fail(format!("loss: targets of shape {given:?} do not fit outputs of shape {wanted:?}"))
}
