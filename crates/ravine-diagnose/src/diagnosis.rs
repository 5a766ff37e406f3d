//! All that was learnt about a run, as plain data.

use serde::{Deserialize, Serialize};

use crate::{Finding, Fix};

/// The findings on a run, and the measurements behind them. Every number in it is finite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The likeliest cause comes first, and a healthy run has none.
    pub findings: Vec<Finding>,
    /// The free signals that called for probes.
    pub alarms: Vec<String>,
    /// Whether those were mild, and were left without probes so as not to slow a long run.
    pub is_deferred: bool,
    /// Each check that could not run, with the reason.
    pub unchecked: Vec<String>,
    /// Whether the probes were stopped before their end.
    pub is_cut_short: bool,
    /// The course of the run.
    pub epochs: Vec<Epoch>,
    /// The epoch, counted from 1, whose weights early stopping kept.
    pub best_epoch: Option<u64>,
    /// The loss of a constant guess on the rows that runs are judged on.
    pub baseline: Option<f64>,
    /// Its first steps, if they were retraced.
    pub steps: Vec<Step>,
    /// The layers at the first weights, if they were looked at.
    pub first_layers: Vec<Layer>,
    /// The layers at the final weights.
    pub layers: Vec<Layer>,
    /// The loss around the final weights, or around the first if the run diverged.
    pub curvature: Option<Curvature>,
    /// The experiments, in the order of their running.
    pub replays: Vec<Replay>,
    /// How predictions compare with the truth.
    pub answers: Option<Answers>,
    /// What became of a table's columns.
    pub columns: Vec<Column>,
    /// What only an SVM has.
    pub machine: Option<Machine>,
}

/// One pass over the training rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The mean loss of its batches.
    pub loss: f64,
    /// The loss of the held-out rows afterwards.
    pub valid_loss: Option<f64>,
    /// The rate of its last step.
    pub rate: f64,
    /// The mean norm of the gradient, before clipping.
    pub gradient_norm: f64,
}

/// One step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The loss of its batch.
    pub loss: f64,
    /// The norm of its gradient, before clipping.
    pub gradient_norm: f64,
}

/// One layer, on a sample of rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Layer {
    /// What the user calls it.
    pub name: String,
    /// Whether it has weights.
    pub has_weights: bool,
    /// The norm of a row's loss's gradient by its outputs: the backward signal.
    pub signal: f64,
    /// The same at each step of a sequence.
    pub by_step: Vec<f64>,
    /// Its units, if it is an activation.
    pub units: Option<Units>,
}

/// The units of an activation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Units {
    /// How many there are.
    pub count: usize,
    /// How many pass no gradient: flat on every row, or saturated on three rows in four.
    pub dead: usize,
    /// Whether the activation is flat at both ends, as tanh is.
    pub saturates: bool,
}

/// The loss near some weights, on a sample of rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Curvature {
    /// The loss there.
    pub loss: f64,
    /// The norm of its gradient.
    pub gradient_norm: f64,
    /// The Hessian's eigenvalues.
    pub hessian: Eigenvalues,
    /// Those of `P^-½ H P^-½`, for a rule that divides each step by `P`.
    pub preconditioned: Option<Eigenvalues>,
    /// The Hessian's trace, with its standard error.
    pub trace: [f64; 2],
    /// The largest curvature at which the rule is stable, at its highest rate. It bounds the
    /// preconditioned eigenvalues if there are any.
    pub limit: Option<f64>,
    /// The decrease of the best step along the gradient, by the quadratic model.
    pub gradient_decrease: Option<f64>,
    /// That of a few conjugate-gradient steps on the Gauss-Newton matrix.
    pub newton_decrease: f64,
    /// The loss at multiples of a step without momentum at the highest rate.
    pub along_step: Slice,
    /// The loss at distances along the eigenvector of the largest eigenvalue.
    pub along_largest: Slice,
    /// The same for the smallest.
    pub along_smallest: Slice,
}

/// The spectrum of a symmetric matrix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Eigenvalues {
    /// The largest.
    pub largest: f64,
    /// The smallest, which is the most negative.
    pub smallest: f64,
    /// Whether the largest and the smallest converged.
    pub converged: [bool; 2],
    /// How many rows were used, and the standard error of the largest over such samples.
    pub sampling: Option<(usize, f64)>,
    /// The low end, the high end and the share of the eigenvalues, for each bin of a histogram.
    pub bins: Vec<[f64; 3]>,
}

/// The loss along a line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Slice {
    /// Places and the loss at each.
    pub points: Vec<[f64; 2]>,
    /// The first and second derivatives at 0.
    pub derivatives: [f64; 2],
}

/// One experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replay {
    /// What it changed, which is nothing for the control.
    pub fix: Fix,
    /// The loss that it reached, unless it diverged.
    pub loss: Option<f64>,
}

/// Predictions beside the truth.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answers {
    /// Which rows these are, such as `validation`.
    pub rows: String,
    /// The classes, if the target has any.
    pub classes: Vec<String>,
    /// The weight of rows by their true class, and then by the predicted one.
    pub confusion: Vec<Vec<f64>>,
    /// For a number: some predictions, each with the truth less the prediction.
    pub residuals: Vec<[f64; 2]>,
}

/// What became of one column.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// Its name.
    pub name: String,
    /// How it was read.
    pub kind: String,
    /// How many inputs it became.
    pub inputs: usize,
}

/// An SVM's evidence.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    /// The figures of its certificate, by name.
    pub certificate: Vec<(String, String)>,
    /// Some training rows' decision values, signed so that the right side is positive.
    pub margins: Vec<f64>,
    /// The points of its search, the best first.
    pub search: Vec<SearchPoint>,
}

/// One point of the search over C and gamma.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchPoint {
    /// Its C.
    pub c: f64,
    /// Its gamma, if the kernel has one.
    pub gamma: Option<f64>,
    /// Its cross-validated error.
    pub error: f64,
}
