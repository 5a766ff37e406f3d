//! What layers have in common.

use ravine_graph::Tensor;

/// Whether a network is traced for training or for use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// With noise, such as dropout.
    Train,
    /// Without it.
    Predict,
}

/// A function of a batch, whose first axis counts rows.
pub trait Layer: Send + Sync {
    /// Traces the layer on `x`.
    fn forward(&self, x: Tensor, mode: Mode) -> Tensor;

    /// The same for `[rows, width]`, where rows that have a 0 in the column `present` are padding.
    /// Only a layer that looks across rows, or holds one that does, need implement it.
    fn forward_among(&self, x: Tensor, _present: Option<Tensor>, mode: Mode) -> Tensor {
        self.forward(x, mode)
    }
}

impl Layer for Box<dyn Layer> {
    fn forward(&self, x: Tensor, mode: Mode) -> Tensor {
        (**self).forward(x, mode)
    }

    fn forward_among(&self, x: Tensor, present: Option<Tensor>, mode: Mode) -> Tensor {
        (**self).forward_among(x, present, mode)
    }
}

/// Layers applied one after another.
#[derive(Default)]
pub struct Sequential(Vec<Box<dyn Layer>>);

impl Sequential {
    /// These layers and then one more.
    pub fn then(mut self, layer: impl Layer + 'static) -> Self {
        self.0.push(Box::new(layer));
        self
    }

    /// The layers, in order.
    pub fn layers(&self) -> &[Box<dyn Layer>] {
        &self.0
    }
}

impl Layer for Sequential {
    fn forward(&self, x: Tensor, mode: Mode) -> Tensor {
        self.forward_among(x, None, mode)
    }

    fn forward_among(&self, x: Tensor, present: Option<Tensor>, mode: Mode) -> Tensor {
        self.0.iter().fold(x, |x, layer| layer.forward_among(x, present, mode))
    }
}
