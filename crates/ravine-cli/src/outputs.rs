//! Where files are written, so that nothing of the user's is lost.

use std::path::{Path, PathBuf};
use std::{fs, io};

use ravine::{Error, Result};

use crate::failure::{Failure, Outcome};
use crate::show;

/// A data file's name without its endings, or a folder's name.
pub fn stem_of(data: &Path) -> String {
    let stem = |path: &Path| path.file_stem().map(PathBuf::from).unwrap_or_default();
    let name = match data.extension() {
        _ if data.is_dir() => {
            data.canonicalize().ok().and_then(|it| it.file_name().map(PathBuf::from))
        }
        Some(ending) if ending.eq_ignore_ascii_case("gz") => Some(stem(&stem(data))),
        _ => Some(stem(data)),
    };
    let name = name.filter(|name| name != Path::new("-") && name != Path::new(""));
    name.map_or("model".into(), |name| name.to_string_lossy().into())
}

/// The file `NAME.ENDING` that belongs to a model's file, `NAME.ravine` or `NAME`.
pub fn beside(model: &Path, ending: &str) -> PathBuf {
    match model.extension() {
        Some(own) if own == "ravine" => model.with_extension(ending),
        _ => model.with_added_extension(ending),
    }
}

/// Refuses, before any work is done, an output that is an input or that cannot be written.
pub fn check(output: &Path, inputs: &[&Path]) -> Outcome {
    let name = output.display();
    let is_taken = output.symlink_metadata().is_ok();
    if (is_taken && !output.is_file()) || name.to_string().ends_with(std::path::is_separator) {
        return Err(Failure::Usage(format!(
            "{name} is not a plain file, so it cannot be replaced"
        )));
    }
    let contents =
        inputs.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let contents = contents.filter(|path| path.extension().is_none_or(|ending| ending != "ravine"));
    let mut inputs = inputs.iter().map(|input| input.to_path_buf()).chain(contents);
    // Opening a pipe to compare it would steal its contents.
    if inputs
        .any(|input| input.is_file() && same_file::is_same_file(input, output).unwrap_or(false))
    {
        return Err(Failure::Usage(format!("{name} is an input; choose another name with --out")));
    }
    let folder =
        output.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    if !folder.is_dir() {
        return Err(Failure::Run(format!("{name}: there is no folder {}", folder.display())));
    }
    let refused = |why| Failure::Run(format!("{name}: cannot write it: {why}"));
    tempfile::tempfile_in(folder).map(drop).map_err(|error| refused(error.kind()))
}

/// The first `NAME.1.ENDING`, `NAME.2.ENDING` and so on that is free. A model and a report share a
/// number only if they are of one run, so neither may have it yet.
pub fn numbered(path: &Path) -> PathBuf {
    let own = path.extension().unwrap_or_default().to_string_lossy();
    let name = |number: u64, ending: &str| path.with_extension(format!("{number}.{ending}"));
    let is_free = |&at: &u64| [&own, "ravine", "html"].iter().all(|it| !name(at, it).exists());
    name((1..).find(is_free).expect("there is no last number"), &own)
}

/// Calls `write` on `path`, after giving any file that is there a number. It returns that name.
pub fn write_keeping_older(
    path: &Path,
    write: impl FnOnce(&Path) -> Result<()>,
) -> Result<Option<PathBuf>> {
    if !path.exists() {
        return write(path).map(|()| None);
    }
    let older = numbered(path);
    // Renaming would leave nothing at `path` if the process were killed now.
    let contents = || fs::File::open(path);
    ravine::write_atomically(&older, |copy| io::copy(&mut contents()?, copy).map(drop))?;
    let permit = |old: fs::Metadata| fs::set_permissions(&older, old.permissions());
    let permitted =
        path.metadata().and_then(permit).map_err(|why| Error::input(older.display(), why));
    permitted.and_then(|()| write(path)).inspect_err(|_| drop(fs::remove_file(&older)))?;
    note_move(path, &older);
    Ok(Some(older))
}

pub fn note_move(from: &Path, to: &Path) {
    show::note(format!("note: the earlier {} is now {}", from.display(), to.display()));
}
