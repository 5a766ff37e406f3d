//! Kernel values, made a tile at a time and used while they are still in the L1 cache.
//!
//! The columns of a tile are a [`Strip`] of packed rows. Its rows are any list of rows, read where
//! they lie, so the solver never has to compact them. A value depends only on its two rows, not on
//! the tile or the thread that makes it.

mod expansion;
mod given;
mod loops;
mod points;
mod space;
mod strip;

use std::sync::Mutex;

use ravine_kernels::{Aligned, Multiplier, Real};

pub(crate) use self::expansion::{Expansion, Terms};
use self::points::{Points, Storage};
pub(crate) use self::space::{ROUNDING, Space};
use self::strip::Strip;
use crate::Kernel;
use crate::crew::{Crew, lock};
use crate::simd::vectorised;

/// The rows of a tile.
pub(crate) const BAND: usize = 48;
/// The rows of a task.
pub(crate) const TASK: usize = 2 * BAND;
/// The strips that are packed together stay in this much of the L2 cache.
const BATCH_BYTES: usize = 512 << 10;
const MAX_STRIPS: usize = 16;

/// The matrix of a kernel between some rows and the `right` ones, with the space to evaluate it.
pub(crate) struct Gram<'a, T> {
    kernel: &'a Kernel,
    pub right: &'a Points<'a, T>,
    strips: Vec<Strip<T>>,
    seats: Vec<Mutex<Seat<T>>>,
}

#[repr(align(128))]
struct Seat<T> {
    band: Vec<T>,
    terms: Vec<T>,
    tile: Aligned<T>,
    multiplier: Multiplier<T>,
    spare: Aligned<T>,
}

impl<T: Real> Seat<T> {
    fn new() -> Mutex<Self> {
        Mutex::new(Self {
            band: Vec::new(),
            terms: Vec::new(),
            tile: Aligned::zeros(BAND * Strip::<T>::CAPACITY),
            multiplier: Multiplier::default(),
            spare: Aligned::zeros(TASK * Aligned::<T>::LINE),
        })
    }
}

/// The values between a task's rows and the packed columns.
pub(crate) struct Tiles<'t, T> {
    kernel: &'t Kernel,
    sides: [&'t Points<'t, T>; 2],
    rows: &'t [u32],
    strips: &'t [Strip<T>],
    seat: &'t mut Seat<T>,
}

/// Kernel values, row by row.
pub(crate) struct Tile<'t, T> {
    pub values: &'t [T],
    /// The first row's place among the task's, and the first column's among those packed.
    pub corner: [usize; 2],
    pub columns: usize,
    /// The length of a row, whose cells past `columns` mean nothing.
    pub width: usize,
    /// A cache line for each row of the task.
    spare: &'t mut [T],
}

impl<'a, T: Real> Gram<'a, T> {
    /// The columns of a full tile.
    pub const STRIP: usize = Strip::<T>::CAPACITY;

    pub fn new(kernel: &'a Kernel, right: &'a Points<'a, T>, seats: usize) -> Self {
        let seats = (0..seats).map(|_| Seat::new()).collect();
        Self { kernel, right, strips: Vec::new(), seats }
    }

    /// How many columns one [`Gram::sweep`] should take.
    pub fn batch(&self) -> usize {
        (BATCH_BYTES / Strip::bytes(self.right)).clamp(2, MAX_STRIPS) * Self::STRIP
    }

