//! Limits on the gradient.

use ravine_graph::fail;

use super::Link;
use crate::{Rule, Update};

/// Shortens the whole gradient to the Euclidean norm `limit`, if it is longer. Put it first.
///
/// The norm does not overflow, and nothing is added to it. Pascanu, Mikolov and Bengio, *On the
/// difficulty of training recurrent neural networks*, 2013.
pub fn clip_norm(limit: f64) -> impl Rule + Copy {
    Link(move |update: &mut Update| {
        if !update.has_raw_gradients() {
            fail("`clip_norm` must come before every rule that changes the gradient");
        }
        let factor = update.scalar(move |now| (limit / now.gradient_norm).min(1.0));
        for weight in update.weights() {
            weight.gradient = factor * weight.gradient;
        }
    })
}

/// Limits each element of the gradient to `±limit`.
pub fn clip_value(limit: f64) -> impl Rule + Copy {
    Link(move |update: &mut Update| {
        for weight in update.weights() {
            weight.gradient = weight.gradient.clamp(-limit, limit);
        }
    })
}
