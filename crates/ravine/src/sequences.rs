//! Arrays and sequences as a network's inputs, and labels for each step.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::coding::Coding;
use crate::data::{Arrays, Column, Real, Source, Table};
use crate::examples::Weighting;
use crate::graph::{Array, Dtype, Element};
use crate::nn::recurrent::Outputs;
use crate::optim::{Field, Ragged};
use crate::{Data, Error, Model, Result, Settings};

/// How a model reads a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reading {
    /// All at once, so rows have one shape.
    #[default]
    Whole,
    /// Step by step, for one prediction at the end.
    Last,
    /// Step by step, for a prediction at each.
    Every,
}

impl Reading {
    /// The way that suits the model and the labels. It fills in the settings that decide that.
    pub fn choose(data: &Data, settings: &mut Settings) -> Result<Self> {
        let sequences = data.sequences();
        if sequences.is_some() {
            settings.default_to("model", "hippo")?;
        }
        if let Some(arrays) = sequences.filter(|_| settings.reads_sequences()) {
            let labels = data.label_table()?.rows();
            settings
                .default_to("outputs", if labels == arrays.rows() { "last" } else { "every" })?;
            return Ok(match settings.outputs.as_deref() {
                Some(Outputs::Every) => Self::Every,
                _ => Self::Last,
            });
        }
        if settings.outputs.as_deref() == Some(&Outputs::Every) {
            return Err(Error::setting("outputs", "`every` needs sequences and a recurrent model"));
        }
        Ok(Self::Whole)
    }

    pub fn outputs(self) -> Outputs {
        if self == Self::Every { Outputs::Every } else { Outputs::Last }
    }
}

impl Data {
    /// The inputs, if each row is steps of channels.
    pub(crate) fn sequences(&self) -> Option<&Arrays> {
        match &self.inputs {
            Source::Arrays(arrays) if arrays.shape().len() == 2 => Some(arrays),
            _ => None,
        }
    }

    /// The mean length of some rows, if they are sequences.
    pub(crate) fn mean_steps(&self, rows: &[u32]) -> Option<usize> {
        let starts = self.sequences()?.starts();
        let steps = rows.iter().map(|&row| starts[row as usize + 1] - starts[row as usize]);
        Some(steps.sum::<usize>().div_ceil(rows.len().max(1)))
    }
}

impl Model {
    /// If it predicts at each step, the `row` and `step` of each prediction, counted from 1.
    /// If the data is a part of a file, `before` is the number of rows in the earlier parts.
    #[doc(hidden)]
    pub fn places(&self, data: &Data, before: usize) -> Option<Table> {
        let arrays = data.sequences().filter(|_| self.coding.reading == Reading::Every)?;
        let places = |(row, steps): (u32, _)| (1..=steps as u32).map(move |step| (row, step));
        let all = (before as u32 + 1..).zip(arrays.lengths()).flat_map(places);
        let (rows, steps) = all.map(|(row, step)| (f64::from(row), f64::from(step))).unzip();
        let columns = vec![Column::numbers("row", rows), Column::numbers("step", steps)];
        Table::new("the predictions", columns).ok()
    }
}

/// Which labels belong to which row: one each, or one for each of its steps.
#[derive(Clone, Copy)]
pub(crate) struct Owners<'a>(Option<&'a [usize]>);

impl<'a> Owners<'a> {
    pub fn of(data: &'a Data, reading: Reading) -> Result<Self> {
        let (labels, rows) = (data.label_table()?, data.inputs.rows());
        let starts = data.sequences().map(Arrays::starts).filter(|_| reading == Reading::Every);
        let cause = match (starts, labels.rows()) {
            (Some(starts), found) if found != starts[rows] => {
                format!(
                    "it has {found} labels, but the rows have {} steps, each of which needs one",
                    starts[rows]
                )
            }
            (None, found) if found != rows => format!(
                "it has a label for each step, but the model gives one output for each of the {rows} \
                 rows; train a recurrent model with --outputs every"
            ),
            _ => return Ok(Self(starts)),
        };
        Err(Error::input(labels.source(), cause))
    }

    pub fn are_steps(self) -> bool {
        self.0.is_some()
    }

    /// How many labels this many rows have.
    pub fn count(self, rows: usize) -> usize {
        self.0.map_or(rows, |starts| starts[rows])
    }

    /// The row that a label belongs to.
    pub fn row(self, label: u32) -> u32 {
        self.0.map_or(label, |starts| {
            starts.partition_point(|&start| start <= label as usize) as u32 - 1
        })
    }

    /// The rows that these rising labels belong to.
    pub fn rows(self, labels: &[u32]) -> Vec<u32> {
        let mut rows: Vec<u32> = labels.iter().map(|&label| self.row(label)).collect();
        rows.dedup();
        rows
    }

