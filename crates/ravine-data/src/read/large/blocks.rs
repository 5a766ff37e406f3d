//! Reading any of a file's blocks of rows.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use xxhash_rust::xxh3::Xxh3;

use super::array::Mapped;
use super::parts::Reader;
use super::text::Cutter;
use super::{BLOCK, Room};
use crate::read::layout::Layout;
use crate::read::rows::Block;
use crate::read::{Labelled, ReadOptions, Wanted, delimited};
use crate::{Error, Result, Source};

type Look<'a, E> = &'a mut dyn FnMut(&Labelled, usize) -> Result<(), E>;

/// A CSV, Parquet or `.npy` file of any size, as blocks of about 32 KiB.
///
/// An array is memory-mapped, and plain text is read where it lies. Text that is packed, piped or
/// in UTF-16, and Parquet, are first written out to a temporary file, as they cannot be read from
/// the middle.
pub struct Blocks {
    store: Store,
    /// Block `b` has the rows `starts[b]..starts[b + 1]`.
    starts: Vec<usize>,
    bytes: u64,
    hash: u64,
}

enum Store {
    Text(Text),
    Array(Mapped),
}

struct Text {
    name: String,
    layout: Layout,
    options: ReadOptions,
    file: Mutex<File>,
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
        let (cutter, start, has_rows) = match Reader::open(path, options, wanted)? {
            (Reader::Text(cutter), start) => (*cutter, start, false),
            (Reader::Array(array), _) => return Self::of_array(array, room, look),
            #[cfg(feature = "parquet")]
            (Reader::Parquet(rows), _) => {
                let (name, names) = (rows.name.clone(), rows.names());
                let text = crate::read::input::Input::with_head(&name, rows.into_text())?;
                (Cutter::of_rows(text, names)?, None, true)
            }
            (Reader::Whole(..), _) => {
                let cause = "only CSV, and Parquet and .npy files that are neither gzipped nor \
                             piped, can be read in blocks";
                return Err(Error::new(path.display(), cause).into());
            }
        };
        let file = if start.is_some() { File::open(path) } else { tempfile::tempfile() };
        let text = Text {
            file: file.map_err(|why| no_copy(&cutter.name, why))?.into(),
            name: cutter.name.clone(),
            layout: cutter.layout.clone(),
            options: options.clone(),
            places: Vec::new(),
            has_rows,
        };
        Self::of_text(text, cutter, start, room, look)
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

    /// The text is copied unless it is known where it `start`s in the file.
    fn of_text<E: From<Error>>(
        mut text: Text,
        mut cutter: Cutter,
        start: Option<u64>,
        room: Room,
        look: Look<E>,
    ) -> Result<Self, E> {
        let (mut starts, mut hash) = (vec![0], Xxh3::new());
        let mut end = start.map_or(0, |start| start + cutter.offset);
        while let blocks = cutter.take(room)?
            && !blocks.is_empty()
        {
            let (first, file) =
                (text.places.len(), text.file.get_mut().expect("it was never locked"));
            for Block { bytes, line, .. } in &blocks {
                if start.is_none() {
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
        let text = match &self.store {
            Store::Text(text) => text,
            Store::Array(array) => return array.parse(&array.cut(runs)?, runs),
        };
        let block =
            |run: &Range<usize>| self.starts.partition_point(|&start| start <= run.start) - 1;
        let blocks = runs.iter().filter(|run| !run.is_empty()).map(|run| text.block(block(run)));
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
        let mut bytes = vec![0; (place.end - place.start) as usize];
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(place.start))?;
        file.read_exact(&mut bytes)?;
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

fn no_copy(name: &str, why: io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::new(name, format!("cannot copy it to {}: {why}; set TMPDIR", folder.display()))
}
