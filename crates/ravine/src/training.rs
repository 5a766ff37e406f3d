//! A run: what it is given, and what it gives.

use std::time::Instant;

use serde::Serialize;

use crate::examples::Sample;
use crate::job::Job;
use crate::ranks::{self, Ranks, Timed};
use crate::settings::{ModelSpec, chosen};
use crate::watch::Watch;
use crate::{
    Data, Diagnosis, Error, Finding, LargeData, Metrics, Model, Observer, Result, Settings,
    network, svm,
};

/// A run, before it starts. [`Model::fit`] is the short way to one with no extras.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    pub(crate) data: &'a Data,
    pub(crate) settings: &'a Settings,
    pub(crate) valid: Option<&'a Data>,
    pub(crate) test: Option<&'a Data>,
    pub(crate) resumed: Option<&'a Model>,
    /// The file that `data` is only a sample of.
    pub(crate) large: Option<&'a LargeData>,
}

/// A finished run.
#[derive(Debug)]
#[non_exhaustive]
pub struct Run {
    /// What it learnt.
    pub model: Model,
    /// Why it ended.
    pub stop: Stop,
    /// The scores on the training rows. An interrupted run has no scores.
    pub train: Metrics,
    /// The scores on the validation rows, if there were any.
    pub valid: Metrics,
    /// The scores on the test data, if there was any.
    pub test: Metrics,
    /// What is wrong with the run or its data, the likeliest cause first.
    pub findings: Vec<Finding>,
    /// The same, with the measurements behind them.
    pub diagnosis: Diagnosis,
    /// The time spent learning, without reading and final scoring.
    pub seconds: f64,
    /// The part of that time which went on sums over [`ranks`], with waits for the slowest.
    pub sum_seconds: Option<f64>,
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stop {
    /// It ran every epoch.
    Epochs,
    /// The metric stopped improving.
    EarlyStopping,
    /// A solver's gradient or step vanished, or an SVM met its tolerance.
    Converged,
    /// A solver could find no lower loss at the weights' precision, or an SVM fell short.
    Stalled,
    /// Its time was up.
    MaxTime,
    /// Its [`Observer`] stopped it.
    Interrupted,
}

impl<'a> Training<'a> {
    /// A run on `data`.
    pub fn new(data: &'a Data, settings: &'a Settings) -> Self {
        Self { data, settings, valid: None, test: None, resumed: None, large: None }
    }

    /// A network's run on a file that need not fit in memory, with the settings that opened it.
    pub fn in_blocks(data: &'a LargeData, settings: &'a Settings) -> Self {
        Self { large: Some(data), ..Self::new(data.sample(), settings) }
    }

    /// Validates on this data, instead of what the `valid` setting says.
    pub fn valid(self, data: &'a Data) -> Self {
        Self { valid: Some(data), ..self }
    }

    /// Scores this data at the end, instead of the `test` file.
    pub fn test(self, data: &'a Data) -> Self {
        Self { test: Some(data), ..self }
    }

    /// Goes on with the run that made `model`, exactly as if it had never stopped. Settings are
    /// inherited; other data, or a setting that conflicts, is an error.
    pub fn resume(self, model: &'a Model) -> Self {
        Self { resumed: Some(model), ..self }
    }

    /// Trains. Pass `&mut ()` to do so unobserved.
    pub fn run(self, observer: &mut dyn Observer) -> Result<Run> {
        self.run_among(&(), observer)
    }

    /// Trains one network with other [`ranks`], each of which makes this call with the same data
    /// and settings. All get the same model, but only the first scores and diagnoses it.
    pub fn run_among(self, ranks: &dyn Ranks, observer: &mut dyn Observer) -> Result<Run> {
        if let (Some(data), Some(model)) = (self.large, self.resumed)
            && let Some((data, settings)) = &data
                .recut(model, self.settings)
                .or_else(|error| ranks::together(ranks, Err(error)))?
        {
            let recut = Training { data: data.sample(), settings, large: Some(data), ..self };
            return recut.run_among(ranks, observer);
        }
        let timed = Timed::new(ranks);
        let watch = &mut Watch::new(observer, self.settings.max_time);
        watch.ranks = if ranks.count() > 1 { &timed } else { ranks };
        let started = self.with_job(ranks.rank() == 0, watch, |job, test, watch| {
            let run = ranks::muster(job, watch).and_then(|()| {
                timed.take_seconds();
                job.run(test, watch).map(|run| Run { sum_seconds: timed.take_seconds(), ..run })
            });
            watch.ranks = &();
            Ok(if ranks.rank() == 0 { self.conclude(job, run, watch) } else { run })
        });
        // The others are waiting at the muster, and must hear why this rank is not coming.
        started.or_else(|error| ranks::together(ranks, Err(error)))?
    }
}

impl Job<'_> {
    fn run(self, test: Option<Sample>, watch: &mut Watch) -> Result<Run> {
        let start = Instant::now();
        let (model, stop) = match **chosen(&self.settings.model) {
            ModelSpec::Svm(spec) => svm::fit(self, spec, watch)?,
            _ => network::fit(self, watch)?,
        };
        let seconds = start.elapsed().as_secs_f64();
        let is_scored = stop != Stop::Interrupted && watch.ranks.rank() == 0;
        let scores = is_scored.then(|| self.scores(&model, test, watch));
        let ([train, valid, test], stop) = match scores {
            None => (Default::default(), stop),
            Some(Err(Error::Engine(crate::optim::Error::Interrupted))) => {
                (Default::default(), Stop::Interrupted)
            }
            Some(scores) => (scores?, stop),
        };
        let (findings, diagnosis) = Default::default();
        Ok(Run { model, stop, train, valid, test, findings, diagnosis, seconds, sum_seconds: None })
    }

    /// On the training, validation and test rows. A run that is out of time still gets them.
    pub(crate) fn scores(
        self,
        model: &Model,
        test: Option<Sample>,
        watch: &mut Watch,
    ) -> Result<[Metrics; 3]> {
        let status = crate::Status { stage: "scoring", done: 0, total: 1 };
        let mut score = |sample: Option<Sample>| -> Result<Metrics> {
            let Some(sample) = sample else { return Ok(Metrics::default()) };
            Ok(model.scored_while(sample, &mut || watch.observer.keep_going(status))?.metrics())
        };
        Ok([score(Some(self.train))?, score(self.valid)?, score(test)?])
    }
}
