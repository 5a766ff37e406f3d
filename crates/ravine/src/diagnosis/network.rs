//! A network's run, as the inquiry reaches it.

use std::borrow::Cow;

use super::examine::{Bench, passed_on};
use super::inputs::Inputs;
use super::rows::{Part, answers, outcome};
use super::{Ending, epochs};
use crate::diagnose::inquiry::{
    self, Depth, Landscape, Moment, Outcome, Record, Remedy, Replayable, Standard,
};
use crate::diagnose::{Diagnosis, Fix, Layer, Step};
use crate::graph::Params;
use crate::job::Job;
use crate::network::{self, Network, Work};
use crate::scored::Scored;
use crate::settings::{Loss, Scale, Start, chosen};
use crate::watch::Watch;
use crate::{Error, Model, Result, Settings, Status, optim};

// Work is counted in weights times rows, and never in seconds, so that findings can be reproduced.
/// A replay may take an eighth of the run, but at least and at most this much work.
const REPLAY_WORK: [f64; 2] = [3e9, 6e10];
/// A run of less work than this is over at once, with or without replays.
const BRIEF_WORK: f64 = 5e9;
/// To a run that is this many times as long as one, all the replays add only a few percent.
const AMPLE: f64 = 300.0;
/// The work of a gradient in the probe of the curvature, and the bounds on its rows.
const PROBE_WORK: f64 = 1e8;
const PROBE_ROWS: [f64; 2] = [32.0, 512.0];
/// The most rows on which layers are looked at.
const LAYER_ROWS: usize = 256;
/// The most on which runs are judged, if they are training rows and if they are held out.
const JUDGED_ROWS: [usize; 2] = [1024, 5000];
const MOST_RETRACED: usize = 2000;

struct Subject<'a, 'w> {
    bench: Bench<'a, 'w>,
    /// The weights at the end, and at the start once they have been asked for.
    last: Option<&'a Network>,
    first: Option<Network>,
    steps: u64,
    judged: &'a Part,
    /// How many rows a replay may pass over.
    allowance: usize,
    work: Work,
    baseline: f64,
    threads: usize,
}

pub(super) fn examine(mut bench: Bench, ending: Ending, depth: Depth) -> Result<Diagnosis> {
    let (job, settings) = (bench.job, bench.job.settings);
    let threads = settings.thread_count();
    let (model, diverged_at, first) = match ending {
        Ending::Fitted { model, .. } => (Some(model), None, None),
        Ending::Diverged { step } => (None, Some(step), Some(start(&mut bench, threads)?)),
    };
    let last = model.map(Model::network).transpose()?;
    let network = last.or(first.as_ref()).expect("a run has an end or a start");

    let whole = job.valid.unwrap_or(job.train);
    let judged = Part::of(whole, 0..JUDGED_ROWS[usize::from(job.valid.is_some())])?;
    let score = |params: &Params| score(network, params, job, &judged, threads);
    let constant = score(&network.constant(job))?;
    let (baseline, least) = (losses(&constant).loss(), least_loss(settings, &constant));
    let own = last.map(|network| score(&network.params)).transpose()?;

    let (rows, batch_size) = (job.train.rows.len(), chosen(&settings.batch_size).0);
    let steps = model.map_or(diverged_at.unwrap_or(0), |model| model.history.steps);
    let done = steps as f64 * batch_size.min(rows) as f64;
    let work = network.work(&job.coding.encoder.shape())?;
    let [least_rows, most_rows] = REPLAY_WORK.map(|all| all / work.by_row(batch_size));
    // A replay that stops before the run diverged would prove nothing.
    let share = if diverged_at.is_some() { 2.0 } else { 0.125 };
    let allowance = (share * done).clamp(least_rows, most_rows).max(64.0) as usize;
    let is_whole = (*chosen(&settings.epochs) as usize).saturating_mul(rows) <= allowance;

    let position = last.and_then(|network| network.checkpoint.as_ref()).map(|it| &it.position);
    let is_own_data = matches!(ending, Ending::Fitted { is_own_data: true, .. });
    let outcome = own.as_ref().map_or(Some(Outcome::default()), |it| {
        is_own_data.then(|| Outcome { training: model.and_then(training_loss), ..losses(it) })
    });
    let is_scaled = settings.scale.as_deref() != Some(&Scale::None);
    let record = Record {
        epochs: model.map(|model| epochs(&model.history.epochs)).unwrap_or_default(),
        best_epoch: model.and_then(|model| model.history.best_epoch),
        first_loss: position.and_then(|position| position.progress.first_loss),
        diverged_at,
        rule: settings.dynamics(),
        clip: settings.clipped_norm(network.size()),
        decay: settings.decay(),
        not_finite: None,
        batch_size: (batch_size < rows).then_some(batch_size),
        weights: network.size(),
        scales: if is_scaled { None } else { Inputs::of(job)?.scales(job, true) },
        are_replays_dear: done * work.by_row(batch_size) > BRIEF_WORK
            && done < AMPLE * allowance as f64,
        standard: Standard {
            outcome,
            baseline,
            span: baseline - least,
            is_held_out: job.valid.is_some(),
            is_whole,
        },
    };
    let answers = own.map(|scored| answers(&scored, job.valid.is_some()));
    drop(constant);
    // A model that fine-tunes was loaded without the one that it started from.
    let base = match (&**chosen(&settings.init), job.base) {
        (Start::File(path), None) => Model::load(path).ok(),
        _ => None,
    };
    let bench = bench.with_base(base.as_ref());
    let mut subject =
        Subject { bench, last, first, steps, judged: &judged, allowance, work, baseline, threads };
    let mut diagnosis = inquiry::examine(&mut subject, &record, depth);
    diagnosis.answers = answers;
    Ok(diagnosis)
}

