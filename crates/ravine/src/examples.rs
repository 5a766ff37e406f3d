//! Labelled data as numbers.

use crate::coding::Coding;
use crate::data::{Source, Table, Target, Targets};
use crate::graph::{Array, Dtype};
use crate::optim::{Dataset, Field};
use crate::sequences::Owners;
use crate::{Data, Error, Result};

/// Every row of some data, encoded.
#[derive(Clone)]
pub(crate) struct Examples<'a> {
    /// What a loss gets: inputs, targets and, if rows count unequally, weights of mean 1.
    pub dataset: Dataset<'a>,
    pub targets: Targets,
    /// The rows' own weights, by which scores are reported.
    pub row_weights: Option<Vec<f64>>,
    /// Those times the weights of their classes, by which training goes.
    pub weights: Option<Vec<f64>>,
    /// The rows that have a label and some weight.
    pub rows: Vec<u32>,
    /// Those labels. Targets and weights go by label, and a row may have one for each step.
    pub labels: Vec<u32>,
    pub owners: Owners<'a>,
    /// The weight of the rows that were left out for a class that training did not have, and a note
    /// on them.
    pub unknown: f64,
    pub note: Option<String>,
    pub source: &'a Source,
}

/// Some rows of [`Examples`].
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub examples: &'a Examples<'a>,
    pub rows: &'a [u32],
    /// Their labels.
    pub labels: &'a [u32],
}

/// How the rows of [`Examples`] count.
#[derive(Clone, Copy, Default)]
pub(crate) struct Weighting<'a> {
    /// The column of weights. Data other than the training data may lack it.
    pub column: Option<&'a str>,
    pub classes: Option<&'a [f64]>,
    /// The rows over which the weights that a loss gets have mean 1.
    pub train: &'a [u32],
    /// What to divide them by instead, if those are only some of the rows.
    pub mean: Option<f64>,
}

impl Coding {
    /// Encodes inputs alone. Images stay bytes, and are not copied.
    pub(crate) fn inputs<'a>(&self, source: &'a Source, dtype: Dtype) -> Result<Field<'a>> {
        let shape = [vec![source.rows()], self.encoder.shape()].concat();
        let array = match (source, dtype) {
            (Source::Sparse(rows), _) => return self.sparse_inputs(rows, dtype),
            (Source::Table(table), Dtype::F32) => {
                Array::new(&shape[..], self.encoder.encode::<f32>(table)?)
            }
            (Source::Table(table), Dtype::F64) => {
                Array::new(&shape[..], self.encoder.encode::<f64>(table)?)
            }
            (Source::Arrays(arrays), _) => {
                self.encoder.check_range_of_arrays(arrays)?;
                return self.array_inputs(arrays, dtype);
            }
            (Source::Images(images), _) if self.encoder.reads_arrays() => {
                self.encoder.check_range_of_images(images)?;
                return self.array_inputs(&images.try_into()?, dtype);
            }
            (Source::Images(images), _) => {
                self.encoder.check_images(images)?;
                Array::bytes(
                    &shape[..],
                    &images.pixels[..],
                    self.encoder.pixel_scale().unwrap_or(1.0),
                )
            }
        };
        Ok(array?.into())
    }

    pub(crate) fn examples<'a>(
        &self,
        data: &'a Data,
        dtype: Dtype,
        weighting: Weighting,
    ) -> Result<Examples<'a>> {
        let (inputs, owners) = (self.inputs(&data.inputs, dtype)?, Owners::of(data, self.reading)?);
        let labels = data.label_table()?;
        let count = labels.rows();
        let mut target = self.target.clone();
        if let (Some([only]), [_]) = (data.labels.as_ref().map(Table::columns), target.names()) {
            rename(&mut target, only.name());
        }
        let (targets, strangers) = target.encode_known(labels)?;
        let has = |column: &&str| data.table().unwrap_or(labels).column(column).is_ok();
        let row_weights = owners.spread(data.row_weights(weighting.column.filter(has))?);
        let (rows, _) =
            counted_rows(labels, target.labelled_rows(labels)?, row_weights.as_deref())?;
        let (left_out, rows): (Vec<_>, _) =
            rows.into_iter().partition(|it| strangers.rows.contains(it));
        let note = strangers
            .first
            .map(|first| unknown_classes(&first, left_out.len(), &rows))
            .transpose()?;
        let weight = |&row: &u32| row_weights.as_ref().map_or(1.0, |all| all[row as usize]);
        let unknown = left_out.iter().map(weight).sum();

        let (array, classes) = match &targets {
            Targets::Classes(classes) => (Array::new([count], classes.clone()), Some(&classes[..])),
            Targets::Values(all) => (Array::new([count, target.names().len()], all.clone()), None),
        };
        let mut fields = vec![inputs, owners.field(array?)?];
        let weights = weigh(row_weights.clone(), weighting.classes.zip(classes));
        if owners.are_steps() {
            fields.push(owners.step_weights(weights.as_deref(), &rows, weighting)?);
        } else if let Some(weights) = weights.as_ref().filter(|_| !weighting.train.is_empty()) {
            let share = |&row: &u32| weights[row as usize] / weighting.train.len() as f64;
            let mean = weighting.mean.unwrap_or_else(|| weighting.train.iter().map(share).sum());
            let normalised: Vec<f64> = weights.iter().map(|weight| weight / mean).collect();
            fields.push(Array::new([count], normalised)?.into());
        }
        let (dataset, rows, labels) = (Dataset::new(fields)?, owners.rows(&rows), rows);
        Ok(Examples {
            dataset,
            targets,
            row_weights,
            weights,
            rows,
            labels,
            owners,
            unknown,
            note,
            source: &data.inputs,
        })
    }
}

