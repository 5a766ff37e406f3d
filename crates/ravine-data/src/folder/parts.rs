//! Finding where the classes are, in a folder as people lay it out.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::ImageFolder;
use super::listing::{entries, is_image, name};
use crate::{Error, Result};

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
            ([train @ Some(_), valid, test], [_, near_valid, near_test]) => {
                [train, valid.or(near_valid), test.or(near_test)]
            }
            (_, [_, None, None]) => return [None, None, None],
            (_, loose) => loose,
        };
        let has_classes = parts[0].as_ref().is_some_and(|train| !subfolders(train).is_empty());
        parts.map(|part| part.filter(|_| has_classes))
    }

    /// Refuses a folder in which another subfolder could be training data as well as its
    /// training part, or that part a class.
    pub fn check_parts(folder: &Path) -> Result<()> {
        let [Some(train), valid, test] = Self::parts(folder) else { return Ok(()) };
        let classes: Vec<_> = subfolders(&train).iter().map(|class| name(class)).collect();
        let is_alone = valid.is_none() && test.is_none();
        let is_rival = |other: &PathBuf| {
            let may_train = is_alone || name(other).to_lowercase().contains("train");
            *other != train && may_train && Self::has_any_class(other, &classes)
        };
        let Some(rival) = subfolders(folder).into_iter().find(is_rival) else { return Ok(()) };
        let cause = format!(
            "{:?} looks like its training part, which would leave out {:?}; give the folder that \
             holds the classes, or rename the first if it is a class",
            name(&train),
            name(&rival)
        );
        Err(Error::new(folder.display(), cause))
    }

    /// Whether a folder has a subfolder for one of the `classes`, in any letter case.
    pub fn has_any_class(folder: &Path, classes: &[String]) -> bool {
        let known: HashSet<_> = classes.iter().map(|class| class.to_lowercase()).collect();
        let found = subfolders(&Self::unwrapped(folder, classes));
        found.iter().any(|class| known.contains(&name(class).to_lowercase()))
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
