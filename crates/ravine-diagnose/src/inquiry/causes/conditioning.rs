//! A narrow valley: its steep sides cap the rate, and at that rate its floor takes for ever.

use super::{Case, Found, Verdict};
use crate::inquiry::Remedy;
use crate::inquiry::trials::best;
use crate::{Curvature, figure};

/// Conjugate gradients must promise this many times the decrease of the best gradient step.
const ADVANTAGE: f64 = 10.0;

pub(super) fn ill_conditioned(case: &mut Case) -> Found {
    let id = "ill-conditioned";
    if let Some(scales) = case.record.scales.as_ref().filter(|scales| scales.are_uneven()) {
        let cure = case.tuned_cure(&[Remedy::Standardise])?;
        if let Some(cure) = case.beyond_rate(cure)? {
            let valley = case.curvature()?.as_ref().and_then(valley);
            let valley = valley.map_or(String::new(), |valley| format!("; {valley}"));
            let evidence = format!("{scales}, so no one rate suits all weights{valley}");
            return Ok(Some(Verdict { id, evidence, place: scales.largest.0.clone(), cure }));
        }
    }
    // Another optimiser cures many faults, so only a valley in which training crawled counts.
    if case.record.rule.is_none_or(|rule| rule.is_adaptive) || case.record.diverged_at.is_some() {
        return Ok(None);
    }
    let is_capped = |it: &Curvature| it.limit.is_some_and(|limit| it.hessian.largest > 0.1 * limit);
    let Some(evidence) = case.curvature()?.filter(is_capped).as_ref().and_then(valley) else {
        return Ok(None);
    };
    let found =
        best([case.trials.run(&[Remedy::QuasiNewton])?, case.trials.run(&[Remedy::Adapt])?]);
    let cure = case.trials.confirmed(found)?;
    let cure = case.beyond_tuning(cure)?;
    let place = "all weights".into();
    Ok(case.beyond_rate(cure)?.map(|cure| Verdict { id, evidence, place, cure }))
}

fn valley(curvature: &Curvature) -> Option<String> {
    let advantage = curvature.newton_decrease / curvature.gradient_decrease?;
    (advantage > ADVANTAGE).then(|| {
        format!(
            "the largest curvature, {}, caps the rate, and conjugate gradients promise {} times \
             the decrease of the best gradient step",
            figure(curvature.hessian.largest),
            figure(advantage)
        )
    })
}
