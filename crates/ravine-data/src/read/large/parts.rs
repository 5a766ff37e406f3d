//! Reading a file in order, a part at a time.

use std::collections::VecDeque;
use std::path::Path;

use super::Room;
use super::array::Mapped;
use super::text::Cutter;
use crate::read::format::Format;
use crate::read::input::Input;
use crate::read::{Labelled, ReadOptions, Wanted, delimited, labelled};
use crate::{Result, Source, Table};

/// The rows of a file, in parts that each fit in some [`Room`]. CSV, Parquet and `.npy` files may
/// be of any size, and CSV may come from a pipe. Any other file is one part.
pub struct Parts {
    reader: Reader,
    options: ReadOptions,
    room: Room,
    /// How many rows it has given.
    rows: usize,
    /// Parts of text that it has read, and how many of them can be given. The others end in blank
    /// rows, which count only if a row follows.
    held: VecDeque<Table>,
    ready: usize,
}

pub(super) enum Reader {
    Text(Box<Cutter>),
    Array(Mapped),
    #[cfg(feature = "parquet")]
    Parquet(Box<crate::read::parquet::Rows>),
    Whole(Option<Input<'static>>, Wanted),
}

impl Reader {
    /// Also tells how many bytes come before a text, if it lies in its file as it is read.
    pub fn open(path: &Path, options: &ReadOptions, wanted: Wanted) -> Result<(Self, Option<u64>)> {
        let input = Input::open_any_size(path)?;
        let start = match input.head[..] {
            _ if input.file.is_none() => None,
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => None,
            [0xef, 0xbb, 0xbf, ..] => Some(3),
            _ => Some(0),
        };
        let reader = match Format::of(&input, wanted) {
            Format::Delimited => Self::Text(Cutter::new(input, options)?.into()),
            Format::Npy if input.file.is_some() => Self::Array(Mapped::open(path, wanted)?),
            #[cfg(feature = "parquet")]
            Format::Parquet if input.file.is_some() => {
                Self::Parquet(crate::read::parquet::Rows::open(input, options)?.into())
            }
            _ => Self::Whole(Some(input), wanted),
        };
        Ok((reader, start))
    }
}

impl Parts {
    /// Opens a file, as [`read_labelled`](crate::read_labelled) would.
    pub fn open(path: &Path, options: &ReadOptions, wanted: Wanted, room: Room) -> Result<Self> {
        let (reader, _) = Reader::open(path, options, wanted)?;
        Ok(Self {
            reader,
            options: options.clone(),
            room,
            rows: 0,
            held: VecDeque::new(),
            ready: 0,
        })
    }

    fn read(&mut self) -> Result<Option<Labelled>> {
        let table = |table| Some(Source::Table(table).into());
        let Self { reader, options, room, rows, held, ready } = self;
        Ok(match reader {
            Reader::Text(cutter) => {
                while *ready == 0 {
                    let blocks = cutter.take(*room)?;
                    if blocks.is_empty() {
                        return match held.drain(..).next() {
                            None if *rows == 0 => Err(delimited::no_rows(&cutter.name)),
                            last => Ok(last.and_then(|it| trimmed(it, *rows == 0)).and_then(table)),
                        };
                    }
                    let part = delimited::of_blocks(&cutter.name, &cutter.layout, blocks, options)?;
                    let Some(part) = part else { continue };
                    match if cutter.layout.keeps_blank_rows { filled(&part) } else { part.rows() } {
                        0 => {}
                        filled => *ready = held.len() + usize::from(filled == part.rows()),
                    }
                    held.push_back(part);
                }
                *ready -= 1;
                held.pop_front().and_then(table)
            }
            Reader::Array(array) => {
                let run = *rows..array.rows().min(*rows + room.rows(array.row_bytes()));
                let runs = std::slice::from_ref(&run);
                (!run.is_empty()).then(|| array.parse(&array.cut(runs)?, runs)).transpose()?
            }
            #[cfg(feature = "parquet")]
            Reader::Parquet(rows) => match rows.next(*room)? {
                Some(batch) => table(batch.table(&rows.schema)?),
                None => None,
            },
            Reader::Whole(input, wanted) => {
                let whole = |input: Input| labelled::parse(input.limited()?, options, *wanted);
                input.take().map(whole).transpose()?
            }
        })
    }
}

/// The number of rows, up to the last that is not blank.
fn filled(table: &Table) -> usize {
    let is_filled = |row| table.columns().iter().any(|column| !column.cell(row).is_empty());
    (0..table.rows()).rposition(is_filled).map_or(0, |last| last + 1)
}

/// A file's last part without the blank rows at its end. Its only part keeps a row.
fn trimmed(mut table: Table, is_only: bool) -> Option<Table> {
    let rows = filled(&table).max(is_only.into());
    table.columns.iter_mut().for_each(|column| column.truncate(rows));
    (rows > 0).then_some(table)
}

impl Iterator for Parts {
    type Item = Result<Labelled>;

    fn next(&mut self) -> Option<Self::Item> {
        let part = self.read().transpose()?;
        match &part {
            Ok(part) => self.rows += part.inputs.rows(),
            Err(_) => self.reader = Reader::Whole(None, Wanted::default()),
        }
        Some(part)
    }
}
