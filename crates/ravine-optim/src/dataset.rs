//! Rows of data, in some order, cut into batches.

use rand::{Rng, SeedableRng};
use ravine_graph::{Array, Random};

use crate::{Error, Ragged, Result, SparseRows};

/// Arrays with equally many rows, such as inputs, targets and weights.
#[derive(Clone, Debug, Default)]
pub struct Dataset<'a> {
    fields: Vec<Field<'a>>,
    rows: usize,
}

/// One array of a [`Dataset`].
#[derive(Clone, Debug)]
pub enum Field<'a> {
    /// Every element is stored.
    Dense(Array<'a>),
    /// Only the elements that are not zero are stored.
    Sparse(SparseRows<'a>),
    /// Each row is a sequence of its own length.
    Ragged(Ragged<'a>),
}

/// Some rows of a [`Dataset`], in some order.
#[derive(Clone, Debug)]
pub struct Rows<'a> {
    data: &'a Dataset<'a>,
    order: Vec<u32>,
}

/// The rows of one step. They are copied only when the step runs.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    pub(crate) fields: &'a [Field<'a>],
    pub(crate) rows: &'a [u32],
}

impl<'a> From<Array<'a>> for Field<'a> {
    fn from(array: Array<'a>) -> Self {
        Self::Dense(array)
    }
}

impl<'a> From<SparseRows<'a>> for Field<'a> {
    fn from(matrix: SparseRows<'a>) -> Self {
        Self::Sparse(matrix)
    }
}

impl<'a> From<Ragged<'a>> for Field<'a> {
    fn from(sequences: Ragged<'a>) -> Self {
        Self::Ragged(sequences)
    }
}

impl Field<'_> {
    /// The same rows, without a copy.
    #[doc(hidden)]
    pub fn borrowed(&self) -> Field<'_> {
        match self {
            Self::Dense(array) => Field::Dense(array.borrowed()),
            Self::Sparse(matrix) => Field::Sparse(matrix.borrowed()),
            Self::Ragged(sequences) => Field::Ragged(sequences.borrowed()),
        }
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        match self {
            Self::Dense(array) => array.rows(),
            Self::Sparse(matrix) => matrix.rows(),
            Self::Ragged(sequences) => sequences.rows(),
        }
    }
}

impl<'a> Dataset<'a> {
    /// Joins arrays. A loss gets a batch of each, in this order.
    pub fn new(fields: impl IntoIterator<Item = impl Into<Field<'a>>>) -> Result<Self> {
        let fields: Vec<Field> = fields.into_iter().map(Into::into).collect();
        let counts: Vec<usize> = fields.iter().map(Field::rows).collect();
        let rows = counts.first().copied().unwrap_or(0);
        if counts.iter().any(|&count| count != rows) {
            return Err(Error::input(format!("a data set's arrays differ in rows: {counts:?}")));
        }
        if u32::try_from(rows).is_err() {
            return Err(Error::input(format!("{rows} rows are over the limit of 2^32 - 1")));
        }
        Ok(Self { fields, rows })
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Its arrays.
    pub fn fields(&self) -> &[Field<'a>] {
        &self.fields
    }

    /// Every row, in order.
    pub fn all(&self) -> Rows<'_> {
        Rows { data: self, order: (0..self.rows as u32).collect() }
    }

    /// Every row, in the random order of this seed.
    pub fn shuffled(&self, seed: u64) -> Rows<'_> {
        self.all().shuffled(seed)
    }

    /// These rows, in this order.
    pub fn select(&self, order: impl Into<Vec<u32>>) -> Result<Rows<'_>> {
        let order = order.into();
        match order.iter().find(|&&row| row as usize >= self.rows) {
            Some(row) => Err(Error::input(format!("row {row} is not below {}", self.rows))),
            None => Ok(Rows { data: self, order }),
        }
    }
}

impl<'a> Rows<'a> {
    /// The data set that they belong to.
    pub fn data(&self) -> &'a Dataset<'a> {
        self.data
    }

    /// Their positions in it.
    pub fn positions(&self) -> &[u32] {
        &self.order
    }

    /// The same rows, in the random order of this seed.
    pub fn shuffled(mut self, seed: u64) -> Self {
        // `rand` may change its own shuffle, and a checkpoint must find the same order again.
        let mut random = Random::seed_from_u64(seed);
        for last in (1..self.order.len()).rev() {
            let other = (u128::from(random.next_u64()) * (last as u128 + 1)) >> 64;
            self.order.swap(last, other as usize);
        }
        self
    }

    /// Consecutive batches of `size` rows, or of one if `size` is 0. The last may be shorter.
    pub fn batches(&self, size: usize) -> impl ExactSizeIterator<Item = Batch<'_>> {
        self.order.chunks(size.max(1)).map(|rows| Batch { fields: &self.data.fields, rows })
    }

    /// Consecutive batches whose sizes are powers of two, up to `most`. However the count of rows
    /// varies between calls, only a few plans are then compiled.
    #[doc(hidden)]
    pub fn chunks(&self, most: usize) -> impl Iterator<Item = Batch<'_>> {
        let mut rest = &self.order[..];
        std::iter::from_fn(move || {
            let rows = rest.split_off(..1 << rest.len().min(most.max(1)).checked_ilog2()?)?;
            Some(Batch { fields: &self.data.fields, rows })
        })
    }
}

impl Batch<'_> {
    /// The batch for a loss that reads no data.
    pub const NONE: Self = Self { fields: &[], rows: &[] };

    /// Its rows' positions in the data set.
    pub fn positions(&self) -> &[u32] {
        self.rows
    }
}
