//! Coordinate descent on the dual, with shrinking (Hsieh, Chang, Lin, Keerthi and Sundararajan,
//! "A dual coordinate descent method for large-scale linear SVM", 2008).
//!
//! A pass visits the active rows in a new random order, and moves each `βᵢ` to its best value.

use rand::seq::SliceRandom;

use super::objective::Objective;
use super::rows::dense_dot;
use crate::crew::Crew;
use crate::data::generator;
use crate::{Certificate, Result, Stop};

/// An unsquared loss has its gap measured after this many passes' work.
const CHECK: f64 = 10.0;
/// A squared loss steps this many times as far as is best, which saves about a third of the passes.
const RELAXATION: f64 = 1.5;

/// Goes past the best coefficient, unless that would cross the kink at zero.
#[inline(always)]
fn overshoot(beta: f64, best: f64) -> f64 {
    let beyond = beta + RELAXATION * (best - beta);
    if beyond * best > 0.0 { beyond } else { best }
}

pub(super) struct Descent<'a> {
    objective: &'a Objective<'a>,
    pub w: Vec<f64>,
    betas: Vec<f64>,
    pub iterations: u64,
}

impl<'a> Descent<'a> {
    pub fn new(objective: &'a Objective<'a>) -> Self {
        let (w, betas) = (vec![0.0; objective.rows.width()], vec![0.0; objective.rows.len()]);
        Self { objective, w, betas, iterations: 0 }
    }

    /// Says why it ended, unless that was for doing the work of `patience` passes.
    pub fn run(&mut self, crew: &mut Crew, patience: f64) -> Result<Option<Stop>> {
        let Objective { svm, targets, .. } = self.objective;
        let all: Vec<_> =
            (0..targets.len() as u32).filter(|&row| targets[row as usize].cost > 0.0).collect();
        let (mut active, mut random) = (all.clone(), generator(svm.seed));
        let (mut violation, mut passes, mut checked) = (f64::INFINITY, 0.0, 0.0);
        // liblinear bounds the spread of the gradients, which is up to twice the violation.
        let goal = svm.tolerance / 4.0;
        while passes < patience {
            if let Some(stop) = svm.halt(crew, self.iterations, passes, violation)? {
                return Ok(Some(stop));
            }
            let whole = active.len() == all.len();
            // Small problems get more passes, as those cost next to nothing.
            passes += (active.len() + 1) as f64
                / all.len().max(if patience.is_finite() { 1 } else { 20_000 }) as f64;
            active.shuffle(&mut random);
            violation = self.pass(&mut active, violation);
            self.iterations += 1;
            if violation <= goal && whole {
                return Ok(Some(Stop::Converged));
            }
            let due = !svm.loss.is_squared() && passes >= checked + CHECK;
            if due {
                checked = passes;
                let Certificate { gap, primal, .. } = self.certify(crew);
                if gap <= svm.tolerance * primal {
                    return Ok(Some(Stop::Converged));
                }
            }
            if violation <= goal || due {
                active.clone_from(&all);
                violation = violation.max(goal);
            }
        }
        Ok(None)
    }

    /// Drops the rows held at a bound by more than the `last` violation, and returns this pass's.
    fn pass(&mut self, active: &mut Vec<u32>, last: f64) -> f64 {
        let Objective { svm, rows, targets } = self.objective;
        let (squared, mut violation) = (svm.loss.is_squared(), 0.0_f64);
        active.retain(|&row| {
            let row = row as usize;
            let (target, beta, decision) = (targets[row], self.betas[row], rows.dot(row, &self.w));
            let urge = target.urge(beta, decision, squared);
            if urge > 1e-12 {
                violation = violation.max(urge);
                // The row's slack without its own share of `w` is what it must make up.
                let slack = target.slack(decision - beta * rows.norms[row]);
                self.betas[row] = match squared {
                    true => overshoot(beta, slack / (rows.norms[row] + 0.5 / target.cost)),
                    false => (slack / rows.norms[row].max(1e-300)).clamp(-target.cost, target.cost),
                };
                rows.add(row, self.betas[row] - beta, &mut self.w);
            }
            urge >= -last
        });
        violation
    }

    pub fn certify(&self, crew: &mut Crew) -> Certificate {
        let Objective { svm, rows, targets } = self.objective;
        let (decisions, squared) = (rows.product(crew, &self.w), svm.loss.is_squared());
        let (mut rewards, mut violation, mut support, mut bound) = (0.0, 0.0_f64, 0, 0);
        for ((target, &beta), &decision) in targets.iter().zip(&self.betas).zip(&decisions) {
            if target.cost > 0.0 {
                rewards += target.reward(beta, squared);
                violation = violation.max(target.urge(beta, decision, squared));
                support += usize::from(beta != 0.0);
                bound += usize::from(!squared && beta.abs() == target.cost);
            }
        }
        let penalty = dense_dot(&self.w, &self.w) / 2.0;
        let primal = penalty + self.objective.losses(&decisions);
        let known = self.objective.certificate(&self.w, primal, primal - (rewards - penalty));
        Certificate {
            violation,
            free: support - bound,
            bound,
            iterations: self.iterations,
            ..known
        }
    }
}
