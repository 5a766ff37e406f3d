//! Computing each [`Metric`] from predictions and the truth.

use crate::data::{Target, Targets, Task};
use crate::examples::Sample;
use crate::input::place_of;
use crate::model::overflow;
use crate::{Metric, Metrics, Predictions, Result};

/// Predictions for a sample's rows, beside the truth.
pub(crate) struct Scored<'a> {
    pub sample: Sample<'a>,
    pub predictions: Predictions<'a>,
    /// Each row's loss, if the model has one.
    pub losses: Vec<f64>,
    /// A weight for every row of the sample's data.
    pub weights: Option<&'a [f64]>,
}

impl Scored<'_> {
    /// Refuses predictions that overflowed, since no score of them means anything.
    pub fn check(&self) -> Result<()> {
        let place =
            |at: usize| place_of(self.sample.examples.source, self.sample.rows[at] as usize);
        self.predictions.first_overflow().map_or(Ok(()), |at| Err(overflow(place(at))))
    }

    /// The scores that are worth reporting.
    pub fn metrics(&self) -> Metrics {
        use Metric::*;
        let is_binary = match self.predictions.target {
            Target::Classes { classes, .. } => classes.len() == 2,
            _ => true,
        };
        let mut metrics = Metrics::default();
        for metric in [Loss, Accuracy, LogLoss, Auc, Rmse, Mae, R2] {
            if metric != Auc || is_binary {
                metrics.add(metric, self.score(metric));
            }
        }
        metrics
    }

    pub fn score(&self, metric: Metric) -> Option<f64> {
        let Predictions { target, are_probabilities, .. } = self.predictions;
        if !metric.applies(target.task(), are_probabilities) {
            return None;
        }
        let columns = 0..target.names().len();
        let error = |at, column| self.predictions.scores(at)[column] - self.truth(at, column);
        let squared_error = |column| self.mean(|at| error(at, column).powi(2));
        let is_right =
            |at, column| self.predictions.class(at, column) as f64 == self.truth(at, column);
        let value = match metric {
            Metric::Loss if self.losses.is_empty() => return None,
            Metric::Loss => self.mean(|at| self.losses[at]),
            Metric::Error => 1.0 - self.score(Metric::Accuracy)?,
            Metric::Accuracy => {
                let known: f64 = self.positions().map(|at| self.weight(at)).sum();
                let share = known / (known + self.sample.examples.unknown);
                share * mean(columns.map(|c| self.mean(|at| is_right(at, c).into())))
            }
            // These are read off a confusion matrix.
            Metric::BalancedAccuracy | Metric::MacroF1 => return None,
            Metric::LogLoss | Metric::CalibratedLoss => {
                mean(columns.map(|c| self.mean(|at| self.surprise(at, c))))
            }
            Metric::Auc => self.auc(),
            Metric::Rmse => mean(columns.map(|c| squared_error(c).sqrt())),
            Metric::Mae => mean(columns.map(|c| self.mean(|at| error(at, c).abs()))),
            Metric::R2 => mean(columns.map(|c| {
                let (first, centre) = (self.truth(0, c), self.mean(|at| self.truth(at, c)));
                let varies = self.positions().any(|at| self.truth(at, c) != first);
                let variance = self.mean(|at| (self.truth(at, c) - centre).powi(2));
                if varies { 1.0 - squared_error(c) / variance } else { f64::NAN }
            })),
        };
        value.is_finite().then_some(value)
    }

    /// Replaces the predictions by the best that ignore the inputs: these rows' mean, or their
    /// share of each class.
    pub fn guess_constant(&mut self) {
        let guess: Vec<f64> = match self.predictions.target {
            Target::Classes { classes, .. } => {
                let mut totals = vec![0.0; classes.len()];
                self.positions()
                    .for_each(|at| totals[self.truth(at, 0) as usize] += self.weight(at));
                let total: f64 = totals.iter().sum();
                totals.iter().map(|weight| weight / total).collect()
            }
            target => {
                (0..target.names().len()).map(|c| self.mean(|at| self.truth(at, c))).collect()
            }
        };
        self.predictions.values = guess.repeat(self.sample.rows.len());
        self.predictions.are_probabilities = self.predictions.target.task() == Task::Classify;
        self.losses.clear();
    }

    pub fn positions(&self) -> std::ops::Range<usize> {
        0..self.sample.rows.len()
    }

    pub fn weight(&self, at: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[self.sample.rows[at] as usize])
    }

    fn mean(&self, value: impl Fn(usize) -> f64) -> f64 {
        let total: f64 = self.positions().map(|at| self.weight(at)).sum();
        self.positions().map(|at| self.weight(at) * value(at)).sum::<f64>() / total
    }

    /// The position of the right class, or the right number in its own units.
    pub fn truth(&self, at: usize, column: usize) -> f64 {
        let (row, target) = (self.sample.rows[at] as usize, self.predictions.target);
        let encoded = match &self.sample.examples.targets {
            Targets::Classes(classes) => classes[row].into(),
            Targets::Values(values) => values[row * target.names().len() + column],
        };
        match target {
            Target::Numbers { centre, scale, .. } => centre[column] + scale[column] * encoded,
            _ => encoded,
        }
    }

    /// The negative log-probability of the truth, with probabilities floored as scikit-learn does.
    fn surprise(&self, at: usize, column: usize) -> f64 {
        let (scores, truth) = (self.predictions.scores(at), self.truth(at, column));
        let probability = match self.predictions.target {
            Target::Classes { .. } => scores[truth as usize],
            _ if truth == 1.0 => scores[column],
            _ => 1.0 - scores[column],
        };
        -probability.max(f64::EPSILON).ln()
    }

    /// The mean over the classes or labels that have both positive and negative rows.
    fn auc(&self) -> f64 {
        let (outputs, is_one_column) = match self.predictions.target {
            Target::Classes { classes, .. } => {
                (usize::from(classes.len() == 2)..classes.len(), true)
            }
            target => (0..target.names().len(), false),
        };
        let areas = outputs.map(|output| {
            let (column, positive) = if is_one_column { (0, output as f64) } else { (output, 1.0) };
            let row = |at| {
                (
                    self.predictions.scores(at)[output],
                    self.truth(at, column) == positive,
                    self.weight(at),
                )
            };
            area_under_roc(self.positions().map(row).collect())
        });
        mean(areas.filter(|area| area.is_finite()))
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The chance that a positive row outscores a negative one, with a tie counting as half. Each row
/// is a score, whether it is positive, and a weight.
fn area_under_roc(mut rows: Vec<(f64, bool, f64)>) -> f64 {
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut area, mut positives, mut negatives) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        let weight = |side| tied.iter().filter(|row| row.1 == side).map(|row| row.2).sum::<f64>();
        area += weight(true) * (negatives + weight(false) / 2.0);
        (positives, negatives) = (positives + weight(true), negatives + weight(false));
    }
    area / (positives * negatives)
}
