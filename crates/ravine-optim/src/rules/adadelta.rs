//! AdaDelta.

use crate::{Rule, Update};

rule! {
    /// Scales each gradient by the ratio of recent steps to recent gradients.
    ///
    /// ```text
    /// v ← ρ v + (1 - ρ) g²
    /// Δ = g √((u + ε) / (v + ε))
    /// u ← ρ u + (1 - ρ) Δ²
    /// θ ← θ - η Δ
    /// ```
    ///
    /// `ε` is inside the roots, and sets the size of the first steps. The paper has `η = 1`.
    /// Zeiler, *ADADELTA: an adaptive learning rate method*, 2012.
    ///
    /// ```
    /// use ravine_optim::{minimize, rules::AdaDelta};
    ///
    /// let path = minimize(|x| (x - 3.0).square().sum(), &[0.0], AdaDelta::new(1.0), 3000)?;
    /// assert!((path.x[0] - 3.0).abs() < 0.01);
    /// # Ok::<(), ravine_optim::Error>(())
    /// ```
    AdaDelta {
        /// `ρ`.
        rho: f64 = 0.9,
        /// `ε`.
        eps: f64 = 1e-6,
    }
}

impl Rule for AdaDelta {
    fn rate(&self) -> Option<f64> {
        Some(self.lr)
    }

    fn apply(&self, update: &mut Update) {
        let Self { rho, eps, .. } = *self;
        let rate = update.scalar(|now| now.rate);
        for weight in update.weights() {
            let gradients = weight.moving_average("square", weight.gradient.square(), rho);
            let steps = weight.state("step_square");
            let step = weight.gradient * ((steps.tensor() + eps) / (gradients + eps)).sqrt();
            steps.assign(steps.tensor().lerp(step.square(), 1.0 - rho));
            weight.descend(rate, step);
        }
    }
}
