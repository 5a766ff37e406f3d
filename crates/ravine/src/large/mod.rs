//! Training on a file that does not fit in memory.
//!
//! A sample of the file's blocks stands for it wherever all rows would be looked at: it fits the
//! encoder, gives the validation rows and is diagnosed. Only the steps of training see every row.

#[cfg(feature = "read")]
mod open;
mod windows;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Data, Model, Result, Settings};
pub(crate) use windows::Windows;

type ReadRuns = dyn Fn(&[Range<usize>]) -> Result<Data> + Send + Sync;
type Reopen = dyn Fn() -> Result<(LargeData, Settings)> + Send + Sync;

/// A file of any size, to train a network on with [`Training::in_blocks`](crate::Training::in_blocks).
pub struct LargeData {
    sample: Data,
    /// The sample's rows in the file.
    sampled: Vec<Range<usize>>,
    /// Block `b` has the rows `starts[b]..starts[b + 1]`.
    starts: Vec<usize>,
    /// Reads some blocks, given their rows.
    read: Box<ReadRuns>,
    /// How many rows are read at once.
    window: usize,
    pub(crate) identity: Identity,
    /// Opens it again with the blocks that version 0.1 gave it, if those differ.
    as_text: Option<Box<Reopen>>,
}

/// What a resumed run needs to meet the same rows in the same order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub memory: usize,
    /// Of the whole file, and of its labels.
    pub hash: String,
}

impl LargeData {
    /// The number of rows in the file.
    pub fn rows(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    /// The rows that are kept in memory. They are spread evenly through the file.
    pub fn sample(&self) -> &Data {
        &self.sample
    }

    /// The same file in other blocks, with the settings to match, if a run can resume only on those.
    pub(crate) fn recut(
        &self,
        run: &Model,
        settings: &Settings,
    ) -> Result<Option<(Self, Settings)>> {
        let differs =
            |saved: &&Identity| saved.memory == self.identity.memory && **saved != self.identity;
        let Some(open) = run.file().filter(differs).and(self.as_text.as_ref()) else {
            return Ok(None);
        };
        let (data, Settings { valid, .. }) = open()?;
        Ok(Some((data, Settings { valid, ..settings.clone() })))
    }
}
