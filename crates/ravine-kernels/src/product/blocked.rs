//! The loops around the register tile.
//!
//! A block of the right factor is packed to stay in L2 while bands of the left pass over it.
//! Factors that are small, or used only a few times, are read where they lie.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::finish::Finish;
use super::tile::{self, Cuts, MAX_ROWS, MAX_VECTORS, Tiles};
use super::{Matrix, Offsets, pack, steps};
use crate::isa::{has_32_registers, has_masked_loads};
use crate::real::{Real, Vector};

/// How far along the inner dimension one pass goes: a tile's rows of the left factor stay in L1.
const DEPTH: usize = 256;
/// The same for a large right factor that is read in place: as many rows as can be prefetched.
const STREAMED_DEPTH: usize = 16;
/// The size of a packed block of the right factor, half of a small L2.
const BLOCK_BYTES: usize = 256 << 10;
/// A factor of this size stays in L1 without packing.
pub(super) const SMALL_BYTES: usize = 20 << 10;
/// The rows in a band, and the most that the last band may stretch to.
const BAND: usize = 4 * MAX_ROWS;
const LAST_BAND: usize = 6 * MAX_ROWS;
/// The widest strip in any instruction set.
const MAX_STRIP: usize = 16 * MAX_VECTORS;

/// The room that [`multiply`] needs for packing.
pub(super) fn panel_space<T>(columns: usize, depth: usize) -> usize {
    let depth = depth.min(DEPTH);
    let right = (depth * columns).min(BLOCK_BYTES / size_of::<T>());
    right + depth * (LAST_BAND + 3 * MAX_STRIP) + MAX_STRIP
}

/// The room in which [`multiply`] keeps a whole right factor. Its first number says whether it has.
pub(super) fn kept_space(columns: usize, depth: usize) -> usize {
    MAX_STRIP + depth * columns.next_multiple_of(MAX_STRIP)
}

