//! Delimited text to a table.

use csv::StringRecord;

use super::ReadOptions;
use super::input::Input;
use super::layout::Layout;
use super::lines::{Lines, MAX_LINE};
use super::records::Records;
use crate::cells::Packer;
use crate::names::loose;
use crate::typing::numbers_in;
use crate::{Column, Error, Result, Table};

pub(super) const MAX_COLUMNS: usize = 100_000;
const OPEN_QUOTE: &str = "a quote is opened here and never closed";

pub(super) fn parse(input: Input, options: &ReadOptions) -> Result<Table> {
    let (name, mut text, mut start) = (input.name.clone(), Lines::new(input), String::new());
    for _ in 0..6 {
        text.extend(&mut start)?;
    }
    let layout = Layout::detect(&start, options).ok_or_else(|| Error::new(&name, "it is empty"))?;
    check_width(&name, layout.width)?;
    let cells = vec![Packer::default(); layout.width];
    let mut rows =
        Rows { name: &name, layout: &layout, skip: layout.skip, cells, lines: Vec::new() };
    rows.read(start, text)?;
    let Rows { cells, lines, .. } = rows;
    if lines.is_empty() {
        return Err(Error::new(name, "it has a header but no rows"));
    }

    let heading = |i: usize| layout.header.as_ref().and_then(|header| header.get(i)).unwrap_or("");
    let columns = cells.into_iter().enumerate().map(|(i, packer)| match heading(i) {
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

/// The rows read so far: the cells of each column, and the line of each row.
struct Rows<'a> {
    name: &'a str,
    layout: &'a Layout,
    /// How many records above the first row are still to come.
    skip: usize,
    cells: Vec<Packer>,
    lines: Vec<u32>,
}

impl Rows<'_> {
    /// Reads a `piece` of text, and the `rest` that follows it.
    fn read(&mut self, mut piece: String, mut rest: Lines) -> Result<()> {
        let dialect = self.layout.dialect;
        let (mut window, mut line, mut record) = (String::new(), 1, StringRecord::new());
        loop {
            window.push_str(&dialect.tidy(&piece));
            let mut records = Records::new(&window, dialect.separator, line);
            // A quoted cell may go on in the next piece, so the last record waits for that.
            while records.next_into(&mut record) && (rest.has_ended || !records.is_at_end()) {
                self.add(&record, &records).map_err(|cause| self.error(records.line, cause))?;
            }
            if rest.has_ended {
                return Ok(());
            }
            let read = records.start;
            line = records.line;
            window.drain(..read);
            if window.len() > MAX_LINE {
                return Err(self.error(line, OPEN_QUOTE.into()));
            }
            piece.clear();
            rest.extend(&mut piece)?;
        }
    }

    fn add(&mut self, record: &StringRecord, records: &Records) -> Result<(), String> {
        let (width, found) = (self.layout.width, record.len());
        let repeats = |header: &StringRecord| header.iter().eq(record.iter().map(str::trim));
        if self.skip > 0 {
            self.skip -= 1;
        } else if records.has_open_quote(record) {
            return Err(OPEN_QUOTE.into());
        } else if found != width {
            if !record[0].starts_with('#') {
                return Err(format!("other rows have {width} cells, but this one has {found}"));
            }
        } else if self.layout.header.as_ref().is_some_and(repeats) {
            return Err("this row repeats the header".into());
        } else {
            self.cells.iter_mut().zip(record).for_each(|(column, cell)| column.push(trim(cell)));
            self.lines.push(records.line);
        }
        Ok(())
    }

    fn error(&self, line: u32, cause: String) -> Error {
        Error::new(format!("{}, line {line}", self.name), cause)
    }
}

/// Few cells are padded, and testing for that is quicker than trimming.
#[inline]
fn trim(cell: &str) -> &str {
    let is_bare = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_bare(cell.as_bytes().first()) && is_bare(cell.as_bytes().last()) {
        cell
    } else {
        cell.trim()
    }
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
