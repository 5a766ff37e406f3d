//! The kinds of layer that a [`Stack`] holds, and how each goes through a batch of sequences.

use ravine_graph::{Share, Tensor, fail};

use super::{Outputs, Pass, Recurrent, Stack, Window};
use crate::{Layer, Mode};

pub(super) enum Stage {
    Recurrent(Box<dyn Recurrent>),
    EachStep(Box<dyn Layer>),
    Sliding { layer: Box<dyn Layer>, window: Window, channels: usize },
    Residual(Stack),
}

/// What a run does beside computing the outputs.
pub(super) struct Extras<'a> {
    pub mode: Mode,
    /// What earlier steps left to the layers that have yet to run. Each replaces its own parts.
    pub state: Option<&'a mut [Tensor]>,
    pub probes: Option<&'a mut Vec<Tensor>>,
}

impl<'a> Extras<'a> {
    pub fn new(mode: Mode) -> Self {
        Self { mode, state: None, probes: None }
    }

    fn take_state(&mut self, parts: usize) -> Option<&'a mut [Tensor]> {
        self.state.as_mut()?.split_off_mut(..parts)
    }

    fn probe(&mut self, tensor: Tensor) -> Option<Tensor> {
        let probes = self.probes.as_mut()?;
        probes.push(tensor.watch());
        probes.last().copied()
    }
}

impl Stage {
    pub fn state(&self) -> Vec<usize> {
        match self {
            Self::Recurrent(layer) => layer.state(),
            Self::Sliding { window, channels, .. } if window.size > 1 => {
                vec![(window.size - 1) * channels]
            }
            Self::EachStep(_) | Self::Sliding { .. } => Vec::new(),
            Self::Residual(branch) => branch.state(),
        }
    }

    pub fn is_causal(&self) -> bool {
        match self {
            Self::Recurrent(_) | Self::EachStep(_) => true,
            Self::Sliding { window, .. } => window.is_causal(),
            Self::Residual(branch) => branch.is_causal(),
        }
    }

    /// The outputs that `pass` wants. Its lengths become those of the outputs.
    #[track_caller]
    pub fn run(&self, pass: &mut Pass, extras: &mut Extras) -> Tensor {
        let (steps, rows) = (pass.x.dim(0), pass.x.dim(1));
        let every = match self {
            Self::Recurrent(layer) => return recur(&**layer, pass, extras),
            Self::EachStep(layer) => {
                let x = pass.x.reshape([steps * rows, pass.x.dim(2)]);
                let present = present(pass).map(|it| it.reshape([steps * rows, 1]));
                let y = Share::by_step(steps, || layer.forward_among(x, present, extras.mode));
                y.reshape([steps, rows, y.shape().size() / (steps * rows)])
            }
            Self::Sliding { layer, window, .. } => {
                let earlier = extras.take_state(self.state().len()).and_then(<[_]>::first_mut);
                slide(|x| layer.forward(x, extras.mode), *window, pass, earlier)
            }
            Self::Residual(branch) => {
                let state = extras.take_state(self.state().len());
                let whole = Pass { outputs: Outputs::Every, ..pass.clone() };
                match branch.through(whole, &mut Extras { state, ..Extras::new(extras.mode) }) {
                    y if y.shape() == pass.x.shape() => pass.x + y,
                    _ => fail("residual: its layers must keep the steps and the channels"),
                }
            }
        };
        pass.wanted(extras.probe(every).unwrap_or(every))
    }
}

#[track_caller]
fn recur(layer: &dyn Recurrent, pass: &mut Pass, extras: &mut Extras) -> Tensor {
    let (steps, rows, widths) = (pass.x.dim(0), pass.x.dim(1), layer.state());
    let own = extras.take_state(widths.len());
    let zeros = widths.iter().map(|&width| Tensor::full([rows, width], 0.0));
    pass.state = own.as_deref().map_or_else(|| zeros.collect(), <[_]>::to_vec);
    pass.nudges = extras.probe(Tensor::full([steps, rows, widths.iter().sum()], 0.0));
    let (y, last) = layer.run(pass);
    own.into_iter().flatten().zip(last).for_each(|(part, new)| *part = new);
    y
}

/// In a stream, `earlier` holds the steps before these that the first windows read.
#[track_caller]
fn slide(
    layer: impl Fn(Tensor) -> Tensor,
    window: Window,
    pass: &mut Pass,
    earlier: Option<&mut Tensor>,
) -> Tensor {
    let (steps, rows, channels) = (pass.x.dim(0), pass.x.dim(1), pass.x.dim(2));
    // Earlier layers have left their marks on the padding, which the last windows may reach.
    let x = present(pass).map_or(pass.x, |present| present.select(pass.x, 0.0));
    pass.lengths = pass.lengths.map(|lengths| window.lengths_after(lengths));
    let x = x.swap_axes(0, 1);
    let y = match earlier {
        None => layer(x.pad(1, 0, window.shortest().saturating_sub(steps))),
        Some(earlier) => {
            let kept = window.size - 1;
            let x = Tensor::concat(&[earlier.reshape([rows, kept, channels]), x], 1);
            *earlier = x.slice(1, steps..steps + kept).flatten_rows();
            layer(x).slice(1, kept..kept + steps)
        }
    };
    y.swap_axes(0, 1)
}

/// If rows differ in length, `[steps, rows, 1]` with 0 at each step of padding.
fn present(pass: &Pass) -> Option<Tensor> {
    pass.lengths.map(|lengths| numbers(pass.x.dim(0)).less(lengths + 1.0))
}

/// The steps' numbers from 1, as `[steps, 1, 1]`.
pub(super) fn numbers(steps: usize) -> Tensor {
    Tensor::range(steps).to_real().reshape([steps, 1, 1]) + 1.0
}
