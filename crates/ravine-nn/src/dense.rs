//! The fully connected layer.

use ravine_graph::{Param, Params, Role, Tensor};

use crate::{Distribution, Init, Layer, Mode};

/// `x W + b`, with `W` of shape `[inputs, outputs]`.
#[derive(Clone, Copy, Debug)]
pub struct Dense {
    /// `W`, stored as `NAME.weight`.
    pub weight: Param,
    /// `b`, stored as `NAME.bias`. It starts at zero.
    pub bias: Param,
}

impl Dense {
    /// A layer with Glorot's uniform weights.
    pub fn new(params: &mut Params, name: &str, inputs: usize, outputs: usize) -> Self {
        Self::with_init(params, name, [inputs, outputs], Init::Glorot(Distribution::Uniform))
    }

    /// A layer of `[inputs, outputs]` whose weights start as `init` says.
    pub fn with_init(params: &mut Params, name: &str, shape: [usize; 2], init: Init) -> Self {
        let weight = init.add(params, &format!("{name}.weight"), shape);
        Self { weight, bias: params.add(&format!("{name}.bias"), [shape[1]], Role::Bias) }
    }

    /// Traces the layer on a batch. Rows with several axes, such as images, are flattened.
    #[track_caller]
    pub fn apply(&self, x: Tensor) -> Tensor {
        let has_members = self.weight.shape().len() == 3;
        (if has_members { x } else { x.flatten_rows() }).matmul(self.weight) + self.bias
    }
}

impl Layer for Dense {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        self.apply(x)
    }
}
