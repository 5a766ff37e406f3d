//! The loop over epochs: validation, early stopping and checkpoints.

#[cfg(feature = "curvature")]
mod solve;

use super::Network;
use super::checkpoint::{Checkpoint, Position, checkpoint_of};
use super::divergence::{diverged, has_blown_up};
use super::scorer::Scorer;
use super::temperature::best_factor;
use crate::examples::Sample;
use crate::graph::{Dtype, Params, Tensor};
use crate::job::Job;
use crate::model::Learner;
use crate::nn::Mode;
use crate::optim::{self, Patience, State, Trainer};
use crate::ranks::{self, Ranks};
use crate::resume::Fingerprint;
use crate::settings::{Start, chosen};
use crate::watch::{Pause, Watch};
use crate::{Epoch, Error, History, Metric, Model, Result, Settings, Status, Stop};

/// Enough rows to see that weights are ruined.
const CHECKED_ROWS: usize = 64;

/// Trains a network.
pub(crate) fn fit(job: Job, watch: &mut Watch) -> Result<(Model, Stop)> {
    let threads = job.settings.thread_count();
    let resumed = job.resumed.map(|model| checkpoint_of(model, job)).transpose()?;
    // Pre-training keeps no checkpoints, so a run that stopped in it starts again.
    let pretrains = matches!(**chosen(&job.settings.init), Start::Pretrain { .. });
    let resumed = resumed.filter(|(model, _)| model.history.steps > 0 || !pretrains);
    let (network, cut_short) = match resumed {
        Some((model, _)) => {
            watch.observer.started(job.settings);
            (model.network()?.clone(), None)
        }
        None => Network::start(job, threads, watch)?,
    };
    for sample in [Some(job.train), job.valid].into_iter().flatten() {
        network.head.check_targets(sample)?;
    }

    let features = network.features(job, threads, watch)?;
    let mut fitting = Fitting::new(job, &network, threads, watch.ranks);
    // The fingerprints above are still those of the data.
    fitting.job = features.in_place_of_inputs(job);
    if let Some((model, checkpoint)) = resumed {
        fitting.restore(model, checkpoint)?;
    }
    let stop = match (cut_short.or(features.stop), chosen(&job.settings.optimizer).solver) {
        (Some(stop), _) => stop,
        (None, None) => fitting.run(watch, Fitting::epoch)?,
        #[cfg(feature = "curvature")]
        (None, Some(solver)) => fitting.solve(solver, threads, watch)?,
        #[cfg(not(feature = "curvature"))]
        _ => return Err(Error::setting("optimizer", "it needs the crate's `curvature` feature")),
    };
    Ok((fitting.model()?, stop))
}

/// A seed for each epoch's order, such that runs of different seeds share none.
pub(super) fn shuffle_seed(settings: &Settings, epoch: u64) -> u64 {
    chosen(&settings.seed).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(epoch)
}

impl Network {
    /// What takes a job's steps.
    pub(super) fn trainer(&self, job: Job, threads: usize) -> Trainer<'_> {
        Trainer::new(|batch: &[Tensor]| self.loss(batch, Mode::Train), job.settings.rule())
            .with_schedule(chosen(&job.settings.schedule).over(job.steps()))
            .with_threads(threads)
    }
}

/// A run in progress.
struct Fitting<'a> {
    job: Job<'a>,
    network: &'a Network,
    trainer: Trainer<'a>,
    scorer: Scorer<'a>,
    ranks: &'a dyn Ranks,
    params: Params,
    solver: Params,
    /// The weights of the history's best epoch.
    best: Option<Params>,
    history: History,
    early_stopping: Patience,
    plateau: Patience,
    fingerprints: (Fingerprint, Option<Fingerprint>),
}

impl<'a> Fitting<'a> {
    fn new(job: Job<'a>, network: &'a Network, threads: usize, ranks: &'a dyn Ranks) -> Self {
        let mut scorer = network.scorer(&job.coding.target, threads);
        scorer.ranks = ranks;
        Self {
            job,
            network,
            trainer: network.trainer(job, threads).with_ranks(ranks),
            scorer,
            ranks,
            params: network.params.clone(),
            solver: Params::new(Dtype::F64, 0),
            best: None,
            history: History::default(),
            early_stopping: Patience::default(),
            plateau: Patience::default(),
            fingerprints: (Fingerprint::of(job.train), job.valid.map(Fingerprint::of)),
        }
    }

