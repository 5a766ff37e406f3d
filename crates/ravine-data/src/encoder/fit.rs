//! Choosing and fitting each column's feature.

use super::feature::{Feature, fix, kind_option};
use super::schema::{Field, Schema};
use super::{EncodeOptions, Kind};
use crate::error::quoted;
use crate::levels::tally;
use crate::moments::{mean_and_deviation, weighted_rows};
use crate::typing::{Content, are_identifiers, content, is_numeric_identifier};
use crate::{Column, Error, Result, Table, Value};

/// The most levels of one column that get an input.
const MAX_LEVELS: usize = 256;

pub(super) fn fit(
    table: &Table,
    rows: &[u32],
    options: &EncodeOptions,
) -> Result<(Schema, Vec<String>)> {
    let mut kinds = vec![None; table.columns().len()];
    let mut excluded = Vec::new();
    for name in &options.exclude {
        let position = table.position(name)?;
        if kinds[position].replace(Kind::Ignore).is_none() {
            excluded.push(position);
        }
    }
    for (name, kind) in &options.kinds {
        kinds[table.position(name)?].get_or_insert(*kind);
    }
    let rows = weighted_rows(table, rows, options.weights)?;
    let mut fitter = Fitter { table, rows, scale: options.scale, notes: Vec::new() };
    let columns = table.columns().iter().zip(kinds).map(|(column, kind)| {
        Ok(Field { name: column.name().into(), feature: fitter.feature(column, kind)? })
    });
    let columns = columns.collect::<Result<_>>()?;
    let schema = Schema { header: table.has_header(), columns, excluded };
    if schema.width() == 0 {
        if table.columns().len() == 1 {
            fitter.notes.push("only one was found: separate columns with commas or tabs".into());
        }
        fitter.notes.insert(0, "no column is left to learn from".into());
        fitter.notes.truncate(4);
        return Err(Error::new(table.source(), fitter.notes.join("; ")));
    }
    Ok((schema, fitter.notes))
}

struct Fitter<'a> {
    table: &'a Table,
    /// The training rows, with their weights.
    rows: Vec<(usize, f64)>,
    scale: bool,
    notes: Vec<String>,
}

impl Fitter<'_> {
    fn feature(&mut self, column: &Column, kind: Option<Kind>) -> Result<Feature> {
        let rows = self.rows.iter().map(|&(row, _)| row);
        match kind {
            Some(Kind::Ignore) => Ok(Feature::Ignore),
            Some(Kind::Number) => self.number(column),
            Some(Kind::Category) => Ok(self.category(column, None)),
            None => match content(column, rows.clone()) {
                Content::Numbers if is_numeric_identifier(column, rows) => {
                    let option = kind_option(column.name(), "number");
                    Ok(self.ignore(column, &format!("it identifies rows ({option} keeps it)")))
                }
                Content::Numbers => self.number(column),
                content => Ok(self.category(column, Some(content))),
            },
        }
    }

    fn number(&mut self, column: &Column) -> Result<Feature> {
        let mut values = Vec::with_capacity(self.rows.len());
        for &(row, weight) in &self.rows {
            let number = column.finite(row, || fix(column.name()));
            let number = number.map_err(|cause| self.table.cell_error(column, row, cause))?;
            values.extend(number.map(|x| (x, weight)));
        }
        if values.is_empty() {
            return Ok(self.ignore(column, "no training row has a value"));
        }
        let (mean, deviation) = mean_and_deviation(&values);
        let (centre, scale) = if self.scale { (mean, deviation) } else { (0.0, 1.0) };
        Ok(Feature::Number { centre, scale, fill: mean, indicator: values.len() < self.rows.len() })
    }

    /// `detected` is what the column was found to hold, unless the user chose its kind.
    fn category(&mut self, column: &Column, detected: Option<Content>) -> Feature {
        let name = quoted(column.name());
        let cells = self.rows.iter().filter(|row| column.value(row.0) != Value::Missing).count();
        let mut levels: Vec<_> = tally(column, self.rows.clone()).into_iter().zip(0..).collect();
        let count = levels.len();
        if count == 0 {
            return self.ignore(column, "no training row has a value");
        }
        if detected.is_some() && are_identifiers(count, cells) {
            let option = kind_option(column.name(), "category");
            let reason = format!("{count} of its {cells} values differ ({option} keeps it)");
            return self.ignore(column, &reason);
        }
        if detected == Some(Content::Mixed) {
            self.notes.push(format!("column {name} mixes numbers and text, so it is a category"));
        }
        if count > MAX_LEVELS {
            levels.sort_by(|((_, a), _), ((_, b), _)| b.total_cmp(a));
            levels.truncate(MAX_LEVELS);
            levels.sort_by_key(|&(_, position)| position);
            let kept = format!("only the {MAX_LEVELS} commonest are told apart");
            self.notes.push(format!("column {name} has {count} values; {kept}"));
        }
        let names: Vec<_> = levels.into_iter().map(|((name, _), _)| name).collect();
        Feature::Category { levels: names.into(), indicator: cells < self.rows.len() }
    }

    fn ignore(&mut self, column: &Column, reason: &str) -> Feature {
        self.notes.push(format!("column {} is ignored: {reason}", quoted(column.name())));
        Feature::Ignore
    }
}
