//! Placing a network's ramps by its training rows.

use super::{Builder, Network};
use crate::data::Targets;
use crate::graph::Data;
use crate::job::Job;
use crate::nn::{Observation, Ramps};
use crate::optim::Field;

/// More rows than this hardly move a ramp.
const SAMPLE: usize = 50_000;

impl Builder {
    pub fn ramps(&mut self, count: usize) -> Result<Ramps, String> {
        let (&[inputs], true) = (&self.shape[..], self.is_at_inputs) else {
            return Err("ramps must be the first layer, on rows of numbers".into());
        };
        let make = |params: &mut _| Ramps::new(params, "ramps", inputs, count);
        let ramps = self.weighted(&[inputs + 2, count], make)?;
        self.ramps = Some(Box::new(ramps));
        Ok(ramps)
    }
}

impl Network {
    pub(super) fn place_ramps(&mut self, job: Job) {
        let examples = job.train.examples;
        let (Some(ramps), Field::Dense(inputs)) = (&self.ramps, &examples.dataset.fields()[0])
        else {
            return;
        };
        let step = (job.train.rows.len() / SAMPLE) | 1;
        let rows: Vec<_> = job.train.rows.iter().step_by(step).map(|&row| row as usize).collect();
        let observe = |&row: &usize| {
            let weight = examples.weights.as_ref().map_or(1.0, |weights| weights[row]);
            let (slot, value) = match &examples.targets {
                Targets::Classes(classes) => (classes[row] as usize, 1.0),
                Targets::Values(values) => (0, values[row * job.coding.target.names().len()]),
            };
            Observation { weight, slot, value }
        };
        let observations: Vec<_> = rows.iter().map(observe).collect();
        let width = job.coding.encoder.width();
        let value = |at: usize| match inputs.data() {
            Data::F32(values) => values[at].into(),
            Data::F64(values) => values[at],
            Data::Indices(values) => values[at].into(),
            Data::Bytes(values, scale) => scale * f64::from(values[at]),
        };
        let column = |input| (input, rows.iter().map(|row| value(row * width + input)).collect());
        let columns = job.coding.encoder.measurements().into_iter().map(|(input, _)| column(input));
        // Only a full batch promises that a weight repeats a row. Where held-out rows help to place
        // the steps, that would let chance put one at a heavy row, and flatter its score.
        let weights_are_repeats = job.settings.is_full_batch() && !job.settings.takes_turns();
        ramps.place(&mut self.params, columns, &observations, weights_are_repeats);
    }
}
