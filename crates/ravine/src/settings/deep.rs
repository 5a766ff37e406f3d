//! Convolutions, pools, norms and residual connections by name, and the `cnn` preset.

use super::choice::Args;
use super::grammar::is_same_name;
use super::layers::Reads;
use super::readers::{count, whole};
use super::{LayerSpec, Layers, Problem, Settings};
use crate::graph::Tensor;
use crate::network::Builder;
use crate::nn::recurrent::{Delay, Window};
use crate::nn::{BatchNorm, Conv, Layer, LayerNorm, Mode, Pool, Residual, Sequential};
use crate::{Error, Result};

/// The most zeros that a convolution may add on each side.
const MAX_PAD: u64 = 1024;

/// Gives grey images their one channel.
struct OneChannel;

impl Layer for OneChannel {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        x.unsqueeze(-1)
    }
}

impl Builder {
    /// Makes a layer that takes the last axis to be channels, which grey images come without.
    fn with_channels<L: Layer + 'static>(
        &mut self,
        make: impl FnOnce(&mut Self) -> Result<L, String>,
    ) -> Result<Sequential, String> {
        let mut layers = Sequential::default();
        if self.grey.take().is_some_and(|grey| grey == self.shape) {
            layers = layers.then(OneChannel);
            self.shape.push(1);
        }
        Ok(layers.then(make(self)?))
    }

    /// The channels of an image or a sequence, and how many axes come before them.
    fn sliding(&self) -> Result<(usize, usize), String> {
        match self.shape[..] {
            [_, channels] => Ok((channels, 1)),
            [_, _, channels] => Ok((channels, 2)),
            _ => {
                Err("it reads images, or sequences of steps and channels; reshape flat pixels"
                    .into())
            }
        }
    }

    fn residual(&mut self, layers: &Layers) -> Result<Residual<Sequential>, String> {
        let earlier = self.params.trained().count();
        let branch = self.stack(layers)?;
        self.shrink_branch(earlier);
        Ok(Residual(branch))
    }

    /// The `k`th branch starts `k` times smaller, so that the variance of their sum is bounded at
    /// any depth. What shrinks is the last weight or gain after the `earlier` arrays; biases are
    /// zero anyway.
    pub(crate) fn shrink_branch(&mut self, earlier: usize) {
        let (k, params) = (self.number("residual") as f64, &mut self.params);
        let own = params.trained().skip(earlier);
        if let Some(last) = own.filter(|&param| params[param].iter().any(|x| x != 0.0)).last() {
            let values = params[last].to_vec();
            params[last].assign(values.into_iter().map(|value| value / k));
        }
    }
}

/// A layer that reads channels.
fn layer<L: Layer + 'static>(
    make: impl Fn(&mut Builder) -> Result<L, String> + Send + Sync + 'static,
) -> LayerSpec {
    LayerSpec::new(move |builder| builder.with_channels(&make))
}

pub(super) fn conv(args: &mut Args) -> Result<LayerSpec, String> {
    let (outputs, size) = (args.required("channels", count)?, args.required("size", count)?);
    let stride = args.get("stride", 1, count)?;
    let [before, pad] = args.get("pad", [0; 2], |text| match text {
        _ if is_same_name("causal", text) => Ok([size - 1, 0]),
        _ => match whole(text).map_err(|cause| format!("{cause}; `causal` is also allowed"))? {
            pad @ ..=MAX_PAD => Ok([pad as usize; 2]),
            pad => Err(format!("{pad} is over the limit of {MAX_PAD}")),
        },
    })?;
    let reads = Reads::Windows(Window { size, stride, pad: [before, pad] });
    let conv = layer(move |builder| {
        let (inputs, axes) = builder.sliding()?;
        let shape = [vec![size; axes], vec![inputs, outputs]].concat();
        let (name, init) = (builder.name("conv"), builder.init);
        let conv = builder.weighted(&shape, |params| Conv::new(params, &name, &shape[..], init))?;
        let delay = (before > pad).then_some(Delay(before));
        let layers = delay.into_iter().fold(Sequential::default(), Sequential::then);
        Ok(layers.then(Conv { stride, pad, ..conv }))
    });
    Ok(LayerSpec { reads, ..conv })
}

pub(super) fn pool(args: &mut Args, kind: fn(usize) -> Pool) -> Result<LayerSpec, String> {
    let size = args.get("size", 2, count)?;
    let reads = Reads::Windows(Window { size, stride: size, pad: [0; 2] });
    Ok(LayerSpec { reads, ..layer(move |builder| builder.sliding().map(|_| kind(size))) })
}

pub(super) fn layernorm(_: &mut Args) -> Result<LayerSpec, String> {
    Ok(LayerSpec::new(|builder| match builder.shape[..] {
        [.., 1] => Err("one channel has no spread, so nothing would be left of it".into()),
        _ => builder.by_channel("layernorm", 2, LayerNorm::new),
    }))
}

pub(super) fn batchnorm(_: &mut Args) -> Result<LayerSpec, String> {
    Ok(layer(|builder| builder.by_channel("batchnorm", 4, BatchNorm::new)))
}

pub(super) fn residual(args: &mut Args) -> Result<LayerSpec, String> {
    let layers = args.required("layers", Layers::read)?;
    let suits = layers.layers.iter().find_map(|(_, layer)| layer.suits);
    let reads = Reads::Branch(layers.clone());
    Ok(LayerSpec { suits, reads, ..layer(move |builder| builder.residual(&layers)) })
}

/// Stages that each halve the sides and double the channels, until a few positions are left.
/// Pooling comes first in a stage, which leaves the norm and ReLU a quarter of the work.
pub(super) fn cnn(problem: &Problem) -> String {
    let (sides, is_colour) = match *problem.shape {
        [height, width, channels] => (vec![height, width], channels > 1),
        [height, width] if problem.encoder.pixel_scale().is_some() => (vec![height, width], false),
        _ => (problem.shape[..1].to_vec(), true),
    };
    let (size, pad) = if sides.len() == 1 { (7, 3) } else { (3, 1) };
    let mut side = sides.into_iter().min().unwrap_or(1);
    let (mut channels, mut stages) = (if is_colour { 32 } else { 16 }, Vec::new());
    while side > 4 || stages.is_empty() {
        let pool = if side > 4 { " maxpool(2)" } else { "" };
        stages.push(format!("conv({channels}, {size}, pad={pad}){pool} batchnorm relu"));
        (side, channels) = (side / 2, (2 * channels).min(128));
    }
    format!("{} dropout(0.1) dense(128) batchnorm relu", stages.join(" "))
}

impl Settings {
    /// Convolutions cost far more for each row than dense layers do, and need fewer steps.
    pub(super) fn complete_convolutional(&mut self, problem: &Problem) -> Result<()> {
        if !self.layers().kinds().any(|kind| kind == "conv") {
            return Ok(());
        }
        if let ([1 | 3, (5..), (5..)], None) = (problem.shape, problem.resumed) {
            let cause = format!(
                "conv reads images as height, width and channels, but these have shape {:?}; put \
                 the channels last, as x.transpose(0, 2, 3, 1) does",
                problem.shape
            );
            return Err(Error::setting("model", cause));
        }
        if self.optimizer.is_some() {
            return Ok(());
        }
        self.default_to("batch_size", (problem.rows / 64).next_power_of_two().clamp(32, 64))?;
        self.default_to("epochs", (300_000 / problem.rows).clamp(6, 60))
    }
}
