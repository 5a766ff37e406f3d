//! Limited-memory BFGS.

use std::collections::VecDeque;

use super::line_search::strong_wolfe;
use super::probe::{Halt, Iterate, Point, Probe};
use crate::vector::{add_to, dot, moved, norm, scale, scaled};
use crate::{Result, Stop};

/// Searches along `-Bg`, where `B` starts as `(sᵀy / yᵀy) I` and takes the BFGS update for each
/// remembered step `s` and change of gradient `y`. The first step has length 1. These are the
/// conventions of L-BFGS-B, so its iterates are SciPy's.
///
/// Liu and Nocedal, *On the limited memory BFGS method for large scale optimization*, 1989.
pub(super) struct Lbfgs {
    history: usize,
    /// The newest is last.
    pairs: VecDeque<Pair>,
}

struct Pair {
    s: Vec<f64>,
    y: Vec<f64>,
    /// `sᵀy`
    curvature: f64,
}

impl Lbfgs {
    pub fn new(history: usize) -> Self {
        Self { history, pairs: VecDeque::new() }
    }

    fn direction(&self, gradient: &[f64]) -> Vec<f64> {
        let mut direction = scaled(gradient, -1.0);
        let mut shares = Vec::with_capacity(self.pairs.len());
        for Pair { s, y, curvature } in self.pairs.iter().rev() {
            let share = dot(s, &direction) / curvature;
            add_to(&mut direction, -share, y);
            shares.push(share);
        }
        let factor = match self.pairs.back() {
            Some(Pair { y, curvature, .. }) => curvature / dot(y, y),
            None => norm(gradient).recip(),
        };
        scale(&mut direction, factor);
        for (Pair { s, y, curvature }, share) in self.pairs.iter().zip(shares.iter().rev()) {
            let excess = share - dot(y, &direction) / curvature;
            add_to(&mut direction, excess, s);
        }
        direction
    }

    fn remember(&mut self, from: &Point, to: &Point) {
        let (s, y) = (moved(&to.x, -1.0, &from.x), moved(&to.gradient, -1.0, &from.gradient));
        let curvature = dot(&s, &y);
        // Only positive curvature keeps `B` positive definite.
        if curvature > f64::EPSILON * dot(&s, &from.gradient).abs() {
            if self.pairs.len() == self.history {
                self.pairs.pop_front();
            }
            self.pairs.push_back(Pair { s, y, curvature });
        }
    }
}

impl Iterate for Lbfgs {
    fn step(&mut self, probe: &mut Probe, from: &Point) -> Result<Point, Halt> {
        loop {
            if let Some(to) = strong_wolfe(probe, from, &self.direction(&from.gradient))? {
                self.remember(from, &to);
                return Ok(to);
            } else if self.pairs.is_empty() {
                return Err(Halt::Stop(Stop::Stalled));
            }
            self.pairs.clear();
        }
    }

    fn memory(&self) -> Vec<f64> {
        self.pairs.iter().flat_map(|pair| [&pair.s, &pair.y]).flatten().copied().collect()
    }

    fn recall(&mut self, memory: &[f64], len: usize) -> Option<()> {
        let pairs = memory.chunks_exact(2 * len);
        let fits = pairs.remainder().is_empty() && pairs.len() <= self.history;
        let pair =
            |(s, y): (&[f64], &[f64])| Pair { s: s.into(), y: y.into(), curvature: dot(s, y) };
        fits.then(|| self.pairs = pairs.map(|both| pair(both.split_at(len))).collect())
    }
}
