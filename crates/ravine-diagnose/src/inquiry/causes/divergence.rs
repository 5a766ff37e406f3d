//! The loss grew without bound. The fix is that of the likeliest cause.

use super::{Case, Found, Verdict};
use crate::inquiry::Remedy;
use crate::{Finding, figure};

/// It had diverged before it began, so no setting is to blame.
pub(in crate::inquiry) fn broken_start(case: &mut Case, weights: &str) -> Found {
    let cure = case.trials.cure(&[&[Remedy::Repair], &[Remedy::Reinitialise]])?;
    let evidence = format!(
        "{weights} holds NaN or infinity before the first step, so go back to a sound checkpoint \
         if there is one"
    );
    Ok(cure.map(|cure| Verdict { id: "diverged", evidence, place: weights.into(), cure }))
}

pub(in crate::inquiry) fn add_divergence(case: &Case, findings: &mut Vec<Finding>) {
    let Some(step) = case.record.diverged_at else { return };
    if findings.iter().any(|finding| finding.id == "diverged") {
        return;
    }
    let steps = &case.diagnosis.steps;
    let mut evidence = match steps.first().zip(steps.last()) {
        Some((first, last)) if last.loss > first.loss => format!(
            "the loss grew from {} to {} in {} steps",
            figure(first.loss),
            figure(last.loss),
            steps.len()
        ),
        _ => format!("the loss was out of bounds by step {step}"),
    };
    if let Some(weights) = &case.record.not_finite {
        evidence += &format!(", as {weights} holds NaN or infinity");
    } else if let Some(rule) = case.record.rule {
        evidence += &format!(" at a rate of {}", figure(rule.rate));
    }
    let cause = findings.first();
    let fix = cause.map(|cause| cause.fix.clone()).unwrap_or_default();
    // These two would ruin a run at any useful rate, so they say more than the divergence does.
    let is_deeper = cause.is_some_and(|it| ["cliff", "exploding-gradient"].contains(&&*it.id));
    let replay = case.trials.replays().into_iter().find(|it| cause.is_some() && it.fix == fix);
    if let Some(loss) = replay.filter(|_| !is_deeper).and_then(|replay| replay.loss) {
        evidence += &format!("; a replay with the fix reached a loss of {}", figure(loss));
    }
    let finding = Finding { id: "diverged".into(), evidence, place: format!("step {step}"), fix };
    findings.insert(is_deeper.into(), finding);
}
