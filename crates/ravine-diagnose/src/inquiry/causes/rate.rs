//! A learning rate that is too high or too low.

use super::{Case, Found, Verdict};
use crate::figure;
use crate::inquiry::signals::{late_gain, setback};

pub(super) fn wrong_rate(case: &mut Case) -> Found {
    let (record, tuned) = (case.record, case.tuned(&[])?);
    let Some((rule, cure)) = record.rule.zip(case.trials.confirmed(tuned)?) else {
        return Ok(None);
    };
    let Some(better) = cure.rate() else { return Ok(None) };
    let is_high = better < rule.rate;
    let (id, factor, way) = match is_high {
        true => ("rate-too-high", rule.rate / better, "above"),
        false => ("rate-too-low", better / rule.rate, "below"),
    };
    let is_near = factor < 5.0 || (0.1..10.0).contains(&(rule.rate / rule.usual_rate));
    if is_near && case.beyond_tuning(Some(cure.clone()))?.is_none() {
        return Ok(None);
    }
    let mut evidence = format!(
        "the rate of {} is {} times {way} the best that was tried",
        figure(rule.rate),
        figure(factor)
    );
    let (rise, late) = (setback(record), late_gain(record));
    if is_high && rise > 0.1 {
        evidence += &format!(", and the loss jumped by {}", figure(rise * record.standard.span));
    } else if !is_high && late > 0.05 {
        evidence += ", and the loss was still falling at the end";
    }
    if let Some(curvature) = case.curvature()?
        && let Some(limit) = curvature.limit
    {
        let sharpness = curvature.preconditioned.as_ref().unwrap_or(&curvature.hessian).largest;
        if if is_high { sharpness > limit } else { (0.0..0.1 * limit).contains(&sharpness) } {
            let (sharpness, limit) = (figure(sharpness), figure(limit));
            evidence += &format!(
                "; the largest curvature is {sharpness}, and this rate is stable up to a curvature \
                 of {limit}"
            );
        }
    }
    Ok(Some(Verdict { id, evidence, place: "the learning rate".into(), cure }))
}
