//! Linear SVMs with liblinear's objectives (Fan, Chang, Hsieh, Wang and Lin, "LIBLINEAR: a library
//! for large linear classification", 2008).
//!
//! As there, the intercept is the weight of a constant input, and is penalised with the others.
//! [`newton`] solves squared losses, [`descent`] the others and data with more columns than rows,
//! [`lasso`] the L1 penalty and [`joint`] the Crammer-Singer loss.

mod descent;
mod joint;
mod lasso;
mod model;
mod newton;
mod objective;
mod rows;

use serde::{Deserialize, Serialize};

pub use self::model::LinearModel;
use self::objective::{Objective, Target};
use self::rows::Rows;
use crate::crew::Crew;
use crate::data::{check_positive, check_size};
use crate::error::ensure;
use crate::watch::unwatched;
use crate::{Certificate, Data, Fit, Monitor, Result, Stop};

const MAX_CLASSES: usize = 100_000;
/// The most weights in a model: 8 GiB.
const MAX_WEIGHTS: usize = 1 << 30;

/// What a row costs, given its decision value `f` and its target `y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Loss {
    /// `max(0, 1 - y f)`, for each class against the rest.
    Hinge,
    /// The square of that.
    SquaredHinge,
    /// `max(0, 1 + the best other class's f - the own class's f)`, for all classes at once.
    CrammerSinger,
    /// `max(0, |y - f| - epsilon)`, for regression.
    EpsilonInsensitive,
    /// The square of that.
    SquaredEpsilonInsensitive,
}

impl Loss {
    /// Whether its targets are classes.
    pub fn classifies(self) -> bool {
        matches!(self, Self::Hinge | Self::SquaredHinge | Self::CrammerSinger)
    }

    fn is_squared(self) -> bool {
        matches!(self, Self::SquaredHinge | Self::SquaredEpsilonInsensitive)
    }
}

/// What the weights cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Penalty {
    /// Half the sum of their squares.
    L2,
    /// The sum of their sizes, which sets many to zero. It needs a squared loss.
    L1,
}

/// The settings of a linear SVM, which minimises `penalty + C Σ weight × loss`.
#[derive(Clone, Debug, PartialEq)]
pub struct LinearSvm {
    /// What a row costs.
    pub loss: Loss,
    /// What the weights cost.
    pub penalty: Penalty,
    /// The factor on the losses.
    pub c: f64,
    /// The half-width of a regression's tube.
    pub epsilon: f64,
    /// The constant input whose weight gives the intercept; 0 for none.
    pub intercept_scaling: f64,
    /// A factor on each class's C, or empty. Against the rest, it applies to the one class only.
    pub class_weights: Vec<f64>,
    /// The violation, or the duality gap as a share of the objective, to accept.
    pub tolerance: f64,
    /// The most passes and Newton steps for one machine. By default, about 2,000 passes' work.
    pub max_iterations: Option<u64>,
    /// Decides the order of the rows, and the folds of a search.
    pub seed: u64,
    /// How many threads to use; 0 for all. It changes no result.
    pub threads: usize,
}

/// A machine's weights, with that of the constant input last.
type Machine = (Vec<f64>, Certificate);

impl LinearSvm {
    /// scikit-learn's defaults: the L2 penalty, C 1, epsilon 0, an intercept and tolerance 0.0001.
    pub fn new(loss: Loss) -> Self {
        Self {
            loss,
            penalty: Penalty::L2,
            c: 1.0,
            epsilon: 0.0,
            intercept_scaling: 1.0,
            class_weights: Vec::new(),
            tolerance: 1e-4,
            max_iterations: None,
            seed: 0,
            threads: 0,
        }
    }

    /// Fits one machine, or one for each of three or more classes.
    pub fn fit(&self, data: Data) -> Result<Fit<LinearModel>> {
        self.fit_with(data, None, &mut unwatched)
    }

    /// Like [`LinearSvm::fit`], under a monitor. A squared loss can `start` from another model.
    pub fn fit_with(
        &self,
        data: Data,
        start: Option<&LinearModel>,
        monitor: &mut Monitor,
    ) -> Result<Fit<LinearModel>> {
        let classes = self.check(data)?;
        let problems = self.problems(classes);
        Crew::watched(self.threads, monitor, problems, |crew| {
            self.fit_on(crew, data, classes, start)
        })
    }

