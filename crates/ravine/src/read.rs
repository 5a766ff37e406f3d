//! [`Data`] from files.

use std::path::Path;

use crate::coding::Coding;
use crate::data::{
    self, Labelled, MnistFolder, ReadOptions, Source, Table, Target, Targets, Task, Wanted,
    with_threads,
};
use crate::graph::Array;
use crate::nn::recurrent::Outputs;
use crate::optim::Dataset;
use crate::{Data, Error, Model, Result, Settings};

impl Data {
    /// Reads training data, and the `labels` file if the settings name one.
    ///
    /// A folder with MNIST's four files also fills in `test` and `test_labels`, if no test data is
    /// named, and an archive with `x_test` or `x_val` fills in `test` or `valid`.
    pub fn read(path: impl AsRef<Path>, settings: &mut Settings) -> Result<Self> {
        let mut path = path.as_ref().to_owned();
        #[cfg(feature = "images")]
        if MnistFolder::find(&path).is_err()
            && let Some(found) = crate::pictures::training(&path, settings)?
        {
            return Ok(found);
        }
        if path.is_dir() {
            let folder = MnistFolder::find(&path)?;
            path = folder.train_images;
            settings.labels.get_or_insert(folder.train_labels);
            if settings.test.is_none() {
                settings.test = Some(folder.test_images);
                settings.test_labels.get_or_insert(folder.test_labels);
            }
        }
        let (options, wanted) = hints(settings);
        let read = |wanted| {
            with_threads(settings.threads, || data::read_labelled(&path, &options, wanted))
        };
        let mut found = read(wanted)?;
        if let Source::Table(table) = &found.inputs
            && names_no_column(settings)
            && settings.labels.is_none()
            && table.looks_like_series()
        {
            found = read(Wanted { sequences: true, ..wanted })?;
        }
        if found.has_valid {
            settings.default_to("valid", path.to_string_lossy())?;
        }
        if found.has_test {
            settings.test.get_or_insert(path);
        }
        training_data(found, settings.labels.clone().as_deref(), settings)
    }
}

/// What the settings say of how to read the training data.
pub(crate) fn hints(settings: &Settings) -> (ReadOptions, Wanted) {
    let expected = if settings.labels.is_none() { settings.target.clone() } else { Vec::new() };
    let sequences = settings.reads_sequences() && names_no_column(settings);
    (ReadOptions { expected, header: None }, Wanted { sequences, ..Wanted::default() })
}

/// A run on series records its target as `label`, which no table without a header has.
fn names_no_column(settings: &Settings) -> bool {
    settings.target.iter().all(|name| name == "label")
}

/// What a file holds, with its `labels`. It fills in the task, if the format tells that.
pub(crate) fn training_data(
    found: Labelled,
    labels: Option<&Path>,
    settings: &mut Settings,
) -> Result<Data> {
    let task = found.task;
    let data = with_labels(found, labels, &settings.target)?;
    let is_numbered = data.has_images() && data.labels.as_ref().is_some_and(Table::numbers_classes);
    if let Some(task) =
        task.or(is_numbered.then_some(Task::Classify)).filter(|_| settings.loss.is_none())
    {
        settings.default_to("task", if task == Task::Classify { "classify" } else { "regress" })?;
    }
    let outputs = settings.outputs.as_deref().copied().unwrap_or(Outputs::Last);
    data.with_outputs(outputs)
}

/// The training and test sets of a folder with MNIST's four files, for a loop of your own. Each
/// holds images scaled to `[0, 1]`, and the positions of their labels among the sorted classes.
pub fn read_mnist(folder: impl AsRef<Path>) -> Result<[Dataset<'static>; 2]> {
    let MnistFolder { train_images, train_labels, test_images, test_labels } =
        MnistFolder::find(folder)?;
    let (train_labels, test_labels) =
        (data::read_labels(train_labels)?, data::read_labels(test_labels)?);
    let name = [train_labels.columns()[0].name().to_owned()];
    let target = Target::fit(&train_labels, &name, Some(Task::Classify), &[0], false, None)?;
    let dataset = |path: &Path, labels| {
        let (Source::Images(images), Targets::Classes(classes)) =
            (data::read(path, &ReadOptions::default())?, target.encode(labels)?)
        else {
            return Err(Error::input(path.display(), "it holds no images"));
        };
        let shape = [vec![images.rows()], images.shape].concat();
        let pixels = Array::bytes(&shape[..], images.pixels.to_vec(), 1.0 / 255.0)?;
        Ok(Dataset::new([pixels, Array::new([classes.len()], classes)?])?)
    };
    Ok([dataset(&train_images, &train_labels)?, dataset(&test_images, &test_labels)?])
}

