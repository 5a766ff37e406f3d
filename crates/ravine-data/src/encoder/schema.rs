//! The training table's columns, and finding them again in other tables and rows.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::Real;
use super::feature::Feature;
use super::reader::Reader;
use crate::error::quoted;
use crate::names::{loose, nearest};
use crate::{Column, Error, Result, Table, Value, parallel};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Schema {
    pub(super) header: bool,
    /// Every column of the training table, in its order.
    pub(super) columns: Vec<Field>,
    /// Positions of the columns that a later table may lack, the targets first.
    pub(super) excluded: Vec<usize>,
    /// Whether it had decimal commas, which then settle a later table's `1.234` and `1,234`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) decimal_comma: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Field {
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) feature: Feature,
}

impl Schema {
    pub(super) fn inputs(&self) -> impl Iterator<Item = (&str, &Feature)> {
        let used = self.columns.iter().filter(|field| field.feature.width() > 0);
        used.map(|field| (field.name.as_str(), &field.feature))
    }

    pub(super) fn width(&self) -> usize {
        self.columns.iter().map(|field| field.feature.width()).sum()
    }

    /// The part that could not have come from fitting, if there is one.
    pub(super) fn damage(&self) -> Option<&'static str> {
        let mut seen = HashSet::new();
        let ignored = |i: usize| self.columns.get(i).is_some_and(|c| c.feature == Feature::Ignore);
        if self.width() == 0 || self.names().len() != self.columns.len() {
            Some("list of columns")
        } else if !self.excluded.iter().all(|&i| ignored(i) && seen.insert(i)) {
            Some("list of excluded columns")
        } else if !self.columns.iter().all(|field| field.feature.is_sound()) {
            Some("scaling or list of categories")
        } else {
            None
        }
    }

    /// Encodes a table into zeroed rows of this width.
    pub(super) fn encode<T: Real>(&self, table: &Table, out: &mut [T]) -> Result<()> {
        /// Rows encoded together: few enough to stay in cache while each column is written.
        const BLOCK: usize = 256;
        let (readers, width) = (self.readers(table)?, self.width());
        let threads = parallel::threads_for(table.rows() * readers.len());
        // A few parts for each thread even out their speeds.
        let rows = table.rows().div_ceil(4 * threads - 3).next_multiple_of(BLOCK).max(BLOCK);
        let parts = (0..).step_by(rows).zip(out.chunks_mut(rows * width));
        let encode = |(first, part): (usize, &mut [T])| {
            let mut writers: Vec<_> = readers.iter().map(Reader::writer).collect();
            for (first, block) in (first..).step_by(BLOCK).zip(part.chunks_mut(BLOCK * width)) {
                let mut offset = 0;
                for (reader, writer) in readers.iter().zip(&mut writers) {
                    let slots = offset..offset + reader.feature.width();
                    offset = slots.end;
                    let rows = block.chunks_exact_mut(width).map(|row| &mut row[slots.clone()]);
                    let failed = |(row, cause)| table.cell_error(reader.column, row, cause);
                    writer.write((first..).zip(rows)).map_err(failed)?;
                }
            }
            Ok(())
        };
        parallel::map(threads, parts, encode).into_iter().collect()
    }

    /// A note for each column with values that training did not tell apart, or with none at all.
    pub(super) fn unseen(&self, table: &Table) -> Result<Vec<String>> {
        let (mut readers, mut all) = (self.readers(table)?, table.notes.clone());
        for Reader { feature, column, .. } in readers.iter().filter(|_| table.rows() > 1) {
            if !feature.expects_gaps()
                && (0..table.rows()).all(|row| column.value(row) == Value::Missing)
            {
                let cause = "no row has a value, though all did in training";
                all.push(table.column_error(column, cause).to_string());
            }
        }
        readers
            .retain(|it| matches!(it.feature, Feature::Category { .. } | Feature::Boolean { .. }));
        let notes = readers.into_iter().filter_map(|reader| {
            let column = reader.column;
            let mut rows = reader.unseen();
            let (first, count) = (rows.next()?, 1 + rows.count());
            let cell = quoted(&column.cell(first));
            let cause = format!("the model does not know {cell}; rows with such a value: {count}");
            Some(table.cell_error(column, first, cause).to_string())
        });
        all.extend(notes);
        Ok(all)
    }

    pub(super) fn readers<'a>(&'a self, table: &'a Table) -> Result<Vec<Reader<'a>>> {
        let inputs = self.inputs().zip(self.find_inputs(table)?);
        Ok(inputs.map(|((_, feature), column)| Reader::new(feature, column)).collect())
    }

    /// Encodes named cells into a zeroed row of this width.
    pub(super) fn encode_row<T: Real>(&self, cells: &[(&str, Value)], out: &mut [T]) -> Result<()> {
        let (mut offset, mut next) = (0, 0);
        for (name, feature) in self.inputs() {
            let found = self.find_cell(name, cells, next)?;
            let out = &mut out[offset..][..feature.width()];
            let read = feature.read(name, cells[found].1.tidy(), None);
            let written = read.and_then(|cell| feature.write(cell, out));
            written.map_err(|cause| Error::new(format!("column {}", quoted(name)), cause))?;
            (offset, next) = (offset + out.len(), found + 1);
        }
        Ok(())
    }

    /// The training names of a table's columns, if they match by position rather than by name.
    pub(super) fn names_by_position(&self, table: &Table) -> Result<Option<Vec<&str>>> {
        let known = self.names();
        let aligned = || table.columns().iter().all(|column| known.contains(column.name()));
        if table.has_header() && (self.header || aligned()) {
            return Ok(None);
        }
        let (found, trained) = (table.columns().len(), self.columns.len());
        // Extra columns are harmless if they are blank, as after a trailing separator.
        let extra = table.columns().get(trained..).unwrap_or_default();
        let names = match self.excluded.get(..trained.saturating_sub(found)) {
            Some(absent) if extra.iter().all(Column::is_blank) => {
                let absent: HashSet<_> = absent.iter().collect();
                let present = (0..trained).filter(|position| !absent.contains(position));
                present.map(|position| self.columns[position].name.as_str()).collect()
            }
            _ if found == self.inputs().count() => self.inputs().map(|(name, _)| name).collect(),
            _ => {
                let cause = format!(
                    "without a header, columns match by position, but there are {found} here and \
                     there were {trained} in training, {} of them inputs",
                    self.inputs().count()
                );
                return Err(Error::new(table.source(), cause));
            }
        };
        Ok(Some(names))
    }

    fn names(&self) -> HashSet<&str> {
        self.columns.iter().map(|field| field.name.as_str()).collect()
    }

    /// The table's column for each input.
    fn find_inputs<'a>(&self, table: &'a Table) -> Result<Vec<&'a Column>> {
        if let Some(names) = self.names_by_position(table)? {
            let inputs: HashSet<_> = self.inputs().map(|(name, _)| name).collect();
            let used = names.iter().zip(table.columns()).filter(|(name, _)| inputs.contains(*name));
            return Ok(used.map(|(_, column)| column).collect());
        }
        let known = self.names();
        let find = |name| {
            let found = table.position_by_name(name).ok().map(|i| &table.columns()[i]);
            // "X" cannot stand in for "x" if training had both.
            found.filter(|found| found.name() == name || !known.contains(found.name())).ok_or_else(
                || self.absent(table.source(), name, table.columns().iter().map(Column::name)),
            )
        };
        self.inputs().map(|(name, _)| find(name)).collect()
    }

    /// Searches from `start`, so that cells in the training order are found at once.
    fn find_cell(&self, name: &str, cells: &[(&str, Value)], start: usize) -> Result<usize> {
        let mut order = (start..cells.len()).chain(0..start);
        if let Some(exact) = order.find(|&i| cells[i].0 == name) {
            return Ok(exact);
        }
        let mut alike = (0..cells.len()).filter(|&i| {
            loose(cells[i].0).eq(loose(name)) && self.columns.iter().all(|c| c.name != cells[i].0)
        });
        match (alike.next(), alike.next()) {
            (Some(only), None) => Ok(only),
            _ => Err(self.absent("the row", name, cells.iter().map(|cell| cell.0))),
        }
    }

    fn absent<'a>(
        &self,
        place: &str,
        name: &str,
        given: impl Iterator<Item = &'a str> + Clone,
    ) -> Error {
        let known = self.names();
        let is_given = |(input, _): (&str, _)| given.clone().any(|it| loose(it).eq(loose(input)));
        // Trying every pair would take long in a wide table.
        if (3..=100).contains(&self.inputs().count()) && !self.inputs().any(is_given) {
            let cause = format!("it has none of the model's columns, such as {}", quoted(name));
            return Error::new(place, cause);
        }
        // Only a name that training did not have can be a misspelling.
        let strangers = given.filter(|name| !known.contains(name));
        let cause = match nearest(name, strangers) {
            Some(near) => format!("; is {} a misspelling of it?", quoted(near)),
            None => String::new(),
        };
        Error::new(place, format!("the model needs a column {}{cause}", quoted(name)))
    }
}
