//! Reading any of a file's blocks of rows.

use std::fs::File;
use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use super::array::Mapped;
use super::parts::Reader;
use super::text::Cutter;
use super::{BLOCK, Room};
use crate::read::layout::Layout;
use crate::read::rows::Block;
use crate::read::stored::Stored;
use crate::read::{Labelled, ReadOptions, Wanted, delimited};
use crate::{Error, Result, Source};

pub(super) type Look<'a, E> = &'a mut dyn FnMut(&Labelled, usize) -> Result<(), E>;

/// A CSV, Parquet or `.npy` file of any size, as blocks of about 32 KiB.
///
/// An array is memory-mapped, and plain text is read where it lies. Text that is packed, piped or
/// in UTF-16, and Parquet, are first written out to a temporary file, as they cannot be read from
/// the middle.
pub struct Blocks {
    pub(super) store: Store,
    /// Block `b` has the rows `starts[b]..starts[b + 1]`.
    pub(super) starts: Vec<usize>,
    pub(super) bytes: u64,
    pub(super) hash: u64,
}

pub(super) enum Store {
    Text(Text),
    Array(Mapped),
    #[cfg(feature = "parquet")]
    Columns(super::columns::Columns),
}

pub(super) struct Text {
    name: String,
    layout: Layout,
    options: ReadOptions,
    file: Stored,
    /// Each block's bytes in the file, and its first line.
    places: Vec<(Range<u64>, u32)>,
    /// Whether its lines stand for the rows of another format.
    has_rows: bool,
}

impl Blocks {
    /// Goes through the file once, in parts that fit in `room`, to check it and to find its blocks.
    /// `look` is shown each part, with the number of rows before it.
    pub fn open<E: From<Error>>(
        path: &Path,
        options: &ReadOptions,
        wanted: Wanted,
        room: Room,
        look: Look<E>,
    ) -> Result<Self, E> {
        match Reader::open(path, options, wanted)? {
            (Reader::Text(cutter), start) => {
                Self::of_text(*cutter, start.map(|start| (path, start)), options, room, look)
            }
            (Reader::Array(array), _) => Self::of_array(array, room, look),
            #[cfg(feature = "parquet")]
            (Reader::Parquet(rows), _) => super::columns::Columns::blocks(*rows, room, look),
            (Reader::Whole(..), _) => {
                let cause = "only CSV, and Parquet and .npy files that are neither gzipped nor \
                             piped, can be read in blocks";
                Err(Error::new(path.display(), cause).into())
            }
        }
    }

    /// Like [`open`](Self::open), but a Parquet file gets the blocks and the hash of its rows as
    /// CSV. That is slower, and only for resuming a run that version 0.1 began.
    pub fn open_as_text<E: From<Error>>(
        path: &Path,
        options: &ReadOptions,
        wanted: Wanted,
        room: Room,
        look: Look<E>,
    ) -> Result<Self, E> {
        #[cfg(feature = "parquet")]
        if let (Reader::Parquet(rows), _) = Reader::open(path, options, wanted)? {
            let name = rows.schema.name.clone();
            let (names, lines) = rows.into_lines();
            let lines = crate::read::input::Input::with_head(&name, lines)?;
            return Self::of_text(Cutter::of_rows(lines, names)?, None, options, room, look);
        }
        Self::open(path, options, wanted, room, look)
    }

    /// Whether [`open_as_text`](Self::open_as_text) would give other blocks.
    pub fn is_parquet(&self) -> bool {
        !matches!(self.store, Store::Text(_) | Store::Array(_))
    }

    fn of_array<E: From<Error>>(array: Mapped, room: Room, look: Look<E>) -> Result<Self, E> {
        let (rows, part, mut hash) = (array.rows(), room.rows(array.row_bytes()), Xxh3::new());
        for first in (0..rows).step_by(part) {
            let run = first..rows.min(first + part);
            let runs = std::slice::from_ref(&run);
            let bytes = array.cut(runs)?;
            hash.update(&bytes);
            look(&array.parse(&bytes, runs)?, first)?;
        }
        let starts = (0..rows).step_by(BLOCK.div_ceil(array.row_bytes())).chain([rows]).collect();
        let bytes = (rows * array.row_bytes()) as u64;
        Ok(Self { store: Store::Array(array), starts, bytes, hash: hash.digest() })
    }

