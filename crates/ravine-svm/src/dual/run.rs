//! One problem from its start to its certificate.
//!
//! The solver works on `f32` kernel values where the data allow. If their rounding could have
//! reached a tenth of the tolerance, the residuals that it could matter to are computed again in
//! `f64`, and the solver ends in `f64`.

use super::engine::{Engine, Tiled};
use super::solver::Solver;
use super::variable::level;
use super::{Solution, Variable};
use crate::crew::Crew;
use crate::gram::{Gram, ROUNDING, Space};
use crate::{Certificate, Error, Formulation, Result, Stop, Svm};

/// Classes whose squared distance is under this share of the kernel's range are said to overlap.
const OVERLAP: f64 = 1e-10;
/// A nu-SVC may always take this many steps to resolve a thin margin.
const LEAST_STEPS: u64 = 200_000;

pub(super) struct Run<'a, 's> {
    svm: &'a Svm,
    space: &'a Space<'s>,
    solver: Solver<'a>,
    rows: usize,
    /// The error of a kernel value, while those are in `f32`.
    error: Option<f64>,
}

impl<'a, 's> Run<'a, 's> {
    pub fn new(
        crew: &mut Crew,
        svm: &'a Svm,
        space: &'a Space<'s>,
        variables: Vec<Variable>,
        rows: &[u32],
    ) -> Result<Self> {
        let len = variables.len();
        let engine: Box<dyn Engine> = match space.single() {
            Some(points) => {
                let gram = Gram::new(space.kernel, points, crew.seats);
                Box::new(Tiled::new(gram, len, svm.cache_bytes / crew.rivals))
            }
            None => double(crew, svm, space, len),
        };
        let error = space.single().map(|points| {
            let norms = rows.iter().map(|&row| points.norms[row as usize]);
            ROUNDING * space.kernel.sensitivity(norms.sum::<f64>() / rows.len() as f64)
        });
        let points = variables.iter().map(|variable| rows[variable.origin as usize]).collect();
        let epsilon = if svm.formulation == Formulation::EpsilonSvr { svm.epsilon } else { 0.0 };
        let mut solver = Solver::new(engine, variables, points, epsilon);
        solver.shrinking = svm.shrinking;
        solver.max_iterations = svm.max_iterations.unwrap_or((2000 * len as u64).max(10_000_000));
        solver.refresh(crew)?;
        Ok(Self { svm, space, solver, rows: rows.len(), error })
    }

    /// Scales a warm start until it meets a bound, unless it is feasible and better as it is.
    pub fn stretch(&mut self) {
        let room = |v: &Variable| if v.beta > 0.0 { v.high / v.beta } else { v.low / v.beta };
        let moved = self.solver.variables.iter().filter(|variable| variable.beta != 0.0);
        let Some(most) = moved.map(room).reduce(f64::min) else { return };
        let (linear, quadratic) = self.terms();
        if most >= 1.0 && linear < (most + 1.0) / 2.0 * quadratic {
            return;
        }
        self.solver.travel *= most * most;
        for (variable, residual) in self.solver.variables.iter_mut().zip(&mut self.solver.residuals)
        {
            *residual = variable.target - most * (variable.target - *residual);
            let end = if variable.beta > 0.0 { variable.high } else { variable.low };
            let reaches = variable.beta != 0.0 && room(variable) <= most * (1.0 + 1e-12);
            variable.beta = if reaches { end } else { most * variable.beta };
        }
    }

    pub fn find_optimum(mut self, crew: &mut Crew) -> Result<Solution> {
        self.settle(crew, self.svm.tolerance)?;
        let (violation, levels) = self.levels();
        let (intercept, epsilon, c) = match self.svm.formulation {
            Formulation::NuSvr => {
                (levels[0].midpoint(levels[1]), (levels[0] - levels[1]) / 2.0, self.svm.c)
            }
            Formulation::OneClass => (levels[0], 0.0, 1.0),
            _ => (levels[0], self.solver.epsilon, self.svm.c),
        };
        Ok(self.certify(
            levels,
            intercept,
            Certificate { violation, c, epsilon, ..Default::default() },
        ))
    }

    /// Solves a problem whose margin `r` is an unknown, and divides by it to get a C-SVC's solution.
    /// The tolerance holds after that division too.
    pub fn find_margin(mut self, crew: &mut Crew, signs: &[f64]) -> Result<Solution> {
        let range = self.solver.residuals.iter().fold(0.0, |most: f64, r| most.max(r.abs()));
        let mass: f64 = self.solver.variables.iter().map(|variable| variable.beta.abs()).sum();
        let largest_unit =
            if self.svm.formulation == Formulation::NuSvc { 1.0 } else { f64::INFINITY };
        let (r, middle) = loop {
            self.check_finite()?;
            let (violation, [first, second]) = self.levels();
            let (r, mean) = ((second - first) / 2.0, self.terms().1 / mass);
            let (goal, halt) = (self.svm.tolerance * (r / 2.0).min(largest_unit), self.solver.halt);
            let imposed = halt == Some(Stop::Monitor) || self.svm.max_iterations.is_some();
            if mean <= OVERLAP * range
                || r <= 0.0 && (violation == 0.0 || halt.is_some() && !imposed)
            {
                return Err(Error::NotSeparable);
            }
            if violation <= goal || halt.is_some() {
                break (if r > 0.0 { r } else { mean }, first.midpoint(second));
            }
            // Here libsvm would stop. If there is no margin, what is left would never be reached.
            if self.svm.formulation == Formulation::NuSvc && violation <= self.svm.tolerance {
                let limit = self.solver.iterations.saturating_mul(10).max(LEAST_STEPS);
                self.solver.max_iterations = self.solver.max_iterations.min(limit);
            }
            self.settle(crew, (0.9 * goal).max(violation / 100.0))?;
        };
        for (v, residual) in self.solver.variables.iter_mut().zip(&mut self.solver.residuals) {
            let (target, [beta, low, high]) =
                (signs[v.origin as usize], [v.beta, v.low, v.high].map(|x| x / r));
            (*v, *residual) =
                (Variable { beta, low, high, target, group: 0, ..*v }, target + *residual / r);
        }
        let c = if self.svm.formulation == Formulation::NuSvc { 1.0 / r } else { self.svm.c };
        let known = Certificate { violation: self.levels().0, c, ..Default::default() };
        Ok(self.certify([middle / r; 2], middle / r, known))
    }