    /// Checks the settings and the data, and counts the classes: 1 if there are none.
    pub(crate) fn check(&self, data: Data) -> Result<usize> {
        check_positive("C", self.c)?;
        ensure!(
            self.c.is_finite(),
            "a linear SVM needs a finite C; for a hard margin use a linear kernel"
        );
        check_positive("the tolerance", self.tolerance)?;
        check_size("epsilon", self.epsilon)?;
        check_size("the intercept's scaling", self.intercept_scaling)?;
        ensure!(
            self.penalty == Penalty::L2 || self.loss.is_squared(),
            "the L1 penalty needs a squared loss"
        );
        let classes = match self.loss.classifies() {
            true => data.check_classes(&self.class_weights, MAX_CLASSES)?,
            false => data.check_values().map(|()| 1)?,
        };
        let weights = data.x.columns() * if classes == 2 { 1 } else { classes };
        ensure!(weights <= MAX_WEIGHTS, "{weights} weights are over the limit of {MAX_WEIGHTS}");
        Ok(classes)
    }

    pub(crate) fn problems(&self, classes: usize) -> usize {
        if classes == 2 || self.loss == Loss::CrammerSinger { 1 } else { classes }
    }

    pub(crate) fn fit_on(
        &self,
        crew: &mut Crew,
        data: Data,
        classes: usize,
        start: Option<&LinearModel>,
    ) -> Result<Fit<LinearModel>> {
        let (rows, columns) = (Rows::new(data.x, self.intercept_scaling)?, data.x.columns());
        let count = if classes == 2 { 1 } else { classes };
        let fits = start
            .is_none_or(|model| model.columns() == columns && model.intercepts().len() == count);
        ensure!(fits, "the model to start from has other columns or classes");
        let (machines, certificates): (Vec<_>, _) = if self.loss == Loss::CrammerSinger {
            let (machines, certificate) = joint::solve(crew, self, &rows, data, classes)?;
            (machines, vec![certificate])
        } else {
            let machines = crew.solve_all(count, count >= crew.seats, |index, crew| {
                let objective = Objective {
                    svm: self,
                    rows: &rows,
                    targets: self.targets(data, classes, index),
                };
                let start = start.map(|model| model.machine(index, self.intercept_scaling));
                objective.solve(crew, start).inspect(|_| crew.watch.count_solved(1))
            })?;
            machines.into_iter().unzip()
        };
        let intercepts = machines.iter().map(|w| w[columns] * self.intercept_scaling).collect();
        let weights = machines.into_iter().flat_map(|w| w.into_iter().take(columns)).collect();
        let model = LinearModel::new(self.loss.classifies(), weights, intercepts)
            .map_err(|_| data.x.overflow())?;
        Ok(Fit { model: model.with_threads(self.threads), certificates })
    }

    fn targets(&self, data: Data, classes: usize, machine: usize) -> Vec<Target> {
        let positive = if classes == 2 { 1.0 } else { machine as f64 };
        let target = |(row, &y): (usize, &f64)| {
            let cost = self.c * data.weight(row);
            let weighted = || cost * data.class_weight(row, &self.class_weights);
            match classes {
                1 => Target { low: y - self.epsilon, high: y + self.epsilon, cost },
                _ if y == positive => Target { low: 1.0, high: f64::INFINITY, cost: weighted() },
                _ => Target {
                    low: f64::NEG_INFINITY,
                    high: -1.0,
                    cost: if classes == 2 { weighted() } else { cost },
                },
            }
        };
        data.y.iter().enumerate().map(target).collect()
    }

    /// Why a solver must end after `iterations`, which took the work of `passes` over all rows.
    fn halt(
        &self,
        crew: &Crew,
        iterations: u64,
        passes: f64,
        violation: f64,
    ) -> Result<Option<Stop>> {
        crew.watch.advance(1, violation);
        let spent = self.max_iterations.map_or(passes >= 2000.0, |limit| iterations >= limit);
        Ok(if crew.watch.poll()? {
            Some(Stop::Monitor)
        } else {
            spent.then_some(Stop::IterationLimit)
        })
    }
}
