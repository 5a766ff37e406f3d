//! Data as the user gives it.

use crate::data::{Column, Images, Source, Table};
use crate::{Error, Result};

/// Rows to learn from or to score.
#[derive(Clone, Debug)]
pub struct Data {
    /// What a model reads. A table may hold the targets and weights too.
    pub inputs: Source,
    /// The targets, one row for each row of the inputs, if they are not among its columns.
    pub labels: Option<Table>,
    /// Each row's weight, if no column holds it.
    pub weights: Option<Vec<f64>>,
}

impl From<Source> for Data {
    fn from(inputs: Source) -> Self {
        Self { inputs, labels: None, weights: None }
    }
}

impl From<Table> for Data {
    fn from(table: Table) -> Self {
        Source::Table(table).into()
    }
}

impl Data {
    /// The inputs, if they are a table.
    pub fn table(&self) -> Option<&Table> {
        match &self.inputs {
            Source::Table(table) => Some(table),
            _ => None,
        }
    }

    /// The table that holds the targets.
    pub(crate) fn label_table(&self) -> Result<&Table> {
        let (name, rows) = (name_of(&self.inputs), self.inputs.rows());
        let missing = || Error::input(name, "it holds no labels; name their file with --labels");
        let own = match &self.inputs {
            Source::Sparse(rows) => Some(rows.label_table()),
            _ => self.table(),
        };
        let table = self.labels.as_ref().or(own).ok_or_else(missing)?;
        let steps = self.sequences().map(|arrays| arrays.starts()[rows]);
        if table.rows() != rows && Some(table.rows()) != steps {
            let cause = format!("it has {} labels, but {name} has {rows} rows", table.rows());
            return Err(Error::input(table.source(), cause));
        }
        Ok(table)
    }

    /// A column of the inputs, or of the labels if the inputs have none.
    pub(crate) fn column(&self, name: &str) -> Result<&Column> {
        Ok(self.table().map_or_else(|| self.label_table(), Ok)?.column(name)?)
    }

    /// Each row's weight: those given, times those in `column`.
    pub(crate) fn row_weights(&self, column: Option<&str>) -> Result<Option<Vec<f64>>> {
        let (name, rows) = (name_of(&self.inputs), self.inputs.rows());
        if let Some(weights) = &self.weights {
            if weights.len() != rows {
                let cause = format!("it has {rows} rows, but {} weights", weights.len());
                return Err(Error::input(name, cause));
            }
            if let Some(row) = weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
                let cause = format!("the weight {} is negative or not finite", weights[row]);
                return Err(Error::input(place_of(&self.inputs, row), cause));
            }
        }
        let Some(column) = column else { return Ok(self.weights.clone()) };
        let table = self.table().map_or_else(|| self.label_table(), Ok)?;
        let mut weights = crate::data::row_weights(table, column)?;
        weights.iter_mut().zip(self.weights.iter().flatten()).for_each(|(w, given)| *w *= given);
        Ok(Some(weights))
    }
}

/// What messages call some inputs.
pub(crate) fn name_of(inputs: &Source) -> &str {
    match inputs {
        Source::Sparse(rows) => &rows.source,
        Source::Table(table) => table.source(),
        Source::Images(Images { source, .. }) => source,
        Source::Arrays(arrays) => arrays.source(),
    }
}

/// Where a row is, as messages put it.
pub(crate) fn place_of(inputs: &Source, row: usize) -> String {
    match inputs {
        Source::Sparse(rows) => rows.place(row),
        Source::Table(table) => table.place(row),
        _ => format!("{}, row {}", name_of(inputs), row + 1),
    }
}
