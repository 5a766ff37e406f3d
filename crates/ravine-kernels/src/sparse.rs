//! The product of a list of entries with a dense matrix.

use std::ops::Range;
use std::{fmt, slice};

use fearless_simd::Simd;

use crate::{Place, Real, Spaces};

/// `out[rows[e]] += values[e] * dense[columns[e]]` for each entry `e`, starting from zeros.
///
/// Gathering rows and scattering them are the cases with one entry for each row. An entry whose
/// row or column is out of range is skipped.
#[derive(Clone, Debug)]
pub struct Sparse {
    /// How many entries there are.
    pub entries: usize,
    /// The rows of `out`.
    pub height: usize,
    /// The rows of `dense`.
    pub depth: usize,
    /// The columns of both.
    pub width: usize,
    /// The entries' row indices, column indices and values, then `dense`; all contiguous.
    pub inputs: [Place; 4],
    /// The contiguous result.
    pub out: Place,
}

impl Sparse {
    pub(crate) fn cost(&self) -> usize {
        (self.entries + self.height) * (6 * self.width + 64)
    }

    /// # Safety
    /// As for [`crate::Kernel::run`].
    #[inline(always)]
    pub(crate) unsafe fn run<S: Simd, T: Real>(
        &self,
        _: S,
        share: &Range<usize>,
        spaces: Spaces<'_, T>,
    ) {
        let [rows, columns, values, dense] = self.inputs.map(|place| spaces.at(place));
        let start_of = |row: usize| row * self.width + share.start;
        // SAFETY: rows are checked against the matrices' heights, and the share is this part's own.
        unsafe {
            let out = |row| {
                slice::from_raw_parts_mut(spaces.at(self.out).add(start_of(row)), share.len())
            };
            (0..self.height).for_each(|row| out(row).fill(T::ZERO));
            for entry in 0..self.entries {
                let row = rows.add(entry).read().to_index() as usize;
                let column = columns.add(entry).read().to_index() as usize;
                if row < self.height && column < self.depth {
                    let from = slice::from_raw_parts(dense.add(start_of(column)), share.len());
                    let value = values.add(entry).read();
                    out(row).iter_mut().zip(from).for_each(|(sum, &x)| *sum += value * x);
                }
            }
        }
    }
}

impl fmt::Display for Sparse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sparse {}x{}x{}, {} entries", self.height, self.width, self.depth, self.entries)
    }
}
