//! Text in pieces of whole lines, so that a large file is never in memory at once.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr2, memchr2_iter, memrchr2};

use super::input::Input;
use crate::{Error, Result};

pub(super) const MAX_LINE: usize = 16 << 20;
const PIECE: u64 = 512 << 10;

pub(super) struct Lines<'a> {
    name: String,
    reader: Box<dyn Read + Send + 'a>,
    /// What was read past the end of the latest piece.
    pending: Vec<u8>,
    pub(super) has_ended: bool,
}

impl<'a> Lines<'a> {
    /// Reads UTF-8, or what a byte-order mark announces.
    pub(super) fn new(input: Input<'a>) -> Self {
        let (name, mut decoding) = (input.name.clone(), DecodeReaderBytesBuilder::new());
        let reader = decoding.utf8_passthru(true).strip_bom(true).build(input.into_reader());
        Self { name, reader: Box::new(reader), pending: Vec::new(), has_ended: false }
    }

    /// The first pieces, which hold at least six lines if the file does.
    pub(super) fn start(&mut self) -> Result<String> {
        let (mut start, mut piece, mut breaks) = (String::new(), Vec::new(), 0);
        while !self.has_ended && (breaks < 6 || start.len() < 2 * PIECE as usize) {
            self.next_piece(&mut piece)?;
            let text = text_of(&piece);
            start += text.map_err(|(more, why)| at_line(&self.name, 1 + breaks + more, &why))?;
            breaks += line_breaks(&piece);
        }
        Ok(start)
    }

    /// Puts the next lines into `piece`: at least one, unless the file has ended. An overlong line
    /// ends the file, and is left for [`text_of`] to refuse.
    pub(super) fn next_piece(&mut self, piece: &mut Vec<u8>) -> Result<()> {
        let mut filled = self.pending.len();
        piece.resize(piece.len().max(filled), 0);
        piece[..filled].copy_from_slice(&self.pending);
        let end = loop {
            let start = filled.saturating_sub(1);
            filled = self.fill(piece, filled).inspect_err(|_| self.has_ended = true)?;
            // The last byte may be half of a CRLF.
            match memrchr2(b'\r', b'\n', &piece[start..filled.saturating_sub(1)]) {
                _ if self.has_ended => break filled,
                Some(at) => {
                    break start + at + 1 + usize::from(piece[start + at..].starts_with(b"\r\n"));
                }
                None => self.has_ended = filled > MAX_LINE + 1,
            }
        };
        self.pending.clear();
        self.pending.extend(&piece[end..filled]);
        piece.truncate(end);
        Ok(())
    }

    /// Reads on into a buffer of which so much is `filled`, and returns how much then is. The bytes
    /// of an earlier piece are written over, which saves zeroing them.
    fn fill(&mut self, buffer: &mut Vec<u8>, mut filled: usize) -> Result<usize> {
        buffer.resize(filled + PIECE as usize, 0);
        while !self.has_ended && filled < buffer.len() {
            match self.reader.read(&mut buffer[filled..]) {
                Ok(length) => (filled, self.has_ended) = (filled + length, length == 0),
                Err(why) if why.kind() == std::io::ErrorKind::Interrupted => {}
                Err(why) => return Err(Error::new(&self.name, why)),
            }
        }
        Ok(filled)
    }
}

/// A piece as text; or the number of line breaks before its fault, and the cause.
pub(super) fn text_of(piece: &[u8]) -> Result<&str, (u32, String)> {
    // Only its first line can be longer than one read.
    if memchr2(b'\r', b'\n', piece).unwrap_or(piece.len()) > MAX_LINE {
        return Err((0, format!("a line is over the limit of {} MiB", MAX_LINE >> 20)));
    }
    utf8(piece)
}

fn utf8(bytes: &[u8]) -> Result<&str, (u32, String)> {
    let cause = || "this is not UTF-8 text; save it as UTF-8 (in Excel, \"CSV UTF-8\")".into();
    str::from_utf8(bytes).map_err(|error| (line_breaks(&bytes[..error.valid_up_to()]), cause()))
}

/// Bytes that start on this `line` of a file, as text.
pub(super) fn as_text<'a>(name: &str, bytes: &'a [u8], line: u32) -> Result<&'a str> {
    utf8(bytes).map_err(|(breaks, cause)| at_line(name, line + breaks, &cause))
}

pub(super) fn at_line(name: &str, line: u32, cause: &str) -> Error {
    Error::new(format!("{name}, line {line}"), cause)
}

/// Counts LF, CRLF and CR alike.
pub(super) fn line_breaks(text: &[u8]) -> u32 {
    memchr2_iter(b'\r', b'\n', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count() as u32
}
