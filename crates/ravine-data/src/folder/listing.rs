//! Finding the image files under a folder.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Error, Result};

/// Those that cannot be decoded are listed too, so that they are refused and not silently lost.
const EXTENSIONS: &str = "png jpg jpeg jpe jfif bmp gif tif tiff webp heic heif avif jp2 jxl pbm pgm \
                          ppm pnm tga dcm";

/// One image file.
#[derive(Clone, Debug)]
pub(super) struct Listed {
    pub path: PathBuf,
    /// Its path from the root, with forward slashes.
    pub name: String,
    /// The root's subfolder that it is under.
    pub class: Option<String>,
}

/// The images at any depth under `root`, or `root` itself if it is one.
pub(super) fn list(root: &Path) -> Result<Vec<Listed>> {
    let (mut files, mut visited) = (Vec::new(), HashSet::new());
    let mut pending = vec![(root.to_owned(), Vec::new())];
    while let Some((path, mut names)) = pending.pop() {
        let failed = |error| Error::new(path.display(), error);
        if path.is_dir() {
            // Links may lead in a circle.
            if visited.insert(path.canonicalize().map_err(failed)?) {
                for entry in entries(&path).map_err(failed)?.into_iter().rev() {
                    let names = [&names[..], &[name(&entry)]].concat();
                    pending.push((entry, names));
                }
            }
        } else if is_image(&path) {
            if names.is_empty() {
                names.push(name(&path));
            }
            let class = (names.len() > 1).then(|| names[0].clone());
            files.push(Listed { path, name: names.join("/"), class });
        }
    }
    Ok(files)
}

/// What a folder holds, in order, without what operating systems and notebooks hide there.
pub(super) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths: Vec<PathBuf> = paths.collect::<io::Result<_>>()?;
    paths.retain(|path| !name(path).starts_with('.') && name(path) != "__MACOSX");
    paths.sort_unstable();
    Ok(paths)
}

pub(super) fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn is_image(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.split(' ').any(|known| extension.eq_ignore_ascii_case(known))
}
