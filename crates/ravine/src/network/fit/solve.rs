//! Training by a second-order solver, for which an epoch is one iteration on all the rows.

use super::{Fitting, diverged};
use crate::graph::{Dtype, Params, Role};
use crate::optim::{self, Method, Solver, flatten};
use crate::settings::{Loss, chosen};
use crate::solvers::Search;
use crate::watch::{Pause, Watch};
use crate::{Error, Result, Settings, Status, Stop};

const STATE: &str = "state";

impl Fitting<'_> {
    pub(super) fn solve(
        &mut self,
        solver: Solver,
        threads: usize,
        watch: &mut Watch,
    ) -> Result<Stop> {
        let (settings, train) = (self.job.settings, self.job.train);
        let start = flatten(&self.params);
        solver.method.check(start.len()).map_err(|error| Error::setting("optimizer", error))?;
        let needs_squares = matches!(solver.method, Method::LevenbergMarquardt { .. });
        if needs_squares && !self.network.has_residuals() {
            let cause = "levenberg-marquardt needs the squared loss, and one output a row; use \
                         hessian-free or lbfgs";
            return Err(Error::setting("optimizer", cause));
        }
        if self.params.iter().any(|param| self.params.constraint(param).is_some()) {
            let cause =
                "a solver cannot keep a matrix orthogonal; use by=exp, or a rule such as adam";
            return Err(Error::setting("optimizer", cause));
        }
        note_what_is_unused(settings, train.rows.len(), watch)?;
        let loss = chosen(&settings.loss);
        if matches!(**loss, Loss::Absolute | Loss::Quantile(_) | Loss::Hinge)
            && !matches!(solver.method, Method::Lbfgs { .. })
        {
            let note = format!("`{loss}` loss has no curvature for this solver to use; try lbfgs");
            watch.observer.note(&note);
        }

        let rows = train.examples.dataset.select(train.rows)?;
        let objective = self.network.objective(rows.into(), threads);
        let mut objective = objective.with_decay(*chosen(&settings.weight_decay));
        // The loop over epochs does the counting.
        let solver = Solver { iterations: u64::MAX, ..solver };
        let mut search = match self.solver.find(STATE) {
            Some(state) => solver.resume(&mut objective, start.len(), &self.solver[state].to_vec()),
            None => solver.start(&mut objective, &start),
        }?;

        let total = *chosen(&settings.epochs);
        let status = |done| Status { stage: "training", done, total };
        let stop = self.run(watch, |fitting, watch| {
            match watch.pause(status(fitting.trainer.progress().steps)) {
                Some(Pause::Stop(stop)) => return Ok(Err(stop)),
                Some(Pause::Checkpoint) => {
                    fitting.keep(&search);
                    watch.checkpoint(&fitting.model()?);
                }
                None => {}
            }
            let (Fitting { trainer, params, .. }, mut asked) = (fitting, None);
            let ended = trainer.solver_epoch(params, &mut search, &mut objective, |progress| {
                asked = watch.stop(status(progress.steps));
                asked.is_none()
            })?;
            match ended {
                Ok(epoch) => Ok(Ok(epoch)),
                Err(optim::Stop::Diverged) => Err(diverged(settings, trainer.progress().steps + 1)),
                Err(optim::Stop::Converged) => Ok(Err(Stop::Converged)),
                Err(_) => Ok(Err(asked.unwrap_or(Stop::Stalled))),
            }
        })?;
        self.keep(&search);
        Ok(stop)
    }

    /// Puts the solver's state where a checkpoint finds it.
    fn keep(&mut self, search: &Search) {
        let state = search.state();
        self.solver = Params::new(Dtype::F64, 0);
        let array = self.solver.add(STATE, [state.len()], Role::State);
        self.solver[array].assign(state);
    }
}

fn note_what_is_unused(settings: &Settings, rows: usize, watch: &mut Watch) -> Result<()> {
    let mut unused = Vec::new();
    for (name, neutral) in [("lr", "1"), ("schedule", "constant"), ("clip", "none")] {
        if settings.clone().with(name, neutral)?.differences(settings).next().is_some() {
            unused.push(name);
        }
    }
    unused.extend(chosen(&settings.batch_size).0.lt(&rows).then_some("batch_size"));
    unused.extend(chosen(&settings.average).0.map(|_| "average"));
    unused.extend(chosen(&settings.model).to_string().contains("dropout").then_some("dropout"));
    if !unused.is_empty() {
        let (solver, unused) = (chosen(&settings.optimizer), unused.join(", "));
        let note =
            format!("{solver} chooses its own steps on all the rows, so it ignores {unused}");
        watch.observer.note(&note);
    }
    Ok(())
}
