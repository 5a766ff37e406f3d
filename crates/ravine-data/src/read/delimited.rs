//! Delimited text to a table.

use foldhash::HashSet;

use super::input::Input;
use super::layout::{Layout, is_dash};
use super::lines::Lines;
use super::rows::{Block, Rows};
use super::{ReadOptions, totals};
use crate::{Column, Error, Result, Table};

pub(super) const MAX_COLUMNS: usize = 100_000;

pub(super) fn parse(input: Input, options: &ReadOptions) -> Result<Table> {
    let (name, mut text) = (input.name.clone(), Lines::new(input));
    let start = text.start()?;
    let layout = layout(&name, &start, options)?;
    let rows = Rows::read(&name, &layout, &start, text)?;
    table(&name, &layout, rows, options, true)?.ok_or_else(|| no_rows(&name))
}

/// The rows of some blocks of a file, if they have any.
pub(super) fn of_blocks(
    name: &str,
    layout: &Layout,
    blocks: Vec<Block>,
    options: &ReadOptions,
) -> Result<Option<Table>> {
    let is_end = blocks.last().is_some_and(|block| block.is_last);
    table(name, layout, Rows::of_blocks(name, layout, blocks)?, options, is_end)
}

pub(super) fn layout(name: &str, start: &str, options: &ReadOptions) -> Result<Layout> {
    let layout = Layout::detect(start, options).ok_or_else(|| Error::new(name, "it is empty"))?;
    check_width(name, layout.width).map(|()| layout)
}

pub(super) fn no_rows(name: &str) -> Error {
    Error::new(name, "it has a header but no rows")
}

/// The rows as a table, if there are any. They may be those at the file's end.
fn table(
    name: &str,
    layout: &Layout,
    rows: Rows,
    options: &ReadOptions,
    is_end: bool,
) -> Result<Option<Table>> {
    let Rows { columns, lines, .. } = rows;
    if lines.is_empty() {
        return Ok(None);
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
        while columns.len() > layout.filled_width
            && columns.last().is_some_and(Column::is_blank)
            && heading(columns.len() - 1).is_empty()
        {
            columns.pop();
        }
    }
    if options.header.is_some() {
        number_twins(&mut columns, options);
    }
    let is_unit = |column: &Column| column.cell(0).is_empty() || is_dash(&column.cell(0));
    if layout.note.is_some() && columns.iter().all(is_unit) {
        columns.iter_mut().for_each(|column| column.starts_with_unit = true);
    }
    let mut table = Table::separated(name, columns, Some(layout.dialect.separator))?;
    table.lines = lines;
    table.notes.extend(layout.note.iter().filter(|_| is_end).map(|note| format!("{name}: {note}")));
    if is_end {
        totals::check(&table)?;
    }
    Ok(Some(if layout.header.is_some() { table } else { table.without_header() }))
}

/// Tells apart the columns of one name, unless the model reads it.
fn number_twins(columns: &mut [Column], options: &ReadOptions) {
    let mut seen = HashSet::default();
    for (number, column) in (1..).zip(columns) {
        if !seen.insert(column.name.clone()) && !options.expects(&column.name) {
            column.name = format!("{} (column {number})", column.name);
        }
    }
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
