//! Small tables and shorthands for the tests.

use std::fmt::Debug;

use ravine_data::{Column, EncodeOptions, Encoder, Result, Source, Table};

/// A column of text, with `|` between cells.
pub fn text(name: &str, cells: &str) -> Column {
    Column::text(name, cells.split('|').map(Some))
}

pub fn table(columns: impl Into<Vec<Column>>) -> Table {
    Table::new("t", columns.into()).unwrap()
}

pub fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|name| name.to_string()).collect()
}

pub fn all_rows(table: &Table) -> Vec<u32> {
    (0..table.rows() as u32).collect()
}

pub fn fit(table: &Table, options: &EncodeOptions) -> Result<(Encoder, Vec<String>)> {
    Encoder::fit(&Source::Table(table.clone()), &all_rows(table), options)
}

pub fn unscaled() -> EncodeOptions<'static> {
    EncodeOptions { scale: false, ..Default::default() }
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} not all in: {message}");
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64]) {
    let close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12);
    assert!(close && found.len() == expected.len(), "{found:?} is not {expected:?}");
}
