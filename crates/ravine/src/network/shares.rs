//! A network that starts with `shares`: placing them by the training rows, and finding their
//! outputs once for a whole run, since no step of training changes those.

use super::fit::shuffle_seed;
use super::{Builder, Network};
use crate::examples::{Examples, Sample};
use crate::graph::{Array, Dtype, Element, Values};
use crate::job::Job;
use crate::nn::hippo::Shares;
use crate::nn::recurrent::{Outputs, Stack};
use crate::nn::{Layer, Mode};
use crate::optim::{Dataset, Field, Runners};
use crate::watch::Watch;
use crate::{Result, Status, Stop};

/// The most rows, and then the most steps, by which the outputs are standardised.
const SAMPLE_ROWS: usize = 512;
const SAMPLE_STEPS: usize = 1 << 20;
/// The most outputs that are stored. Beyond it, each epoch computes them again.
const MAX_STORED: usize = 1 << 28;

/// A job's examples with the outputs of a fixed stack in place of their inputs. There are none if
/// the stack is trained, or if they would be too many.
pub(super) struct Features<'a> {
    train: Option<Examples<'a>>,
    valid: Option<Examples<'a>>,
    /// Why the run must end, if that was asked for meanwhile.
    pub stop: Option<Stop>,
}

impl<'a> Features<'a> {
    pub fn in_place_of_inputs(&'a self, job: Job<'a>) -> Job<'a> {
        let with = |sample: Sample<'a>, features: &'a Option<Examples<'a>>| Sample {
            examples: features.as_ref().unwrap_or(sample.examples),
            ..sample
        };
        let valid = job.valid.map(|valid| with(valid, &self.valid));
        Job { train: with(job.train, &self.train), valid, ..job }
    }
}

impl Builder {
    pub fn shares(
        &mut self,
        count: usize,
        order: usize,
        windows: &[f64],
    ) -> Result<Shares, String> {
        if !self.is_at_inputs {
            return Err("shares must be the first layer, on sequences".into());
        }
        let channels: usize = self.shape.iter().product();
        let make =
            |params: &mut _| Shares::new(params, "shares", [channels, count], order, windows);
        let shares =
            self.weighted(&[channels.saturating_mul(order).saturating_add(3), count], make)?;
        self.shape = vec![shares.outputs()];
        self.shares = Some(Box::new(shares.clone()));
        Ok(shares)
    }
}

impl Network {
    pub(super) fn place_shares(&mut self, job: Job, threads: usize) -> Result<()> {
        let Some(shares) = self.shares.clone() else { return Ok(()) };
        let (dataset, channels) = (&job.train.examples.dataset, job.coding.encoder.shape()[1]);
        let rows = dataset.select(job.train.rows)?.shuffled(!shuffle_seed(job.settings, 0));
        let rows = rows.positions();
        let row = |at: usize| steps_of(&dataset.fields()[0], rows[at], channels);
        shares.place(&mut self.params, rows.len(), row);

        let count = (SAMPLE_STEPS / self.hidden.steps).clamp(32, SAMPLE_ROWS).min(rows.len());
        let (stack, mut outputs) =
            (Stack::new(channels, Outputs::Last).then(*shares.clone()), vec![]);
        self.each_chunk(&stack, dataset, &rows[..count], threads, |_, values| {
            outputs.extend(values.iter());
            true
        })?;
        shares.standardise(&mut self.params, &outputs);
        Ok(())
    }

    pub(super) fn features<'a>(
        &self,
        job: Job<'a>,
        threads: usize,
        watch: &mut Watch,
    ) -> Result<Features<'a>> {
        let mut stop = None;
        let mut of = |sample| {
            self.features_of(sample, threads, |status| {
                stop = stop.or_else(|| watch.stop(status));
                stop.is_none()
            })
        };
        let (train, valid) = (of(job.train)?, job.valid.map(of).transpose()?.flatten());
        Ok(Features { train, valid, stop })
    }

    fn features_of<'a>(
        &self,
        sample: Sample<'a>,
        threads: usize,
        mut keep_going: impl FnMut(Status) -> bool,
    ) -> Result<Option<Examples<'a>>> {
        let (Some(stack), Some(shares)) = (self.hidden.fixed_stack(), &self.shares) else {
            return Ok(None);
        };
        let (dataset, width) = (&sample.examples.dataset, shares.outputs());
        if dataset.rows().saturating_mul(width) > MAX_STORED {
            return Ok(None);
        }
        let (mut all, mut done) = (vec![0.0; dataset.rows() * width], 0);
        self.each_chunk(stack, dataset, sample.rows, threads, |rows, values| {
            let places = rows.iter().flat_map(|&row| (row as usize * width..).take(width));
            places.zip(values.iter()).for_each(|(at, value)| all[at] = value);
            done += rows.len();
            let total = sample.rows.len() as u64;
            keep_going(Status { stage: "finding shares", done: done as u64, total })
        })?;
        let inputs = match self.dtype() {
            Dtype::F32 => field(all.into_iter().map(|value| value as f32).collect(), width)?,
            Dtype::F64 => field(all, width)?,
        };
        let others = dataset.fields()[1..].iter().map(Field::borrowed);
        let dataset = Dataset::new(std::iter::once(inputs).chain(others))?;
        Ok((done == sample.rows.len()).then(|| sample.examples.with_dataset(dataset)))
    }

    /// Gives `take` some rows at a time and the stack's outputs for them, for as long as it says.
    fn each_chunk(
        &self,
        stack: &Stack,
        dataset: &Dataset,
        rows: &[u32],
        threads: usize,
        mut take: impl FnMut(&[u32], &Values) -> bool,
    ) -> Result<()> {
        let mut runners = Runners::new(self.dtype(), threads);
        for batch in dataset.select(rows)?.chunks(self.chunk()) {
            let runner =
                runners.load(batch, |batch| vec![stack.forward(batch[0], Mode::Predict)])?;
            runner.run(&[&self.params], &mut [])?;
            if !take(batch.positions(), runner.output(0)) {
                break;
            }
        }
        Ok(())
    }
}

fn field<T: Element + 'static>(values: Vec<T>, width: usize) -> Result<Field<'static>> {
    Ok(Array::new([values.len() / width, width], values)?.into())
}

/// One row's `[steps, channels]`, without the channel that marks the steps of ragged rows.
fn steps_of(inputs: &Field, row: u32, channels: usize) -> Vec<f64> {
    let (array, rows) = match inputs {
        Field::Dense(array) => (array, row as usize..row as usize + 1),
        Field::Ragged(sequences) => {
            let (starts, steps) = sequences.parts();
            (steps, starts[row as usize]..starts[row as usize + 1])
        }
        Field::Sparse(_) => unreachable!("sparse rows have no steps"),
    };
    let (shape, width) = (array.shape(), array.shape()[array.shape().len() - 1]);
    let mut values = Values::zeros(Dtype::F64, rows.len() * shape.size() / shape[0]);
    array.gather_padded(std::iter::once(rows), &mut values);
    values.to_vec().chunks_exact(width).flat_map(|step| &step[..channels]).copied().collect()
}
