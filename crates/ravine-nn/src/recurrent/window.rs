//! Layers that slide along a sequence, and so may change its length.

use ravine_graph::{Tensor, fail};

use crate::{Layer, Mode};

/// The steps that each output of a convolution or a pool reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// How many they are.
    pub size: usize,
    /// The step from one window to the next.
    pub stride: usize,
    /// How many zeros the layer adds before a sequence, and after it.
    pub pad: [usize; 2],
}

impl Window {
    /// The length of a row of `steps` after the layer. Zeros fill one that is too short for it.
    pub(super) fn length_after(self, steps: usize) -> usize {
        (steps + self.zeros()).saturating_sub(self.size) / self.stride + 1
    }

    /// Whether there is an output for each step.
    pub fn keeps_length(self) -> bool {
        self.stride == 1 && self.zeros() + 1 == self.size
    }

    /// Whether each step's output is also known as soon as that step is.
    pub(super) fn is_causal(self) -> bool {
        self.keeps_length() && self.pad[1] == 0
    }

    /// The fewest steps that the layer itself accepts.
    pub(super) fn shortest(self) -> usize {
        self.size.saturating_sub(self.zeros())
    }

    pub(super) fn lengths_after(self, steps: Tensor) -> Tensor {
        // The half keeps a rounded quotient from falling below a whole number.
        let room = (steps + (self.zeros() as f64 - self.size as f64)).relu() + 0.5;
        (room / self.stride as f64).floor() + 1.0
    }

    fn zeros(self) -> usize {
        self.pad[0] + self.pad[1]
    }
}

/// Puts this many steps of zeros before each sequence. One fewer than its size makes a convolution
/// causal.
#[derive(Clone, Copy, Debug)]
pub struct Delay(pub usize);

impl Layer for Delay {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        match *x.shape() {
            [_, _, _] => x.pad(1, self.0, 0),
            _ => fail("only a sequence of steps and channels can be padded causally"),
        }
    }
}
