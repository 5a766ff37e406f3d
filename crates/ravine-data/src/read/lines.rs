//! Text in pieces of whole lines, so that a large file is never in memory at once.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::input::Input;
use crate::{Error, Result};

pub(super) const MAX_LINE: usize = 16 << 20;
const PIECE: u64 = 256 << 10;

pub(super) struct Lines<'a> {
    name: String,
    reader: Box<dyn Read + 'a>,
    /// What was read past the end of the latest piece.
    pending: Vec<u8>,
    /// The line on which the next piece starts.
    line: u32,
    pub(super) has_ended: bool,
}

impl<'a> Lines<'a> {
    /// Reads UTF-8, or what a byte-order mark announces.
    pub(super) fn new(input: Input<'a>) -> Self {
        let (name, mut decoding) = (input.name.clone(), DecodeReaderBytesBuilder::new());
        let reader = decoding.utf8_passthru(true).strip_bom(true).build(input.into_reader());
        Self { name, reader: Box::new(reader), pending: Vec::new(), line: 1, has_ended: false }
    }

    /// Adds at least one more line to `text`, unless the file has ended.
    pub(super) fn extend(&mut self, text: &mut String) -> Result<()> {
        let end = self.fill()?;
        let piece = as_text(&self.name, &self.pending[..end], self.line)?;
        text.push_str(piece);
        self.line += line_breaks(piece.as_bytes());
        self.pending.drain(..end);
        Ok(())
    }

    /// Reads on, and returns where the last whole line ends.
    fn fill(&mut self) -> Result<usize> {
        while !self.has_ended {
            let start = self.pending.len().saturating_sub(1);
            let read = self.reader.by_ref().take(PIECE).read_to_end(&mut self.pending);
            self.has_ended = (read.map_err(|why| Error::new(&self.name, why))? as u64) < PIECE;
            // The last byte may be half of a CRLF.
            let fresh = &self.pending[start..self.pending.len().saturating_sub(1)];
            match fresh.iter().rposition(|byte| matches!(byte, b'\r' | b'\n')) {
                Some(at) if !self.has_ended => {
                    let is_pair = self.pending[start + at..].starts_with(b"\r\n");
                    return Ok(start + at + 1 + usize::from(is_pair));
                }
                None if self.pending.len() > MAX_LINE => {
                    let cause = format!("a line is over the limit of {} MiB", MAX_LINE >> 20);
                    return Err(Error::new(format!("{}, line {}", self.name, self.line), cause));
                }
                _ => {}
            }
        }
        Ok(self.pending.len())
    }
}

/// Bytes that start on this `line` of a file, as text.
pub(super) fn as_text<'a>(name: &str, bytes: &'a [u8], line: u32) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|error| {
        let line = line + line_breaks(&bytes[..error.valid_up_to()]);
        Error::new(format!("{name}, line {line}"), "this is not UTF-8 text; save it as UTF-8")
    })
}

/// Counts LF, CRLF and CR alike.
pub(super) fn line_breaks(text: &[u8]) -> u32 {
    let pairs = text.iter().zip(text.get(1..).unwrap_or_default());
    let inner: u32 =
        pairs.map(|(&a, &b)| u32::from((a == b'\n') | ((a == b'\r') & (b != b'\n')))).sum();
    inner + u32::from(matches!(text.last(), Some(b'\r' | b'\n')))
}
