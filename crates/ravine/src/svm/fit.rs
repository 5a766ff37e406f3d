//! A run that trains an SVM.

use std::time::{Duration, Instant};

use super::observe::Stage;
use super::{
    Data, Fit, Fitted, Formulation, LinearSvm, Loss, Machine, Monitor, Search, Svm, Trial, inputs,
};
use crate::data::{Source, Targets, Task};
use crate::job::Job;
use crate::model::Learner;
use crate::resume::Fingerprint;
use crate::settings::{Family, Gamma, ModelSpec, SvmSpec, chosen};
use crate::watch::Watch;
use crate::{Error, History, Model, Result, Settings, Stop};

/// Beside the group `Optimisation`, the settings that only a network reads.
const FOR_NETWORKS: [&str; 5] = ["loss", "init", "epochs", "patience", "metric"];

/// If the model is an SVM, chooses how its data is divided and scaled.
pub(crate) fn prepare(settings: &mut Settings, source: &Source) -> Result<()> {
    let Some(ModelSpec::Svm(_)) = settings.model.as_deref() else { return Ok(()) };
    for field in Settings::FIELDS {
        let is_foreign = field.group == "Optimisation" || FOR_NETWORKS.contains(&field.name);
        if is_foreign && !settings.get(field.name)?.is_null() {
            return Err(Error::setting(
                field.name,
                "it is for networks; an SVM's settings go in its brackets",
            ));
        }
    }
    // Nothing stops early, so no rows are held out unless that is asked for.
    if settings.split.is_none() {
        settings.default_to("valid", 0)?;
    }
    // A LIBSVM file comes ready for its C and epsilon, labels included.
    if matches!(source, Source::Sparse(_)) {
        settings.set("scale", "none")?;
    }
    Ok(())
}

/// Gives a value to the other settings that an SVM reads.
pub(crate) fn complete(settings: &mut Settings) -> Result<()> {
    if settings.target.len() > 1 {
        return Err(Error::setting("target", "an SVM predicts one column"));
    }
    let is_scaled = settings.get("scale")? == "auto";
    settings.default_to("dtype", if is_scaled { "f32" } else { "f64" })
}

enum Solver {
    Kernel(Svm),
    Linear(LinearSvm),
}

pub(crate) fn fit(job: Job, spec: SvmSpec, watch: &mut Watch) -> Result<(Model, Stop)> {
    let (mut settings, sample) = (job.settings.clone(), job.train);
    let explain = |error| inputs::explain(job.coding, sample.examples.source, error);
    let x = inputs::of_sample(job.coding, sample)?;
    let pick = |of: &dyn Fn(usize) -> f64| {
        sample.rows.iter().map(|&row| of(row as usize)).collect::<Vec<_>>()
    };
    let y = match &sample.examples.targets {
        Targets::Classes(classes) => pick(&|row| classes[row].into()),
        Targets::Values(values) => pick(&|row| values[row]),
    };
    let weights = sample.examples.weights.as_ref().map(|weights| pick(&|row| weights[row]));
    let data = Data { x: &x, y: &y, weights: weights.as_deref() };
    check_classes(job, &y)?;
    let mut solver = Solver::new(job, spec, data)?;
    watch.observer.started(&settings);

    let (mut stop, mut trials) = (None, Vec::new());
    if let Some(search) = solver.search(spec, data) {
        // The fit that follows needs some of the time.
        let half = settings.max_time.and_then(|time| Duration::try_from_secs_f64(time / 2.0).ok());
        let deadline = half.and_then(|half| Instant::now().checked_add(half));
        let stage = Stage { name: "searching", tolerance: solver.tolerance(), deadline };
        let explored;
        (explored, stop) = stage.run(watch, |monitor| solver.explore(&search, data, monitor));
        trials = explored.map_err(explain)?;
        let found = solver.adopt(trials[0], &search);
        let (count, error) = (trials.len(), trials[0].error);
        watch.observer.note(&format!(
            "of {count} tried, {found} had the least cross-validated error, {error:.4}"
        ));
        settings.set("model", with_arguments(&chosen(&settings.model).to_string(), &found))?;
    }

    let start = job.resumed.and_then(Model::machine).map(|machine| &machine.fitted);
    let stage = Stage { name: "solving", tolerance: solver.tolerance(), deadline: None };
    let (fit, cut) = stage.run(watch, |monitor| solver.fit(data, start, monitor));
    let fit = fit.map_err(explain)?;
    let certificate = fit.certificate();
    let stop = match certificate.stop {
        super::Stop::Converged => Stop::Converged,
        super::Stop::Monitor => stop.or(cut).unwrap_or(Stop::MaxTime),
        _ => Stop::Stalled,
    };
    if stop != Stop::Converged {
        let (violation, gap) = (certificate.violation, certificate.gap);
        let remedy = if stop == Stop::Stalled { "; lower c, or scale the inputs" } else { "" };
        watch.observer.note(&format!(
            "the solver stopped short of its tolerance, with a violation of {violation:.1e} and a duality gap of {gap:.1e}{remedy}"
        ));
    }
    let unbegun =
        fit.certificates.iter().filter(|it| it.stop == super::Stop::Monitor && it.dual == 0.0);
    if let count @ 1.. = unbegun.count() {
        let machines = fit.certificates.len();
        watch.observer.note(&format!(
            "{count} of {machines} machines had no training, so predictions are unreliable until the run is resumed"
        ));
    }
    let earlier = job.resumed.map_or(0, |model| model.history.steps);
    let history = History { steps: earlier + certificate.iterations, ..History::default() };
    let (dtype, fingerprint) = (**chosen(&settings.dtype), Some(Fingerprint::of(sample)));
    let machine = Machine { fitted: fit.model, certificate, fingerprint, trials, dtype };
    Ok((Model::new(&settings, job.coding.clone(), Learner::Svm(machine), history), stop))
}

