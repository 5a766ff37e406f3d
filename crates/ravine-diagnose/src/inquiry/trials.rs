//! Replays, and what counts as a cure.

use ravine_optim::Result;

use super::{Outcome, Remedy, Replayable, Standard};
use crate::{Finding, Fix, Replay, figure};

/// A clear gain is at least this share of the loss, this share of a constant guess's loss, and so
/// many standard errors of the difference.
const OF_LOSS: f64 = 0.1;
const OF_SPAN: f64 = 0.04;
const ERRORS: f64 = 2.0;
/// In place of the last, the training loss may fall by this share.
const OF_TRAINING: f64 = 0.2;
/// Trimming caps one loss in so many.
const TRIMMED: usize = 40;

/// One replay.
#[derive(Clone, Debug)]
pub(super) struct Trial {
    pub remedies: Vec<Remedy>,
    pub fix: Fix,
    pub outcome: Outcome,
    /// Whether the outcome has had its worst losses capped.
    pub is_trimmed: bool,
}

/// A hypothesis, and the replay that confirmed it.
pub(super) struct Verdict {
    pub id: &'static str,
    pub evidence: String,
    pub place: String,
    pub cure: Trial,
}

/// The replays of one run. None is run twice.
pub(super) struct Trials<'a, S: ?Sized> {
    pub subject: &'a mut S,
    pub standard: &'a Standard,
    done: Vec<Trial>,
}

impl Trial {
    pub fn loss(&self) -> f64 {
        self.outcome.loss()
    }

    /// The same, with its few worst losses cut down to the next.
    pub fn trimmed(mut self) -> Self {
        let losses = &mut self.outcome.losses;
        let mut sorted = losses.clone();
        sorted.sort_unstable_by(f64::total_cmp);
        let kept = sorted.len().saturating_sub(sorted.len().div_ceil(TRIMMED));
        if let Some(most) = kept.checked_sub(1).map(|last| sorted[last]) {
            losses.iter_mut().for_each(|loss| *loss = loss.min(most));
        }
        Self { is_trimmed: true, ..self }
    }

    /// The rate that it set, if it set one.
    pub fn rate(&self) -> Option<f64> {
        self.remedies.iter().find_map(|it| if let Remedy::Rate(r) = it { Some(*r) } else { None })
    }
}

/// The trial with the least loss, and of equals the first.
pub(super) fn best(trials: impl IntoIterator<Item = Option<Trial>>) -> Option<Trial> {
    trials.into_iter().flatten().min_by(|a, b| a.loss().total_cmp(&b.loss()))
}

impl Standard {
    /// A loss on the scale where a constant guess has 1, and perfect predictions 0.
    pub(super) fn relative(&self, loss: f64) -> f64 {
        1.0 + (loss - self.baseline) / self.span
    }

    /// Whether a loss is that of a model that has learnt something.
    pub(super) fn has_learnt(&self, loss: f64) -> bool {
        self.relative(loss) < 1.0 - OF_SPAN
    }

    /// Whether a fall between two losses is large enough to matter.
    pub(super) fn matters(&self, from: f64, to: f64) -> bool {
        let (from, to) = (self.relative(from), self.relative(to));
        to < (1.0 - OF_LOSS) * from && from - to > OF_SPAN
    }

    pub(super) fn is_clearly_better(&self, new: &Outcome, old: &Outcome) -> bool {
        let (to, from, gains) = (new.loss(), old.loss(), old.minus(new));
        // A few huge losses make the standard error as large as the gain, however plain that is.
        let is_plain = self.relative(from) > 1.0 + self.relative(to);
        // Few held-out rows prove little, but the training rows can bear them out.
        let is_borne_out = new.training.zip(old.training).is_some_and(|(to, from)| {
            self.matters(from, to) && self.relative(to) < (1.0 - OF_TRAINING) * self.relative(from)
        });
        self.matters(from, to)
            && (is_plain || is_borne_out || gains.loss() > ERRORS * gains.std_error())
    }

    /// What the loss is called.
    pub(super) fn rows(&self) -> &'static str {
        if self.is_held_out { "held-out" } else { "training" }
    }
}

impl<'a, S: Replayable + ?Sized> Trials<'a, S> {
    pub fn new(subject: &'a mut S, standard: &'a Standard) -> Self {
        Self { subject, standard, done: Vec::new() }
    }

