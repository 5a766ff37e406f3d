//! The residual connection.

use ravine_graph::{Tensor, fail};

use crate::{Layer, Mode};

/// `x + f(x)`, for a branch `f` that keeps the shape. The gradient reaches `x` whatever `f` does.
///
/// He et al., *Deep residual learning for image recognition*, 2016.
#[derive(Clone, Copy, Debug)]
pub struct Residual<L>(pub L);

impl<L: Layer> Layer for Residual<L> {
    fn forward(&self, x: Tensor, mode: Mode) -> Tensor {
        self.forward_among(x, None, mode)
    }

    fn forward_among(&self, x: Tensor, present: Option<Tensor>, mode: Mode) -> Tensor {
        let branch = self.0.forward_among(x, present, mode);
        let [before, after] = [x, branch].map(Tensor::shape);
        if before == after {
            return x + branch;
        }
        let [before, after] = [&before, &after].map(|shape| shape.get(1..).unwrap_or_default());
        fail(format!("residual: its layers must keep a row's shape {before:?}, not give {after:?}"))
    }
}
