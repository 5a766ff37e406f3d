//! Packing the rows of delimited text, a piece on each thread.
//!
//! A piece ends with a line, and is packed as if it began with a row. It does unless a quoted cell
//! runs over from the piece before, and then it is packed again when its turn comes.

use super::layout::Layout;
use super::lines::{Lines, MAX_LINE, at_line, line_breaks, text_of};
use super::records::{Records, cells, content};
use crate::cells::Packer;
use crate::{Result, parallel};

const OPEN_QUOTE: &str = "a quote is opened here and never closed";
/// So many cells are split before they are packed, column by column, while they are in cache.
const TILE: usize = 2048;

/// The rows read so far.
pub(super) struct Rows<'a> {
    name: &'a str,
    layout: &'a Layout,
    pub(super) columns: Vec<Packer>,
    /// The line of each row.
    pub(super) lines: Vec<u32>,
    /// A record that is not yet whole, and the line on which it or the next piece starts.
    unfinished: String,
    line: u32,
}

/// Some whole records of a file, which start on this line.
#[derive(Clone)]
pub(super) struct Block {
    pub(super) bytes: Vec<u8>,
    pub(super) line: u32,
    pub(super) is_last: bool,
}

/// Some whole lines of a file, and what was found in them.
#[derive(Default)]
struct Piece {
    bytes: Vec<u8>,
    is_last: bool,
    /// Its first line, if it may not follow the piece before.
    line: Option<u32>,
    /// Why it could not be read.
    failure: Option<crate::Error>,
    packed: Packed,
}

/// The rows of a piece. Places in it are given by the number of line breaks before them.
#[derive(Default)]
struct Packed {
    columns: Vec<Packer>,
    places: Vec<u32>,
    /// The record that the piece cut short, and the place of that or of the end.
    unfinished: String,
    end: u32,
    /// What is wrong at that place.
    fault: Option<String>,
}

impl<'a> Rows<'a> {
    fn new(name: &'a str, layout: &'a Layout, line: u32) -> Self {
        let columns = vec![Packer::default(); layout.width];
        Self { name, layout, columns, lines: Vec::new(), unfinished: String::new(), line }
    }

    /// Reads blocks from anywhere in a file.
    pub(super) fn of_blocks(name: &'a str, layout: &'a Layout, blocks: Vec<Block>) -> Result<Self> {
        let is_end = blocks.last().is_some_and(|block| block.is_last);
        let threads = parallel::threads_for(blocks.iter().map(|block| block.bytes.len() / 8).sum());
        let (mut rows, mut blocks) = (Self::new(name, layout, 1), blocks.into_iter());
        let fill = |piece: &mut Piece| {
            let Some(Block { bytes, line, is_last }) = blocks.next() else { return false };
            (piece.bytes, piece.line, piece.is_last) = (bytes, Some(line), is_last);
            true
        };
        parallel::pipeline(
            threads,
            fill,
            |piece| piece.pack(layout, ""),
            |piece| rows.take(piece),
        )?;
        Ok(if is_end { rows.without_blank_end() } else { rows })
    }

    /// Reads the `start` of a file, in which its layout was found, and the `rest`.
    pub(super) fn read(
        name: &'a str,
        layout: &'a Layout,
        start: &str,
        mut rest: Lines,
    ) -> Result<Self> {
        let start = layout.dialect.tidy(start);
        let mut above = Records::new(&start, layout.dialect.separator);
        above.by_ref().take(layout.skip).for_each(drop);
        let mut rows = Self::new(name, layout, 1 + above.breaks);
        let mut packed = Packed::default();
        packed.pack(layout, &start[above.offset..], rest.has_ended);
        rows.append(&mut packed)?;

        let threads = parallel::threads_for(if rest.has_ended { 0 } else { usize::MAX });
        let fill = |piece: &mut Piece| {
            let goes_on = !rest.has_ended;
            piece.failure = rest.next_piece(&mut piece.bytes).err();
            piece.is_last = rest.has_ended;
            goes_on
        };
        let pack = |piece: &mut Piece| piece.pack(layout, "");
        parallel::pipeline(threads, fill, pack, |piece| rows.take(piece))?;
        Ok(rows.without_blank_end())
    }

    /// Spreadsheets leave empty rows at the end.
    fn without_blank_end(mut self) -> Self {
        while self.layout.keeps_blank_rows
            && self.lines.len() > 1
            && self.columns.iter().all(Packer::ends_blank)
        {
            self.lines.pop();
            self.columns.iter_mut().for_each(|column| _ = column.cells.codes.pop());
        }
        self
    }

    fn take(&mut self, piece: &mut Piece) -> Result<()> {
        if let Some(failure) = piece.failure.take() {
            return Err(failure);
        } else if !self.unfinished.is_empty() {
            piece.pack(self.layout, &self.unfinished);
        }
        self.line = piece.line.unwrap_or(self.line);
        self.append(&mut piece.packed)
    }

