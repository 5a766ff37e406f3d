//! Copying blocks of the factors into the order in which tiles read them.

use fearless_simd::prelude::*;

use super::tile::{self, MAX_ROWS, Strips};
use super::{Matrix, steps};
use crate::memory::{copy, copy_short, load, prefetch, store};
use crate::real::{Real, Vector};

/// How many rows ahead to prefetch, where rows lie too far apart for the processor to see them.
const AHEAD: usize = 8;

/// Packs a block of the right factor into its strips, each stored row by row, `pitch` wide.
/// What pads a strip is left as it was: it reaches only lanes that are not stored.
///
/// # Safety
/// The block is valid, and `to` has room for every strip.
#[inline(always)]
pub(super) unsafe fn right<S: Simd, T: Real>(
    simd: S,
    from: Matrix<T>,
    depth: usize,
    strips: &[Strips; 3],
    pitch: usize,
    to: *mut T,
) {
    let lanes = Vector::<S, T>::LEN;
    // A few rows at a time, because one row's strips would all fall in one cache set.
    for rows in steps(depth, if from.column == 1 { AHEAD } else { depth }) {
        for &Strips { index, column, width, count } in strips {
            for strip in 0..count {
                let from = from.from(0, column + strip * width);
                let first = to.wrapping_add((index + strip) * pitch * depth);
                let to = Matrix { first, row: pitch, column: 1 };
                // SAFETY: the loops stay inside the block and its strips.
                unsafe {
                    if from.column != 1 {
                        transposing::<S, T>(simd, from, to, [depth, width]);
                        continue;
                    }
                    for k in rows.clone() {
                        let (row, to) = (from.from(k, 0).first, to.from(k, 0).first);
                        prefetch(row.wrapping_add(AHEAD * from.row));
                        if width == 2 * lanes {
                            store(load::<S, Vector<S, T>>(simd, row), to);
                            store(load::<S, Vector<S, T>>(simd, row.add(lanes)), to.add(lanes));
                        } else {
                            copy(simd, row, to, width);
                        }
                    }
                }
            }
        }
    }
}

/// Copies to a matrix with contiguous rows; by 128-bit squares if `from` has contiguous columns.
///
/// # Safety
/// Both are valid at this size, and apart.
#[inline(always)]
pub(super) unsafe fn transposing<S: Simd, T: Real>(
    simd: S,
    from: Matrix<T>,
    to: Matrix<T>,
    [rows, columns]: [usize; 2],
) {
    type Line<S, T> = <Vector<S, T> as SimdBase<S>>::Block;
    let side = Line::<S, T>::LEN;
    let square = |len: usize| if from.row == 1 { len - len % side } else { 0 };
    // SAFETY: squares and single elements all lie inside both matrices.
    unsafe {
        for column in (0..square(columns)).step_by(side) {
            for row in (0..square(rows)).step_by(side) {
                let read = |k: usize| from.first.add(row + (column + k) * from.column);
                let write = |k: usize| to.first.add((row + k) * to.row + column);
                prefetch(read(0).wrapping_add((side + row / side % side) * from.column));
                let [a, b]: [Line<S, T>; 2] = [load(simd, read(0)), load(simd, read(1))];
                if side == 2 {
                    store(a.zip_low(b), write(0));
                    store(a.zip_high(b), write(1));
                } else {
                    let [c, d]: [Line<S, T>; 2] = [load(simd, read(2)), load(simd, read(3))];
                    let (low, high) =
                        ([a.zip_low(c), b.zip_low(d)], [a.zip_high(c), b.zip_high(d)]);
                    store(low[0].zip_low(low[1]), write(0));
                    store(low[0].zip_high(low[1]), write(1));
                    store(high[0].zip_low(high[1]), write(2));
                    store(high[0].zip_high(high[1]), write(3));
                }
            }
        }
        for column in 0..columns {
            for row in if column < square(columns) { square(rows) } else { 0 }..rows {
                *to.from(row, column).first = *from.from(row, column).first;
            }
        }
    }
}

/// Packs a band of a left factor with contiguous columns into one panel for each tile.
///
/// # Safety
/// The band is valid, and `to` has room for its tiles at full height.
#[inline(always)]
pub(super) unsafe fn left<T: Real>(from: Matrix<T>, [rows, depth]: [usize; 2], to: *mut T) {
    for span in steps(depth, AHEAD) {
        for (index, tile) in tile::heights(rows).enumerate() {
            for k in span.clone() {
                let column = from.from(tile.start, k).first;
                prefetch(column.wrapping_add(AHEAD * from.column));
                // SAFETY: the caller's promise.
                unsafe { copy_short(column, to.add((index * depth + k) * MAX_ROWS), tile.len()) };
            }
        }
    }
}
