//! Reading a file in order, a part at a time.

use std::path::Path;

use super::Room;
use super::array::Mapped;
use super::text::Cutter;
use crate::read::format::Format;
use crate::read::input::Input;
use crate::read::{Labelled, ReadOptions, Wanted, delimited, labelled};
use crate::{Result, Source};

/// The rows of a file, in parts that each fit in some [`Room`]. CSV, Parquet and `.npy` files may
/// be of any size, and CSV may come from a pipe. Any other file is one part.
pub struct Parts {
    reader: Reader,
    options: ReadOptions,
    room: Room,
    /// How many rows it has given.
    rows: usize,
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
        Ok(Self { reader, options: options.clone(), room, rows: 0 })
    }

    fn read(&mut self) -> Result<Option<Labelled>> {
        let table = |table| Some(Source::Table(table).into());
        Ok(match &mut self.reader {
            Reader::Text(cutter) => loop {
                let blocks = cutter.take(self.room)?;
                let has_ended = blocks.is_empty();
                match delimited::of_blocks(&cutter.name, &cutter.layout, blocks, &self.options)? {
                    Some(part) => break table(part),
                    None if has_ended && self.rows == 0 => {
                        return Err(delimited::no_rows(&cutter.name));
                    }
                    None if has_ended => break None,
                    None => {}
                }
            },
            Reader::Array(array) => {
                let run =
                    self.rows..array.rows().min(self.rows + self.room.rows(array.row_bytes()));
                let runs = std::slice::from_ref(&run);
                (!run.is_empty()).then(|| array.parse(&array.cut(runs)?, runs)).transpose()?
            }
            #[cfg(feature = "parquet")]
            Reader::Parquet(rows) => match rows.next(self.room)? {
                Some(batch) => table(batch.table(&rows.schema)?),
                None => None,
            },
            Reader::Whole(input, wanted) => {
                let whole =
                    |input: Input| labelled::parse(input.limited()?, &self.options, *wanted);
                input.take().map(whole).transpose()?
            }
        })
    }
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
