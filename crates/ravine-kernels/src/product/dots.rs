//! The product as dot products, for a few rows when both factors are contiguous along the depth.

use fearless_simd::prelude::*;

use super::{Matrix, steps};
use crate::memory::load;
use crate::real::{Real, Vector};

const COLUMNS: usize = 4;

/// # Safety
/// The matrices are valid at this size, and the depth is at least one vector.
#[inline(never)]
pub(super) unsafe fn multiply<S: Simd, T: Real>(
    simd: S,
    [left, right, out]: [Matrix<T>; 3],
    [rows, columns, depth]: [usize; 3],
) {
    simd.vectorize(
        #[inline(always)]
        || {
            for columns in steps(columns, COLUMNS) {
                for rows in steps(rows, 3) {
                    let (left, right) = (left.from(rows.start, 0), right.from(0, columns.start));
                    let factors = [left, right, out.from(rows.start, columns.start)];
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
        },
    )
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "indices show the tile's shape best")]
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
        for r in 0..ROWS {
            for c in 0..COLUMNS {
                if c < columns {
                    out.from(r, c).first.write(sums[r][c].reduce_sum());
                }
            }
        }
    }
}
