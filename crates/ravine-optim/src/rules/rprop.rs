//! Rprop.

use crate::{Rule, Update};

rule! {
    /// Gives each weight a step size, which grows while its gradient keeps its sign.
    ///
    /// ```text
    /// Δ ← min(η₊ Δ, step_max)            if g has the last gradient's sign
    /// Δ ← max(η₋ Δ, step_min), g ← 0     if it has the other
    /// θ ← θ - Δ sign g
    /// ```
    ///
    /// `Δ` starts at the rate, and a schedule scales the step that is taken. Signs of minibatch
    /// gradients are noise, so use the full batch. This is iRprop⁻ of Igel and Hüsken,
    /// *Improving the Rprop learning algorithm*, 2000.
    ///
    /// ```
    /// use ravine_optim::{minimize, rules::Rprop};
    ///
    /// let path = minimize(|x| (x - 3.0).square().sum(), &[0.0], Rprop::new(0.01), 100)?;
    /// assert!((path.x[0] - 3.0).abs() < 0.01);
    /// # Ok::<(), ravine_optim::Error>(())
    /// ```
    Rprop {
        /// `η₋`.
        eta_minus: f64 = 0.5,
        /// `η₊`.
        eta_plus: f64 = 1.2,
        /// The least `Δ`.
        step_min: f64 = 1e-6,
        /// The greatest `Δ`.
        step_max: f64 = 50.0,
    }
}

impl Rule for Rprop {
    fn rate(&self) -> Option<f64> {
        Some(self.lr)
    }

    fn apply(&self, update: &mut Update) {
        let Self { lr, eta_minus, eta_plus, step_min, step_max } = *self;
        let scheduled = update.scalar(move |now| now.rate / lr);
        for weight in update.weights() {
            let (size, last_sign) = (weight.state_from("step", lr), weight.state("sign"));
            let sign = weight.gradient.sign();
            let agreement = sign * last_sign;
            let turned = -agreement;
            let growth = agreement.select(eta_plus, turned.select(eta_minus, 1.0));
            let size = size.assign((growth * size).clamp(step_min, step_max));
            weight.descend(scheduled, size * last_sign.assign(turned.select(0.0, sign)));
        }
    }
}
