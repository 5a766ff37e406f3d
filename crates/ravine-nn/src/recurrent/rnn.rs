//! The plain recurrent cell.

use ravine_graph::{Params, Tensor};

use super::{Cell, CellWeights};
use crate::Init;

/// `h ← tanh(x U + h W + b)`. Elman, *Finding structure in time*, 1990.
#[derive(Clone, Copy, Debug)]
pub struct Rnn(pub CellWeights);

impl Rnn {
    /// A cell of `[channels, units]`.
    pub fn new(params: &mut Params, name: &str, shape: [usize; 2], init: Init) -> Self {
        Self(CellWeights::new(params, name, shape, 1, init))
    }
}

impl Cell for Rnn {
    fn widths(&self) -> Vec<usize> {
        vec![self.0.units()]
    }

    fn step(&self, state: &[Tensor], x: Tensor) -> Vec<Tensor> {
        vec![self.0.apply(x, state[0]).tanh()]
    }
}
