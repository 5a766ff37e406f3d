//! Sequential minimal optimisation of a working set whose kernel block is at hand.
//!
//! Each step raises the `βᵢ` with the highest rising score, and lowers the `βⱼ` that maximises
//! `(risingᵢ - fallingⱼ)² / (Kᵢᵢ + Kⱼⱼ - 2Kᵢⱼ)`, to the best point on that line (Fan, Chen and
//! Lin, "Working set selection using second order information for training SVM", 2005).
//! Bounds appear as infinite offsets, so both searches are vector loops without branches.

use std::ops::Range;

use fearless_simd::prelude::*;
use ravine_kernels::{Aligned, Real};

use super::Variable;
use crate::simd::{Vector, splat, vectorised};

/// Stands in for a curvature that is not positive, as in libsvm.
const FLAT: f64 = 1e-12;

/// The variables of one round.
pub(super) struct WorkingSet {
    /// Each one's position in the solver. A group is padded to whole cache lines with repeats.
    pub positions: Vec<usize>,
    /// The variables, of which the repeats cannot move.
    pub variables: Vec<Variable>,
    /// Their residuals, less a level common to their group, which keeps them exact in `f32`.
    pub residuals: Vec<f64>,
    pub groups: Vec<Range<usize>>,
    pub epsilon: f64,
}

struct Arrays<T> {
    residual: Aligned<T>,
    rising: Aligned<T>,
    falling: Aligned<T>,
    diagonal: Aligned<T>,
}

impl WorkingSet {
    /// Steps until the violation is within `tolerance` or `limit` steps are taken, and counts them.
    pub fn optimise<T: Real>(&mut self, block: &[T], tolerance: f64, limit: u64) -> u64 {
        let len = self.variables.len();
        let [residual, rising, falling, diagonal] = [(); 4].map(|()| Aligned::zeros(len));
        let mut arrays = Arrays { residual, rising, falling, diagonal };
        for at in 0..len {
            arrays.residual[at] = T::from_f64(self.residuals[at]);
            arrays.diagonal[at] = block[at * len + at];
            arrays.place(at, &self.variables[at], self.epsilon);
        }
        vectorised!(simd => self.steps(simd, &mut arrays, block, tolerance, limit))
    }

    #[inline(always)]
    fn steps<S: Simd, T: Real>(
        &mut self,
        simd: S,
        arrays: &mut Arrays<T>,
        block: &[T],
        tolerance: f64,
        limit: u64,
    ) -> u64 {
        let len = self.variables.len();
        let row = |at: usize| &block[at * len..][..len];
        let (mut i, mut j, mut step) = (0, 0, 0.0);
        for taken in 0..limit {
            let (rows, mut widest, mut chosen) = ([row(i), row(j)], tolerance, None);
            for group in &self.groups {
                let (top, violation) = arrays.update(simd, group.clone(), rows, step);
                if violation > widest {
                    (i, widest, chosen) = (top, violation, Some(group));
                }
            }
            let Some(group) = chosen else { return taken };
            j = arrays.partner(simd, group.clone(), i, row(i));

            let gain =
                (arrays.residual[i] + arrays.rising[i]) - (arrays.residual[j] + arrays.falling[j]);
            let [ii, jj, ij] = [arrays.diagonal[i], arrays.diagonal[j], row(i)[j]].map(T::to_f64);
            let Ok([up, down]) = self.variables.get_disjoint_mut([i, j]) else { return taken };
            if gain.to_f64() <= 0.0 {
                return taken;
            }
            let curvature = ii + jj - 2.0 * ij;
            step = Variable::exchange(
                up,
                down,
                gain.to_f64() / if curvature > 0.0 { curvature } else { FLAT },
            );
            arrays.place(i, up, self.epsilon);
            arrays.place(j, down, self.epsilon);
        }
        limit
    }
}

