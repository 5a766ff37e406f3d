//! Convolution and its two transposes, as products in which one matrix is unfolded from images.
//!
//! That matrix has a window in each row. Only a band of its rows ever exists, in the cache.

use std::fmt;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::finish::Finish;
use super::tile::MAX_ROWS;
use super::{Factor, Matrix, Product, blocked, steps};
use crate::kernel::{COLUMN_GRAIN, shares};
use crate::{Part, Real, Scratch, Spaces, Windows};

/// What a band and its results may take of L1, beside filters that are read in place.
const NEAR_BYTES: usize = 20 << 10;
/// The rows of a band whose filters are packed, which has to pay for that.
const TALL_BAND: usize = 24 * MAX_ROWS;

/// Which term of `outputs = unfolded(images) × filters` is computed, from the other two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// `unfolded(images) × filters`
    Outputs,
    /// `folded(outputs × filtersᵀ)`
    Images,
    /// `unfolded(images)ᵀ × outputs`
    Filters,
}

/// A [`Product`] in which the place of the unfolded matrix holds the images.
#[derive(Clone, Debug)]
pub struct Convolution {
    /// Only that of [`Pass::Outputs`] may have an epilogue, and only that of [`Pass::Filters`] be
    /// cut along its depth into a batch.
    pub product: Product,
    /// Which product it is.
    pub pass: Pass,
    /// The rows of the unfolded matrix.
    pub windows: Windows,
}

impl Convolution {
    /// The rows of a band, and their pitch: an odd count of cache lines, which crowds no set.
    #[inline(always)]
    fn band<T>(&self) -> [usize; 2] {
        let Product { columns, depth, .. } = self.product;
        let (numbers, filters) =
            (self.windows.numbers(), if self.pass == Pass::Images { depth } else { columns });
        let line = 64 / size_of::<T>();
        let pitch = (numbers.div_ceil(line) | 1) * line;
        let near = NEAR_BYTES / size_of::<T>() / (pitch + filters) / MAX_ROWS * MAX_ROWS;
        let is_small = numbers * filters * size_of::<T>() <= blocked::SMALL_BYTES;
        [if is_small { near.max(4 * MAX_ROWS) } else { TALL_BAND }, pitch]
    }

    pub(crate) fn panel_space<T>(&self) -> usize {
        let [rows, pitch] = self.band::<T>();
        rows * pitch + self.product.panel_space::<T>()
    }

    /// A part's rows are windows, or for [`Pass::Filters`] the products of the batch.
    pub(crate) fn split(&self, ways: usize) -> Vec<Part> {
        let Product { batch, rows, columns, .. } = self.product;
        let (len, grain, across) = match self.pass {
            Pass::Outputs => (rows, 1, 1),
            // Windows on one image overlap, so one thread must add them all.
            Pass::Images => (rows, rows / self.windows.images[0], 1),
            Pass::Filters => (batch, 1, (ways / batch).max(1)),
        };
        let parts = |rows: Range<usize>| {
            let columns = shares(columns, COLUMN_GRAIN, across);
            columns.map(move |columns| Part { rows: rows.clone(), columns })
        };
        shares(len, grain, ways).flat_map(parts).collect()
    }

    /// # Safety
    /// As for [`crate::Kernel::run`].
    #[inline(never)]
    pub(crate) unsafe fn run<S: Simd, T: Real>(
        &self,
        simd: S,
        part: &Part,
        spaces: Spaces<'_, T>,
        scratch: &mut Scratch<T>,
    ) {
        let Product { rows, columns, depth, .. } = self.product;
        let out = Matrix { first: spaces.at(self.product.out), row: columns, column: 1 };
        let items = if self.pass == Pass::Filters { part.rows.clone() } else { 0..1 };
        for item in items {
            let windows = match self.pass {
                Pass::Filters => item * depth..self.windows.count().min((item + 1) * depth),
                _ => part.rows.clone(),
            };
            let out = out.from(item * rows, part.columns.start);
            simd.vectorize(
                // SAFETY: the caller's promise.
                #[inline(always)]
                || unsafe { self.run_bands(simd, [&windows, &part.columns], out, spaces, scratch) },
            );
        }
    }

    #[inline(always)]
    unsafe fn run_bands<S: Simd, T: Real>(
        &self,
        simd: S,
        [share, columns]: [&Range<usize>; 2],
        out: Matrix<T>,
        spaces: Spaces<'_, T>,
        Scratch { panels, registers }: &mut Scratch<T>,
    ) {
        let Self { product, pass, windows } = self;
        let matrix = |&Factor { place, strides: [_, row, column] }: &Factor| Matrix {
            first: spaces.at(place),
            row,
            column,
        };
        let (left, right) = (matrix(&product.left), matrix(&product.right).from(0, columns.start));
        let [height, pitch] = self.band::<T>();
        let (band, panels) = panels.split_at_mut(height * pitch);
        let unfolded = Matrix { first: band.as_mut_ptr(), row: pitch, column: 1 };
        let image: usize = windows.images[1..].iter().product();
        let on_image = windows.count() / windows.images[0];

        // SAFETY: each band lies in the caller's operands, and the scratch has `panel_space`.
        unsafe {
            let finish = Finish::of(product, spaces);
            for rows in steps(share.len(), height) {
                let (is_first, top, len) = (rows.start == 0, share.start + rows.start, rows.len());
                let (factors, [rows, depth]) = match pass {
                    Pass::Outputs => ([unfolded, right, out.from(top, 0)], [len, product.depth]),
                    Pass::Images => ([left.from(top, 0), right, unfolded], [len, product.depth]),
                    Pass::Filters => {
                        ([unfolded.transposed(), right.from(top, 0), out], [product.rows, len])
                    }
                };
                if *pass != Pass::Images {
                    windows.unfold(simd, top..top + len, left.first, (unfolded.first, pitch));
                }
                let in_tiles = finish.unwrap_or(Finish::Nothing).from(top, 0);
                let (size, adds) =
                    ([rows, columns.len(), depth], *pass == Pass::Filters && !is_first);
                let no_epilogue = None::<fn(_, _)>;
                blocked::multiply(
                    simd,
                    factors,
                    size,
                    adds,
                    (panels.as_mut_ptr(), None),
                    in_tiles,
                    no_epilogue,
                );
                if let (None, Some(epilogue)) = (finish, &product.epilogue) {
                    epilogue.run_on(simd, [&(top..top + len), columns], spaces, registers);
                }
                if *pass == Pass::Images {
                    let fresh = top.div_ceil(on_image)..(top + len).div_ceil(on_image);
                    out.first.add(fresh.start * image).write_bytes(0, fresh.len() * image);
                    windows.fold(simd, top..top + len, out.first, (unfolded.first, pitch));
                }
            }
        }
    }
}

impl fmt::Display for Convolution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "convolution for {:?} as {}", self.pass, self.product)
    }
}
