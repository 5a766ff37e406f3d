//! Normalising exponentials over the last axis, exactly, for logits of any size.

use ravine_graph::Tensor;

/// `ln Σ eᶻ` over the last axis, which is dropped.
#[track_caller]
pub fn log_sum_exp(logits: Tensor) -> Tensor {
    largest(logits) + shifted(logits).exp().sum_over(-1).log()
}

/// `z - ln Σ eᶻ` over the last axis.
#[track_caller]
pub fn log_softmax(logits: Tensor) -> Tensor {
    let shifted = shifted(logits);
    shifted - shifted.exp().sum_over(-1).log().unsqueeze(-1)
}

/// `eᶻ / Σ eᶻ` over the last axis.
#[track_caller]
pub fn softmax(logits: Tensor) -> Tensor {
    let powers = shifted(logits).exp();
    powers / powers.sum_over(-1).unsqueeze(-1)
}

/// The logits less their largest. Everything is computed from these: adding the largest back
/// first would round away the `ln 2` of a tie between huge logits.
#[track_caller]
pub(crate) fn shifted(logits: Tensor) -> Tensor {
    logits - largest(logits).unsqueeze(-1)
}

/// No result depends on the shift, so it needs no derivative.
#[track_caller]
fn largest(logits: Tensor) -> Tensor {
    logits.max_over(-1).stop_gradient()
}