impl Model {
    /// Reads data to predict or evaluate, in the light of the columns seen in training. A folder
    /// with MNIST's four files stands for its test images and labels.
    pub fn read(&self, path: impl AsRef<Path>, labels: Option<&Path>) -> Result<Data> {
        with_threads(Some(self.threads), || self.coding.read(path.as_ref(), labels, false))
    }

    /// The same, but of an archive or a folder with several sets of rows it reads those to train
    /// on, as cross-validation needs.
    pub fn read_training(&self, path: impl AsRef<Path>, labels: Option<&Path>) -> Result<Data> {
        let wanted = Wanted { test: false, ..self.coding.hints().1 };
        with_threads(Some(self.threads), || self.coding.read_set(path.as_ref(), labels, wanted))
    }
}

impl Coding {
    /// Of an archive with several sets of rows it reads the test rows, or the `valid` ones.
    pub(crate) fn read(&self, path: &Path, labels: Option<&Path>, valid: bool) -> Result<Data> {
        self.read_set(path, labels, Wanted { valid, ..self.hints().1 })
    }

    fn read_set(&self, path: &Path, labels: Option<&Path>, wanted: Wanted) -> Result<Data> {
        match self.folder(path, labels, wanted.test)? {
            Some(data) => Ok(data),
            None => self.aligned(data::read_labelled(path, &self.hints().0, wanted)?, labels),
        }
    }

    /// The data in a folder or a picture, if the path is one: its `test` or its training rows.
    pub(crate) fn folder(
        &self,
        path: &Path,
        labels: Option<&Path>,
        test: bool,
    ) -> Result<Option<Data>> {
        #[cfg(feature = "images")]
        if MnistFolder::find(path).is_err()
            && let Some(found) = self.pictures(path, labels, test)?
        {
            return Ok(Some(found));
        }
        if path.is_dir() {
            let folder = MnistFolder::find(path)?;
            let (images, own) = match test {
                true => (folder.test_images, folder.test_labels),
                false => (folder.train_images, folder.train_labels),
            };
            return self.read(&images, labels.or(Some(&own)), false).map(Some);
        }
        Ok(None)
    }

    pub(crate) fn hints(&self) -> (ReadOptions, Wanted) {
        let expected = self.encoder.columns().into_iter().map(String::from).collect();
        let options = ReadOptions { expected, header: self.encoder.has_header() };
        let sequences = self.encoder.reads_arrays();
        (options, Wanted { test: true, valid: false, sequences, labels: false })
    }

    pub(crate) fn aligned(&self, mut found: Labelled, labels: Option<&Path>) -> Result<Data> {
        if let Source::Table(table) = &mut found.inputs {
            self.encoder.align(table)?;
        }
        with_labels(found, labels, self.target.names())?.with_outputs(self.reading.outputs())
    }
}

/// Images with one-hot labels get one column of classes, unless the `targets` are several.
fn with_labels(found: Labelled, labels: Option<&Path>, targets: &[String]) -> Result<Data> {
    let labels = labels.map(data::read_labels).transpose()?.or(found.labels);
    let data = Data::from(found.inputs);
    let may_be_one_hot = labels.as_ref().filter(|_| data.has_images() && targets.len() < 2);
    let classes = may_be_one_hot.and_then(|labels| labels.one_hot_classes("label"));
    Ok(Data { labels: classes.or(labels), ..data })
}

impl Data {
    /// If labels are wanted for every step but come as a column for each, makes them one column.
    fn with_outputs(mut self, outputs: Outputs) -> Result<Self> {
        if let (Outputs::Every, Some(arrays), Some(labels)) =
            (outputs, self.sequences(), &self.labels)
            && [labels.rows(), labels.columns().len()] == [arrays.rows(), arrays.shape()[0]]
        {
            self.labels = Some(labels.stacked("label")?);
        }
        Ok(self)
    }

    fn has_images(&self) -> bool {
        match &self.inputs {
            Source::Arrays(arrays) => arrays.shape().len() == 3,
            inputs => matches!(inputs, Source::Images(_)),
        }
    }
}
