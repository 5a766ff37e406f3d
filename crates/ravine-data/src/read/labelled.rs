//! Files that hold their labels beside their inputs, and not as a column of them.

use std::path::Path;

use super::format::Format;
use super::{Input, ReadOptions, delimited, idx, numpy, series, sparse, ucr};
use crate::{Error, Result, Source, Table, Task};

/// What a file holds.
#[derive(Clone, Debug)]
pub struct Labelled {
    /// The inputs.
    pub inputs: Source,
    /// Their labels, if the format keeps any apart from the inputs.
    pub labels: Option<Table>,
    /// The task that the format says the labels set.
    pub task: Option<Task>,
    /// Whether the file also has test rows, which [`Wanted::test`] reads.
    pub has_test: bool,
    /// Whether it also has validation rows, which [`Wanted::valid`] reads.
    pub has_valid: bool,
}

/// What to take from a file that can be read in several ways.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// An archive's test rows, if it has any.
    pub test: bool,
    /// An archive's validation rows, if it has more than one set of rows.
    pub valid: bool,
    /// Sequences of one channel, from a matrix or from a table with a class first and no header.
    /// Test rows may lack the class.
    pub sequences: bool,
    /// An array as a table of labels.
    pub labels: bool,
}

impl From<Source> for Labelled {
    fn from(inputs: Source) -> Self {
        Self { inputs, labels: None, task: None, has_test: false, has_valid: false }
    }
}

/// Like [`read`](super::read), but keeps the labels of `.ts`, UCR and `.npz` files.
pub fn read_labelled(
    path: impl AsRef<Path>,
    options: &ReadOptions,
    wanted: Wanted,
) -> Result<Labelled> {
    parse(Input::open(path.as_ref())?, options, wanted)
}

pub(super) fn parse(input: Input, options: &ReadOptions, wanted: Wanted) -> Result<Labelled> {
    let table = |table| Source::Table(table).into();
    let whole = |input: Input, parse: &dyn Fn(&str, Vec<u8>) -> Result<Labelled>| {
        input.into_bytes().and_then(|(name, bytes)| parse(&name, bytes))
    };
    match Format::of(&input, wanted) {
        Format::Npy => input.into_stored().and_then(|(name, file)| {
            numpy::parse_array(&name, file.clone(), file.length as usize, wanted)
        }),
        Format::Npz => {
            input.into_stored().and_then(|(name, file)| numpy::parse_archive(&name, file, wanted))
        }
        Format::Ts => whole(input, &|name, bytes| series::parse_ts(name, &bytes)),
        Format::Ucr(lead) => whole(input, &|name, bytes| ucr::parse(name, &bytes, lead)),
        Format::Idx => whole(input, &|name, bytes| idx::parse(name, bytes).map(Labelled::from)),
        #[cfg(feature = "parquet")]
        Format::Parquet => super::parquet::parse(input, options).map(table),
        #[cfg(feature = "xlsx")]
        Format::Xlsx => {
            let sheet = input.sheet.clone();
            whole(input, &|name, bytes| {
                super::xlsx::parse(name, &bytes, sheet.clone(), options).map(table)
            })
        }
        Format::Libsvm => sparse(input).map(|rows| Source::Sparse(rows).into()),
        Format::Delimited => delimited::parse(input, options).map(table),
        Format::Foreign(cause) => Err(Error::new(input.name, cause)),
    }
}
