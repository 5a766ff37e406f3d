//! Showing a run to [`ravine_diagnose`], which knows neither settings nor data.

#[cfg(feature = "diagnose")]
mod examine;
#[cfg(feature = "diagnose")]
mod inputs;
#[cfg(feature = "diagnose")]
mod machine;
#[cfg(feature = "diagnose")]
mod network;
#[cfg(feature = "diagnose")]
mod rows;

use std::sync::Arc;

use crate::diagnose::{Column, Diagnosis, Epoch};
use crate::finding::target_leaks;
use crate::settings::Diagnose;
use crate::training::Job;
use crate::watch::Watch;
use crate::{Error, Model, Result, Run, Stop, Training};

/// How a run ended.
#[derive(Clone, Copy)]
enum Ending<'a> {
    Fitted(&'a Model),
    Diverged { step: u64 },
}

impl Training<'_> {
    /// Adds the diagnosis to a run that has just ended, well or by diverging.
    pub(crate) fn conclude(self, job: Job, run: Result<Run>, watch: &mut Watch) -> Result<Run> {
        let wanted = job.settings.diagnose.as_deref().copied().unwrap_or(Diagnose::Auto);
        match run {
            Ok(run) => {
                let wanted = if run.stop == Stop::Interrupted { Diagnose::None } else { wanted };
                let diagnosis = self.diagnosis(job, Ending::Fitted(&run.model), wanted, watch);
                Ok(Run { findings: diagnosis.findings.clone(), diagnosis, ..run })
            }
            Err(Error::Diverged { step, remedy, .. }) => {
                let diagnosis = self.diagnosis(job, Ending::Diverged { step }, wanted, watch);
                Err(Error::Diverged { step, remedy, diagnosis: Arc::new(diagnosis) })
            }
            Err(error) => Err(error),
        }
    }

    /// Runs every probe on a fitted model, with the data that it was trained on. Of the settings,
    /// only `threads` and `max_time` are used.
    ///
    /// On other data the curves are still the model's own, but replays train from the start on
    /// that data, and are compared only with each other.
    #[cfg(feature = "diagnose")]
    pub fn diagnose(self, model: &Model, observer: &mut dyn crate::Observer) -> Result<Diagnosis> {
        let crate::Settings { threads, max_time, .. } = *self.settings;
        let settings = crate::Settings { threads, max_time, ..Default::default() };
        let training = Training { settings: &settings, resumed: Some(model), ..self };
        training.with_job(false, &mut Watch::new(observer, max_time), |job, _, watch| {
            let job = Job { settings: &model.settings().overridden_by(&settings)?, ..job };
            watch.observer.started(job.settings);
            Ok(training.diagnosis(job, Ending::Fitted(model), Diagnose::Full, watch))
        })
    }

    fn diagnosis(self, job: Job, ending: Ending, wanted: Diagnose, watch: &mut Watch) -> Diagnosis {
        let mut diagnosis = match ending {
            Ending::Fitted(model) => model.outline(),
            Ending::Diverged { .. } => Diagnosis::default(),
        };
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
        let at = if matches!(ending, Ending::Fitted(_)) { 0 } else { diagnosis.findings.len() };
        diagnosis.findings.splice(at..at, leaks);
        diagnosis
    }

    #[cfg(not(feature = "diagnose"))]
    fn examine(self, _: Job, ending: Ending, _: Diagnose, _: &mut Watch) -> Result<Diagnosis> {
        let place = match ending {
            Ending::Fitted(_) => "the model".into(),
            Ending::Diverged { step } => format!("step {step}"),
        };
        Err(Error::input(place, "probing it needs the crate's `diagnose` feature"))
    }
}

impl Model {
    /// What its own record says, with no data and no findings: its curves, columns and certificate.
    pub fn outline(&self) -> Diagnosis {
        Diagnosis {
            epochs: epochs(&self.history.epochs),
            best_epoch: self.history.best_epoch,
            columns: columns(&self.coding.encoder),
            machine: self.machine().map(|machine| machine.evidence()),
            ..Diagnosis::default()
        }
    }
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
