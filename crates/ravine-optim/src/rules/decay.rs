//! Pulling weights towards zero. Biases are left alone.

use super::Link;
use crate::{Rule, Update};

/// `g ← g + λ θ`: the gradient of the penalty `λ ‖θ‖² / 2`, which later rules then rescale.
pub fn l2_decay(lambda: f64) -> impl Rule + Copy {
    Link(move |update: &mut Update| {
        for weight in update.weights().iter_mut().filter(|weight| weight.decays) {
            weight.gradient = weight.gradient + lambda * weight.value;
        }
    })
}

/// `θ ← θ - η λ θ`, whatever the size of the gradients. Put it before the rule that has the rate.
///
/// Loshchilov and Hutter, *Decoupled weight decay regularization*, 2019.
pub fn decoupled_decay(lambda: f64) -> impl Rule + Copy {
    Link(move |update: &mut Update| {
        let shrink = update.scalar(move |now| now.rate * lambda);
        for weight in update.weights().iter_mut().filter(|weight| weight.decays) {
            weight.descend(shrink, weight.value);
        }
    })
}