    /// Packs the `columns`, then calls `visit` with each task: its share of `rows`, [`TASK`] long,
    /// and the next of the `outputs`.
    pub fn sweep<O: Send>(
        &mut self,
        crew: &mut Crew,
        (left, rows): (&Points<T>, &[u32]),
        columns: &[u32],
        outputs: impl Iterator<Item = O>,
        visit: impl Fn(&mut Tiles<T>, O) + Sync,
    ) {
        let Self { kernel, right, strips, seats } = self;
        let count = columns.len().div_ceil(Self::STRIP);
        strips.resize_with(strips.len().max(count), Strip::new);
        let cost = columns.len() * right.cost();
        let packs = strips.iter_mut().zip(columns.chunks(Self::STRIP));
        crew.each(64 * cost, packs, |(strip, points), _| {
            strip.pack(right, points, loops::norm_factor(kernel));
        });
        let (strips, sides) = (&strips[..count], [left, *right]);
        crew.each(rows.len() * cost, rows.chunks(TASK).zip(outputs), |(rows, output), seat| {
            let seat = &mut lock(&seats[seat]);
            visit(&mut Tiles { kernel, sides, rows, strips, seat }, output);
        });
    }

    /// `totals[r] += Σ weights[c] K(rows[r], columns[c])`, for one batch of columns.
    pub fn add_product(
        &mut self,
        crew: &mut Crew,
        rows: (&Points<T>, &[u32]),
        (columns, weights): (&[u32], &[f64]),
        totals: &mut [f64],
    ) {
        let line = Aligned::<T>::LINE;
        let mut padded = Aligned::zeros(columns.len().next_multiple_of(line));
        padded.iter_mut().zip(weights).for_each(|(to, &weight)| *to = T::from_f64(weight));
        self.sweep(crew, rows, columns, totals.chunks_mut(TASK), |tiles, totals| {
            tiles.seat.spare.fill(T::ZERO);
            tiles.each(|Tile { values, corner: [top, first], width, spare, .. }| {
                let (weights, sums) = (&padded[first..][..width], &mut spare[top * line..]);
                vectorised!(simd => loops::accumulate(simd, values, weights, sums));
            });
            vectorised!(simd => loops::total(simd, &tiles.seat.spare, totals));
        });
    }
}

impl<T: Real> Tiles<'_, T> {
    pub fn each(&mut self, mut visit: impl FnMut(Tile<T>)) {
        self.gather();
        for (index, strip) in self.strips.iter().enumerate() {
            for top in (0..self.rows.len()).step_by(BAND) {
                let len = self.fill(top, strip);
                let Seat { tile, spare, .. } = &mut *self.seat;
                let (columns, width) = (strip.points.len(), strip.width);
                let corner = [top, index * Strip::<T>::CAPACITY];
                visit(Tile { values: &tile[..len], corner, columns, width, spare });
            }
        }
    }

    fn gather(&mut self) {
        let (left, Seat { band, terms, .. }) = (self.sides[0], &mut *self.seat);
        let (rows, factor) =
            (self.rows.iter().map(|&row| row as usize), loops::norm_factor(self.kernel));
        terms.clear();
        terms.extend(rows.clone().map(|row| T::from_f64(factor * left.norms[row])));
        if let Storage::Dense(values) = &left.storage {
            band.clear();
            rows.for_each(|row| band.extend_from_slice(&values[row * left.width..][..left.width]));
        }
    }

    /// Makes the tile whose first row is `top`, and returns its length.
    fn fill(&mut self, top: usize, strip: &Strip<T>) -> usize {
        let Seat { band, terms, tile, multiplier, .. } = &mut *self.seat;
        let (rows, depth) = (&self.rows[top..self.rows.len().min(top + BAND)], self.sides[0].width);
        let tile = &mut tile[..rows.len() * strip.width];
        match &self.sides[0].storage {
            Storage::Dense(_) => {
                let band = &band[top * depth..][..rows.len() * depth];
                multiplier.multiply(band, strip.values(), tile, [rows.len(), depth, strip.width]);
            }
            Storage::Sparse { starts, entries } => {
                vectorised!(simd => loops::sparse_product(simd, (starts, entries, rows), strip, tile));
            }
            Storage::Given { .. } => {
                given::fill(self.kernel, self.sides, rows, strip, tile);
                return tile.len();
            }
        }
        vectorised!(simd => loops::apply_kernel(simd, self.kernel, &terms[top..], strip, tile));
        tile.len()
    }
}
