//! Nonlinear functions of each value.

use std::f64::consts::FRAC_1_SQRT_2;

use ravine_graph::Tensor;

use crate::{Layer, Mode};

/// A nonlinear function of each value.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Activation {
    /// `max(x, 0)`
    Relu,
    /// `x` above zero, and this slope times `x` below.
    LeakyRelu(f64),
    /// `tanh x`
    Tanh,
    /// `σ(x) = 1 / (1 + e⁻ˣ)`
    Sigmoid,
    /// `x Φ(x)`, with the exact normal distribution function (Hendrycks and Gimpel, 2016).
    Gelu,
    /// `x σ(x)`
    Silu,
    /// `λx` above zero and `λα(eˣ - 1)` below, with the constants that preserve mean 0 and
    /// variance 1 (Klambauer et al., 2017).
    Selu,
}

impl Activation {
    /// Traces the function on `x`.
    #[track_caller]
    pub fn apply(self, x: Tensor) -> Tensor {
        const LAMBDA: f64 = 1.050_700_987_355_480_5;
        const ALPHA: f64 = 1.673_263_242_354_377_3;
        match self {
            Self::Relu => x.relu(),
            Self::LeakyRelu(slope) => x.select(x, slope * x),
            Self::Tanh => x.tanh(),
            Self::Sigmoid => x.sigmoid(),
            Self::Gelu => x * (0.5 * (FRAC_1_SQRT_2 * x).erf() + 0.5),
            Self::Silu => x * x.sigmoid(),
            // The inner selection keeps the unused side, and so its derivative, finite.
            Self::Selu => x.select(LAMBDA * x, LAMBDA * ALPHA * x.select(0.0, x).expm1()),
        }
    }

    /// Its steepest slope, if it is flat at both ends.
    #[doc(hidden)]
    pub fn saturating_slope(self) -> Option<f64> {
        match self {
            Self::Tanh => Some(1.0),
            Self::Sigmoid => Some(0.25),
            Self::Relu | Self::LeakyRelu(_) | Self::Gelu | Self::Silu | Self::Selu => None,
        }
    }
}

impl Layer for Activation {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        self.apply(x)
    }
}
