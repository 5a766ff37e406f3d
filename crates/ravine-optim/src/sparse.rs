//! Sparse rows, and feeding them to a plan as a list of entries.

use std::borrow::Cow;
use std::ops::Range;

use ravine_graph::{Array, Runner, Tensor};

use crate::{Error, Result};

/// A matrix in compressed sparse row form. A dense layer reads it without making it dense.
#[derive(Clone, Debug)]
pub struct SparseRows<'a> {
    width: usize,
    starts: Cow<'a, [usize]>,
    columns: Cow<'a, [u32]>,
    values: Array<'a>,
}

impl<'a> SparseRows<'a> {
    /// How many of a plan's inputs it fills.
    pub(crate) const INPUTS: usize = 3;

    /// Row `r` has the entries `starts[r]..starts[r + 1]` of `columns` and of the vector `values`.
    pub fn new(
        width: usize,
        starts: impl Into<Cow<'a, [usize]>>,
        columns: impl Into<Cow<'a, [u32]>>,
        values: Array<'a>,
    ) -> Result<Self> {
        let (starts, columns) = (starts.into(), columns.into());
        let entries = columns.len();
        if !starts.is_sorted() || starts.last() != Some(&entries) || *values.shape() != [entries] {
            return Err(Error::input("a sparse matrix's rows, columns and values do not agree"));
        }
        if u32::try_from(entries).is_err() {
            return Err(Error::input(format!("{entries} entries are over the limit of 2^32 - 1")));
        }
        match columns.iter().copied().max().filter(|&column| column as usize >= width) {
            Some(column) => Err(Error::input(format!("column {column} is not below {width}"))),
            None => Ok(Self { width, starts, columns, values }),
        }
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// How many columns it has.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Where each row starts, each entry's column, and each entry's value.
    #[doc(hidden)]
    pub fn parts(&self) -> (&[usize], &[u32], &Array<'a>) {
        (&self.starts, &self.columns, &self.values)
    }

    /// The same matrix, without a copy.
    pub(crate) fn borrowed(&self) -> SparseRows<'_> {
        let (starts, columns, values) = self.parts();
        let (starts, columns, values) = (starts.into(), columns.into(), values.borrowed());
        SparseRows { width: self.width, starts, columns, values }
    }

    /// The entries of these rows, rounded up to one of four sizes in each octave to share plans.
    pub(crate) fn room_for(&self, rows: &[u32]) -> usize {
        let entries = rows.iter().map(|&row| self.entries(row).len()).sum::<usize>().max(32);
        entries.next_multiple_of(1 << (entries.ilog2() - 2))
    }

    /// Traces inputs with room for this many entries, and the matrix that they stand for.
    pub(crate) fn input(shape: [usize; 2], room: usize) -> Tensor {
        let (row, column) = (Tensor::index_input([room]), Tensor::index_input([room]));
        Tensor::sparse(shape, row, column, Tensor::input([room]))
    }

    /// Fills the inputs from `first` on. The room that is left over holds zeros.
    pub(crate) fn feed(&self, rows: &[u32], runner: &mut Runner, first: usize, at: &mut Vec<u32>) {
        at.clear();
        at.extend(rows.iter().flat_map(|&row| self.entries(row)).map(|entry| entry as u32));
        let owners =
            (0..).zip(rows).flat_map(|(owner, &row)| self.entries(row).map(move |_| owner));
        let columns = at.iter().map(|&entry| self.columns[entry as usize]);
        runner.input(first).assign_indices(owners);
        runner.input(first + 1).assign_indices(columns);
        runner.input(first + 2).assign(std::iter::repeat(0.0));
        self.values.gather(at, runner.input(first + 2));
    }

    fn entries(&self, row: u32) -> Range<usize> {
        self.starts[row as usize]..self.starts[row as usize + 1]
    }
}
