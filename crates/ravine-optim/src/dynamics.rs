//! What a diagnosis must know of an update rule: where it is stable, and how it scales its steps.

use ravine_graph::Params;

/// How a rule behaves on a quadratic.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dynamics {
    /// The rate times the largest curvature at which it is stable, if that is known. For an
    /// adaptive rule the curvature is the preconditioned one.
    pub stability: Option<f64>,
    /// Whether it scales each weight's step.
    pub is_adaptive: bool,
    /// Whether the weights that it gives are an average.
    pub averages: bool,
    pub(crate) divisor: Option<Divisor>,
}

/// A step is divided by `(s / (1 - decayᵗ))^power + eps`, where `s` is one of the rule's states.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Divisor {
    pub state: &'static str,
    pub decay: f64,
    pub power: f64,
    pub eps: f64,
}

impl Divisor {
    /// `√s + eps`, with no correction for a start at zero.
    pub fn root_of(state: &'static str, eps: f64) -> Self {
        Self { state, decay: 0.0, power: 0.5, eps }
    }
}

impl Dynamics {
    /// Nothing is known, so its steps may be of any size.
    pub(crate) const UNKNOWN: Self =
        Self { stability: None, is_adaptive: true, averages: false, divisor: None };

    /// Gradient descent with momentum, whose velocity takes in this share of each gradient. Cohen
    /// et al., *Adaptive gradient methods at the edge of stability*, 2022.
    pub(crate) fn with_momentum(momentum: f64, intake: f64, is_nesterov: bool) -> Self {
        let limit = 2.0 * (1.0 + momentum) / if is_nesterov { 1.0 + 2.0 * momentum } else { 1.0 };
        let stability = Some(limit / intake).filter(|limit| limit.is_finite());
        Self { stability, is_adaptive: false, ..Self::UNKNOWN }
    }

    /// The same, with each step divided.
    pub(crate) fn divided_by(self, divisor: Divisor) -> Self {
        Self { is_adaptive: true, divisor: Some(divisor), ..self }
    }

    /// What each trained number's step is divided by, from the rule's `states` after some steps.
    pub fn divisors(&self, params: &Params, states: &Params, steps: u64) -> Option<Vec<f64>> {
        let Divisor { state, decay, power, eps } = self.divisor.filter(|_| steps > 0)?;
        let (total, mut divisors) = (1.0 - decay.powf(steps as f64), Vec::new());
        for param in params.trained() {
            let own = &states[states.find(&format!("{}.{state}", params.name(param)))?];
            divisors.extend(own.iter().map(|it| ((it / total).powf(power) + eps).max(1e-30)));
        }
        Some(divisors)
    }
}
