//! Training on a file that does not fit in memory.
//!
//! A sample of the file's rows stands for it wherever all would be looked at: it fits the encoder,
//! gives the validation rows and is diagnosed. Only the steps of training see every row.

mod census;
#[cfg(feature = "read")]
mod open;
#[cfg(feature = "read")]
mod spread;
#[cfg(feature = "read")]
mod survey;
mod windows;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::settings::{ModelSpec, Split};
use crate::{Data, Error, Model, Result, Settings};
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
    read: Box<ReadRuns>,
    /// How many rows are read at once.
    window: usize,
    /// Whether some row has no target.
    has_gaps: bool,
    /// The place and the cause of what keeps any new run from starting on it.
    fault: Option<[String; 2]>,
    pub(crate) identity: Identity,
    /// Opens it as version 0.1 did, unless it was opened so.
    as_at_first: Option<Box<Reopen>>,
}

/// What a resumed run needs to meet the same rows in the same order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub memory: usize,
    /// Of the whole file, and of its labels.
    pub hash: String,
    #[serde(default)]
    edition: Edition,
}

/// The rules by which a file is sampled, cut and weighed. A run keeps those that it began with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Edition {
    /// Version 0.1's: a sample of whole blocks, which also gives the counts, and Parquet as text.
    #[default]
    First,
    Second,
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

    /// The same file by the rules of a run, with the settings to match, if those are other rules.
    pub(crate) fn recut(
        &self,
        run: &Model,
        settings: &Settings,
    ) -> Result<Option<(Self, Settings)>> {
        let is_earlier = run.file().is_some_and(|file| file.edition == Edition::First);
        let Some(open) = self.as_at_first.as_ref().filter(|_| is_earlier) else { return Ok(None) };
        let (data, Settings { valid, .. }) = open()?;
        Ok(Some((data, Settings { valid, ..settings.clone() })))
    }
}

/// Refuses settings that need all the rows at once, as far as they have been chosen.
fn check_settings(settings: &Settings) -> Result<()> {
    let whole = "it needs all the rows in memory, but these are read in blocks; train a network by \
                 a rule such as adam";
    let (name, cause) = if matches!(settings.model.as_deref(), Some(ModelSpec::Svm(_))) {
        ("model", whole)
    } else if settings.optimizer.as_ref().is_some_and(|optimizer| optimizer.solver.is_some()) {
        ("optimizer", whole)
    } else if matches!(settings.split.as_deref(), Some(Split::Group(_) | Split::Distinct))
        && settings.has_valid_share()
    {
        ("split", "data in blocks cannot be split by group or by copies; use --valid FILE")
    } else {
        return Ok(());
    };
    Err(Error::setting(name, cause))
}

impl Settings {
    /// Whether some of the training data validates, as it does by default.
    fn has_valid_share(&self) -> bool {
        use crate::settings::Valid::Share;
        self.valid.as_deref().is_none_or(|valid| matches!(valid, Share(share) if *share > 0.0))
    }
}
