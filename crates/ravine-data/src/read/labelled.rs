//! Files that hold their labels beside their inputs, and not as a column of them.

use std::path::Path;

use super::{Input, ReadOptions, as_text, numpy, parse_plain, series};
use crate::{Result, Source, Table, Task};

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
}

/// What to take from a file that can be read in several ways.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted {
    /// An archive's test rows, if it has any.
    pub test: bool,
    /// Sequences of one channel, from a matrix or from a table with a label first and no header.
    pub sequences: bool,
    /// An array as a table of labels.
    pub labels: bool,
}

impl From<Source> for Labelled {
    fn from(inputs: Source) -> Self {
        Self { inputs, labels: None, task: None, has_test: false }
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
    let opening = input.opening();
    let may_be_ucr = wanted.sequences || series::has_ucr_name(&input.name);
    let parse: fn(&str, &[u8], Wanted) -> _ = if input.head.starts_with(numpy::MAGIC) {
        numpy::parse_array
    } else if numpy::is_archive(&input.head) {
        numpy::parse_archive
    } else if series::is_ts(opening) {
        |name, bytes, _| series::parse_ts(name, as_text(name, bytes, 1)?)
    } else if may_be_ucr && series::is_ucr(opening) {
        |name, bytes, _| series::parse_ucr(name, as_text(name, bytes, 1)?)
    } else {
        return parse_plain(input, options).map(Labelled::from);
    };
    let (name, bytes) = input.into_bytes()?;
    parse(&name, &bytes, wanted)
}
