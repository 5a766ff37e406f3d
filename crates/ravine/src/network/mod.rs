//! A network made from settings: its layers and weights, and running it on rows.

mod build;
mod checkpoint;
mod divergence;
mod fit;
mod head;
mod objective;
mod ramps;
mod start;
mod statistics;
mod temperature;

use std::sync::{Arc, Mutex, PoisonError};

use crate::coding::Coding;
use crate::data::Target;
use crate::examples::Sample;
use crate::graph::{Dtype, Params, Runner, Tensor, trace};
use crate::metrics::Scored;
use crate::nn::{Dense, Init, Layer, Mode, Ramps, Sequential};
use crate::optim::{Rows, Runners};
use crate::predictions::width_of;
use crate::settings::chosen;
use crate::{Error, Predictions, Result, Settings};
pub(crate) use build::Builder;
use checkpoint::Checkpoint;
pub(crate) use checkpoint::Position;
pub(crate) use divergence::check_final_loss;
pub(crate) use fit::fit;
use head::Head;

/// The most rows that are predicted at once: enough to share among threads, and still in cache.
const CHUNK: usize = 256;

/// Clones share their layers and compiled plans, and differ only in the values of their weights.
#[derive(Clone)]
pub(crate) struct Network {
    hidden: Arc<Sequential>,
    /// The shape of one row after the hidden layers.
    features: Vec<usize>,
    ramps: Option<Box<Ramps>>,
    output: Dense,
    pub head: Head,
    pub params: Params,
    pub checkpoint: Option<Box<Checkpoint>>,
    /// Compiled predictions that no thread is using, each with its number of threads.
    idle: Arc<Mutex<Vec<(usize, Runners)>>>,
}

impl Network {
    /// A network of at most `room` weights, drawn by `init`.
    fn new(settings: &Settings, coding: &Coding, init: Init, room: usize) -> Result<Self> {
        let params = Params::new(**chosen(&settings.dtype), *chosen(&settings.seed));
        let mut builder = Builder::new(params, coding.encoder.shape(), init, room);
        let is_grey = coding.encoder.pixel_scale().is_some() && builder.shape.len() == 2;
        builder.grey = is_grey.then(|| builder.shape.clone());
        let failed = |cause| Error::setting("model", cause);
        let hidden = Arc::new(builder.stack(&settings.layers()).map_err(failed)?);
        if let Init::He(distribution) = init {
            // No ReLU follows the output layer to halve its variance.
            builder.init = Init::Lecun(distribution);
        }
        let output = builder.named_dense("output", width_of(&coding.target)).map_err(failed)?;
        let head = Head::new(**chosen(&settings.loss), &coding.target);
        let Builder { params, shape: features, ramps, .. } = builder;
        Ok(Self {
            hidden,
            features,
            ramps,
            output,
            head,
            params,
            checkpoint: None,
            idle: Arc::default(),
        })
    }

    pub fn dtype(&self) -> Dtype {
        self.params.dtype()
    }

    fn outputs(&self, x: Tensor, mode: Mode) -> Tensor {
        self.output.apply(self.hidden.forward(x, mode))
    }

    fn predictions(&self, x: Tensor) -> Tensor {
        self.head.predictions(self.outputs(x, Mode::Predict))
    }

    /// The mean loss of a batch of inputs, targets and perhaps weights.
    pub fn loss(&self, batch: &[Tensor], mode: Mode) -> Tensor {
        self.head.mean_loss(self.outputs(batch[0], mode), batch)
    }

    pub fn no_predictions<'a>(&self, target: &'a Target) -> Predictions<'a> {
        Predictions { target, values: Vec::new(), are_probabilities: self.head.has_probabilities() }
    }

    /// A runner that predicts this many dense rows on one thread.
    pub fn runner(&self, rows: usize, shape: &[usize]) -> Result<Runner> {
        let shape = [&[rows], shape].concat();
        let graph = trace(|| vec![self.predictions(Tensor::input(&shape[..]))])?;
        Ok(Runner::new(graph.compile(self.dtype(), 1)))
    }

    pub fn predict<'a>(
        &self,
        target: &'a Target,
        rows: &Rows,
        threads: usize,
    ) -> Result<Predictions<'a>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop().filter(|(compiled_for, _)| *compiled_for == threads);
        let (_, mut runners) = reused.unwrap_or((threads, Runners::new(self.dtype(), threads)));
        let mut predictions = self.no_predictions(target);
        predictions.values.reserve(rows.positions().len() * width_of(target));
        for batch in rows.chunks(CHUNK) {
            let runner = runners.load(batch, |batch| vec![self.predictions(batch[0])])?;
            runner.run(&[&self.params], &mut [])?;
            predictions.values.extend(runner.output(0).iter());
        }
        idle().push((threads, runners));
        predictions.unscale();
        Ok(predictions)
    }

    pub fn scorer<'a>(&'a self, target: &'a Target, threads: usize) -> Scorer<'a> {
        Scorer { network: self, target, runners: Runners::new(self.dtype(), threads) }
    }
}

/// Scores any weights of one network, reusing its plans.
pub(crate) struct Scorer<'a> {
    network: &'a Network,
    target: &'a Target,
    runners: Runners,
}

impl<'a> Scorer<'a> {
    pub fn score(
        &mut self,
        params: &Params,
        sample: Sample<'a>,
        weights: &'a Option<Vec<f64>>,
    ) -> Result<Scored<'a>> {
        let network = self.network;
        let (mut predictions, mut losses) = (network.no_predictions(self.target), Vec::new());
        for batch in sample.examples.dataset.select(sample.rows)?.chunks(CHUNK) {
            let runner = self.runners.load(batch, |batch| {
                let outputs = network.outputs(batch[0], Mode::Predict);
                vec![network.head.predictions(outputs), network.head.losses(outputs, batch[1])]
            })?;
            runner.run(&[params], &mut [])?;
            predictions.values.extend(runner.output(0).iter());
            losses.extend(runner.output(1).iter());
        }
        predictions.unscale();
        Ok(Scored { sample, predictions, losses, weights: weights.as_deref() })
    }
}
