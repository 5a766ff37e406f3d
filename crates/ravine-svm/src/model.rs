//! A fitted kernel SVM.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::calibration::{MARKS, couple, density};
use crate::crew::Crew;
use crate::data::MAX_CLASSES;
use crate::error::ensure;
use crate::gram::{Expansion, Terms};
use crate::{Calibration, Error, Formulation, Kernel, Matrix, Result, Values};

/// A model of `f32` rows predicts in `f32` unless the errors in a decision value could reach this.
const ALLOWED_ERROR: f64 = 2e-3;
/// About how many multiply-adds one of [`Model::blocks`] takes.
const BLOCK_WORK: usize = 1 << 30;

/// A kernel SVM as plain arrays, in libsvm's layout.
///
/// A classifier has a machine for each pair of classes, in the order (0, 1), (0, 2), …, (1, 2), ….
/// A positive decision value is a vote for the first of its pair, even if there are only two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parts {
    /// What was minimised.
    pub formulation: Formulation,
    /// How rows are compared.
    pub kernel: Kernel,
    /// The support vectors, grouped by class. With a precomputed kernel it has only its width.
    pub vectors: Matrix<'static>,
    /// Each vector's row in the training data.
    pub support: Vec<usize>,
    /// How many vectors each class has, or the one total if there are no classes.
    pub counts: Vec<usize>,
    /// A column for each vector and a row for each class but one, or a single row. In the pair
    /// `(i, j)`, class `i` has its coefficients in row `j - 1` and class `j` in row `i`.
    pub coefficients: Vec<f64>,
    /// What each machine adds to its sum: the negative of libsvm's `rho`.
    pub intercepts: Vec<f64>,
    /// For probabilities, if they were asked for.
    pub calibration: Option<Calibration>,
}

/// A kernel SVM that is ready to predict. Clones share their arrays.
#[derive(Clone)]
pub struct Model {
    shared: Arc<(Parts, OnceLock<Result<Expansion>>)>,
    threads: usize,
}

/// The pairs of classes, in the order of a model's machines.
#[doc(hidden)]
pub fn pairs(classes: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..classes).flat_map(move |first| (first + 1..classes).map(move |second| (first, second)))
}

impl Parts {
    fn check(&self) -> Result<()> {
        self.kernel.check()?;
        let (classes, total, classifies) =
            (self.counts.len(), self.support.len(), self.formulation.classifies());
        let most = if classifies { MAX_CLASSES } else { 1 };
        ensure!((1..=most).contains(&classes), "the model cannot have {classes} classes");
        let machines = if classifies { pairs(classes).count() } else { 1 };
        let lines = if classifies { classes - 1 } else { 1 };
        let precomputed = self.kernel == Kernel::Precomputed;
        let counted = self.counts.iter().fold(0, |sum: usize, &count| sum.saturating_add(count));
        for (name, found, expected) in [
            ("vectors in its classes", counted, total),
            ("vectors", self.vectors.rows(), if precomputed { 0 } else { total }),
            ("coefficients", self.coefficients.len(), lines * total),
            ("intercepts", self.intercepts.len(), machines),
        ] {
            ensure!(found == expected, "the model has {found} {name}, not {expected}");
        }
        let inside = !precomputed || self.support.iter().all(|&row| row < self.vectors.columns());
        ensure!(inside, "a support vector lies beyond the precomputed kernel's columns");
        let finite =
            |values: &[f64], len| values.len() == len && values.iter().all(|x| x.is_finite());
        let sound = finite(&self.coefficients, lines * total) && finite(&self.intercepts, machines);
        ensure!(sound, "the model's coefficients are not finite");
        let calibrated = match &self.calibration {
            None => true,
            Some(Calibration::Sigmoids { a, b }) => {
                classifies && finite(a, machines) && finite(b, machines)
            }
            Some(Calibration::Laplace(scale)) => self.formulation.regresses() && scale.is_finite(),
            Some(Calibration::Marks(marks)) => {
                self.formulation == Formulation::OneClass && finite(marks, MARKS)
            }
        };
        ensure!(calibrated, "the model's probability information does not match it");
        Ok(())
    }

    /// The coefficients that are not zero, by vector.
    fn terms(&self) -> Terms {
        let (classes, total) = (self.counts.len(), self.support.len());
        let machine = |first: usize, second: usize| {
            first * (2 * classes - first - 1) / 2 + second - first - 1
        };
        let owners = (0..classes).flat_map(|class| std::iter::repeat_n(class, self.counts[class]));
        let (mut starts, mut entries) = (vec![0], Vec::new());
        for (vector, class) in owners.enumerate() {
            let column = self.coefficients.iter().skip(vector).step_by(total).enumerate();
            for (line, &coefficient) in column.filter(|(_, coefficient)| **coefficient != 0.0) {
                let index =
                    if line < class { machine(line, class) } else { machine(class, line + 1) };
                entries.push((index as u32, coefficient));
            }
            starts.push(entries.len());
        }
        Terms { starts, entries }
    }

