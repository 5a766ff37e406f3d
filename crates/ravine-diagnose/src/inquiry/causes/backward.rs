//! A backward signal that swells or dwindles, through the layers or through time.

use super::{Case, Found, Verdict, place};
use crate::inquiry::signals::{deadest, growth};
use crate::inquiry::{Moment, Remedy};
use crate::{Layer, figure};

/// With fewer layers of weights than this, a weak or saturated signal has some other cause.
const DEEP: usize = 4;

/// By how much the signal changes on its way back, in words, and where it arrives.
struct Change {
    factor: f64,
    evidence: String,
    place: String,
}

fn through_layers(layers: &[Layer]) -> Option<Change> {
    let (first, factor) = (layers.iter().position(|layer| layer.has_weights)?, growth(layers));
    let (place, each) =
        (place(layers, first), factor.powf(1.0 / (depth(layers) - 1).max(1) as f64));
    let evidence = format!(
        "at the first weights, the backward signal at {place} is {} times that at the output, \
         a factor of {} for each layer",
        figure(factor),
        figure(each)
    );
    Some(Change { factor, evidence, place })
}

fn through_time(layers: &[Layer]) -> Option<Change> {
    let at = layers.iter().rposition(|layer| layer.has_weights && layer.by_step.len() > 1)?;
    let (signals, layer) = (&layers[at].by_step, place(layers, at));
    let (steps, last) = (signals.len(), *signals.last().filter(|&&last| last > 0.0)?);
    let factor = signals[0] / last;
    let evidence = format!(
        "at the first weights, the backward signal in {layer} at step 1 is {} times that at step \
         {steps}",
        figure(factor)
    );
    Some(Change { factor, evidence, place: format!("{layer}, step 1") })
}

fn depth(layers: &[Layer]) -> usize {
    layers.iter().filter(|layer| layer.has_weights).count()
}

pub(super) fn exploding(case: &mut Case) -> Found {
    let layers = case.layers(Moment::Start)?;
    let is_saturated = deadest(&layers).is_some_and(|(_, it)| it.saturates && it.share() > 0.5);
    let by_layer = through_layers(&layers).filter(|_| !is_saturated || depth(&layers) >= DEEP);
    let change =
        [through_time(&layers), by_layer].into_iter().flatten().find(|it| it.factor > 20.0);
    let remedies = [Remedy::Reinitialise, Remedy::Gate];
    confirm(case, "exploding-gradient", change, &remedies)
}

pub(super) fn vanishing(case: &mut Case) -> Found {
    let layers = case.layers(Moment::Start)?;
    // Weights of zero stop the signal at once, which is no steady decay.
    let passes_one = layers.iter().rev().nth(1).is_some_and(|layer| layer.signal > 0.0);
    let by_layer = through_layers(&layers).filter(|it| it.factor < 1e-2 && depth(&layers) >= DEEP);
    let change = through_time(&layers).filter(|it| it.factor < 1e-3).or(by_layer);
    let remedies = [Remedy::Reinitialise, Remedy::Rectify, Remedy::Gate];
    confirm(case, "vanishing-gradient", change.filter(|_| passes_one), &remedies)
}

fn confirm(case: &mut Case, id: &'static str, change: Option<Change>, by: &[Remedy]) -> Found {
    let Some(Change { evidence, place, .. }) = change else { return Ok(None) };
    Ok(case.tuned_cure(by)?.map(|cure| Verdict { id, evidence, place, cure }))
}
