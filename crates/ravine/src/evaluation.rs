//! A model's scores on some data, with what is needed to judge them.

use serde::Serialize;

use crate::data::Target;
use crate::scored::Scored;
use crate::{Data, Metric, Metrics, Model, Result};

/// A confusion matrix has the square of the number of classes, so more than this get none.
const MAX_CLASSES: usize = 1000;

/// What [`Model::assess`] finds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// The model's scores.
    pub metrics: Metrics,
    /// The scores of always guessing this data's commonest class, or its mean.
    pub baseline: Metrics,
    /// Which classes are taken for which, if the target is one column of them.
    pub confusion: Option<Confusion>,
    /// Values and classes that training did not have.
    pub notes: Vec<String>,
}

/// How often each class is predicted for the rows of each class.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Confusion {
    /// The classes, sorted.
    pub classes: Vec<String>,
    /// The number or weight of rows, by their true class and then by the predicted one.
    pub counts: Vec<Vec<f64>>,
}

impl Confusion {
    pub(crate) fn of(scored: &Scored) -> Option<Self> {
        let Target::Classes { classes, .. } = scored.predictions.target else { return None };
        (classes.len() <= MAX_CLASSES).then(|| {
            let mut counts = vec![vec![0.0; classes.len()]; classes.len()];
            for at in scored.positions() {
                let (truth, guess) = (scored.truth(at, 0), scored.predictions.class(at, 0));
                counts[truth as usize][guess] += scored.weight(at);
            }
            Self { classes: classes.clone(), counts }
        })
    }

    /// The rows of a class.
    pub fn rows(&self, class: usize) -> f64 {
        self.counts[class].iter().sum()
    }

    fn predicted(&self, class: usize) -> f64 {
        self.counts.iter().map(|row| row[class]).sum()
    }

    /// The share of a class's predictions that are right, if there are any.
    pub fn precision(&self, class: usize) -> Option<f64> {
        share(self.counts[class][class], self.predicted(class))
    }

    /// The share of a class's rows that are found, if there are any.
    pub fn recall(&self, class: usize) -> Option<f64> {
        share(self.counts[class][class], self.rows(class))
    }

    /// The harmonic mean of those two.
    pub fn f1(&self, class: usize) -> Option<f64> {
        share(2.0 * self.counts[class][class], self.rows(class) + self.predicted(class))
    }

    /// The mean of a score over the classes that have one.
    fn mean(&self, score: fn(&Self, usize) -> Option<f64>) -> Option<f64> {
        let scores: Vec<_> = (0..self.classes.len()).filter_map(|it| score(self, it)).collect();
        share(scores.iter().sum(), scores.len() as f64)
    }
}

fn share(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

impl Model {
    /// Like [`evaluate`](Self::evaluate), with more scores, a baseline and a confusion matrix.
    pub fn assess(&self, data: &Data) -> Result<Evaluation> {
        self.with_scores(data, |mut scored| {
            let (metrics, confusion) = all_scores(&scored);
            let mut notes = self.unseen(data)?;
            notes.extend(scored.sample.examples.note.clone());
            scored.guess_constant();
            Ok(Evaluation { metrics, baseline: all_scores(&scored).0, confusion, notes })
        })
    }

    /// Notes on the categories in some data that training did not have.
    pub fn unseen(&self, data: &Data) -> Result<Vec<String>> {
        let table = data.table().filter(|_| self.coding.encoder.has_header().is_some());
        Ok(table.map(|table| self.coding.encoder.unseen(table)).transpose()?.unwrap_or_default())
    }
}

fn all_scores(scored: &Scored) -> (Metrics, Option<Confusion>) {
    let (mut metrics, confusion) = (scored.metrics(), Confusion::of(scored));
    if let Some(confusion) = &confusion {
        metrics.add(Metric::BalancedAccuracy, confusion.mean(Confusion::recall));
        metrics.add(Metric::MacroF1, confusion.mean(Confusion::f1));
    }
    (metrics, confusion)
}