    /// Brings the violation within `goal`, rounding errors included.
    fn settle(&mut self, crew: &mut Crew, goal: f64) -> Result<()> {
        if self.noise() > 30.0 * goal {
            self.promote(crew);
            self.solver.refresh(crew)?;
        }
        self.solver.solve(crew, if self.error.is_some() { 0.9 * goal } else { goal })?;
        let (noise, stalled) = (self.noise(), self.solver.halt == Some(Stop::Stalled));
        if self.error.is_some() && (stalled || self.solver.halt.is_none() && noise > goal / 10.0) {
            self.promote(crew);
            // A margin's goal tightens later, so no residual may keep its error.
            if self.svm.finds_margin() {
                self.solver.refresh(crew)?;
            } else {
                self.solver.refresh_doubtful(crew, 8.0 * noise)?;
            }
            self.solver.halt = None;
            self.solver.solve(crew, goal)?;
        }
        self.check_finite()
    }

    /// About the most that `f32` has put a residual out by.
    fn noise(&self) -> f64 {
        let total: f64 = self.solver.variables.iter().map(|variable| variable.beta).sum();
        self.error.map_or(0.0, |error| error * (self.solver.travel.sqrt() + total.abs()))
    }

    fn promote(&mut self, crew: &Crew) {
        self.solver.engine = double(crew, self.svm, self.space, self.solver.variables.len());
        self.error = None;
    }

    fn check_finite(&self) -> Result<()> {
        let finite = self.solver.residuals.iter().all(|residual| residual.is_finite());
        if finite { Ok(()) } else { Err(self.space.kernel.overflow(&self.space.x)) }
    }

    fn state(&self) -> impl Iterator<Item = (&Variable, &f64)> {
        self.solver.variables.iter().zip(&self.solver.residuals)
    }

    /// The violation, and each group's multiplier.
    fn levels(&self) -> (f64, [f64; 2]) {
        let [first, second] = [0, 1].map(|group| {
            level(self.state().filter(|(variable, _)| variable.group == group), self.solver.epsilon)
        });
        (first.0.violation().max(second.0.violation()), [first.1, second.1])
    }

    /// `tᵀβ - ε|β|₁` and `βᵀKβ`.
    fn terms(&self) -> (f64, f64) {
        self.state().fold((0.0, 0.0), |(linear, quadratic), (v, residual)| {
            let reward = v.target * v.beta - self.solver.epsilon * v.beta.abs();
            (linear + reward, quadratic + v.beta * (v.target - residual))
        })
    }

    /// Each variable adds to the gap what it could still gain if the multipliers were right.
    fn certify(&self, levels: [f64; 2], intercept: f64, known: Certificate) -> Solution {
        let (mut betas, mut decisions) = (vec![0.0; self.rows], vec![0.0; self.rows]);
        let (mut bounds, epsilon) = (vec![0.0; self.rows], self.solver.epsilon);
        let (mut gap, mut shortfall) = (0.0, 0.0_f64);
        for (v, residual) in self.state() {
            let (row, error) = (v.origin as usize, residual - levels[usize::from(v.group)]);
            betas[row] += v.beta;
            (decisions[row], bounds[row]) = (v.target - residual + intercept, v.high.max(-v.low));
            let (excess, end) = (error.abs() - epsilon, if error > 0.0 { v.high } else { -v.low });
            if excess > 0.0 && end > 0.0 {
                gap += excess * if end.is_finite() { end } else { v.beta.abs() };
                shortfall = shortfall.max(excess);
            }
            gap -= error * v.beta - epsilon * v.beta.abs();
        }
        let (linear, quadratic) = self.terms();
        let dual = linear - quadratic / 2.0;
        if self.svm.formulation == Formulation::CSvc && self.svm.c.is_infinite() {
            // The machine is feasible once it is scaled to put every row outside the margin.
            gap = quadratic / 2.0 / (1.0 - shortfall).max(0.0).powi(2) - dual;
        }
        let support = betas.iter().zip(&bounds).filter(|(beta, _)| **beta != 0.0);
        let bound = support.clone().filter(|(beta, bound)| beta.abs() >= **bound).count();
        let met = known.violation <= self.svm.tolerance;
        let certificate = Certificate {
            primal: dual + gap,
            dual,
            gap,
            margin: quadratic.max(0.0).sqrt().recip(),
            free: support.count() - bound,
            bound,
            iterations: self.solver.iterations,
            stop: if met { Stop::Converged } else { self.solver.halt.unwrap_or(Stop::Stalled) },
            ..known
        };
        Solution { betas, decisions, intercept, certificate }
    }
}

fn double<'a>(crew: &Crew, svm: &Svm, space: &'a Space, len: usize) -> Box<dyn Engine + 'a> {
    let gram = Gram::new(space.kernel, space.double(), crew.seats);
    Box::new(Tiled::new(gram, len, svm.cache_bytes / crew.rivals))
}
