//! Fixed features of a sequence: how often readings of its memories are above their thresholds.

use std::iter::repeat;
use std::ops::Range;

use rand::RngExt;
use rand_distr::StandardNormal;
use ravine_graph::{Param, Params, Role, Tensor};

use super::{Bank, Measure};
use crate::recurrent::{Pass, Recurrent};
use crate::vector::dot;

/// A threshold is a ramp this many standard deviations wide, so that rounding decides nothing.
const RAMP: f64 = 0.01;
/// One reading in this many also gives its latest value.
const LATEST: usize = 16;
/// The most moments of the data from which a reading's spread is estimated.
const MOMENTS: usize = 256;
/// This is added to an output's spread, so that one that hardly varies is not blown up.
const LEAST_SPREAD: f64 = 1e-3;

/// LegT memories `c` of several windows, each read by some fixed random weights `m`. The outputs
/// are the share of the steps so far in which each reading was above its threshold,
///
/// ```text
/// mean over t of clamp(c(t) m + b, 0, 1)
/// ```
///
/// and then the latest values of a few readings, all standardised. Nothing is trained: the data
/// [places](Self::place) the thresholds, so a linear layer on top learns from very few rows.
///
/// It is the recurrent counterpart of Dempster, Schmidt and Webb, *MiniRocket*, 2021, with windows
/// of Legendre polynomials for dilated kernels. It streams, and reads rows of any length.
#[derive(Clone, Debug)]
pub struct Shares {
    /// One for each window, with its readings.
    banks: Vec<(Bank, Range<usize>)>,
    /// The `m` as `[channels × order, readings]`, stored as `NAME.weight`.
    pub weight: Param,
    /// The `b`, stored as `NAME.bias`.
    pub bias: Param,
    /// What is subtracted from each output, stored as `NAME.centre`.
    pub centre: Param,
    /// What it is then multiplied by, stored as `NAME.scale`.
    pub scale: Param,
}

impl Shares {
    /// A layer of `[channels, readings]`, whose readings are dealt evenly to the windows.
    ///
    /// # Panics
    /// If there is no window or no reading.
    pub fn new(
        params: &mut Params,
        name: &str,
        [channels, readings]: [usize; 2],
        order: usize,
        windows: &[f64],
    ) -> Self {
        let count = windows.len().min(readings);
        assert!(count > 0, "shares need a window and a reading");
        let bank = |at: usize| {
            let own = readings * at / count..readings * (at + 1) / count;
            (Bank::new(Measure::LegT, order, &windows[at..=at]), own)
        };
        let banks: Vec<_> = (0..count).map(bank).collect();
        let outputs = readings + banks.iter().map(|(_, own)| latest(own).len()).sum::<usize>();
        let mut add =
            |part: &str, shape: &[usize]| params.add(&format!("{name}.{part}"), shape, Role::State);
        let (weight, bias) =
            (add("weight", &[channels * order, readings]), add("bias", &[readings]));
        let (centre, scale) = (add("centre", &[outputs]), add("scale", &[outputs]));
        params[scale].assign(repeat(1.0));
        Self { banks, weight, bias, centre, scale }
    }

    /// How many outputs it has.
    pub fn outputs(&self) -> usize {
        self.centre.shape().size()
    }

    /// Draws the readings, and sets each threshold to its reading at a random step of a random row.
    /// `row(i)` gives the `[steps, channels]` values of one of the `rows`.
    pub fn place(&self, params: &mut Params, rows: usize, row: impl Fn(usize) -> Vec<f64>) {
        let (width, readings) = (self.weight.shape()[0], self.weight.shape()[1]);
        let (mut weights, mut biases) = (vec![0.0; width * readings], Vec::new());
        let random = params.random();
        for (bank, own) in &self.banks {
            let (order, mut response) = (bank.width(), Vec::new());
            let mut moment = |_| {
                let values = row(random.random_range(0..rows as u64) as usize);
                let (channels, steps) = (width / order, values.len() * order / width);
                if response.len() < order * steps {
                    response = bank.kernel(steps);
                }
                let seen = random.random_range(1..=steps as u64) as usize;
                memory_after(&values[..seen * channels], channels, &response, order)
            };
            let moments: Vec<_> = own.clone().map(&mut moment).collect();
            for (reading, moment) in own.clone().zip(&moments) {
                let mut m: Vec<f64> = (0..width).map(|_| random.sample(StandardNormal)).collect();
                // The signal's level would drown its shape, so half of the readings ignore it.
                if reading % 2 == 1 && order > 1 {
                    m.iter_mut().step_by(order).for_each(|weight| *weight = 0.0);
                }
                let steepness = 1.0 / (RAMP * spread_along(&m, &moments));
                biases.push(0.5 - steepness * dot(&m, moment));
                let column = weights[reading..].iter_mut().step_by(readings);
                column.zip(m).for_each(|(weight, m)| *weight = steepness * m);
            }
        }
        params[self.weight].assign(weights);
        params[self.bias].assign(biases);
    }

