//! What the sums over ranks cost, which tells a user whether more ranks would pay.

use std::cell::Cell;
use std::time::Instant;

use super::Ranks;
use crate::graph::Result;

pub(crate) struct Timed<'a> {
    ranks: &'a dyn Ranks,
    seconds: Cell<Option<f64>>,
}

impl<'a> Timed<'a> {
    pub fn new(ranks: &'a dyn Ranks) -> Self {
        Self { ranks, seconds: Cell::new(None) }
    }

    /// The time of its sums since this was last called, if it has made any.
    pub fn take_seconds(&self) -> Option<f64> {
        self.seconds.take()
    }

    fn time(&self, sum: impl FnOnce() -> Result<()>) -> Result<()> {
        let (start, result) = (Instant::now(), sum());
        self.seconds.update(|total| Some(total.unwrap_or(0.0) + start.elapsed().as_secs_f64()));
        result
    }
}

impl Ranks for Timed<'_> {
    fn rank(&self) -> usize {
        self.ranks.rank()
    }

    fn count(&self) -> usize {
        self.ranks.count()
    }

    fn sum_f32(&self, terms: &[f32], sums: &mut [f32]) -> Result<()> {
        self.time(|| self.ranks.sum_f32(terms, sums))
    }

    fn sum_f64(&self, terms: &[f64], sums: &mut [f64]) -> Result<()> {
        self.time(|| self.ranks.sum_f64(terms, sums))
    }
}
