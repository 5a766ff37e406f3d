//! Cross-validation.

use crate::crew::Crew;
use crate::data::{fold, stratified};
use crate::error::ensure;
use crate::{Data, Fit, LinearModel, LinearSvm, Matrix, Model, Monitor, Result, Stop, Svm};

/// Settings that can be cross-validated, and that a search can vary.
pub(crate) trait Learner: Sync + Sized {
    type Model: Send + Sync;
    fn at(&self, c: f64, gamma: Option<f64>) -> Self;
    fn learn(
        &self,
        crew: &mut Crew,
        data: Data,
        classes: usize,
        start: Option<&Self::Model>,
    ) -> Result<Fit<Self::Model>>;
    fn apply(model: &Self::Model, crew: &mut Crew, x: &Matrix) -> Result<Vec<f64>>;
    fn class_weights(&self) -> &[f64];
    /// Whether a larger C would give the same model, or be further out of the solver's reach.
    fn is_final(fit: &Fit<Self::Model>) -> bool;
}

impl Learner for Svm {
    type Model = Model;

    fn at(&self, c: f64, gamma: Option<f64>) -> Self {
        let mut svm = Self { c, probabilities: false, ..self.clone() };
        svm.kernel.gamma_mut().into_iter().zip(gamma).for_each(|(own, gamma)| *own = gamma);
        svm
    }

    fn learn(
        &self,
        crew: &mut Crew,
        data: Data,
        classes: usize,
        start: Option<&Model>,
    ) -> Result<Fit<Model>> {
        self.fit_on(crew, data, classes, start)
    }

    fn apply(model: &Model, crew: &mut Crew, x: &Matrix) -> Result<Vec<f64>> {
        model.likeliest_on(crew, x)
    }

    fn class_weights(&self) -> &[f64] {
        &self.class_weights
    }

    fn is_final(fit: &Fit<Model>) -> bool {
        let certificate = fit.certificate();
        certificate.bound == 0 || certificate.stop == Stop::IterationLimit
    }
}

impl Learner for LinearSvm {
    type Model = LinearModel;

    fn at(&self, c: f64, _: Option<f64>) -> Self {
        Self { c, ..self.clone() }
    }

    fn learn(
        &self,
        crew: &mut Crew,
        data: Data,
        classes: usize,
        start: Option<&LinearModel>,
    ) -> Result<Fit<LinearModel>> {
        self.fit_on(crew, data, classes, start)
    }

    fn apply(model: &LinearModel, crew: &mut Crew, x: &Matrix) -> Result<Vec<f64>> {
        model.predict_on(crew, x)
    }

    fn class_weights(&self) -> &[f64] {
        &self.class_weights
    }

    fn is_final(_: &Fit<LinearModel>) -> bool {
        false
    }
}

/// Rows divided into folds.
pub(crate) struct Folds<'a> {
    pub data: Data<'a>,
    /// 1 if the targets are not classes.
    pub classes: usize,
    held: Vec<(Vec<usize>, Matrix<'static>)>,
}

impl<'a> Folds<'a> {
    pub fn new(data: Data<'a>, classes: usize, count: usize, seed: u64) -> Result<Self> {
        ensure!(count >= 2, "cross-validation needs at least 2 folds, not {count}");
        let order = stratified(data.x.rows(), (classes > 1).then_some(data.y), seed);
        let count = count.min(order.len());
        let folds = (0..count).map(|index| fold(&order, index, count));
        let held =
            folds.map(|rows| (data.x.select(&rows), rows)).map(|(x, rows)| (rows, x)).collect();
        Ok(Self { data, classes, held })
    }

    /// Fits without each fold in turn, and keeps what `keep` makes of each fit. Also returns each
    /// row's prediction by the model that did not see it.
    pub fn fit<L: Learner, K: Send>(
        &self,
        crew: &mut Crew,
        learner: &L,
        starts: &[Fit<L::Model>],
        keep: impl Fn(Fit<L::Model>) -> K + Sync,
    ) -> Result<(Vec<K>, Vec<f64>)> {
        let (count, rows) = (self.held.len(), self.data.x.rows());
        let results =
            crew.solve_all(count, self.classes < 4 && count >= crew.seats, |index, crew| {
                let (held, x) = &self.held[index];
                let mut weights: Vec<_> = (0..rows).map(|row| self.data.weight(row)).collect();
                held.iter().for_each(|&row| weights[row] = 0.0);
                let data = Data { weights: Some(&weights), ..self.data };
                let fit = learner.learn(
                    crew,
                    data,
                    self.classes,
                    starts.get(index).map(|fit| &fit.model),
                )?;
                Ok((L::apply(&fit.model, crew, x)?, keep(fit)))
            })?;
        let mut predictions = vec![0.0; rows];
        for ((held, _), (values, _)) in self.held.iter().zip(&results) {
            held.iter().zip(values).for_each(|(&row, &value)| predictions[row] = value);
        }
        Ok((results.into_iter().map(|(_, kept)| kept).collect(), predictions))
    }

    pub fn error(&self, predictions: &[f64], class_weights: &[f64]) -> f64 {
        let (mut sum, mut total) = (0.0, f64::MIN_POSITIVE);
        for (row, (prediction, y)) in predictions.iter().zip(self.data.y).enumerate() {
            let (factor, loss) = match self.classes {
                1 => (1.0, (prediction - y).powi(2)),
                _ => (self.data.class_weight(row, class_weights), f64::from(prediction != y)),
            };
            let weight = factor * self.data.weight(row);
            (sum, total) = (sum + weight * loss, total + weight);
        }
        sum / total
    }
}

impl Svm {
    /// Each row's prediction by a model fitted without its fold. Folds are stratified by class.
    /// With `probabilities`, a classifier predicts the most probable class.
    pub fn cross_validate(
        &self,
        data: Data,
        folds: usize,
        monitor: &mut Monitor,
    ) -> Result<Vec<f64>> {
        let probabilities = self.probabilities && self.formulation.classifies();
        let (classes, svm) = (self.check(data)?, Self { probabilities, ..self.clone() });
        let folds = Folds::new(data, classes, folds, self.seed)?;
        let problems = folds.held.len() * svm.problems(classes);
        Crew::watched(self.threads, monitor, problems, |crew| {
            Ok(folds.fit(crew, &svm, &[], drop)?.1)
        })
    }
}
