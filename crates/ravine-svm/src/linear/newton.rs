//! Newton's method on a squared loss, with exact line searches (Keerthi and DeCoste, "A modified
//! finite Newton method for fast solution of large scale linear SVMs", 2005).
//!
//! The Hessian is `I + 2 Σ Cᵢ xᵢxᵢᵀ` over the rows that have a loss. A step solves with it by
//! Cholesky's method or by conjugate gradients, whichever looks cheaper. With the coefficients that
//! the slacks imply, the duality gap is half the squared gradient.

use super::Machine;
use super::objective::Objective;
use super::rows::{dense_add, dense_dot};
use crate::crew::Crew;
use crate::{Certificate, Result, Stop};

/// The most weights for which the Hessian is stored: 32 MiB.
const MAX_DIRECT: usize = 2048;
/// The conjugate gradient steps to expect, until more have been seen.
const USUAL_STEPS: usize = 30;
const MAX_STEPS: usize = 500;
/// The share of the Hessian's diagonal in the preconditioner.
const BLEND: f64 = 0.01;
/// Steps end with one that gains this share of the mean gain so far.
const LEVELLED: f64 = 0.3;

pub(super) fn solve(
    crew: &mut Crew,
    objective: &Objective,
    mut w: Vec<f64>,
    mut iterations: u64,
) -> Result<Machine> {
    let Objective { svm, rows, targets } = objective;
    let gradient = |crew: &mut Crew, w: &[f64], decisions: &[f64], losers: &[u32]| {
        let pull =
            |row: usize, sums: &mut [f64]| rows.add(row, -targets[row].pull(decisions[row]), sums);
        let mut gradient = rows.sum(crew, losers, rows.width(), pull);
        dense_add(w, 1.0, &mut gradient);
        gradient
    };
    let (mut decisions, mut goal) = (vec![0.0; rows.len()], None);
    if w.iter().any(|&weight| weight != 0.0) {
        let at_zero =
            gradient(crew, &vec![0.0; w.len()], &decisions, &objective.losers(&decisions));
        (goal, decisions) = (Some(dense_dot(&at_zero, &at_zero)), rows.product(crew, &w));
    }
    let mut system =
        System { objective, hessian: Vec::new(), summed: Vec::new(), steps: USUAL_STEPS };
    let (mut last, first) = (f64::INFINITY, iterations);
    loop {
        let losers = objective.losers(&decisions);
        let gradient = gradient(crew, &w, &decisions, &losers);
        let square = dense_dot(&gradient, &gradient);
        let primal = dense_dot(&w, &w) / 2.0 + objective.losses(&decisions);
        // The second test is liblinear's, so that no fit ends short of where that would.
        let small =
            square <= (svm.tolerance * objective.balance()).powi(2) * *goal.get_or_insert(square);
        let stop = match svm.halt(
            crew,
            iterations,
            4.0 * (iterations - first) as f64,
            square / 2.0 / primal,
        )? {
            _ if small && square / 2.0 <= svm.tolerance * primal => Some(Stop::Converged),
            _ if primal >= last || primal.is_nan() => Some(Stop::Stalled),
            halt => halt,
        };
        if let Some(stop) = stop {
            let violation = gradient.iter().fold(0.0, |most: f64, slope| most.max(slope.abs()));
            let known = objective.certificate(&w, primal, square / 2.0);
            return Ok((
                w,
                Certificate { violation, free: losers.len(), iterations, stop, ..known },
            ));
        }
        let direction = system.solve(crew, &losers, &gradient)?;
        let change = rows.product(crew, &direction);
        let step = line_search(objective, [&w, &direction], [&decisions, &change]);
        dense_add(&direction, step, &mut w);
        dense_add(&change, step, &mut decisions);
        (last, iterations) = (primal, iterations + 1);
    }
}

/// The root of the slope along the direction, which is piecewise linear and rises.
fn line_search(
    objective: &Objective,
    [w, direction]: [&[f64]; 2],
    [decisions, change]: [&[f64]; 2],
) -> f64 {
    let (along, length) = (dense_dot(w, direction), dense_dot(direction, direction));
    let (mut step, mut low, mut high) = (1.0, 0.0, f64::INFINITY);
    for _ in 0..50 {
        let (mut slope, mut curve) = (along + step * length, length);
        for (target, (&f, &rate)) in objective.targets.iter().zip(decisions.iter().zip(change)) {
            let pull = target.pull(f + step * rate);
            slope -= pull * rate;
            curve += f64::from(pull != 0.0) * 2.0 * target.cost * rate * rate;
        }
        *(if slope < 0.0 { &mut low } else { &mut high }) = step;
        let next = step - slope / curve.max(f64::MIN_POSITIVE);
        if (next - step).abs() <= 0.01 * step {
            return next;
        }
        step = if low < next && next < high { next } else { low.midpoint(high) };
    }
    low
}

