//! The layers before the output layer, which may run through the steps of a sequence.

use super::Builder;
use super::steps::Steps;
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
    /// Whether the stack gives one output a row, which training cannot change.
    is_fixed: bool,
}

impl Builder {
    pub(super) fn hidden(&mut self, layers: &Layers, outputs: Outputs) -> Result<Hidden, String> {
        let all = &layers.layers;
        let Some(last) = all.iter().rposition(|(_, layer)| layer.is_recurrent()) else {
            let (before, after) = (self.stack(layers)?, Sequential::default());
            return Ok(Hidden { before, stack: None, after, steps: 1, is_fixed: false });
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
        (self.shape, self.grey) = (vec![channels], None);
        let stack =
            self.steps(Steps::new([steps, channels], outputs), layers, first..last + 1)?.stack;
        let is_fixed = self.shares.is_some() && last == 0 && outputs == Outputs::Last;
        let after = self.stack_part(layers, last + 1..all.len())?;
        Ok(Hidden { before, stack: Some(stack), after, steps, is_fixed })
    }
}

impl Hidden {
    /// The stack, if its outputs can be found once and then fed to `forward` in place of the rows.
    pub fn fixed_stack(&self) -> Option<&Stack> {
        self.stack.as_ref().filter(|_| self.is_fixed)
    }

    /// The length of a row of `steps` after a layer.
    pub fn length_after(&self, layer: usize, steps: usize) -> usize {
        let count = (layer + 1).saturating_sub(self.before.layers().len());
        self.stack.iter().flat_map(|stack| stack.lengths(steps)).take(count).last().unwrap_or(steps)
    }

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
        if let Some(stack) = self.fixed_stack() {
            // No weight lies behind it, so the signal at its steps would teach nothing.
            x = stack.forward(x, Mode::Predict).watch();
            probes.push((x, false));
        } else if let Some(stack) = &self.stack {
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
        let has_steps = x.shape().len() > 2;
        match self.stack.as_ref().filter(|_| has_steps || !self.is_fixed) {
            Some(stack) => self.after.forward_among(stack.forward(x, mode), stack.present(x), mode),
            None => self.after.forward(x, mode),
        }
    }
}
