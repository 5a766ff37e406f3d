//! The convolutional layer.

use ravine_graph::{Param, Params, Role, Shape, Tensor};

use crate::{Init, Layer, Mode};

/// Slides filters over images, `[rows, height, width, channels]`, or over sequences,
/// `[rows, steps, channels]`, and adds a bias. As in PyTorch, the filters are not flipped.
///
/// LeCun et al., *Gradient-based learning applied to document recognition*, 1998.
///
/// ```
/// use ravine_graph::{Params, Tensor, trace};
/// use ravine_nn::{Conv, Distribution, Init};
///
/// let mut params = Params::seeded(0);
/// let conv = Conv::new(&mut params, "conv", [3, 3, 1, 8], Init::He(Distribution::Normal));
/// let halving = Conv { stride: 2, pad: 1, ..conv };
/// trace(|| {
///     assert_eq!(*halving.apply(Tensor::input([5, 28, 28, 1])).shape(), [5, 14, 14, 8]);
///     Vec::new()
/// })?;
/// # Ok::<(), ravine_graph::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Conv {
    /// The filters, stored as `NAME.weight`.
    pub weight: Param,
    /// One number for each filter, stored as `NAME.bias`. It starts at zero.
    pub bias: Param,
    /// The step from one window to the next.
    pub stride: usize,
    /// How many zeros are added on each side.
    pub pad: usize,
}

impl Conv {
    /// A layer with a stride of 1 and no padding. Its filters have shape
    /// `[height, width, inputs, outputs]`, or `[steps, inputs, outputs]` for sequences.
    pub fn new(params: &mut Params, name: &str, shape: impl Into<Shape>, init: Init) -> Self {
        let shape = shape.into();
        let weight = init.add(params, &format!("{name}.weight"), shape);
        let outputs = shape.last().copied().unwrap_or(1);
        let bias = params.add(&format!("{name}.bias"), [outputs], Role::Bias);
        Self { weight, bias, stride: 1, pad: 0 }
    }

    /// Traces the layer on a batch.
    #[track_caller]
    pub fn apply(&self, x: Tensor) -> Tensor {
        x.convolve(self.weight, self.stride, self.pad) + self.bias
    }
}

impl Layer for Conv {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        self.apply(x)
    }
}
