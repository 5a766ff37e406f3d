//! A network's first weights: drawn, taken from another model, or pre-trained.

use super::build::MAX_WEIGHTS;
use super::fit::shuffle_seed;
use super::{Builder, Network};
use crate::data::{Encoder, Targets};
use crate::graph::{Param, Tensor};
use crate::job::Job;
use crate::nn::{Init, Layer, Mode, loss};
use crate::optim::rules::{Adam, clip_norm};
use crate::optim::{Dataset, Rule, Schedule, Trainer};
use crate::settings::{Choice, Loss, Start, chosen};
use crate::watch::Watch;
use crate::{Error, Model, Result, Settings, Status, Stop};

const PRETRAINING_BATCH: usize = 128;

impl Network {
    /// The network that a job starts from, and why pre-training was cut short if it was.
    pub(crate) fn start(
        job: Job,
        threads: usize,
        watch: &mut Watch,
    ) -> Result<(Self, Option<Stop>)> {
        let start = &**chosen(&job.settings.init);
        let suited: Choice<Start> =
            job.settings.layers().suited_init().parse().expect("it is known");
        let ((Start::Drawn(init), _) | (_, Start::Drawn(init))) = (start, &*suited) else {
            unreachable!("what suits a layer is an initialiser")
        };
        let mut network = Self::new(job.settings, job.coding, *init, MAX_WEIGHTS)?;
        network.centre_outputs(job);
        network.place_ramps(job);
        network.place_shares(job, threads)?;
        watch.observer.started(job.settings);
        let stop = match (start, job.base) {
            (&Start::Pretrain { epochs, noise }, _) => {
                network.pretrain(job, epochs, noise, threads, watch)?
            }
            (Start::File(path), Some(base)) => {
                let failed = |cause| Error::input(path.display(), cause);
                network.take_weights(base, job, watch).map(|()| None).map_err(failed)?
            }
            _ => None,
        };
        Ok((network, stop))
    }

    fn centre_outputs(&mut self, job: Job) {
        let Targets::Values(values) = &job.train.examples.targets else { return };
        let (width, weights) = (job.coding.target.names().len(), &job.train.examples.weights);
        let centre = |column| {
            let rows = job.train.labels.iter().map(|&row| row as usize);
            let cell =
                |row| (values[row * width + column], weights.as_ref().map_or(1.0, |w| w[row]));
            self.head.best_constant(rows.map(cell).collect())
        };
        let biases: Vec<f64> = (0..width).map(|column| centre(column).unwrap_or(0.0)).collect();
        self.params[self.output.bias].assign(biases.into_iter().cycle());
    }

    /// Copies arrays by name, up to the first that does not fit. Those above it learnt from other
    /// inputs, and the output layer means nothing for another target.
    fn take_weights(&mut self, base: &Model, job: Job, watch: &mut Watch) -> Result<(), String> {
        let theirs = base.weights();
        let is_logarithm = |settings: &Settings| **chosen(&settings.loss) == Loss::Poisson;
        let is_same_output = base.coding.target == job.coding.target
            && base.settings.model == job.settings.model
            && is_logarithm(&base.settings) == is_logarithm(job.settings);
        let (places, width) = (
            places_of_inputs(&base.coding.encoder, &job.coding.encoder),
            job.coding.encoder.width(),
        );
        for (index, param) in self.params.iter().collect::<Vec<_>>().into_iter().enumerate() {
            let name = self.params.name(param);
            if let (Some(source), Some(places)) = (theirs.find(name), &places)
                && let Some(axis) = widened_axis(source, param, [places.len(), width])
            {
                let (mut own, run) =
                    (self.params[param].to_vec(), param.shape()[axis + 1..].iter().product());
                let outer = (0..).step_by(width);
                let places = outer.flat_map(|first| places.iter().map(move |place| first + place));
                for (values, place) in theirs[source].to_vec().chunks(run).zip(places) {
                    own[place * run..][..run].copy_from_slice(values);
                }
                self.params[param].assign(own);
                continue;
            }
            let source = theirs.find(name).filter(|source| source.shape() == param.shape());
            match source.filter(|_| is_same_output || param != self.output.weight) {
                Some(source) => self.params[param].copy_from(&theirs[source]),
                None if index == 0 => return Err(format!("it has no weights that fit {name}")),
                None => {
                    watch.observer.note(&format!("weights from {name} on start afresh"));
                    break;
                }
            }
        }
        Ok(())
    }

