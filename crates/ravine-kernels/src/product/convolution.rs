//! Convolution and its two transposes, as products in which one matrix is unfolded from images.
//!
//! That matrix has a window in each row. As a factor it never exists: each element lies at its
//! window's offset plus its number's, and tiles read it there. As a result it exists a band at a
//! time, in the cache.

use std::fmt;
use std::ops::Range;

use fearless_simd::prelude::*;

use super::finish::Finish;
use super::tile::MAX_ROWS;
use super::{Factor, Matrix, Offsets, Product, blocked, steps};
use crate::kernel::{COLUMN_GRAIN, shares};
use crate::{Aligned, Part, Real, Scratch, Spaces, Windows};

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
    /// Whether a row has its window's pixels from last to first. Never so for [`Pass::Images`].
    pub mirrored: bool,
}

impl Convolution {
    /// The rows of a band, and the room that it needs.
    #[inline(always)]
    fn band<T: Real>(&self) -> [usize; 2] {
        let Self { product, windows, .. } = self;
        if self.pass != Pass::Images {
            // Each band pads the lines under its windows afresh, so it should cover a few.
            let rows = TALL_BAND.max((windows.size[0] - 1) * windows.grid()[1]);
            let rows = rows.next_multiple_of(MAX_ROWS);
            return [rows, if windows.pad == [0, 0] { 0 } else { windows.reach(rows) }];
        }
        // A pitch of an odd count of cache lines crowds no set.
        let pitch = (product.columns.div_ceil(Aligned::<T>::LINE) | 1) * Aligned::<T>::LINE;
        let near = NEAR_BYTES / size_of::<T>() / (pitch + product.depth) / MAX_ROWS * MAX_ROWS;
        let is_small = product.columns * product.depth * size_of::<T>() <= blocked::SMALL_BYTES;
        let rows = if is_small { near.max(4 * MAX_ROWS) } else { TALL_BAND };
        [rows, rows * pitch]
    }

    pub(crate) fn panel_space<T: Real>(&self) -> usize {
        self.band::<T>()[1].next_multiple_of(Aligned::<T>::LINE) + self.product.panel_space::<T>()
    }

    pub(crate) fn offset_space<T: Real>(&self) -> usize {
        self.band::<T>()[0] + self.windows.numbers()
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
        self.windows.locate_numbers(self.mirrored, &mut scratch.offsets[..self.windows.numbers()]);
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
        Scratch { panels, registers, offsets }: &mut Scratch<T>,
    ) {
        let Self { product, pass, windows, .. } = self;
        let matrix = |&Factor { place, strides: [_, row, column] }: &Factor| Matrix {
            first: spaces.at(place),
            row,
            column,
        };
        let (left, right) = (matrix(&product.left), matrix(&product.right).from(0, columns.start));
        let [height, room] = self.band::<T>();
        let (band, panels) = panels.split_at_mut(room.next_multiple_of(Aligned::<T>::LINE));
        let (numbers, corners) = offsets.split_at_mut(windows.numbers());
        let image: usize = windows.images[1..].iter().product();
        let on_image = windows.count() / windows.images[0];

        // SAFETY: each band lies in the caller's operands, and the scratch was made for this.
        unsafe {
            let finish = Finish::of(product, spaces);
            for rows in steps(share.len(), height) {
                let (is_first, top, len) = (rows.start == 0, share.start + rows.start, rows.len());
                let mut unfolded = Matrix { first: band.as_mut_ptr(), row: 0, column: 0 };
                if *pass == Pass::Images {
                    (unfolded.row, unfolded.column) = (room / height, 1);
                } else {
                    let stretch = windows.locate(top, &mut corners[..len]);
                    if windows.pad == [0, 0] {
                        unfolded.first = left.first.add(stretch.start);
                    } else {
                        windows.write_padded(left.first, stretch.start, &mut band[..stretch.len()]);
                        unfolded.first = band.as_mut_ptr();
                    }
                }
                let by = |rows: &[usize], columns: &[usize]| {
                    Some(Offsets { rows: rows.as_ptr(), columns: columns.as_ptr() })
                };
                let (factors, [rows, depth]) = match pass {
                    Pass::Outputs => (
                        ([unfolded, right, out.from(top, 0)], by(corners, numbers)),
                        [len, product.depth],
                    ),
                    Pass::Images => {
                        (([left.from(top, 0), right, unfolded], None), [len, product.depth])
                    }
                    Pass::Filters => (
                        ([unfolded, right.from(top, 0), out], by(numbers, corners)),
                        [product.rows, len],
                    ),
                };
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
                    windows.fold(simd, top..top + len, out.first, (unfolded.first, unfolded.row));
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
