//! From decision values to probabilities, as libsvm does it.

use serde::{Deserialize, Serialize};

use crate::crew::Crew;
use crate::data::{fold, stratified};
use crate::dual::{Problem, Solution};
use crate::gram::Space;
use crate::model::pairs;
use crate::{Error, Formulation, Result, Svm};

pub(crate) const FOLDS: usize = 5;
/// A one-class model's marks: five below zero and five above.
pub(crate) const MARKS: usize = 10;

/// What turns a model's decision values into probabilities.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Calibration {
    /// For each pair, the first class has the probability `1 / (1 + exp(a f + b))`.
    Sigmoids {
        /// libsvm's `probA`.
        a: Vec<f64>,
        /// libsvm's `probB`.
        b: Vec<f64>,
    },
    /// The scale of the Laplace distribution that a regression's errors follow.
    Laplace(f64),
    /// The ten decision values at which a one-class model's probability rises by a tenth.
    Marks(Vec<f64>),
}

impl Calibration {
    /// Joins what [`fit`] gave for each machine.
    pub(crate) fn gather<'a>(
        formulation: Formulation,
        machines: impl Iterator<Item = &'a [f64]>,
    ) -> Option<Self> {
        let numbers: Vec<_> = machines.flatten().copied().collect();
        let first = *numbers.first()?;
        Some(match formulation {
            Formulation::OneClass => Self::Marks(numbers),
            _ if formulation.regresses() => Self::Laplace(first),
            _ => {
                let (a, b) = numbers.chunks(2).map(|pair| (pair[0], pair[1])).unzip();
                Self::Sigmoids { a, b }
            }
        })
    }
}

/// One machine's calibration: a sigmoid's two numbers, a scale, or marks if there are enough rows.
pub(crate) fn fit(
    crew: &mut Crew,
    (svm, space): (&Svm, &Space),
    problem: &Problem,
    whole: &Solution,
) -> Result<Vec<f64>> {
    if svm.formulation == Formulation::OneClass {
        return Ok(marks(whole.decisions.clone()));
    }
    let classes = svm.formulation.classifies().then_some(&problem.targets[..]);
    let order = stratified(problem.rows.len(), classes, svm.seed);
    let mut decisions = whole.decisions.clone();
    for held in (0..FOLDS).map(|index| fold(&order, index, FOLDS)) {
        let mut rest = problem.clone();
        held.iter().for_each(|&at| rest.weights[at] = 0.0);
        match rest.solve(crew, (svm, space), Some(&whole.betas)) {
            Ok(part) => held.iter().for_each(|&at| decisions[at] = part.decisions[at]),
            // A nu that suits all the rows may not suit a fold, which then keeps its fitted values.
            Err(Error::Invalid(_) | Error::NotSeparable) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(match classes {
        Some(signs) => sigmoid(&decisions, signs).to_vec(),
        None => vec![laplace(&decisions, &problem.targets)],
    })
}

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + x.exp())
}

/// Platt's fit to smoothed targets, by Newton's method with backtracking (Lin, Lin and Weng,
/// "A note on Platt's probabilistic outputs for support vector machines", 2007).
fn sigmoid(decisions: &[f64], signs: &[f64]) -> [f64; 2] {
    let first = signs.iter().filter(|&&sign| sign > 0.0).count() as f64;
    let second = signs.len() as f64 - first;
    let target =
        |sign: f64| if sign > 0.0 { (first + 1.0) / (first + 2.0) } else { 1.0 / (second + 2.0) };
    let rows = || decisions.iter().zip(signs).map(|(&f, &sign)| (f, target(sign)));
    let loss = |[a, b]: [f64; 2]| {
        let row = |z: f64, target: f64| target * z + (-z).max(0.0) + (-z.abs()).exp().ln_1p();
        rows().map(|(f, target)| row(a * f + b, target)).sum::<f64>()
    };
    let mut point = [0.0, ((second + 1.0) / (first + 1.0)).ln()];
    for _ in 0..100 {
        let ([a, b], [mut ga, mut gb, mut aa, mut ab, mut bb]) =
            (point, [0.0, 0.0, 1e-12, 0.0, 1e-12]);
        for (f, target) in rows() {
            let p = logistic(a * f + b);
            let (slope, curve) = (target - p, p * (1.0 - p));
            [ga, gb] = [ga + f * slope, gb + slope];
            [aa, ab, bb] = [aa + f * f * curve, ab + f * curve, bb + curve];
        }
        if ga.abs().max(gb.abs()) < 1e-5 {
            break;
        }
        let [da, db] = [ab * gb - bb * ga, ab * ga - aa * gb].map(|x| x / (aa * bb - ab * ab));
        let (before, descent) = (loss(point), ga * da + gb * db);
        let at = |step: f64| [a + step * da, b + step * db];
        let mut steps = (0..34).map(|halvings| 0.5_f64.powi(halvings));
        let Some(step) = steps.find(|&step| loss(at(step)) < before + 1e-4 * step * descent) else {
            break;
        };
        point = at(step);
    }
    point
}

