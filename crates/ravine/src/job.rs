//! From the data and settings that were given to all that a learner needs.

use std::path::{Path, PathBuf};

use crate::caveats::caveats;
use crate::coding::{Coding, Division};
use crate::data::with_threads;
use crate::examples::{Examples, Sample, Weighting};
use crate::large::Windows;
use crate::members::Turns;
use crate::settings::{Problem, Start, chosen};
use crate::watch::Watch;
use crate::{Data, Error, Model, Result, Settings, Training, resume, svm};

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

impl Job<'_> {
    /// How many rows an epoch has.
    pub(crate) fn rows(self) -> usize {
        self.windows.map_or(self.train.rows.len(), |windows| windows.rows)
    }

    /// The most steps that a network's run takes.
    pub(crate) fn steps(self) -> u64 {
        let in_epoch = self.rows().div_ceil(chosen(&self.settings.batch_size).0);
        chosen(&self.settings.epochs).saturating_mul(in_epoch as u64)
    }
}

impl Training<'_> {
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
        let windows = |data| {
            Windows::new(data, &settings, &coding, [&train, &valid], class_weights.as_deref())
        };
        let windows = self.large.map(windows).transpose()?;
        let (rows, shape) =
            (windows.as_ref().map_or(train.len(), |it| it.rows), &coding.encoder.shape());
        let Coding { encoder, target, .. } = &coding;
        let resumed = self.resumed.map(|model| &model.settings);
        settings.complete(&Problem {
            rows,
            shape,
            encoder,
            target,
            has_validation,
            resumed,
            steps,
        })?;
        self.check_resumed(&settings)?;
        if let Some(windows) = &windows {
            watch.observer.note(&windows.check(&settings)?);
        }

        let class_weights = windows.as_ref().map_or(&class_weights, |it| &it.class_weights);
        let (column, classes) = (settings.weight.as_deref(), class_weights.as_deref());
        let encode = |data, train| {
            let weighting = Weighting { column, classes, train, mean: None };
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
        caveats(job).for_each(|note| watch.observer.note(&note));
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
        if let Some(earlier) = self.resumed.or(base.as_ref()) {
            settings.repeat_table_scale(&earlier.settings);
        }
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

#[cfg(not(feature = "read"))]
impl Coding {
    fn read(&self, path: &Path, _: Option<&Path>, _: bool) -> Result<Data> {
        Err(Error::input(path.display(), "reading files needs the crate's `read` feature"))
    }
}