    fn append(&mut self, packed: &mut Packed) -> Result<()> {
        let first = self.line;
        self.line += packed.end;
        let is_endless = packed.unfinished.len() > MAX_LINE;
        if let Some(cause) = packed.fault.as_deref().or(is_endless.then_some(OPEN_QUOTE)) {
            return Err(at_line(self.name, self.line, cause));
        }
        self.columns.iter_mut().zip(&mut packed.columns).for_each(|(all, more)| all.append(more));
        self.lines.extend(packed.places.iter().map(|place| first + place));
        std::mem::swap(&mut self.unfinished, &mut packed.unfinished);
        Ok(())
    }
}

impl Piece {
    /// Packs its rows, the first of which may have begun `before` it.
    fn pack(&mut self, layout: &Layout, before: &str) {
        match text_of(&self.bytes).map(|text| layout.dialect.tidy(text)) {
            Ok(text) if before.is_empty() => self.packed.pack(layout, &text, self.is_last),
            Ok(text) => self.packed.pack(layout, &[before, &text].concat(), self.is_last),
            Err((breaks, cause)) => {
                self.packed.end = line_breaks(before.as_bytes()) + breaks;
                self.packed.fault = Some(cause);
            }
        }
    }
}

impl Packed {
    fn pack(&mut self, layout: &Layout, text: &str, is_last: bool) {
        self.columns.resize_with(layout.width, Packer::default);
        self.columns.iter_mut().for_each(Packer::clear);
        self.places.clear();
        self.unfinished.clear();
        self.fault = None;

        let text = if is_last { without_footer(layout, text) } else { text };
        let mut records = Records::new(text, layout.dialect.separator);
        records.blank_width = layout.keeps_blank_rows.then_some(layout.width);
        let (mut bounds, mut first) = (Vec::new(), 0);
        self.end = loop {
            let Some(found) = records.split(&mut bounds) else { break records.breaks };
            if found.is_cut_short && !is_last {
                self.unfinished.push_str(&text[found.offset..]);
                break found.breaks;
            }
            let row = if found.has_open_quote {
                Err(OPEN_QUOTE.into())
            } else {
                is_row(layout, text, &bounds[first..])
            };
            match row {
                Ok(true) => self.places.push(found.breaks),
                Ok(false) => bounds.truncate(first),
                Err(cause) => {
                    self.fault = Some(cause);
                    break found.breaks;
                }
            }
            if bounds.len() >= TILE {
                self.pack_tile(text, &bounds);
                bounds.clear();
            }
            first = bounds.len();
        };
        self.pack_tile(text, &bounds[..first]);
    }

    fn pack_tile(&mut self, text: &str, bounds: &[usize]) {
        let rows = bounds.chunks_exact(self.columns.len() + 1);
        for (at, column) in self.columns.iter_mut().enumerate() {
            column.extend(text, rows.clone().map(|row| row[at]..row[at + 1] - 1), content);
        }
    }
}

/// Text without the remarks at its end, such as `Source: the census` or `(300 rows)`.
fn without_footer<'a>(layout: &Layout, mut text: &'a str) -> &'a str {
    loop {
        let rest = text.trim_end();
        let (above, line) = rest.split_at(rest.rfind(['\r', '\n']).map_or(0, |at| at + 1));
        let is_remark = |cell: &str| {
            let is_prose = cell.contains(' ') && cell.contains(char::is_alphabetic);
            is_prose && (cell.contains(": ") || cell.starts_with(['(', '*', '©']))
        };
        let record = Records::new(line, layout.dialect.separator).next().unwrap_or_default();
        let is_alone = |others: &[String]| others.iter().all(String::is_empty);
        match record.split_first() {
            // A row of two cells may well be a sentence and its missing label.
            Some((first, others))
                if is_remark(first)
                    && is_alone(others)
                    && (record.len() != layout.width || layout.width > 2)
                    && line.matches('"').count().is_multiple_of(2) =>
            {
                text = above
            }
            _ => return text,
        }
    }
}

/// Whether a record is a row rather than a comment, unless it is neither.
#[inline]
fn is_row(layout: &Layout, text: &str, bounds: &[usize]) -> Result<bool, String> {
    let (width, found) = (layout.width, bounds.len() - 1);
    let is_repeated = |header: &Vec<String>| {
        header.len() == width && cells(text, bounds).zip(header).all(|(cell, name)| cell == *name)
    };
    if found != width {
        let mut cells = cells(text, bounds);
        let is_comment =
            |first: &str| (layout.has_comments && first.starts_with('#')) || first == "```";
        if cells.next().is_some_and(|first| is_comment(&first)) {
            return Ok(false);
        }
        let raw = &text[bounds[0]..bounds[found] - 1];
        let hint = if raw.contains("\\\"") {
            "; write a quote within quotes as \"\", not \\\""
        } else if raw.starts_with('\'') || cells.any(|cell| cell.starts_with('\'')) {
            "; only double quotes can enclose a cell"
        } else {
            ""
        };
        Err(format!("other rows have {width} cells, but this one has {found}{hint}"))
    } else if layout.header.as_ref().is_some_and(is_repeated) {
        Err("this row repeats the header".into())
    } else {
        Ok(true)
    }
}
