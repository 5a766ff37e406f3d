//! Showing a run to [`ravine_diagnose`], which knows neither settings nor data.

#[cfg(feature = "diagnose")]
mod examine;
#[cfg(feature = "diagnose")]
mod inputs;
mod leak;
#[cfg(feature = "diagnose")]
mod machine;
#[cfg(feature = "diagnose")]
mod network;
#[cfg(feature = "diagnose")]
mod rows;

use std::sync::Arc;

use crate::diagnose::{Column, Diagnosis, Epoch, Fix};
use crate::job::Job;
use crate::settings::Diagnose;
use crate::watch::Watch;
use crate::{Error, Model, Result, Run, Stop, Training};
use leak::target_leaks;

/// How a run ended.
#[derive(Clone, Copy)]
#[cfg_attr(
    not(feature = "diagnose"),
    expect(dead_code, reason = "only probes ask whose data it is")
)]
enum Ending<'a> {
    Fitted { model: &'a Model, is_own_data: bool },
    Diverged { step: u64 },
}

impl Training<'_> {
    /// Adds the diagnosis to a run that has just ended, well or by diverging.
    pub(crate) fn conclude(self, job: Job, run: Result<Run>, watch: &mut Watch) -> Result<Run> {
        let wanted = job.settings.diagnose.as_deref().copied().unwrap_or(Diagnose::Auto);
        // Of a large file, replays take only the sample.
        let is_own_data = job.windows.is_none();
        let (training, job) = (Self { large: None, ..self }, Job { windows: None, ..job });
        match run {
            Ok(mut run) => {
                let wanted = if run.stop == Stop::Interrupted { Diagnose::None } else { wanted };
                let ending = Ending::Fitted { model: &run.model, is_own_data };
                let diagnosis = training.diagnosis(job, ending, wanted, watch);
                run.model.findings.clone_from(&diagnosis.findings);
                Ok(Run { findings: diagnosis.findings.clone(), diagnosis, ..run })
            }
            Err(Error::Diverged { step, remedy, .. }) => {
                let diagnosis = training.diagnosis(job, Ending::Diverged { step }, wanted, watch);
                // The first advice was only a guess.
                let fix = diagnosis.findings.first().map(|it| &it.fix).filter(|it| !it.is_empty());
                let remedy = fix.map_or(remedy, |fix| format!("try {}", flags(fix)));
                Err(Error::Diverged { step, remedy, diagnosis: Arc::new(diagnosis) })
            }
            Err(error) => Err(error),
        }
    }

    /// Runs every probe on a fitted model, with the data that it was trained on. Of the settings,
    /// only `threads` and `max_time` are used.
    ///
    /// Other data gets a note, and a line in `unchecked`. The curves are then still the model's
    /// own, but replays train from the start on that data, and are compared only with each other.
    #[cfg(feature = "diagnose")]
    pub fn diagnose(self, model: &Model, observer: &mut dyn crate::Observer) -> Result<Diagnosis> {
        self.revisit(model, observer, |training, job, watch| {
            let doubt = model.doubt_about(job);
            doubt.iter().for_each(|doubt| watch.observer.note(doubt));
            watch.observer.started(job.settings);
            let ending =
                Ending::Fitted { model, is_own_data: doubt.is_none() && self.large.is_none() };
            let mut diagnosis = training.diagnosis(job, ending, Diagnose::Full, watch);
            diagnosis.unchecked.splice(..0, doubt.map(|doubt| format!("the run itself: {doubt}")));
            Ok(diagnosis)
        })
    }

    /// A fitted model's scores on the training and the validation rows, divided as in its run.
    #[cfg(feature = "diagnose")]
    pub fn scores(self, model: &Model) -> Result<[crate::Metrics; 2]> {
        let [train, valid, _] =
            self.revisit(model, &mut (), |_, job, watch| job.scores(model, None, watch))?;
        Ok([train, valid])
    }

    /// Does `work` on the job that a model's own settings make of the data.
    #[cfg(feature = "diagnose")]
    fn revisit<T>(
        self,
        model: &Model,
        observer: &mut dyn crate::Observer,
        work: impl FnOnce(Training, Job, &mut Watch) -> Result<T>,
    ) -> Result<T> {
        let crate::Settings { threads, max_time, .. } = *self.settings;
        let settings = crate::Settings { threads, max_time, ..Default::default() };
        let training = Training { settings: &settings, resumed: Some(model), ..self };
        training.with_job(false, &mut Watch::new(observer, max_time), |job, _, watch| {
            let settings = &model.settings().overridden_by(&settings)?;
            work(
                Training { large: None, ..training },
                Job { settings, windows: None, ..job },
                watch,
            )
        })
    }

    fn diagnosis(self, job: Job, ending: Ending, wanted: Diagnose, watch: &mut Watch) -> Diagnosis {
        let mut diagnosis = match ending {
            Ending::Fitted { model, .. } => model.outline(),
            Ending::Diverged { .. } => Diagnosis::default(),
        };
        diagnosis.findings.clear();
        if wanted == Diagnose::None {
            return diagnosis;
        }
        match self.examine(job, ending, wanted, watch) {
            Ok(found) => diagnosis = found,
            Err(error) => diagnosis.unchecked.push(format!("the run: {error}")),
        }
        diagnosis.columns = columns(&job.coding.encoder);
        let leaks = target_leaks(self.data, job.coding, job.settings, job.train.rows);
        // A leak makes every score meaningless, but is not why a run diverged.
        let at = if matches!(ending, Ending::Fitted { .. }) { 0 } else { diagnosis.findings.len() };
        diagnosis.findings.splice(at..at, leaks);
        diagnosis
    }

    #[cfg(not(feature = "diagnose"))]
    fn examine(self, _: Job, ending: Ending, _: Diagnose, _: &mut Watch) -> Result<Diagnosis> {
        let place = match ending {
            Ending::Fitted { .. } => "the model".into(),
            Ending::Diverged { step } => format!("step {step}"),
        };
        Err(Error::input(place, "probing it needs the crate's `diagnose` feature"))
    }
}