    fn restore(&mut self, model: &Model, checkpoint: &Checkpoint) -> Result<()> {
        let Position { progress, early_stopping, plateau, .. } = checkpoint.position.clone();
        self.params.copy_from(&checkpoint.weights);
        self.solver = checkpoint.solver.clone();
        let state = State { arrays: checkpoint.optimizer.clone(), progress };
        self.trainer.restore(&self.params, &state)?;
        self.best = model.history.best_epoch.map(|_| model.weights().clone());
        (self.history, self.early_stopping, self.plateau) =
            (model.history.clone(), early_stopping, plateau);
        Ok(())
    }

    fn run(
        &mut self,
        watch: &mut Watch,
        mut epoch: impl FnMut(&mut Self, &mut Watch) -> Result<Result<optim::Epoch, Stop>>,
    ) -> Result<Stop> {
        let settings = self.job.settings;
        let patience = chosen(&settings.patience).0;
        if patience.is_some_and(|patience| self.early_stopping.waited >= patience) {
            watch.observer.note("this run has already stopped early; raise --patience to go on");
        }
        loop {
            if self.trainer.progress().epochs >= *chosen(&settings.epochs) {
                return Ok(Stop::Epochs);
            } else if patience.is_some_and(|patience| self.early_stopping.waited >= patience) {
                return Ok(Stop::EarlyStopping);
            }
            match epoch(self, watch)? {
                Ok(epoch) => {
                    ranks::check_in_step(self.ranks, &self.params)?;
                    let epoch = self.judge(epoch)?;
                    watch.observer.epoch_ended(self.trainer.progress().epochs, &epoch);
                    self.history.epochs.push(epoch);
                }
                Err(stop) => return Ok(stop),
            }
        }
    }

    /// Finishes the current epoch, with any checkpoints that fall due, or says why it did not.
    fn epoch(&mut self, watch: &mut Watch) -> Result<Result<optim::Epoch, Stop>> {
        let (job, progress) = (self.job, self.trainer.progress());
        let seed = shuffle_seed(job.settings, progress.epochs);
        let mut stop = None;
        match job.windows {
            None => stop = self.steps(job.train, seed, 0, watch)?,
            Some(windows) => {
                let batch_size = chosen(&job.settings.batch_size).0;
                for window in windows.shuffled(seed, batch_size, progress.batches())? {
                    let first = window.first_batch;
                    let steps = |sample: Sample| {
                        self.network.head.check_targets(sample)?;
                        self.steps(sample, !seed ^ (first as u64) << 32, first, watch)
                    };
                    stop = windows.with(&window, job, steps)?.flatten();
                    if stop.is_some() {
                        break;
                    }
                }
            }
        }
        match stop {
            Some(stop) => Ok(Err(stop)),
            None => self.trainer.end_epoch().map(Ok).map_err(|error| self.failed(error)),
        }
    }

    fn failed(&self, error: optim::Error) -> Error {
        match error {
            optim::Error::Diverged { step } => diverged(self.job.settings, step),
            error => super::explained(error),
        }
    }

    /// Steps through rows that start at the epoch's `first` batch, or says why it did not.
    fn steps(
        &mut self,
        train: Sample,
        seed: u64,
        first: usize,
        watch: &mut Watch,
    ) -> Result<Option<Stop>> {
        let (settings, rows) =
            (self.job.settings, train.examples.dataset.select(train.rows)?.shuffled(seed));
        let (total, batch_size) = (self.job.steps(), chosen(&settings.batch_size).0);
        let mut saved_at = None;
        loop {
            let mut pause = None;
            let ended = self.trainer.part_of_epoch(
                &mut self.params,
                &rows,
                batch_size,
                first,
                |progress| {
                    let status = Status { stage: "training", done: progress.steps, total };
                    let is_saved = saved_at == Some(progress.steps);
                    pause =
                        watch.pause(status).filter(|why| !is_saved || *why != Pause::Checkpoint);
                    pause.is_none()
                },
            );
            match (ended.map_err(|error| self.failed(error))?, pause) {
                (true, _) => return Ok(None),
                (false, Some(Pause::Stop(stop))) => return Ok(Some(stop)),
                (false, _) => watch.checkpoint(&self.model()?),
            }
            saved_at = Some(self.trainer.progress().steps);
        }
    }

