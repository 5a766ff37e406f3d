//! Cutting delimited text into blocks of whole records, each of which can be parsed alone.

use memchr::{memchr, memchr2};

use super::{BLOCK, Room};
use crate::Result;
use crate::read::input::Input;
use crate::read::layout::Layout;
use crate::read::lines::{Lines, MAX_LINE, at_line, line_breaks, text_of};
use crate::read::records::Records;
use crate::read::rows::Block;
use crate::read::{ReadOptions, delimited};

pub(super) struct Cutter {
    pub name: String,
    pub layout: Layout,
    /// The line on which the next block starts.
    pub line: u32,
    /// How many bytes of text come before it.
    pub offset: u64,
    /// Whether its lines stand for the rows of another format.
    pub has_rows: bool,
    lines: Lines<'static>,
    /// Whole lines, of which those from `at` on are still to be cut.
    text: String,
    at: usize,
}

impl Cutter {
    /// Finds the layout, and passes over whatever is above the rows.
    pub fn new(input: Input<'static>, options: &ReadOptions) -> Result<Self> {
        let (name, mut lines) = (input.name.clone(), Lines::new(input));
        let text = lines.start()?;
        let layout = delimited::layout(&name, &text, options)?;
        let tidy = layout.dialect.tidy(&text);
        let mut above = Records::new(&tidy, layout.dialect.separator);
        above.by_ref().take(layout.skip).for_each(drop);
        let at = match above.offset < tidy.len() {
            true => (0..above.breaks).fold(0, |at, _| line_end(&text, at)),
            false => text.len(),
        };
        let line = 1 + above.breaks;
        Ok(Self { name, layout, line, offset: at as u64, has_rows: false, lines, text, at })
    }

    /// The same for text that we wrote: rows of commas and quotes, to be counted from 1.
    #[cfg(feature = "parquet")]
    pub fn of_rows(rows: crate::read::parquet::Rows) -> Result<Self> {
        let name = rows.schema.name.clone();
        let (names, lines) = rows.into_lines();
        let input = Input::with_head(&name, lines)?;
        let plain = delimited::layout(&input.name, "a,b\n1,2\n", &ReadOptions::default())?;
        let layout =
            Layout { width: names.len(), header: Some(names), keeps_blank_rows: true, ..plain };
        let lines = Lines::new(input);
        Ok(Self {
            name,
            layout,
            line: 1,
            offset: 0,
            has_rows: true,
            lines,
            text: String::new(),
            at: 0,
        })
    }

    /// The next blocks that fit in `room`, and at least one unless the text has ended.
    pub fn take(&mut self, room: Room) -> Result<Vec<Block>> {
        let (mut blocks, first) = (Vec::new(), (self.offset, self.line));
        while let Some(block) = self.next()? {
            blocks.push(block);
            let (bytes, rows) = ((self.offset - first.0) as usize, (self.line - first.1) as usize);
            if rows >= room.rows(bytes / rows.max(1)) {
                break;
            }
        }
        Ok(blocks)
    }

    fn next(&mut self) -> Result<Option<Block>> {
        // The text up to `open` has been seen to end inside quotes.
        let (mut length, mut open) = (BLOCK, 0);
        let is_last = loop {
            // The last block is never short, so that any remarks at the end are all in it.
            while self.text.len() - self.at <= length + BLOCK && !self.lines.has_ended {
                self.read_on()?;
            }
            let rest = &self.text[self.at..];
            length = line_end(rest, if rest.len() <= length + BLOCK { rest.len() } else { length });
            if length == rest.len() && self.lines.has_ended {
                break true;
            } else if !self.ends_in_quotes(open > 0, &rest[open..length]) {
                break false;
            } else if length > MAX_LINE {
                // As the end of the text, it is refused for its open quote.
                break true;
            }
            open = length;
            length += memchr(b'"', &rest.as_bytes()[length..]).unwrap_or(rest.len() - length);
        };
        let (bytes, line) = (self.text.as_bytes()[self.at..][..length].to_vec(), self.line);
        let too_long = || at_line(&self.name, line, "the file is over the limit of 2^31 lines");
        self.line = line
            .checked_add(line_breaks(&bytes))
            .filter(|&it| it < 1 << 31)
            .ok_or_else(too_long)?;
        (self.at, self.offset) = (self.at + length, self.offset + length as u64);
        Ok((length > 0).then_some(Block { bytes, line, is_last }))
    }

    fn read_on(&mut self) -> Result<()> {
        let mut piece = Vec::new();
        self.text.drain(..std::mem::take(&mut self.at));
        self.lines.next_piece(&mut piece)?;
        self.text += text_of(&piece).map_err(|(breaks, cause)| {
            at_line(&self.name, self.line + line_breaks(self.text.as_bytes()) + breaks, &cause)
        })?;
        Ok(())
    }

    fn ends_in_quotes(&self, starts_in_quotes: bool, text: &str) -> bool {
        (starts_in_quotes || text.contains('"')) && {
            let text = [if starts_in_quotes { "\"" } else { "" }, text].concat();
            let (tidy, mut bounds) = (self.layout.dialect.tidy(&text), Vec::new());
            let mut records = Records::new(&tidy, self.layout.dialect.separator);
            std::iter::from_fn(|| records.split(&mut bounds)).any(|found| found.is_cut_short)
        }
    }
}

/// Where the line that holds this byte ends, after its break.
pub(super) fn line_end(text: &str, at: usize) -> usize {
    let rest = &text.as_bytes()[at..];
    let after = |end: usize| end + 1 + usize::from(rest[end..].starts_with(b"\r\n"));
    at + memchr2(b'\r', b'\n', rest).map_or(rest.len(), after)
}