impl Model {
    /// What its own record says, with no data: its findings, curves, columns and certificate.
    #[doc(hidden)]
    pub fn outline(&self) -> Diagnosis {
        let mut outline = Diagnosis::default();
        outline.findings = self.findings.clone();
        outline.epochs = epochs(&self.history.epochs);
        outline.best_epoch = self.history.best_epoch;
        outline.columns = columns(&self.coding.encoder);
        outline.machine = self.machine().map(|machine| machine.evidence());
        outline
    }

    /// Why a job's training rows are not those of its run, if its record shows that they are not.
    #[cfg(feature = "diagnose")]
    fn doubt_about(&self, job: Job) -> Option<String> {
        let own = match &self.learner {
            crate::model::Learner::Network(network) => &network.checkpoint.as_ref()?.position.train,
            crate::model::Learner::Svm(machine) => machine.fingerprint.as_ref()?,
        };
        let difference = own.difference(job.train, "training", "the run")?;
        let name = crate::input::name_of(job.train.examples.source);
        Some(format!(
            "{name} is not what the model was trained on ({difference}), so the findings are about \
             new runs on it with the model's settings"
        ))
    }
}

/// A fix, as messages spell settings.
fn flags(fix: &Fix) -> String {
    let flag = |(name, value): (&String, &serde_json::Value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        let quote = if text.contains([' ', '(']) { "'" } else { "" };
        format!("--{} {quote}{text}{quote}", name.replace('_', "-"))
    };
    fix.iter().map(flag).collect::<Vec<_>>().join(" ")
}

fn epochs(epochs: &[crate::Epoch]) -> Vec<Epoch> {
    let epoch = |&crate::Epoch { loss, valid_loss, lr, gradient_norm, .. }| Epoch {
        loss,
        valid_loss,
        rate: lr,
        gradient_norm,
    };
    epochs.iter().map(epoch).collect()
}

fn columns(encoder: &crate::data::Encoder) -> Vec<Column> {
    let decisions = encoder.decisions().into_iter();
    decisions
        .map(|it| Column { name: it.name.into(), kind: it.kind.into(), inputs: it.inputs })
        .collect()
}