    /// Standardises the outputs, given `[rows, outputs]` of them from before that.
    pub fn standardise(&self, params: &mut Params, outputs: &[f64]) {
        let column =
            |at: usize| mean_and_spread(outputs[at..].iter().step_by(self.outputs()).copied());
        let columns: Vec<_> = (0..self.outputs()).map(column).collect();
        params[self.centre].assign(columns.iter().map(|(mean, _)| *mean));
        params[self.scale].assign(columns.iter().map(|(_, spread)| 1.0 / (spread + LEAST_SPREAD)));
    }

    fn read(&self, c: Tensor, readings: Range<usize>) -> Tensor {
        let bias = self.bias.tensor().slice(0, readings.clone());
        c.matmul(self.weight.tensor().slice(1, readings)) + bias
    }
}

impl Recurrent for Shares {
    fn state(&self) -> Vec<usize> {
        let memories = vec![self.weight.shape()[0]; self.banks.len()];
        [vec![self.bias.shape().size()], memories].concat()
    }

    fn run(&self, pass: &Pass) -> (Tensor, Vec<Tensor>) {
        let (parts, last) = pass.scan_parts(pass.state.len(), &[pass.x], |state, items| {
            let step = |((bank, own), &c): (&(Bank, Range<usize>), &Tensor)| {
                let c = bank.step(c, items[0], &[]);
                (c, self.read(c, own.clone()).relu())
            };
            let (memories, above): (Vec<_>, Vec<_>) =
                self.banks.iter().zip(&state[1..]).map(step).unzip();
            [vec![state[0] + Tensor::concat(&above, 1).minimum(1.0)], memories].concat()
        });
        let mut outputs = vec![parts[0] / pass.steps_so_far()];
        let banks = self.banks.iter().zip(&parts[1..]);
        outputs.extend(banks.map(|((_, own), &c)| self.read(c, latest(own))));
        ((Tensor::concat(&outputs, -1) - self.centre) * self.scale, last)
    }
}

/// Those of a window's readings whose latest values are outputs.
fn latest(readings: &Range<usize>) -> Range<usize> {
    readings.start..readings.start + readings.len().div_ceil(LATEST)
}

/// The `[channels, order]` memory of some steps, from the kernel of at least as many.
fn memory_after(values: &[f64], channels: usize, kernel: &[f64], order: usize) -> Vec<f64> {
    let coefficient = |at: usize| {
        let (channel, room) = (at / order, kernel.len() / order);
        let samples = values[channel..].iter().step_by(channels).rev();
        samples.zip(kernel[at % order * room..][..room].iter().rev()).map(|(f, k)| f * k).sum()
    };
    (0..channels * order).map(coefficient).collect()
}

/// The spread of a reading, but not so small that rounding errors would count, nor zero.
fn spread_along(m: &[f64], moments: &[Vec<f64>]) -> f64 {
    let moments = &moments[..moments.len().min(MOMENTS)];
    let (_, spread) = mean_and_spread(moments.iter().map(|c| dot(m, c)));
    let largest = moments[0].iter().fold(0.0, |most, c| c.abs().max(most));
    Some(spread.max(1e-3 * largest)).filter(|&spread| spread > 1e-20).unwrap_or(1.0)
}

fn mean_and_spread(values: impl ExactSizeIterator<Item = f64>) -> (f64, f64) {
    let (count, values) = (values.len() as f64, values.collect::<Vec<_>>());
    let mean = values.iter().sum::<f64>() / count;
    (mean, (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count).sqrt())
}
