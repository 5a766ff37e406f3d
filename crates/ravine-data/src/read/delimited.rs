//! Delimited text to a table.

use csv::StringRecord;

use super::ReadOptions;
use super::layout::Layout;
use crate::column::Strings;
use crate::names::loose;
use crate::typing::numbers_in;
use crate::{Column, Error, Result, Table};

const MAX_COLUMNS: usize = 100_000;
const MAX_LINE: usize = 16 << 20;

pub(super) fn parse(name: &str, text: &str, options: &ReadOptions) -> Result<Table> {
    let text = text.trim_start_matches('\u{feff}');
    if has_long_line(text) {
        return Err(Error::new(
            name,
            format!("a line is over the limit of {} MiB", MAX_LINE >> 20),
        ));
    }
    let layout = Layout::detect(text, options).ok_or_else(|| Error::new(name, "it is empty"))?;
    if layout.width > MAX_COLUMNS {
        let cause = format!("{} columns are over the limit of {MAX_COLUMNS}", layout.width);
        return Err(Error::new(name, cause));
    }
    let unspaced = layout.spaced_quotes.then(|| unspace_quotes(text, layout.separator));
    let mut records = Records::new(unspaced.as_deref().unwrap_or(text), layout.separator);
    let (mut cells, lines) = read_rows(name, &mut records, &layout)?;

    let heading = |i: usize| layout.header.as_ref().and_then(|header| header.get(i)).unwrap_or("");
    // A separator at the end of each line leaves a blank column. In a later file without a
    // header, though, it may be an input that happens to be missing.
    if layout.header.is_some() || options.header.is_none() {
        while cells.last().is_some_and(Strings::is_blank) && heading(cells.len() - 1).is_empty() {
            cells.pop();
        }
    }
    let columns = cells.into_iter().enumerate().map(|(i, strings)| match heading(i) {
        "" => Column::from_strings(format!("column {}", i + 1), strings),
        heading => Column::from_strings(heading.into(), strings),
    });
    let mut table = Table::new(name, columns.collect())?;
    table.lines = lines;
    if ends_in_totals(&table) {
        let cause = "this row holds totals, which are not data; remove it";
        return Err(Error::new(table.place(table.rows() - 1), cause));
    }
    Ok(if layout.header.is_some() { table } else { table.without_header() })
}

/// The cells of each column, and the line of each row.
fn read_rows(
    name: &str,
    records: &mut Records,
    layout: &Layout,
) -> Result<(Vec<Strings>, Vec<u32>)> {
    let mut cells = vec![Strings::default(); layout.width];
    let mut lines = Vec::new();
    let mut record = StringRecord::new();
    for _ in 0..layout.skip {
        records.next_into(&mut record);
    }
    while let Some(line) = records.next_into(&mut record) {
        let repeats = |header: &StringRecord| header.iter().eq(record.iter().map(str::trim));
        let cause = if records.has_open_quote {
            "a quote is opened here and never closed".into()
        } else if record.len() != layout.width {
            format!("other rows have {} cells, but this one has {}", layout.width, record.len())
        } else if layout.header.as_ref().is_some_and(repeats) {
            "this row repeats the header".into()
        } else {
            cells.iter_mut().zip(&record).for_each(|(column, cell)| column.push(cell.trim()));
            lines.push(line);
            continue;
        };
        return Err(Error::new(format!("{name}, line {line}"), cause));
    }
    if lines.is_empty() {
        return Err(Error::new(name, "it has a header but no rows"));
    }
    Ok((cells, lines))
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

/// The records of some text that are not blank, with their line numbers.
pub(super) struct Records<'a> {
    text: &'a [u8],
    reader: csv::Reader<&'a [u8]>,
    /// The offset and line at which the latest record starts. The reader's own count of lines
    /// stops before blank ones, and misses those that end in a lone carriage return.
    start: usize,
    line: u32,
    /// Whether the latest record ran over several lines for want of a closing quote.
    has_open_quote: bool,
}

impl<'a> Records<'a> {
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        let text = text.as_bytes();
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { text, reader: builder.from_reader(text), start: 0, line: 1, has_open_quote: false }
    }

    /// Reads a record and returns its line.
    pub(super) fn next_into(&mut self, record: &mut StringRecord) -> Option<u32> {
        loop {
            let before = self.offset();
            let more = self.reader.read_record(record);
            if !more.expect("UTF-8 in memory always splits into records of any length") {
                return None;
            }
            if record.iter().all(|cell| cell.trim().is_empty()) {
                continue;
            }
            let raw = &self.text[before..self.offset()];
            let start = before + raw.iter().take_while(|b| matches!(b, b'\r' | b'\n')).count();
            self.line += line_breaks(&self.text[self.start..start]);
            self.start = start;
            let cells = record.as_slice().as_bytes();
            self.has_open_quote = (cells.contains(&b'\n') || cells.contains(&b'\r'))
                && raw.iter().filter(|&&b| b == b'"').count() % 2 == 1;
            return Some(self.line);
        }
    }

    pub(super) fn offset(&self) -> usize {
        self.reader.position().byte() as usize
    }
}

/// Counts LF, CRLF and CR alike.
pub(super) fn line_breaks(text: &[u8]) -> u32 {
    let pairs = text.iter().zip(text.get(1..).unwrap_or_default());
    let inner: u32 =
        pairs.map(|(&a, &b)| u32::from(a == b'\n' || (a == b'\r' && b != b'\n'))).sum();
    inner + u32::from(matches!(text.last(), Some(b'\r' | b'\n')))
}

/// The reader takes a quote for one only straight after a separator.
pub(super) fn unspace_quotes(text: &str, separator: u8) -> String {
    let separator = char::from(separator);
    text.replace(&format!("{separator} \""), &format!("{separator}\""))
}

fn has_long_line(text: &str) -> bool {
    let mut rest = text.as_bytes();
    while let Some(window) = rest.get(..=MAX_LINE) {
        match window.iter().rposition(|b| matches!(b, b'\r' | b'\n')) {
            Some(end) => rest = &rest[end + 1..],
            None => return true,
        }
    }
    false
}
