//! Noticing that a run has blown up, and what to say then.

use crate::settings::{Clip, Scale};
use crate::{Error, Metric, Metrics, Model, Result, Settings};

/// A loss that has grown this many times over is on its way to infinity, or is stuck far out.
const GROWTH: f64 = 1e6;

pub(super) fn has_blown_up(loss: f64, first_loss: Option<f64>) -> bool {
    !loss.is_finite() || first_loss.is_some_and(|first| loss > GROWTH * first.max(1.0))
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

/// The last steps of a run can ruin it too, and no later batch would show that.
pub(crate) fn check_final_loss(model: &Model, train: &Metrics) -> Result<()> {
    let Ok(network) = model.network() else { return Ok(()) };
    let first_loss = network.checkpoint.as_ref().and_then(|c| c.position.progress.first_loss);
    if has_blown_up(train.get(Metric::Loss).unwrap_or(f64::NAN), first_loss) {
        return Err(diverged(&model.settings, model.history.steps));
    }
    Ok(())
}
