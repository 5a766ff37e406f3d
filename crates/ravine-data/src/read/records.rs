//! Splitting text into records of cells.

use std::borrow::Cow;

use csv::StringRecord;

use super::lines::line_breaks;

/// How a file sets its cells apart.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub(super) separator: u8,
    /// Whether quoted cells follow a separator and a space.
    pub(super) spaced_quotes: bool,
}

impl Dialect {
    /// The same lines, in the strict form that [`Records`] reads.
    pub(super) fn tidy(self, text: &str) -> Cow<'_, str> {
        let separator = char::from(self.separator);
        match separator {
            ' ' => single_spaced(text).into(),
            _ if self.spaced_quotes => {
                text.replace(&format!("{separator} \""), &format!("{separator}\"")).into()
            }
            _ => text.into(),
        }
    }
}

/// Leaves one space between cells, and none at the ends of a line. A line's end closes a quote,
/// since prose above the rows may leave one open.
fn single_spaced(text: &str) -> String {
    let (mut tidy, mut is_quoted, mut has_gap) = (String::with_capacity(text.len()), false, false);
    for c in text.chars() {
        let starts_line = tidy.is_empty() || tidy.ends_with(['\r', '\n']);
        match c {
            ' ' | '\t' if !is_quoted => {
                has_gap = !starts_line;
                continue;
            }
            '\r' | '\n' => tidy.extend(std::mem::take(&mut is_quoted).then_some('"')),
            '"' if is_quoted => is_quoted = false,
            _ => {
                is_quoted |= c == '"' && (has_gap || starts_line || tidy.ends_with('"'));
                tidy.extend(has_gap.then_some(' '));
            }
        }
        tidy.push(c);
        has_gap = false;
    }
    tidy
}

/// The records of some text that are neither blank nor rules, with their line numbers.
pub(super) struct Records<'a> {
    text: &'a [u8],
    reader: csv::Reader<&'a [u8]>,
    /// The offset and line at which the latest record starts. The reader's own count of lines
    /// stops before blank ones, and misses those that end in a lone carriage return.
    pub(super) start: usize,
    pub(super) line: u32,
}

impl<'a> Records<'a> {
    /// The text starts on this `line`.
    pub(super) fn new(text: &'a str, separator: u8, line: u32) -> Self {
        let text = text.as_bytes();
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { text, reader: builder.from_reader(text), start: 0, line }
    }

    /// Reads a record, unless there is no more.
    pub(super) fn next_into(&mut self, record: &mut StringRecord) -> bool {
        loop {
            let before = self.offset();
            let more = self.reader.read_record(record);
            let raw = &self.text[before..self.offset()];
            let start = before + raw.iter().take_while(|b| matches!(b, b'\r' | b'\n')).count();
            self.line += line_breaks(&self.text[self.start..start]);
            self.start = start;
            if !more.expect("UTF-8 in memory always splits into records of any length") {
                return false;
            }
            // A lone pair of quotes is how a file of one column writes a missing value.
            let is_missing = record.len() == 1 && self.text[start..].starts_with(b"\"");
            if is_missing || !record.iter().all(is_filler) {
                return true;
            }
        }
    }

    pub(super) fn offset(&self) -> usize {
        self.reader.position().byte() as usize
    }

    /// Whether the latest record reaches the end of the text, so that it may be cut short.
    pub(super) fn is_at_end(&self) -> bool {
        self.offset() == self.text.len()
    }

    /// Whether the latest record ran over several lines for want of a closing quote.
    pub(super) fn has_open_quote(&self, record: &StringRecord) -> bool {
        let raw = &self.text[self.start..self.offset()];
        raw.contains(&b'"')
            && record.as_slice().contains(['\r', '\n'])
            && raw.iter().filter(|&&byte| byte == b'"').count() % 2 == 1
    }
}

/// Whether a cell is blank, or part of a rule such as `-----`.
fn is_filler(cell: &str) -> bool {
    let cell = cell.trim();
    cell.is_empty() || (cell.len() >= 3 && cell.bytes().all(|byte| b"-=:+| ".contains(&byte)))
}
