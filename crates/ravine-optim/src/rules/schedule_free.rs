//! Schedule-Free AdamW.

use super::debias;
use crate::dynamics::Divisor;
use crate::{Dynamics, Rule, Update};

rule! {
    /// Replaces momentum and a decaying rate with averaging, so it need not know when it will stop.
    ///
    /// ```text
    /// z ← z - η g / (√v̂ + ε) - η λ θ
    /// x ← x + c (z - x)                  c = η² / Σ η², over the updates so far
    /// θ ← (1 - β₁) z + β₁ x
    /// ```
    ///
    /// `v̂` is [`Adam`](super::Adam)'s. Gradients are taken at `θ`, but the
    /// [result](crate::Trainer::result) is `x`. It does best after a warm-up.
    /// Defazio et al., *The road less scheduled*, 2024.
    ///
    /// ```
    /// use ravine_optim::{minimize, rules::ScheduleFree};
    ///
    /// let path = minimize(|x| (x - 3.0).square().sum(), &[0.0], ScheduleFree::new(0.5), 1000)?;
    /// assert!((path.x[0] - 3.0).abs() < 0.01);
    /// # Ok::<(), ravine_optim::Error>(())
    /// ```
    ScheduleFree {
        /// `β₁`.
        beta1: f64 = 0.9,
        /// `β₂`.
        beta2: f64 = 0.999,
        /// `ε`.
        eps: f64 = 1e-8,
        /// `λ`.
        weight_decay: f64 = 0.0,
    }
}

impl Rule for ScheduleFree {
    fn rate(&self) -> Option<f64> {
        Some(self.lr)
    }

    fn dynamics(&self) -> Dynamics {
        let divisor = Divisor { decay: self.beta2, ..Divisor::root_of("square", self.eps) };
        Dynamics { averages: true, ..Dynamics::UNKNOWN }.divided_by(divisor)
    }

    fn apply(&self, update: &mut Update) {
        let Self { beta1, beta2, eps, weight_decay, .. } = *self;
        let root = move |t| debias(beta2, t).sqrt();
        let size = update.scalar(move |now| now.rate * root(now.t));
        let eps = update.scalar(move |now| eps * root(now.t));
        let shrink = update.scalar(move |now| now.rate * weight_decay);
        let share = update.running(0.0, |now, total| {
            *total += now.rate * now.rate;
            now.rate * now.rate / total.max(f64::MIN_POSITIVE)
        });
        for weight in update.weights() {
            let square = weight.moving_average("square", weight.gradient.square(), beta2);
            let (size, shrink) = (weight.own(size), weight.own(shrink));
            let z = weight.state_copy("z");
            let mut next = z.tensor() - size * (weight.gradient / (square.sqrt() + eps));
            if weight.decays && weight_decay != 0.0 {
                next = next - shrink * weight.value;
            }
            let x = weight.average_result("x", z.assign(next), share);
            weight.value = next.lerp(x, beta1);
        }
    }
}
