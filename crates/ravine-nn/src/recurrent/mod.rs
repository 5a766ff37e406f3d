//! Layers that carry state from step to step.
//!
//! A [`Cell`] is one step, written like any other function of tensors. A [`Stack`] runs cells over
//! a batch of sequences, and the compiler treats a cell of your own just as it does these.

mod gru;
mod lstm;
mod pixels;
mod rnn;
mod stack;
mod stage;
mod weights;
mod window;

use ravine_graph::{Scan, Tensor};

pub use gru::Gru;
pub use lstm::Lstm;
pub use pixels::{Pixels, Shuffle};
pub use rnn::Rnn;
pub use stack::{Outputs, Stack};
pub use weights::CellWeights;
pub use window::{Delay, Window};

/// One step of a recurrence, on a batch of rows.
///
/// ```
/// use ravine_graph::{Params, Tensor};
/// use ravine_nn::Dense;
/// use ravine_nn::recurrent::{Cell, Outputs, Stack};
///
/// /// An average of the past, at a rate that the input chooses.
/// struct Leaky(Dense, Dense);
///
/// impl Cell for Leaky {
///     fn widths(&self) -> Vec<usize> {
///         vec![16]
///     }
///
///     fn step(&self, state: &[Tensor], x: Tensor) -> Vec<Tensor> {
///         vec![state[0].lerp(self.0.apply(x), self.1.apply(x).sigmoid())]
///     }
/// }
///
/// let mut params = Params::seeded(0);
/// let [value, rate] = ["value", "rate"].map(|name| Dense::new(&mut params, name, 3, 16));
/// let layer = Stack::new(3, Outputs::Last).then(Leaky(value, rate));
/// ```
pub trait Cell: Send + Sync {
    /// The width of each part of the state. The first part is also the output.
    fn widths(&self) -> Vec<usize>;

    /// The next state. Each part is `[rows, width]` and starts at zero; `x` is `[rows, channels]`.
    fn step(&self, state: &[Tensor], x: Tensor) -> Vec<Tensor>;
}

/// A layer that reads whole sequences. Every [`Cell`] is one; implement this instead to do some of
/// the work outside the loop.
pub trait Recurrent: Send + Sync {
    /// The width of each part of the state.
    fn state(&self) -> Vec<usize>;

    /// The [wanted](Pass::wanted) outputs, and the state after the last step.
    fn run(&self, pass: &Pass) -> (Tensor, Vec<Tensor>);
}

/// One layer's run over a batch of sequences.
#[derive(Clone, Debug)]
pub struct Pass {
    /// The inputs, `[steps, rows, channels]`.
    pub x: Tensor,
    /// The state before the first step.
    pub state: Vec<Tensor>,
    /// How many steps came before the first, unless none did.
    pub position: Option<Tensor>,
    pub(crate) outputs: Outputs,
    /// If rows differ in length, their lengths as `[rows, 1]`.
    pub(crate) lengths: Option<Tensor>,
    /// Zeros to add to each state, with its parts side by side. Their gradient is the backward signal.
    pub(crate) nudges: Option<Tensor>,
}

impl Pass {
    /// Loops `step(state, items)` over sequences. Returns the [wanted](Self::wanted) values of the
    /// state's first part, and the last state.
    #[track_caller]
    pub fn scan(
        &self,
        sequences: &[Tensor],
        step: impl FnOnce(&[Tensor], &[Tensor]) -> Vec<Tensor>,
    ) -> (Tensor, Vec<Tensor>) {
        let (mut parts, last) = self.scan_parts(1, sequences, step);
        (parts.swap_remove(0), last)
    }

    /// The same, with the values of the first `count` parts.
    #[track_caller]
    pub fn scan_parts(
        &self,
        count: usize,
        sequences: &[Tensor],
        step: impl FnOnce(&[Tensor], &[Tensor]) -> Vec<Tensor>,
    ) -> (Vec<Tensor>, Vec<Tensor>) {
        let ends = self.ends(self.x.dim(0)).filter(|_| self.outputs == Outputs::Last);
        let all = [sequences, ends.as_slice(), self.nudges.as_slice()].concat();
        // Rows that end early have their parts kept beside the state, so no step need be stored.
        let kept = if ends.is_some() { &self.state[..count] } else { &[] };
        let start = [&self.state[..], kept].concat();
        let (mut last, every) = Scan::over(&all).run(&start, |carried, items| {
            let (state, kept) = carried.split_at(self.state.len());
            let (items, rest) = items.split_at(sequences.len());
            let (end, nudge) = rest.split_at(ends.as_slice().len());
            let mut next = step(state, items);
            if let [nudge] = nudge {
                let mut end = 0;
                for part in &mut next {
                    end += part.dim(1);
                    *part = *part + nudge.slice(1, end - part.dim(1)..end);
                }
            }
            let kept = kept.iter().zip(&next).map(|(&kept, &part)| end[0].select(part, kept));
            let parts = next.iter().copied().take(count).collect();
            (next.iter().copied().chain(kept).collect(), parts)
        });
        let parts = match (self.outputs, ends) {
            (Outputs::Every, _) => every,
            (Outputs::Last, None) => last[..count].to_vec(),
            (Outputs::Last, Some(_)) => last.split_off(self.state.len()),
        };
        (parts, last)
    }

    /// Of `[steps, rows, width]`, the steps that the next layer reads: all of them, or each row's
    /// last as `[rows, width]`.
    #[track_caller]
    pub fn wanted(&self, every: Tensor) -> Tensor {
        match (self.outputs, self.ends(every.dim(0))) {
            (Outputs::Every, _) => every,
            (Outputs::Last, None) => every.at(0, every.dim(0) - 1),
            // Padding comes after a row's steps, so it cannot have changed them.
            (Outputs::Last, Some(ends)) => ends.select(every, 0.0).sum_over(0),
        }
    }

    /// How many steps each of the [wanted](Self::wanted) outputs has seen.
    pub fn steps_so_far(&self) -> Tensor {
        let own = self.wanted(stage::numbers(self.x.dim(0)));
        self.position.map_or(own, |position| position + own)
    }

    /// If rows differ in length, `[steps, rows, 1]` with 1 at the last step of each.
    fn ends(&self, steps: usize) -> Option<Tensor> {
        self.lengths.map(|lengths| stage::numbers(steps).equal(lengths))
    }

    /// Whether nothing matters but the state after whole sequences of equal length.
    pub(crate) fn is_one_shot(&self) -> bool {
        let extras = [self.position, self.lengths, self.nudges];
        self.outputs == Outputs::Last && extras == [None; 3]
    }
}

impl<C: Cell> Recurrent for C {
    fn state(&self) -> Vec<usize> {
        self.widths()
    }

    fn run(&self, pass: &Pass) -> (Tensor, Vec<Tensor>) {
        pass.scan(&[pass.x], |state, items| self.step(state, items[0]))
    }
}