    /// Each machine's vectors, with their coefficients.
    fn machines(&self) -> Vec<Vec<(usize, f64)>> {
        let (terms, mut machines) = (self.terms(), vec![Vec::new(); self.intercepts.len()]);
        for vector in 0..self.support.len() {
            terms
                .of(vector)
                .iter()
                .for_each(|&(machine, beta)| machines[machine as usize].push((vector, beta)));
        }
        machines
    }

    /// Each machine's weighted sum of `vectors`, in their form.
    fn collapse(&self, vectors: &Matrix) -> Result<Matrix<'static>> {
        let (machines, columns) = (self.machines(), vectors.columns());
        if vectors.pattern().is_none() {
            let mut values = vec![0.0; machines.len() * columns];
            for (terms, sums) in machines.iter().zip(values.chunks_mut(columns)) {
                terms.iter().for_each(|&(at, beta)| {
                    vectors.visit(at, |column, x| sums[column] += beta * x)
                });
            }
            return Matrix::dense(values, columns);
        }
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::<f64>::new());
        for terms in machines {
            let mut sums = BTreeMap::<u32, f64>::new();
            for (at, beta) in terms {
                vectors.visit(at, |column, x| *sums.entry(column as u32).or_default() += beta * x);
            }
            indices.extend(sums.keys());
            values.extend(sums.values());
            starts.push(values.len());
        }
        Matrix::sparse(starts, indices, values, columns)
    }

    fn expansion(&self) -> Result<Expansion> {
        let (mapped, machines) = (self.kernel.map(&self.vectors)?, self.intercepts.len());
        let vectors = mapped.as_ref().unwrap_or(&self.vectors);
        if matches!(self.kernel, Kernel::Linear | Kernel::Mapped(_)) && machines < vectors.rows() {
            let entries = (0..machines as u32).map(|machine| (machine, 1.0)).collect();
            let terms = Terms { starts: (0..=machines).collect(), entries };
            return Expansion::new(&self.collapse(vectors)?, &self.kernel, terms, 0.0);
        }
        let (terms, mut squares) = (self.terms(), vec![0.0; machines]);
        terms.entries.iter().for_each(|&(machine, beta)| squares[machine as usize] += beta * beta);
        let allowed = match vectors.values() {
            Values::F32(_) => ALLOWED_ERROR / squares.into_iter().fold(1.0, f64::max).sqrt(),
            Values::F64(_) => 0.0,
        };
        Expansion::new(vectors, &self.kernel, terms, allowed)
    }
}

impl Model {
    /// Checks that the parts agree with each other.
    pub fn new(parts: Parts) -> Result<Self> {
        parts.check()?;
        Ok(Self { shared: Arc::new((parts, OnceLock::new())), threads: 0 })
    }

    /// The same model, predicting on this many threads; 0 for all.
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The model's arrays.
    pub fn parts(&self) -> &Parts {
        &self.shared.0
    }

