//! Reading data files, gzipped or not. Their content decides the format.

mod delimited;
mod idx;
mod labelled;
mod layout;
mod libsvm;
mod mnist;
mod numpy;
mod series;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use crate::{Error, Result, Source, SparseRows, Table};
pub use labelled::{Labelled, Wanted, read_labelled};
pub use mnist::MnistFolder;

/// The size of the largest file, after decompression.
const MAX_BYTES: u64 = 2 << 30;
/// How many times over gzip data may grow. It is checked after each step, so small files are free.
const MAX_EXPANSION: usize = 500;
const GZIP_STEP: u64 = 64 << 20;

/// Hints for finding a table's header.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Columns that the caller will ask for: the targets, or a model's inputs.
    pub expected: Vec<String>,
    /// Whether the training file had a header. Leave it `None` for the training file itself.
    pub header: Option<bool>,
}

/// Reads a CSV file as a table, an IDX file as images or as a table of labels, and a LIBSVM file as
/// sparse rows.
pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Source> {
    let (name, bytes) = load(path.as_ref())?;
    parse(&name, bytes.into(), options)
}

/// Reads a file in LIBSVM's format.
pub fn read_libsvm(path: impl AsRef<Path>) -> Result<SparseRows> {
    let (name, bytes) = load(path.as_ref())?;
    libsvm::parse(&name, as_text(&name, &unpack(&name, bytes.into())?)?)
}

/// A file's name, for messages, and its bytes.
fn load(path: &Path) -> Result<(String, Vec<u8>)> {
    let name = path.display().to_string();
    let failed = |error| Error::new(&name, error);
    let file = File::open(path).map_err(failed)?;
    let size = file.metadata().map_err(failed)?.len();
    check_size(&name, size)?;
    let mut bytes = Vec::with_capacity(size as usize);
    // A pipe has no size to check beforehand.
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(failed)?;
    Ok((name, bytes))
}

/// Like [`read`], for a file's bytes. Messages call them `name`.
///
/// ```
/// use ravine_data::{ReadOptions, read_bytes};
///
/// let source = read_bytes("example", b"x;y\n0,5;a\n1,5;b\n", &ReadOptions::default())?;
/// assert_eq!(source.rows(), 2);
/// # Ok::<(), ravine_data::Error>(())
/// ```
pub fn read_bytes(name: &str, bytes: &[u8], options: &ReadOptions) -> Result<Source> {
    parse(name, bytes.into(), options)
}

/// Reads an IDX label file, or a CSV file of one column, as a table with the one column `label`.
/// A NumPy array may have several columns.
pub fn read_labels(path: impl AsRef<Path>) -> Result<Table> {
    let options = ReadOptions { expected: vec![idx::LABEL.into()], header: None };
    let found = match read_labelled(&path, &options, Wanted { labels: true, ..Wanted::default() })?
    {
        Labelled { labels: Some(table), .. } => return Ok(table),
        Labelled { inputs, .. } => inputs,
    };
    let found = match found {
        Source::Table(mut table) if table.columns().len() == 1 => {
            table.rename(options.expected);
            return Ok(table);
        }
        Source::Sparse(_) => "sparse rows".into(),
        Source::Table(table) => format!("{} columns", table.columns().len()),
        Source::Images(_) => "images".into(),
        Source::Arrays(_) => "sequences".into(),
    };
    Err(Error::new(path.as_ref().display(), format!("it holds {found}, not one column of labels")))
}

fn parse(name: &str, bytes: Cow<[u8]>, options: &ReadOptions) -> Result<Source> {
    parse_unpacked(name, unpack(name, bytes)?, options)
}

fn parse_unpacked(name: &str, bytes: Cow<[u8]>, options: &ReadOptions) -> Result<Source> {
    if let Some(found) = labelled::parse(name, &bytes, Wanted::default()) {
        return Ok(found?.inputs);
    }
    if bytes.starts_with(&[0, 0]) {
        return idx::parse(name, bytes.into_owned());
    }
    match as_text(name, &bytes)? {
        text if libsvm::looks_like(text) => libsvm::parse(name, text).map(Source::Sparse),
        text => delimited::parse(name, text, options).map(Source::Table),
    }
}

fn unpack<'a>(name: &str, mut bytes: Cow<'a, [u8]>) -> Result<Cow<'a, [u8]>> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        bytes = gunzip(name, &bytes)?.into();
    }
    check_size(name, bytes.len() as u64).map(|()| bytes)
}

fn as_text<'a>(name: &str, bytes: &'a [u8]) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|error| {
        let line = 1 + delimited::line_breaks(&bytes[..error.valid_up_to()]);
        Error::new(format!("{name}, line {line}"), "this is not UTF-8 text; save it as UTF-8")
    })
}

fn gunzip(name: &str, packed: &[u8]) -> Result<Vec<u8>> {
    let damaged =
        |error| Error::new(name, format!("its gzip data is damaged or cut short ({error})"));
    let mut decoder = MultiGzDecoder::new(packed);
    let mut bytes = Vec::new();
    loop {
        let step = decoder.by_ref().take(GZIP_STEP).read_to_end(&mut bytes).map_err(damaged)?;
        if (step as u64) < GZIP_STEP {
            return Ok(bytes);
        }
        check_size(name, bytes.len() as u64)?;
        let consumed = packed.len() - decoder.get_ref().len();
        if bytes.len() / MAX_EXPANSION > consumed {
            let cause = format!("it unpacks to over the limit of {MAX_EXPANSION} times its size");
            return Err(Error::new(name, cause));
        }
    }
}

fn check_size(name: &str, size: u64) -> Result<()> {
    if size > MAX_BYTES {
        return Err(Error::new(name, format!("it is over the limit of {} GiB", MAX_BYTES >> 30)));
    }
    Ok(())
}
