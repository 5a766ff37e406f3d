//! Gradient descent, with or without momentum.

use crate::{Dynamics, Rule, Update};

rule! {
    /// Gradient descent, with Polyak's or Nesterov's momentum if asked.
    ///
    /// ```text
    /// v ← μ v + (1 - dampening) g        (v ← g at first)
    /// θ ← θ - η v                        (θ ← θ - η (g + μ v) for Nesterov)
    /// ```
    ///
    /// The rate is outside the velocity, so a schedule acts at once.
    /// Sutskever et al., *On the importance of initialization and momentum in deep learning*, 2013.
    ///
    /// ```
    /// use ravine_optim::{minimize, rules::Sgd};
    ///
    /// let path = minimize(|x| (x - 3.0).square().sum(), &[0.0], Sgd::momentum(0.05, 0.9), 200)?;
    /// assert!((path.x[0] - 3.0).abs() < 0.01);
    /// # Ok::<(), ravine_optim::Error>(())
    /// ```
    Sgd {
        /// `μ`.
        momentum: f64 = 0.0,
        /// The share of the gradient that the velocity leaves out.
        dampening: f64 = 0.0,
        /// Whether to look ahead along the velocity.
        nesterov: bool = false,
    }
}

impl Sgd {
    /// Polyak's heavy ball.
    pub fn momentum(lr: f64, momentum: f64) -> Self {
        Self { momentum, ..Self::new(lr) }
    }

    /// Nesterov's accelerated gradient.
    pub fn nesterov(lr: f64, momentum: f64) -> Self {
        Self { nesterov: true, ..Self::momentum(lr, momentum) }
    }
}

impl Rule for Sgd {
    fn rate(&self) -> Option<f64> {
        Some(self.lr)
    }

    fn dynamics(&self) -> Dynamics {
        Dynamics::with_momentum(self.momentum, 1.0 - self.dampening, self.nesterov)
    }

    fn apply(&self, update: &mut Update) {
        let Self { momentum, dampening, nesterov, .. } = *self;
        let rate = update.scalar(|now| now.rate);
        let intake = match dampening {
            0.0 => 1.0.into(),
            _ => update.scalar(move |now| if now.t == 1.0 { 1.0 } else { 1.0 - dampening }),
        };
        for weight in update.weights() {
            let mut direction = weight.gradient;
            if momentum != 0.0 {
                let velocity = weight.state("velocity");
                let velocity = velocity.assign(momentum * velocity.tensor() + intake * direction);
                direction = if nesterov { direction + momentum * velocity } else { velocity };
            }
            weight.descend(rate, direction);
        }
    }
}