/// The solvers count classes up to the last that they see.
fn check_classes(job: Job, y: &[f64]) -> Result<()> {
    let crate::data::Target::Classes { classes, .. } = &job.coding.target else { return Ok(()) };
    if y.contains(&((classes.len() - 1) as f64)) {
        return Ok(());
    }
    let cause = format!("class {:?} has no training row with a weight", classes[classes.len() - 1]);
    Err(Error::input(crate::input::name_of(job.train.examples.source), cause))
}

/// `name` or `name(...)`, with more arguments.
fn with_arguments(model: &str, more: &str) -> String {
    match model.strip_suffix(')').map(str::trim_end) {
        Some(open) if open.ends_with('(') => format!("{open}{more})"),
        Some(open) => format!("{open}, {more})"),
        None => format!("{model}({more})"),
    }
}

impl Solver {
    fn new(job: Job, spec: SvmSpec, data: Data) -> Result<Self> {
        let classifies = job.coding.target.task() == Task::Classify;
        let (seed, threads) = (*chosen(&job.settings.seed), job.settings.threads.unwrap_or(0));
        Ok(match spec.family {
            Family::Kernel(kernel) => {
                let gamma = if let Some(Gamma::Of(gamma)) = spec.gamma {
                    gamma
                } else {
                    data.x.scale_gamma()
                };
                Self::Kernel(Svm { seed, threads, ..spec.kernel(kernel, classifies, gamma) })
            }
            Family::Linear { loss, penalty } => {
                let usual =
                    if classifies { Loss::SquaredHinge } else { Loss::SquaredEpsilonInsensitive };
                let loss = loss.unwrap_or(usual);
                if loss.classifies() != classifies {
                    let kind = if classifies { "classes" } else { "numbers" };
                    return Err(Error::setting("model", format!("its loss cannot predict {kind}")));
                }
                Self::Linear(LinearSvm { seed, threads, ..spec.linear(loss, penalty) })
            }
        })
    }

    fn tolerance(&self) -> f64 {
        match self {
            Self::Kernel(svm) => svm.tolerance,
            Self::Linear(svm) => svm.tolerance,
        }
    }

    /// The search for whatever was left out, if anything was.
    fn search(&self, spec: SvmSpec, data: Data) -> Option<Search> {
        let (has_c, has_gamma) = match self {
            Self::Kernel(svm) => {
                (svm.formulation != Formulation::NuSvc, svm.kernel.gamma().is_some())
            }
            Self::Linear(_) => (true, false),
        };
        let (needs_c, needs_gamma) = (has_c && spec.c.is_none(), has_gamma && spec.gamma.is_none());
        (needs_c || needs_gamma).then(|| {
            let mut search = if has_gamma { Search::around(data.x) } else { Search::linear() };
            search.cs.retain(|_| needs_c);
            search.gammas.retain(|_| needs_gamma);
            // Two figures are enough, and read better in the record.
            search
                .gammas
                .iter_mut()
                .for_each(|it| *it = format!("{it:.1e}").parse().unwrap_or(*it));
            if let Self::Kernel(_) = self {
                search.max_rows = Search::SAMPLE;
            }
            search
        })
    }

    fn explore(
        &self,
        search: &Search,
        data: Data,
        monitor: &mut Monitor,
    ) -> super::Result<Vec<Trial>> {
        match self {
            Self::Kernel(svm) => search.run(svm, data, monitor),
            Self::Linear(svm) => search.run_linear(svm, data, monitor),
        }
    }

    /// Takes a trial's values, and spells those that were searched for as arguments.
    fn adopt(&mut self, trial: Trial, search: &Search) -> String {
        match self {
            Self::Kernel(svm) => *svm = trial.apply(svm),
            Self::Linear(svm) => svm.c = trial.c,
        }
        let c = (!search.cs.is_empty()).then(|| format!("c={}", trial.c));
        let gamma =
            trial.gamma.filter(|_| !search.gammas.is_empty()).map(|it| format!("gamma={it:?}"));
        c.into_iter().chain(gamma).collect::<Vec<_>>().join(", ")
    }

    fn fit(
        &self,
        data: Data,
        start: Option<&Fitted>,
        monitor: &mut Monitor,
    ) -> super::Result<Fit<Fitted>> {
        Ok(match self {
            Self::Kernel(svm) => {
                let start =
                    if let Some(Fitted::Kernel(model)) = start { Some(model) } else { None };
                let Fit { model, certificates } = svm.fit_with(data, start, monitor)?;
                Fit { model: Fitted::Kernel(model), certificates }
            }
            Self::Linear(svm) => {
                let start =
                    if let Some(Fitted::Linear(model)) = start { Some(model) } else { None };
                let Fit { model, certificates } = svm.fit_with(data, start, monitor)?;
                Fit { model: Fitted::Linear(model), certificates }
            }
        })
    }
}
