//! Finding MNIST's four files in a folder.

use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The files of a data set laid out like MNIST.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MnistFolder {
    /// `train-images-idx3-ubyte`
    pub train_images: PathBuf,
    /// `train-labels-idx1-ubyte`
    pub train_labels: PathBuf,
    /// `t10k-images-idx3-ubyte`
    pub test_images: PathBuf,
    /// `t10k-labels-idx1-ubyte`
    pub test_labels: PathBuf,
}

impl MnistFolder {
    /// Finds the four files. Each may end in `.gz`, and may have a dot before `idx`.
    pub fn find(dir: impl AsRef<Path>) -> Result<Self> {
        let dir = dir.as_ref();
        let find = |stem: &str, rank: u8| {
            let names = ["-", "."].map(|mark| format!("{stem}{mark}idx{rank}-ubyte"));
            let paths = names.iter().flat_map(|name| [name.clone(), format!("{name}.gz")]);
            paths.map(|name| dir.join(name)).find(|path| path.is_file()).ok_or_else(|| {
                let rule = "it holds no PNG or JPEG images, so it must hold MNIST's four files";
                Error::new(dir.display(), format!("{rule}, but {}[.gz] is not there", names[0]))
            })
        };
        Ok(Self {
            train_images: find("train-images", 3)?,
            train_labels: find("train-labels", 1)?,
            test_images: find("t10k-images", 3)?,
            test_labels: find("t10k-labels", 1)?,
        })
    }
}
