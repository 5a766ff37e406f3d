//! Copying blocks of the factors into the order in which tiles read them.

use fearless_simd::prelude::*;

use super::tile::{Cuts, MAX_ROWS};
use super::{Matrix, steps};
use crate::matrix::transposing;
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
    strips: &[Cuts; 3],
    pitch: usize,
    to: *mut T,
) {
    let lanes = Vector::<S, T>::LEN;
    // A few rows at a time, because one row's strips would all fall in one cache set.
    for rows in steps(depth, if from.column == 1 { AHEAD } else { depth }) {
        for &Cuts { index, start, length: width, count } in strips {
            for strip in 0..count {
                let from = from.from(0, start + strip * width);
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

/// Packs a band of a left factor with contiguous columns into one panel for each tile.
///
/// # Safety
/// The band is valid, and `to` has room for its tiles at full height.
#[inline(always)]
pub(super) unsafe fn left<T: Real>(from: Matrix<T>, heights: &[Cuts; 2], depth: usize, to: *mut T) {
    for span in steps(depth, AHEAD) {
        for &Cuts { index, start, length, count } in heights {
            for tile in 0..count {
                for k in span.clone() {
                    let column = from.from(start + tile * length, k).first;
                    let to = to.wrapping_add(((index + tile) * depth + k) * MAX_ROWS);
                    prefetch(column.wrapping_add(AHEAD * from.column));
                    // SAFETY: the caller's promise.
                    unsafe { copy_short(column, to, length) };
                }
            }
        }
    }
}
