//! What a model says about some rows.

use std::hint::select_unpredictable;

use crate::data::{Target, Value};

/// A model's output for some rows.
#[derive(Clone, Debug)]
pub struct Predictions<'a> {
    pub(crate) target: &'a Target,
    /// Row-major; see [`scores`](Self::scores).
    pub(crate) values: Vec<f64>,
    pub(crate) are_probabilities: bool,
}

/// How many numbers a model gives for one row.
pub(crate) fn width_of(target: &Target) -> usize {
    match target {
        Target::Classes { classes, .. } => classes.len(),
        _ => target.names().len(),
    }
}

impl<'a> Predictions<'a> {
    /// What is predicted.
    pub fn target(&self) -> &'a Target {
        self.target
    }

    /// The number of rows; or of steps in all the rows, if each step has an output.
    pub fn rows(&self) -> usize {
        self.values.len() / width_of(self.target)
    }

    /// The prediction for one target column, counted from 0: a class as training spelt it, or a
    /// number.
    pub fn answer(&self, row: usize, column: usize) -> Value<'a> {
        match self.target {
            Target::Classes { classes, .. } => classes[self.class(row, column)].as_str().into(),
            Target::Labels { classes, .. } => {
                classes[column][self.class(row, column)].as_str().into()
            }
            Target::Numbers { .. } => self.scores(row)[column].into(),
        }
    }

    /// The position of the predicted class among the sorted classes of a target column.
    pub fn class(&self, row: usize, column: usize) -> usize {
        let scores = self.scores(row);
        match self.target {
            Target::Classes { .. } => (0..scores.len())
                .fold(0, |best, at| select_unpredictable(scores[at] > scores[best], at, best)),
            _ => usize::from(scores[column] > if self.are_probabilities { 0.5 } else { 0.0 }),
        }
    }

    /// A row's numbers: one for each sorted class, for each label (of its later class), or for each
    /// numeric target. For classes and labels they are probabilities if the model gives any.
    pub fn scores(&self, row: usize) -> &[f64] {
        let width = width_of(self.target);
        &self.values[row * width..][..width]
    }

    /// Whether the [`scores`](Self::scores) are probabilities.
    pub fn are_probabilities(&self) -> bool {
        self.are_probabilities
    }

    /// The [`scores`](Self::scores) of every row, one after another.
    pub fn into_scores(self) -> Vec<f64> {
        self.values
    }

    /// Turns a model's standardised numbers into the targets' own units.
    pub(crate) fn unscale(&mut self) {
        if let Target::Numbers { centre, scale, .. } = self.target {
            for (value, (centre, scale)) in
                self.values.iter_mut().zip(centre.iter().zip(scale).cycle())
            {
                *value = centre + scale * *value;
            }
        }
    }

    /// The first row with a number that is not finite.
    pub(crate) fn first_overflow(&self) -> Option<usize> {
        let at = self.values.iter().position(|value| !value.is_finite())?;
        Some(at / width_of(self.target))
    }
}