impl<T: Real> Arrays<T> {
    #[inline(always)]
    fn place(&mut self, at: usize, variable: &Variable, epsilon: f64) {
        [self.rising[at], self.falling[at]] = variable.offsets(epsilon).map(T::from_f64);
    }

    /// Applies the last step to a group's residuals. Returns its highest riser and its violation.
    #[inline(always)]
    fn update<S: Simd>(
        &mut self,
        simd: S,
        group: Range<usize>,
        [raised, lowered]: [&[T]; 2],
        step: f64,
    ) -> (usize, f64) {
        let lanes = Vector::<S, T>::LEN;
        let part = |array| vectors::<S, T>(simd, array, &group);
        let (step, mut highest) = (splat::<S, T>(simd, step), Best::<S, T>::new(simd));
        let mut lowest = splat::<S, T>(simd, f64::INFINITY);
        let inputs =
            part(raised).zip(part(lowered)).zip(part(&self.rising).zip(part(&self.falling)));
        for (cells, ((raised, lowered), (rising, falling))) in
            self.residual[group.clone()].chunks_exact_mut(lanes).zip(inputs)
        {
            let residual =
                (lowered - raised).mul_add(step, Vector::<S, T>::from_slice(simd, cells));
            residual.store_slice(cells);
            highest.offer(residual + rising);
            lowest = lowest.min(residual + falling);
        }
        let (at, score) = highest.winner();
        (group.start + at, (score - lowest.reduce_min()).to_f64())
    }

    /// The variable whose fall, as `i` rises, gains the most.
    #[inline(always)]
    fn partner<S: Simd>(&self, simd: S, group: Range<usize>, i: usize, row: &[T]) -> usize {
        let part = |array| vectors::<S, T>(simd, array, &group);
        let score = Vector::<S, T>::splat(simd, self.residual[i] + self.rising[i]);
        let [zero, flat, minus_two] = [0.0, FLAT, -2.0].map(|value| splat::<S, T>(simd, value));
        let (own, mut best) = (self.diagonal[i], Best::<S, T>::new(simd));
        for ((residual, falling), (diagonal, cross)) in
            part(&self.residual).zip(part(&self.falling)).zip(part(&self.diagonal).zip(part(row)))
        {
            let slope = (score - (residual + falling)).max(zero);
            let curvature = cross.mul_add(minus_two, diagonal + own).max(flat);
            best.offer(slope * slope * curvature.approximate_recip());
        }
        group.start + best.winner().0
    }
}

#[inline(always)]
fn vectors<S: Simd, T: Real>(
    simd: S,
    array: &[T],
    range: &Range<usize>,
) -> impl Iterator<Item = Vector<S, T>> {
    let chunks = array[range.clone()].chunks_exact(Vector::<S, T>::LEN);
    chunks.map(
        #[inline(always)]
        move |cells| Vector::<S, T>::from_slice(simd, cells),
    )
}

/// The largest of a run of vectors' lanes, and its place.
struct Best<S: Simd, T: Real> {
    score: Vector<S, T>,
    place: Vector<S, T>,
    next: Vector<S, T>,
}

impl<S: Simd, T: Real> Best<S, T> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let next = Vector::<S, T>::from_fn(simd, |lane| T::from(lane as u8));
        Self { score: splat::<S, T>(simd, f64::NEG_INFINITY), place: next, next }
    }

    #[inline(always)]
    fn offer(&mut self, scores: Vector<S, T>) {
        self.place = scores.simd_gt(self.score).select(self.next, self.place);
        self.score = self.score.max(scores);
        self.next += T::from(Vector::<S, T>::LEN as u8);
    }

    #[inline(always)]
    fn winner(&self) -> (usize, T) {
        let score = self.score.reduce_max();
        let lane = self.score.simd_eq(score).to_bitmask().trailing_zeros() as usize;
        (self.place[lane % Vector::<S, T>::LEN].to_f64() as usize, score)
    }
}
