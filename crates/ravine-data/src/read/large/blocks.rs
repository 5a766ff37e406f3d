//! Reading any of a file's rows, which are found by its blocks.

use std::ops::Range;
use std::path::Path;

use xxhash_rust::xxh3::Xxh3;

use super::array::Mapped;
#[cfg(feature = "parquet")]
use super::columns::Columns;
use super::parts::Reader;
use super::places::Text;
use super::{BLOCK, Room};
use crate::read::totals::{self, Sum};
use crate::read::{Labelled, ReadOptions, Wanted};
use crate::{Error, Result, Source};

pub(super) type Look<'a, E> = &'a mut dyn FnMut(&Labelled, usize) -> Result<(), E>;

/// So many blocks are read at once to add them up.
const AT_ONCE: usize = 16;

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
    Text(Box<Text>),
    Array(Mapped),
    #[cfg(feature = "parquet")]
    Columns(Columns),
}

/// Some rows of a block, which has so many in all.
pub(super) struct Piece {
    pub block: usize,
    pub rows: Range<usize>,
    pub of: usize,
}

impl Blocks {
    /// Goes through the file once, in parts that fit in `room`, to check it and to find its blocks.
    /// `look` is shown each part, with the number of rows before it.
    ///
    /// Parquet `as_text` gets the blocks and the hash of its rows as CSV. That is slower, and only
    /// for resuming a run that version 0.1 began.
    pub fn open<E: From<Error>>(
        path: &Path,
        (options, wanted): (&ReadOptions, Wanted),
        room: Room,
        #[cfg_attr(not(feature = "parquet"), expect(unused, reason = "it is about Parquet"))]
        as_text: bool,
        look: Look<E>,
    ) -> Result<Self, E> {
        match Reader::open(path, options, wanted)? {
            (Reader::Text(cutter), start) => {
                Text::blocks(*cutter, start.map(|start| (path, start)), options, room, look)
            }
            (Reader::Array(array), _) => Self::of_array(array, room, look),
            #[cfg(feature = "parquet")]
            (Reader::Parquet(rows), _) if as_text => {
                Text::blocks(super::text::Cutter::of_rows(*rows)?, None, options, room, look)
            }
            #[cfg(feature = "parquet")]
            (Reader::Parquet(rows), _) => Columns::blocks(*rows, room, look),
            (Reader::Whole(..), _) => {
                let cause = "only CSV, and Parquet and .npy files that are neither gzipped nor \
                             piped, can be read in blocks";
                Err(Error::new(path.display(), cause).into())
            }
        }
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

    /// Whether it is an `.npy` file.
    pub fn is_array(&self) -> bool {
        matches!(self.store, Store::Array(_))
    }

    /// Whether it would have other blocks as text.
    pub fn is_parquet(&self) -> bool {
        !matches!(self.store, Store::Text(_) | Store::Array(_))
    }

    /// These runs of rows, in this order. Whole blocks are the quickest.
    pub fn read(&self, runs: &[Range<usize>]) -> Result<Labelled> {
        let rows = runs.iter().cloned().flatten().map(|row| row as u32);
        let mut found: Labelled = match &self.store {
            Store::Array(array) => array.parse(&array.cut(runs)?, runs)?,
            Store::Text(text) => Source::Table(text.read(&self.pieces(runs))?).into(),
            #[cfg(feature = "parquet")]
            Store::Columns(columns) => {
                let mut table = columns.read(&self.pieces(runs))?;
                table.number_rows(rows.clone().map(|row| row + 1).collect());
                Source::Table(table).into()
            }
        };
        if let Source::Table(table) = &mut found.inputs {
            table.places = rows.collect();
        }
        Ok(found)
    }

    fn pieces(&self, runs: &[Range<usize>]) -> Vec<Piece> {
        let mut pieces = Vec::new();
        for mut run in runs.iter().cloned() {
            while !run.is_empty() {
                let block = self.starts.partition_point(|&start| start <= run.start) - 1;
                let (first, end) = (self.starts[block], self.starts[block + 1]);
                let rows = run.start - first..run.end.min(end) - first;
                pieces.push(Piece { block, rows, of: end - first });
                run.start = end;
            }
        }
        pieces
    }

    /// Refuses text whose last row holds the totals of all the others.
    pub fn check_end(&self) -> Result<()> {
        let Store::Text(text) = &self.store else { return Ok(()) };
        let read = |rows: Range<usize>| text.read(&self.pieces(&[rows]));
        let (last, step) = (self.rows() - 1, (AT_ONCE * BLOCK).div_ceil(self.row_bytes().max(1)));
        let end = read(last.saturating_sub(step)..last + 1)?;
        if last <= step || !totals::is_suspect(&end) {
            return Ok(());
        }
        let mut sums = vec![Sum::default(); end.columns().len()];
        for first in (0..last).step_by(step) {
            let part = read(first..last.min(first + step))?;
            for (sum, column) in sums.iter_mut().zip(part.columns()) {
                *sum = sum.and(column, 0..part.rows());
            }
        }
        totals::check_against(&end, |at| sums[at])
    }
}

pub(super) fn no_copy(name: &str, why: std::io::Error) -> Error {
    let folder = std::env::temp_dir();
    Error::new(name, format!("cannot copy it to {}: {why}; set TMPDIR", folder.display()))
}
