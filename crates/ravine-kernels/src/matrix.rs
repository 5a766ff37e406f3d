//! Strided matrices in memory, and copies that change their strides.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::isa::has_masked_loads;
use crate::memory::{load, prefetch, store};
use crate::real::{Real, Vector};

/// A strided matrix in memory.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<T> {
    pub first: *mut T,
    pub row: usize,
    pub column: usize,
}

impl<T> Matrix<T> {
    #[inline(always)]
    pub fn from(&self, row: usize, column: usize) -> Self {
        let first = self.first.wrapping_add(row * self.row + column * self.column);
        Self { first, row: self.row, column: self.column }
    }

    #[inline(always)]
    pub fn transposed(&self) -> Self {
        Self { first: self.first, row: self.column, column: self.row }
    }
}

/// `0..len` in consecutive ranges of `step`.
#[inline(always)]
pub(crate) fn steps(len: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = std::iter::successors(Some(0), move |start| Some(start + step));
    starts.take_while(move |&start| start < len).map(move |start| start..len.min(start + step))
}

/// Copies to a matrix with contiguous rows; by 128-bit squares if `from` has contiguous columns.
///
/// # Safety
/// Both are valid at this size, and apart.
#[inline(always)]
pub(crate) unsafe fn transposing<S: Simd, T: Real>(
    simd: S,
    from: Matrix<T>,
    to: Matrix<T>,
    [rows, columns]: [usize; 2],
) {
    let side = 16 / size_of::<T>();
    if from.row != 1 || rows.min(columns) < side {
        // SAFETY: the caller's promise.
        return unsafe {
            match rows < columns {
                true => one_by_one(from, to, [rows, columns]),
                false => one_by_one(from.transposed(), to.transposed(), [columns, rows]),
            }
        };
    }
    let is_pair = has_masked_loads::<S>() && columns >= 2 * side;
    let width = if is_pair { 2 * side } else { side };
    // The processor sees short columns coming by itself.
    let is_far = from.column * size_of::<T>() > 256;
    // SAFETY: the last squares step back to end with the matrices.
    unsafe {
        for column in steps(columns, width).map(|span| span.end - width) {
            for row in steps(rows, side).map(|span| span.end - side) {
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
            }
        }
    }
}

/// # Safety
/// Both are valid at this size, and apart.
#[inline(always)]
pub(crate) unsafe fn one_by_one<T: Real>(
    from: Matrix<T>,
    to: Matrix<T>,
    [rows, columns]: [usize; 2],
) {
    for row in 0..rows {
        for column in 0..columns {
            // SAFETY: the element lies inside both matrices.
            unsafe { *to.from(row, column).first = *from.from(row, column).first };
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
