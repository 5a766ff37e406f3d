//! [`Data`] from folders of image files.

use std::path::Path;

use crate::coding::Coding;
use crate::data::{ImageFolder, Labelled};
use crate::{Error, Result, Settings};

/// The training images, if `path` has any. A folder that is divided into parts also fills in
/// `valid` and `test`.
pub(crate) fn training(path: &Path, settings: &mut Settings) -> Result<Option<Labelled>> {
    let [train, valid, test] = ImageFolder::parts(path);
    let Some(folder) = ImageFolder::find(train.as_deref().unwrap_or(path))? else {
        return Ok(None);
    };
    if train.is_some() {
        settings.test = settings.test.take().or(test);
        if let Some(valid) = valid {
            settings.default_to("valid", valid.to_string_lossy())?;
        }
    }
    let shape = folder.shape(settings.image_size)?;
    settings.image_size = Some(shape[0].max(shape[1]));
    let found = folder.read(&shape)?;
    if settings.labels.is_none() && settings.target.is_empty() {
        let classes = found.labels.as_ref().and_then(|table| table.columns().first());
        if classes.is_none_or(|it| (0..it.rows()).all(|row| it.cell(row).is_empty())) {
            let cause = "put its images in one subfolder for each class, or give --labels";
            return Err(Error::input(path.display(), cause));
        }
        settings.target = vec![ImageFolder::LABEL.into()];
    }
    Ok(Some(found))
}

impl Coding {
    /// The images at `path` in the model's shape, if there are any. A folder that is divided into
    /// parts stands for its test part, or else its validation or training part.
    pub(crate) fn pictures(&self, path: &Path) -> Result<Option<Labelled>> {
        let part = match ImageFolder::parts(path) {
            [train @ Some(_), valid, test] => test.or(valid).or(train),
            _ => None,
        };
        match ImageFolder::find(part.as_deref().unwrap_or(path))? {
            None => Ok(None),
            Some(_) if self.encoder.pixel_scale().is_none() => {
                let cause = "it holds pictures, but the model was not trained on images of bytes";
                Err(Error::input(path.display(), cause))
            }
            Some(folder) => Ok(Some(folder.read(&self.encoder.shape())?)),
        }
    }
}