/// Multiplies, and hands each finished band to `epilogue` before it leaves the cache.
/// If it `adds`, the sums start from what `out` holds. A left factor with `offsets` has no strides.
/// Each result is summed in order of depth whatever the blocks, so blocking changes no bit.
///
/// # Safety
/// The matrices are valid at this size, `panels` has [`panel_space`], and `kept` [`kept_space`].
#[inline(always)]
pub(super) unsafe fn multiply<S: Simd, T: Real>(
    simd: S,
    ([left, right, out], offsets): ([Matrix<T>; 3], Option<Offsets>),
    [rows, columns, depth]: [usize; 3],
    adds: bool,
    (panels, kept): (*mut T, Option<*mut T>),
    finish: Finish<T>,
    mut epilogue: Option<impl FnMut(Range<usize>, Range<usize>)>,
) {
    let lanes = Vector::<S, T>::LEN;
    let roomy = has_32_registers::<S>() || rows <= MAX_ROWS / 2;
    let strip = lanes * if roomy { MAX_VECTORS } else { MAX_VECTORS / 2 };
    let is_small = |stride: usize| depth * stride * size_of::<T>() <= SMALL_BYTES;

    let few_tiles = if columns >= 4 * strip { 2 } else { 1 };
    let streamed = kept.is_none() && rows <= few_tiles * MAX_ROWS;
    let needs_padding = columns < lanes && !has_masked_loads::<S>();
    let in_place = right.column == 1 && !needs_padding && (is_small(right.row) || streamed);
    let pass = match in_place {
        true if is_small(right.row) => depth,
        true => STREAMED_DEPTH.max(SMALL_BYTES / size_of::<T>() / right.row),
        false => even(depth, DEPTH),
    };
    let block = match in_place || columns * pass * size_of::<T>() <= BLOCK_BYTES {
        true => columns,
        false => even(columns, BLOCK_BYTES / size_of::<T>() / pass).next_multiple_of(strip),
    };
    let crowds_cache = !is_small(left.column) && pass > 4 * sets::<T>(left.column);
    // A tile uses a few numbers of each line, and the strips would push those lines out of L1.
    let fills_cache = !is_small(left.column) && pass > DEPTH / 2 && block > 6 * strip;
    let pack_left =
        left.row == 1 && left.column > 1 && (crowds_cache && block > 2 * strip || fills_cache);
    let last_band = if pack_left || epilogue.is_some() { LAST_BAND } else { rows };
    let left_panels = panels;
    let right_panels =
        panels.wrapping_add((depth.min(DEPTH) * LAST_BAND).next_multiple_of(MAX_STRIP));

    // SAFETY: the caller's promise.
    let is_packed = kept.is_some_and(|kept| unsafe { kept.replace(T::from_f64(1.0)) } != T::ZERO);

    for columns in steps(columns, block) {
        let strips = tile::widths(columns.len(), strip, lanes);
        for span in steps(depth, pass) {
            let right = right.from(span.start, columns.start);
            let earlier =
                columns.start * depth + span.start * columns.len().next_multiple_of(strip);
            let right_panels =
                kept.map_or(right_panels, |kept| kept.wrapping_add(MAX_STRIP + earlier));
            if !in_place && !is_packed {
                // SAFETY: the block lies inside `right`, and `panel_space` allows for it.
                unsafe { pack::right(simd, right, span.len(), &strips, strip, right_panels) };
            }
            let finish = if span.end == depth { &finish } else { &Finish::Nothing };

            let mut top = 0;
            while top < rows {
                let band = top..if rows - top <= last_band { rows } else { top + BAND };
                let (left, heights) =
                    (left.from(band.start, span.start), tile::heights(band.len()));
                if pack_left {
                    // SAFETY: as above.
                    unsafe { pack::left(left, &heights, span.len(), left_panels) };
                }
                for down in heights.iter().filter(|cuts| cuts.count > 0) {
                    let (left, next_rows) = match pack_left {
                        true => panel(left_panels, down, [1, MAX_ROWS], span.len()),
                        false => (left.from(down.start, 0), down.length * left.row),
                    };
                    for across in strips.iter().filter(|cuts| cuts.count > 0) {
                        let (right, next_strip) = match in_place {
                            true => (right.from(0, across.start), strip),
                            false => panel(right_panels, across, [strip, 1], span.len()),
                        };
                        let tiles = Tiles {
                            left,
                            next_rows,
                            offsets: offsets
                                .map(|all| all.from(band.start + down.start, span.start)),
                            right,
                            next_strip,
                            size: [down.length, across.length, span.len()],
                            counts: [down.count, across.count],
                            corner: [band.start + down.start, columns.start + across.start],
                            out,
                            accumulate: adds || span.start > 0,
                            finish,
                        };
                        // SAFETY: the tiles lie inside the matrices or their packed copies.
                        unsafe { tiles.run(simd) };
                    }
                }
                top = band.end;
                if let Some(epilogue) = epilogue.as_mut().filter(|_| span.end == depth) {
                    epilogue(band, columns.clone());
                }
            }
        }
    }
}

/// The packed copy of the first of `cuts`, and the step to the next.
#[inline(always)]
fn panel<T>(
    panels: *mut T,
    cuts: &Cuts,
    [row, column]: [usize; 2],
    depth: usize,
) -> (Matrix<T>, usize) {
    let size = row * column * depth;
    (Matrix { first: panels.wrapping_add(cuts.index * size), row, column }, size)
}

/// The length of each of the fewest equal steps, of at most `most`, that cover `len`.
#[inline(always)]
fn even(len: usize, most: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most)) }
}

/// How many of a typical L1 cache's 64 sets hold lines that lie `stride` numbers apart.
#[inline(always)]
fn sets<T>(stride: usize) -> usize {
    4096 >> (stride * size_of::<T>()).trailing_zeros().clamp(6, 12)
}
