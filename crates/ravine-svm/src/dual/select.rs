//! Passes over the scores of the active variables of one group.

use fearless_simd::prelude::*;

use super::Extremes;
use crate::simd::vectorised;

/// Each variable's [`Variable::offsets`](super::Variable::offsets); infinite outside the group.
#[derive(Clone)]
pub(super) struct Offsets {
    pub rising: Vec<f64>,
    pub falling: Vec<f64>,
}

impl Offsets {
    pub fn new(len: usize) -> Self {
        Self { rising: vec![f64::NEG_INFINITY; len], falling: vec![f64::INFINITY; len] }
    }

    pub fn extremes(&self, residuals: &[f64]) -> Extremes {
        vectorised!(simd => self.extremes_with(simd, residuals))
    }

    #[inline(always)]
    fn extremes_with<S: Simd>(&self, simd: S, residuals: &[f64]) -> Extremes {
        let (lanes, len) = (S::f64s::LEN, residuals.len());
        let Extremes { rising, falling } = Extremes::NONE;
        let (mut rising, mut falling) =
            (S::f64s::splat(simd, rising), S::f64s::splat(simd, falling));
        let offsets = self.rising.chunks_exact(lanes).zip(self.falling.chunks_exact(lanes));
        for (residual, (up, down)) in residuals.chunks_exact(lanes).zip(offsets) {
            let residual = S::f64s::from_slice(simd, residual);
            rising = rising.max(residual + S::f64s::from_slice(simd, up));
            falling = falling.min(residual + S::f64s::from_slice(simd, down));
        }
        let (mut rising, mut falling) = (rising.reduce_max(), falling.reduce_min());
        for (at, residual) in residuals.iter().enumerate().skip(len - len % lanes) {
            rising = rising.max(residual + self.rising[at]);
            falling = falling.min(residual + self.falling[at]);
        }
        Extremes { rising, falling }
    }

    /// Whether each variable could rise from above `limits.falling`, or fall from below its `rising`.
    pub fn contenders(&self, residuals: &[f64], limits: Extremes) -> impl Iterator<Item = bool> {
        let offsets = self.rising.iter().zip(&self.falling);
        residuals.iter().zip(offsets).map(move |(residual, (up, down))| {
            (residual + up >= limits.falling) | (residual + down <= limits.rising)
        })
    }

    /// Up to `count` of the highest risers and as many of the lowest fallers that are in a violating
    /// pair, worst first.
    pub fn worst(&self, residuals: &[f64], extremes: Extremes, count: usize) -> [Vec<usize>; 2] {
        [
            vectorised!(simd => top(simd, residuals, &self.rising, 1.0, extremes.falling, count)),
            vectorised!(simd => top(simd, residuals, &self.falling, -1.0, -extremes.rising, count)),
        ]
    }
}

/// The positions of the `count` largest `sign × (residual + offset)` above `floor`. The floor rises
/// as candidates are found, so that nearly every vector is rejected by one comparison.
#[inline(always)]
fn top<S: Simd>(
    simd: S,
    residuals: &[f64],
    offsets: &[f64],
    sign: f64,
    mut floor: f64,
    count: usize,
) -> Vec<usize> {
    let lanes = S::f64s::LEN;
    // A key sorts as its score does, roughly, and holds the position in its low half.
    let (base, mut keys) = (floor, Vec::with_capacity(3 * count + lanes));
    let key = |at: usize| {
        let excess = (sign * (residuals[at] + offsets[at]) - base) as f32;
        u64::from(!excess.to_bits()) << 32 | at as u64
    };
    for (index, (cells, moves)) in residuals.chunks(lanes).zip(offsets.chunks(lanes)).enumerate() {
        let mut above = if cells.len() == lanes {
            let scores = S::f64s::from_slice(simd, cells) + S::f64s::from_slice(simd, moves);
            (scores * sign).simd_gt(floor).to_bitmask()
        } else {
            (0..cells.len()).map(|k| u64::from(sign * (cells[k] + moves[k]) > floor) << k).sum()
        };
        while above != 0 {
            keys.push(key(index * lanes + above.trailing_zeros() as usize));
            above &= above - 1;
        }
        if keys.len() >= 3 * count {
            let at = *keys.select_nth_unstable(count - 1).1 as u32 as usize;
            floor = sign * (residuals[at] + offsets[at]);
            keys.truncate(count);
        }
    }
    if keys.len() > count {
        keys.select_nth_unstable(count);
        keys.truncate(count);
    }
    keys.sort_unstable();
    keys.into_iter().map(|key| key as u32 as usize).collect()
}