/// The mean size of the errors, without those over five standard deviations.
fn laplace(predictions: &[f64], targets: &[f64]) -> f64 {
    let mean_within = |limit: f64| {
        let errors = predictions.iter().zip(targets).map(|(p, y)| (p - y).abs());
        let kept: Vec<_> = errors.filter(|&error| error <= limit).collect();
        kept.iter().sum::<f64>() / kept.len().max(1) as f64
    };
    mean_within(5.0 * std::f64::consts::SQRT_2 * mean_within(f64::INFINITY))
}

/// The middles of five equal groups of the training decisions on each side of zero (Que and Lin,
/// "One-class SVM probabilistic outputs", 2024).
fn marks(mut decisions: Vec<f64>) -> Vec<f64> {
    decisions.sort_by(f64::total_cmp);
    let (half, below) = (MARKS / 2, decisions.partition_point(|&decision| decision < 0.0));
    let above = decisions.len() - below;
    if below.min(above) < half {
        return Vec::new();
    }
    let edge = |index: usize| match index.checked_sub(half) {
        None => decisions[index * (below - 1) / half],
        Some(0) => 0.0,
        Some(index) => decisions[below - 1 + index * above / half],
    };
    (0..MARKS).map(|index| edge(index).midpoint(edge(index + 1))).collect()
}

/// The probabilities of being normal and of being an outlier.
pub(crate) fn density(marks: &[f64], decision: f64, out: &mut [f64]) {
    let passed = marks.iter().filter(|&&mark| mark <= decision).count();
    let normal = (passed as f64 / MARKS as f64).clamp(0.001, 0.999);
    out.copy_from_slice(&[normal, 1.0 - normal]);
}

/// The `p` that minimises `Σ (rⱼᵢ pᵢ - rᵢⱼ pⱼ)²`, where `rᵢⱼ` is the probability of class `i` in its
/// pair with `j` (Wu, Lin and Weng, "Probability estimates for multi-class classification by
/// pairwise coupling", 2004, method 2), to libsvm's tolerance.
pub(crate) fn couple([a, b]: [&[f64]; 2], decisions: &[f64], p: &mut [f64]) {
    let k = p.len();
    let first = |pair: usize| logistic(a[pair] * decisions[pair] + b[pair]).clamp(1e-7, 1.0 - 1e-7);
    if k == 2 {
        return p.copy_from_slice(&[first(0), 1.0 - first(0)]);
    }
    let mut q = vec![0.0; k * k];
    for (pair, (i, j)) in pairs(k).enumerate() {
        let r = first(pair);
        q[i * k + i] += (1.0 - r).powi(2);
        q[j * k + j] += r * r;
        (q[i * k + j], q[j * k + i]) = (r * (r - 1.0), r * (r - 1.0));
    }
    let dot = |u: &[f64], v: &[f64]| u.iter().zip(v).map(|(u, v)| u * v).sum::<f64>();
    p.fill(1.0 / k as f64);
    for _ in 0..k.max(100) {
        let mut qp: Vec<_> = q.chunks(k).map(|row| dot(row, p)).collect();
        let mut pqp = dot(p, &qp);
        if qp.iter().all(|slope| (slope - pqp).abs() < 0.005 / k as f64) {
            break;
        }
        for (class, row) in q.chunks(k).enumerate() {
            let step = (pqp - qp[class]) / row[class];
            pqp = (pqp + step * (step * row[class] + 2.0 * qp[class])) / (1.0 + step).powi(2);
            p[class] += step;
            for ((p, qp), q) in p.iter_mut().zip(&mut qp).zip(row) {
                (*p, *qp) = (*p / (1.0 + step), (*qp + step * q) / (1.0 + step));
            }
        }
    }
}
