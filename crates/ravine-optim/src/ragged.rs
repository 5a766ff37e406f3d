//! Rows of unequal length, which are padded only as far as each batch needs.

use std::borrow::Cow;

use ravine_graph::{Array, Shape, Values};

use crate::{Error, Result};

/// Sequences whose steps lie one after another. A batch of them is `[rows, steps, ...]`, with zeros
/// after each row's last step.
#[derive(Clone, Debug)]
pub struct Ragged<'a> {
    starts: Cow<'a, [usize]>,
    steps: Array<'a>,
    longest: usize,
}

impl<'a> Ragged<'a> {
    /// Row `r` has the steps `starts[r]..starts[r + 1]`, which are rows of `steps`.
    pub fn new(starts: impl Into<Cow<'a, [usize]>>, steps: Array<'a>) -> Result<Self> {
        let starts = starts.into();
        if !starts.is_sorted_by(|a, b| a < b) || starts.last() != Some(&steps.rows()) {
            return Err(Error::input("the sequences' starts must rise to the number of steps"));
        }
        let longest = starts.windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(1);
        Ok(Self { starts, steps, longest })
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// Where each row starts, and the steps.
    #[doc(hidden)]
    pub fn parts(&self) -> (&[usize], &Array<'a>) {
        (&self.starts, &self.steps)
    }

    pub(crate) fn borrowed(&self) -> Ragged<'_> {
        Ragged { starts: self.starts[..].into(), steps: self.steps.borrowed(), ..*self }
    }

    /// The shape of a batch. Its length is one of four in each octave, so that batches share plans.
    pub(crate) fn shape_for(&self, rows: &[u32]) -> Shape {
        let length = |&row: &u32| self.starts[row as usize + 1] - self.starts[row as usize];
        let longest = rows.iter().map(length).max().unwrap_or(1);
        let room = longest.next_multiple_of(1 << longest.ilog2().saturating_sub(2));
        self.steps.shape().with(0, room.min(self.longest)).inserting(0, rows.len())
    }

    /// Fills an input of [that shape](Self::shape_for).
    pub(crate) fn feed(&self, rows: &[u32], to: &mut Values) {
        let span = |&row: &u32| self.starts[row as usize]..self.starts[row as usize + 1];
        self.steps.gather_padded(rows.iter().map(span), to);
    }
}
