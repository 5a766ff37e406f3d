//! The arrays that cells have in common.

use std::ops::Range;

use rand::RngExt;
use ravine_graph::{Param, Params, Role, Tensor};

use crate::Init;

/// A loop multiplies fewer channels than this in each trip, and more before it starts.
const FEW_CHANNELS: usize = 32;

/// A cell's weights, with its gates side by side. They are the transposes of PyTorch's.
#[derive(Clone, Copy, Debug)]
pub struct CellWeights {
    /// `U`, `[channels, gates × units]`, stored as `NAME.input`.
    pub input: Param,
    /// `W`, `[units, gates × units]`, stored as `NAME.recurrent`.
    pub recurrent: Param,
    /// `b`, stored as `NAME.bias`. It starts at zero.
    pub bias: Param,
}

impl CellWeights {
    /// Weights for `[channels, units]`, which start as `init` says.
    pub fn new(
        params: &mut Params,
        name: &str,
        [channels, units]: [usize; 2],
        gates: usize,
        init: Init,
    ) -> Self {
        let [input, recurrent] = [("input", channels), ("recurrent", units)]
            .map(|(part, rows)| init.add(params, &format!("{name}.{part}"), [rows, gates * units]));
        let bias = params.add(&format!("{name}.bias"), [gates * units], Role::Bias);
        Self { input, recurrent, bias }
    }

    /// The width of the state.
    pub fn units(&self) -> usize {
        self.recurrent.shape()[0]
    }

    /// `x U + b + h W`.
    #[track_caller]
    pub fn apply(&self, x: Tensor, h: Tensor) -> Tensor {
        affine(x, self.input.tensor(), self.bias.tensor()) + h.matmul(self.recurrent)
    }

    /// The columns of one gate.
    pub(super) fn gate(&self, index: usize) -> Range<usize> {
        index * self.units()..(index + 1) * self.units()
    }

    /// Gives each unit a time scale, log-uniform from 1 to `steps`, and sets each gate's bias to its
    /// logarithm times that gate's factor. After Tallec and Ollivier, *Can recurrent neural
    /// networks warp time?*, 2018.
    pub(super) fn spread_time_scales(&self, params: &mut Params, steps: usize, gates: &[f64]) {
        let most = (steps.max(1) as f64).ln();
        let draw = |_| most * params.random().random::<f64>();
        let logs: Vec<f64> = (0..self.units()).map(draw).collect();
        params[self.bias].assign(gates.iter().flat_map(|by| logs.iter().map(move |log| by * log)));
    }
}

/// `x U + b`. As the weights of a channel of ones, a bias and its gradient take no pass of their own.
#[track_caller]
pub(super) fn affine(x: Tensor, weights: Tensor, bias: Tensor) -> Tensor {
    match *x.shape() {
        [rows, channels] if channels < FEW_CHANNELS => {
            let x = Tensor::concat(&[x, Tensor::full([rows, 1], 1.0)], 1);
            x.matmul(Tensor::concat(&[weights, bias.unsqueeze(0)], 0))
        }
        _ => x.matmul(weights) + bias,
    }
}