    /// Validates after an epoch, keeps its weights if they are the best, and cuts a stalled rate.
    fn judge(&mut self, epoch: optim::Epoch) -> Result<Epoch> {
        let (settings, progress) = (self.job.settings, self.trainer.progress());
        if has_blown_up(epoch.loss, progress, self.job.train) || !epoch.gradient_norm.is_finite() {
            return Err(diverged(settings, progress.steps));
        }
        let (metric, is_patient) =
            (**chosen(&settings.metric), chosen(&settings.patience).0.is_some());
        let (mut valid_loss, mut valid_metric) = (None, None);
        let (mut loss, mut cost) = (epoch.loss, epoch.loss);
        if self.job.valid.is_some() || is_patient {
            let mut weights = self.result()?;
            if let Some(valid) = self.job.valid {
                let scored = self.scorer.score(&weights, valid, &valid.examples.weights)?;
                if let Err(overflow) = scored.check() {
                    return self.check_weights().and(Err(overflow));
                }
                (valid_loss, valid_metric) = (scored.score(Metric::Loss), scored.score(metric));
                if metric == Metric::CalibratedLoss && self.network.head.is_one_of {
                    let (factor, calibrated) = best_factor(&scored);
                    self.network.scale_outputs(&mut weights, factor);
                    valid_metric = Some(calibrated);
                }
                loss = valid_loss.unwrap_or(f64::INFINITY);
                // The validation rows may leave a metric undefined, as one class does the AUC.
                cost = valid_metric.map_or(loss, |value| metric.cost(value));
            }
            if is_patient && self.early_stopping.improves(cost, loss) {
                (self.best, self.history.best_epoch) = (Some(weights), Some(progress.epochs));
            }
        }
        if let Some((factor, patience)) = chosen(&settings.schedule).plateau()
            && !self.plateau.improves(loss, 0.0)
            && self.plateau.waited > patience
        {
            self.trainer.scale_rate(factor);
            self.plateau.waited = 0;
        }
        let optim::Epoch { loss, gradient_norm, rate: lr, .. } = epoch;
        Ok(Epoch { loss, valid_loss, valid_metric, lr, gradient_norm })
    }

    /// The weights that a model would use now, with batch statistics that fit them.
    fn result(&self) -> Result<Params> {
        let mut weights = self.trainer.result(&self.params);
        if weights.trained().count() < weights.iter().len() && weights != self.params {
            let threads = self.job.settings.thread_count();
            self.network.measure(&mut weights, self.job, threads, self.ranks)?;
        }
        Ok(weights)
    }

    /// The latest steps can ruin the weights before any epoch's loss shows it.
    fn check_weights(&mut self) -> Result<()> {
        let (train, progress) = (self.job.train, self.trainer.progress());
        let rows = &train.rows[..train.rows.len().min(CHECKED_ROWS)];
        let labels =
            &train.labels[..train.examples.owners.labels(&train.examples.labels, rows).len()];
        let some = Sample { rows, labels, ..train };
        let loss =
            self.scorer.score(&self.params, some, &train.examples.weights)?.score(Metric::Loss);
        if progress.steps > 0 && has_blown_up(loss.unwrap_or(f64::NAN), progress, train) {
            return Err(diverged(self.job.settings, progress.steps));
        }
        Ok(())
    }

    /// The model so far. Weights that have diverged never get this far.
    fn model(&mut self) -> Result<Model> {
        self.check_weights()?;
        let State { arrays: optimizer, progress } = self.trainer.state(&self.params)?;
        let params = self.best.clone().map_or_else(|| self.result(), Ok)?;
        if !(params.is_finite() && self.params.is_finite() && optimizer.is_finite()) {
            return Err(diverged(self.job.settings, progress.steps));
        }
        let (steps, skipped_steps) = (progress.steps, progress.skipped);
        let history = History { steps, skipped_steps, ..self.history.clone() };
        let (train, valid) = self.fingerprints.clone();
        let (early_stopping, plateau) = (self.early_stopping.clone(), self.plateau.clone());
        let file = self.job.windows.map(|windows| windows.data.identity.clone());
        let position = Position { progress, early_stopping, plateau, train, valid, file };
        let (weights, solver) = (self.params.clone(), self.solver.clone());
        let checkpoint = Checkpoint { position, weights, optimizer, solver };
        let network =
            Network { params, checkpoint: Some(checkpoint.into()), ..self.network.clone() };
        Ok(Model::new(
            self.job.settings,
            self.job.coding.clone(),
            Learner::Network(network),
            history,
        ))
    }
}
