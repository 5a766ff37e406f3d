//! A fitted linear SVM.

use std::sync::Arc;

use super::rows::dot;
use crate::crew::Crew;
use crate::error::ensure;
use crate::{Matrix, Result};

/// The rows that one task predicts.
const TASK: usize = 256;

/// A linear SVM. Two classes share one machine, which is positive for class 1.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearModel {
    classifies: bool,
    weights: Arc<Vec<f64>>,
    intercepts: Vec<f64>,
    threads: usize,
}

impl LinearModel {
    /// From a row of `weights` for each of the `intercepts`.
    #[doc(hidden)]
    pub fn new(classifies: bool, weights: Vec<f64>, intercepts: Vec<f64>) -> Result<Self> {
        let (len, machines) = (weights.len(), intercepts.len());
        ensure!(
            machines == 1 || classifies && machines > 1,
            "the model cannot have {machines} intercepts"
        );
        ensure!(len % machines == 0, "{len} weights do not make {machines} rows");
        ensure!(
            weights.iter().chain(&intercepts).all(|x| x.is_finite()),
            "the model's weights are not finite"
        );
        Ok(Self { classifies, weights: weights.into(), intercepts, threads: 0 })
    }

    /// The same model, predicting on this many threads; 0 for all.
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// Whether it predicts classes.
    pub fn classifies(&self) -> bool {
        self.classifies
    }

    /// The number of inputs.
    pub fn columns(&self) -> usize {
        self.weights.len() / self.intercepts.len()
    }

    /// A row for each machine.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// One for each machine.
    pub fn intercepts(&self) -> &[f64] {
        &self.intercepts
    }

    /// Each row's class or value. Sparse rows may have any width.
    pub fn predict(&self, x: &Matrix) -> Result<Vec<f64>> {
        Crew::with(self.threads, |crew| self.predict_on(crew, x))
    }

    /// For each row in turn, the decision value of each machine.
    pub fn decisions(&self, x: &Matrix) -> Result<Vec<f64>> {
        let copy = |decisions: &[f64], out: &mut [f64]| out.copy_from_slice(decisions);
        Crew::with(self.threads, |crew| self.evaluate(crew, x, self.intercepts.len(), copy))
    }

    pub(crate) fn predict_on(&self, crew: &mut Crew, x: &Matrix) -> Result<Vec<f64>> {
        self.evaluate(crew, x, 1, |decisions, out| {
            let best =
                (0..decisions.len()).rev().max_by(|&a, &b| decisions[a].total_cmp(&decisions[b]));
            out[0] = match *decisions {
                _ if !decisions.iter().all(|decision| decision.is_finite()) => f64::NAN,
                [value] if self.classifies => f64::from(value > 0.0),
                [value] => value,
                _ => best.unwrap_or(0) as f64,
            }
        })
    }

    fn evaluate(
        &self,
        crew: &mut Crew,
        x: &Matrix,
        share: usize,
        finish: impl Fn(&[f64], &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let (columns, machines) = (self.columns(), self.intercepts.len());
        x.check_width(columns)?;
        let mut out = vec![0.0; x.rows() * share];
        let cost = if out.is_empty() { 0 } else { 16 * machines * x.span(x.rows() - 1).end };
        crew.each(cost, out.chunks_mut(TASK * share).enumerate(), |(task, out), _| {
            let mut decisions = vec![0.0; out.len() / share * machines];
            for (machine, intercept) in self.intercepts.iter().enumerate() {
                let weights = &self.weights[machine * columns..][..columns];
                for (row, decisions) in (task * TASK..).zip(decisions.chunks_mut(machines)) {
                    decisions[machine] = dot(x, row, weights) + intercept;
                }
            }
            decisions
                .chunks(machines)
                .zip(out.chunks_mut(share))
                .for_each(|(row, out)| finish(row, out));
        });
        if out.iter().all(|value| value.is_finite()) { Ok(out) } else { Err(x.overflow()) }
    }

    /// One machine's weights, with that of a constant input last.
    pub(super) fn machine(&self, index: usize, constant: f64) -> Vec<f64> {
        let last = if constant > 0.0 { self.intercepts[index] / constant } else { 0.0 };
        [&self.weights[index * self.columns()..][..self.columns()], &[last]].concat()
    }
}
