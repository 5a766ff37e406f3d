//! Splitting text into records of cells.
//!
//! Only the bounds of cells are found, 64 bytes at a time, and nothing is copied. A quote counts
//! only at the start of a cell; within it, two quotes stand for one (RFC 4180).

use std::borrow::Cow;

use memchr::{memchr, memchr3};

use super::lines::line_breaks;
use crate::decimal::padded;

/// A record's cells, without their quotes and padding.
pub(super) type Record = Vec<String>;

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
    text: &'a str,
    separator: u8,
    /// Where the next record is looked for, and the number of line breaks before that.
    pub(super) offset: usize,
    pub(super) breaks: u32,
    /// A record of so many empty cells is not passed over.
    pub(super) blank_width: Option<usize>,
}

/// Where a record starts, and how it ends.
pub(super) struct Found {
    pub(super) offset: usize,
    /// The number of line breaks before it.
    pub(super) breaks: u32,
    /// Whether the text ends inside a quoted cell.
    pub(super) is_cut_short: bool,
    /// Whether it ran over several lines for want of a closing quote.
    pub(super) has_open_quote: bool,
}

impl<'a> Records<'a> {
    pub(super) fn new(text: &'a str, separator: u8) -> Self {
        Self { text, separator, offset: 0, breaks: 0, blank_width: None }
    }

    /// Finds a record, and adds its bounds: where each cell starts, and where one more would.
    #[inline]
    pub(super) fn split(&mut self, bounds: &mut Vec<usize>) -> Option<Found> {
        let first = bounds.len();
        while self.offset < self.text.len() {
            let found = self.split_any(bounds);
            let own = &bounds[first..];
            // A lone pair of quotes is how a file of one column writes a missing value.
            let is_missing = own.len() == 2 && self.text.as_bytes()[found.offset] == b'"';
            if is_missing || found.is_cut_short || !cells(self.text, own).all(|it| is_filler(&it)) {
                return Some(found);
            }
            if self.blank_width == Some(own.len() - 1)
                && cells(self.text, own).all(|it| it.is_empty())
            {
                return Some(found);
            }
            bounds.truncate(first);
        }
        None
    }

    #[inline]
    fn split_any(&mut self, bounds: &mut Vec<usize>) -> Found {
        let (bytes, offset, breaks) = (self.text.as_bytes(), self.offset, self.breaks);
        let mut found = Found { offset, breaks, is_cut_short: false, has_open_quote: false };
        bounds.push(offset);
        let (mut end, mut has_quotes) = (offset, false);
        loop {
            let plain = memchr3(b'\n', b'\r', b'"', &bytes[end..]).unwrap_or(bytes.len() - end);
            push_after_each(self.separator, &bytes[end..], plain, end, bounds);
            end += plain;
            if bytes.get(end) != Some(&b'"') {
                break;
            } else if bounds.last() == Some(&end) {
                let length = quoted_length(&bytes[end..]);
                (found.is_cut_short, has_quotes) = (length.is_none(), true);
                end = length.map_or(bytes.len(), |length| end + length);
            } else {
                end += 1;
            }
        }
        bounds.push(end + 1);
        let raw = &bytes[offset..end];
        if has_quotes && let inner @ 1.. = line_breaks(raw) {
            self.breaks += inner;
            found.has_open_quote = raw.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
        }
        self.breaks += u32::from(end < bytes.len());
        self.offset = bytes.len().min(end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")));
        found
    }
}

impl Iterator for Records<'_> {
    type Item = Record;

    fn next(&mut self) -> Option<Record> {
        let mut bounds = Vec::new();
        self.split(&mut bounds)?;
        Some(cells(self.text, &bounds).map(Cow::into_owned).collect())
    }
}

/// Adds the place after each `separator` in the first `length` of some bytes, which are at `offset`.
#[inline]
fn push_after_each(separator: u8, bytes: &[u8], length: usize, offset: usize, to: &mut Vec<usize>) {
    for start in (0..length).step_by(64) {
        let mut mask = match bytes[start..].first_chunk() {
            Some(block) => matches(block, separator),
            None => matches(&padded(&bytes[start..]), separator),
        };
        mask &= u64::MAX >> (start + 64).saturating_sub(length);
        while mask != 0 {
            to.push(offset + start + mask.trailing_zeros() as usize + 1);
            mask &= mask - 1;
        }
    }
}

/// A bit for each place that has this byte.
#[inline]
fn matches(block: &[u8; 64], byte: u8) -> u64 {
    // The comparison compiles to vector instructions, and the product gathers eight of its results.
    let flags: [u8; 64] = std::array::from_fn(|at| u8::from(block[at] == byte));
    let gather = |flags: &[u8; 8]| u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080);
    flags.as_chunks().0.iter().rev().fold(0, |mask, flags| mask << 8 | gather(flags) >> 56)
}

/// How far the quote that opens some bytes reaches, unless it is not closed.
#[inline]
fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut end = 0;
    while bytes.get(end) == Some(&b'"') {
        end += 2 + memchr(b'"', &bytes[end + 1..])?;
    }
    Some(end)
}

/// The cells between some bounds.
#[inline]
pub(super) fn cells<'a>(text: &'a str, bounds: &[usize]) -> impl Iterator<Item = Cow<'a, str>> {
    bounds.windows(2).map(|pair| content(&text[pair[0]..pair[1] - 1]))
}

/// A cell without its quotes and padding.
#[inline(always)]
pub(super) fn content(cell: &str) -> Cow<'_, str> {
    let Some(inner) = cell.strip_prefix('"') else { return trim(cell).into() };
    match inner.strip_suffix('"') {
        Some(inner) if !inner.contains('"') => trim(inner).into(),
        _ => unescaped(cell).into(),
    }
}

fn unescaped(cell: &str) -> String {
    let (inner, rest) = match quoted_length(cell.as_bytes()) {
        Some(length) => (&cell[1..length - 1], &cell[length..]),
        None => (&cell[1..], ""),
    };
    (inner.replace("\"\"", "\"") + rest).trim().to_owned()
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

/// Whether a cell is blank, or part of a rule such as `-----`.
#[inline]
fn is_filler(cell: &str) -> bool {
    let is_rule = |byte: &u8| matches!(byte, b'-' | b'=' | b':' | b'+' | b'|' | b' ');
    cell.is_empty() || (cell.len() >= 3 && cell.as_bytes().iter().rev().all(is_rule))
}
