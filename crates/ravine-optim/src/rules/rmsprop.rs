//! RMSProp.

use crate::dynamics::Divisor;
use crate::{Dynamics, Rule, Update};

rule! {
    /// Divides each step by the root of recent squared gradients.
    ///
    /// ```text
    /// v ← α v + (1 - α) g²
    /// b ← μ b + g / (√v + ε)
    /// θ ← θ - η b
    /// ```
    ///
    /// `ε` is outside the root and `v` starts at 0; TensorFlow's differ. Tieleman and Hinton,
    /// *Neural networks for machine learning*, lecture 6.5, 2012.
    ///
    /// ```
    /// use ravine_optim::{minimize, rules::RmsProp};
    ///
    /// let path = minimize(|x| (x - 3.0).square().sum(), &[0.0], RmsProp::new(0.01), 1000)?;
    /// assert!((path.x[0] - 3.0).abs() < 0.01);
    /// # Ok::<(), ravine_optim::Error>(())
    /// ```
    RmsProp {
        /// `α`.
        alpha: f64 = 0.99,
        /// `ε`.
        eps: f64 = 1e-8,
        /// `μ`.
        momentum: f64 = 0.0,
        /// Whether to divide by the gradient's deviation instead (Graves, 2013).
        centered: bool = false,
    }
}

impl Rule for RmsProp {
    fn rate(&self) -> Option<f64> {
        Some(self.lr)
    }

    fn dynamics(&self) -> Dynamics {
        Dynamics::with_momentum(self.momentum, 1.0, false)
            .divided_by(Divisor::root_of("square", self.eps))
    }

    fn apply(&self, update: &mut Update) {
        let Self { alpha, eps, momentum, centered, .. } = *self;
        let rate = update.scalar(|now| now.rate);
        for weight in update.weights() {
            let mut spread = weight.moving_average("square", weight.gradient.square(), alpha);
            if centered {
                // Rounding can take a variance below zero.
                let mean = weight.moving_average("mean", weight.gradient, alpha);
                spread = (spread - mean.square()).relu();
            }
            let mut direction = weight.gradient / (spread.sqrt() + eps);
            if momentum != 0.0 {
                let velocity = weight.state("velocity");
                direction = velocity.assign(momentum * velocity.tensor() + direction);
            }
            weight.descend(rate, direction);
        }
    }
}
