//! The settings of a kernel SVM, and its fit.

use serde::{Deserialize, Serialize};

use crate::calibration::{self, Calibration};
use crate::crew::Crew;
use crate::data::{MAX_CLASSES, check_positive, check_size};
use crate::dual::{Problem, Solution};
use crate::error::ensure;
use crate::gram::Space;
use crate::model::pairs;
use crate::watch::unwatched;
use crate::{Certificate, Data, Fit, Kernel, Model, Monitor, Parts, Result};

/// What a kernel SVM minimises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Formulation {
    /// Classifies, at a cost of C for each unit by which a row misses its margin.
    CSvc,
    /// Classifies, with at most a share `nu` of the rows inside the margin.
    NuSvc,
    /// Encloses the rows, leaving at most a share `nu` outside.
    OneClass,
    /// Regresses, at a cost of C for each unit of error beyond `epsilon`.
    EpsilonSvr,
    /// Regresses, with an `epsilon` that at most a share `nu` of the errors exceed.
    NuSvr,
}

impl Formulation {
    /// Whether its targets are classes.
    pub fn classifies(self) -> bool {
        matches!(self, Self::CSvc | Self::NuSvc)
    }

    /// Whether its targets are values.
    pub fn regresses(self) -> bool {
        matches!(self, Self::EpsilonSvr | Self::NuSvr)
    }
}

/// The settings of a kernel SVM. [`Svm::new`] gives libsvm's defaults.
#[derive(Clone, Debug, PartialEq)]
pub struct Svm {
    /// What to minimise.
    pub formulation: Formulation,
    /// How to compare rows.
    pub kernel: Kernel,
    /// The cost of errors. Infinity asks for a hard margin.
    pub c: f64,
    /// For the formulations that have one: above 0 and at most 1.
    pub nu: f64,
    /// The half-width of an epsilon-SVR's tube.
    pub epsilon: f64,
    /// A factor on the weights of each class's rows, or empty.
    pub class_weights: Vec<f64>,
    /// The largest violation of the optimality conditions to accept.
    pub tolerance: f64,
    /// The most memory to keep kernel values in. It changes no result.
    pub cache_bytes: usize,
    /// Whether to set settled rows aside for a while. It changes only the speed.
    pub shrinking: bool,
    /// The most steps for one problem: by default 2,000 a row, and at least ten million.
    pub max_iterations: Option<u64>,
    /// Whether to fit a [`Calibration`] too, which takes five more fits.
    pub probabilities: bool,
    /// Decides the folds of a calibration or a search.
    pub seed: u64,
    /// How many threads to use; 0 for all. It changes no result.
    pub threads: usize,
}

/// A solved machine, without its rows of coefficient zero.
struct Machine {
    terms: Vec<(u32, f64)>,
    intercept: f64,
    certificate: Certificate,
    calibration: Vec<f64>,
}

impl Svm {
    /// C 1, nu 0.5, epsilon 0.1, tolerance 0.001 and a cache of 200 MiB.
    pub fn new(formulation: Formulation, kernel: Kernel) -> Self {
        Self {
            formulation,
            kernel,
            c: 1.0,
            nu: 0.5,
            epsilon: 0.1,
            class_weights: Vec::new(),
            tolerance: 1e-3,
            cache_bytes: 200 << 20,
            shrinking: true,
            max_iterations: None,
            probabilities: false,
            seed: 0,
            threads: 0,
        }
    }

    /// Fits one machine, or one for each pair of classes.
    pub fn fit(&self, data: Data) -> Result<Fit<Model>> {
        self.fit_with(data, None, &mut unwatched)
    }

    /// Like [`Svm::fit`], under a monitor. A C-SVC or epsilon-SVR can `start` from a model fitted
    /// to the same rows with other settings, which changes only the time taken.
    pub fn fit_with(
        &self,
        data: Data,
        start: Option<&Model>,
        monitor: &mut Monitor,
    ) -> Result<Fit<Model>> {
        let classes = self.check(data)?;
        let problems = self.problems(classes);
        Crew::watched(self.threads, monitor, problems, |crew| {
            self.fit_on(crew, data, classes, start)
        })
    }

    /// Checks the settings and the data, and counts the classes: 1 if there are none.
    pub(crate) fn check(&self, data: Data) -> Result<usize> {
        self.kernel.check()?;
        check_positive("the tolerance", self.tolerance)?;
        let (formulation, nu) = (self.formulation, self.nu);
        if !matches!(formulation, Formulation::NuSvc | Formulation::OneClass) {
            check_positive("C", self.c)?;
        }
        match formulation {
            Formulation::CSvc => {}
            Formulation::EpsilonSvr => check_size("epsilon", self.epsilon)?,
            _ => ensure!(nu > 0.0 && nu <= 1.0, "nu must be above 0 and at most 1, not {nu}"),
        }
        ensure!(
            formulation != Formulation::NuSvr || self.c.is_finite(),
            "a nu-SVR needs a finite C"
        );
        if self.kernel == Kernel::Precomputed {
            let (rows, columns) = (data.x.rows(), data.x.columns());
            ensure!(data.x.pattern().is_none(), "a precomputed kernel must be dense");
            ensure!(
                rows == columns,
                "a precomputed kernel must be square, not {rows} by {columns}"
            );
        }
        match formulation {
            Formulation::OneClass => data.check_weights().map(|()| 1),
            _ if formulation.regresses() => data.check_values().map(|()| 1),
            _ => data.check_classes(&self.class_weights, MAX_CLASSES),
        }
    }

