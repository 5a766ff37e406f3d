//! AdaMax.

use super::debias;
use crate::dynamics::Divisor;
use crate::{Dynamics, Rule, Update};

rule! {
    /// Adam with a decaying maximum in place of the root mean square.
    ///
    /// ```text
    /// m ← β₁ m + (1 - β₁) g
    /// u ← max(β₂ u, |g| + ε)
    /// θ ← θ - η / (1 - β₁ᵗ) · m / u
    /// ```
    ///
    /// The paper has no `ε`. Kingma and Ba, *Adam: a method for stochastic optimization*, 2015.
    ///
    /// ```
    /// use ravine_optim::{minimize, rules::AdaMax};
    ///
    /// let path = minimize(|x| (x - 3.0).square().sum(), &[0.0], AdaMax::new(0.1), 300)?;
    /// assert!((path.x[0] - 3.0).abs() < 0.01);
    /// # Ok::<(), ravine_optim::Error>(())
    /// ```
    AdaMax {
        /// `β₁`.
        beta1: f64 = 0.9,
        /// `β₂`.
        beta2: f64 = 0.999,
        /// `ε`.
        eps: f64 = 1e-8,
    }
}

impl Rule for AdaMax {
    fn rate(&self) -> Option<f64> {
        Some(self.lr)
    }

    fn dynamics(&self) -> Dynamics {
        let divisor = Divisor { state: "peak", decay: 0.0, power: 1.0, eps: 0.0 };
        Dynamics::with_momentum(self.beta1, 1.0 - self.beta1, false).divided_by(divisor)
    }

    fn apply(&self, update: &mut Update) {
        let Self { beta1, beta2, eps, .. } = *self;
        let size = update.scalar(move |now| now.rate / debias(beta1, now.t));
        for weight in update.weights() {
            let mean = weight.moving_average("mean", weight.gradient, beta1);
            let peak = weight.state("peak");
            let peak = peak.assign((beta2 * peak.tensor()).maximum(weight.gradient.abs() + eps));
            weight.descend(size, mean / peak);
        }
    }
}
