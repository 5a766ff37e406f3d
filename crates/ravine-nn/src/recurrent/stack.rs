//! Running recurrent layers, and others between them, over a batch of sequences.

use ravine_graph::{Share, Tensor, fail};

use super::{Pass, Recurrent};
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

enum Stage {
    Recurrent(Box<dyn Recurrent>),
    EachStep(Box<dyn Layer>),
}

/// What a run may do beside computing the outputs.
#[derive(Default)]
struct Extras<'a> {
    /// How many steps came before, and the state that they left, which the run replaces.
    carried: Option<(Tensor, &'a mut [Tensor])>,
    probes: Option<&'a mut Vec<Tensor>>,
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
    pub fn then_boxed(mut self, layer: Box<dyn Recurrent>) -> Self {
        self.stages.push(Stage::Recurrent(layer));
        self
    }

    /// These layers and then one that reads each step as if it were a row.
    pub fn then_each_step(mut self, layer: impl Layer + 'static) -> Self {
        self.stages.push(Stage::EachStep(Box::new(layer)));
        self
    }

    /// The width of each part of each layer's state.
    pub fn state(&self) -> Vec<usize> {
        let widths = |stage: &Stage| match stage {
            Stage::Recurrent(layer) => layer.state(),
            Stage::EachStep(_) => Vec::new(),
        };
        self.stages.iter().flat_map(widths).collect()
    }

    /// Goes on from the `state` that `position` earlier steps left, and updates it. The result has
    /// an output for every step.
    #[track_caller]
    pub fn resume(&self, x: Tensor, position: Tensor, state: &mut [Tensor]) -> Tensor {
        if state.len() != self.state().len() {
            return fail(format!("resume: the state has {} parts", self.state().len()));
        }
        let extras = Extras { carried: Some((position, state)), probes: None };
        self.run(x, Mode::Predict, Outputs::Every, extras)
    }

    /// Like [`forward`](Layer::forward), and adds a `[steps, rows, width]` tensor to `probes` for
    /// each layer. A loss's gradient by it is the whole backward signal at each step: at a recurrent
    /// layer's state, or at another layer's output.
    #[track_caller]
    pub fn probe(&self, x: Tensor, mode: Mode, probes: &mut Vec<Tensor>) -> Tensor {
        self.run(x, mode, self.outputs, Extras { carried: None, probes: Some(probes) })
    }

    #[track_caller]
    fn run(&self, x: Tensor, mode: Mode, outputs: Outputs, mut extras: Extras) -> Tensor {
        let channels = self.channels;
        let (rows, steps, is_padded) = match *x.shape() {
            [rows, steps, found] if found == channels => (rows, steps, false),
            [rows, steps, found] if found == channels + 1 => (rows, steps, true),
            _ => return fail(format!("shape {:?} is not [rows, steps, {channels}]", x.shape())),
        };
        let x = x.swap_axes(0, 1);
        let ends = is_padded.then(|| {
            let present = x.slice(2, channels..channels + 1).stop_gradient();
            present - present.pad(0, 0, 1).slice(0, 1..steps + 1)
        });
        let mut pass = Pass {
            x: x.slice(2, 0..channels),
            state: Vec::new(),
            position: extras.carried.as_ref().map(|carried| carried.0),
            outputs,
            ends,
            nudges: None,
        };
        let mut state = extras.carried.map(|carried| carried.1);
        for (number, stage) in (1..).zip(&self.stages) {
            pass.outputs = if number == self.stages.len() { outputs } else { Outputs::Every };
            let mut probe = |tensor: Tensor| {
                let probes = extras.probes.as_mut()?;
                probes.push(tensor.watch());
                probes.last().copied()
            };
            pass.x = match stage {
                Stage::EachStep(layer) => {
                    let x = pass.x.reshape([steps * rows, pass.x.dim(2)]);
                    let y = Share::by_step(steps, || layer.forward(x, mode));
                    let y = y.reshape([steps, rows, y.shape().size() / (steps * rows)]);
                    pass.wanted(probe(y).unwrap_or(y))
                }
                Stage::Recurrent(layer) => {
                    let widths = layer.state();
                    let own = state.as_mut().and_then(|rest| rest.split_off_mut(..widths.len()));
                    let zeros = widths.iter().map(|&width| Tensor::full([rows, width], 0.0));
                    pass.state = own.as_deref().map_or_else(|| zeros.collect(), <[_]>::to_vec);
                    pass.nudges = probe(Tensor::full([steps, rows, widths[0]], 0.0));
                    let (y, last) = layer.run(&pass);
                    own.into_iter().flatten().zip(last).for_each(|(part, new)| *part = new);
                    y
                }
            };
        }
        match outputs {
            Outputs::Last if self.stages.is_empty() => pass.wanted(pass.x),
            Outputs::Last => pass.x,
            Outputs::Every => pass.x.swap_axes(0, 1).reshape([rows * steps, pass.x.dim(2)]),
        }
    }
}

impl Layer for Stack {
    fn forward(&self, x: Tensor, mode: Mode) -> Tensor {
        self.run(x, mode, self.outputs, Extras::default())
    }
}
