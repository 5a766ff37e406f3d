//! Units that pass no gradient.

use super::{Case, Found, Verdict, place};
use crate::Layer;
use crate::inquiry::signals::{deadest, growth};
use crate::inquiry::trials::best;
use crate::inquiry::{Moment, Remedy};

/// The evidence and the place, if over half of a layer is dead.
fn observe(layers: &[Layer], when: &str) -> Option<(String, String)> {
    let (at, units) = deadest(layers).filter(|(_, units)| units.share() > 0.5)?;
    let (place, dead, count) = (place(layers, at), units.dead, units.count);
    let state = match units.saturates {
        true => "are saturated on most rows",
        false => "have no slope on any row",
    };
    Some((format!("{when}, {dead} of the {count} units of {place} {state}"), place))
}

/// The first weights, or the scale of the inputs, are to blame.
pub(super) fn from_the_start(case: &mut Case) -> Found {
    let layers = case.layers(Moment::Start)?;
    let Some((evidence, place)) = observe(&layers, "at the first weights") else { return Ok(None) };
    let is_uneven = case.record.scales.as_ref().is_some_and(|scales| scales.are_uneven());
    let remedies = [Remedy::Standardise, Remedy::Reinitialise];
    let cure = case.tuned_cure(&remedies[usize::from(!is_uneven)..])?;
    Ok(cure.map(|cure| Verdict { id: "dead-units", evidence, place, cure }))
}

/// Training killed them, most often by steps that were too long.
pub(super) fn in_training(case: &mut Case) -> Found {
    let (first, last) = (case.layers(Moment::Start)?, case.layers(Moment::End)?);
    let was_sound = observe(&first, "").is_none() && growth(&first) < 20.0;
    // Confident answers saturate units too, so that counts only in a run that learnt little.
    let is_benign = deadest(&last).is_some_and(|it| it.1.saturates) && case.loss_left()? < 0.6;
    let found = observe(&last, "after training").filter(|_| was_sound && !is_benign);
    let Some((evidence, place)) = found else { return Ok(None) };
    let rate = case.record.rule.map(|rule| rule.rate);
    let slower = case.tuned(&[])?.filter(|trial| trial.rate().is_some() && trial.rate() < rate);
    let others = [case.trials.run(&[Remedy::Leak])?, case.trials.run(&[Remedy::Rectify])?];
    let cure = case.trials.confirmed(best([slower].into_iter().chain(others)))?;
    let cure = case.beyond_tuning(cure)?;
    Ok(cure.map(|cure| Verdict { id: "dead-units", evidence, place, cure }))
}
