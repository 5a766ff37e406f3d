//! Running recurrent layers, and others between them, over a batch of sequences.

use ravine_graph::{Tensor, fail};

use super::stage::{Extras, Stage};
use super::{Pass, Recurrent, Window};
use crate::{Layer, Mode};

/// Which steps of a sequence get an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outputs {
    /// Each row's last.
    Last,
    /// All of them.
    Every,
}

/// Layers over rows of `[steps, channels]`.
///
/// If rows differ in length, pad them at the end with zeros and give them one more channel, which
/// is 1 at each step that is not padding. The result is `[rows, width]`, or for
/// [every](Outputs::Every) step `[rows × steps, width]`, so that ordinary layers can follow.
pub struct Stack {
    channels: usize,
    outputs: Outputs,
    stages: Vec<Stage>,
}

impl Stack {
    /// No layers yet.
    pub fn new(channels: usize, outputs: Outputs) -> Self {
        Self { channels, outputs, stages: Vec::new() }
    }

    /// These layers and then a recurrent one.
    pub fn then(self, layer: impl Recurrent + 'static) -> Self {
        self.then_boxed(Box::new(layer))
    }

    /// The same, for a layer whose type is known only at run time.
    #[doc(hidden)]
    pub fn then_boxed(self, layer: Box<dyn Recurrent>) -> Self {
        self.with(Stage::Recurrent(layer))
    }

    /// These layers and then one that reads each step as if it were a row.
    pub fn then_each_step(self, layer: impl Layer + 'static) -> Self {
        self.with(Stage::EachStep(Box::new(layer)))
    }

    /// These layers and then a convolution or a pool, which reads such windows of this many
    /// channels. Each row gets what it would get alone, whatever its padding.
    #[doc(hidden)]
    pub fn then_sliding(
        self,
        layer: impl Layer + 'static,
        window: Window,
        channels: usize,
    ) -> Self {
        self.with(Stage::Sliding { layer: Box::new(layer), window, channels })
    }

    /// These layers, plus at each step what those of `branch` make of them.
    pub fn then_residual(self, branch: Self) -> Self {
        self.with(Stage::Residual(branch))
    }

    fn with(mut self, stage: Stage) -> Self {
        self.stages.push(stage);
        self
    }

    /// The width of each part of each layer's state.
    pub fn state(&self) -> Vec<usize> {
        self.stages.iter().flat_map(Stage::state).collect()
    }

    /// Whether every step gets an output that no later step changes, so that it can
    /// [`resume`](Self::resume).
    #[doc(hidden)]
    pub fn is_causal(&self) -> bool {
        self.stages.iter().all(Stage::is_causal)
    }

    /// The length of a row of `steps` after each layer.
    #[doc(hidden)]
    pub fn lengths(&self, steps: usize) -> impl Iterator<Item = usize> {
        self.stages.iter().scan(steps, |steps, stage| {
            if let Stage::Sliding { window, .. } = stage {
                *steps = window.length_after(*steps);
            }
            Some(*steps)
        })
    }

    /// Which rows of its outputs for `x` are not padding, if some may be, for the layers that
    /// follow to [go by](Layer::forward_among). It must keep the rows' lengths.
    #[doc(hidden)]
    pub fn present(&self, x: Tensor) -> Option<Tensor> {
        let has_padding = self.outputs == Outputs::Every && x.dim(2) > self.channels;
        has_padding
            .then(|| x.at(2, self.channels).stop_gradient().reshape([x.dim(0) * x.dim(1), 1]))
    }

    /// Goes on from the `state` that `position` earlier steps left, and updates it. The result has
    /// an output for every step.
    #[track_caller]
    pub fn resume(&self, x: Tensor, position: Tensor, state: &mut [Tensor]) -> Tensor {
        if state.len() != self.state().len() {
            return fail(format!("resume: the state has {} parts", self.state().len()));
        } else if !self.is_causal() {
            return fail("resume: a convolution or a pool is not causal");
        }
        let extras = Extras { state: Some(state), ..Extras::new(Mode::Predict) };
        self.run(x, Some(position), Outputs::Every, extras)
    }

    /// Like [`forward`](Layer::forward), and adds a `[steps, rows, width]` tensor to `probes` for
    /// each layer. A loss's gradient by it is the whole backward signal at each step: at a recurrent
    /// layer's state, or at another layer's output.
    #[track_caller]
    pub fn probe(&self, x: Tensor, mode: Mode, probes: &mut Vec<Tensor>) -> Tensor {
        self.run(x, None, self.outputs, Extras { probes: Some(probes), ..Extras::new(mode) })
    }

    #[track_caller]
    fn run(&self, x: Tensor, position: Option<Tensor>, outputs: Outputs, extras: Extras) -> Tensor {
        let channels = self.channels;
        let is_padded = match *x.shape() {
            [_, _, found] if found == channels => false,
            [_, _, found] if found == channels + 1 => true,
            _ => return fail(format!("shape {:?} is not [rows, steps, {channels}]", x.shape())),
        };
        let lengths =
            is_padded.then(|| x.slice(2, channels..channels + 1).stop_gradient().sum_over(1));
        let x = x.swap_axes(0, 1).slice(2, 0..channels);
        let pass = Pass { x, state: Vec::new(), position, outputs, lengths, nudges: None };
        let y = self.through(pass, &mut { extras });
        match outputs {
            Outputs::Last => y,
            Outputs::Every => y.swap_axes(0, 1).reshape([y.dim(1) * y.dim(0), y.dim(2)]),
        }
    }

    /// The outputs that `pass` wants of the last layer.
    #[track_caller]
    pub(super) fn through(&self, mut pass: Pass, extras: &mut Extras) -> Tensor {
        let Some((last, others)) = self.stages.split_last() else { return pass.wanted(pass.x) };
        let outputs = std::mem::replace(&mut pass.outputs, Outputs::Every);
        for stage in others {
            pass.x = stage.run(&mut pass, extras);
        }
        last.run(&mut Pass { outputs, ..pass }, extras)
    }
}

impl Layer for Stack {
    fn forward(&self, x: Tensor, mode: Mode) -> Tensor {
        self.run(x, None, self.outputs, Extras::new(mode))
    }
}
