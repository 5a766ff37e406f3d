//! Coordinate descent on the weights, for a squared loss under the L1 penalty (Yuan, Chang, Hsieh
//! and Lin, "A comparison of optimization methods and software for large-scale L1-regularized
//! linear classification", 2010).
//!
//! Each weight takes a soft-thresholded Newton step, halved until the objective falls enough.

use rand::seq::SliceRandom;

use super::Machine;
use super::objective::{Objective, Target};
use crate::crew::Crew;
use crate::data::generator;
use crate::{Certificate, Result, Stop};

/// A column's cells that are not zero, each with its row.
type Column = Vec<(u32, f64)>;

pub(super) fn solve(crew: &mut Crew, objective: &Objective, mut w: Vec<f64>) -> Result<Machine> {
    let Objective { svm, rows, targets } = objective;
    let mut columns = vec![Column::new(); rows.width()];
    for row in (0..rows.len()).filter(|&row| targets[row].cost > 0.0) {
        rows.visit(row, |column, x| columns[column].extend((x != 0.0).then_some((row as u32, x))));
    }
    let zeros = vec![0.0; rows.len()];
    let at_zero =
        columns.iter().map(|column| violation(0.0, derivatives(column, targets, &zeros).0));
    let goal = svm.tolerance * objective.balance() * at_zero.sum::<f64>();

    let (mut decisions, mut random) = (rows.product(crew, &w), generator(svm.seed));
    let (mut active, mut iterations, mut passes, mut total) = (Vec::new(), 0, 0.0, f64::INFINITY);
    let stop = loop {
        if let Some(stop) = svm.halt(crew, iterations, passes, total)? {
            break stop;
        }
        // Weights at zero mostly stay there, so they are visited only now and then.
        let whole = iterations % 10 == 0 || total <= goal;
        if whole {
            active = (0..w.len()).collect();
        }
        active.shuffle(&mut random);
        total =
            active.iter().map(|&at| step(&columns[at], targets, &mut w[at], &mut decisions)).sum();
        passes += active.len() as f64 / w.len() as f64 * (rows.len() as f64 / 20_000.0).min(1.0);
        iterations += 1;
        if whole && total <= goal {
            break Stop::Converged;
        }
        active.retain(|&at| w[at] != 0.0);
    };

    // The coefficients that the slacks imply are feasible once no slope exceeds 1.
    let slopes: Vec<_> =
        columns.iter().map(|column| derivatives(column, targets, &decisions).0).collect();
    let scale = slopes.iter().fold(1.0, |most: f64, slope| most.max(slope.abs()));
    let rewards = targets
        .iter()
        .zip(&decisions)
        .map(|(target, &f)| target.reward(target.pull(f) / scale, true));
    let primal = w.iter().map(|weight| weight.abs()).sum::<f64>() + objective.losses(&decisions);
    let known = objective.certificate(&w, primal, primal - rewards.sum::<f64>());
    let violation =
        w.iter().zip(slopes).map(|(&weight, slope)| violation(weight, slope)).fold(0.0, f64::max);
    Ok((
        w,
        Certificate {
            violation,
            free: objective.losers(&decisions).len(),
            iterations,
            stop,
            ..known
        },
    ))
}

/// The first and second derivatives of the losses by one weight.
fn derivatives(column: &Column, targets: &[Target], decisions: &[f64]) -> (f64, f64) {
    column.iter().fold((0.0, 1e-12), |(slope, curve), &(row, x)| {
        let target = targets[row as usize];
        let pull = target.pull(decisions[row as usize]);
        (slope - pull * x, curve + f64::from(pull != 0.0) * 2.0 * target.cost * x * x)
    })
}

/// The size of the smallest subgradient.
fn violation(weight: f64, slope: f64) -> f64 {
    if weight == 0.0 { (slope.abs() - 1.0).max(0.0) } else { (slope + weight.signum()).abs() }
}

/// Moves one weight, and returns its violation beforehand.
fn step(column: &Column, targets: &[Target], weight: &mut f64, decisions: &mut [f64]) -> f64 {
    let (slope, curve) = derivatives(column, targets, decisions);
    let (before, free) = (violation(*weight, slope), *weight - slope / curve);
    let full = (free.abs() - 1.0 / curve).max(0.0).copysign(free) - *weight;
    if before == 0.0 || full == 0.0 {
        return before;
    }
    let promised = slope * full + (*weight + full).abs() - weight.abs();
    let rise = |change: f64| {
        let row = |&(row, x): &(u32, f64)| {
            let (target, f) = (targets[row as usize], decisions[row as usize]);
            target.cost * (target.slack(f + change * x).powi(2) - target.slack(f).powi(2))
        };
        column.iter().map(row).sum::<f64>() + (*weight + change).abs() - weight.abs()
    };
    let mut shares = (0..50).map(|halvings| 0.5_f64.powi(halvings));
    if let Some(share) = shares.find(|share| rise(share * full) <= 0.01 * share * promised) {
        column.iter().for_each(|&(row, x)| decisions[row as usize] += share * full * x);
        *weight += share * full;
    }
    before
}
