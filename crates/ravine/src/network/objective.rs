//! A network's loss as a function of its weights, and its predictions as one of its inputs.

use super::Network;
use crate::data::Source;
use crate::examples::Weighting;
use crate::graph::{Dtype, Tensor, Values};
use crate::nn::Mode;
use crate::optim::{Field, NetworkLoss, Sample, VectorFunction};
use crate::sequences::Reading;
use crate::{Data, Error, Model, Result};

impl Network {
    /// Whether the loss is a mean of squares, with one prediction for each row.
    pub fn has_residuals(&self) -> bool {
        self.head.is_squared() && self.ensemble.is_none() && self.reading != Reading::Every
    }

    /// The mean loss without dropout, in the form that gives solvers the most to use.
    pub fn objective<'a>(&self, rows: Sample<'a>, threads: usize) -> NetworkLoss<'a> {
        let network = Self { checkpoint: None, ..self.clone() };
        let scorer = network.clone();
        let outputs = move |batch: &[Tensor]| network.own_outputs(batch[0], Mode::Predict);
        let objective = if self.has_residuals() {
            NetworkLoss::of_residuals(&self.params, rows, move |batch: &[Tensor]| {
                let errors = outputs(batch) - batch[1];
                batch.get(2).map_or(errors, |weights| weights.sqrt().unsqueeze(1) * errors)
            })
        } else {
            NetworkLoss::of_outputs(&self.params, rows, outputs, move |outputs, batch| {
                scorer.mean_loss(outputs, batch)
            })
        };
        objective.with_threads(threads)
    }
}

impl Model {
    /// The loss that [`evaluate`](Self::evaluate) reports, as a function of the weights. Its own
    /// are at `flatten(model.weights())`. For an ensemble it is the mean of its members' losses.
    pub fn objective<'a>(&self, data: &'a Data) -> Result<NetworkLoss<'a>> {
        let network = self.network()?;
        let (column, dtype) = (self.settings.weight.as_deref(), network.dtype());
        let encode = |train| {
            self.coding.examples(data, dtype, Weighting { column, train, ..Weighting::default() })
        };
        let mut examples = encode(&[])?;
        network.head.check_targets(examples.all())?;
        let rows = examples.rows.clone();
        if examples.weights.is_some() {
            examples = encode(&rows)?;
        }
        Ok(network.objective(Sample::new(examples.dataset, rows.clone())?, self.threads))
    }

    /// Its probabilities, scores or standardised numbers as a function of one encoded row, and
    /// that row of `inputs`. The function's Jacobian there is the model's sensitivity.
    pub fn around(&self, inputs: &Source, row: usize) -> Result<(VectorFunction, Vec<f64>)> {
        let shape = [vec![1], self.coding.encoder.shape()].concat();
        let mut x = Values::zeros(Dtype::F64, shape.iter().product());
        match self.coding.inputs(inputs, Dtype::F64)? {
            Field::Dense(array) if row < array.rows() => array.gather(&[row as u32], &mut x),
            _ => return Err(Error::input(format!("row {row}"), "the data has no such dense row")),
        }
        let network = self.network()?;
        let predictions = |x: Tensor| network.predictions(x.reshape(&shape[..]));
        Ok((VectorFunction::new(x.len(), predictions)?.reading(&network.params), x.to_vec()))
    }
}
