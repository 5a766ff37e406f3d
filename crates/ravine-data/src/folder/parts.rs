//! Finding where the classes are, in a folder as people lay it out.

use std::path::{Path, PathBuf};

use super::ImageFolder;
use super::listing::{entries, is_image, name};

const PARTS: [&[&str]; 3] =
    [&["train", "training"], &["valid", "val", "validation"], &["test", "testing"]];

fn subfolders(folder: &Path) -> Vec<PathBuf> {
    entries(folder).unwrap_or_default().into_iter().filter(|path| path.is_dir()).collect()
}

impl ImageFolder {
    /// The training, validation and test parts of a folder that is divided into such subfolders.
    /// The first has subfolders for the classes. Names such as `training_set` count only in pairs.
    pub fn parts(folder: &Path) -> [Option<PathBuf>; 3] {
        let all = subfolders(folder);
        let named = |separator: fn(char) -> bool| {
            PARTS.map(|words| {
                let has_word = |part: &&PathBuf| {
                    name(part).to_lowercase().split(separator).any(|word| words.contains(&word))
                };
                all.iter().find(has_word).cloned()
            })
        };
        let parts = match (named(|_| false), named(|letter| !letter.is_alphabetic())) {
            (exact @ [Some(_), ..], _) => exact,
            (_, [_, None, None]) => return [None, None, None],
            (_, loose) => loose,
        };
        let has_classes = parts[0].as_ref().is_some_and(|train| !subfolders(train).is_empty());
        parts.map(|part| part.filter(|_| has_classes))
    }

    /// The folder inside those that hold only it, as unpacking an archive leaves them. One that has
    /// the name of one of the `classes` is not entered.
    pub fn unwrapped(folder: &Path, classes: &[String]) -> PathBuf {
        /// Links may lead in a circle.
        const DEEPEST: usize = 8;
        let inner = |folder: &PathBuf| {
            let [only] = <[PathBuf; 1]>::try_from(subfolders(folder)).ok()?;
            let is_bare = !entries(folder).ok()?.iter().any(|path| is_image(path));
            let wraps = is_bare && !subfolders(&only).is_empty() && !classes.contains(&name(&only));
            wraps.then_some(only)
        };
        let nested = std::iter::successors(Some(folder.to_owned()), inner);
        nested.take(DEEPEST).last().expect("the first is there")
    }
}
