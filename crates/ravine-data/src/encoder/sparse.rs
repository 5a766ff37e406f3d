//! Which columns of sparse rows are inputs.

use super::{Encoder, Input, MAX_VALUES};
use crate::{Error, Result, SparseRows};

/// Fewer empty columns than this cost less than a copy of the rows without them.
const FEW_EMPTY: usize = 10_000;
/// The most columns that a model's record lists.
const MOST_LISTED: usize = 1 << 22;

impl Encoder {
    /// Whether it was fitted on [`SparseRows`], whose values it leaves as they are.
    #[doc(hidden)]
    pub fn reads_sparse(&self) -> bool {
        matches!(self.0, Input::Sparse { .. } | Input::SomeSparse { .. })
    }

    /// Checks that it was fitted on rows of this kind.
    #[doc(hidden)]
    pub fn check_sparse(&self, rows: &SparseRows) -> Result<()> {
        let cause =
            || format!("it holds sparse rows, but the model was trained on {}", self.input_kind());
        if self.reads_sparse() { Ok(()) } else { Err(Error::new(&rows.source, cause())) }
    }

    /// An encoder of only the columns that some rows use, if most are empty, as with hashed
    /// features. Weights for the others would learn nothing, and take nearly all of the time.
    #[doc(hidden)]
    pub fn of_used_columns(all: &SparseRows, rows: &[u32]) -> Option<Self> {
        let most = all.columns.checked_sub(FEW_EMPTY + 1)?.min(all.columns / 2).min(MOST_LISTED);
        let columns = used(&[], all, rows, most).filter(|columns| !columns.is_empty())?;
        Some(Self(Input::SomeSparse { columns }))
    }

    /// The same encoder, but if it reads only some columns, also with those that these rows use.
    #[doc(hidden)]
    pub fn with_used_columns(&self, all: &SparseRows, rows: &[u32]) -> Self {
        let wider = self.used_columns().and_then(|own| used(own, all, rows, MOST_LISTED));
        wider.map_or_else(|| self.clone(), |columns| Self(Input::SomeSparse { columns }))
    }

    /// The column of each input, in rising order, if it reads only some columns of sparse rows.
    #[doc(hidden)]
    pub fn used_columns(&self) -> Option<&[u32]> {
        if let Input::SomeSparse { columns } = &self.0 { Some(columns) } else { None }
    }

    /// The index that the data has for an input of sparse rows, or else the input's own.
    #[doc(hidden)]
    pub fn index_of_input(&self, position: usize) -> usize {
        self.used_columns().map_or(position, |columns| columns[position] as usize)
    }
}

/// The `known` columns and those that some rows use, in order, unless they are over the `most`.
fn used(known: &[u32], all: &SparseRows, rows: &[u32], most: usize) -> Option<Vec<u32>> {
    let mut seen: foldhash::HashSet<u32> = known.iter().copied().collect();
    for row in rows.iter().map(|&row| row as usize) {
        seen.extend(&all.indices[all.starts[row]..all.starts[row + 1]]);
        if seen.len() > most {
            return None;
        }
    }
    let mut columns: Vec<u32> = seen.into_iter().collect();
    columns.sort_unstable();
    Some(columns)
}

pub(super) fn damage(columns: &[u32]) -> Option<&'static str> {
    let is_inside = columns.last().is_some_and(|&last| (last as usize) < MAX_VALUES);
    (!(is_inside && columns.is_sorted_by(|a, b| a < b))).then_some("list of columns")
}
