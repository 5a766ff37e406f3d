//! Layers that carry state from step to step.
//!
//! A [`Cell`] is one step, written like any other function of tensors. A [`Stack`] runs cells over
//! a batch of sequences, and the compiler treats a cell of your own just as it does these.

mod gru;
mod lstm;
mod pass;
mod pixels;
mod rnn;
mod stack;
mod stage;
mod weights;
mod window;

use ravine_graph::Tensor;

pub use gru::Gru;
pub use lstm::Lstm;
pub use pass::Pass;
pub use pixels::{Pixels, Shuffle};
pub use rnn::Rnn;
pub use stack::{Outputs, Stack};
pub use weights::CellWeights;
#[doc(hidden)]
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

impl<C: Cell> Recurrent for C {
    fn state(&self) -> Vec<usize> {
        self.widths()
    }

    fn run(&self, pass: &Pass) -> (Tensor, Vec<Tensor>) {
        pass.scan(&[pass.x], |state, items| self.step(state, items[0]))
    }
}