impl<'a> Examples<'a> {
    /// The same rows with other arrays for the loss.
    pub fn with_dataset(&self, dataset: Dataset<'a>) -> Self {
        Self {
            dataset,
            targets: self.targets.clone(),
            row_weights: self.row_weights.clone(),
            weights: self.weights.clone(),
            rows: self.rows.clone(),
            labels: self.labels.clone(),
            note: self.note.clone(),
            ..*self
        }
    }

    /// Every row that counts.
    pub fn all(&self) -> Sample<'_> {
        Sample { examples: self, rows: &self.rows, labels: &self.labels }
    }
}

impl Sample<'_> {
    /// The same labels as if each were a row, which is how scores see them.
    pub fn by_label(self) -> Self {
        Self { rows: self.labels, ..self }
    }
}

/// A note on the `count` rows of classes that training did not have, or an error if they are most.
fn unknown_classes(first: &crate::data::Error, count: usize, known: &[u32]) -> Result<String> {
    let share =
        format!("{count} of {} rows have a class that training did not", count + known.len());
    if count > known.len() {
        return Err(Error::input(first.place(), format!("{}; {share}", first.cause())));
    }
    Ok(format!("{first}; {share}, and count as wrong"))
}

/// A lone column of labels is the target, whatever it is called.
fn rename(target: &mut Target, to: &str) {
    match target {
        Target::Classes { name, .. } => *name = to.into(),
        Target::Labels { names, .. } | Target::Numbers { names, .. } => *names = vec![to.into()],
    }
}

/// The rows with some weight: those that have a label, and those that have none.
pub(crate) fn counted_rows(
    labels: &Table,
    labelled: Vec<u32>,
    weights: Option<&[f64]>,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let mut labelled = labelled.into_iter().peekable();
    let (mut with, mut without) = (Vec::new(), Vec::new());
    for row in 0..labels.rows() as u32 {
        let list = if labelled.next_if_eq(&row).is_some() { &mut with } else { &mut without };
        if weights.is_none_or(|weights| weights[row as usize] > 0.0) {
            list.push(row);
        }
    }
    if with.is_empty() {
        return Err(Error::input(labels.source(), "every labelled row has a weight of zero"));
    }
    Ok((with, without))
}

/// Row weights, times the weight of each row's class.
pub(crate) fn weigh(rows: Option<Vec<f64>>, by: Option<(&[f64], &[u32])>) -> Option<Vec<f64>> {
    let Some((class_weights, classes)) = by else { return rows };
    let mut weights = rows.unwrap_or_else(|| vec![1.0; classes.len()]);
    weights.iter_mut().zip(classes).for_each(|(w, &class)| *w *= class_weights[class as usize]);
    Some(weights)
}