    /// A linear kernel's weights: a row for each machine, sparse if the vectors are.
    pub fn weights(&self) -> Result<Matrix<'static>> {
        ensure!(self.parts().kernel == Kernel::Linear, "only a linear kernel has weights");
        self.parts().collapse(&self.parts().vectors)
    }

    /// `x` in runs of rows that each take a fraction of a second to predict, so that a caller can
    /// stop between them.
    #[doc(hidden)]
    pub fn blocks<'a>(&self, x: &'a Matrix) -> impl Iterator<Item = Matrix<'a>> + use<'a> {
        let Parts { vectors, coefficients, intercepts, .. } = self.parts();
        let dense = vectors.rows().saturating_mul(vectors.columns());
        let cells = vectors.pattern().map_or(dense, |(_, indices)| indices.len());
        let work = cells + 16 * (coefficients.len() + intercepts.len());
        let size = (BLOCK_WORK / work.max(1) + 1).next_multiple_of(128);
        (0..x.rows().max(1)).step_by(size).map(move |first| match x.rows() <= size {
            true => x.view(),
            false => x.select(&(first..x.rows().min(first + size)).collect::<Vec<_>>()),
        })
    }

    /// Each row's class by vote, with ties going to the lowest; its value; or, from a one-class
    /// model, 1 if it is normal and -1 if not. Sparse rows may have any width.
    pub fn predict(&self, x: &Matrix) -> Result<Vec<f64>> {
        Crew::with(self.threads, |crew| self.predict_on(crew, x))
    }

    /// For each row in turn, the decision value of each machine.
    pub fn decisions(&self, x: &Matrix) -> Result<Vec<f64>> {
        let copy = |decisions: &[f64], out: &mut [f64]| out.copy_from_slice(decisions);
        Crew::with(self.threads, |crew| {
            self.evaluate(crew, x, self.parts().intercepts.len(), &copy)
        })
    }

    /// For each row in turn, how many pairs each class wins.
    pub fn votes(&self, x: &Matrix) -> Result<Vec<f64>> {
        Crew::with(self.threads, |crew| self.evaluate(crew, x, self.parts().counts.len(), &tally))
    }

    /// For each row in turn, the probability of each class, or of being normal and an outlier.
    pub fn probabilities(&self, x: &Matrix) -> Result<Vec<f64>> {
        let classes = self.parts().counts.len();
        Crew::with(self.threads, |crew| match &self.parts().calibration {
            Some(Calibration::Sigmoids { a, b }) => {
                self.evaluate(crew, x, classes, &|decisions, out| couple([a, b], decisions, out))
            }
            Some(Calibration::Marks(marks)) => {
                self.evaluate(crew, x, 2, &|decisions, out| density(marks, decisions[0], out))
            }
            _ => Err(Error::Invalid("the model was not fitted to give probabilities".into())),
        })
    }

    /// The most probable class if the model has probabilities, and else its prediction.
    pub(crate) fn likeliest_on(&self, crew: &mut Crew, x: &Matrix) -> Result<Vec<f64>> {
        let Parts { calibration: Some(Calibration::Sigmoids { a, b }), counts, .. } = self.parts()
        else {
            return self.predict_on(crew, x);
        };
        self.evaluate(crew, x, 1, &|decisions, out| {
            let mut p = vec![0.0; counts.len()];
            couple([a, b], decisions, &mut p);
            out[0] = (0..p.len()).rev().max_by(|&i, &j| p[i].total_cmp(&p[j])).unwrap_or(0) as f64;
        })
    }

    fn predict_on(&self, crew: &mut Crew, x: &Matrix) -> Result<Vec<f64>> {
        let Parts { formulation, counts, .. } = self.parts();
        self.evaluate(crew, x, 1, &|decisions, out| {
            out[0] = match formulation {
                Formulation::OneClass => {
                    if decisions[0] > 0.0 {
                        1.0
                    } else {
                        -1.0
                    }
                }
                _ if formulation.regresses() => decisions[0],
                _ => vote(counts.len(), decisions) as f64,
            }
        })
    }

    /// What `finish` makes of each row's decision values, `share` numbers a row.
    fn evaluate(
        &self,
        crew: &mut Crew,
        x: &Matrix,
        share: usize,
        finish: &(dyn Fn(&[f64], &mut [f64]) + Sync),
    ) -> Result<Vec<f64>> {
        let (parts, expansion) = &*self.shared;
        x.check_width(parts.vectors.columns())?;
        let mut out = vec![0.0; x.rows() * share];
        if out.is_empty() {
            return Ok(out);
        }
        if parts.kernel == Kernel::Precomputed {
            ensure!(x.pattern().is_none(), "a precomputed kernel must be dense");
            let machines = parts.machines();
            for (row, out) in out.chunks_mut(share).enumerate() {
                let term = |&(vector, beta): &(usize, f64)| beta * x.at(row, parts.support[vector]);
                let sums = machines.iter().map(|terms| terms.iter().map(term).sum::<f64>());
                finish(
                    &sums.zip(&parts.intercepts).map(|(sum, b)| sum + b).collect::<Vec<_>>(),
                    out,
                );
            }
            return Ok(out);
        }
        let expansion =
            expansion.get_or_init(|| parts.expansion()).as_ref().map_err(Error::clone)?;
        let mapped = parts.kernel.map(x)?;
        let machines = (&parts.kernel, &parts.intercepts[..]);
        expansion.evaluate(crew, machines, mapped.as_ref().unwrap_or(x), &mut out, finish)?;
        Ok(out)
    }

    /// Each machine's training rows and coefficients, to start a fit of this shape from.
    pub(crate) fn machines_by_row(
        &self,
        machines: usize,
        rows: usize,
    ) -> Result<Vec<Vec<(usize, f64)>>> {
        let parts = self.parts();
        let fits =
            parts.intercepts.len() == machines && parts.support.iter().all(|&row| row < rows);
        ensure!(fits, "the model to start from was fitted to other rows or classes");
        let mut machines = parts.machines();
        machines.iter_mut().flatten().for_each(|term| term.0 = parts.support[term.0]);
        Ok(machines)
    }
}

fn vote(classes: usize, decisions: &[f64]) -> usize {
    if let [decision] = decisions {
        return usize::from(*decision <= 0.0);
    }
    let mut votes = vec![0.0; classes];
    tally(decisions, &mut votes);
    (0..classes).rev().max_by_key(|&class| votes[class] as u32).unwrap_or(0)
}

fn tally(decisions: &[f64], votes: &mut [f64]) {
    for ((first, second), &decision) in pairs(votes.len()).zip(decisions) {
        votes[if decision > 0.0 { first } else { second }] += 1.0;
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts().fmt(f)
    }
}
