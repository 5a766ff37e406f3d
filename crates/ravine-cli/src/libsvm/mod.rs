//! libsvm's three programs, with their flags, files and result lines, and `ravine export`.
//!
//! These keep libsvm's conventions throughout, so every failure exits with 1.

mod export;
mod predict;
mod scale;
mod text;
mod train;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use ravine::data::{SparseRows, read_libsvm};

pub use self::export::Export;
use crate::failure::{Failure, Outcome};
use crate::outputs;

const PROGRAMS: [&str; 3] = ["svm-train", "svm-predict", "svm-scale"];

/// Words as libsvm reads them: flags first, where `-h` is not help and `-w-1` is one flag.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Words {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

#[derive(clap::Subcommand)]
#[expect(clippy::enum_variant_names, reason = "they are the programs' names")]
pub enum Program {
    /// libsvm's svm-train. Run it without arguments for its flags
    SvmTrain(Words),
    /// libsvm's svm-predict
    SvmPredict(Words),
    /// libsvm's svm-scale
    SvmScale(Words),
}

impl Program {
    pub fn run(self) -> Outcome {
        let outcome = match self {
            Self::SvmTrain(words) => train::run(Arguments::new(words, train::USAGE)),
            Self::SvmPredict(words) => predict::run(Arguments::new(words, predict::USAGE)),
            Self::SvmScale(words) => scale::run(Arguments::new(words, scale::USAGE)),
        };
        outcome.map_err(|failure| {
            if let Failure::Usage(message) = failure { Failure::Run(message) } else { failure }
        })
    }
}

/// If the command was started through a link named after one of the programs, says so first.
pub fn named_by_link(arguments: impl IntoIterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<_> = arguments.into_iter().collect();
    let stem = arguments.first().and_then(|own| Path::new(own).file_stem());
    if let Some(program) = PROGRAMS.into_iter().find(|program| stem == Some(program.as_ref())) {
        arguments.insert(1, program.into());
    }
    arguments
}

struct Arguments {
    words: std::iter::Peekable<std::vec::IntoIter<OsString>>,
    flag: String,
    usage: &'static str,
}

impl Arguments {
    fn new(words: Words, usage: &'static str) -> Self {
        Self { words: words.words.into_iter().peekable(), flag: String::new(), usage }
    }

    /// The next flag, until the files begin.
    fn flag(&mut self) -> Option<String> {
        let word = self.words.next_if(|word| word.as_encoded_bytes().starts_with(b"-"))?;
        self.flag = word.to_string_lossy().into();
        Some(self.flag.clone())
    }

    fn word(&mut self) -> Outcome<OsString> {
        self.words.next().ok_or_else(|| self.misuse(format!("{} needs a value", self.flag)))
    }

    fn value<T: FromStr>(&mut self) -> Outcome<T> {
        let word = self.word()?;
        let value = word.to_str().and_then(|word| word.trim().parse().ok());
        value.ok_or_else(|| self.misuse(format!("{} cannot be {word:?}", self.flag)))
    }

    /// The item that the flag's value numbers, from 0.
    fn one_of<T: Copy>(&mut self, items: &[T]) -> Outcome<T> {
        let index: usize = self.value()?;
        items
            .get(index)
            .copied()
            .ok_or_else(|| self.misuse(format!("{} cannot be {index}", self.flag)))
    }

    fn file(&mut self) -> Outcome<PathBuf> {
        self.words.next().map(PathBuf::from).ok_or_else(|| self.misuse("a file name is missing"))
    }

    fn unknown(&self) -> Failure {
        self.misuse(format!("there is no option {}", self.flag))
    }

    fn misuse(&self, cause: impl Display) -> Failure {
        Failure::Run(format!("{cause}\n\n{}", self.usage))
    }
}

fn failed(path: &Path, cause: impl Display) -> Failure {
    Failure::Run(format!("{}: {cause}", path.display()))
}

/// A model or a file of ranges, which may be as large as a file of data.
fn read_text(path: &Path) -> Outcome<String> {
    crate::text_file::read(path, 2048)
}

/// A file whose rows all have a label.
fn read_rows(path: &Path) -> Outcome<SparseRows> {
    let rows = read_libsvm(path).map_err(ravine::Error::from)?;
    match rows.labels.iter().position(|label| label.is_nan()) {
        Some(row) => {
            Err(Failure::Run(format!("{}: it has no label; any number will do", rows.place(row))))
        }
        None => Ok(rows),
    }
}

fn matrix(rows: &SparseRows) -> ravine::svm::Result<ravine::svm::Matrix<'_>> {
    let values = ravine::svm::Values::F64(rows.values.doubles());
    ravine::svm::Matrix::sparse(&rows.starts, &rows.indices[..], values, rows.columns)
}

/// The cells of a precomputed kernel's rows at these indices, as a dense matrix.
fn gather(rows: &SparseRows, indices: &[usize]) -> Outcome<Vec<f64>> {
    let (mut values, needed) = (Vec::new(), indices.iter().max().map_or(0, |last| last + 1));
    for row in 0..rows.rows() {
        if !rows.row(row).map(|(index, _)| index).take(needed).eq(0..needed) {
            let cause = format!(
                "a precomputed row must list 0:serial and every index up to {}",
                needed - 1
            );
            return Err(Failure::Run(format!("{}: {cause}", rows.place(row))));
        }
        values.extend(indices.iter().map(|index| rows.values.get(rows.starts[row] + index)));
    }
    Ok(values)
}

/// Replaces a file atomically, unless it is an input. Scripts also name devices, such as `/dev/null`.
fn write(path: &Path, inputs: &[&Path], text: &str) -> Outcome {
    if path.is_symlink() || path.exists() && !path.is_file() {
        if path.is_file() {
            outputs::check(&std::fs::canonicalize(path).unwrap_or(path.into()), inputs)?;
        }
        return std::fs::write(path, text).map_err(|error| failed(path, error));
    }
    outputs::check(path, inputs)?;
    Ok(ravine::write_atomically(path, |file: &mut dyn Write| file.write_all(text.as_bytes()))?)
}
