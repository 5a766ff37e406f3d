//! The pooling layers.

use ravine_graph::Tensor;

use crate::{Layer, Mode};

/// Shrinks images or sequences by a factor, dropping what is left over at the far edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pool {
    /// Keeps the largest of each window, in each channel.
    Max(usize),
    /// Keeps their mean.
    Mean(usize),
}

impl Layer for Pool {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        match *self {
            Self::Max(size) => x.max_pool(size),
            Self::Mean(size) => x.mean_pool(size),
        }
    }
}
