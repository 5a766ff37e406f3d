//! Dense and sparse rows of `f32` or `f64`, borrowed or owned.

use std::borrow::Cow;
use std::ops::Range;

use ravine_kernels::Real;
use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{Error, Result};

/// A matrix's numbers. Slices and vectors of either type convert into it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Values<'a> {
    /// Single precision.
    F32(Cow<'a, [f32]>),
    /// Double precision.
    F64(Cow<'a, [f64]>),
}

macro_rules! values_from {
    ($($float:ty => $variant:ident),*) => {$(
        impl<'a> From<&'a [$float]> for Values<'a> {
            fn from(values: &'a [$float]) -> Self {
                Self::$variant(values.into())
            }
        }

        impl From<Vec<$float>> for Values<'_> {
            fn from(values: Vec<$float>) -> Self {
                Self::$variant(values.into())
            }
        }
    )*};
}
values_from!(f32 => F32, f64 => F64);

/// Evaluates `$body` on the slice inside some [`Values`], whichever its type.
macro_rules! typed {
    ($values:expr, $slice:ident => $body:expr) => {
        match $values {
            Values::F32($slice) => $body,
            Values::F64($slice) => $body,
        }
    };
}

pub(crate) use typed;

/// Rows of finite numbers, dense (row-major) or sparse (CSR).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Matrix<'a> {
    #[serde(skip_serializing)]
    rows: usize,
    columns: usize,
    values: Values<'a>,
    pattern: Option<Pattern<'a>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Pattern<'a> {
    starts: Cow<'a, [usize]>,
    indices: Cow<'a, [u32]>,
}

#[derive(Deserialize)]
struct Unchecked {
    columns: usize,
    values: Values<'static>,
    pattern: Option<Pattern<'static>>,
}

impl TryFrom<Unchecked> for Matrix<'_> {
    type Error = Error;

    fn try_from(Unchecked { columns, values, pattern }: Unchecked) -> Result<Self> {
        match pattern {
            Some(Pattern { starts, indices }) => Self::sparse(starts, indices, values, columns),
            None => Self::dense(values, columns),
        }
    }
}

/// Rows and columns are numbered in `u32`, and a few numbers are kept spare.
const MAX_SIDE: usize = 1 << 31;

impl<'a> Matrix<'a> {
    /// Rows of `columns` numbers each, one after the other.
    pub fn dense(values: impl Into<Values<'a>>, columns: usize) -> Result<Self> {
        let values = values.into();
        let len = typed!(&values, values => values.len());
        ensure!(columns > 0, "a dense matrix needs at least one column");
        ensure!(len % columns == 0, "{len} values do not make rows of {columns}");
        Self { rows: len / columns, columns, values, pattern: None }.checked()
    }

    /// Row `r` has the entries `starts[r]..starts[r + 1]`, whose indices rise strictly.
    pub fn sparse(
        starts: impl Into<Cow<'a, [usize]>>,
        indices: impl Into<Cow<'a, [u32]>>,
        values: impl Into<Values<'a>>,
        columns: usize,
    ) -> Result<Self> {
        let (starts, indices, values) = (starts.into(), indices.into(), values.into());
        let len = typed!(&values, values => values.len());
        ensure!(indices.len() == len, "there are {} indices for {len} values", indices.len());
        let spans_all = starts.first() == Some(&0) && starts.last() == Some(&len);
        ensure!(spans_all && starts.is_sorted(), "the rows' starts must rise from 0 to {len}");
        for (row, span) in starts.windows(2).enumerate() {
            let indices = &indices[span[0]..span[1]];
            let rising = indices.windows(2).fold(true, |all, pair| all & (pair[0] < pair[1]));
            ensure!(rising, "the indices of row {row} are repeated or out of order");
            let inside = indices.last().is_none_or(|&last| (last as usize) < columns);
            ensure!(inside, "row {row} has an index beyond the {columns} columns");
        }
        let rows = starts.len() - 1;
        Self { rows, columns, values, pattern: Some(Pattern { starts, indices }) }.checked()
    }

    fn checked(self) -> Result<Self> {
        let side = self.rows.max(self.columns);
        ensure!(side <= MAX_SIDE, "{side} rows or columns are over the limit of {MAX_SIDE}");
        // Folding, unlike searching, is vectorised.
        if typed!(&self.values, values => values.iter().fold(true, |all, x| all & x.is_finite())) {
            return Ok(self);
        }
        let (row, column, _) = self.largest();
        Err(Error::NotFinite { row, column })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The stored numbers.
    pub fn values(&self) -> &Values<'a> {
        &self.values
    }

    /// A sparse matrix's starts and indices.
    #[doc(hidden)]
    pub fn pattern(&self) -> Option<(&[usize], &[u32])> {
        self.pattern.as_ref().map(|pattern| (&*pattern.starts, &*pattern.indices))
    }

