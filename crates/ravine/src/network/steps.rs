//! Making the layers that run through the steps of a sequence.

use std::ops::Range;

use super::Builder;
use crate::nn::recurrent::{Outputs, Stack, Window};
use crate::settings::{LayerSpec, Layers, Reads};

/// A stack under construction.
pub(super) struct Steps {
    pub stack: Stack,
    /// The length of the longest training row after the layers so far.
    length: usize,
    /// Why no layer may change a row's length, if none may.
    keeps_length: Option<&'static str>,
}

impl Steps {
    pub fn new([length, channels]: [usize; 2], outputs: Outputs) -> Self {
        let keeps_length = (outputs == Outputs::Every).then_some("each step needs an output");
        Self { stack: Stack::new(channels, outputs), length, keeps_length }
    }
}

impl Builder {
    /// Adds some of the layers. Meanwhile, the builder's shape is that of one step.
    pub(super) fn steps(
        &mut self,
        mut steps: Steps,
        layers: &Layers,
        part: Range<usize>,
    ) -> Result<Steps, String> {
        for at in part {
            let (text, spec) = &layers.layers[at];
            let failed = |cause| format!("layer {}, `{text}`: {cause}", at + 1);
            steps.stack = match &spec.reads {
                Reads::Steps(make) => {
                    steps.stack.then_boxed(make(self, steps.length).map_err(failed)?)
                }
                &Reads::Windows(window) => {
                    check_length(window, steps.keeps_length).map_err(failed)?;
                    let channels = self.shape.iter().product();
                    self.shape = vec![steps.length, channels];
                    let layer = self.stack_part(layers, at..at + 1)?;
                    steps.length = self.shape.remove(0);
                    steps.stack.then_sliding(layer, window, channels)
                }
                Reads::Branch(branch) if spec.reads_other_steps() => {
                    steps.stack.then_residual(self.branch(branch, steps.length).map_err(failed)?)
                }
                _ => steps.stack.then_each_step(self.stack_part(layers, at..at + 1)?),
            };
            self.is_at_inputs = false;
        }
        Ok(steps)
    }

    fn branch(&mut self, layers: &Layers, length: usize) -> Result<Stack, String> {
        let (all, channels) = (&layers.layers, self.shape.iter().product());
        let keeps_length = Some("a residual adds each step to its own output");
        let steps = Steps { keeps_length, ..Steps::new([length, channels], Outputs::Every) };
        // A recurrent layer's output is not in proportion to its last array, so that is not shrunk.
        let rest = all.iter().rposition(|(_, layer)| layer.is_recurrent()).map_or(0, |at| at + 1);
        let steps = self.steps(steps, layers, 0..rest)?;
        let earlier = self.params.trained().count();
        let steps = self.steps(steps, layers, rest..all.len())?;
        self.shrink_branch(earlier);
        match self.shape.iter().product::<usize>() {
            found if found == channels => Ok(steps.stack),
            found => Err(format!(
                "its layers must keep the {channels} channels, not give {found}; put \
                 dense({found}) before it"
            )),
        }
    }
}

fn check_length(window: Window, must_stay: Option<&str>) -> Result<(), String> {
    match must_stay.filter(|_| !window.keeps_length()) {
        Some(reason) => Err(format!(
            "it changes the number of steps, but {reason}; a convolution with pad=causal and no \
             stride keeps it"
        )),
        None => Ok(()),
    }
}

impl LayerSpec {
    /// Whether it is a recurrent layer, or holds one.
    pub(crate) fn is_recurrent(&self) -> bool {
        self.holds(&|reads| matches!(reads, Reads::Steps(_)))
    }

    fn reads_other_steps(&self) -> bool {
        self.holds(&|reads| matches!(reads, Reads::Steps(_) | Reads::Windows(_)))
    }

    pub(super) fn holds(&self, is_wanted: &dyn Fn(&Reads) -> bool) -> bool {
        match &self.reads {
            Reads::Branch(branch) => branch.layers.iter().any(|(_, it)| it.holds(is_wanted)),
            reads => is_wanted(reads),
        }
    }
}
