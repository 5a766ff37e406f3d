//! One network's run under examination. Each probe runs once, when a cause first asks for it.

use ravine_optim::{Error, Result};

use super::curvature::measure;
use super::trials::{Trial, Trials, best, rounded};
use super::{Depth, Moment, Network, Record, Remedy};
use crate::{Curvature, Diagnosis, Layer};

/// The most weights whose curvature is measured, unasked and on request. It takes about 500 bytes
/// for each.
const MOST_WEIGHTS: [usize; 2] = [1 << 20, 1 << 23];

/// What tuning a sound run may gain, as a share of a constant guess's loss.
const TUNING: f64 = 0.15;

pub(super) struct Case<'a> {
    pub record: &'a Record,
    pub trials: Trials<'a, dyn Network + 'a>,
    pub diagnosis: Diagnosis,
    depth: Depth,
    has_tried_curvature: bool,
}

impl<'a> Case<'a> {
    pub fn new(subject: &'a mut dyn Network, record: &'a Record, depth: Depth) -> Self {
        let diagnosis = Diagnosis {
            epochs: record.epochs.clone(),
            best_epoch: record.best_epoch,
            baseline: Some(record.standard.baseline).filter(|it| it.is_finite()),
            ..Diagnosis::default()
        };
        let trials = Trials::new(subject, &record.standard);
        Self { record, trials, diagnosis, depth, has_tried_curvature: false }
    }

    /// Runs a check, unless the inquiry has been stopped.
    pub fn attempt<T>(
        &mut self,
        name: &str,
        check: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Option<T> {
        let result = if self.diagnosis.is_cut_short { return None } else { check(self) };
        self.diagnosis.checked(name, result)
    }

    pub fn layers(&mut self, moment: Moment) -> Result<Vec<Layer>> {
        let known = match moment {
            Moment::End if self.record.diverged_at.is_some() => return Ok(Vec::new()),
            Moment::End => &mut self.diagnosis.layers,
            Moment::Start => &mut self.diagnosis.first_layers,
        };
        if known.is_empty() {
            *known = self.trials.subject.layers(moment)?;
            // A signal that overflowed is at least the largest that single precision holds.
            let signals =
                known.iter_mut().flat_map(|it| it.by_step.iter_mut().chain([&mut it.signal]));
            signals.filter(|it| !it.is_finite()).for_each(|it| *it = f32::MAX.into());
        }
        Ok(known.clone())
    }

    /// The curvature at the last sound weights, if it can be measured.
    pub fn curvature(&mut self) -> Result<Option<Curvature>> {
        if std::mem::replace(&mut self.has_tried_curvature, true) {
            return Ok(self.diagnosis.curvature.clone());
        }
        let (record, most) = (self.record, MOST_WEIGHTS[usize::from(self.depth == Depth::Full)]);
        if record.weights > most {
            let why = format!("the curvature: there are over {most} weights");
            self.diagnosis.unchecked.push(why);
            return Ok(None);
        }
        let moment = if record.diverged_at.is_some() { Moment::Start } else { Moment::End };
        match self.trials.subject.landscape(moment).and_then(|it| measure(it, record.rule)) {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            measured => {
                self.diagnosis.curvature = self.diagnosis.checked("the curvature", measured);
            }
        }
        Ok(self.diagnosis.curvature.clone())
    }

    /// The loss that the run left, where a constant guess has 1.
    pub fn loss_left(&mut self) -> Result<f64> {
        let standard = &self.record.standard;
        let own = standard.outcome.clone().map_or_else(|| self.trials.control(), Ok)?;
        Ok(standard.relative(own.loss()))
    }

    /// The replay with these remedies at the best rate, found by repeated factors of about 3.
    pub fn tuned(&mut self, remedies: &[Remedy]) -> Result<Option<Trial>> {
        let untuned = self.trials.run(remedies)?;
        let (Some(rule), Some(_)) = (self.record.rule, &untuned) else { return Ok(untuned) };
        let standard = &self.record.standard;
        let mut at = |rate: f64| self.trials.run(&[remedies, &[Remedy::Rate(rate)]].concat());
        let is_usual = (0.5..2.0).contains(&(rule.rate / rule.usual_rate));
        let usual = if is_usual { None } else { at(rule.usual_rate)? };
        let mut found = best([untuned, usual]).expect("there is one");

        let mut lowest = rule.rate.min(rule.usual_rate);
        while standard.relative(found.loss()) > 1.5 && lowest > 1e-12 * rule.usual_rate {
            lowest = rounded(lowest / 30.0);
            let Some(lower) = at(lowest)? else { break };
            if found.loss().is_finite() && lower.loss() > found.loss() {
                break;
            }
            found = lower;
        }
        for factor in [1.0 / 3.0, 3.0] {
            let start = found.loss();
            while let Some(next) = at(rounded(factor * found.rate().unwrap_or(rule.rate)))?
                && next.loss() < found.loss() - 0.005 * standard.span
            {
                found = next;
            }
            if found.loss() < start {
                break;
            }
        }
        Ok(Some(found))
    }

    /// The first of these remedies that is a cure, at whatever rate suits it, and that no later one
    /// clearly beats.
    pub fn tuned_cure(&mut self, remedies: &[Remedy]) -> Result<Option<Trial>> {
        let standard = &self.record.standard;
        let mut found: Option<Trial> = None;
        for &remedy in remedies {
            let (plain, tuned) = (self.trials.run(&[remedy])?, self.tuned(&[remedy])?);
            // The shorter fix is the better, unless the new rate matters.
            for trial in [plain, tuned] {
                let Some(cure) = self.trials.confirmed(trial)? else { continue };
                if found.as_ref().is_none_or(|it| standard.matters(it.loss(), cure.loss())) {
                    found = Some(cure);
                }
            }
        }
        Ok(found)
    }

    /// The cure, if it gains far more than tuning a sound run would. Any run can be made a little
    /// better by another rate, optimiser or activation.
    pub fn beyond_tuning(&mut self, cure: Option<Trial>) -> Result<Option<Trial>> {
        let (control, least) = (self.trials.control()?.loss(), TUNING * self.record.standard.span);
        Ok(cure.filter(|cure| control - cure.loss() > least))
    }

    /// The cure, if no change of the rate alone does about as well.
    pub fn beyond_rate(&mut self, cure: Option<Trial>) -> Result<Option<Trial>> {
        let Some(cure) = cure else { return Ok(None) };
        let tuned = self.tuned(&[])?.map(|trial| trial.outcome).unwrap_or_default();
        Ok(self.record.standard.is_clearly_better(&cure.outcome, &tuned).then_some(cure))
    }
}
