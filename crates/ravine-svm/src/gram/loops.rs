//! The vector loops over one tile of kernel values. Its rows are whole cache lines.

use std::f64::consts::LOG2_E;

use fearless_simd::prelude::*;
use ravine_kernels::{Aligned, Real, lanes};

use super::strip::Strip;
use crate::Kernel;
use crate::simd::{Vector, splat};

/// Calls `$function::<S, T, LINES>` for a tile `$width` wide, so that its loops unroll.
macro_rules! by_lines {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        match $width / Aligned::<T>::LINE {
            1 => $function::<S, T, 1>($($argument),*),
            2 => $function::<S, T, 2>($($argument),*),
            3 => $function::<S, T, 3>($($argument),*),
            _ => $function::<S, T, 4>($($argument),*),
        }
    };
}

/// The most vectors in a row of a tile, which 128-bit vectors reach.
const MAX_VECTORS: usize = 16;

/// Sparse rows, by where their entries start, and the ones to use.
pub(super) type SparseRows<'a, T> = (&'a [usize], &'a [(u32, T)], &'a [u32]);

/// `tile = rows × strip`.
#[inline(always)]
pub(super) fn sparse_product<S: Simd, T: Real>(
    simd: S,
    rows: SparseRows<T>,
    strip: &Strip<T>,
    tile: &mut [T],
) {
    by_lines!(strip.width, sparse_lines(simd, rows, strip, tile))
}

#[inline(always)]
fn sparse_lines<S: Simd, T: Real, const LINES: usize>(
    simd: S,
    (starts, entries, rows): SparseRows<T>,
    strip: &Strip<T>,
    tile: &mut [T],
) {
    let (width, lanes) = (LINES * Aligned::<T>::LINE, Vector::<S, T>::LEN);
    let (values, slots) = (strip.values(), &strip.slots[..]);
    for (&row, out) in rows.iter().zip(tile.chunks_exact_mut(width)) {
        let mut sums = [splat::<S, T>(simd, 0.0); MAX_VECTORS];
        let entries = &entries[starts[row as usize]..starts[row as usize + 1]];
        macro_rules! add_rows {
            (|$column:ident| $slot:expr) => {
                for &($column, value) in entries {
                    let start = $slot as usize * width;
                    let (from, value) =
                        (&values[start..start + width], Vector::<S, T>::splat(simd, value));
                    for v in 0..width / lanes {
                        let other = Vector::<S, T>::from_slice(simd, &from[v * lanes..][..lanes]);
                        sums[v] = value.mul_add(other, sums[v]);
                    }
                }
            };
        }
        if slots.is_empty() {
            add_rows!(|column| column);
        } else {
            add_rows!(|column| slots[column as usize]);
        }
        for v in 0..width / lanes {
            sums[v].store_slice(&mut out[v * lanes..][..lanes]);
        }
    }
}

/// What a squared length is multiplied by, to become a term of [`apply_kernel`].
pub(super) fn norm_factor(kernel: &Kernel) -> f64 {
    if let Kernel::Rbf { gamma } = kernel { -gamma * LOG2_E } else { 0.0 }
}

/// Turns a tile of products into kernel values, given the terms of its rows.
#[inline(always)]
pub(super) fn apply_kernel<S: Simd, T: Real>(
    simd: S,
    kernel: &Kernel,
    terms: &[T],
    strip: &Strip<T>,
    tile: &mut [T],
) {
    let splat = splat::<S, T>;
    macro_rules! map {
        (|$product:ident| $value:expr) => {
            for cells in tile.chunks_exact_mut(Vector::<S, T>::LEN) {
                let $product = Vector::<S, T>::from_slice(simd, cells);
                $value.store_slice(cells);
            }
        };
    }
    match *kernel {
        Kernel::Rbf { .. } => {
            let factor = -2.0 * norm_factor(kernel);
            by_lines!(strip.width, gaussian(simd, factor, terms, &strip.terms, tile))
        }
        Kernel::Polynomial { degree, gamma, coef0 } => map!(|product| {
            let mut square = product.mul_add(splat(simd, gamma), splat(simd, coef0));
            let (mut power, mut bits) = (splat(simd, 1.0), degree);
            while bits > 0 {
                power = if bits & 1 == 1 { power * square } else { power };
                (square, bits) = (square * square, bits >> 1);
            }
            power
        }),
        Kernel::Sigmoid { gamma, coef0 } => map!(|product| {
            lanes::tanh::<S, T>(simd, product.mul_add(splat(simd, gamma), splat(simd, coef0)))
        }),
        _ => {}
    }
}

