//! The layers before the output layer, which may run through the steps of a sequence.

use super::Builder;
use crate::graph::Tensor;
use crate::nn::recurrent::{Outputs, Stack};
use crate::nn::{Layer, Mode, Sequential};
use crate::settings::{Layers, Reads};

/// Layers on whole rows, then perhaps some on sequences, and then some on each of their outputs.
pub(crate) struct Hidden {
    pub before: Sequential,
    pub stack: Option<Stack>,
    pub after: Sequential,
    /// The number of steps in training, or 1.
    pub steps: usize,
}

impl Builder {
    pub(super) fn hidden(&mut self, layers: &Layers, outputs: Outputs) -> Result<Hidden, String> {
        let all = &layers.layers;
        let Some(last) = all.iter().rposition(|(_, layer)| matches!(layer.reads, Reads::Steps(_)))
        else {
            let before = self.stack(layers)?;
            return Ok(Hidden { before, stack: None, after: Sequential::default(), steps: 1 });
        };
        let pixels = all[..last].iter().position(|(_, layer)| matches!(layer.reads, Reads::Pixels));
        let first = pixels.map_or(0, |pixels| pixels + 1);
        let before = self.stack_part(layers, 0..first)?;
        let [steps, channels] = self.shape[..] else {
            return Err(format!(
                "a recurrent layer reads rows of steps and channels, but these have shape {:?}; \
                 put `pixels` first to read their values one at a time",
                self.shape
            ));
        };
        (self.shape, self.is_at_inputs) = (vec![channels], false);
        let mut stack = Stack::new(channels, outputs);
        for (at, (text, spec)) in all.iter().enumerate().take(last + 1).skip(first) {
            stack = match &spec.reads {
                Reads::Steps(make) => {
                    let failed = |cause| format!("layer {}, `{text}`: {cause}", at + 1);
                    stack.then_boxed(make(self, steps).map_err(failed)?)
                }
                _ => stack.then_each_step(self.stack_part(layers, at..at + 1)?),
            };
        }
        let after = self.stack_part(layers, last + 1..all.len())?;
        Ok(Hidden { before, stack: Some(stack), after, steps })
    }
}

impl Hidden {
    /// Like `forward`, and adds a tensor for each layer to take a gradient by. Each comes with
    /// whether it is `[steps, rows, width]`, as those of the stack are.
    pub fn probe(&self, x: Tensor, probes: &mut Vec<(Tensor, bool)>) -> Tensor {
        let through = |layers: &Sequential, x, probes: &mut Vec<_>| {
            layers.layers().iter().fold(x, |x, layer| {
                let y = layer.forward(x, Mode::Predict).watch();
                probes.push((y, false));
                y
            })
        };
        let mut x = through(&self.before, x, probes);
        if let Some(stack) = &self.stack {
            let mut own = Vec::new();
            x = stack.probe(x, Mode::Predict, &mut own);
            probes.extend(own.into_iter().map(|probe| (probe, true)));
        }
        through(&self.after, x, probes)
    }
}

impl Layer for Hidden {
    fn forward(&self, x: Tensor, mode: Mode) -> Tensor {
        let x = self.before.forward(x, mode);
        self.after.forward(self.stack.as_ref().map_or(x, |stack| stack.forward(x, mode)), mode)
    }
}
