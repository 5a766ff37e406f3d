//! Delimited text to a table.

use super::ReadOptions;
use super::input::Input;
use super::layout::Layout;
use super::lines::Lines;
use super::rows::Rows;
use crate::names::loose;
use crate::typing::numbers_in;
use crate::{Column, Error, Result, Table};

pub(super) const MAX_COLUMNS: usize = 100_000;

pub(super) fn parse(input: Input, options: &ReadOptions) -> Result<Table> {
    let (name, mut text) = (input.name.clone(), Lines::new(input));
    let start = text.start()?;
    let layout = Layout::detect(&start, options).ok_or_else(|| Error::new(&name, "it is empty"))?;
    check_width(&name, layout.width)?;
    let Rows { columns, lines, .. } = Rows::read(&name, &layout, &start, text)?;
    if lines.is_empty() {
        return Err(Error::new(name, "it has a header but no rows"));
    }

    let heading = |i: usize| layout.header.iter().flatten().nth(i).map_or("", String::as_str);
    let columns = columns.into_iter().enumerate().map(|(i, packer)| match heading(i) {
        "" => Column::packed(format!("column {}", i + 1), packer),
        heading => Column::packed(heading.into(), packer),
    });
    let mut columns: Vec<_> = columns.collect();
    // A separator at the end of each line leaves a blank column. In a later file without a
    // header, though, it may be an input that happens to be missing.
    if layout.header.is_some() || options.header.is_none() {
        while columns.last().is_some_and(Column::is_blank) && heading(columns.len() - 1).is_empty()
        {
            columns.pop();
        }
    }
    let mut table = Table::separated(&name, columns, Some(layout.dialect.separator))?;
    table.lines = lines;
    if ends_in_totals(&table) {
        let cause = "this row holds totals, which are not data; remove it";
        return Err(Error::new(table.place(table.rows() - 1), cause));
    }
    Ok(if layout.header.is_some() { table } else { table.without_header() })
}

pub(super) fn check_width(name: &str, width: usize) -> Result<()> {
    if width > MAX_COLUMNS {
        return Err(Error::new(
            name,
            format!("{width} columns are over the limit of {MAX_COLUMNS}"),
        ));
    }
    Ok(())
}

/// Whether the last row is a spreadsheet's totals: called so, and with the sum of some column.
fn ends_in_totals(table: &Table) -> bool {
    let last = table.rows() - 1;
    let is_called_total = |column: &Column| {
        let word: String = loose(column.cell(last).trim_end_matches(':')).collect();
        ["total", "totals", "grandtotal", "sum"].contains(&word.as_str())
    };
    let ends_in_sum = |column: &Column| {
        let sum: f64 = numbers_in(column, 0..last).sum();
        numbers_in(column, last..last + 1).any(|total| (total - sum).abs() < 1e-3 * sum.abs())
    };
    let columns = table.columns();
    last > 1 && columns.iter().any(is_called_total) && columns.iter().any(ends_in_sum)
}
