//! The measurements that a diagnosis takes of a network. None of them changes it.

use super::fit::shuffle_seed;
use super::{GradientNorms, Network};
use crate::data::{Target, Targets};
use crate::diagnose::{Layer, Step, Units};
use crate::examples::Sample;
use crate::graph::ir::Primitive;
use crate::graph::{Params, Tensor, grad, trace};
use crate::job::Job;
use crate::nn::{Activation, Mode};
use crate::optim::{self, Runners};
use crate::predictions::width_of;
use crate::settings::chosen;
use crate::{Result, Settings};

/// What a row and a step cost beside their products, as a number of weights.
const OVERHEAD: [f64; 2] = [1e3, 4e4];
/// A saturating unit is flat where its slope is below this share of the steepest that it can have.
const FLAT: f64 = 0.05;

/// What training costs, as a number of weights that are each used once.
#[derive(Clone, Copy)]
pub(crate) struct Work {
    row: f64,
    step: f64,
}

impl Work {
    /// For each row, in batches of this size.
    pub fn by_row(self, batch_size: usize) -> f64 {
        self.row + self.step / batch_size as f64
    }
}

impl Network {
    /// How many numbers it trains.
    pub fn size(&self) -> usize {
        self.params.trained().map(|param| param.shape().size()).sum()
    }

    /// The cost of training on rows of this shape.
    pub fn work(&self, shape: &[usize]) -> Result<Work> {
        let (size, steps) = (self.size() as f64, self.hidden.steps as f64);
        let row = [&[1], shape].concat();
        let graph = trace(|| vec![self.outputs(Tensor::input(&row[..]), Mode::Predict)])?;
        // A row meets a filter's weights at each of its positions.
        let slides = graph.nodes.iter().map(|node| match &node.primitive {
            Primitive::Convolution(_, windows) => (node.shape.size() * windows.numbers()) as f64,
            _ => 0.0,
        });
        let row = (size + OVERHEAD[0]) * steps + slides.sum::<f64>();
        Ok(Work { row, step: OVERHEAD[1] + 8.0 * size })
    }

    /// Weights that ignore the inputs, and give the best constant for the training rows.
    pub fn constant(&self, job: Job) -> Params {
        let (examples, width) = (job.train.examples, width_of(&job.coding.target));
        let weight = |label: usize| examples.weights.as_ref().map_or(1.0, |all| all[label]);
        let labels = || job.train.labels.iter().map(|&label| label as usize);
        let total: f64 = labels().map(weight).sum();
        let mut means = vec![0.0; width];
        for label in labels() {
            match &examples.targets {
                Targets::Classes(classes) => {
                    means[classes[label] as usize] += weight(label) / total
                }
                Targets::Values(values) => (means.iter_mut().zip(&values[label * width..]))
                    .for_each(|(mean, value)| *mean += value * weight(label) / total),
            }
        }
        let bias = |(at, mean): (usize, f64)| match (&job.coding.target, &examples.targets) {
            (Target::Numbers { .. }, Targets::Values(values)) => {
                let column = labels().map(|label| (values[label * width + at], weight(label)));
                self.head.best_constant(column.collect()).unwrap_or(mean)
            }
            _ if !self.head.has_probabilities() => 0.0,
            (Target::Classes { .. }, _) => mean.max(1e-9).ln(),
            _ => (mean.max(1e-9) / (1.0 - mean).max(1e-9)).ln(),
        };
        let mut params = self.params.clone();
        params[self.output.weight].assign(std::iter::repeat(0.0));
        let biases: Vec<f64> = means.into_iter().enumerate().map(bias).collect();
        params[self.output.bias].assign(biases.into_iter().cycle());
        params
    }

    /// Each layer's backward signal, and each activation's dead units.
    pub fn layers(
        &self,
        settings: &Settings,
        sample: Sample,
        threads: usize,
    ) -> Result<Vec<Layer>> {
        let norms = self.gradient_norms(settings, sample.examples, sample.rows, threads)?;
        let layers = settings.layers();
        let activations: Vec<_> = layers.layers.iter().map(|(_, spec)| spec.activation).collect();
        let units = self.units(&activations, sample, threads)?.into_iter().chain([None]);
        let trains = |kind| {
            let stem = format!("{kind}1.");
            self.params.trained().any(|param| self.params.name(param).starts_with(&stem))
        };
        let have_weights = layers.kinds().map(trains).chain([true]);
        let layer = |((norms, units), has_weights)| {
            let GradientNorms { layer: name, norm: signal, by_step } = norms;
            Layer { name, has_weights, signal, by_step, units }
        };
        Ok(norms.into_iter().zip(units).zip(have_weights).map(layer).collect())
    }

    /// The units of each hidden layer that is an activation.
    fn units(
        &self,
        layers: &[Option<Activation>],
        sample: Sample,
        threads: usize,
    ) -> Result<Vec<Option<Units>>> {
        let steepest = |at: usize| layers[at].map(|it| it.saturating_slope().unwrap_or(0.0));
        let (mut runners, mut measured) = (Runners::new(self.dtype(), threads), Vec::new());
        let rows = sample.examples.dataset.select(sample.rows)?;
        let Some(batch) = rows.batches(usize::MAX).next() else {
            return Ok(vec![None; layers.len()]);
        };
        let runner = runners.load(batch, |batch| {
            let mut probes = Vec::new();
            self.hidden.probe(batch[0], &mut probes);
            let is_plain = |&at: &usize| !probes[at].1 && !probes[at - 1].1;
            measured =
                (1..probes.len()).filter(|&at| steepest(at).is_some()).filter(is_plain).collect();
            let share_flat = |&at: &usize| {
                let slopes = self.side_by_side(grad(probes[at].0.sum(), probes[at - 1].0)).abs();
                let bound = (FLAT * steepest(at).unwrap_or(0.0)).max(1e-6);
                let (size, count) = (slopes.shape().size(), slopes.dim(-1));
                let slopes = slopes.reshape([size / count, count]);
                slopes.less(bound).select(Tensor::full(slopes.shape(), 1.0), 0.0).mean_over(0)
            };
            measured.iter().map(share_flat).collect()
        })?;
        runner.run(&[&self.params], &mut [])?;
        let mut all = vec![None; layers.len()];
        for (output, at) in measured.into_iter().enumerate() {
            let (shares, saturates) = (runner.output(output), steepest(at) > Some(0.0));
            let dead =
                shares.iter().filter(|&share| share >= if saturates { 0.75 } else { 0.9999 });
            all[at] = Some(Units { count: shares.len(), dead: dead.count(), saturates });
        }
        Ok(all)
    }

    /// The run's first steps again, from these weights, up to the first that is not finite.
    pub fn retrace(
        &self,
        job: Job,
        most: usize,
        threads: usize,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> optim::Result<Vec<Step>> {
        let (settings, batch_size) = (job.settings, chosen(&job.settings.batch_size).0);
        let rows = job.train.examples.dataset.select(job.train.rows)?;
        let mut trainer = self.trainer(job, threads);
        let (mut params, mut steps) = (self.params.clone(), Vec::new());
        for epoch in 0..*chosen(&settings.epochs) {
            for batch in rows.clone().shuffled(shuffle_seed(settings, epoch)).batches(batch_size) {
                if !keep_going() {
                    return Err(optim::Error::Interrupted);
                }
                let step = trainer.step(&mut params, batch)?;
                if step.skipped() || steps.len() == most {
                    return Ok(steps);
                }
                steps.push(Step { loss: step.loss, gradient_norm: step.gradient_norm });
            }
        }
        Ok(steps)
    }
}
