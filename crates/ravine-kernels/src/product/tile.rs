//! The register tile: a few rows by a few vectors of the result, summed along the depth.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Matrix;
use super::finish::Finish;
use crate::isa::{has_32_registers, has_masked_loads};
use crate::math::Math;
use crate::memory::{load, load_first, store, store_first};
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

/// Some neighbouring strips of columns, all of one width.
#[derive(Clone, Copy)]
pub(super) struct Strips {
    /// How many strips, and how many columns, lie before the first.
    pub index: usize,
    pub column: usize,
    pub width: usize,
    pub count: usize,
}

/// Cuts columns into strips of at most `strip`. A tile's last vector steps back to end with its
/// strip, so a last strip of less than a vector borrows one from its neighbour.
#[inline(always)]
pub(super) fn widths(columns: usize, strip: usize, lanes: usize) -> [Strips; 3] {
    let (whole, ragged) = (columns >> strip.ilog2(), columns & (strip - 1));
    let lends = usize::from(whole > 0 && (1..lanes).contains(&ragged));
    let (kept, last) = (whole - lends, ragged + lends * lanes);
    [
        Strips { index: 0, column: 0, width: strip, count: kept },
        Strips { index: kept, column: kept * strip, width: strip - lanes, count: lends },
        Strips { index: whole, column: columns - last, width: last, count: last.min(1) },
    ]
}

/// A row of `count` tiles, each of `size` rows, columns and depth.
pub(super) struct Tiles<T> {
    pub left: Matrix<T>,
    /// The first tile's strip. Without masked loads, it is at least one vector wide.
    pub right: Matrix<T>,
    pub next_strip: usize,
    pub out: Matrix<T>,
    pub size: [usize; 3],
    pub count: usize,
    pub accumulate: bool,
    pub finish: Finish<T>,
}

impl<T: Real> Tiles<T> {
    /// # Safety
    /// The matrices are valid at this size, and a tile fits the registers.
    #[inline(always)]
    pub unsafe fn run<S: Simd>(&self, simd: S) {
        let lanes = Vector::<S, T>::LEN;
        macro_rules! shapes {
            ($($rows:literal: [$($vectors:literal)*])*) => {
                match (self.size[0], self.size[1].div_ceil(lanes)) {
                    $($(($rows, $vectors) if const { fits::<S>($rows, $vectors) } => {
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
                for index in 0..self.count {
                    // SAFETY: the promise made to `run`.
                    unsafe { self.tile::<S, ROWS, VECTORS>(simd, index) };
                }
            },
        )
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "indices show the tile's shape best")]
    unsafe fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(&self, simd: S, index: usize) {
        let (lanes, width) = (Vector::<S, T>::LEN, self.size[1]);
        let zero = Vector::<S, T>::splat(simd, T::ZERO);
        let offset = |v: usize| if v > 0 && v + 1 == VECTORS { width - lanes } else { v * lanes };
        let cell = |matrix: Matrix<T>, r: usize, v: usize| {
            matrix.first.wrapping_add(index * width + r * matrix.row + offset(v))
        };
        let mut sums = [[zero; VECTORS]; ROWS];
        macro_rules! each_sum {
            (|$sum:ident, $r:ident, $v:ident| $body:expr) => {
                for $r in 0..ROWS {
                    for $v in 0..VECTORS {
                        let $sum = &mut sums[$r][$v];
                        $body;
                    }
                }
            };
        }
        // SAFETY: every vector ends inside the strip, or is cut to its width.
        unsafe {
            macro_rules! read {
                ($from:expr) => {
                    match VECTORS {
                        1 => load_first::<S, T>(simd, $from, width),
                        _ => load(simd, $from),
                    }
                };
            }
            let out = self.out;
            if self.accumulate {
                each_sum!(|sum, r, v| *sum = read!(cell(out, r, v)));
            }

            let Matrix { first: mut left, row: left_row, column: left_column } = self.left;
            let (mut right, right_row) =
                (self.right.first.add(index * self.next_strip), self.right.row);
            for _ in 0..self.size[2] {
                let mut strip = [zero; VECTORS];
                for v in 0..VECTORS {
                    let from = right.add(offset(v));
                    strip[v] = if has_masked_loads::<S>() { read!(from) } else { load(simd, from) };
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

            match self.finish {
                Finish::Nothing => {}
                Finish::Add { term, relu } => {
                    each_sum!(|sum, r, v| *sum += read!(cell(term, r, v)));
                    if relu {
                        each_sum!(|sum, r, v| *sum = Math::<S, T>::new(simd).relu(*sum));
                    }
                }
                Finish::Mask { gate, otherwise } => {
                    let otherwise = Vector::<S, T>::splat(simd, otherwise);
                    each_sum!(|sum, r, v| {
                        *sum = read!(cell(gate, r, v)).simd_gt(zero).select(*sum, otherwise)
                    });
                }
            }
            each_sum!(|sum, r, v| match VECTORS {
                1 => store_first::<S, T>(*sum, cell(out, r, v), width),
                _ => store(*sum, cell(out, r, v)),
            });
        }
    }
}

const fn fits<S: Simd>(rows: usize, vectors: usize) -> bool {
    has_32_registers::<S>() || rows * vectors <= 12
}
