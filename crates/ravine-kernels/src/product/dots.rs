//! The product as dot products, for a left factor that is contiguous along the depth.

use fearless_simd::prelude::*;

use crate::matrix::{Matrix, steps, transposing};
use crate::memory::{load, store_first};
use crate::real::{Real, Vector};

const COLUMNS: usize = 4;

/// # Safety
/// The matrices are valid at this size, and the depth is at least one vector. `panel` has room for
/// the right factor, unless that too is contiguous along the depth.
#[inline(never)]
pub(super) unsafe fn multiply<S: Simd, T: Real>(
    simd: S,
    [left, mut right, out]: [Matrix<T>; 3],
    [rows, columns, depth]: [usize; 3],
    panel: *mut T,
) {
    simd.vectorize(
        #[inline(always)]
        || {
            if right.row != 1 {
                let packed = Matrix { first: panel, row: 1, column: depth };
                let [from, to] = [right.transposed(), packed.transposed()];
                // SAFETY: the caller's promise.
                unsafe { transposing::<S, T>(simd, from, to, [columns, depth]) };
                right = packed;
            }
            // The larger factor is passed over once.
            let band = if rows > columns { 3 } else { rows };
            for band in steps(rows, band) {
                for columns in steps(columns, COLUMNS) {
                    for rows in steps(band.len(), 3) {
                        let top = band.start + rows.start;
                        let (left, right) = (left.from(top, 0), right.from(0, columns.start));
                        let factors = [left, right, out.from(top, columns.start)];
                        // SAFETY: the tile lies inside the matrices.
                        unsafe {
                            match rows.len() {
                                1 => tile::<S, T, 1>(simd, factors, columns.len(), depth),
                                2 => tile::<S, T, 2>(simd, factors, columns.len(), depth),
                                _ => tile::<S, T, 3>(simd, factors, columns.len(), depth),
                            }
                        }
                    }
                }
            }
        },
    )
}

/// The sums of neighbouring lanes: those of `a`, and then those of `b`.
#[inline(always)]
fn add_pairs<S: Simd, T: Real>(a: Vector<S, T>, b: Vector<S, T>) -> Vector<S, T> {
    a.unzip_low(b) + a.unzip_high(b)
}

#[inline(always)]
unsafe fn tile<S: Simd, T: Real, const ROWS: usize>(
    simd: S,
    [left, right, out]: [Matrix<T>; 3],
    columns: usize,
    depth: usize,
) {
    let lanes = Vector::<S, T>::LEN;
    let zero = Vector::<S, T>::splat(simd, T::ZERO);
    // A narrow tile repeats its last column.
    let right: [_; COLUMNS] = std::array::from_fn(|c| right.from(0, c.min(columns - 1)).first);
    let mut sums = [[zero; COLUMNS]; ROWS];
    // SAFETY: every vector starts at or before `depth - lanes`.
    unsafe {
        macro_rules! add_products {
            ($at:expr, |$vector:ident| $kept:expr) => {
                let mut rows = [zero; ROWS];
                for r in 0..ROWS {
                    let $vector = load(simd, left.from(r, 0).first.add($at));
                    rows[r] = $kept;
                }
                for c in 0..COLUMNS {
                    let $vector: Vector<S, T> = load(simd, right[c].add($at));
                    for r in 0..ROWS {
                        sums[r][c] = rows[r].mul_add($kept, sums[r][c]);
                    }
                }
            };
        }
        for index in 0..depth / lanes {
            add_products!(index * lanes, |vector| vector);
        }
        if !depth.is_multiple_of(lanes) {
            // The last vector overlaps the one before, so the lanes that they share are dropped.
            let lane = Vector::<S, T>::from_fn(simd, |lane| T::from(lane as u8));
            let fresh = lane.simd_ge(T::from((lanes - depth % lanes) as u8));
            add_products!(depth - lanes, |vector| fresh.select(vector, zero));
        }
        for (r, [a, b, c, d]) in sums.into_iter().enumerate() {
            let (low, high) = (add_pairs::<S, T>(a, b), add_pairs::<S, T>(c, d));
            let to = out.from(r, 0).first;
            if lanes < COLUMNS {
                store_first::<S, T>(low, to, columns.min(lanes));
                store_first::<S, T>(high, to.wrapping_add(lanes), columns.saturating_sub(lanes));
            } else {
                let mut all = add_pairs::<S, T>(low, high);
                for _ in 0..(lanes / COLUMNS).ilog2() {
                    all = add_pairs::<S, T>(all, all);
                }
                store_first::<S, T>(all, to, columns);
            }
        }
    }
}
