//! Training has come to rest where the loss is high: a saddle, a plateau or a poor minimum.

use super::{Case, Found, Verdict, place};
use crate::inquiry::signals::{narrowest, setback};
use crate::inquiry::{Moment, Remedy};
use crate::{Curvature, figure};

const RESTARTS: u64 = 4;

/// The curvature, if the best step along the gradient would gain next to nothing.
fn at_rest(case: &mut Case) -> ravine_optim::Result<Option<Curvature>> {
    let little = 0.03 * case.record.standard.span;
    Ok(case.curvature()?.filter(|it| it.gradient_decrease.is_some_and(|gain| gain < little)))
}

/// How much a step along the most negative curvature lowers the loss, if that is a way out.
fn escape(curvature: &Curvature, span: f64) -> Option<f64> {
    let losses = curvature.along_smallest.points.iter().map(|point| point[1]);
    let fall = curvature.loss - losses.fold(curvature.loss, f64::min);
    let is_negative = curvature.hessian.smallest < -0.02 * curvature.hessian.largest;
    (is_negative && fall > 0.005 * span).then_some(fall)
}

/// Nothing was learnt, and the gradient gives no hint of where to go.
pub(super) fn flat(case: &mut Case) -> Found {
    if !(0.85..1.2).contains(&case.loss_left()?) {
        return Ok(None);
    }
    let Some(curvature) = at_rest(case)? else { return Ok(None) };
    let mut cure = case.trials.cure(&[&[Remedy::Reinitialise]])?;
    if cure.is_none() {
        let other = case.tuned_cure(&[Remedy::Reinitialise, Remedy::Adapt])?;
        cure = case.beyond_rate(other)?;
    }
    let rest = format!(
        "the loss rests at {}, about that of a constant guess, with a gradient of only {}",
        figure(curvature.loss),
        figure(curvature.gradient_norm)
    );
    let smallest = figure(curvature.hessian.smallest);
    let (id, evidence) = match escape(&curvature, case.record.standard.span).map(figure) {
        Some(fall) => (
            "saddle",
            format!(
                "{rest}, yet the Hessian has an eigenvalue of {smallest}, along which the loss falls by {fall}"
            ),
        ),
        None => (
            "plateau",
            format!("{rest}, and the most negative curvature, {smallest}, offers no way down"),
        ),
    };
    Ok(cure.map(|cure| Verdict { id, evidence, place: "all weights".into(), cure }))
}

/// Training converged, and the same model does clearly better from another start.
pub(super) fn poor_minimum(case: &mut Case) -> Found {
    let layers = case.layers(Moment::End)?;
    let Some((at, width)) = narrowest(&layers).filter(|_| setback(case.record) < 0.5) else {
        return Ok(None);
    };
    let span = case.record.standard.span;
    let Some(curvature) = at_rest(case)?.filter(|it| escape(it, span).is_none()) else {
        return Ok(None);
    };
    for restart in 1..=RESTARTS {
        let Some(restarted) = case.trials.cure(&[&[Remedy::Restart(restart)]])? else { continue };
        let place = place(&layers, at);
        let evidence = format!(
            "training came to rest at a loss of {}, with a gradient of {} and no way down, yet \
             another start reached a {} loss of {}; {place} has only {width} units, which makes \
             such minima common",
            figure(curvature.loss),
            figure(curvature.gradient_norm),
            case.record.standard.rows(),
            figure(restarted.loss())
        );
        // More units make a good minimum likely, where a seed is one more throw of the dice.
        let wider = case.trials.cure(&[&[Remedy::Widen(16)]])?;
        let cure = wider.unwrap_or(restarted);
        return Ok(Some(Verdict { id: "poor-minimum", evidence, place, cure }));
    }
    Ok(None)
}
