//! A sudden huge gradient that throws the weights far away.
//!
//! Pascanu, Mikolov and Bengio, *On the difficulty of training recurrent neural networks*, 2013.

use super::{Case, Found, Verdict};
use crate::inquiry::Remedy;
use crate::inquiry::signals::median;
use crate::inquiry::trials::rounded;
use crate::{Step, figure};

/// A spike is this many times the median norm of the steps before it, of which there are so many.
const SPIKE: f64 = 15.0;
const WINDOW: [usize; 2] = [3, 16];

pub(super) fn cliff(case: &mut Case) -> Found {
    let Some(_) = case.record.rule else { return Ok(None) };
    case.diagnosis.steps = case.trials.subject.retrace()?;
    let (steps, standard) = (&case.diagnosis.steps, &case.record.standard);
    let spike = (WINDOW[0]..steps.len()).find_map(|at| {
        let before = &steps[at.saturating_sub(WINDOW[1])..at];
        let typical = |of: fn(&Step) -> f64| median(before.iter().map(of).collect());
        let (norm, usual) = (steps[at].gradient_norm, typical(|step| step.gradient_norm)?);
        // Too high a rate makes spikes too, but they build up, and the loss has risen first.
        let is_sudden = steps[at - 1].gradient_norm < 3.0 * usual;
        let was_sound = typical(|step| step.loss)? < steps[0].loss.max(standard.baseline);
        // Near a perfect fit the norm is tiny, and any hard row multiplies it.
        let is_large = norm > SPIKE * usual && norm > 3.0 * steps[0].gradient_norm;
        (is_large && is_sudden && was_sound).then_some((at + 1, norm, usual))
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
