//! The search for C and gamma.

use crate::crew::Crew;
use crate::data::{check_positive, stratified};
use crate::error::ensure;
use crate::folds::{Folds, Learner};
use crate::{Data, Formulation, Kernel, LinearSvm, Matrix, Monitor, Result, Svm};

/// A climb ends at an error this many times its best.
const WORSE: f64 = 1.02;

/// A search by cross-validation.
///
/// For each gamma it climbs through the Cs, starting each fold's fit from its last, until the error
/// has clearly risen or no row is held back by C. It walks through the gammas from the middle
/// outwards in the same way.
#[derive(Clone, Debug, PartialEq)]
pub struct Search {
    /// The Cs to try, ascending. If empty, the settings' own.
    pub cs: Vec<f64>,
    /// The gammas to try, ascending. If empty, the kernel's own.
    pub gammas: Vec<f64>,
    /// How many folds to use.
    pub folds: usize,
    /// Of more rows than this, a sample is used.
    pub max_rows: usize,
}

/// One point that a search tried.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// Its C.
    pub c: f64,
    /// Its gamma, if the kernel has one.
    pub gamma: Option<f64>,
    /// The weighted share of rows misclassified, or the mean squared error, on held-out rows.
    pub error: f64,
}

impl Trial {
    /// The settings with this C and gamma.
    #[doc(hidden)]
    pub fn apply(&self, svm: &Svm) -> Svm {
        Svm { probabilities: svm.probabilities, ..svm.at(self.c, self.gamma) }
    }
}

impl Folds<'_> {
    fn is_worse(&self, error: f64, best: f64) -> bool {
        // One more mistake among few rows says nothing.
        let slack = if self.classes > 1 { 1.5 / self.data.x.rows() as f64 } else { 0.0 };
        error > WORSE * best + slack
    }

    /// Tries ascending Cs, and returns the least error. A trial cut short counts only if it is the first.
    fn climb<L: Learner>(
        &self,
        crew: &mut Crew,
        learner: &L,
        cs: &[f64],
        gamma: Option<f64>,
        trials: &mut Vec<Trial>,
    ) -> Result<f64> {
        let (mut fits, mut best) = (Vec::new(), f64::INFINITY);
        for &c in cs {
            let predictions;
            (fits, predictions) = self.fit(crew, &learner.at(c, gamma), &fits, |fit| fit)?;
            let (error, cut) =
                (self.error(&predictions, learner.class_weights()), crew.watch.poll()?);
            if !cut || trials.is_empty() {
                trials.push(Trial { c, gamma, error });
            }
            best = best.min(error);
            if cut || self.is_worse(error, best) || fits.iter().all(L::is_final) {
                break;
            }
        }
        Ok(best)
    }
}

impl Search {
    /// The rows that a kernel SVM is searched on by default.
    #[doc(hidden)]
    pub const SAMPLE: usize = 8000;

    /// Powers of four for a kernel SVM on scaled data: C from 1/4 to 1,024, and gamma within a factor
    /// of 64 of [`Matrix::scale_gamma`]. Four folds of up to 8,000 rows.
    pub fn around(x: &Matrix) -> Self {
        let gamma = x.scale_gamma();
        let gammas = (-3..=3).map(|power| gamma * 4_f64.powi(power)).collect();
        Self {
            cs: (-1..=5).map(|power| 4_f64.powi(power)).collect(),
            gammas,
            folds: 4,
            max_rows: Self::SAMPLE,
        }
    }

    /// Powers of four for a linear SVM: C from 1/256 to 64. Four folds of up to 100,000 rows.
    pub fn linear() -> Self {
        let cs = (-4..=3).map(|power| 4_f64.powi(power)).collect();
        Self { cs, gammas: Vec::new(), folds: 4, max_rows: 100_000 }
    }

    /// Every point that it tries for a kernel SVM, best first. Ties go to the one tried first.
    pub fn run(&self, svm: &Svm, data: Data, monitor: &mut Monitor) -> Result<Vec<Trial>> {
        ensure!(
            svm.formulation != Formulation::OneClass,
            "a one-class SVM has no error to search by"
        );
        let classes = svm.check(data)?;
        let cs = if self.cs.is_empty() || svm.formulation == Formulation::NuSvc {
            &[svm.c]
        } else {
            &self.cs[..]
        };
        let gammas: Vec<_> = match svm.kernel.gamma() {
            Some(_) if !self.gammas.is_empty() => self.gammas.iter().copied().map(Some).collect(),
            own => vec![own],
        };
        gammas.iter().try_for_each(|&gamma| svm.at(1.0, gamma).kernel.check())?;
        let problems = cs.len() * gammas.len() * self.folds * svm.at(1.0, None).problems(classes);
        let max_rows = if svm.kernel == Kernel::Precomputed { usize::MAX } else { self.max_rows };
        let search = Self { max_rows, ..self.clone() };
        Crew::watched(svm.threads, monitor, problems, |crew| {
            search.explore(crew, svm, (data, classes, svm.seed), cs, &gammas)
        })
    }

    /// Like [`Search::run`], for a linear SVM.
    pub fn run_linear(
        &self,
        svm: &LinearSvm,
        data: Data,
        monitor: &mut Monitor,
    ) -> Result<Vec<Trial>> {
        let classes = svm.check(data)?;
        let cs = if self.cs.is_empty() { &[svm.c] } else { &self.cs[..] };
        let problems = cs.len() * self.folds * svm.problems(classes);
        Crew::watched(svm.threads, monitor, problems, |crew| {
            self.explore(crew, svm, (data, classes, svm.seed), cs, &[None])
        })
    }

    fn explore<L: Learner>(
        &self,
        crew: &mut Crew,
        learner: &L,
        (data, classes, seed): (Data, usize, u64),
        cs: &[f64],
        gammas: &[Option<f64>],
    ) -> Result<Vec<Trial>> {
        cs.iter().try_for_each(|&c| check_positive("C", c))?;
        let (rows, kept) = (data.x.rows(), self.max_rows.max(2));
        let sample = (rows > kept).then(|| {
            let order = stratified(rows, (classes > 1).then_some(data.y), seed);
            let mut chosen: Vec<_> = (0..kept).map(|index| order[index * rows / kept]).collect();
            chosen.sort_unstable();
            let (y, weights): (Vec<_>, Vec<_>) =
                chosen.iter().map(|&row| (data.y[row], data.weight(row))).unzip();
            (data.x.select(&chosen), y, weights)
        });
        let data =
            sample.as_ref().map_or(data, |(x, y, weights)| Data { x, y, weights: Some(weights) });
        let folds = Folds::new(data, classes, self.folds, seed)?;

        let (lower, upper) = gammas.split_at(gammas.len() / 2);
        let (mut trials, mut best) = (Vec::new(), f64::INFINITY);
        for walk in [upper.to_vec(), lower.iter().rev().copied().collect()] {
            for gamma in walk {
                let error = folds.climb(crew, learner, cs, gamma, &mut trials)?;
                best = best.min(error);
                if folds.is_worse(error, best) || crew.watch.poll()? {
                    break;
                }
            }
        }
        trials.sort_by(|a, b| a.error.total_cmp(&b.error));
        Ok(trials)
    }
}
