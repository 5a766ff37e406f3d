//! Layers that standardise their inputs, and then learn a gain and a bias for each channel.
//!
//! Channels are the last axis. As in PyTorch, `ε` is added to the variance, under the root.

use std::iter::repeat;

use ravine_graph::{Param, Params, Role, Shape, Tensor};

use crate::{Layer, Mode};

/// `γ (x - μ) / √(σ² + ε) + β`, with the mean and variance of the channels at each position.
///
/// Ba, Kiros and Hinton, *Layer normalization*, 2016.
#[derive(Clone, Copy, Debug)]
pub struct LayerNorm {
    /// `γ`, stored as `NAME.weight`. It starts at one, and does not decay.
    pub gain: Param,
    /// `β`, stored as `NAME.bias`.
    pub bias: Param,
    /// `ε`, at first 1e-5.
    pub eps: f64,
}

/// `γ (x - μ) / √(σ² + ε) + β`, with each channel's mean and variance over a batch's rows and
/// positions. Training keeps running statistics, which prediction uses in their place:
///
/// ```text
/// m ← m + momentum (μ - m)        v ← v + momentum (σ² n / (n - 1) - v)
/// ```
///
/// A batch with one number in each channel has no variance, so it is treated as in prediction.
/// Ioffe and Szegedy, *Batch normalization*, 2015.
#[derive(Clone, Copy, Debug)]
pub struct BatchNorm {
    /// `γ`, stored as `NAME.weight`. It starts at one, and does not decay.
    pub gain: Param,
    /// `β`, stored as `NAME.bias`.
    pub bias: Param,
    /// `m`, stored as `NAME.running_mean`.
    pub mean: Param,
    /// `v`, stored as `NAME.running_var`. It starts at one.
    pub variance: Param,
    /// `ε`, at first 1e-5.
    pub eps: f64,
    /// Each batch's share in the running statistics.
    pub momentum: f64,
}

impl LayerNorm {
    /// A layer for this many channels.
    pub fn new(params: &mut Params, name: &str, channels: usize) -> Self {
        let gain = params.add(&format!("{name}.weight"), [channels], Role::Bias);
        params[gain].assign(repeat(1.0));
        Self { gain, bias: params.add(&format!("{name}.bias"), [channels], Role::Bias), eps: 1e-5 }
    }
}

impl BatchNorm {
    /// The usual [`momentum`](Self::momentum), which is PyTorch's.
    pub const MOMENTUM: f64 = 0.1;

    /// A layer for this many channels.
    pub fn new(params: &mut Params, name: &str, channels: usize) -> Self {
        let LayerNorm { gain, bias, eps } = LayerNorm::new(params, name, channels);
        let [mean, variance] = ["mean", "var"]
            .map(|what| params.add(&format!("{name}.running_{what}"), [channels], Role::State));
        params[variance].assign(repeat(1.0));
        Self { gain, bias, mean, variance, eps, momentum: Self::MOMENTUM }
    }
}

impl Layer for LayerNorm {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        let positions = x.sum_over(-1).unsqueeze(-1).shape();
        let Moments { centred, excess, variance, .. } =
            Moments::of(x, positions, (x.dim(-1) as f64).into(), None, <[_]>::to_vec);
        let scale = 1.0 / (variance + self.eps).sqrt();
        (centred - excess) * scale * self.gain + self.bias
    }
}

impl Layer for BatchNorm {
    fn forward(&self, x: Tensor, mode: Mode) -> Tensor {
        self.forward_among(x, None, mode)
    }

    fn forward_among(&self, x: Tensor, present: Option<Tensor>, mode: Mode) -> Tensor {
        let (mean, variance) = (self.mean.tensor(), self.variance.tensor());
        let scale = |variance: Tensor| self.gain.tensor() / (variance + self.eps).sqrt();
        let count = (x.size_over_ranks() / self.gain.shape().size().max(1)) as f64;
        if mode == Mode::Predict || count <= 1.0 {
            return (x - mean) * scale(variance) + self.bias;
        }
        let count = present.map_or(count.into(), |it| Tensor::sum_over_ranks(&[it.sum()])[0]);
        let batch = Moments::of(x, self.gain.shape(), count, present, Tensor::sum_over_ranks);
        self.mean.assign(mean.lerp(batch.centre + batch.excess, self.momentum));
        let unbiased = batch.variance * (count / (count - 1.0).maximum(1.0));
        self.variance.assign(variance.lerp(unbiased, self.momentum));
        let scale = scale(batch.variance);
        batch.centred * scale + (self.bias.tensor() - batch.excess * scale)
    }
}

/// A mean and a variance, from sums about a centre that derivatives hold fixed.
///
/// Any centre gives the same function. The mean itself loses no digits, and holding it fixed lets
/// the backward pass take all its sums in one sweep.
struct Moments {
    centre: Tensor,
    centred: Tensor,
    /// The mean less the centre: next to nothing, but with the mean's derivatives.
    excess: Tensor,
    variance: Tensor,
}

impl Moments {
    /// Each of `count` elements, those that are `present`. `x` may hold only a part of them, and
    /// `complete` adds the rest to its sums.
    fn of(
        x: Tensor,
        kept: Shape,
        count: Tensor,
        present: Option<Tensor>,
        complete: fn(&[Tensor]) -> Vec<Tensor>,
    ) -> Self {
        let (share, counted) = (1.0 / count, |x| present.map_or(x, |it| it.select(x, 0.0)));
        let centre = (complete(&[counted(x).sum_to(kept)])[0] * share).stop_gradient();
        let centred = counted(x - centre);
        let sums = complete(&[centred.sum_to(kept), centred.square().sum_to(kept)]);
        let excess = sums[0] * share;
        Self { centre, centred, excess, variance: (sums[1] * share - excess.square()).relu() }
    }
}
