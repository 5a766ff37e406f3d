//! The register tile: a few rows by a few vectors of the result, summed along the depth.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Matrix;
use crate::isa::has_32_registers;
use crate::memory::{copy_short, load, store};
use crate::real::{Real, Vector};

pub(super) const MAX_ROWS: usize = 6;
pub(super) const MAX_VECTORS: usize = 4;

/// Cuts rows into tiles. The last two share what is left, since a very low tile has too few sums
/// to hide the latency of a multiply-add.
#[inline(always)]
pub(super) fn heights(rows: usize) -> impl Iterator<Item = Range<usize>> {
    let mut top = 0;
    std::iter::from_fn(move || {
        let start = top;
        top += match rows - top {
            0 => return None,
            left if left <= MAX_ROWS => left,
            left if left < 2 * MAX_ROWS => left.div_ceil(2),
            _ => MAX_ROWS,
        };
        Some(start..top)
    })
}

/// A row of `count` tiles, each of `size` rows, columns and depth.
pub(super) struct Tiles<T> {
    pub left: Matrix<T>,
    /// The first tile's strip, padded to whole vectors.
    pub right: Matrix<T>,
    pub next_strip: usize,
    pub out: Matrix<T>,
    pub size: [usize; 3],
    pub count: usize,
    pub accumulate: bool,
}

impl<T: Real> Tiles<T> {
    /// # Safety
    /// The matrices are valid at this size, and a tile fits the registers.
    #[inline(always)]
    pub unsafe fn run<S: Simd>(&self, simd: S) {
        let lanes = Vector::<S, T>::LEN;
        macro_rules! shapes {
            ($($rows:literal: [$($vectors:literal)*])*) => {
                match (self.size[0], self.size[1].div_ceil(lanes) * self.count.min(1)) {
                    (_, 0) => {}
                    $($(($rows, $vectors) if const { fits::<S, T>($rows, $vectors) } => {
                        // SAFETY: the caller's promise.
                        unsafe { self.run_shape::<S, $rows, $vectors>(simd) }
                    })*)*
                    _ => unreachable!("a tile is larger than the registers"),
                }
            };
        }
        shapes!(1: [1 2 3 4] 2: [1 2 3 4] 3: [1 2 3 4] 4: [1 2 3 4] 5: [1 2 3 4] 6: [1 2 3 4]);
    }

    /// Kept out of line so that each shape has the registers to itself.
    #[inline(never)]
    unsafe fn run_shape<S: Simd, const ROWS: usize, const VECTORS: usize>(&self, simd: S) {
        simd.vectorize(
            #[inline(always)]
            || {
                let (mut right, mut out) = (self.right.first, self.out.first);
                for _ in 0..self.count {
                    // SAFETY: the promise made to `run`.
                    unsafe { self.tile::<S, ROWS, VECTORS>(simd, right, out) };
                    right = right.wrapping_add(self.next_strip);
                    out = out.wrapping_add(self.size[1]);
                }
            },
        )
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "indices show the tile's shape best")]
    unsafe fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        mut right: *mut T,
        out: *mut T,
    ) {
        let lanes = Vector::<S, T>::LEN;
        let zero = Vector::<S, T>::splat(simd, T::ZERO);
        let ragged = self.size[1] % lanes;
        let is_whole = |v: usize| v + 1 < VECTORS || ragged == 0;
        let (left_row, left_column, right_row) = (self.left.row, self.left.column, self.right.row);
        let out_row = self.out.row;
        // SAFETY: only whole vectors, or the `ragged` lanes of the last, touch `out`.
        unsafe {
            let cell = |r: usize, v: usize| out.add(r * out_row + v * lanes);
            let mut sums = [[zero; VECTORS]; ROWS];
            if self.accumulate {
                for r in 0..ROWS {
                    for v in 0..VECTORS {
                        sums[r][v] = if is_whole(v) {
                            load(simd, cell(r, v))
                        } else {
                            load_short(simd, cell(r, v), ragged)
                        };
                    }
                }
            }

            let mut left = self.left.first;
            for _ in 0..self.size[2] {
                let mut strip = [zero; VECTORS];
                for v in 0..VECTORS {
                    strip[v] = load(simd, right.add(v * lanes));
                }
                for r in 0..ROWS {
                    let factor = Vector::<S, T>::splat(simd, left.add(r * left_row).read());
                    for v in 0..VECTORS {
                        sums[r][v] = factor.mul_add(strip[v], sums[r][v]);
                    }
                }
                left = left.wrapping_add(left_column);
                right = right.wrapping_add(right_row);
            }

            let mut ends = [zero; ROWS];
            for r in 0..ROWS {
                for v in 0..VECTORS {
                    if is_whole(v) { store(sums[r][v], cell(r, v)) } else { ends[r] = sums[r][v] }
                }
            }
            if ragged > 0 {
                for r in 0..ROWS {
                    copy_short(ends[r].as_slice().as_ptr(), cell(r, VECTORS - 1), ragged);
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn load_short<S: Simd, T: Real>(simd: S, from: *const T, count: usize) -> Vector<S, T> {
    let mut padded = [T::ZERO; 16];
    // SAFETY: the caller vouches for `count` numbers, which are fewer than the widest vector's 16.
    unsafe {
        copy_short(from, padded.as_mut_ptr(), count);
        load(simd, padded.as_ptr())
    }
}

const fn fits<S: Simd, T: Real>(rows: usize, vectors: usize) -> bool {
    has_32_registers(Vector::<S, T>::LEN * size_of::<T>()) || rows * vectors <= 12
}