    /// How many problems a fit solves.
    pub(crate) fn problems(&self, classes: usize) -> usize {
        let folds = self.probabilities && self.formulation != Formulation::OneClass;
        pairs(classes).count().max(1) * if folds { 1 + calibration::FOLDS } else { 1 }
    }

    /// Whether the margin is an unknown of the dual problem, rather than 1.
    pub(crate) fn finds_margin(&self) -> bool {
        self.formulation == Formulation::NuSvc
            || self.formulation == Formulation::CSvc && self.c.is_infinite()
    }

    /// The error in a kernel value that the solver can afford.
    fn allowed_error(&self, data: Data) -> f64 {
        let largest = |values: &[f64]| values.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
        let weight = data.weights.map_or(1.0, largest) * largest(&self.class_weights).max(1.0);
        let bound = match self.formulation {
            Formulation::NuSvc | Formulation::OneClass => weight,
            Formulation::CSvc => self.c * weight,
            _ => (self.c * weight).max(largest(data.y)),
        };
        (self.tolerance / 16.0 / bound).min(self.tolerance)
    }

    pub(crate) fn fit_on(
        &self,
        crew: &mut Crew,
        data: Data,
        classes: usize,
        start: Option<&Model>,
    ) -> Result<Fit<Model>> {
        let classifies = self.formulation.classifies();
        let class_of = |row: usize| if classifies { data.y[row] as usize } else { 0 };
        let weight = |row| {
            data.weight(row)
                * if classifies { data.class_weight(row, &self.class_weights) } else { 1.0 }
        };
        let mut members = vec![Vec::new(); classes];
        for row in (0..data.x.rows()).filter(|&row| weight(row) > 0.0) {
            members[class_of(row)].push(row as u32);
        }
        let sides: Vec<_> = if classifies { pairs(classes).collect() } else { vec![(0, 0)] };
        let problem = |(first, second): (usize, usize)| {
            let mut rows = members[first].clone();
            if classifies {
                rows.extend(&members[second]);
                rows.sort();
            }
            let target = |row: usize| match self.formulation {
                Formulation::OneClass => 0.0,
                _ if classifies => {
                    if class_of(row) == first {
                        1.0
                    } else {
                        -1.0
                    }
                }
                _ => data.y[row],
            };
            let each =
                |of: &dyn Fn(usize) -> f64| rows.iter().map(|&row| of(row as usize)).collect();
            Problem { targets: each(&target), weights: each(&weight), rows }
        };
        let starts =
            start.map(|model| model.machines_by_row(sides.len(), data.x.rows())).transpose()?;

        let machines = {
            let mapped = self.kernel.map(data.x)?;
            let x = mapped.as_ref().unwrap_or(data.x);
            let space = Space::new(x, &self.kernel, self.allowed_error(data))?;
            crew.solve_all(sides.len(), sides.len() >= 2 * crew.seats, |index, crew| {
                let start = starts.as_ref().map(|starts| &starts[index][..]);
                self.machine(crew, &space, &problem(sides[index]), start)
            })?
        };
        let parts = self.assemble(data, &members, &sides, &machines);
        let model = Model::new(parts)?.with_threads(self.threads);
        Ok(Fit {
            model,
            certificates: machines.iter().map(|machine| machine.certificate).collect(),
        })
    }

    fn machine(
        &self,
        crew: &mut Crew,
        space: &Space,
        problem: &Problem,
        start: Option<&[(usize, f64)]>,
    ) -> Result<Machine> {
        let start = start.map(|terms| {
            let mut betas = vec![0.0; problem.rows.len()];
            for &(row, beta) in terms {
                problem
                    .rows
                    .binary_search(&(row as u32))
                    .into_iter()
                    .for_each(|at| betas[at] = beta);
            }
            betas
        });
        let solution = problem.solve(crew, (self, space), start.as_deref())?;
        let calibration = match self.probabilities {
            true => calibration::fit(crew, (self, space), problem, &solution)?,
            false => Vec::new(),
        };
        let Solution { betas, intercept, certificate, .. } = solution;
        let terms =
            problem.rows.iter().copied().zip(betas).filter(|&(_, beta)| beta != 0.0).collect();
        Ok(Machine { terms, intercept, certificate, calibration })
    }

    fn assemble(
        &self,
        data: Data,
        members: &[Vec<u32>],
        sides: &[(usize, usize)],
        machines: &[Machine],
    ) -> Parts {
        let mut used = vec![false; data.x.rows()];
        machines
            .iter()
            .flat_map(|machine| &machine.terms)
            .for_each(|&(row, _)| used[row as usize] = true);
        let (mut support, mut counts) = (Vec::new(), Vec::new());
        for rows in members {
            let before = support.len();
            support.extend(rows.iter().map(|&row| row as usize).filter(|&row| used[row]));
            counts.push(support.len() - before);
        }
        let mut place = vec![0; used.len()];
        support.iter().enumerate().for_each(|(at, &row)| place[row] = at);
        let mut coefficients = vec![0.0; (members.len() - 1).max(1) * support.len()];
        for (&(first, second), machine) in sides.iter().zip(machines) {
            for &(row, beta) in &machine.terms {
                let line = if beta > 0.0 { second.saturating_sub(1) } else { first };
                coefficients[line * support.len() + place[row as usize]] = beta;
            }
        }
        let numbers = machines.iter().map(|machine| &machine.calibration[..]);
        Parts {
            formulation: self.formulation,
            kernel: self.kernel.clone(),
            vectors: data.x.select(if self.kernel == Kernel::Precomputed { &[] } else { &support }),
            support,
            counts,
            coefficients,
            intercepts: machines.iter().map(|machine| machine.intercept).collect(),
            calibration: Calibration::gather(self.formulation, numbers),
        }
    }
}
