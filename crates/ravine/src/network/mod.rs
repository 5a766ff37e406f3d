//! A network made from settings: its layers and weights, and running it on rows.

mod build;
mod checkpoint;
mod divergence;
mod ensemble;
mod fit;
mod head;
mod hidden;
#[cfg(feature = "diagnose")]
mod inspect;
mod objective;
mod ramps;
mod scorer;
mod shares;
mod signal;
mod size;
mod start;
mod statistics;
mod steps;
mod stream;
mod temperature;

use std::sync::{Arc, Mutex, PoisonError};

use crate::coding::Coding;
use crate::data::Target;
use crate::graph::{Dtype, Params, Runner, Tensor, trace};
use crate::nn::hippo::Shares;
use crate::nn::{Dense, Ensemble, Init, Mode, Ramps};
use crate::optim::{Rows, Runners};
use crate::predictions::width_of;
use crate::sequences::{Reading, length_of};
use crate::settings::chosen;
use crate::watch::{KeepGoing, ask};
use crate::{Error, Predictions, Result, Settings};
pub(crate) use build::Builder;
use checkpoint::Checkpoint;
pub(crate) use checkpoint::Position;
pub(crate) use fit::fit;
use head::Head;
use hidden::Hidden;
#[cfg(feature = "diagnose")]
pub(crate) use inspect::Work;
pub use signal::GradientNorms;
use size::explained;
pub use stream::Stream;

/// The most rows that are predicted at once: enough to share among threads, and still in cache.
const CHUNK: usize = 256;
/// The same for the steps of all the rows, if they are sequences.
const CHUNK_STEPS: usize = 1 << 15;
/// The same for the values of all the rows at any one layer.
const CHUNK_VALUES: usize = 1 << 24;

/// Products of fewer rows sum in another order, so a row's last bits would depend on its company.
const FEWEST: usize = 8;

/// Clones share their layers and compiled plans, and differ only in the values of their weights.
#[derive(Clone)]
pub(crate) struct Network {
    hidden: Arc<Hidden>,
    reading: Reading,
    /// The shape of one row after the hidden layers.
    features: Vec<usize>,
    /// The most values that a row has after any layer.
    widest: usize,
    ramps: Option<Box<Ramps>>,
    shares: Option<Box<Shares>>,
    ensemble: Option<Ensemble>,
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
        ensemble::check(&settings.layers()).map_err(failed)?;
        let reading = coding.reading;
        let hidden =
            Arc::new(builder.hidden(&settings.layers(), reading.outputs()).map_err(failed)?);
        if let Init::He(distribution) = init {
            // No ReLU follows the output layer to halve its variance.
            builder.init = Init::Lecun(distribution);
        }
        let output = builder.named_dense("output", width_of(&coding.target)).map_err(failed)?;
        let head = Head::new(**chosen(&settings.loss), &coding.target);
        let Builder { params, shape: features, widest, ramps, shares, ensemble, .. } = builder;
        Ok(Self {
            hidden,
            reading,
            features,
            widest,
            ramps,
            shares,
            ensemble,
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

    /// If each step has outputs, gives the steps of a row an axis of their own.
    fn by_row(&self, outputs: Tensor, rows: usize) -> Tensor {
        match self.reading {
            Reading::Every => outputs.reshape([rows, outputs.dim(0) / rows, outputs.dim(1)]),
            _ => outputs,
        }
    }

    fn chunk(&self) -> usize {
        (CHUNK_STEPS / self.hidden.steps).min(CHUNK_VALUES / self.widest).clamp(FEWEST, CHUNK)
    }

    fn predictions(&self, x: Tensor) -> Tensor {
        self.head.predictions(self.outputs(x, Mode::Predict))
    }

    /// The mean loss of a batch of inputs, targets and perhaps weights.
    pub fn loss(&self, batch: &[Tensor], mode: Mode) -> Tensor {
        self.mean_loss(self.own_outputs(batch[0], mode), batch)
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
        keep_going: KeepGoing,
    ) -> Result<Predictions<'a>> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop().filter(|(compiled_for, _)| *compiled_for == threads);
        let (_, mut runners) = reused.unwrap_or((threads, Runners::new(self.dtype(), threads)));
        let mut predictions = self.no_predictions(target);
        predictions.values.reserve(rows.positions().len() * width_of(target));
        let mut left = rows.positions().len();
        let mut padded = rows.positions().to_vec();
        padded.resize(left.next_multiple_of(FEWEST), 0);
        for batch in rows.data().select(padded)?.chunks(self.chunk()) {
            ask(keep_going)?;
            let runner =
                runners.load(batch, |batch| vec![self.predictions(batch[0])]).map_err(explained)?;
            runner.run(&[&self.params], &mut [])?;
            let (all, inputs) = (runner.output(0), &rows.data().fields()[0]);
            let each = all.len() / batch.positions().len();
            for (first, &row) in (0..).step_by(each).zip(batch.positions()).take(left) {
                left -= 1;
                // A short row's outputs end in padding.
                let steps = length_of(inputs, row).filter(|_| self.reading == Reading::Every);
                let end = first + steps.map_or(each, |steps| steps * width_of(target));
                predictions.values.extend((first..end).map(|at| all.get(at)));
            }
        }
        idle().push((threads, runners));
        predictions.unscale();
        Ok(predictions)
    }
}
