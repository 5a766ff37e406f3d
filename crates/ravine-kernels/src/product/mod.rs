//! The dense matrix product.
//!
//! Nearly all the work is done by one register tile ([`tile`]), inside loops that keep its
//! operands in the caches ([`blocked`]). Results of very few rows or columns are [`dots`].

mod blocked;
mod convolution;
mod dots;
mod finish;
mod pack;
mod tile;

use std::fmt;
use std::ops::Range;

use fearless_simd::prelude::*;

pub use self::convolution::{Convolution, Pass};
use self::finish::Finish;
use crate::kernel::{COLUMN_GRAIN, shares};
use crate::matrix::{Matrix, steps};
use crate::real::{Real, Vector};
use crate::{Fused, Part, Place, Scratch, Spaces};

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
    /// How much less the last product's inner dimension is, when the batch is one product that
    /// has been cut along its depth. It leaves at least one.
    pub shortfall: usize,
    /// The left factor.
    pub left: Factor,
    /// The right factor.
    pub right: Factor,
    /// The contiguous result.
    pub out: Place,
    /// A program over `[batch * rows, columns]` with no totals, which may read `out`.
    pub epilogue: Option<Fused>,
    /// [Room](Self::kept_space) in which the right factor stays packed from run to run, until it is
    /// [forgotten](Self::forget). The product must then be one matrix, and run as one part.
    pub kept: Option<Place>,
}

/// A strided view of a batch of matrices.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    /// The first element.
    pub place: Place,
    /// The steps between matrices, rows and columns.
    pub strides: [usize; 3],
}

/// How far each row and each column of a matrix lies from its first element, in place of strides.
#[derive(Clone, Copy)]
struct Offsets {
    rows: *const usize,
    columns: *const usize,
}

impl Offsets {
    #[inline(always)]
    fn from(&self, row: usize, column: usize) -> Self {
        Self { rows: self.rows.wrapping_add(row), columns: self.columns.wrapping_add(column) }
    }
}

impl Product {
    pub(crate) fn cost(&self) -> usize {
        // However few the rows or columns, the other factor must still be read.
        let work = self.batch * (self.rows + 4) * self.columns.max(8) * (self.depth + 4);
        work + self.epilogue.as_ref().map_or(0, Fused::cost)
    }

    /// How many numbers [`kept`](Self::kept) needs.
    pub fn kept_space(&self) -> usize {
        blocked::kept_space(self.columns, self.depth)
    }

    /// Has the next run pack the right factor afresh. Call it before the first.
    ///
    /// # Safety
    /// The kept room, if there is one, lies inside its space.
    pub unsafe fn forget<T: Real>(&self, spaces: Spaces<'_, T>) {
        if let Some(kept) = self.kept {
            // SAFETY: the caller's promise.
            unsafe { spaces.at(kept).write(T::ZERO) };
        }
    }

    pub(crate) fn panel_space<T>(&self) -> usize {
        let transposed = if self.columns < COLUMN_GRAIN { self.depth * self.columns } else { 0 };
        blocked::panel_space::<T>(self.columns, self.depth).max(transposed)
    }

    /// The grid of parts whose largest part has least to do, counting what it must read and pack.
    /// Threads that write the same rows take cache lines from each other near the cut.
    pub(crate) fn split(&self, ways: usize) -> Vec<Part> {
        let rows = self.batch * self.rows;
        let packing = if self.right.strides[2] == 1 { 16 } else { 32 };
        let effort = |&down: &usize| {
            let height = rows.div_ceil(down);
            let width = self.columns.div_ceil(COLUMN_GRAIN).div_ceil(ways / down) * COLUMN_GRAIN;
            let contested = if width < self.columns { height * width.min(128) } else { 0 };
            (height + packing * self.batch.div_ceil(down)) * (width + 24)
                + 32 * contested / self.depth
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
            let depth = self.depth - if item + 1 == self.batch { self.shortfall } else { 0 };
            let size = [end - row, part.columns.len(), depth];

            let Scratch { panels, registers, .. } = scratch;
            let mut run_epilogue = |rows: Range<usize>, columns: Range<usize>| {
                let Some(epilogue) = &self.epilogue else { return };
                let shift = |range: Range<usize>, by| range.start + by..range.end + by;
                let window = [&shift(rows, row), &shift(columns, part.columns.start)];
                // SAFETY: the window lies in this part, and its product is complete.
                unsafe { epilogue.run_on(simd, window, spaces, registers) };
            };
            // SAFETY: the matrices lie in the caller's operands; `panels` has `panel_space`.
            unsafe {
                if self.suits_dots(Vector::<S, T>::LEN) {
                    dots::multiply(simd, factors, size, panels.as_mut_ptr());
                    run_epilogue(0..size[0], 0..size[1]);
                } else {
                    let finish = Finish::of(self, spaces);
                    let in_tiles = finish.unwrap_or(Finish::Nothing).from(row, part.columns.start);
                    let rest = finish.is_none().then_some(run_epilogue);
                    let room = (panels.as_mut_ptr(), self.kept.map(|kept| spaces.at(kept)));
                    blocked::multiply(simd, (factors, None), size, false, room, in_tiles, rest);
                }
            }
            row = end;
        }
    }

    /// Whether to sum across lanes for each result: if the rows are too few to pay for transposing
    /// the right factor, or the columns too few to fill a vector. Tiles round differently, so this
    /// looks at the whole product and not at a part.
    fn suits_dots(&self, lanes: usize) -> bool {
        let few_rows = self.right.strides[1] == 1 && self.rows * 12 <= self.depth + 12;
        let few_rows = few_rows && (self.kept.is_none() || self.columns < lanes);
        let narrow = self.columns < lanes
            && self.rows >= 8
            && self.depth >= (16 * self.columns.pow(2)).min(64 * self.columns.div_ceil(4).pow(2));
        self.left.strides[2] == 1 && self.depth - self.shortfall >= lanes && (few_rows || narrow)
    }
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
