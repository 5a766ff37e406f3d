//! A sudden huge gradient that throws the weights far away.
//!
//! Pascanu, Mikolov and Bengio, *On the difficulty of training recurrent neural networks*, 2013.

use super::{Case, Found, Verdict};
use crate::inquiry::Remedy;
use crate::inquiry::signals::median;
use crate::inquiry::trials::rounded;
use crate::{Step, figure};

/// A spike is this many times the median norm of so many steps before it.
const SPIKE: f64 = 15.0;
const WINDOW: usize = 16;

pub(super) fn cliff(case: &mut Case) -> Found {
    let Some(_) = case.record.rule else { return Ok(None) };
    case.diagnosis.steps = case.trials.subject.retrace()?;
    let steps = &case.diagnosis.steps;
    let typical = |steps: &[Step], of: fn(&Step) -> f64| median(steps.iter().map(of).collect());
    let Some(overall) = typical(steps, |step| step.gradient_norm) else { return Ok(None) };
    let spike = steps.windows(WINDOW + 1).enumerate().find_map(|(start, window)| {
        let (step, before) = window.split_last()?;
        if step.gradient_norm < SPIKE * before[WINDOW - 1].gradient_norm.min(overall) {
            return None;
        }
        // Too high a rate makes spikes too, but not out of steps that were going well.
        let loss = case.record.standard.relative(typical(before, |step| step.loss)?);
        let usual = typical(before, |step| step.gradient_norm)?;
        let is_cliff = step.gradient_norm > SPIKE * usual && usual > 0.0 && loss < 0.9;
        is_cliff.then_some((start + WINDOW + 1, step.gradient_norm, usual))
    });
    let Some((step, norm, usual)) = spike else { return Ok(None) };
    let [loose, tight] = [3.0, 1.0].map(|factor| [Remedy::Clip(rounded(factor * usual))]);
    let evidence = format!(
        "at step {step} the gradient's norm leapt to {}, {} times the median of the steps before",
        figure(norm),
        figure(norm / usual)
    );
    let (cure, place) = (case.trials.cure(&[&loose, &tight])?, format!("step {step}"));
    Ok(cure.map(|cure| Verdict { id: "cliff", evidence, place, cure }))
}