fn start(bench: &mut Bench, threads: usize) -> optim::Result<Network> {
    bench.run(&[], |job, watch| Ok(Network::start(job, threads, watch)?.0))
}

fn score<'a>(
    network: &Network,
    params: &Params,
    job: Job<'a>,
    judged: &'a Part,
    threads: usize,
) -> Result<Scored<'a>> {
    let examples = job.valid.unwrap_or(job.train).examples;
    let mut scorer = network.scorer(&job.coding.target, threads);
    let Scored { predictions, losses, .. } =
        scorer.score(params, judged.among(examples), &examples.weights)?;
    let predictions = crate::Predictions { target: &job.coding.target, ..predictions };
    let (sample, weights) = (judged.among(examples).by_label(), examples.weights.as_deref());
    Ok(Scored { sample, predictions, losses, weights })
}

fn losses(scored: &Scored) -> Outcome {
    outcome(scored, |at| scored.losses[at])
}

/// That of the epoch whose weights it has.
fn training_loss(Model { history, .. }: &Model) -> Option<f64> {
    let kept = history.best_epoch.map_or(history.epochs.len(), |epoch| epoch as usize);
    Some(history.epochs.get(kept.checked_sub(1)?)?.loss)
}

/// The loss of perfect predictions. Only the Poisson loss, `exp(x) - y x`, does not end at 0.
fn least_loss(settings: &Settings, scored: &Scored) -> f64 {
    let least = |at| Some(scored.truth(at, 0)).filter(|&y| y > 0.0).map_or(0.0, |y| y - y * y.ln());
    if **chosen(&settings.loss) == Loss::Poisson { outcome(scored, least).loss() } else { 0.0 }
}

/// Trains on at most `allowance` rows in all: for fewer epochs, or for one on fewer rows.
fn shortened(job: Job, allowance: usize, watch: &mut Watch) -> Result<Model> {
    let epochs = (allowance / job.train.rows.len()).max(1) as u64;
    let epochs = Some(epochs.min(*chosen(&job.settings.epochs)));
    let (settings, part) =
        (Settings { epochs, ..job.settings.clone() }, Part::of(job.train, 0..allowance)?);
    let train = part.among(job.train.examples);
    Ok(network::fit(Job { settings: &settings, train, ..job }, watch)?.0)
}

