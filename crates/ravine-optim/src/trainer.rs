//! One step of training: the gradient, a check of its norm, and the update.
//!
//! These are two plans. The update then does not depend on the size of the batch, a bad gradient
//! can be dropped before it touches anything, and rates are computed in double precision.

use std::cell::RefCell;

use ravine_graph::{
    Graph, Param, Params, Ranks, Role, Runner, Tensor, Values, default_threads, gradients, trace,
};

use crate::constraint::{self, Projector};
use crate::update::Scalar;
use crate::{Batch, Batched, Error, Now, Progress, Result, Rule, Runners, Schedule, Update};

/// Lowers a loss by an update rule. After the first step at each batch size, a step allocates
/// nothing.
pub struct Trainer<'a> {
    loss: Loss<'a>,
    rule: Box<dyn Rule + 'a>,
    schedule: Schedule,
    threads: usize,
    ranks: &'a dyn Ranks,
    pub(crate) progress: Progress,
    /// Made by the first step, which is when the parameters are known.
    plans: Option<Plans>,
}

type Loss<'a> = Box<dyn Fn(&[Tensor]) -> Tensor + 'a>;

struct Plans {
    gradient: Runners,
    /// The update, which is compiled beside the first gradient.
    update: Graph,
    updater: Option<Runner>,
    /// One array for each trained parameter, in order.
    gradients: Params,
    states: Params,
    /// What the loss itself may assign, such as batch statistics, as it was before the step.
    earlier: Vec<(Param, Values)>,
    scalars: Vec<Scalar>,
    projector: Projector,
    /// Each parameter whose result is one of the states.
    results: Vec<(Param, Param)>,
}

/// What one step found.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The loss of the batch, before the update.
    pub loss: f64,
    /// The Euclidean norm of the gradient, before any clipping.
    pub gradient_norm: f64,
    /// The learning rate.
    pub rate: f64,
}

/// All that a [`Trainer`] needs, beside the parameters, to go on as if it had never stopped.
#[derive(Clone, Debug, PartialEq)]
pub struct State {
    /// The rules' arrays, each named after its parameter.
    pub arrays: Params,
    /// The counts.
    pub progress: Progress,
}

impl Step {
    /// Whether the update was skipped, because the loss or the gradient was not finite.
    pub fn skipped(&self) -> bool {
        !(self.loss.is_finite() && self.gradient_norm.is_finite())
    }
}

impl<'a> Trainer<'a> {
    /// A trainer at a constant rate, on the default number of threads. `loss` maps the arrays of a
    /// batch to one number.
    pub fn new<Args>(loss: impl Batched<Args> + 'a, rule: impl Rule + 'a) -> Self {
        Self {
            loss: Box::new(move |batch| loss.call(batch)),
            rule: Box::new(rule),
            schedule: Schedule::constant(),
            threads: default_threads(),
            ranks: &(),
            progress: Progress::default(),
            plans: None,
        }
    }

    /// Changes the rate from step to step.
    pub fn with_schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// Uses at most this many threads, which changes no result. Call it before the first step.
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Shares each batch between ranks, which must all bring the same weights and batches. Their
    /// steps then equal one process's to rounding, provided that the loss is a mean over rows.
    pub fn with_ranks(self, ranks: &'a dyn Ranks) -> Self {
        Self { ranks, ..self }
    }

    /// Multiplies every later rate by `factor`.
    pub fn scale_rate(&mut self, factor: f64) {
        self.progress.rate_factor *= factor;
    }

    /// The counts so far.
    pub fn progress(&self) -> &Progress {
        &self.progress
    }

    /// Updates the parameters from one batch.
    ///
    /// If the loss or the gradient is not finite, weights and state stay as they are and the step
    /// is counted as skipped. Many such steps in a row are [`Error::Diverged`].
    pub fn step(&mut self, params: &mut Params, batch: Batch) -> Result<Step> {
        self.prepare(params)?;
        let Self { loss, ranks, progress, plans: Some(plans), .. } = self else {
            unreachable!("the plans were just prepared")
        };
        let runner = plans.gradient.load_share(*ranks, batch, |batch| {
            let loss = loss(batch).part_of_mean();
            let trained: Vec<Tensor> = params.trained().map(Param::tensor).collect();
            let mut sums =
                Tensor::sum_over_ranks(&[gradients(loss, &trained), vec![loss]].concat());
            let loss = sums.remove(trained.len());
            let allowed = |(param, gradient)| constraint::allowed(params, param, gradient);
            let allowed = params.trained().zip(sums).map(allowed);
            let stored = plans.gradients.iter().zip(allowed);
            let squares = stored.map(|(store, gradient)| store.assign(gradient).square().sum());
            vec![loss, squares.fold(0.0.into(), |sum: Tensor, square| sum + square)]
        })?;
        runner.set_key(params.seed(), progress.steps);
        plans.earlier.iter_mut().for_each(|(param, values)| values.copy_from(&params[*param]));
        runner.run_among(*ranks, &[], &mut [params, &mut plans.gradients])?;

        let (loss, square) = (runner.output(0).get(0), runner.output(1).get(0));
        let gradient_norm = if square.is_finite() {
            square.sqrt()
        } else {
            norm_without_overflow(&plans.gradients)
        };
        let updates = progress.steps - progress.skipped;
        let base = self.rule.rate().unwrap_or(0.0) * progress.rate_factor;
        let step = Step { loss, gradient_norm, rate: base * self.schedule.at(updates) };
        if step.skipped() {
            plans.earlier.iter().for_each(|(param, values)| params[*param].copy_from(values));
        } else {
            let now = Now { t: (updates + 1) as f64, rate: step.rate, gradient_norm };
            let compile = || Runner::new(plans.update.compile_beside(runner.plan()));
            let updater = plans.updater.get_or_insert_with(compile);
            for (index, scalar) in plans.scalars.iter().enumerate() {
                updater.input(index).assign([scalar(now, &mut progress.running[index])]);
            }
            updater.run(&[&plans.gradients], &mut [params, &mut plans.states])?;
            plans.projector.project(params);
        }
        progress.count(step)?;
        Ok(step)
    }

