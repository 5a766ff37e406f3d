//! Files that hold their labels beside their inputs, and not as a column of them.

use std::path::Path;

use super::ucr::{self, Lead};
use super::{Input, ReadOptions, numpy, parse_plain, series};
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
    let opening = series::decoded(&input.head);
    let lead = (wanted.sequences || ucr::is_named(&input.name)).then(|| ucr::lead(&opening));
    let parse: fn(&str, &[u8], Wanted) -> _ = match lead.flatten() {
        _ if input.head.starts_with(numpy::MAGIC) => numpy::parse_array,
        _ if numpy::is_archive(&input.head) => numpy::parse_archive,
        _ if series::is_ts(&opening) => |name, bytes, _| series::parse_ts(name, bytes),
        Some(Lead::Class) => |name, bytes, _| ucr::parse(name, bytes, Lead::Class),
        Some(Lead::Step) if wanted.sequences && wanted.test => {
            |name, bytes, _| ucr::parse(name, bytes, Lead::Step)
        }
        _ => return parse_plain(input, options).map(Labelled::from),
    };
    let (name, bytes) = input.into_bytes()?;
    parse(&name, &bytes, wanted)
}
