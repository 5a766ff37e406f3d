//! Files that hold their labels beside their inputs, and not as a column of them.

use std::path::Path;

use super::{ReadOptions, load, numpy, parse_unpacked, series, unpack};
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
    let (name, bytes) = load(path.as_ref())?;
    let bytes = unpack(&name, bytes.into())?;
    let found = parse(&name, &bytes, wanted);
    found.unwrap_or_else(|| parse_unpacked(&name, bytes, options).map(Labelled::from))
}

/// The file's contents, if it is in one of these formats.
pub(super) fn parse(name: &str, bytes: &[u8], wanted: Wanted) -> Option<Result<Labelled>> {
    if bytes.starts_with(numpy::MAGIC) {
        return Some(numpy::parse_array(name, bytes, wanted));
    } else if numpy::is_archive(bytes) {
        return Some(numpy::parse_archive(name, bytes, wanted));
    }
    let opening = bytes[..bytes.len().min(1 << 20)].utf8_chunks().next()?.valid();
    let may_be_ucr = wanted.sequences || series::has_ucr_name(name);
    let parse = match series::is_ts(opening) {
        true => series::parse_ts,
        false if may_be_ucr && series::is_ucr(opening) => series::parse_ucr,
        false => return None,
    };
    Some(super::as_text(name, bytes).and_then(|text| parse(name, text)))
}