    /// The parameters that a model should use: their average if the rule keeps one, else a copy.
    pub fn result(&self, params: &Params) -> Params {
        let mut result = params.clone();
        if let Some(Plans { results, states, .. }) = &self.plans {
            results.iter().for_each(|&(param, state)| result[param].copy_from(&states[state]));
            if !results.is_empty() {
                // An average of orthogonal matrices is not one.
                Projector::new(params).expect("it was made before").project(&mut result);
            }
        }
        result
    }

    /// A copy of the state, for a checkpoint.
    pub fn state(&mut self, params: &Params) -> Result<State> {
        let arrays = self.prepare(params)?.states.clone();
        Ok(State { arrays, progress: self.progress.clone() })
    }

    /// Goes on from the state of a trainer that had the same rule and parameters.
    pub fn restore(&mut self, params: &Params, state: &State) -> Result<()> {
        let Plans { states, scalars, .. } = self.prepare(params)?;
        let saved = |own: Param| {
            let saved = state.arrays.find(states.name(own))?;
            (saved.shape() == own.shape()).then_some((own, saved))
        };
        let pairs: Vec<_> = states.iter().map_while(saved).collect();
        let counts = [states.iter().len(), state.arrays.iter().len()];
        if counts != [pairs.len(); 2] || !state.progress.is_sound(scalars.len()) {
            return Err(Error::input("the saved state is not that of this rule and these weights"));
        }
        pairs.into_iter().for_each(|(own, saved)| states[own].copy_from(&state.arrays[saved]));
        self.progress = state.progress.clone();
        Ok(())
    }

    fn prepare(&mut self, params: &Params) -> Result<&mut Plans> {
        if self.plans.is_none() {
            let (plans, running) = Plans::new(params, &*self.rule, self.threads)?;
            (self.plans, self.progress.running) = (Some(plans), running);
        }
        Ok(self.plans.as_mut().expect("they were just made"))
    }
}

impl Plans {
    /// Also returns what each scalar remembers at first.
    fn new(params: &Params, rule: &dyn Rule, threads: usize) -> Result<(Self, Vec<f64>)> {
        if !rule.rate().is_some_and(|rate| rate.is_finite() && rate > 0.0) {
            return Err(Error::input("the chain needs a rule with a positive learning rate"));
        }
        let dtype = params.dtype();
        let mut gradients = Params::new(dtype, 0);
        for param in params.trained() {
            gradients.add(params.name(param), param.shape(), Role::State);
        }

        let states = RefCell::new(Params::new(dtype, 0));
        let (mut scalars, mut results) = (Vec::new(), Vec::new());
        let update = trace(|| {
            let mut update = Update::new(params, gradients.iter().map(Param::tensor), &states);
            rule.apply(&mut update);
            for weight in update.weights {
                weight.param.assign(constraint::stepped(params, weight.param, weight.value));
                results.extend(weight.result.map(|(state, _)| (weight.param, state)));
            }
            scalars = update.scalars;
            Vec::new()
        })?;
        let projector = Projector::new(params)?;
        let untrained = params.iter().filter(|&param| params.role(param) == Role::State);
        let earlier = untrained.map(|param| (param, params[param].clone())).collect();
        let (scalars, running) = scalars.into_iter().unzip();
        let (gradient, states) = (Runners::new(dtype, threads), states.into_inner());
        Ok((
            Self {
                gradient,
                update,
                updater: None,
                gradients,
                states,
                earlier,
                scalars,
                projector,
                results,
            },
            running,
        ))
    }
}

/// The norm of a gradient whose squares overflow. It is not finite only if the gradient is not.
fn norm_without_overflow(gradients: &Params) -> f64 {
    gradients.iter().flat_map(|gradient| gradients[gradient].iter()).fold(0.0, f64::hypot)
}
