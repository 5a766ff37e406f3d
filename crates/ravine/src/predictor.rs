//! Predicting from named values, as a service does.

use crate::data::Value;
use crate::graph::{Runner, with_values};
use crate::model::{Learner, overflow};
use crate::{Error, Model, Predictions, Result};

/// Batches are cut into powers of two below this, so that few plans are compiled.
const SIZES: usize = 9;

/// Predicts from named raw values on the caller's thread. Once it has met a batch size, a
/// network allocates nothing for it. Make one for each thread, with [`Model::predictor`].
pub struct Predictor<'a> {
    model: &'a Model,
    /// The runner for `2^i` rows.
    runners: [Option<Runner>; SIZES],
    predictions: Predictions<'a>,
}

impl Model {
    /// A predictor for the calling thread.
    pub fn predictor(&self) -> Predictor<'_> {
        let (target, are_probabilities) = (self.target(), self.has_probabilities());
        let predictions = Predictions { target, values: Vec::new(), are_probabilities };
        Predictor { model: self, runners: Default::default(), predictions }
    }
}

impl<'a> Predictor<'a> {
    /// Predicts rows, each of which lists its columns' names and values in any order.
    pub fn predict<'v>(
        &mut self,
        rows: &[impl AsRef<[(&'v str, Value<'v>)]>],
    ) -> Result<&Predictions<'a>> {
        let (coding, network) = match self.model {
            Model { coding, learner: Learner::Network(network), .. } => (coding, network),
            Model { coding, learner: Learner::Svm(machine), .. } => {
                self.predictions = machine.predict_rows(coding, rows)?;
                return Ok(&self.predictions);
            }
        };
        self.predictions.values.clear();
        let mut done = 0;
        while let Some(power) = (rows.len() - done).checked_ilog2() {
            let power = (power as usize).min(SIZES - 1);
            let runner = match &mut self.runners[power] {
                Some(runner) => runner,
                empty => empty.insert(network.runner(1 << power, &coding.encoder.shape())?),
            };
            with_values!(runner.input(0), |inputs| {
                for encoded in inputs.chunks_exact_mut(coding.encoder.width()) {
                    let result = coding.encoder.encode_row(rows[done].as_ref(), encoded);
                    done += 1;
                    result.map_err(|error| at_row(&error, done))?;
                }
            });
            runner.run(&[&network.params], &mut [])?;
            self.predictions.values.extend(runner.output(0).iter());
        }
        self.predictions.unscale();
        match self.predictions.first_overflow() {
            Some(row) => Err(overflow(format!("row {}", row + 1))),
            None => Ok(&self.predictions),
        }
    }
}

pub(crate) fn at_row(error: &crate::data::Error, number: usize) -> Error {
    match error.place() {
        "the row" => Error::input(format!("row {number}"), error.cause()),
        column => Error::input(format!("row {number}, {column}"), error.cause()),
    }
}