    /// Those of the rising `labels` that belong to `rows`, in the order of the rows.
    pub fn labels<'r>(self, labels: &[u32], rows: &'r [u32]) -> Cow<'r, [u32]> {
        let Some(starts) = self.0 else { return rows.into() };
        let first = |row: usize| labels.partition_point(|&label| (label as usize) < starts[row]);
        let own = |&row: &u32| &labels[first(row as usize)..first(row as usize + 1)];
        rows.iter().flat_map(own).copied().collect()
    }

    /// A weight for each label, from one for each row.
    pub fn spread(self, weights: Option<Vec<f64>>) -> Option<Vec<f64>> {
        let (Some(starts), Some(by_row)) = (self.0, &weights) else { return weights };
        let own =
            |(ends, &weight): (&[usize], &f64)| std::iter::repeat_n(weight, ends[1] - ends[0]);
        Some(starts.windows(2).zip(by_row).flat_map(own).collect())
    }

    /// An array with a row for each label, as one with a row for each row.
    pub fn field(self, array: Array<'a>) -> Result<Field<'a>> {
        Ok(match self.0 {
            Some(starts) => Ragged::new(starts, array)?.into(),
            None => array.into(),
        })
    }

    /// What a loss weighs each step by: 0 unless it is among `labels`, and in all 1 for the average
    /// row of `train`, or of those that have labels.
    pub fn step_weights(
        self,
        given: Option<&[f64]>,
        labels: &[u32],
        Weighting { train, mean, .. }: Weighting,
    ) -> Result<Field<'a>> {
        let weight = |&label: &u32| given.map_or(1.0, |all| all[label as usize]);
        let rows = if train.is_empty() { &self.rows(labels) } else { train };
        let own = || self.labels(labels, rows).iter().map(weight).sum::<f64>() / rows.len() as f64;
        let mean = mean.unwrap_or_else(own);
        let mut weights = vec![0.0; self.0.and_then(<[_]>::last).copied().unwrap_or(0)];
        labels.iter().for_each(|label| weights[*label as usize] = weight(label) / mean);
        self.field(Array::new([weights.len()], weights)?)
    }

    /// Takes the labels of a batch's rows from the front of `labels`, and gives the position of
    /// each among the batch's `outputs`.
    pub fn positions(self, rows: &[u32], outputs: usize, labels: &mut &[u32]) -> Vec<usize> {
        let Some(starts) = self.0 else { return (0..outputs).collect() };
        let mut positions = Vec::new();
        for (at, row) in rows.iter().map(|&row| row as usize).enumerate() {
            let (first, own) = (at * outputs / rows.len(), starts[row]..starts[row + 1]);
            let count = labels.iter().take_while(|&&label| own.contains(&(label as usize))).count();
            let taken = labels.split_off(..count).unwrap_or_default();
            positions.extend(taken.iter().map(|&label| first + label as usize - own.start));
        }
        positions
    }
}

/// How many steps a row has, if rows differ in that.
pub(crate) fn length_of(inputs: &Field, row: u32) -> Option<usize> {
    let Field::Ragged(sequences) = inputs else { return None };
    let (starts, row) = (sequences.parts().0, row as usize);
    Some(starts[row + 1] - starts[row])
}

impl Coding {
    pub(crate) fn array_inputs(&self, arrays: &Arrays, dtype: Dtype) -> Result<Field<'static>> {
        match dtype {
            Dtype::F32 => self.field::<f32>(arrays),
            Dtype::F64 => self.field::<f64>(arrays),
        }
    }

    fn field<T: Real + Element + 'static>(&self, arrays: &Arrays) -> Result<Field<'static>> {
        let (values, trained) = (self.encoder.encode_arrays::<T>(arrays)?, self.encoder.shape());
        let odd = (1..).zip(arrays.lengths()).find(|&(_, length)| length != trained[0]);
        if let (Reading::Whole, Some((row, length))) = (self.reading, odd) {
            let cause = format!(
                "its length is {length}, but this model reads only rows of length {}; rows may \
                 differ in length for a recurrent model",
                trained[0]
            );
            return Err(Error::input(format!("{}, row {row}", arrays.source()), cause));
        }
        // If each step has an output, those of padding come after all that count anyway.
        let lengths = match self.reading {
            Reading::Last => self.encoder.lengths(arrays),
            _ => arrays.lengths().collect(),
        };
        if lengths.iter().all(|&length| length == arrays.starts()[1]) && !arrays.is_ragged() {
            return Ok(
                Array::new(&[vec![arrays.rows()], arrays.shape()].concat()[..], values)?.into()
            );
        }
        // Padding is zeros, so a channel of ones tells a stack which steps are real.
        let (channels, mut marked, mut starts) = (trained[1], Vec::new(), vec![0]);
        for (first, length) in arrays.starts().iter().zip(lengths) {
            let steps = values[first * channels..].chunks_exact(channels).take(length);
            marked.extend(steps.flat_map(|step| step.iter().copied().chain([T::from(1.0)])));
            starts.push(marked.len() / (channels + 1));
        }
        let marked = Array::new([starts[arrays.rows()], channels + 1], marked)?;
        Ok(Ragged::new(starts, marked)?.into())
    }
}
