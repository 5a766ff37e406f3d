//! Dropout.

use ravine_graph::{Tensor, fail};

use crate::{Layer, Mode};

/// In training, zeroes each value with this probability `p` and divides the rest by `1 - p`, so
/// that the mean stays the same. In prediction it does nothing.
///
/// Srivastava et al., *Dropout: a simple way to prevent neural networks from overfitting*, 2014.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dropout(pub f64);

impl Layer for Dropout {
    fn forward(&self, x: Tensor, mode: Mode) -> Tensor {
        let Self(share) = *self;
        if !(0.0..1.0).contains(&share) {
            return fail(format!("dropout: {share} is not at least 0 and below 1"));
        }
        if mode == Mode::Predict || share == 0.0 {
            return x;
        }
        x * Tensor::uniform_by_row(x.shape()).less(share).select(0.0, 1.0 / (1.0 - share))
    }
}
