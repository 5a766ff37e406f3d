//! The dense matrix product.
//!
//! Nearly all the work is done by one register tile ([`tile`]). Around it, a block of the right
//! factor is packed to stay in L2 while bands of the left pass over it, and each finished band
//! goes through the epilogue before it leaves the cache. Factors that are small, or used only a
//! few times, are read where they lie.

mod dots;
mod pack;
mod tile;

use std::fmt;
use std::ops::Range;

use fearless_simd::prelude::*;

use self::tile::{MAX_ROWS, MAX_VECTORS, Tiles};
use crate::isa::has_32_registers;
use crate::kernel::{COLUMN_GRAIN, shares};
use crate::real::{Real, Vector};
use crate::{Fused, Part, Place, Scratch, Spaces};

/// How far along the inner dimension one pass goes: a tile's rows of the left factor stay in L1.
const DEPTH: usize = 256;
/// The same for a large right factor that is read in place: as many rows as can be prefetched.
const STREAMED_DEPTH: usize = 16;
/// The size of a packed block of the right factor, well inside the smallest L2 in use.
const BLOCK_BYTES: usize = 192 << 10;
/// A factor of this size stays in L1 without packing.
const SMALL_BYTES: usize = 20 << 10;
/// The rows in a band, and the most that the last band may stretch to.
const BAND: usize = 4 * MAX_ROWS;
const LAST_BAND: usize = 6 * MAX_ROWS;
/// The widest strip in any instruction set.
const MAX_STRIP: usize = 16 * MAX_VECTORS;

/// `out = left × right`, for each of a batch of matrices, and then an epilogue.
#[derive(Clone, Debug)]
pub struct Product {
    /// How many products there are.
    pub batch: usize,
    /// The rows of `out`.
    pub rows: usize,
    /// The columns of `out`.
    pub columns: usize,
    /// The inner dimension, at least one.
    pub depth: usize,
    /// The left factor.
    pub left: Factor,
    /// The right factor.
    pub right: Factor,
    /// The contiguous result.
    pub out: Place,
    /// A program over `[batch * rows, columns]` with no totals, which may read `out`.
    pub epilogue: Option<Fused>,
}

/// A strided view of a batch of matrices.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    /// The first element.
    pub place: Place,
    /// The steps between matrices, rows and columns.
    pub strides: [usize; 3],
}

/// A strided matrix in memory.
#[derive(Clone, Copy)]
struct Matrix<T> {
    first: *mut T,
    row: usize,
    column: usize,
}

impl<T> Matrix<T> {
    #[inline(always)]
    fn from(&self, row: usize, column: usize) -> Self {
        let first = self.first.wrapping_add(row * self.row + column * self.column);
        Self { first, row: self.row, column: self.column }
    }
}

impl Product {
    pub(crate) fn cost(&self) -> usize {
        // However few the rows or columns, the other factor must still be read.
        let work = self.batch * (self.rows + 4) * self.columns.max(8) * (self.depth + 4);
        work + self.epilogue.as_ref().map_or(0, Fused::cost)
    }

    pub(crate) fn panel_space<T>(&self) -> usize {
        let depth = self.depth.min(DEPTH);
        let right = (depth * self.columns).min(BLOCK_BYTES / size_of::<T>());
        right + depth * (LAST_BAND + 3 * MAX_STRIP) + MAX_STRIP
    }

    /// The grid of parts whose largest part has least to do, counting what it must read.
    pub(crate) fn split(&self, ways: usize) -> Vec<Part> {
        let rows = self.batch * self.rows;
        let effort = |&down: &usize| {
            let height = rows.div_ceil(down);
            let width = self.columns.div_ceil(COLUMN_GRAIN).div_ceil(ways / down) * COLUMN_GRAIN;
            (height + 8) * (width + 16)
        };
        let down = (1..=ways.min(rows)).rev().min_by_key(effort).unwrap_or(1);
        let across = |rows: Range<usize>| {
            let columns = shares(self.columns, COLUMN_GRAIN, ways / down);
            columns.map(move |columns| Part { rows: rows.clone(), columns })
        };
        shares(rows, 1, down).flat_map(across).collect()
    }

    /// # Safety
    /// As for [`crate::Kernel::run`].
    #[inline(always)]
    pub(crate) unsafe fn run<S: Simd, T: Real>(
        &self,
        simd: S,
        part: &Part,
        spaces: Spaces<'_, T>,
        scratch: &mut Scratch<T>,
    ) {
        let mut row = part.rows.start;
        while row < part.rows.end {
            let item = if self.batch == 1 { 0 } else { row / self.rows };
            let end = part.rows.end.min((item + 1) * self.rows);
            let matrix = |factor: &Factor| {
                let [step, row, column] = factor.strides;
                Matrix { first: spaces.at(factor.place).wrapping_add(item * step), row, column }
            };
            let out = Matrix { first: spaces.at(self.out), row: self.columns, column: 1 };
            let left = matrix(&self.left).from(row - item * self.rows, 0);
            let right = matrix(&self.right).from(0, part.columns.start);
            let factors = [left, right, out.from(row, part.columns.start)];
            let size = [end - row, part.columns.len(), self.depth];

            let Scratch { panels, registers } = scratch;
            let mut finish = |rows: Range<usize>, columns: Range<usize>| {
                let Some(epilogue) = &self.epilogue else { return };
                let shift = |range: Range<usize>, by| range.start + by..range.end + by;
                let window = [&shift(rows, row), &shift(columns, part.columns.start)];
                // SAFETY: the window lies in this part, and its product is complete.
                unsafe { epilogue.run_on(simd, window, spaces, registers) };
            };
            // SAFETY: the matrices lie in the caller's operands; `panels` has `panel_space`.
            unsafe {
                if self.suits_dots(Vector::<S, T>::LEN) {
                    dots::multiply(simd, factors, size);
                    finish(0..size[0], 0..size[1]);
                } else {
                    multiply(simd, factors, size, panels.as_mut_ptr(), finish);
                }
            }
            row = end;
        }
    }

