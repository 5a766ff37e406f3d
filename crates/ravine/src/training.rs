//! From data and settings to a fitted model.

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;

use crate::coding::{Coding, Division};
use crate::data::with_threads;
use crate::examples::{Examples, Sample, Weighting};
use crate::large::{LargeData, Windows};
use crate::members::Turns;
use crate::ranks::{self, Ranks, Timed};
use crate::settings::{ModelSpec, Problem, Start, chosen};
use crate::watch::Watch;
use crate::{
    Data, Diagnosis, Error, Finding, Metrics, Model, Observer, Result, Settings, network, resume,
    svm,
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

/// All that a learner needs, with every setting chosen.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub settings: &'a Settings,
    pub coding: &'a Coding,
    pub train: Sample<'a>,
    pub valid: Option<Sample<'a>>,
    /// The rows of the training data that have no target.
    pub unlabelled: &'a [u32],
    /// The model whose run this continues.
    pub resumed: Option<&'a Model>,
    /// The file whose rows the steps take, if `train` is only a sample of it.
    pub windows: Option<&'a Windows<'a>>,
    /// The model whose weights this starts from.
    pub base: Option<&'a Model>,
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

    /// Divides and encodes the data, and does `work` on the job and, if wanted, the test rows.
    pub(crate) fn with_job<T>(
        self,
        wants_test: bool,
        watch: &mut Watch,
        work: impl FnOnce(Job, Option<Sample>, &mut Watch) -> Result<T>,
    ) -> Result<T> {
        let (mut settings, base) = self.starting_point()?;
        svm::prepare(&mut settings, &self.data.inputs)?;
        let inherited = self.resumed.or(base.as_ref()).map(|model| &model.coding);
        let threads = settings.threads;
        let division = with_threads(threads, || Division::new(self.data, &mut settings, inherited));
        // A conflict is the likelier cause of an error here, and the more useful message.
        let Division { coding, train, valid, unlabelled, class_weights, notes } =
            division.or_else(|error| self.check_resumed(&settings).and(Err(error)))?;
        notes.iter().for_each(|note| watch.observer.note(note));

        let read = |path: Option<&Path>, labels: &Option<PathBuf>, is_valid| {
            let read = |path| coding.read(path, labels.as_deref(), is_valid);
            with_threads(threads, || path.map(read).transpose())
        };
        let valid_read = read(settings.valid_file(), &settings.valid_labels, true)?;
        let mut test_file = settings.test.as_deref().filter(|_| wants_test && self.test.is_none());
        let was_inherited = self.resumed.is_some_and(|model| model.settings.test == settings.test);
        if let Some(gone) = test_file.take_if(|path| was_inherited && !path.exists()) {
            watch.observer.note(&format!("{} is gone, so there is no test score", gone.display()));
        }
        let test_read = read(test_file, &settings.test_labels, false)?;
        let (valid_data, test_data) =
            (self.valid.or(valid_read.as_ref()), self.test.or(test_read.as_ref()));

        let has_validation = valid_data.is_some() || !valid.is_empty() || settings.takes_turns();
        let steps = self.data.mean_steps(&train);
        let windows =
            |data| Windows::new(data, &settings, [&train, &valid], class_weights.as_deref());
        let windows = self.large.map(windows).transpose()?;
        let (rows, shape) =
            (windows.as_ref().map_or(train.len(), |it| it.rows), &coding.encoder.shape());
        let Coding { encoder, target, .. } = &coding;
        let is_resumed = self.resumed.is_some();
        settings.complete(&Problem {
            rows,
            shape,
            encoder,
            target,
            has_validation,
            is_resumed,
            steps,
        })?;
        self.check_resumed(&settings)?;
        if let Some(windows) = &windows {
            watch.observer.note(&windows.check(&settings)?);
        }

        let (column, classes) = (settings.weight.as_deref(), class_weights.as_deref());
        let encode = |data, train| {
            let weighting = Weighting { column, classes, train };
            with_threads(threads, || coding.examples(data, **chosen(&settings.dtype), weighting))
        };
        let examples = encode(self.data, &train)?;
        let valid_examples = valid_data.map(|data| encode(data, &[])).transpose()?;
        let test_examples = test_data.map(|data| encode(data, &[])).transpose()?;
        let on_classes = valid_examples.iter().chain(&test_examples).flat_map(|it| &it.note);
        on_classes.for_each(|note| watch.observer.note(note));
        if let Some(table) = test_data.and_then(Data::table).filter(|_| self.data.table().is_some())
        {
            coding.encoder.unseen(table)?.iter().for_each(|note| watch.observer.note(note));
        }
        watch.observer.encoded(&coding.encoder, coding.target.names());
        let labels = [&train, &valid].map(|rows| examples.owners.labels(&examples.labels, rows));
        let held_out = Sample { examples: &examples, rows: &valid, labels: &labels[1] };
        let held_out = (!valid.is_empty()).then_some(held_out);
        let train = Sample { examples: &examples, rows: &train, labels: &labels[0] };
        let turns = Turns::new(self.data, &settings, train)?;
        let (train, held_out) = turns.as_ref().map_or((train, held_out), |it| it.samples(train));
        let job = Job {
            settings: &settings,
            coding: &coding,
            train,
            valid: valid_examples.as_ref().map(Examples::all).or(held_out),
            unlabelled: &unlabelled,
            resumed: self.resumed,
            windows: windows.as_ref(),
            base: base.as_ref(),
        };
        work(job, test_examples.as_ref().map(Examples::all), watch)
    }

    /// The settings with all that they inherit, and the model to fine-tune if there is one.
    fn starting_point(&self) -> Result<(Settings, Option<Model>)> {
        // Going through text also checks the fields that were set directly.
        let inherited = self.resumed.map(|model| model.settings.clone()).unwrap_or_default();
        let mut settings = inherited.overridden_by(self.settings)?;
        if self.valid.is_some() {
            settings.set("valid", 0)?;
        }
        let base = match settings.init.as_deref() {
            Some(Start::File(path)) if self.resumed.is_none() => Some(Model::load(path)?),
            _ => None,
        };
        if let Some(base) = &base {
            base.network()?;
            settings.inherit_from(&base.settings)?;
        }
        for (labels, name, has_data) in [
            (&settings.test_labels, "test_labels", settings.test.is_some()),
            (&settings.valid_labels, "valid_labels", settings.valid_file().is_some()),
        ] {
            if labels.is_some() && !has_data {
                return Err(Error::setting(name, "no file of data is named for these labels"));
            }
        }
        Ok((settings, base))
    }

    fn check_resumed(&self, settings: &Settings) -> Result<()> {
        self.resumed.map_or(Ok(()), |model| resume::check_settings(&model.settings, settings))
    }
}

impl Job<'_> {
    /// How many rows an epoch has.
    pub(crate) fn rows(self) -> usize {
        self.windows.map_or(self.train.rows.len(), |windows| windows.rows)
    }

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

#[cfg(not(feature = "read"))]
impl Coding {
    fn read(&self, path: &Path, _: Option<&Path>, _: bool) -> Result<Data> {
        Err(Error::input(path.display(), "reading files needs the crate's `read` feature"))
    }
}