struct System<'a> {
    objective: &'a Objective<'a>,
    /// The lower triangle of the rows' sum, and the rows that are in it.
    hessian: Vec<f64>,
    summed: Vec<bool>,
    steps: usize,
}

impl System<'_> {
    /// `-H⁻¹ gradient`, or near it.
    fn solve(&mut self, crew: &mut Crew, losers: &[u32], gradient: &[f64]) -> Result<Vec<f64>> {
        let (width, cells) = (gradient.len(), self.objective.rows.cells());
        let direct = || losers.len() * cells * cells / 2 + width.pow(3) / 12;
        if width <= MAX_DIRECT && direct() <= 2 * self.steps * (losers.len() * cells + width) {
            self.follow(crew, losers);
            return Ok(cholesky(self.hessian.clone(), gradient));
        }
        self.conjugate_gradients(crew, losers, gradient)
    }

    /// Adds the rows that now have a loss, and takes out those that no longer do.
    fn follow(&mut self, crew: &mut Crew, losers: &[u32]) {
        let Objective { rows, targets, .. } = self.objective;
        let (width, mut wanted) = (rows.width(), vec![false; rows.len()]);
        losers.iter().for_each(|&row| wanted[row as usize] = true);
        self.summed.resize(rows.len(), false);
        let changed: Vec<_> = (0..rows.len() as u32)
            .filter(|&row| wanted[row as usize] != self.summed[row as usize])
            .collect();
        let afresh = changed.len() >= losers.len();
        let mut sum =
            rows.sum(crew, if afresh { losers } else { &changed }, width * width, |row, sums| {
                let factor = targets[row].cost * if wanted[row] { 2.0 } else { -2.0 };
                rows.add_square(row, factor, sums);
            });
        if !afresh {
            dense_add(&self.hessian, 1.0, &mut sum);
        }
        (self.hessian, self.summed) = (sum, wanted);
    }

    /// Preconditioned by a blend of the diagonal and the identity, and ended when the quadratic
    /// model's gains level off (Galli and Lin, "A study on truncated Newton methods for linear
    /// classification", 2021).
    fn conjugate_gradients(
        &mut self,
        crew: &mut Crew,
        losers: &[u32],
        gradient: &[f64],
    ) -> Result<Vec<f64>> {
        let (Objective { rows, targets, .. }, width) = (self.objective, gradient.len());
        let diagonal = rows.sum(crew, losers, width, |row, sums| {
            rows.visit(row, |column, x| sums[column] += 2.0 * targets[row].cost * x * x);
        });
        let scale = |residual: &[f64]| -> Vec<f64> {
            residual.iter().zip(&diagonal).map(|(r, d)| r / (1.0 + BLEND * d)).collect()
        };
        let (mut solution, mut residual) =
            (vec![0.0; width], gradient.iter().map(|g| -g).collect::<Vec<_>>());
        let mut direction = scale(&residual);
        let (mut square, mut gained) = (dense_dot(&residual, &direction), 0.0);
        for taken in 1..=MAX_STEPS {
            let mut image = rows.sum(crew, losers, width, |row, sums| {
                rows.add(row, 2.0 * targets[row].cost * rows.dot(row, &direction), sums);
            });
            dense_add(&direction, 1.0, &mut image);
            let step = square / dense_dot(&direction, &image);
            if !step.is_finite() {
                break;
            }
            dense_add(&direction, step, &mut solution);
            dense_add(&image, -step, &mut residual);
            gained += step * square;
            self.steps = self.steps.max(taken);
            if taken as f64 * step * square <= LEVELLED * gained || crew.watch.poll()? {
                break;
            }
            let mut next = scale(&residual);
            let last = std::mem::replace(&mut square, dense_dot(&residual, &next));
            dense_add(&direction, square / last, &mut next);
            direction = next;
        }
        Ok(solution)
    }
}

/// `-(I + lower)⁻¹ gradient`, for the lower triangle of a semidefinite matrix.
fn cholesky(mut lower: Vec<f64>, gradient: &[f64]) -> Vec<f64> {
    let (width, mut x) = (gradient.len(), Vec::with_capacity(gradient.len()));
    for (i, slope) in gradient.iter().enumerate() {
        let (above, row) = lower.split_at_mut(i * width);
        for (j, other) in above.chunks_exact(width).enumerate() {
            row[j] = (row[j] - dense_dot(&row[..j], other)) / other[j];
        }
        // Only rounding could take a pivot under either floor.
        row[i] = (1.0 + row[i] - dense_dot(&row[..i], row)).max(1.0).max(1e-13 * row[i]).sqrt();
        x.push((-slope - dense_dot(&x, row)) / row[i]);
    }
    for (i, row) in lower.chunks_exact(width).enumerate().rev() {
        x[i] /= row[i];
        dense_add(&row[..i], -x[i], &mut x);
    }
    x
}
