//! Copying blocks of the factors into the order in which tiles read them.

use fearless_simd::prelude::*;

use super::tile::{Cuts, MAX_ROWS};
use super::{Matrix, steps};
use crate::isa::has_masked_loads;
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
    let side = 16 / size_of::<T>();
    let square = |len: usize| if from.row == 1 { len - len % side } else { 0 };
    let (height, width) = (square(rows), square(columns));
    // The processor sees short columns coming by itself.
    let is_far = from.column * size_of::<T>() > 256;
    // SAFETY: squares and single elements all lie inside both matrices.
    unsafe {
        let mut column = 0;
        while column < width {
            let is_pair = has_masked_loads::<S>() && column + 2 * side <= width;
            let mut row = 0;
            while row < height {
                let from = Matrix { row: 1, ..from }.from(row, column);
                let to = Matrix { column: 1, ..to }.from(row, column);
                // Four squares down a column use up a line, so between them they ask for the next.
                if is_far {
                    let next = from.from(0, 2 * side + row / 2 % (2 * side));
                    prefetch(next.first);
                    prefetch(next.first.wrapping_add(from.column));
                }
                match is_pair {
                    #[cfg(target_arch = "x86_64")]
                    true => two_squares(from, to),
                    _ => one_square(simd, from, to),
                }
                row += side;
            }
            column += if is_pair { 2 * side } else { side };
        }
        for column in if height == rows { width } else { 0 }..columns {
            for row in if column < width { height } else { 0 }..rows {
                *to.from(row, column).first = *from.from(row, column).first;
            }
        }
    }
}

#[inline(always)]
unsafe fn one_square<S: Simd, T: Real>(simd: S, from: Matrix<T>, to: Matrix<T>) {
    type Line<S, T> = <Vector<S, T> as SimdBase<S>>::Block;
    let (read, write) = (|k| from.from(0, k).first, |k| to.from(k, 0).first);
    // SAFETY: the square lies inside both matrices.
    unsafe {
        let [a, b]: [Line<S, T>; 2] = [load(simd, read(0)), load(simd, read(1))];
        if Line::<S, T>::LEN == 2 {
            store(a.zip_low(b), write(0));
            store(a.zip_high(b), write(1));
        } else {
            let [c, d]: [Line<S, T>; 2] = [load(simd, read(2)), load(simd, read(3))];
            let (low, high) = ([a.zip_low(c), b.zip_low(d)], [a.zip_high(c), b.zip_high(d)]);
            store(low[0].zip_low(low[1]), write(0));
            store(low[0].zip_high(low[1]), write(1));
            store(high[0].zip_low(high[1]), write(2));
            store(high[0].zip_high(high[1]), write(3));
        }
    }
}

/// Two squares side by side, one in each half of AVX's vectors, whose shuffles keep to a half.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn two_squares<T>(from: Matrix<T>, to: Matrix<T>) {
    use std::arch::x86_64::*;
    let side = 16 / size_of::<T>();
    // SAFETY: the squares lie inside both matrices, and the caller has AVX.
    unsafe {
        macro_rules! read {
            ($k:expr) => {
                _mm256_loadu2_m128(
                    from.from(0, side + $k).first.cast(),
                    from.from(0, $k).first.cast(),
                )
            };
        }
        let write = |k| to.from(k, 0).first;
        if side == 2 {
            let [a, b] = [_mm256_castps_pd(read!(0)), _mm256_castps_pd(read!(1))];
            _mm256_storeu_pd(write(0).cast(), _mm256_unpacklo_pd(a, b));
            _mm256_storeu_pd(write(1).cast(), _mm256_unpackhi_pd(a, b));
        } else {
            let [a, b, c, d] = [read!(0), read!(1), read!(2), read!(3)];
            let low = [_mm256_unpacklo_ps(a, c), _mm256_unpacklo_ps(b, d)];
            let high = [_mm256_unpackhi_ps(a, c), _mm256_unpackhi_ps(b, d)];
            _mm256_storeu_ps(write(0).cast(), _mm256_unpacklo_ps(low[0], low[1]));
            _mm256_storeu_ps(write(1).cast(), _mm256_unpackhi_ps(low[0], low[1]));
            _mm256_storeu_ps(write(2).cast(), _mm256_unpacklo_ps(high[0], high[1]));
            _mm256_storeu_ps(write(3).cast(), _mm256_unpackhi_ps(high[0], high[1]));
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
