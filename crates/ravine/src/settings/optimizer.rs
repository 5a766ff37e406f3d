//! The update rules by name, and the chain that a run's settings make of them.

use std::sync::Arc;

use super::choice::{Entry, Named};
use super::readers::{below_one, flag, from_zero, is_numeric, positive, proper_share, share};
use super::{Settings, chosen, solver};
use crate::optim::rules::*;
use crate::optim::{Rule, Solver};

/// An update rule, before it has a learning rate.
#[derive(Clone)]
pub struct Optimizer {
    /// Makes the rule from a rate and a decoupled weight decay.
    make: Arc<dyn Fn(f64, f64) -> Box<dyn Rule> + Send + Sync>,
    /// Whether it takes the weight decay itself. If not, that is added to the gradient before it.
    pub(super) is_decoupled: bool,
    /// The defaults that suit it.
    pub(super) lr: f64,
    pub(super) schedule: &'static str,
    pub(super) is_full_batch: bool,
    /// The second-order solver that takes the rule's place, if this names one.
    #[doc(hidden)]
    pub solver: Option<Solver>,
}

/// Reads a rule's arguments, with the defaults of `$base`, and gives the rule for any rate.
macro_rules! rule {
    ($args:ident, $base:expr $(, $field:ident: $read:expr)*) => {{
        let mut rule = $base;
        $(rule.$field = $args.get(stringify!($field), rule.$field, $read)?;)*
        Template(rule.lr, move |lr| {
            let mut rule = rule;
            rule.lr = lr;
            rule
        })
    }};
}

impl Named for Optimizer {
    const WHAT: &str = "optimizer";
    #[rustfmt::skip]
    const NAMES: &[Entry<Self>] = &[
        ("sgd", |a| Ok(rule!(a, Sgd::new(0.05), momentum: below_one, dampening: share, nesterov: flag).l2())),
        ("momentum", |a| Ok(rule!(a, Sgd::momentum(0.02, 0.9), momentum: below_one, dampening: share).l2())),
        ("nesterov", |a| Ok(rule!(a, Sgd::nesterov(0.02, 0.9), momentum: below_one).l2())),
        ("adagrad", |a| Ok(rule!(a, AdaGrad::new(0.01), lr_decay: from_zero, initial_accumulator_value: from_zero, eps: positive).l2())),
        ("adadelta", |a| Ok(rule!(a, AdaDelta::new(1.0), rho: below_one, eps: positive).l2())),
        ("rmsprop", |a| Ok(rule!(a, RmsProp::new(1e-3), alpha: below_one, eps: positive, momentum: below_one, centered: flag).l2())),
        ("adam", |a| Ok(rule!(a, Adam::new(1e-3), beta1: below_one, beta2: below_one, eps: positive, amsgrad: flag).l2())),
        ("adamw", |a| Ok(rule!(a, Adam::new(1e-3), beta1: below_one, beta2: below_one, eps: positive, amsgrad: flag).decoupled())),
        ("adamax", |a| Ok(rule!(a, AdaMax::new(2e-3), beta1: below_one, beta2: below_one, eps: positive).l2())),
        ("nadam", |a| Ok(rule!(a, Nadam::new(2e-3), beta1: below_one, beta2: below_one, eps: positive, momentum_decay: from_zero).l2())),
        ("rprop", |a| {
            let rule = rule!(a, Rprop::new(0.01), eta_minus: proper_share, eta_plus: positive, step_min: from_zero, step_max: positive);
            // It follows only the gradient's signs, which a minibatch gets wrong.
            Ok(Self { schedule: "constant", is_full_batch: true, ..rule.l2() })
        }),
        ("schedule-free", |a| {
            let Template(lr, rule) = rule!(a, ScheduleFree::new(2.5e-3), beta1: proper_share, beta2: below_one, eps: positive);
            let make = move |lr, weight_decay| ScheduleFree { weight_decay, ..rule(lr) };
            Ok(Self { schedule: "constant", is_decoupled: true, ..Self::new(lr, make) })
        }),
        ("lbfgs", solver::lbfgs),
        ("newton", solver::newton),
        ("saddle-free", solver::saddle_free),
        ("hessian-free", solver::hessian_free),
        ("levenberg-marquardt", solver::levenberg_marquardt),
    ];
}

/// A default rate, and a rule for any rate.
struct Template<F>(f64, F);

impl<R: Rule + 'static, F: Fn(f64) -> R + Send + Sync + 'static> Template<F> {
    fn l2(self) -> Optimizer {
        Optimizer::new(self.0, move |lr, _| self.1(lr))
    }

    fn decoupled(self) -> Optimizer {
        let make =
            move |lr, decay: f64| (decay > 0.0).then(|| decoupled_decay(decay)).then(self.1(lr));
        Optimizer { is_decoupled: true, ..Optimizer::new(self.0, make) }
    }
}

impl Optimizer {
    pub(super) fn new<R: Rule + 'static>(
        lr: f64,
        make: impl Fn(f64, f64) -> R + Send + Sync + 'static,
    ) -> Self {
        let make = Arc::new(move |lr, decay| Box::new(make(lr, decay)) as Box<dyn Rule>);
        let schedule = "linear(final=0.01)";
        Self { make, is_decoupled: false, lr, schedule, is_full_batch: false, solver: None }
    }
}

/// A limit on the gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Clip {
    /// There is none.
    None,
    /// On its Euclidean norm.
    Norm(f64),
    /// On each element.
    Value(f64),
}

impl Named for Clip {
    const WHAT: &str = "clipping";
    const NAMES: &[Entry<Self>] = &[
        ("norm", |args| args.get("limit", 1.0, positive).map(Self::Norm)),
        ("value", |args| args.get("limit", 1.0, positive).map(Self::Value)),
        ("none", |_| Ok(Self::None)),
    ];

    fn literal(text: &str) -> Option<Result<Self, String>> {
        is_numeric(text).then(|| positive(text).map(Self::Norm))
    }
}

/// The decay of the weights' moving average, if one is kept.
#[derive(Clone, Copy, Debug)]
pub struct Average(pub Option<f64>);

impl Named for Average {
    const WHAT: &str = "average";
    const NAMES: &[Entry<Self>] = &[("none", |_| Ok(Self(None)))];

    fn literal(text: &str) -> Option<Result<Self, String>> {
        is_numeric(text).then(|| share(text).map(|decay| Self(Some(decay))))
    }
}

impl Settings {
    /// The chain of `clip`, `weight_decay`, `optimizer` at `lr`, and `average`. A part that is not
    /// set is left out, and the optimiser is Adam if none is named.
    #[doc(hidden)]
    pub fn rule(&self) -> Box<dyn Rule> {
        let adam = Some("adam".parse().expect("it is in the table"));
        let optimizer: &Optimizer = self.optimizer.as_ref().unwrap_or(chosen(&adam));
        let clip: Option<Box<dyn Rule>> = match self.clip.as_deref() {
            Some(&Clip::Norm(limit)) => Some(Box::new(clip_norm(limit))),
            Some(&Clip::Value(limit)) => Some(Box::new(clip_value(limit))),
            Some(Clip::None) | None => None,
        };
        let (lr, decay) = (self.lr.unwrap_or(optimizer.lr), self.weight_decay.unwrap_or(0.0));
        let l2 = (decay > 0.0 && !optimizer.is_decoupled).then(|| l2_decay(decay));
        let averaging = self.average.as_ref().and_then(|it| it.0).map(average);
        Box::new(clip.then(l2).then((optimizer.make)(lr, decay)).then(averaging))
    }
}