    /// A copy of the given rows, in the same form and type.
    ///
    /// # Panics
    /// If a row is out of range.
    pub fn select(&self, rows: &[usize]) -> Matrix<'static> {
        fn gather<T: Copy>(x: &Matrix, from: &[T], rows: &[usize]) -> Vec<T> {
            rows.iter().map(|&row| &from[x.span(row)]).collect::<Vec<_>>().concat()
        }
        let pattern = self.pattern.as_ref().map(|pattern| {
            let mut starts = vec![0];
            rows.iter()
                .for_each(|&row| starts.push(starts[starts.len() - 1] + self.span(row).len()));
            Pattern { starts: starts.into(), indices: gather(self, &pattern.indices, rows).into() }
        });
        let values = typed!(&self.values, values => gather(self, values, rows).into());
        Matrix { rows: rows.len(), columns: self.columns, values, pattern }
    }

    /// The gamma that scikit-learn calls `"scale"`: one over the columns times the variance of all
    /// cells together, or 1 if they do not vary.
    pub fn scale_gamma(&self) -> f64 {
        let cells = self.rows as f64 * self.columns as f64;
        let variance = typed!(&self.values, values => {
            let mean = values.iter().map(|x| x.to_f64()).sum::<f64>() / cells;
            let stored: f64 = values.iter().map(|x| (x.to_f64() - mean).powi(2)).sum();
            (stored + (cells - values.len() as f64) * mean * mean) / cells
        });
        let gamma = 1.0 / (self.columns as f64 * variance);
        if gamma.is_finite() { gamma } else { 1.0 }
    }

    /// The same matrix, borrowed.
    pub(crate) fn view(&self) -> Matrix<'_> {
        let borrow = |(starts, indices)| Pattern {
            starts: Cow::Borrowed(starts),
            indices: Cow::Borrowed(indices),
        };
        let values = typed!(&self.values, values => Values::from(&values[..]));
        Matrix {
            rows: self.rows,
            columns: self.columns,
            values,
            pattern: self.pattern().map(borrow),
        }
    }

    #[inline(always)]
    pub(crate) fn span(&self, row: usize) -> Range<usize> {
        match &self.pattern {
            Some(pattern) => pattern.starts[row]..pattern.starts[row + 1],
            None => row * self.columns..(row + 1) * self.columns,
        }
    }

    /// Calls `visit(column, value)` on each stored cell of a row.
    ///
    /// # Panics
    /// If the row is out of range.
    #[inline(always)]
    #[doc(hidden)]
    pub fn visit(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        let span = self.span(row);
        typed!(&self.values, values => {
            let values = values[span.clone()].iter().map(|x| x.to_f64());
            match &self.pattern {
                Some(pattern) => {
                    let cells = pattern.indices[span].iter().zip(values);
                    cells.for_each(|(&column, x)| visit(column as usize, x));
                }
                None => values.enumerate().for_each(|(column, x)| visit(column, x)),
            }
        })
    }

    /// One cell of a dense matrix.
    #[inline]
    pub(crate) fn at(&self, row: usize, column: usize) -> f64 {
        typed!(&self.values, values => values[row * self.columns + column].to_f64())
    }

    /// Writes a row out in full, cut or padded with zeros to the length of `out`.
    pub(crate) fn expand(&self, row: usize, out: &mut [f64]) {
        out.fill(0.0);
        self.visit(row, |column, x| out.get_mut(column).into_iter().for_each(|cell| *cell = x));
    }

    pub(crate) fn stored(&self, row: usize) -> usize {
        self.span(row).len()
    }

    /// Refuses rows that a model of this width cannot read. Sparse rows have no width of their own.
    pub(crate) fn check_width(&self, columns: usize) -> Result<()> {
        let fits = self.columns == columns || self.pattern.is_some();
        ensure!(fits, "the rows have {} columns, but the model takes {columns}", self.columns);
        Ok(())
    }

    pub(crate) fn nonzeros(&self, rows: Range<usize>) -> usize {
        let cells = |row| self.span(row);
        typed!(&self.values, values => {
            let count = |row| values[cells(row)].iter().map(|&x| u32::from(x != 0.0)).sum::<u32>();
            rows.map(|row| count(row) as usize).sum()
        })
    }

    /// The row, column and value of the first cell that is largest in size, NaN above all.
    pub(crate) fn largest(&self) -> (usize, usize, f64) {
        let mut largest = (0, 0, 0.0_f64);
        for row in 0..self.rows {
            self.visit(row, |column, x| {
                if x.abs().total_cmp(&largest.2.abs()).is_gt() {
                    largest = (row, column, x);
                }
            });
        }
        largest
    }

    pub(crate) fn overflow(&self) -> Error {
        let (_, column, value) = self.largest();
        Error::Overflow { column, value }
    }
}