    /// Whether summing across lanes for each result costs less than transposing the right factor.
    /// The two round differently, so this looks at the whole product and not at a part.
    fn suits_dots(&self, lanes: usize) -> bool {
        let along_depth = self.left.strides[2] == 1 && self.right.strides[1] == 1;
        along_depth && self.depth >= lanes && self.rows * 12 <= self.depth + 12
    }
}

/// Each result is summed in order of depth whatever the blocks, so blocking changes no bit.
#[inline(always)]
unsafe fn multiply<S: Simd, T: Real>(
    simd: S,
    [left, right, out]: [Matrix<T>; 3],
    [rows, columns, depth]: [usize; 3],
    panels: *mut T,
    mut finish: impl FnMut(Range<usize>, Range<usize>),
) {
    let lanes = Vector::<S, T>::LEN;
    let roomy = has_32_registers(lanes * size_of::<T>()) || rows <= MAX_ROWS / 2;
    let strip = lanes * if roomy { MAX_VECTORS } else { MAX_VECTORS / 2 };
    let is_small = |stride: usize| depth * stride * size_of::<T>() <= SMALL_BYTES;

    let streamed = rows <= 2 * MAX_ROWS && columns >= 4 * strip;
    let right_in_place = right.column == 1 && (is_small(right.row) || streamed);
    let pass =
        if right_in_place && !is_small(right.row) { STREAMED_DEPTH } else { even(depth, DEPTH) };
    let block = match right_in_place || columns * pass * size_of::<T>() <= BLOCK_BYTES {
        true => columns,
        false => even(columns, BLOCK_BYTES / size_of::<T>() / pass).next_multiple_of(strip),
    };
    let pack_left = left.row == 1 && left.column > 1 && !is_small(left.column) && block > 2 * strip;
    let left_panels = panels;
    let right_panels =
        panels.wrapping_add((pass.min(depth) * LAST_BAND).next_multiple_of(MAX_STRIP));

    for columns in steps(columns, block) {
        for span in steps(depth, pass) {
            let right = right.from(span.start, columns.start);
            let (whole, ragged) = (columns.len() / strip, columns.len() % strip);
            // A last strip that ends inside a vector is always packed, to pad it.
            let packed_from = match (right_in_place, ragged % lanes) {
                (true, 0) => columns.len(),
                (true, _) => whole * strip,
                (false, _) => 0,
            };
            let packed = [span.len(), columns.len() - packed_from];
            // SAFETY: the block lies inside `right`, and `panel_space` allows for it.
            unsafe { pack::right(simd, right.from(0, packed_from), packed, strip, right_panels) };
            // A strip's first element, and the steps between its rows and to the next strip.
            let strips_from = |column: usize| match column.checked_sub(packed_from) {
                Some(packed) => {
                    (right_panels.wrapping_add(packed * span.len()), strip, strip * span.len())
                }
                None => (right.from(0, column).first, right.row, strip),
            };

            let mut top = 0;
            while top < rows {
                let band = top..if rows - top <= LAST_BAND { rows } else { top + BAND };
                let left = left.from(band.start, span.start);
                if pack_left {
                    // SAFETY: as above.
                    unsafe { pack::left(left, [band.len(), span.len()], left_panels) };
                }
                for (index, tile) in tile::heights(band.len()).enumerate() {
                    let panel = left_panels.wrapping_add(index * MAX_ROWS * span.len());
                    let left = match pack_left {
                        true => Matrix { first: panel, row: 1, column: MAX_ROWS },
                        false => left.from(tile.start, 0),
                    };
                    for (column, width, count) in [(0, strip, whole), (whole * strip, ragged, 1)] {
                        let (first, row, next_strip) = strips_from(column);
                        let tiles = Tiles {
                            left,
                            right: Matrix { first, row, column: 1 },
                            next_strip,
                            out: out.from(band.start + tile.start, columns.start + column),
                            size: [tile.len(), width, span.len()],
                            count,
                            accumulate: span.start > 0,
                        };
                        // SAFETY: the tiles lie inside the matrices or their packed copies.
                        unsafe { tiles.run(simd) };
                    }
                }
                top = band.end;
                if span.end == depth {
                    finish(band, columns.clone());
                }
            }
        }
    }
}

/// The length of each of the fewest equal steps, of at most `most`, that cover `len`.
#[inline(always)]
fn even(len: usize, most: usize) -> usize {
    if len <= most { len } else { len.div_ceil(len.div_ceil(most)) }
}

/// `0..len` in consecutive ranges of `step`.
#[inline(always)]
fn steps(len: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    let starts = std::iter::successors(Some(0), move |start| Some(start + step));
    starts.take_while(move |&start| start < len).map(move |start| start..len.min(start + step))
}

impl fmt::Display for Product {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "product {}x{}x{}", self.rows, self.columns, self.depth)?;
        if self.batch > 1 {
            write!(f, ", {} times", self.batch)?;
        }
        self.epilogue.iter().try_for_each(|epilogue| write!(f, ", then {epilogue}"))
    }
}
