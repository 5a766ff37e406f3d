//! The five formulations as variables of the dual problem, in libsvm's scaling (Chang and Lin,
//! "LIBSVM: a library for support vector machines", 2011). With row weights `w` that sum to `W`:
//!
//! | Formulation | `t` | `β` lies between | Sums |
//! |---|---|---|---|
//! | C-SVC | `y` | `0` and `y C w` | `0` |
//! | epsilon-SVR | `y` | `±C w` | `0` |
//! | one-class | `0` | `0` and `w` | `nu W` |
//! | nu-SVC | `0` | `0` and `y w` | `±nu W / 2`, by class |
//! | nu-SVR | `y` | `0` and `C w`; `-C w` and `0` | `±C nu W / 2`, by sign |
//! | hard margin | `0` | `0` and `y ∞` | `±1`, by class |
//!
//! The last finds the nearest points of the classes' convex hulls. Unlike a C-SVC with an infinite
//! C, it has a solution when the classes overlap: a distance of zero.

use super::Variable;
use super::run::Run;
use crate::crew::Crew;
use crate::error::ensure;
use crate::gram::Space;
use crate::{Certificate, Formulation, Result, Svm};

/// One machine's rows. Those of weight zero only get a decision value.
#[derive(Clone)]
pub(crate) struct Problem {
    pub rows: Vec<u32>,
    /// ±1 for a classifier.
    pub targets: Vec<f64>,
    pub weights: Vec<f64>,
}

/// A machine, with `betas` and `decisions` in the order of its problem's rows.
pub(crate) struct Solution {
    pub betas: Vec<f64>,
    pub decisions: Vec<f64>,
    pub intercept: f64,
    pub certificate: Certificate,
}

impl Problem {
    /// Solves it, from the coefficients in `start` where the formulation allows that.
    pub fn solve(
        &self,
        crew: &mut Crew,
        (svm, space): (&Svm, &Space),
        start: Option<&[f64]>,
    ) -> Result<Solution> {
        if let Some(constant) = self.constant(svm) {
            return Ok(constant);
        }
        let mut variables = self.variables(svm)?;
        let resumes = matches!(svm.formulation, Formulation::CSvc | Formulation::EpsilonSvr);
        let start = start.filter(|_| resumes && svm.c.is_finite());
        if let Some(start) = start {
            resume(&mut variables, start);
        }
        let mut run = Run::new(crew, svm, space, variables, &self.rows)?;
        if start.is_some() {
            run.stretch();
        }
        let solution = if svm.finds_margin() {
            run.find_margin(crew, &self.targets)?
        } else {
            run.find_optimum(crew)?
        };
        crew.watch.count_solved(1);
        Ok(solution)
    }

    /// The sum of the weights of the rows whose target has this sign.
    fn side(&self, sign: f64) -> f64 {
        let rows = self.targets.iter().zip(&self.weights);
        rows.filter(|(target, _)| **target == sign).map(|(_, weight)| weight).sum()
    }

    /// The machine for rows that hold nothing to learn, as a fold of a rare class may.
    fn constant(&self, svm: &Svm) -> Option<Solution> {
        let intercept = if svm.formulation.classifies() {
            let [first, second] = [1.0, -1.0].map(|sign| f64::from(self.side(sign) > 0.0));
            (first * second == 0.0).then_some(first - second)?
        } else {
            self.weights.iter().all(|&weight| weight == 0.0).then_some(0.0)?
        };
        let (betas, decisions) = (vec![0.0; self.rows.len()], vec![intercept; self.rows.len()]);
        let certificate = Certificate { margin: f64::INFINITY, ..Certificate::default() };
        Some(Solution { betas, decisions, intercept, certificate })
    }

    /// The variables, at a feasible point.
    fn variables(&self, svm: &Svm) -> Result<Vec<Variable>> {
        let each = |shape: &dyn Fn(f64, f64) -> (f64, [f64; 2], bool)| -> Vec<Variable> {
            let variable = |((&y, &weight), origin)| {
                let (target, ends, second) = shape(y, weight);
                let [a, b] = if weight > 0.0 { ends } else { [0.0; 2] };
                let (low, high, group) = (a.min(b), a.max(b), u8::from(second));
                Variable { beta: 0.0, low, high, target, group, origin, mark: 0 }
            };
            self.targets.iter().zip(&self.weights).zip(0..).map(variable).collect()
        };
        let (c, share) = (svm.c, svm.nu * self.weights.iter().sum::<f64>());
        let (mut variables, sum) = match svm.formulation {
            Formulation::CSvc if c.is_infinite() => {
                (each(&|y, _| (0.0, [0.0, y * c], y < 0.0)), 1.0)
            }
            Formulation::CSvc => (each(&|y, w| (y, [0.0, y * c * w], false)), 0.0),
            Formulation::EpsilonSvr => (each(&|y, w| (y, [-c * w, c * w], false)), 0.0),
            Formulation::OneClass => (each(&|_, w| (0.0, [0.0, w], false)), share),
            Formulation::NuSvc => {
                let most = 2.0 * self.side(1.0).min(self.side(-1.0)) * svm.nu / share;
                let feasible = svm.nu <= most * (1.0 + 1e-12);
                ensure!(
                    feasible,
                    "the specified nu is infeasible: two classes allow at most {most:.4}"
                );
                (each(&|y, w| (0.0, [0.0, y * w], y < 0.0)), share / 2.0)
            }
            Formulation::NuSvr => {
                let side = |sign: f64| each(&|y, w| (y, [0.0, sign * c * w], sign < 0.0));
                ([side(1.0), side(-1.0)].concat(), c * share / 2.0)
            }
        };
        let mut left = [sum, -sum];
        for variable in &mut variables {
            let left = &mut left[usize::from(variable.group)];
            // What only rounding has left over must not make a free variable.
            let wanted = if left.abs() > 1e-13 * sum { *left } else { 0.0 };
            let most = (wanted * (1.0 + 1e-11)).clamp(variable.low, variable.high);
            let is_bound = most == variable.low || most == variable.high;
            variable.beta = if is_bound { most } else { wanted };
            *left -= variable.beta;
        }
        Ok(variables)
    }
}

/// Takes the coefficients whose signs are allowed, and drops some until they sum to zero.
/// [`Run::stretch`] then brings them within their bounds.
fn resume(variables: &mut [Variable], start: &[f64]) {
    for (variable, &beta) in variables.iter_mut().zip(start) {
        let allowed = if beta > 0.0 { variable.high > 0.0 } else { variable.low < 0.0 };
        variable.beta = if allowed { beta } else { 0.0 };
    }
    let mut excess: f64 = variables.iter().map(|variable| variable.beta).sum();
    let rounding = 1e-13 * start.iter().map(|beta| beta.abs()).sum::<f64>();
    for variable in variables {
        if excess.abs() > rounding {
            let cut = excess.clamp(variable.beta.min(0.0), variable.beta.max(0.0));
            (variable.beta, excess) = (variable.beta - cut, excess - cut);
        }
    }
}
