//! Adam.

use super::debias;
use crate::dynamics::Divisor;
use crate::{Dynamics, Rule, Update};

rule! {
    /// Steps along the recent mean gradient, divided by the root of its recent mean square.
    ///
    /// ```text
    /// m ← β₁ m + (1 - β₁) g              m̂ = m / (1 - β₁ᵗ)
    /// v ← β₂ v + (1 - β₂) g²             v̂ = v / (1 - β₂ᵗ)
    /// θ ← θ - η m̂ / (√v̂ + ε)
    /// ```
    ///
    /// `ε` is added to the corrected root; scikit-learn and Keras add it to `√v`. After
    /// [`decoupled_decay`](super::decoupled_decay) this is AdamW.
    /// Kingma and Ba, *Adam: a method for stochastic optimization*, 2015.
    ///
    /// ```
    /// use ravine_optim::{minimize, rules::Adam};
    ///
    /// let path = minimize(|x| (x - 3.0).square().sum(), &[0.0], Adam::new(0.1), 300)?;
    /// assert!((path.x[0] - 3.0).abs() < 0.01);
    /// # Ok::<(), ravine_optim::Error>(())
    /// ```
    Adam {
        /// `β₁`.
        beta1: f64 = 0.9,
        /// `β₂`.
        beta2: f64 = 0.999,
        /// `ε`.
        eps: f64 = 1e-8,
        /// Whether to divide by the largest `v` so far (Reddi, Kale and Kumar, 2018).
        amsgrad: bool = false,
    }
}

impl Rule for Adam {
    fn rate(&self) -> Option<f64> {
        Some(self.lr)
    }

    fn dynamics(&self) -> Dynamics {
        let state = if self.amsgrad { "largest_square" } else { "square" };
        let divisor = Divisor { decay: self.beta2, ..Divisor::root_of(state, self.eps) };
        Dynamics::with_momentum(self.beta1, 1.0 - self.beta1, false).divided_by(divisor)
    }

    fn apply(&self, update: &mut Update) {
        let Self { beta1, beta2, eps, amsgrad, .. } = *self;
        // Both corrections go into these two numbers, and cost the weights nothing.
        let root = move |t| debias(beta2, t).sqrt();
        let size = update.scalar(move |now| now.rate * root(now.t) / debias(beta1, now.t));
        let eps = update.scalar(move |now| eps * root(now.t));
        for weight in update.weights() {
            let mean = weight.moving_average("mean", weight.gradient, beta1);
            let mut square = weight.moving_average("square", weight.gradient.square(), beta2);
            if amsgrad {
                let largest = weight.state("largest_square");
                square = largest.assign(square.maximum(largest));
            }
            weight.descend(size, mean / (square.sqrt() + eps));
        }
    }
}
