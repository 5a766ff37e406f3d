//! The held-out loss has risen while the training loss fell. The curves are proof enough.

use super::Case;
use crate::inquiry::Remedy;
use crate::inquiry::signals::median;
use crate::{Epoch, Finding, figure};

pub(in crate::inquiry) fn add_overfitting(case: &mut Case, findings: &mut Vec<Finding>) {
    let standard = &case.record.standard;
    if !standard.is_held_out {
        case.diagnosis.unchecked.push("overfitting: no rows were held out".into());
    } else if let Some((finding, least)) = overfitting(case) {
        // Slower or noisier training overfits less, so other fixes help too. They come first only
        // if they do better than stopping in time.
        let losses = case.trials.replays().into_iter().filter_map(|replay| replay.loss);
        let is_beaten =
            standard.relative(losses.fold(least, f64::min)) < 0.92 * standard.relative(least);
        findings.insert(if is_beaten { findings.len() } else { 0 }, finding);
    }
}

/// The finding, and the least held-out loss.
fn overfitting(case: &Case) -> Option<(Finding, f64)> {
    let (record, standard) = (case.record, &case.record.standard);
    if record.best_epoch.is_some() || record.diverged_at.is_some() {
        return None;
    }
    let (epochs, last) = (&record.epochs, record.epochs.last()?);
    let (at, best) =
        epochs.iter().enumerate().min_by(|a, b| a.1.judged().total_cmp(&b.1.judged()))?;
    // The least of a noisy curve is luck, so its neighbours must be low too, and the end steady.
    let level = |epochs: &[Epoch]| median(epochs.iter().map(Epoch::judged).collect());
    let low = level(&epochs[at.saturating_sub(1)..epochs.len().min(at + 2)])?;
    let high = level(&epochs[epochs.len().saturating_sub(5)..])?.min(last.valid_loss?);
    let error = standard.outcome.as_ref().map_or(0.0, |outcome| outcome.std_error());
    let has_fallen = standard.relative(last.loss) < 0.8 * standard.relative(best.loss);
    if !(has_fallen && standard.matters(high, low) && high - low > error) {
        return None;
    }
    let evidence = format!(
        "the held-out loss rose from {} at epoch {} to {} at epoch {}, while the training loss \
         fell from {} to {}",
        figure(best.judged()),
        at + 1,
        figure(last.judged()),
        epochs.len(),
        figure(best.loss),
        figure(last.loss)
    );
    let fix = case.trials.subject.spell(&[Remedy::StopEarly((at as u64).max(10))])?;
    let place = format!("after epoch {}", at + 1);
    Some((Finding { id: "overfitting".into(), evidence, place, fix }, best.judged()))
}
