//! The register tile: a few rows by a few vectors of the result, summed along the depth.

use fearless_simd::prelude::*;

use super::finish::Finish;
use super::{Matrix, Offsets};
use crate::Aligned;
use crate::isa::{has_32_registers, has_masked_loads};
use crate::math::Math;
use crate::memory::{load, load_first, prefetch_to_write, store, store_first};
use crate::real::{Real, Vector};

pub(super) const MAX_ROWS: usize = 6;
pub(super) const MAX_VECTORS: usize = 4;

/// Some neighbouring stretches of rows or of columns, all of one length.
#[derive(Clone, Copy)]
pub(super) struct Cuts {
    /// How many stretches, and how many rows or columns, lie before the first.
    pub index: usize,
    pub start: usize,
    pub length: usize,
    pub count: usize,
}

/// Cuts rows into tiles of nearly equal height, since a low tile has too few sums to hide the
/// latency of a multiply-add.
#[inline(always)]
pub(super) fn heights(rows: usize) -> [Cuts; 2] {
    let tiles = rows.div_ceil(MAX_ROWS);
    let length = (1..MAX_ROWS).find(|height| tiles * height >= rows).unwrap_or(MAX_ROWS);
    let tall = rows - tiles * (length - 1);
    [
        Cuts { index: 0, start: 0, length, count: tall },
        Cuts { index: tall, start: tall * length, length: length - 1, count: tiles - tall },
    ]
}

/// Cuts columns into strips of at most `strip`. A tile's last vector steps back to end with its
/// strip, so a last strip of less than a vector borrows one from its neighbour.
#[inline(always)]
pub(super) fn widths(columns: usize, strip: usize, lanes: usize) -> [Cuts; 3] {
    let (whole, ragged) = (columns >> strip.ilog2(), columns & (strip - 1));
    let lends = usize::from(whole > 0 && (1..lanes).contains(&ragged));
    let (kept, last) = (whole - lends, ragged + lends * lanes);
    [
        Cuts { index: 0, start: 0, length: strip, count: kept },
        Cuts { index: kept, start: kept * strip, length: strip - lanes, count: lends },
        Cuts { index: whole, start: columns - last, length: last, count: last.min(1) },
    ]
}

/// A grid of tiles, each of `size` rows, columns and depth.
pub(super) struct Tiles<'a, T> {
    /// The first tile's rows, and the step to the next tile's.
    pub left: Matrix<T>,
    pub next_rows: usize,
    /// What stands for the strides of `left`, from the first tile on.
    pub offsets: Option<Offsets>,
    /// The first tile's strip. Without masked loads, it is at least one vector wide.
    pub right: Matrix<T>,
    pub next_strip: usize,
    pub size: [usize; 3],
    /// How many tiles there are, down and across.
    pub counts: [usize; 2],
    /// The first tile's row and column in `out`, and in the matrix that `finish` reads.
    pub corner: [usize; 2],
    pub out: Matrix<T>,
    pub accumulate: bool,
    pub finish: &'a Finish<T>,
}

impl<T: Real> Tiles<'_, T> {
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
                for down in 0..self.counts[0] {
                    for across in 0..self.counts[1] {
                        // SAFETY: the promise made to `run`.
                        unsafe { self.tile::<S, ROWS, VECTORS>(simd, [down, across]) };
                    }
                }
            },
        )
    }

    #[inline(always)]
    unsafe fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
        &self,
        simd: S,
        [down, across]: [usize; 2],
    ) {
        let (lanes, width) = (Vector::<S, T>::LEN, self.size[1]);
        let zero = Vector::<S, T>::splat(simd, T::ZERO);
        let offset = |v: usize| if v > 0 && v + 1 == VECTORS { width - lanes } else { v * lanes };
        let (top, edge) = (self.corner[0] + down * ROWS, self.corner[1] + across * width);
        let cell = |matrix: Matrix<T>, r: usize, v: usize| {
            let corner = matrix.first.wrapping_add(top * matrix.row + edge);
            corner.wrapping_add(r * matrix.row).wrapping_add(offset(v))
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

            for r in 0..ROWS {
                for v in (0..VECTORS).step_by((Aligned::<T>::LINE / lanes).max(1)) {
                    let ahead = if self.accumulate { width } else { 0 };
                    prefetch_to_write(cell(out, r, v).wrapping_add(ahead));
                }
            }

            let mut left = self.left.first.add(down * self.next_rows);
            let mut right = self.right.first.add(across * self.next_strip);
            macro_rules! add_products {
                (by $row:expr, $column:expr) => {
                    add_products!(|r, _k| left.add(r * $row), left = left.wrapping_add($column))
                };
                (|$r:ident, $k:ident| $factor:expr, $advance:expr) => {
                    for $k in 0..self.size[2] {
                        macro_rules! strip {
                            ($v:expr) => {
                                match has_masked_loads::<S>() {
                                    true => read!(right.add(offset($v))),
                                    false => load(simd, right.add(offset($v))),
                                }
                            };
                        }
                        // The tile's shorter side stays in registers, or one of the sums would not.
                        if ROWS < VECTORS {
                            let mut factors = [zero; ROWS];
                            for $r in 0..ROWS {
                                factors[$r] = Vector::<S, T>::splat(simd, $factor.read());
                            }
                            for v in 0..VECTORS {
                                let vector = strip!(v);
                                for r in 0..ROWS {
                                    sums[r][v] = factors[r].mul_add(vector, sums[r][v]);
                                }
                            }
                        } else {
                            let mut vectors = [zero; VECTORS];
                            for v in 0..VECTORS {
                                vectors[v] = strip!(v);
                            }
                            for $r in 0..ROWS {
                                let factor = Vector::<S, T>::splat(simd, $factor.read());
                                for v in 0..VECTORS {
                                    sums[$r][v] = factor.mul_add(vectors[v], sums[$r][v]);
                                }
                            }
                        }
                        $advance;
                        right = right.wrapping_add(self.right.row);
                    }
                };
            }
            // With one stride known, addresses take no instructions from the multiply-adds.
            match self.left {
                _ if let Some(Offsets { rows, columns }) = self.offsets => {
                    let mut starts = [left; ROWS];
                    for (r, start) in starts.iter_mut().enumerate() {
                        *start = left.add(rows.add(down * ROWS + r).read());
                    }
                    add_products!(|r, k| starts[r].add(columns.add(k).read()), {})
                }
                Matrix { row, column: 1, .. } if ROWS > MAX_ROWS / 2 => add_products!(by row, 1),
                Matrix { row: 1, column, .. } if ROWS > MAX_ROWS / 2 => add_products!(by 1, column),
                Matrix { row, column, .. } => add_products!(by row, column),
            }

            match *self.finish {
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
