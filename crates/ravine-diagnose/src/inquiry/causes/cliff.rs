//! A sudden huge gradient that throws the weights far away.
//!
//! Pascanu, Mikolov and Bengio, *On the difficulty of training recurrent neural networks*, 2013.

use ravine_optim::Result;

use super::{Case, Found, Verdict};
use crate::inquiry::Remedy;
use crate::inquiry::signals::median;
use crate::inquiry::trials::{Trial, rounded};
use crate::{Step, figure};

/// A spike is this many times the median norm of other steps.
const SPIKE: f64 = 15.0;
/// The fewest and the most steps before a spike that it is compared with.
const WINDOW: [usize; 2] = [3, 16];

struct Spike {
    /// Counted from 1.
    step: usize,
    /// The norm of other gradients.
    usual: f64,
    evidence: String,
}

pub(super) fn cliff(case: &mut Case) -> Found {
    let Some(rule) = case.record.rule else { return Ok(None) };
    case.diagnosis.steps = case.trials.subject.retrace(&[])?;
    let spike = match on_the_way(&case.diagnosis.steps, case.record.standard.baseline) {
        None if case.record.batch_size.is_some() => in_a_batch(case, rule.rate)?,
        spike => spike,
    };
    let Some(Spike { step, usual, evidence }) = spike else { return Ok(None) };
    let [loose, even, tight] = [3.0, 1.0, 0.3].map(|it| [Remedy::Clip(rounded(it * usual))]);
    let cure = match case.trials.cure(&[&loose, &even, &tight])? {
        None => cure_but_for_outliers(case, &even)?,
        cure => cure,
    };
    Ok(cure.map(|cure| Verdict { id: "cliff", evidence, place: format!("step {step}"), cure }))
}

/// Extreme rows are held out too, where one can outweigh all the rest, and make a sound model look
/// worse than one that learnt nothing. So this asks if clipping beats every rate on the others.
fn cure_but_for_outliers(case: &mut Case, clip: &[Remedy]) -> Result<Option<Trial>> {
    let trials = [case.trials.run(clip)?, case.trials.run(&[])?, case.tuned(&[])?];
    let [Some(clipped), Some(control), Some(tuned)] = trials.map(|it| it.map(Trial::trimmed))
    else {
        return Ok(None);
    };
    let standard = &case.record.standard;
    let beats = |other: &Trial| {
        other.loss().is_infinite() || standard.is_clearly_better(&clipped.outcome, &other.outcome)
    };
    Ok((standard.has_learnt(clipped.loss()) && beats(&control) && beats(&tuned)).then_some(clipped))
}

fn typical(steps: &[Step], of: fn(&Step) -> f64) -> Option<f64> {
    median(steps.iter().map(of).collect())
}

/// The first spike amid steps that were going well.
fn on_the_way(steps: &[Step], baseline: f64) -> Option<Spike> {
    (WINDOW[0]..steps.len()).find_map(|at| {
        let before = &steps[at.saturating_sub(WINDOW[1])..at];
        let (norm, usual) = (steps[at].gradient_norm, typical(before, |it| it.gradient_norm)?);
        // Too high a rate makes spikes too, but they build up, and the loss has risen first.
        let is_sudden = steps[at - 1].gradient_norm < 3.0 * usual;
        let was_sound = typical(before, |it| it.loss)? < steps[0].loss.max(baseline);
        // Near a perfect fit the norm is tiny, and any hard row multiplies it.
        let is_large = norm > SPIKE * usual && norm > 3.0 * steps[0].gradient_norm;
        (is_large && is_sudden && was_sound).then(|| {
            let (step, times, norm) = (at + 1, figure(norm / usual), figure(norm));
            let evidence = format!(
                "at step {step} the gradient's norm leapt to {norm}, {times} times the median of \
                 the steps before"
            );
            Spike { step, usual, evidence }
        })
    })
}

/// The first batch whose gradient is huge even with the weights held still, which no rate explains.
/// A run can meet one before any steps have gone well.
fn in_a_batch(case: &mut Case, rate: f64) -> Result<Option<Spike>> {
    let steps = case.trials.subject.retrace(&[Remedy::Rate(1e-12 * rate)])?;
    let usual = typical(&steps, |step| step.gradient_norm).filter(|&usual| usual > 0.0);
    Ok(usual.and_then(|usual| {
        let at = steps.iter().position(|step| step.gradient_norm > SPIKE * usual)?;
        let (step, norm) = (at + 1, steps[at].gradient_norm);
        let evidence = format!(
            "even at the first weights, the batch of step {step} has a gradient of norm {}, {} \
             times the median batch's, so some of its rows are extreme",
            figure(norm),
            figure(norm / usual)
        );
        Some(Spike { step, usual, evidence })
    }))
}
