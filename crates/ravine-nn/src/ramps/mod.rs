//! A piecewise-linear embedding of numbers.

mod knots;

use ravine_graph::{Param, Params, Role, Tensor};

use crate::{Layer, Mode};
pub use knots::Observation;
use knots::{BINS, Ramp, choose_ramps};

/// Adds to each row some ramps, each of which rises over a short range of one input and is flat
/// outside it. A dense layer after them can give an input any shape, steps included, as the splits
/// of a tree do.
///
/// ```text
/// y = [x, h clamp((2 xⱼ - from - to) / (to - from), -1, 1), ...]
/// ```
///
/// The ramps are not trained: they are 0 until [placed](Self::place). Gorishniy, Rubachev and
/// Babenko, *On embeddings for numerical features in tabular deep learning*, 2022.
#[derive(Clone, Copy, Debug)]
pub struct Ramps {
    /// `[inputs, count]`, with one entry in each column; stored as `NAME.slopes`.
    slopes: Param,
    offsets: Param,
    heights: Param,
}

impl Ramps {
    /// Room for `count` ramps over rows of so many `inputs`.
    pub fn new(params: &mut Params, name: &str, inputs: usize, count: usize) -> Self {
        Self {
            slopes: params.add(&format!("{name}.slopes"), [inputs, count], Role::State),
            offsets: params.add(&format!("{name}.offsets"), [count], Role::State),
            heights: params.add(&format!("{name}.heights"), [count], Role::State),
        }
    }

    /// How many ramps an input with this many distinct values can use.
    pub fn room_for(values: usize) -> usize {
        values.saturating_sub(1).min(BINS + values / 16).min(2 * BINS)
    }

    /// Places the ramps over some inputs, each given with its position and its value in every row.
    ///
    /// Each input gets up to 16 that together cover its values. The room that is left goes to steps,
    /// at the best splits of a regression tree on one input. If `weights_are_repeats`, a row of
    /// weight 2 acts as that row twice. If not, it is still the evidence of only one row.
    pub fn place(
        &self,
        params: &mut Params,
        inputs: impl ExactSizeIterator<Item = (usize, Vec<f64>)>,
        rows: &[Observation],
        weights_are_repeats: bool,
    ) {
        let count = self.offsets.shape().size();
        let mut slopes = vec![0.0; self.slopes.shape().size()];
        let (mut offsets, mut heights) = (vec![0.0; count], vec![0.0; count]);
        for (at, Ramp { input, from, to, height }) in
            (0..count).zip(choose_ramps(inputs, rows, weights_are_repeats, count))
        {
            slopes[input * count + at] = 2.0 / (to - from);
            (offsets[at], heights[at]) = (-(from + to) / (to - from), height);
        }
        params[self.slopes].assign(slopes);
        params[self.offsets].assign(offsets);
        params[self.heights].assign(heights);
    }
}

impl Layer for Ramps {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        let x = x.flatten_rows();
        let ramps = (x.matmul(self.slopes) + self.offsets).clamp(-1.0, 1.0) * self.heights;
        Tensor::concat(&[x, ramps], 1)
    }
}