impl<'a> Subject<'a, '_> {
    fn at(&mut self, moment: Moment) -> optim::Result<Cow<'a, Network>> {
        if let (Moment::End, Some(last)) = (moment, self.last) {
            return Ok(Cow::Borrowed(last));
        } else if self.first.is_none() {
            self.first = Some(start(&mut self.bench, self.threads)?);
        }
        Ok(Cow::Owned(self.first.clone().expect("it was just made")))
    }
}

impl Replayable for Subject<'_, '_> {
    fn spell(&self, remedies: &[Remedy]) -> Option<Fix> {
        self.bench.spell(remedies)
    }

    fn replay(&mut self, remedies: &[Remedy]) -> optim::Result<Outcome> {
        let Self { judged, allowance, baseline, threads, .. } = *self;
        self.bench.run(remedies, |job, watch| {
            let model = match shortened(job, allowance, watch) {
                // The data has served the run itself, so its error now is a prediction's overflow.
                Err(Error::Diverged { .. } | Error::Input { .. }) => return Ok(Outcome::default()),
                model => model?,
            };
            let network = model.network()?;
            let mut outcome = losses(&score(network, &network.params, job, judged, threads)?);
            outcome.training = training_loss(&model);
            if remedies.contains(&Remedy::Standardise) {
                // A standardised target has other units, which a constant guess converts.
                let own = losses(&score(network, &network.constant(job), job, judged, threads)?);
                let factor = baseline / own.loss();
                outcome
                    .losses
                    .iter_mut()
                    .chain(&mut outcome.training)
                    .for_each(|loss| *loss *= factor);
            }
            Ok(outcome)
        })
    }
}

impl inquiry::Network for Subject<'_, '_> {
    fn layers(&mut self, moment: Moment) -> optim::Result<Vec<Layer>> {
        let (network, job) = (self.at(moment)?, self.bench.job);
        let rows =
            (PROBE_WORK / self.work.by_row(LAYER_ROWS)).clamp(32.0, LAYER_ROWS as f64) as usize;
        // A power of two needs only one plan.
        let part = Part::of(job.train, 0..1 << rows.min(job.train.rows.len()).ilog2());
        let layers =
            |part: Part| network.layers(job.settings, part.among(job.train.examples), self.threads);
        part.and_then(layers).map_err(passed_on)
    }

    fn retrace(&mut self, remedies: &[Remedy]) -> optim::Result<Vec<Step>> {
        let (network, job) = (self.at(Moment::Start)?, self.bench.job);
        let (rows, threads) = (job.train.rows.len(), self.threads);
        let batch_size = chosen(&job.settings.batch_size).0.min(rows);
        // With a remedy, one epoch meets every row, however soon the run itself ended.
        let wanted = if remedies.is_empty() { self.steps as usize + 1 } else { rows / batch_size };
        let steps = (self.allowance / batch_size).min(MOST_RETRACED).min(wanted);
        self.bench.run(remedies, |job, watch| {
            let status = Status { stage: "", done: 0, total: 1 };
            Ok(network.retrace(job, steps, threads, &mut || watch.stop(status).is_none())?)
        })
    }

    fn landscape(&mut self, moment: Moment) -> optim::Result<Landscape<'_>> {
        let (network, job) = (self.at(moment)?, self.bench.job);
        let rows = (PROBE_WORK / self.work.by_row(usize::MAX)).clamp(PROBE_ROWS[0], PROBE_ROWS[1]);
        let all = job.train.examples.dataset.select(job.train.rows)?;
        let objective = network.objective(all.into(), self.threads).on_sample(rows as usize, 0);
        let state =
            self.last.filter(|_| moment == Moment::End).and_then(|it| it.checkpoint.as_ref());
        let divisors = state.and_then(|state| {
            let steps = state.position.progress.steps;
            job.settings.rule().dynamics().divisors(&network.params, &state.optimizer, steps)
        });
        Ok(Landscape {
            objective: Box::new(objective),
            x: optim::flatten(&network.params),
            divisors,
            keep_going: Box::new(|| self.bench.quiet.may_go_on()),
        })
    }
}
