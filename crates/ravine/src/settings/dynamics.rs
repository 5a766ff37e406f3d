//! A run's update rule, as a diagnosis is told of it.

use super::{Clip, Settings, chosen};
use crate::diagnose::inquiry::{Decay, Rule};
use crate::optim::Dynamics;

impl Settings {
    /// The rule, unless a solver takes its place.
    pub(crate) fn dynamics(&self) -> Option<Rule> {
        let optimizer = self.optimizer.as_ref().filter(|it| it.solver.is_none())?;
        let Dynamics { stability, is_adaptive, averages, .. } = self.rule().dynamics();
        // An adaptive step has a size of its own, and a linear model's few weights have far to go.
        let factor = match (is_adaptive && optimizer.lr < 0.1, self.layers().layers.is_empty()) {
            (true, true) => 10.0,
            (true, false) => 3.0,
            (false, _) => 1.0,
        };
        let usual_rate = format!("{:.0e}", factor * optimizer.lr).parse().ok()?;
        let averages = averages || chosen(&self.average).0.is_some();
        Some(Rule { rate: self.lr?, usual_rate, stability, is_adaptive, averages })
    }

    /// The largest norm that clipping leaves the gradient of so many weights.
    pub(crate) fn clipped_norm(&self, weights: usize) -> Option<f64> {
        match self.dynamics().and(self.clip.as_deref())? {
            Clip::None => None,
            Clip::Norm(limit) => Some(*limit),
            Clip::Value(limit) => Some(limit * (weights as f64).sqrt()),
        }
    }

    pub(crate) fn decay(&self) -> Option<Decay> {
        let strength = self.weight_decay.filter(|&decay| decay > 0.0)?;
        Some(Decay { strength, is_decoupled: self.optimizer.as_ref()?.is_decoupled })
    }
}
