//! The gated recurrent unit.

use ravine_graph::{Param, Params, Role, Tensor};

use super::weights::affine;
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
        let (input, bias, last) = (weights.input.tensor(), weights.bias.tensor(), weights.gate(2));
        // With zeros for the input's part in n', one sum and one gradient serve all three gates.
        let to_gates = input.slice(1, 0..last.start).pad(1, 0, last.len());
        let of_gates = Tensor::concat(&[bias.slice(0, 0..last.start), self.reset_bias.tensor()], 0);
        let gates = affine(x, to_gates, of_gates) + h.matmul(weights.recurrent);
        let [r, z, of_state] = std::array::from_fn(|gate| gates.slice(1, weights.gate(gate)));
        let of_input = affine(x, input.slice(1, last.clone()), bias.slice(0, last));
        vec![(of_input + r.sigmoid() * of_state).tanh().lerp(h, z.sigmoid())]
    }
}
