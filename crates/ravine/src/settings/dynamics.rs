//! What a diagnosis must know of an update rule: where it is stable, and how it scales its steps.

use super::grammar::{self, Term, is_same_name};
use super::{Clip, Settings, chosen};
use crate::diagnose::inquiry::{Decay, Rule, stability};
use crate::graph::Params;
use crate::optim::rules::{Adam, RmsProp};

/// An optimiser as it was written.
struct Spelt(Term);

impl Spelt {
    fn is(&self, names: &[&str]) -> bool {
        names.iter().any(|name| is_same_name(name, &self.0.word))
    }

    /// The argument that has this key or position.
    fn get<T: std::str::FromStr>(&self, position: usize, key: &str, default: T) -> T {
        let all = &self.0.arguments;
        let keyed = all.iter().find(|it| it.key.as_ref().is_some_and(|own| is_same_name(own, key)));
        let found = keyed.or(all.iter().filter(|it| it.key.is_none()).nth(position));
        found.and_then(|it| grammar::spell(&it.value).parse().ok()).unwrap_or(default)
    }
}

impl Settings {
    fn spelt(&self) -> Option<Spelt> {
        grammar::parse(&self.optimizer.as_ref()?.to_string()).ok()?.pop().map(Spelt)
    }

    /// The rule, unless a solver takes its place.
    pub(crate) fn dynamics(&self) -> Option<Rule> {
        let (optimizer, rule) = (self.optimizer.as_ref()?, self.spelt()?);
        let is_adaptive = !rule.is(&["sgd", "momentum", "nesterov"]);
        let stability = if !is_adaptive {
            let momentum = rule.get(0, "momentum", if rule.is(&["sgd"]) { 0.0 } else { 0.9 });
            let limit = stability(momentum, rule.get(2, "nesterov", rule.is(&["nesterov"])));
            Some(limit / (1.0 - rule.get(1, "dampening", 0.0))).filter(|limit| limit.is_finite())
        } else if rule.is(&["adam", "adamw", "adamax", "nadam"]) {
            let beta1 = rule.get(0, "beta1", Adam::new(1.0).beta1);
            Some(stability(beta1, rule.is(&["nadam"])) / (1.0 - beta1))
        } else if rule.is(&["rmsprop", "adagrad"]) {
            Some(stability(
                if rule.is(&["rmsprop"]) { rule.get(2, "momentum", 0.0) } else { 0.0 },
                false,
            ))
        } else {
            None
        };
        // An adaptive step has a size of its own, and a linear model's few weights have far to go.
        let factor = match (is_adaptive && optimizer.lr < 0.1, self.layers().layers.is_empty()) {
            (true, true) => 10.0,
            (true, false) => 3.0,
            (false, _) => 1.0,
        };
        let usual_rate = format!("{:.0e}", factor * optimizer.lr).parse().ok()?;
        let averages = chosen(&self.average).0.is_some() || rule.is(&["schedule-free"]);
        let rule = Rule { rate: self.lr?, usual_rate, stability, is_adaptive, averages };
        optimizer.solver.is_none().then_some(rule)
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
        Some(Decay { strength, is_decoupled: self.spelt()?.is(&["adamw", "schedule-free"]) })
    }

    /// What the rule divides each weight's step by, from its `state` after so many steps.
    pub(crate) fn divisors(&self, params: &Params, state: &Params, steps: u64) -> Option<Vec<f64>> {
        let (rule, adam) = (self.spelt().filter(|_| steps > 0)?, Adam::new(1.0));
        let (name, power, total, eps) = if rule.is(&["adam", "adamw", "nadam", "schedule-free"]) {
            let total = 1.0 - rule.get(1, "beta2", adam.beta2).powf(steps as f64);
            ("square", 0.5, total, rule.get(2, "eps", adam.eps))
        } else if rule.is(&["rmsprop"]) {
            ("square", 0.5, 1.0, rule.get(1, "eps", RmsProp::new(1.0).eps))
        } else if rule.is(&["adagrad"]) {
            ("square_sum", 0.5, 1.0, rule.get(2, "eps", adam.eps))
        } else {
            ("peak", 1.0, 1.0, 0.0)
        };
        let mut divisors = Vec::new();
        for param in params.trained() {
            let own = &state[state.find(&format!("{}.{name}", params.name(param)))?];
            divisors.extend(own.iter().map(|it| ((it / total).powf(power) + eps).max(1e-30)));
        }
        Some(divisors)
    }
}