    /// The text is copied unless it is known in which file it `lies`, and after how many bytes.
    fn of_text<E: From<Error>>(
        mut cutter: Cutter,
        lies: Option<(&Path, u64)>,
        options: &ReadOptions,
        room: Room,
        look: Look<E>,
    ) -> Result<Self, E> {
        let failed = |why| no_copy(&cutter.name, why);
        let file = lies.map_or_else(tempfile::tempfile, |(path, _)| File::open(path));
        let mut file = file.map_err(failed)?;
        let mut text = Text {
            file: Stored::of_file(file.try_clone().map_err(failed)?, 0),
            name: cutter.name.clone(),
            layout: cutter.layout.clone(),
            options: options.clone(),
            places: Vec::new(),
            has_rows: cutter.has_rows,
        };
        let (mut starts, mut hash) = (vec![0], Xxh3::new());
        let mut end = lies.map_or(0, |(_, start)| start + cutter.offset);
        while let blocks = cutter.take(room)?
            && !blocks.is_empty()
        {
            let first = text.places.len();
            for Block { bytes, line, .. } in &blocks {
                if lies.is_none() {
                    file.write_all(bytes).map_err(|why| no_copy(&text.name, why))?;
                }
                hash.update(bytes);
                text.places.push((end..end + bytes.len() as u64, *line));
                end += bytes.len() as u64;
            }
            let (part, before) = (text.parse(blocks)?, starts[first]);
            let lines = part.as_ref().map_or(&[][..], |table| &table.lines);
            let later = text.places[first + 1..].iter();
            let ends = later.map(|(_, next)| lines.partition_point(|line| line < next));
            starts.extend(ends.chain([lines.len()]).map(|rows| before + rows));
            part.map_or(Ok(()), |table| look(&Source::Table(table).into(), before))?;
        }
        if starts.last() == Some(&0) {
            return Err(delimited::no_rows(&text.name).into());
        }
        text.file.length = end;
        Ok(Self { store: Store::Text(text), starts, bytes: cutter.offset, hash: hash.digest() })
    }

    /// Block `b` has the rows `starts[b]..starts[b + 1]`, which may be none.
    pub fn starts(&self) -> &[usize] {
        &self.starts
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// The bytes of an average row.
    pub fn row_bytes(&self) -> usize {
        (self.bytes / self.rows() as u64) as usize
    }

    /// A number that tells its contents from another file's, if both were opened with one `Room`.
    pub fn hash(&self) -> u64 {
        self.hash
    }

    /// Whether it can [`read`](Self::read) any runs of rows, and not only whole blocks.
    pub fn is_array(&self) -> bool {
        matches!(self.store, Store::Array(_))
    }

    /// These runs of rows, in this order. Each must be one block's, unless the file is an array.
    pub fn read(&self, runs: &[Range<usize>]) -> Result<Labelled> {
        let block =
            |run: &Range<usize>| self.starts.partition_point(|&start| start <= run.start) - 1;
        let blocks = runs.iter().filter(|run| !run.is_empty()).map(|run| (block(run), run));
        let text = match &self.store {
            Store::Text(text) => text,
            Store::Array(array) => return array.parse(&array.cut(runs)?, runs),
            #[cfg(feature = "parquet")]
            Store::Columns(columns) => {
                return Ok(Source::Table(columns.read(&blocks.collect::<Vec<_>>())?).into());
            }
        };
        let blocks = blocks.map(|(block, _)| text.block(block));
        let blocks =
            blocks.collect::<io::Result<_>>().map_err(|why| Error::new(&text.name, why))?;
        let table = text.parse(blocks)?.filter(|it| it.rows() == runs.iter().map(Range::len).sum());
        let changed = || Error::new(&text.name, "it was changed while it was being read");
        Ok(Source::Table(table.ok_or_else(changed)?).into())
    }
}

impl Text {
    fn block(&self, index: usize) -> io::Result<Block> {
        let (ref place, line) = self.places[index];
        let bytes = self.file.stretch(place.start, (place.end - place.start) as usize)?;
        Ok(Block { bytes, line, is_last: index + 1 == self.places.len() })
    }

    fn parse(&self, blocks: Vec<Block>) -> Result<Option<crate::Table>> {
        let mut part = delimited::of_blocks(&self.name, &self.layout, blocks, &self.options)?;
        if let Some(table) = part.as_mut().filter(|_| self.has_rows) {
            table.number_rows(table.lines.clone());
        }
        Ok(part)
    }
}

pub(super) fn no_copy(name: &str, why: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::new(name, format!("cannot copy it to {}: {why}; set TMPDIR", folder.display()))
}