    /// Trains the hidden layers to restore inputs of which a share was blanked, through a linear
    /// decoder that is then thrown away. Vincent et al., *Extracting and composing robust features
    /// with denoising autoencoders*, 2008.
    fn pretrain(
        &mut self,
        job: Job,
        epochs: Option<usize>,
        noise: f64,
        threads: usize,
        watch: &mut Watch,
    ) -> Result<Option<Stop>> {
        if self.params.iter().next() == Some(self.output.weight) {
            return Err(Error::setting("init", "`pretrain` needs a model with hidden layers"));
        }
        if self.ensemble.is_some() {
            return Err(Error::setting("init", "`pretrain` cannot start an ensemble"));
        }
        if self.hidden.stack.is_some() {
            return Err(Error::setting("init", "`pretrain` cannot start a recurrent model"));
        }
        // A random decoder's noise is soonest removed by switching the hidden units off for good.
        let init = Init::Zeros;
        let mut builder =
            Builder::new(self.params.clone(), self.features.clone(), init, MAX_WEIGHTS);
        let decoder = builder.named_dense("decoder", job.coding.encoder.width());
        let decoder = decoder.map_err(|cause| Error::setting("init", cause))?;
        let loss = |x: Tensor| {
            let blanked =
                Tensor::uniform_by_row(x.shape()).less(noise).select(0.0, x / (1.0 - noise));
            let restored = decoder.apply(self.hidden.forward(blanked, Mode::Train));
            loss::squared(restored, x.flatten_rows()).mean()
        };

        let inputs = Dataset::new([job.train.examples.dataset.fields()[0].borrowed()])?;
        let rows = inputs.select([job.train.rows, job.unlabelled].concat())?;
        let steps_in_epoch = rows.batches(PRETRAINING_BATCH).len();
        let epochs = epochs.unwrap_or((4000 / steps_in_epoch).clamp(2, 200)) as u64;
        let total = epochs.saturating_mul(steps_in_epoch as u64);
        let mut trainer = Trainer::new(loss, clip_norm(1.0).then(Adam::new(1e-3)))
            .with_schedule(Schedule::linear(0.01, total).after_warmup(total / 20))
            .with_threads(threads)
            .with_ranks(watch.ranks);
        let mut stop = None;
        for epoch in 0..epochs {
            let rows = rows.clone().shuffled(!shuffle_seed(job.settings, epoch));
            let ended = trainer.epoch(&mut builder.params, &rows, PRETRAINING_BATCH, |progress| {
                stop = watch.stop(Status { stage: "pre-training", done: progress.steps, total });
                stop.is_none()
            });
            ended.map_err(super::explained)?;
            if stop.is_some() {
                break;
            }
        }
        drop(trainer);
        for param in self.params.iter().collect::<Vec<_>>() {
            self.params[param].copy_from(&builder.params[param]);
        }
        Ok(stop)
    }
}

/// Where each input of sparse rows now is, if new columns have come between them.
fn places_of_inputs(then: &Encoder, now: &Encoder) -> Option<Vec<usize>> {
    let (then, now) = then.used_columns().zip(now.used_columns()).filter(|(a, b)| a != b)?;
    then.iter().map(|column| now.binary_search(column).ok()).collect()
}

/// The axis along which an array has gone from one of these `lengths` to the other, if that is all.
fn widened_axis(then: Param, now: Param, lengths: [usize; 2]) -> Option<usize> {
    let (then, now) = (then.shape(), now.shape());
    (0..then.len()).find(|&axis| then[axis] == lengths[0] && then.with(axis, lengths[1]) == now)
}
