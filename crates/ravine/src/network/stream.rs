//! Predicting step by step, as a sequence arrives.

use super::Network;
use crate::coding::Coding;
use crate::graph::{Runner, Tensor, trace};
use crate::model::overflow;
use crate::nn::{Layer, Mode};
use crate::{Error, Model, Predictions, Result};

/// Steps are run in powers of two below this, so that few plans are compiled.
const SIZES: usize = 9;

/// A recurrent model's state in one sequence. Each prediction is the one that the model gives for
/// the whole sequence so far, and takes the same time however long that is.
///
/// ```
/// use ravine::data::{Arrays, Column, Source, Table};
/// use ravine::{Data, Model, Settings};
///
/// let steps = Arrays::new("ramps", &[2, 3, 1], vec![1.0, 2.0, 3.0, 3.0, 2.0, 1.0])?;
/// let labels = Table::new("labels", vec![Column::text("way", [Some("up"), Some("down")])])?;
/// let data = Data { labels: Some(labels), ..Source::Arrays(steps).into() };
/// let model = Model::fit(&data, &Settings::default().with("model", "gru(4)")?)?;
///
/// let mut stream = model.stream()?;
/// stream.push(&[1.0, 2.0])?;
/// assert_eq!(stream.push(&[3.0])?.answer(0, 0), "up".into());
/// # Ok::<(), ravine::Error>(())
/// ```
pub struct Stream {
    coding: Coding,
    network: Network,
    /// The runner for `2^i` steps.
    runners: [Option<Runner>; SIZES],
    widths: Vec<usize>,
    place: Place,
}

#[derive(Clone)]
struct Place {
    steps: u64,
    /// Every part of every layer's state, one after another.
    state: Vec<f64>,
    /// The last value of each channel, encoded.
    latest: Vec<f64>,
}

impl Model {
    /// A stream at the start of a sequence. The model must be recurrent and causal, and not read
    /// images.
    pub fn stream(&self) -> Result<Stream> {
        let network = self.network()?;
        let hidden = &network.hidden;
        let Some(stack) = hidden.stack.as_ref().filter(|_| hidden.before.layers().is_empty())
        else {
            return Err(Error::input(
                "the model",
                "only a recurrent model of sequences can stream",
            ));
        };
        if !stack.is_causal() {
            let cause = "to stream, each convolution needs pad=causal and no stride, and there \
                         can be no pool";
            return Err(Error::input("the model", cause));
        }
        let (widths, channels) = (stack.state(), self.coding.encoder.shape()[1]);
        let place =
            Place { steps: 0, state: vec![0.0; widths.iter().sum()], latest: vec![0.0; channels] };
        let (coding, network) =
            (self.coding.clone(), Network { checkpoint: None, ..network.clone() });
        Ok(Stream { coding, network, runners: Default::default(), widths, place })
    }
}

impl Stream {
    /// The number of values in one step.
    pub fn channels(&self) -> usize {
        self.place.latest.len()
    }

    /// Where it is in its sequence, as numbers that [`restore`](Self::restore) takes.
    pub fn state(&self) -> Vec<f64> {
        let Place { steps, state, latest } = &self.place;
        [&[*steps as f64], &latest[..], state].concat()
    }

    /// Goes on from the [`state`](Self::state) of a stream of the same model.
    pub fn restore(&mut self, state: &[f64]) -> Result<()> {
        if state.len() != self.state().len() || !state.iter().all(|x| x.is_finite()) {
            return Err(Error::input("the stream", "the state is not one of this model"));
        }
        let (latest, rest) = state[1..].split_at(self.channels());
        self.place = Place { steps: state[0] as u64, state: rest.into(), latest: latest.into() };
        Ok(())
    }

    /// Starts a new sequence.
    pub fn reset(&mut self) {
        self.place.steps = 0;
        self.place.state.fill(0.0);
        self.place.latest.fill(0.0);
    }

    /// Reads `[steps, channels]` raw values, and gives a prediction for each step. NaN is missing.
    /// After an error, the stream is as it was.
    pub fn push(&mut self, mut values: &[f64]) -> Result<Predictions<'_>> {
        let (coding, network, channels) = (&self.coding, &self.network, self.place.latest.len());
        if !values.len().is_multiple_of(channels) {
            let cause = format!("{} values do not make steps of {channels} channels", values.len());
            return Err(Error::input("the stream", cause));
        }
        let (mut place, mut encoded) = (self.place.clone(), Vec::new());
        let mut predictions = network.no_predictions(&coding.target);
        let at = |step: u64| format!("the stream, step {}", step + 1);
        while let Some(power) = (values.len() / channels).checked_ilog2() {
            let power = (power as usize).min(SIZES - 1);
            let runner = match &mut self.runners[power] {
                Some(runner) => runner,
                empty => empty.insert(network.resumer([1 << power, channels], &self.widths)?),
            };
            runner.input(1).assign([place.steps as f64]);
            runner.input(2).assign(place.state.iter().copied());
            encoded.clear();
            let (now, later) = values.split_at(channels << power);
            for step in now.chunks_exact(channels) {
                let result = coding.encoder.encode_step(step.iter().copied(), &mut place.latest);
                result.map_err(|error| Error::input(at(place.steps), error.cause()))?;
                encoded.extend_from_slice(&place.latest);
                place.steps += 1;
            }
            runner.input(0).assign(encoded.iter().copied());
            runner.run(&[&network.params], &mut [])?;
            predictions.values.extend(runner.output(0).iter());
            place.state.iter_mut().zip(runner.output(1).iter()).for_each(|(old, new)| *old = new);
            values = later;
        }
        predictions.unscale();
        if let Some(step) = predictions.first_overflow() {
            return Err(overflow(at(self.place.steps + step as u64)));
        }
        self.place = place;
        Ok(predictions)
    }
}

impl Network {
    /// From steps, their position and the state, to predictions and the new state.
    fn resumer(&self, [steps, channels]: [usize; 2], widths: &[usize]) -> Result<Runner> {
        let stack = self.hidden.stack.as_ref().expect("a stream's model has one");
        let graph = trace(|| {
            let (x, position) = (Tensor::input([1, steps, channels]), Tensor::input([]));
            let (whole, mut end) = (Tensor::input([1, widths.iter().sum()]), 0);
            let part = |width: &usize| {
                end += width;
                whole.slice(1, end - width..end)
            };
            let mut state: Vec<Tensor> = widths.iter().map(part).collect();
            let features =
                self.hidden.after.forward(stack.resume(x, position, &mut state), Mode::Predict);
            vec![self.head.predictions(self.output.apply(features)), Tensor::concat(&state, 1)]
        })?;
        Ok(Runner::new(graph.with_fixed(&self.params)?.compile(self.dtype(), 1)))
    }
}
