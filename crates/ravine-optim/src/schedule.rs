//! Learning rates that change with the step.

use std::f64::consts::PI;
use std::sync::Arc;

/// The share of a rule's learning rate that is used after `k` updates.
///
/// To cut the rate when progress stalls, see [`Patience`](crate::Patience) and
/// [`Trainer::scale_rate`](crate::Trainer::scale_rate).
///
/// ```
/// use ravine_optim::Schedule;
///
/// let schedule = Schedule::linear(0.5, 8).after_warmup(4);
/// assert_eq!([0, 3, 4, 6, 8, 100].map(|k| schedule.at(k)), [0.25, 1.0, 1.0, 0.75, 0.5, 0.5]);
/// ```
#[derive(Clone)]
pub struct Schedule(
    /// A function of `k`, and of the update at which any warm-up ended.
    Arc<dyn Fn(u64, u64) -> f64 + Send + Sync>,
);

impl Schedule {
    /// Any function of `k`. After a warm-up, `k` counts from its end.
    pub fn from_fn(share: impl Fn(u64) -> f64 + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |k, start| share(k - start)))
    }

    /// Always 1.
    pub fn constant() -> Self {
        Self::from_fn(|_| 1.0)
    }

    /// A straight line from 1 down to `last`, reached after `steps` updates in all and then kept.
    pub fn linear(last: f64, steps: u64) -> Self {
        Self::falling(last, steps, |done| 1.0 - done)
    }

    /// The same along half a cosine wave (Loshchilov and Hutter, 2017).
    pub fn cosine(last: f64, steps: u64) -> Self {
        Self::falling(last, steps, |done| 0.5 + 0.5 * (PI * done).cos())
    }

    /// Multiplies by `gamma` after every `step_size` updates.
    pub fn step(gamma: f64, step_size: u64) -> Self {
        Self::from_fn(move |k| gamma.powf((k / step_size.max(1)) as f64))
    }

    /// `1 / (1 + k / scale)^power`. With a power above ½ and at most 1 the rates have an infinite
    /// sum and their squares a finite one, as Robbins and Monro (1951) require for convergence.
    pub fn inverse(power: f64, scale: f64) -> Self {
        Self::from_fn(move |k| (1.0 + k as f64 / scale).powf(-power))
    }

    /// Rises in a straight line to 1 over the first `steps` updates, and then starts this schedule.
    pub fn after_warmup(self, steps: u64) -> Self {
        Self(Arc::new(move |k, start| match k - start {
            done if done < steps => (done + 1) as f64 / steps as f64,
            _ => self.0(k, start + steps),
        }))
    }

    /// The share after `k` updates.
    pub fn at(&self, k: u64) -> f64 {
        self.0(k, 0)
    }

    fn falling(last: f64, end: u64, height: fn(f64) -> f64) -> Self {
        Self(Arc::new(move |k, start| match k < end {
            true => last + (1.0 - last) * height((k - start) as f64 / (end - start) as f64),
            false => last,
        }))
    }
}
