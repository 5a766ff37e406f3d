//! One machine's objective, in a form that covers classification and regression.
//!
//! A row costs nothing while its decision value `f` lies in an interval, and its slack is the signed
//! distance from `f` to that. With the L2 penalty, `w = Σ βᵢ xᵢ` and the dual is
//!
//! ```text
//! Σ βᵢ × (lowᵢ if βᵢ > 0, else highᵢ) - ½|w|²,   less Σ βᵢ² / 4Cᵢ if squared, else with |βᵢ| ≤ Cᵢ
//! ```

use super::descent::Descent;
use super::rows::{Rows, dense_dot};
use super::{LinearSvm, Machine, Penalty, lasso, newton};
use crate::crew::Crew;
use crate::{Certificate, Result, Stop};

/// Coordinate descent on a squared loss hands over to Newton's method after this many passes' work.
const PATIENCE: f64 = 40.0;

/// The decision values that cost a row nothing, and its C.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub low: f64,
    pub high: f64,
    pub cost: f64,
}

impl Target {
    #[inline(always)]
    pub fn slack(&self, decision: f64) -> f64 {
        let (short, over) = (self.low - decision, self.high - decision);
        (if short > 0.0 { short } else { 0.0 }) + (if over < 0.0 { over } else { 0.0 })
    }

    /// The coefficient that a squared loss has at its optimum, if this is the decision value there.
    #[inline(always)]
    pub fn pull(&self, decision: f64) -> f64 {
        2.0 * self.cost * self.slack(decision)
    }

    /// This row's term of the dual.
    pub fn reward(&self, beta: f64, squared: bool) -> f64 {
        if beta == 0.0 {
            return 0.0;
        }
        let end = if beta > 0.0 { self.low } else { self.high };
        beta * (end - if squared { beta / (4.0 * self.cost) } else { 0.0 })
    }

    /// How fast the dual would rise if `beta` moved the best way it can; negative if it would fall.
    #[inline(always)]
    pub fn urge(&self, beta: f64, decision: f64, squared: bool) -> f64 {
        let (cap, held) = match squared {
            true => (f64::INFINITY, decision + beta / (2.0 * self.cost)),
            false => (self.cost, decision),
        };
        let rising = if beta < 0.0 { self.high } else { self.low } - held;
        let falling = held - if beta > 0.0 { self.low } else { self.high };
        let allowed = |urge, allowed| if allowed { urge } else { f64::NEG_INFINITY };
        allowed(rising, beta < cap).max(allowed(falling, beta > -cap))
    }
}

pub(super) struct Objective<'a> {
    pub svm: &'a LinearSvm,
    pub rows: &'a Rows<'a>,
    pub targets: Vec<Target>,
}

impl Objective<'_> {
    pub fn solve(&self, crew: &mut Crew, start: Option<Vec<f64>>) -> Result<Machine> {
        let (squared, zeros) = (self.svm.loss.is_squared(), || vec![0.0; self.rows.width()]);
        if self.svm.penalty == Penalty::L1 {
            return lasso::solve(crew, self, start.unwrap_or_else(zeros));
        }
        if squared && self.rows.len() >= self.rows.width() {
            return newton::solve(crew, self, start.unwrap_or_else(zeros), 0);
        }
        let mut descent = Descent::new(self);
        let stop = descent.run(crew, if squared { PATIENCE } else { f64::INFINITY })?;
        let Some(stop) = stop else {
            return newton::solve(crew, self, start.unwrap_or(descent.w), descent.iterations);
        };
        let certificate = Certificate { stop, ..descent.certify(crew) };
        Ok((descent.w, certificate))
    }

    /// `Σ Cᵢ lossᵢ`.
    pub fn losses(&self, decisions: &[f64]) -> f64 {
        let squared = self.svm.loss.is_squared();
        let loss = |slack: f64| if squared { slack * slack } else { slack.abs() };
        self.targets
            .iter()
            .zip(decisions)
            .map(|(target, &f)| target.cost * loss(target.slack(f)))
            .sum()
    }

    /// The rows that have a loss.
    pub fn losers(&self, decisions: &[f64]) -> Vec<u32> {
        let (mut rows, mut count) = (vec![0; decisions.len()], 0);
        for (row, (target, &f)) in (0..).zip(self.targets.iter().zip(decisions)) {
            rows[count] = row;
            count += usize::from(target.pull(f) != 0.0);
        }
        rows.truncate(count);
        rows
    }

    /// liblinear's factor on a primal solver's tolerance: the share of the smaller class.
    pub fn balance(&self) -> f64 {
        let count = |keep: fn(&&Target) -> bool| self.targets.iter().filter(keep).count();
        let fewer =
            count(|target| target.low.is_finite()).min(count(|target| target.high.is_finite()));
        fewer.max(1) as f64 / self.targets.len() as f64
    }

    /// A certificate with the objectives and settings filled in.
    pub fn certificate(&self, w: &[f64], primal: f64, gap: f64) -> Certificate {
        let (margin, c, epsilon) = (dense_dot(w, w).sqrt().recip(), self.svm.c, self.svm.epsilon);
        Certificate {
            primal,
            dual: primal - gap,
            gap,
            margin,
            c,
            epsilon,
            stop: Stop::Converged,
            ..Default::default()
        }
    }
}