    /// The replay with these remedies, if they apply.
    pub fn run(&mut self, remedies: &[Remedy]) -> Result<Option<Trial>> {
        let Some(fix) = self.subject.spell(remedies) else { return Ok(None) };
        if let Some(known) = self.done.iter().find(|trial| trial.fix == fix) {
            return Ok(Some(known.clone()));
        }
        let outcome = match &self.standard.outcome {
            Some(own) if fix.is_empty() && self.standard.is_whole => own.clone(),
            _ => self.subject.replay(remedies)?,
        };
        self.done.push(Trial { remedies: remedies.to_vec(), fix, outcome, is_trimmed: false });
        Ok(self.done.last().cloned())
    }

    /// The outcome of a replay that changes nothing.
    pub fn control(&mut self) -> Result<Outcome> {
        Ok(self.run(&[])?.map(|trial| trial.outcome).unwrap_or_default())
    }

    /// The trial, if it is a cure: it learnt something, clearly beat the control, and did no worse
    /// than the run itself. Short replays favour whatever is quick at first, hence the last.
    pub fn confirmed(&mut self, trial: Option<Trial>) -> Result<Option<Trial>> {
        let (standard, control) = (self.standard, self.control()?);
        let own = standard.outcome.as_ref().unwrap_or(&control).loss();
        Ok(trial.filter(|trial| {
            let beats = own.is_infinite() || standard.is_clearly_better(&trial.outcome, &control);
            beats && standard.has_learnt(trial.loss()) && trial.loss() <= own
        }))
    }

    /// The best of several replays, if it is a cure.
    pub fn cure(&mut self, candidates: &[&[Remedy]]) -> Result<Option<Trial>> {
        let trials: Result<Vec<_>> = candidates.iter().map(|it| self.run(it)).collect();
        self.confirmed(best(trials?))
    }

    /// The verdicts as findings. They come with the more specific cause first, which keeps its place
    /// unless a later one's cure gains far more.
    pub fn findings(&self, mut verdicts: Vec<Verdict>) -> Vec<Finding> {
        let control_for = |cure: &Trial| {
            let control = self.done.iter().find(|trial| trial.fix.is_empty()).cloned();
            let control = if cure.is_trimmed { control.map(Trial::trimmed) } else { control };
            control.map_or(f64::INFINITY, |control| control.loss())
        };
        let gain = |Verdict { cure, .. }: &Verdict| {
            control_for(cure).min(self.standard.baseline) - cure.loss()
        };
        let most = verdicts.iter().map(gain).fold(0.0, f64::max);
        verdicts.retain(|verdict| gain(verdict) >= 0.4 * most);
        verdicts.sort_by_key(|verdict| gain(verdict) < 0.7 * most);
        // A plateau is what the causes before it look like from outside.
        let first = verdicts.first().map(|verdict| verdict.id);
        verdicts.retain(|verdict| verdict.id != "plateau" || first == Some(verdict.id));
        let finding = |Verdict { id, evidence, place, cure }| {
            let (rows, control) = (self.standard.rows(), control_for(&cure));
            let capped = if cure.is_trimmed { " (with the worst few rows capped)" } else { "" };
            let with = figure(cure.loss()) + capped;
            let without = match control.is_finite() {
                true => format!("against {} without", figure(control)),
                false => "where one without it diverged".into(),
            };
            let evidence = format!(
                "{evidence}; a replay with the fix reached a {rows} loss of {with}, {without}"
            );
            Finding { id: id.into(), evidence, place, fix: cure.fix }
        };
        verdicts.into_iter().map(finding).collect()
    }

    pub fn replays(&self) -> Vec<Replay> {
        let replay = |trial: &Trial| Replay {
            fix: trial.fix.clone(),
            loss: Some(trial.loss()).filter(|loss| loss.is_finite()),
        };
        self.done.iter().map(replay).collect()
    }
}

/// The nearest of 1, 3, 10, 30 and so on, which reads well in a fix.
pub(super) fn rounded(value: f64) -> f64 {
    let halves = (2.0 * value.log10()).round() as i32;
    let text = format!("{}e{}", 1 + 2 * halves.rem_euclid(2), halves.div_euclid(2));
    text.parse().expect("it is a number")
}
