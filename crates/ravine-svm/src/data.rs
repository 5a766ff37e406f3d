//! Training rows with their targets and weights.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::error::ensure;
use crate::{Matrix, Result};

/// One against one makes half a million machines of this many classes.
pub(crate) const MAX_CLASSES: usize = 1000;

/// What a fit learns from.
#[derive(Clone, Copy, Debug)]
pub struct Data<'a> {
    /// The inputs.
    pub x: &'a Matrix<'a>,
    /// Each row's value, or its class, numbered from 0. A one-class SVM does not read it.
    pub y: &'a [f64],
    /// Each row's weight, which multiplies its C. A row of weight 0 takes no part.
    pub weights: Option<&'a [f64]>,
}

impl<'a> Data<'a> {
    /// Rows of weight 1.
    pub fn new(x: &'a Matrix<'a>, y: &'a [f64]) -> Self {
        Self { x, y, weights: None }
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }

    pub(crate) fn check_weights(&self) -> Result<()> {
        let rows = self.x.rows();
        ensure!(rows > 0, "there are no rows to train on");
        let Some(weights) = self.weights else { return Ok(()) };
        ensure!(weights.len() == rows, "there are {} weights for {rows} rows", weights.len());
        for (row, weight) in weights.iter().enumerate() {
            let usable = weight.is_finite() && *weight >= 0.0;
            ensure!(usable, "the weight of row {row} must be finite and 0 or more, not {weight}");
        }
        ensure!(weights.iter().any(|&weight| weight > 0.0), "every row's weight is zero");
        Ok(())
    }

    pub(crate) fn check_values(&self) -> Result<()> {
        self.check_weights()?;
        let (rows, found) = (self.x.rows(), self.y.len());
        ensure!(found == rows, "there are {found} targets for {rows} rows");
        for (row, value) in self.y.iter().enumerate() {
            ensure!(value.abs() < 1e100, "the target of row {row} is {value:e}, which is unusable");
        }
        Ok(())
    }

    /// Checks the classes and their weights, and counts them.
    pub(crate) fn check_classes(&self, class_weights: &[f64], limit: usize) -> Result<usize> {
        self.check_values()?;
        for (row, class) in self.y.iter().enumerate() {
            let whole = *class >= 0.0 && class.fract() == 0.0;
            ensure!(whole, "the class of row {row} must be a whole number from 0, not {class}");
        }
        let classes = self.y.iter().copied().fold(0.0, f64::max) + 1.0;
        ensure!(classes <= limit as f64, "{classes} classes are over the limit of {limit}");
        let (classes, given) = (classes as usize, class_weights.len());
        ensure!(given == 0 || given >= classes, "there are {given} weights for {classes} classes");
        let usable = class_weights.iter().all(|weight| weight.is_finite() && *weight >= 0.0);
        ensure!(usable, "class weights must be finite and 0 or more");
        let counts = |&row: &usize| self.weight(row) * self.class_weight(row, class_weights) > 0.0;
        let mut present = (0..self.y.len()).filter(counts).map(|row| self.y[row]);
        let first = present.next();
        let several = present.any(|class| Some(class) != first);
        ensure!(several, "the rows with a weight have only one class; at least two are needed");
        Ok(classes)
    }

    pub(crate) fn class_weight(&self, row: usize, class_weights: &[f64]) -> f64 {
        if class_weights.is_empty() { 1.0 } else { class_weights[self.y[row] as usize] }
    }
}

pub(crate) fn generator(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// `0..rows` in a seeded random order, grouped by `classes` if given. Taking every k-th gives
/// folds or a sample in which each class has its share.
pub(crate) fn stratified(rows: usize, classes: Option<&[f64]>, seed: u64) -> Vec<usize> {
    let mut order: Vec<_> = (0..rows).collect();
    order.shuffle(&mut generator(seed));
    if let Some(classes) = classes {
        order.sort_by(|&a, &b| classes[a].total_cmp(&classes[b]));
    }
    order
}

/// The rows of one of the folds of a [`stratified`] order, ascending.
pub(crate) fn fold(order: &[usize], index: usize, folds: usize) -> Vec<usize> {
    let mut rows: Vec<_> = order.iter().skip(index).step_by(folds).copied().collect();
    rows.sort_unstable();
    rows
}

/// Refuses a setting that is not above zero.
pub(crate) fn check_positive(name: &str, value: f64) -> Result<()> {
    ensure!(value > 0.0, "{name} must be above 0, not {value}");
    Ok(())
}

/// Refuses a setting that is negative or not finite.
pub(crate) fn check_size(name: &str, value: f64) -> Result<()> {
    ensure!(value >= 0.0 && value.is_finite(), "{name} must be finite and 0 or more, not {value}");
    Ok(())
}
