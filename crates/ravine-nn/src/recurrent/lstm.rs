//! Long short-term memory.

use ravine_graph::{Params, Tensor};

use super::{Cell, CellWeights};
use crate::Init;

/// A cell whose gates guard a sum.
///
/// ```text
/// [i f g o] = x U + h W + b
/// c ← σ(f) c + σ(i) tanh g
/// h ← σ(o) tanh c
/// ```
///
/// The gates are in PyTorch's order, and `b` is the sum of its two biases. Hochreiter and
/// Schmidhuber, *Long short-term memory*, 1997, with the forget gate of Gers et al., 2000.
#[derive(Clone, Copy, Debug)]
pub struct Lstm(pub CellWeights);

impl Lstm {
    /// A cell of `[channels, units]`.
    pub fn new(params: &mut Params, name: &str, shape: [usize; 2], init: Init) -> Self {
        Self(CellWeights::new(params, name, shape, 4, init))
    }

    /// Sets the biases so that the units start by remembering from 1 to `steps` steps.
    pub fn spanning(self, params: &mut Params, steps: usize) -> Self {
        self.0.spread_time_scales(params, steps, &[-1.0, 1.0]);
        self
    }
}

impl Cell for Lstm {
    fn widths(&self) -> Vec<usize> {
        vec![self.0.units(); 2]
    }

    fn step(&self, state: &[Tensor], x: Tensor) -> Vec<Tensor> {
        let gates = self.0.apply(x, state[0]);
        let [i, f, g, o] = std::array::from_fn(|gate| gates.slice(1, self.0.gate(gate)));
        let c = f.sigmoid() * state[1] + i.sigmoid() * g.tanh();
        vec![o.sigmoid() * c.tanh(), c]
    }
}
