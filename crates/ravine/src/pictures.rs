//! [`Data`] from folders of image files.

use std::path::Path;

use crate::coding::Coding;
use crate::data::{Column, ImageFolder, Labelled, Source, Table, Target, Task};
use crate::{Data, Error, Result, Settings};

/// The training images, if `path` has any. A folder that is divided into parts also fills in
/// `valid` and `test`, from those parts that have labels.
pub(crate) fn training(path: &Path, settings: &mut Settings) -> Result<Option<Data>> {
    let inner = ImageFolder::unwrapped(path, &[]);
    ImageFolder::check_parts(&inner)?;
    let [train, valid, test] = ImageFolder::parts(&inner);
    let Some(folder) = find(path, &train.unwrap_or(inner), &[])? else { return Ok(None) };
    let classes = folder.classes();
    let is_labelled = |part: &&Path| ImageFolder::has_any_class(part, &classes);
    settings.test =
        settings.test.take().or(test.as_deref().filter(is_labelled).map(Path::to_owned));
    if let Some(valid) = valid.as_deref().filter(is_labelled) {
        settings.default_to("valid", valid.to_string_lossy())?;
    }

    let shape = folder.shape(settings.image_size)?;
    settings.image_size = Some(shape[0].max(shape[1]));
    let data = read(&folder, &shape, settings.labels.as_deref())?;
    check_contrast(&data.inputs)?;
    let labels = data.label_table()?;
    if settings.target.is_empty() {
        let names = labels.columns().iter().map(Column::name);
        settings.target =
            names.filter(|&name| name != ImageFolder::FILE).map(String::from).collect();
        if settings.target.len() > 1 {
            let cause =
                format!("name the column to predict, one of {}", settings.target.join(", "));
            return Err(Error::setting("target", cause));
        }
    }
    if settings.labels.is_none() {
        if settings.loss.is_none() {
            settings.default_to("task", "classify")?;
        }
        check_classes(path, &classes, labels, settings)?;
    }
    Ok(Some(data))
}

/// The images of one part of a folder, which are named from the whole.
fn find(whole: &Path, part: &Path, classes: &[String]) -> Result<Option<ImageFolder>> {
    let found = ImageFolder::find(ImageFolder::unwrapped(part, classes))?;
    Ok(found.map(|folder| folder.named_from(whole)))
}

fn read(folder: &ImageFolder, shape: &[usize], labels: Option<&Path>) -> Result<Data> {
    let given = labels.map(|path| folder.labels_from(path)).transpose()?;
    let Labelled { inputs, labels, .. } = folder.read(shape)?;
    Ok(Data { labels: given.or(labels), ..inputs.into() })
}

fn check_contrast(inputs: &Source) -> Result<()> {
    let Source::Images(images) = inputs else { return Ok(()) };
    if images.pixels.iter().any(|&value| value != images.pixels[0]) {
        return Ok(());
    }
    let cause = "its images are all blank. Of a 16-bit PNG only the top 8 bits are read, and what is \
                 transparent counts as white; save them in another way";
    Err(Error::input(&images.source, cause))
}

/// Labels are matched loosely, but two folders are two classes whatever their names.
fn check_classes(
    path: &Path,
    folders: &[String],
    labels: &Table,
    settings: &Settings,
) -> Result<()> {
    if folders.is_empty() {
        let cause = "put its images in one subfolder for each class, or give --labels";
        return Err(Error::input(path.display(), cause));
    }
    let task = settings.task.as_deref().copied().filter(|&task| task == Task::Classify);
    if task.is_some()
        && let Target::Classes { classes, .. } =
            Target::fit(labels, &settings.target, task, &[0], false, None)?
        && classes.len() < folders.len()
        && let Some(lost) = folders.iter().find(|name| !classes.contains(name))
    {
        let cause =
            format!("the class {lost:?} reads as missing, or as another class; rename its folder");
        return Err(Error::input(path.display(), cause));
    }
    Ok(())
}

impl Coding {
    /// The images at `path` in the model's shape, if there are any. A folder that is divided into
    /// parts stands for its training part, or for a `test` by the latest part that it has.
    pub(crate) fn pictures(
        &self,
        path: &Path,
        labels: Option<&Path>,
        test: bool,
    ) -> Result<Option<Data>> {
        let classes = match &self.target {
            Target::Classes { classes, .. } => &classes[..],
            _ => &[],
        };
        let inner = ImageFolder::unwrapped(path, classes);
        let mut parts = ImageFolder::parts(&inner).into_iter().flatten();
        let part = if test { parts.next_back() } else { parts.next() };
        match find(path, &part.unwrap_or(inner), classes)? {
            None => Ok(None),
            Some(_) if self.encoder.pixel_scale().is_none() => {
                let cause = "it holds pictures, but the model was not trained on images of bytes";
                Err(Error::input(path.display(), cause))
            }
            Some(folder) => read(&folder, &self.encoder.shape(), labels).map(Some),
        }
    }
}
