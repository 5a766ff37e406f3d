//! Training on a file that does not fit in memory.
//!
//! A sample of the file's blocks stands for it wherever all rows would be looked at: it fits the
//! encoder, gives the validation rows and is diagnosed. Only the steps of training see every row.

#[cfg(feature = "read")]
mod open;
mod windows;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Data, Result};
pub(crate) use windows::Windows;

type ReadRuns = dyn Fn(&[Range<usize>]) -> Result<Data> + Send + Sync;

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
}
