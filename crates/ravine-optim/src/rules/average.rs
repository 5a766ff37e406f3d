//! Averaging weights over the updates.

use super::{Link, debias};
use crate::{Rule, Update};

/// Makes the [result](crate::Trainer::result) an average of the weights after each update, in
/// which each counts `decay` times as much as the next. Training itself is unchanged. Put it last.
///
/// ```text
/// a ← a + (θ - a) (1 - decay) / (1 - decayᵗ)
/// ```
///
/// The starting weights have no part in it. A decay of 1 gives the plain mean of Polyak and
/// Juditsky, *Acceleration of stochastic approximation by averaging*, 1992.
pub fn average(decay: f64) -> impl Rule + Copy {
    Link(move |update: &mut Update| {
        let share = update.scalar(move |now| match decay {
            1.0 => 1.0 / now.t,
            _ => (1.0 - decay) / debias(decay, now.t),
        });
        for weight in update.weights() {
            weight.average_result("average", weight.result(), share);
        }
    })
}