#[inline(always)]
fn gaussian<S: Simd, T: Real, const LINES: usize>(
    simd: S,
    factor: f64,
    row_terms: &[T],
    column_terms: &[T],
    tile: &mut [T],
) {
    let (width, lanes) = (LINES * Aligned::<T>::LINE, Vector::<S, T>::LEN);
    let (factor, zero) = (splat::<S, T>(simd, factor), splat::<S, T>(simd, 0.0));
    let column_terms = &column_terms[..width];
    for (row, &term) in tile.chunks_exact_mut(width).zip(row_terms) {
        for (cells, terms) in row.chunks_exact_mut(lanes).zip(column_terms.chunks_exact(lanes)) {
            let terms = Vector::<S, T>::from_slice(simd, terms) + term;
            let exponent = Vector::<S, T>::from_slice(simd, cells).mul_add(factor, terms);
            lanes::decay::<S, T>(simd, exponent.min(zero)).store_slice(cells);
        }
    }
}

/// Adds each row of the tile, weighted, into a cache line of partial sums for that row.
#[inline(always)]
pub(super) fn accumulate<S: Simd, T: Real>(simd: S, tile: &[T], weights: &[T], sums: &mut [T]) {
    by_lines!(weights.len(), accumulate_lines(simd, tile, weights, sums))
}

#[inline(always)]
fn accumulate_lines<S: Simd, T: Real, const LINES: usize>(
    simd: S,
    tile: &[T],
    weights: &[T],
    sums: &mut [T],
) {
    let (line, lanes) = (Aligned::<T>::LINE, Vector::<S, T>::LEN);
    let weights = &weights[..LINES * line];
    for (row, sums) in tile.chunks_exact(LINES * line).zip(sums.chunks_exact_mut(line)) {
        let mut sum = Vector::<S, T>::from_slice(simd, &sums[..lanes]);
        for (cells, weights) in row.chunks_exact(lanes).zip(weights.chunks_exact(lanes)) {
            let weights = Vector::<S, T>::from_slice(simd, weights);
            sum = Vector::<S, T>::from_slice(simd, cells).mul_add(weights, sum);
        }
        sum.store_slice(&mut sums[..lanes]);
    }
}

/// Adds each row's partial sums from [`accumulate`] to its total.
#[inline(always)]
pub(super) fn total<S: Simd, T: Real>(simd: S, sums: &[T], totals: &mut [f64]) {
    for (total, sums) in totals.iter_mut().zip(sums.chunks_exact(Aligned::<T>::LINE)) {
        let sums = Vector::<S, T>::from_slice(simd, &sums[..Vector::<S, T>::LEN]);
        *total += sums.reduce_sum().to_f64();
    }
}

/// `sums[machine] += coefficient × row` for each term of each row of the tile.
#[inline(always)]
pub(super) fn spread<S: Simd, T: Real>(
    simd: S,
    (tile, width): (&[T], usize),
    (starts, terms): (&[usize], &[(u32, f64)]),
    sums: &mut [f64],
) {
    by_lines!(width, spread_lines(simd, tile, starts, terms, sums))
}

#[inline(always)]
fn spread_lines<S: Simd, T: Real, const LINES: usize>(
    simd: S,
    tile: &[T],
    starts: &[usize],
    terms: &[(u32, f64)],
    sums: &mut [f64],
) {
    let (width, lanes) = (LINES * Aligned::<T>::LINE, S::f64s::LEN);
    for (row, span) in tile.chunks_exact(width).zip(starts.windows(2)) {
        for &(machine, coefficient) in &terms[span[0]..span[1]] {
            let sums = &mut sums[machine as usize * width..][..width];
            for (sums, cells) in sums.chunks_exact_mut(lanes).zip(row.chunks_exact(lanes)) {
                let values = S::f64s::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| cells[lane].to_f64(),
                );
                values.mul_add(coefficient, S::f64s::from_slice(simd, sums)).store_slice(sums);
            }
        }
    }
}
