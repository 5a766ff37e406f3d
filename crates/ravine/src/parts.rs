//! Data to predict, a part at a time.

use std::path::{Path, PathBuf};

use crate::coding::Coding;
use crate::data::{Habits, Labelled, Parts, Room, Source, with_threads};
use crate::predictions::width_of;
use crate::{Data, Model, Result};

/// The memory for one part.
const PART: usize = 32 << 20;

impl Model {
    /// What [`read`](Self::read) gives, in parts of some thousands of rows, so that a CSV, Parquet or
    /// `.npy` file of any size can be predicted in little memory. Other data is one part.
    pub fn read_in_parts(
        &self,
        path: impl AsRef<Path>,
    ) -> Result<impl Iterator<Item = Result<Data>>> {
        let (coding, path, threads) = (&self.coding, path.as_ref(), Some(self.threads));
        let mut whole = with_threads(threads, || coding.folder(path, None, true))?;
        let parts = whole.is_none().then(|| with_threads(threads, || coding.parts(path)));
        let mut parts = parts.transpose()?;
        let mut reading =
            Reading { coding, path: path.into(), habits: Habits::default(), knows_all: false };
        Ok(std::iter::from_fn(move || match &mut parts {
            None => whole.take().map(Ok),
            Some(parts) => with_threads(threads, || {
                let part = parts.next()?;
                Some(part.map_err(Into::into).and_then(|part| reading.settled(part)))
            }),
        }))
    }
}

impl Coding {
    fn parts(&self, path: &Path) -> Result<Parts> {
        let (options, wanted) = self.hints();
        let each_row = 8 * (self.encoder.width() + width_of(&self.target));
        Ok(Parts::open(path, &options, wanted, Room { bytes: PART, each_row })?)
    }
}

/// What is known of how a file writes its numbers and dates.
struct Reading<'a> {
    coding: &'a Coding,
    path: PathBuf,
    habits: Habits,
    /// Whether those are from all of its rows.
    knows_all: bool,
}

impl Reading<'_> {
    /// The next part. If it leaves a cell such as `01/02/2024` in doubt, the whole file is first
    /// looked through, unless it is a pipe.
    fn settled(&mut self, mut part: Labelled) -> Result<Data> {
        let Self { coding, path, habits, knows_all } = self;
        if let Source::Table(table) = &mut part.inputs {
            if !*knows_all {
                habits.learn(table);
                habits.apply(table);
                coding.encoder.align(table)?;
                *knows_all = habits.guess(table, &coding.encoder)? && path.is_file();
                // A bad row ends this look, and is reported when its turn comes.
                let all = knows_all.then(|| coding.parts(path)).transpose()?;
                for other in all.into_iter().flatten().map_while(|other| other.ok()) {
                    if let Source::Table(other) = &other.inputs {
                        habits.learn(other);
                    }
                }
            }
            habits.apply(table);
        }
        coding.aligned(part, None)
    }
}
