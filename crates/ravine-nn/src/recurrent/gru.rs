//! The gated recurrent unit.

use ravine_graph::{Param, Params, Role, Tensor};

use super::{Cell, CellWeights};
use crate::Init;

/// A cell whose gate chooses between the old state and a new one.
///
/// ```text
/// [r z n] = x U + b        [r' z' n'] = h W
/// h ← σ(z + z') h + (1 - σ(z + z')) tanh(n + σ(r + r') (n' + b'))
/// ```
///
/// As in PyTorch, the reset gate acts after the product. Cho et al., *Learning phrase
/// representations using RNN encoder-decoder for statistical machine translation*, 2014.
#[derive(Clone, Copy, Debug)]
pub struct Gru {
    /// `U`, `W` and `b`.
    pub weights: CellWeights,
    /// `b'`, stored as `NAME.reset_bias`.
    pub reset_bias: Param,
}

impl Gru {
    /// A cell of `[channels, units]`.
    pub fn new(params: &mut Params, name: &str, shape: [usize; 2], init: Init) -> Self {
        let weights = CellWeights::new(params, name, shape, 3, init);
        Self {
            weights,
            reset_bias: params.add(&format!("{name}.reset_bias"), [shape[1]], Role::Bias),
        }
    }

    /// Sets the biases so that the units start by remembering from 1 to `steps` steps.
    pub fn spanning(self, params: &mut Params, steps: usize) -> Self {
        self.weights.spread_time_scales(params, steps, &[0.0, 1.0]);
        self
    }
}

impl Cell for Gru {
    fn widths(&self) -> Vec<usize> {
        vec![self.weights.units()]
    }

    fn step(&self, state: &[Tensor], x: Tensor) -> Vec<Tensor> {
        let (weights, h) = (&self.weights, state[0]);
        let gates = |all: Tensor| std::array::from_fn(|gate| all.slice(1, weights.gate(gate)));
        let [r, z, n] = gates(x.matmul(weights.input) + weights.bias);
        let [r_of_h, z_of_h, n_of_h] = gates(h.matmul(weights.recurrent));
        let new = (n + (r + r_of_h).sigmoid() * (n_of_h + self.reset_bias)).tanh();
        vec![new.lerp(h, (z + z_of_h).sigmoid())]
    }
}
