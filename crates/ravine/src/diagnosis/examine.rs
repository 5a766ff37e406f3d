//! What the examinations of a network and of an SVM share.

use std::sync::Arc;

use super::{Ending, machine, network};
use crate::diagnose::inquiry::{Depth, Remedy};
use crate::diagnose::{Diagnosis, Fix};
use crate::job::Job;
use crate::optim;
use crate::settings::{Diagnose, ModelSpec, chosen};
use crate::watch::Watch;
use crate::{Error, Model, Observer, Result, Status, Training};

impl Training<'_> {
    pub(super) fn examine(
        self,
        job: Job,
        ending: Ending,
        wanted: Diagnose,
        watch: &mut Watch,
    ) -> Result<Diagnosis> {
        let mut quiet = Quiet { watch, has_stopped: false };
        let depth = match wanted {
            _ if !quiet.may_go_on() => Depth::Signals,
            Diagnose::Full => Depth::Full,
            _ => Depth::Triggered,
        };
        let job = Job { resumed: None, ..job };
        let mut diagnosis = match (ending, &**chosen(&job.settings.model)) {
            (Ending::Fitted { model, .. }, ModelSpec::Svm(_)) => {
                machine::examine(Bench { training: self, job, quiet }, model, depth)?
            }
            _ => network::examine(Bench { training: self, job, quiet }, ending, depth)?,
        };
        // The time was already up.
        diagnosis.is_cut_short |=
            depth == Depth::Signals && (wanted == Diagnose::Full || !diagnosis.alarms.is_empty());
        Ok(diagnosis)
    }
}

/// Passes on the question of whether to go on, and nothing else: a replay is not the user's run.
pub(super) struct Quiet<'a, 'w> {
    watch: &'a mut Watch<'w>,
    pub has_stopped: bool,
}

impl Quiet<'_, '_> {
    pub fn may_go_on(&mut self) -> bool {
        self.keep_going(Status { stage: "", done: 0, total: 1 })
    }
}

impl Observer for Quiet<'_, '_> {
    fn keep_going(&mut self, status: Status) -> bool {
        self.has_stopped |= self.watch.stop(Status { stage: "diagnosing", ..status }).is_some();
        !self.has_stopped
    }
}

/// Where replays run.
pub(super) struct Bench<'a, 'w> {
    training: Training<'a>,
    pub job: Job<'a>,
    pub quiet: Quiet<'a, 'w>,
}

impl<'a, 'w> Bench<'a, 'w> {
    /// The same, with a model to start from if the job lacks its own.
    pub fn with_base(self, base: Option<&'a Model>) -> Self {
        Self { job: Job { base: self.job.base.or(base), ..self.job }, ..self }
    }

    pub fn spell(&self, remedies: &[Remedy]) -> Option<Fix> {
        self.job.settings.spell(remedies, &self.training.data.inputs)
    }

    /// Does `work` on the job that these remedies make of the run's, unless told to stop.
    pub fn run<T>(
        &mut self,
        remedies: &[Remedy],
        work: impl FnOnce(Job, &mut Watch) -> Result<T>,
    ) -> optim::Result<T> {
        let fix = self.spell(remedies).unwrap_or_default();
        let settings = self.job.settings.clone().with_all(fix).map_err(passed_on)?;
        let result = match self.quiet.may_go_on() {
            false => return Err(optim::Error::Interrupted),
            true if remedies.contains(&Remedy::Standardise) => {
                let training = Training { settings: &settings, resumed: None, ..self.training };
                let watch = &mut Watch::new(&mut self.quiet, None);
                training.with_job(false, watch, |job, _, watch| work(job, watch))
            }
            true => work(
                Job { settings: &settings, ..self.job },
                &mut Watch::new(&mut self.quiet, None),
            ),
        };
        if self.quiet.has_stopped {
            Err(optim::Error::Interrupted)
        } else {
            result.map_err(passed_on)
        }
    }
}

/// An error, as the inquiry takes it.
pub(super) fn passed_on(error: Error) -> optim::Error {
    optim::Error::Callback(Arc::new(error))
}
