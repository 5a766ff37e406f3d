//! Sharing a batch between processes, each of which takes some of its rows.
//!
//! Most layers treat each row alone, and need nothing from here. Those that look across rows, or
//! draw a random number for each, use the methods below. In a trace that shares nothing, these add
//! no work.

use std::ops::Range;

use ravine_kernels::Place;

use crate::ir::{Graph, Kind, Primitive};
use crate::trace::{self, emit_unique, fail};
use crate::{Result, Shape, Tensor};

/// The processes that train one network together. `()` is a process on its own.
///
/// Every rank makes the same sums in the same order, and all must get the same bits from each.
pub trait Ranks {
    /// This process's number, from 0.
    fn rank(&self) -> usize;

    /// How many there are.
    fn count(&self) -> usize;

    /// Waits for every rank's `terms`, and adds them up element by element.
    fn sum_f32(&self, terms: &[f32], sums: &mut [f32]) -> Result<()>;

    /// The same, in double precision.
    fn sum_f64(&self, terms: &[f64], sums: &mut [f64]) -> Result<()>;
}

impl Ranks for () {
    fn rank(&self) -> usize {
        0
    }

    fn count(&self) -> usize {
        1
    }

    fn sum_f32(&self, terms: &[f32], sums: &mut [f32]) -> Result<()> {
        sums.copy_from_slice(terms);
        Ok(())
    }

    fn sum_f64(&self, terms: &[f64], sums: &mut [f64]) -> Result<()> {
        sums.copy_from_slice(terms);
        Ok(())
    }
}

/// One rank's rows of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub struct Share {
    first: usize,
    own: usize,
    all: usize,
    /// How many times the first axis of a tensor runs through the rows.
    passes: usize,
}

impl Share {
    /// What a trace has until it is told otherwise.
    pub(crate) const WHOLE: Self = Self { first: 0, own: 1, all: 1, passes: 1 };

    /// This rank's part of a batch of so many rows. If they do not go round, each rank has all.
    pub fn new(ranks: &dyn Ranks, rows: usize) -> Self {
        let (rank, count) =
            if rows < ranks.count() { (0, 1) } else { (ranks.rank(), ranks.count()) };
        let start = |rank: usize| rows * rank / count;
        Self { first: start(rank), own: start(rank + 1) - start(rank), all: rows, passes: 1 }
    }

    /// Its positions in the batch.
    pub fn rows(self) -> Range<usize> {
        self.first..self.first + self.own
    }

    /// Tells the current trace that its batch is only this share.
    pub fn declare(self) {
        trace::with(|trace| trace.share = self);
    }

    /// Traces `function` on tensors whose first axis runs through the rows once for each of so many
    /// steps, rather than through the steps of each row in turn.
    pub fn by_step<R>(steps: usize, function: impl FnOnce() -> R) -> R {
        let outer = Self::current();
        Self { passes: steps, ..outer }.declare();
        let result = function();
        outer.declare();
        result
    }

    fn current() -> Self {
        trace::with(|trace| trace.share)
    }

    fn partial() -> Option<Self> {
        Some(Self::current()).filter(|share| share.own < share.all)
    }
}

impl Tensor {
    /// Each of `terms`, summed over the ranks that share the batch. They travel as one message.
    #[track_caller]
    pub fn sum_over_ranks(terms: &[Self]) -> Vec<Self> {
        if Share::partial().is_none() {
            return terms.to_vec();
        }
        let flat: Vec<_> = terms.iter().map(|term| term.reshape([term.shape().size()])).collect();
        let message = Self::concat(&flat, 0).expect("sum_over_ranks", Kind::Real);
        let (sums, mut end) = (exchanged(message), 0);
        let cut = |term: &Self| {
            end += term.shape().size();
            sums.slice(0, end - term.shape().size()..end).reshape(term.shape())
        };
        terms.iter().map(cut).collect()
    }

    /// What a mean over this rank's rows adds to the mean over the whole batch.
    #[track_caller]
    #[doc(hidden)]
    pub fn part_of_mean(self) -> Self {
        Share::partial().map_or(self, |share| self * (share.own as f64 / share.all as f64))
    }

    /// How many elements a tensor of rows has, with those of the other ranks.
    #[track_caller]
    #[doc(hidden)]
    pub fn size_over_ranks(self) -> usize {
        let size = self.shape().size();
        Share::partial().map_or(size, |share| size / share.own * share.all)
    }

    /// As [`uniform`](Self::uniform), for a shape whose first axis counts rows. A row gets the same
    /// numbers however the batch is shared.
    #[track_caller]
    pub fn uniform_by_row(shape: impl Into<Shape>) -> Self {
        let shape = shape.into();
        let Some(share) = Share::partial() else { return Self::uniform(shape) };
        if shape.first().is_none_or(|length| length % (share.passes * share.own) != 0) {
            return fail(format!("uniform_by_row: {shape:?} is not a shape of {} rows", share.own));
        }
        let width = shape.size() / (share.passes * share.own);
        let counters = Self::next_counters([share.passes, share.all, width].into());
        counters.slice(1, share.rows()).drawn().reshape(shape)
    }
}

/// The sum of a vector over the ranks. It is linear, and its own transpose.
#[track_caller]
pub(crate) fn exchanged(terms: Tensor) -> Tensor {
    emit_unique(Primitive::RankSum, &[terms], terms.shape(), Kind::Real)
}

pub(crate) fn has_sum(graph: &Graph) -> bool {
    graph.nodes.iter().any(|node| matches!(node.primitive, Primitive::RankSum(_)))
}

/// A sum over the ranks, in a plan.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Exchange {
    pub terms: Place,
    pub sums: Place,
    pub len: usize,
    /// The sums of the exchange before it. Ranks whose shares differ in size compile different
    /// plans, and waiting for this keeps their exchanges in one order.
    pub after: Option<Place>,
}
