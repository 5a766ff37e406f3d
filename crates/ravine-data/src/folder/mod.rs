//! Folders of PNG and JPEG files, with a subfolder for each class.

mod decode;
mod labels;
mod listing;
mod parts;
mod resample;

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;

use crate::{Column, Error, Images, Labelled, Result, Source, Table, Task};
use decode::{Header, decode};
use listing::Listed;
use resample::resample;

/// The most bytes that a folder's images may take together, once they are of one size.
const MAX_BYTES: usize = 4 << 30;

/// The images under a folder, in the order of their paths.
#[derive(Clone, Debug)]
pub struct ImageFolder {
    root: PathBuf,
    files: Vec<Listed>,
}

impl ImageFolder {
    /// The column of classes: the subfolder that an image is under, if any.
    const LABEL: &str = "label";
    /// The column of paths, from the folder.
    pub const FILE: &str = "file";
    /// The longest side that images keep unless more is asked for.
    const DEFAULT_SIDE: usize = 64;

    /// Lists the images under a folder, or one image file. It is `None` if there are none.
    pub fn find(path: impl AsRef<Path>) -> Result<Option<Self>> {
        let (root, files) = (path.as_ref().to_owned(), listing::list(path.as_ref())?);
        Ok((!files.is_empty()).then_some(Self { root, files }))
    }

    /// Names each image by its path from an enclosing folder.
    pub fn named_from(mut self, outer: &Path) -> Self {
        for folder in self.root.strip_prefix(outer).into_iter().flatten().rev() {
            let start = format!("{}/", folder.to_string_lossy());
            self.files.iter_mut().for_each(|file| file.name.insert_str(0, &start));
        }
        self
    }

    /// The subfolders that hold images.
    pub fn classes(&self) -> Vec<String> {
        let all = self.files.chunk_by(|a, b| a.class == b.class);
        all.filter_map(|files| files[0].class.clone()).collect()
    }

    fn names(&self) -> Column {
        Column::text(Self::FILE, self.files.iter().map(|file| Some(&file.name)))
    }

    /// The shape that suits these images: their median height and width, scaled to a longest
    /// `side` or else to at most 64. Three channels follow, unless all are grey.
    pub fn shape(&self, side: Option<usize>) -> Result<Vec<usize>> {
        let headers = self.all(self.files.iter().map(|file| Header::read(&file.path)))?;
        let median = [0, 1].map(|axis| {
            let mut lengths: Vec<usize> = headers.iter().map(|it| it.upright()[axis]).collect();
            *lengths.select_nth_unstable(headers.len() / 2).1
        });
        let longest = median[0].max(median[1]);
        let factor = side.unwrap_or(longest.min(Self::DEFAULT_SIDE)) as f64 / longest as f64;
        let sides = median.map(|length| (length as f64 * factor).round().max(1.0) as usize);
        let colours = headers.iter().any(|header| !header.is_grey).then_some(3);
        Ok(sides.into_iter().chain(colours).collect())
    }

    /// Reads the images on every core, and stretches each to `shape`: a height, a width and
    /// perhaps 1 or 3 channels. The labels have the columns `label` and [`Self::FILE`].
    pub fn read(&self, shape: &[usize]) -> Result<Labelled> {
        let source = self.root.display().to_string();
        let target = match *shape {
            [height @ (1..), width @ (1..)] => [height, width, 1],
            [height @ (1..), width @ (1..), channels @ (1 | 3)] => [height, width, channels],
            _ => return Err(Error::new(source, format!("pictures cannot have shape {shape:?}"))),
        };
        let (count, size) = (self.files.len(), target.into_iter().fold(1, usize::saturating_mul));
        if size.saturating_mul(count) > MAX_BYTES {
            let limit = format!("the limit of {} GiB", MAX_BYTES >> 30);
            let cause = format!("{count} images of shape {shape:?} are over {limit}");
            return Err(Error::new(source, cause));
        }

        let mut pixels = vec![0; count * size];
        let share = count.div_ceil(thread::available_parallelism().map_or(1, NonZero::get));
        let fill = |(files, pixels): (&[Listed], &mut [u8])| -> Vec<Result<()>> {
            let one =
                |(file, to): (&Listed, _)| decode(&file.path).map(|it| resample(&it, target, to));
            files.iter().zip(pixels.chunks_mut(size)).map(one).collect()
        };
        thread::scope(|scope| {
            let shares = self.files.chunks(share).zip(pixels.chunks_mut(share * size));
            let running: Vec<_> = shares.map(|share| scope.spawn(move || fill(share))).collect();
            self.all(running.into_iter().flat_map(|it| it.join().expect("decoding does not panic")))
        })?;

        let classes = Column::text(Self::LABEL, self.files.iter().map(|file| file.class.as_ref()));
        let labels = Some(Table::new(&source, vec![classes, self.names()])?);
        let images = Source::Images(Images { source, shape: shape.into(), pixels: pixels.into() });
        Ok(Labelled { labels, task: Some(Task::Classify), ..images.into() })
    }

    /// Every image's result, or an error that lists those that failed, to be mended in one go.
    fn all<T>(&self, results: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
        const LISTED: usize = 20;
        let mut errors = Vec::new();
        let found = results.filter_map(|it| it.map_err(|error| errors.push(error)).ok()).collect();
        if errors.len() < 2 {
            return errors.pop().map_or(Ok(found), Err);
        }
        let lines: String = errors.iter().take(LISTED).map(|it| format!("\n  {it}")).collect();
        Err(Error::new(
            self.root.display(),
            format!("{} images are unreadable:{lines}", errors.len()),
        ))
    }
}
