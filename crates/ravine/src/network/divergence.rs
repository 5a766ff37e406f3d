//! Noticing that a run has blown up, and what to say then.

use crate::data::Targets;
use crate::examples::Sample;
use crate::optim::Progress;
use crate::settings::{Clip, Scale};
use crate::{Error, Settings};

/// A loss that has grown this many times over is on its way to infinity, or is stuck far out.
const GROWTH: f64 = 1e6;

pub(super) fn has_blown_up(loss: f64, progress: &Progress, train: Sample) -> bool {
    // The first batch may have missed an outlier, whose loss is large with any weights.
    let largest_square = || match &train.examples.targets {
        Targets::Values(values) => values.iter().fold(0.0, |most, y| f64::max(most, y * y)),
        _ => 0.0,
    };
    let has_grown = |first: f64| loss > GROWTH * first.max(1.0) && loss > 10.0 * largest_square();
    !loss.is_finite() || progress.first_loss.is_some_and(has_grown)
}

pub(super) fn diverged(settings: &Settings, step: u64) -> Error {
    if settings.optimizer.as_ref().is_some_and(|optimizer| optimizer.solver.is_some()) {
        return Error::Diverged { step, remedy: "try some damping, or --optimizer lbfgs".into() };
    }
    let lr = settings.lr.unwrap_or(1.0);
    let mut remedies = vec![format!("a lower rate (--lr {:.0e})", lr / 100.0)];
    if settings.clip.as_deref().is_none_or(|clip| *clip == Clip::None) {
        remedies.push("clipping (--clip 'norm(1)')".into());
    }
    if settings.scale.as_deref() == Some(&Scale::None) {
        remedies.push("standardised data (--scale auto)".into());
    }
    Error::Diverged { step, remedy: format!("try {}", remedies.join(", or ")) }
}
