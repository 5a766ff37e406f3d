//! A fitted model.

use std::fmt::{self, Debug};
use std::sync::LazyLock;

use crate::coding::Coding;
use crate::data::{Encoder, Source, Target, with_threads};
use crate::examples::{Sample, Weighting};
use crate::graph::{Dtype, Params};
use crate::input::place_of;
use crate::network::Network;
use crate::optim::Dataset;
use crate::scored::Scored;
use crate::settings::chosen;
use crate::svm::{Certificate, Machine};
use crate::watch::KeepGoing;
use crate::{Data, Error, Finding, History, Metrics, Predictions, Result, Settings, Training};

/// What training makes: everything that turns raw values into a prediction.
///
/// It is `Send + Sync`, and any number of threads may predict with it at once.
#[derive(Clone)]
pub struct Model {
    pub(crate) settings: Settings,
    pub(crate) coding: Coding,
    pub(crate) learner: Learner,
    pub(crate) history: History,
    pub(crate) findings: Vec<Finding>,
    pub(crate) threads: usize,
}

/// What turns encoded inputs into predictions.
#[derive(Clone)]
pub(crate) enum Learner {
    Network(Network),
    Svm(Machine),
}

impl Model {
    /// Trains a model. [`Training`] offers more: progress, resuming, scores and findings.
    pub fn fit(data: &Data, settings: &Settings) -> Result<Self> {
        let mut settings = settings.clone();
        settings.default_to("diagnose", "none")?;
        Ok(Training::new(data, &settings).run(&mut ())?.model)
    }

    /// `threads`, `max_time` and `diagnose` belong to one process, so they are not part of the record.
    pub(crate) fn new(
        settings: &Settings,
        coding: Coding,
        learner: Learner,
        history: History,
    ) -> Self {
        let threads = settings.thread_count();
        let settings =
            Settings { threads: None, max_time: None, diagnose: None, ..settings.clone() };
        Self { settings, coding, learner, history, findings: Vec::new(), threads }
    }

    /// Its network, for what only a network can do.
    pub(crate) fn network(&self) -> Result<&Network> {
        match &self.learner {
            Learner::Network(network) => Ok(network),
            Learner::Svm(_) => Err(Error::input("the model", "it is an SVM, not a network")),
        }
    }

    pub(crate) fn machine(&self) -> Option<&Machine> {
        if let Learner::Svm(machine) = &self.learner { Some(machine) } else { None }
    }

    fn dtype(&self) -> Dtype {
        **chosen(&self.settings.dtype)
    }

    /// Predicts every row. A table's columns match by name, in any order.
    pub fn predict(&self, inputs: &Source) -> Result<Predictions<'_>> {
        self.predict_while(inputs, &mut || true)
    }

    /// The same, but asks now and then whether to go on, and fails on a no.
    pub fn predict_while(&self, inputs: &Source, keep_going: KeepGoing) -> Result<Predictions<'_>> {
        let field = with_threads(Some(self.threads), || self.coding.inputs(inputs, self.dtype()))?;
        let predictions = match &self.learner {
            Learner::Network(network) => {
                let rows = Dataset::new([field])?;
                network.predict(&self.coding.target, &rows.all(), self.threads, keep_going)?
            }
            Learner::Svm(machine) => {
                machine.predict(&self.coding, inputs, &field, self.threads, keep_going)?
            }
        };
        match predictions.first_overflow() {
            Some(row) => Err(overflow(place_of(inputs, row))),
            None => Ok(predictions),
        }
    }

    /// Scores the predictions for the rows that have a target, by their weights if they have any.
    ///
    /// A row whose class training did not have is wrong for the accuracy, and has no part in the
    /// other scores. It is an error if most rows are such.
    pub fn evaluate(&self, data: &Data) -> Result<Metrics> {
        self.with_scores(data, |scored| Ok(scored.metrics()))
    }

    pub(crate) fn with_scores<T>(
        &self,
        data: &Data,
        read: impl FnOnce(Scored) -> Result<T>,
    ) -> Result<T> {
        let weighting = Weighting { column: self.settings.weight.as_deref(), ..Default::default() };
        let encode = || self.coding.examples(data, self.dtype(), weighting);
        let examples = with_threads(Some(self.threads), encode)?;
        if let Learner::Network(network) = &self.learner {
            network.head.check_targets(examples.all())?;
        }
        read(self.scored(examples.all())?)
    }

    pub(crate) fn scored<'a>(&'a self, sample: Sample<'a>) -> Result<Scored<'a>> {
        self.scored_while(sample, &mut || true)
    }

    pub(crate) fn scored_while<'a>(
        &'a self,
        sample: Sample<'a>,
        keep_going: KeepGoing,
    ) -> Result<Scored<'a>> {
        let scored = match &self.learner {
            Learner::Network(network) => {
                let mut scorer = network.scorer(&self.coding.target, self.threads);
                scorer.score_while(
                    &network.params,
                    sample,
                    &sample.examples.row_weights,
                    keep_going,
                )?
            }
            Learner::Svm(machine) => {
                machine.score(&self.coding, sample, self.threads, keep_going)?
            }
        };
        scored.check().map(|()| scored)
    }

    /// Predicts on at most this many threads, which changes no result.
    pub fn set_threads(&mut self, threads: usize) {
        self.threads = threads.max(1);
    }

    /// The settings of the run that made it, with those that were chosen for it.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// How it turns columns into numbers.
    pub fn encoder(&self) -> &Encoder {
        &self.coding.encoder
    }

    /// What it predicts.
    pub fn target(&self) -> &Target {
        &self.coding.target
    }

    /// Whether its predictions of classes come with probabilities.
    pub fn has_probabilities(&self) -> bool {
        match &self.learner {
            Learner::Network(network) => network.head.has_probabilities(),
            Learner::Svm(machine) => machine.has_probabilities(),
        }
    }

    /// Its weights, by name. An SVM has none.
    pub fn weights(&self) -> &Params {
        static NONE: LazyLock<Params> = LazyLock::new(|| Params::seeded(0));
        self.network().map_or(&NONE, |network| &network.params)
    }

    /// How near an SVM is to its optimum, summed over its machines.
    pub fn certificate(&self) -> Option<Certificate> {
        self.machine().map(|machine| machine.certificate)
    }

    /// How its training went.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// What was found wrong with its run, the likeliest cause first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The bytes of memory that its run was given, if that read a [`LargeData`](crate::LargeData) and
    /// can be resumed. Resuming needs the same.
    #[doc(hidden)]
    pub fn memory(&self) -> Option<usize> {
        self.file().map(|file| file.memory)
    }

    pub(crate) fn file(&self) -> Option<&crate::large::Identity> {
        self.network().ok()?.checkpoint.as_ref()?.position.file.as_ref()
    }

    /// The model without what only resuming needs, which is most of its file.
    pub fn without_training_state(mut self) -> Self {
        if let Learner::Network(network) = &mut self.learner {
            network.checkpoint = None;
        }
        self
    }
}

pub(crate) fn overflow(place: String) -> Error {
    Error::input(place, "its values are so large that the prediction overflows")
}

impl Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut model = f.debug_struct("Model");
        model.field("model", &self.settings.model).field("target", &self.coding.target.names());
        model.finish_non_exhaustive()
    }
}
