//! Crammer and Singer's multi-class SVM, by descent on the dual one row at a time (Keerthi,
//! Sundararajan, Chang, Hsieh and Lin, "A sequential dual method for large scale multi-class linear
//! SVMs", 2008).
//!
//! A row has a coefficient for each class. They sum to zero, and are at most its C for its own
//! class and at most zero for the others.

use rand::seq::SliceRandom;

use super::LinearSvm;
use super::rows::{Rows, dense_add, dense_dot};
use crate::crew::Crew;
use crate::data::generator;
use crate::{Certificate, Data, Result, Stop};

struct Joint<'a> {
    rows: &'a Rows<'a>,
    /// Each row's class and C.
    targets: Vec<(usize, f64)>,
    classes: usize,
    /// By column, then class.
    w: Vec<f64>,
    /// By row, then class.
    alphas: Vec<f64>,
}

/// Each machine's weights. Two classes get the difference of theirs.
pub(super) fn solve(
    crew: &mut Crew,
    svm: &LinearSvm,
    rows: &Rows,
    data: Data,
    classes: usize,
) -> Result<(Vec<Vec<f64>>, Certificate)> {
    let target = |row| {
        (
            data.y[row] as usize,
            svm.c * data.weight(row) * data.class_weight(row, &svm.class_weights),
        )
    };
    let (w, alphas) = (vec![0.0; rows.width() * classes], vec![0.0; rows.len() * classes]);
    let mut joint =
        Joint { rows, targets: (0..rows.len()).map(target).collect(), classes, w, alphas };
    let (mut active, mut random) = (Vec::new(), generator(svm.seed));
    let (mut iterations, mut passes, mut checked) = (0, 0.0, f64::NEG_INFINITY);
    let mut certificate = Certificate::default();
    let stop = loop {
        // A row that is optimal when visited is left out until the next check.
        if active.is_empty() || passes >= checked + 5.0 {
            (certificate, checked) = (joint.certify(), passes);
            if certificate.violation <= svm.tolerance
                || certificate.gap <= svm.tolerance * certificate.primal
            {
                break Stop::Converged;
            }
            active = (0..rows.len()).filter(|&row| joint.targets[row].1 > 0.0).collect();
        }
        let work = passes * (rows.len() as f64 / 20_000.0).min(1.0);
        if let Some(stop) = svm.halt(crew, iterations, work, certificate.violation)? {
            certificate = joint.certify();
            break stop;
        }
        (iterations, passes) = (iterations + 1, passes + active.len() as f64 / rows.len() as f64);
        active.shuffle(&mut random);
        active.retain(|&row| joint.step(row) > svm.tolerance / 100.0);
    };
    crew.watch.count_solved(1);
    let machine = |class: usize| {
        joint.w.chunks(classes).map(|w| w[class] - if classes == 2 { w[0] } else { 0.0 }).collect()
    };
    let machines = (usize::from(classes == 2)..classes).map(machine).collect();
    Ok((machines, Certificate { c: svm.c, iterations, stop, ..certificate }))
}

impl Joint<'_> {
    fn cap(&self, row: usize, class: usize) -> f64 {
        if class == self.targets[row].0 { self.targets[row].1 } else { 0.0 }
    }

    /// Each class's decision value, plus 1 unless it is the row's own; and the row's violation.
    fn slopes(&self, row: usize) -> (Vec<f64>, f64) {
        let mut slopes: Vec<_> =
            (0..self.classes).map(|class| f64::from(class != self.targets[row].0)).collect();
        self.rows.visit(row, |column, x| {
            slopes
                .iter_mut()
                .zip(&self.w[column * self.classes..])
                .for_each(|(slope, w)| *slope += x * w);
        });
        let can_rise =
            |&class: &usize| self.alphas[row * self.classes + class] < self.cap(row, class);
        let lowest = (0..self.classes)
            .filter(can_rise)
            .map(|class| slopes[class])
            .fold(f64::INFINITY, f64::min);
        let violation = slopes.iter().fold(0.0, |most: f64, slope| most.max(slope - lowest));
        (slopes, violation)
    }

    /// Gives a row its best coefficients, and returns its violation beforehand.
    fn step(&mut self, row: usize) -> f64 {
        let ((slopes, violation), norm) = (self.slopes(row), self.rows.norms[row].max(1e-9));
        if violation <= 1e-12 {
            return violation;
        }
        // Class `m` gets `cap - max(0, height - level) / norm`, at the level that makes the sum zero.
        let alphas = row * self.classes..(row + 1) * self.classes;
        let height =
            |(class, alpha): (usize, &f64)| slopes[class] + norm * (self.cap(row, class) - alpha);
        let heights: Vec<_> = self.alphas[alphas.clone()].iter().enumerate().map(height).collect();
        let mut sorted = heights.clone();
        sorted.sort_unstable_by(|a, b| b.total_cmp(a));
        let (mut sum, mut level) = (-norm * self.targets[row].1, f64::NEG_INFINITY);
        for (count, height) in (1..).zip(sorted) {
            sum += height;
            level = level.max(sum / f64::from(count));
        }
        let best = |class: usize| self.cap(row, class) - (heights[class] - level).max(0.0) / norm;
        let best: Vec<_> = (0..self.classes).map(best).collect();
        let mut changes = best.clone();
        dense_add(&self.alphas[alphas.clone()], -1.0, &mut changes);
        self.alphas[alphas].copy_from_slice(&best);
        for (class, change) in changes.into_iter().enumerate().filter(|&(_, change)| change != 0.0)
        {
            self.rows.visit(row, |column, x| self.w[column * self.classes + class] += change * x);
        }
        violation
    }

    fn certify(&self) -> Certificate {
        let square = dense_dot(&self.w, &self.w);
        let (primal, margin) = (square / 2.0, square.sqrt().recip());
        let mut sums = Certificate { primal, dual: -primal, margin, ..Default::default() };
        for (row, &(class, cost)) in self.targets.iter().enumerate() {
            let ((slopes, violation), own) =
                (self.slopes(row), self.alphas[row * self.classes + class]);
            sums.primal +=
                cost * (slopes.iter().copied().fold(f64::NEG_INFINITY, f64::max) - slopes[class]);
            sums.dual += own;
            sums.violation = sums.violation.max(violation);
            sums.free += usize::from(0.0 < own && own < cost);
            sums.bound += usize::from(0.0 < own && own >= cost);
        }
        Certificate { gap: sums.primal - sums.dual, ..sums }
    }
}
