//! Nadam.

use super::debias;
use crate::dynamics::Divisor;
use crate::{Dynamics, Rule, Update};

rule! {
    /// Adam with Nesterov's look ahead, and a momentum that rises from `β₁ / 2`.
    ///
    /// ```text
    /// μₜ = β₁ (1 - 0.96^(tψ) / 2)        Πₜ = μ₁ ⋯ μₜ
    /// m̂ = μₜ₊₁ m / (1 - Πₜ₊₁) + (1 - μₜ) g / (1 - Πₜ)
    /// θ ← θ - η m̂ / (√v̂ + ε)
    /// ```
    ///
    /// `m` and `v̂` are [`Adam`](super::Adam)'s.
    /// Dozat, *Incorporating Nesterov momentum into Adam*, 2016.
    ///
    /// ```
    /// use ravine_optim::{minimize, rules::Nadam};
    ///
    /// let path = minimize(|x| (x - 3.0).square().sum(), &[0.0], Nadam::new(0.1), 300)?;
    /// assert!((path.x[0] - 3.0).abs() < 0.01);
    /// # Ok::<(), ravine_optim::Error>(())
    /// ```
    Nadam {
        /// `β₁`.
        beta1: f64 = 0.9,
        /// `β₂`.
        beta2: f64 = 0.999,
        /// `ε`.
        eps: f64 = 1e-8,
        /// `ψ`.
        momentum_decay: f64 = 4e-3,
    }
}

impl Rule for Nadam {
    fn rate(&self) -> Option<f64> {
        Some(self.lr)
    }

    fn dynamics(&self) -> Dynamics {
        let divisor = Divisor { decay: self.beta2, ..Divisor::root_of("square", self.eps) };
        Dynamics::with_momentum(self.beta1, 1.0 - self.beta1, true).divided_by(divisor)
    }

    fn apply(&self, update: &mut Update) {
        let Self { beta1, beta2, eps, momentum_decay, .. } = *self;
        let mu = move |t: f64| beta1 * (1.0 - 0.5 * 0.96f64.powf(t * momentum_decay));
        let root = move |t| debias(beta2, t).sqrt();
        // m̂ is a multiple of g + share · m.
        let size = update.running(1.0, move |now, product| {
            *product *= mu(now.t);
            now.rate * root(now.t) * (1.0 - mu(now.t)) / (1.0 - *product)
        });
        let share = update.running(1.0, move |now, product| {
            let (present, next) = (mu(now.t), mu(now.t + 1.0));
            *product *= present;
            next / (1.0 - *product * next) * (1.0 - *product) / (1.0 - present)
        });
        let eps = update.scalar(move |now| eps * root(now.t));
        for weight in update.weights() {
            let mean = weight.moving_average("mean", weight.gradient, beta1);
            let square = weight.moving_average("square", weight.gradient.square(), beta2);
            weight.descend(size, (weight.gradient + share * mean) / (square.sqrt() + eps));
        }
    }
}
