//! Reading data files, gzipped or not. Their content decides their format, never their names.

mod delimited;
mod format;
mod idx;
mod input;
mod labelled;
mod large;
mod layout;
mod libsvm;
mod lines;
mod mnist;
mod numpy;
#[cfg(feature = "parquet")]
mod parquet;
mod records;
mod rows;
mod series;
mod stamps;
mod stored;
mod totals;
mod ucr;
#[cfg(feature = "xlsx")]
mod xlsx;

use std::path::Path;

use crate::names::loose;
use crate::{Error, Result, Source, SparseRows, Table};
use input::Input;
pub use input::MAX_BYTES;
pub use labelled::{Labelled, Wanted, read_labelled};
pub use large::{Blocks, Parts, Room};
use lines::as_text;
pub use mnist::MnistFolder;

/// Hints for finding a table's header.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Columns that the caller will ask for: the targets, or a model's inputs.
    pub expected: Vec<String>,
    /// Whether the training file had a header. Leave it `None` for the training file itself.
    pub header: Option<bool>,
}

impl ReadOptions {
    fn expects(&self, name: &str) -> bool {
        self.expected.iter().any(|expected| loose(expected).eq(loose(name)))
    }
}

/// Reads a CSV, Parquet or xlsx file as a table, an IDX file as images or as a table of labels, and
/// a LIBSVM file as sparse rows. The path `-` is standard input.
pub fn read(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Source> {
    parse(Input::open(path.as_ref())?, options)
}

/// Reads a file in LIBSVM's format.
pub fn read_libsvm(path: impl AsRef<Path>) -> Result<SparseRows> {
    sparse(Input::open(path.as_ref())?)
}

fn sparse(input: Input) -> Result<SparseRows> {
    let (name, bytes) = input.into_bytes()?;
    libsvm::parse(&name, as_text(&name, &bytes, 1)?)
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
    parse(Input::new(name, bytes)?, options)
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

fn parse(input: Input, options: &ReadOptions) -> Result<Source> {
    Ok(labelled::parse(input, options, Wanted::default())?.inputs)
}
