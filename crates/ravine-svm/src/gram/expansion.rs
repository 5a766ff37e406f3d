//! Sums of kernel values over support vectors: the work of a prediction.
//!
//! A task packs a few input rows into one strip and streams every vector past it. Each kernel value
//! is made once, for all the machines that use its vector.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use ravine_kernels::{Aligned, Real};

use super::points::{Layout, Points};
use super::space::Prepared;
use super::strip::Strip;
use super::{Seat, TASK, Tile, Tiles, loops};
use crate::crew::{Crew, lock};
use crate::simd::vectorised;
use crate::{Kernel, Matrix, Result};

/// The machines that each vector serves, with its coefficient in each.
pub(crate) struct Terms {
    pub starts: Vec<usize>,
    pub entries: Vec<(u32, f64)>,
}

impl Terms {
    pub fn of(&self, vector: usize) -> &[(u32, f64)] {
        &self.entries[self.starts[vector]..self.starts[vector + 1]]
    }
}

pub(crate) struct Expansion {
    layout: Layout,
    vectors: Prepared<'static>,
    /// Every vector's number, which is how tiles are asked for rows.
    numbers: Vec<u32>,
    terms: Terms,
}

impl Expansion {
    /// Kernel values may have an error of `allowed`.
    pub fn new(
        vectors: &Matrix<'static>,
        kernel: &Kernel,
        terms: Terms,
        allowed: f64,
    ) -> Result<Self> {
        let numbers = (0..vectors.rows() as u32).collect();
        let (layout, vectors) = Prepared::new(vectors, kernel, allowed)?;
        Ok(Self { layout, vectors, numbers, terms })
    }

    /// Calls `finish` with each row's decision values and its equal share of `out`.
    pub fn evaluate(
        &self,
        crew: &mut Crew,
        (kernel, intercepts): (&Kernel, &[f64]),
        x: &Matrix,
        out: &mut [f64],
        finish: &(dyn Fn(&[f64], &mut [f64]) + Sync),
    ) -> Result<()> {
        let job = Job { expansion: self, kernel, intercepts, x: &x.view(), finish };
        let finite = match &self.vectors {
            Prepared::Single(vectors) => job.run(crew, vectors, out),
            Prepared::Double(vectors) => job.run(crew, vectors, out),
        };
        if finite { Ok(()) } else { Err(kernel.overflow(x)) }
    }
}

struct Job<'a> {
    expansion: &'a Expansion,
    kernel: &'a Kernel,
    intercepts: &'a [f64],
    x: &'a Matrix<'a>,
    finish: &'a (dyn Fn(&[f64], &mut [f64]) + Sync),
}

impl Job<'_> {
    /// Says whether every value was finite.
    fn run<T: Real>(&self, crew: &mut Crew, vectors: &Points<T>, out: &mut [f64]) -> bool {
        let Self { expansion, kernel, intercepts, x, finish } = *self;
        let Expansion { layout, numbers, terms, .. } = expansion;
        let (share, capacity) = (out.len() / x.rows(), Strip::<T>::CAPACITY);
        let seat = |_| (Seat::<T>::new(), std::sync::Mutex::new(Strip::<T>::new()));
        let seats: Vec<_> = (0..crew.seats).map(seat).collect();
        let finite = AtomicBool::new(true);
        let cost = x.rows() * (numbers.len() + 16) * vectors.cost();
        crew.each(cost, out.chunks_mut(capacity * share).enumerate(), |(task, out), seat| {
            let count = out.len() / share;
            let inputs = Points::new(x, task * capacity..task * capacity + count, layout);
            let (seat, strip) = (&mut *lock(&seats[seat].0), &mut *lock(&seats[seat].1));
            strip.pack(&inputs, &(0..count as u32).collect::<Vec<_>>(), loops::norm_factor(kernel));

            let mut sums = Aligned::<f64>::zeros(intercepts.len() * strip.width);
            let (sides, strips) = ([vectors, &inputs], std::slice::from_ref(strip));
            for rows in numbers.chunks(TASK) {
                let mut tiles = Tiles { kernel, sides, rows, strips, seat };
                tiles.each(|Tile { values, corner: [top, _], width, .. }| {
                    let terms = (&terms.starts[rows[top] as usize..], &terms.entries[..]);
                    vectorised!(simd => loops::spread(simd, (values, width), terms, &mut sums));
                });
            }

            let (mut decisions, mut sound) = (intercepts.to_vec(), inputs.suit(kernel));
            for (lane, out) in out.chunks_exact_mut(share).enumerate() {
                let machines = sums.chunks_exact(strip.width).zip(intercepts);
                for (decision, (sums, intercept)) in decisions.iter_mut().zip(machines) {
                    *decision = sums[lane] + intercept;
                    sound &= decision.is_finite();
                }
                finish(&decisions, out);
            }
            finite.fetch_and(sound, Relaxed);
        });
        finite.into_inner()
    }
}
