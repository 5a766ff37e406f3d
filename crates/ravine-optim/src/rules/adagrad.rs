//! AdaGrad.

use crate::dynamics::Divisor;
use crate::{Dynamics, Rule, Update};

rule! {
    /// Divides each step by the root of all squared gradients so far.
    ///
    /// ```text
    /// s ← s + g²
    /// θ ← θ - η / (1 + (t - 1) lr_decay) · g / (√s + ε)
    /// ```
    ///
    /// `ε` is outside the root. Duchi, Hazan and Singer, *Adaptive subgradient methods*, 2011.
    ///
    /// ```
    /// use ravine_optim::{minimize, rules::AdaGrad};
    ///
    /// let path = minimize(|x| (x - 3.0).square().sum(), &[0.0], AdaGrad::new(1.0), 200)?;
    /// assert!((path.x[0] - 3.0).abs() < 0.01);
    /// # Ok::<(), ravine_optim::Error>(())
    /// ```
    AdaGrad {
        /// How fast the rate falls on top of that.
        lr_decay: f64 = 0.0,
        /// Where `s` starts.
        initial_accumulator_value: f64 = 0.0,
        /// `ε`.
        eps: f64 = 1e-10,
    }
}

impl Rule for AdaGrad {
    fn rate(&self) -> Option<f64> {
        Some(self.lr)
    }

    fn dynamics(&self) -> Dynamics {
        Dynamics::with_momentum(0.0, 1.0, false)
            .divided_by(Divisor::root_of("square_sum", self.eps))
    }

    fn apply(&self, update: &mut Update) {
        let lr_decay = self.lr_decay;
        let rate = update.scalar(move |now| now.rate / (1.0 + (now.t - 1.0) * lr_decay));
        for weight in update.weights() {
            let sum = weight.state_from("square_sum", self.initial_accumulator_value);
            let sum = sum.assign(sum.tensor() + weight.gradient.square());
            weight.descend(rate, weight.gradient / (sum.sqrt() + self.eps));
        }
    }
}
