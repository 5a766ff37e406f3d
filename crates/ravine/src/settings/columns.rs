//! The settings that say how data is read and divided.

use std::path::{Path, PathBuf};

use super::Settings;
use super::choice::{Entry, Named};
use super::readers::{below_one, from_zero};
use crate::data::{Kind, Task};

impl Named for Task {
    const WHAT: &str = "task";
    const NAMES: &[Entry<Self>] =
        &[("classify", |_| Ok(Self::Classify)), ("regress", |_| Ok(Self::Regress))];
}

/// How one column is read.
#[derive(Clone, Debug)]
pub struct ColumnKind(pub String, pub Kind);

impl Named for ColumnKind {
    const WHAT: &str = "kind";
    const NAMES: &[Entry<Self>] = &[];

    fn literal(text: &str) -> Option<Result<Self, String>> {
        Some(match text.rsplit_once('=').map(|(column, kind)| (column, kind.parse::<Kind>())) {
            Some((column, Ok(kind))) => Ok(Self(column.into(), kind)),
            Some((_, Err(error))) => Err(error.cause().into()),
            None => Err(format!("expected COLUMN=KIND, but found `{text}`")),
        })
    }
}

/// How much the rows of a class count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ClassWeight {
    /// All rows alike.
    None,
    /// Each class has the same total weight.
    Balanced,
    /// This class's rows count so many times.
    Of(String, f64),
}

impl Named for ClassWeight {
    const WHAT: &str = "class weight";
    const NAMES: &[Entry<Self>] =
        &[("balanced", |_| Ok(Self::Balanced)), ("none", |_| Ok(Self::None))];

    fn literal(text: &str) -> Option<Result<Self, String>> {
        let (class, weight) = text.rsplit_once('=')?;
        Some(from_zero(weight).map(|weight| Self::Of(class.into(), weight)))
    }
}

/// Whether numbers are standardised.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scale {
    /// Tables by column, and images by one factor.
    Auto,
    /// Likewise, but a table's numbers by their quartiles, and with their tails shortened.
    Robust,
    /// They are used as they are.
    None,
}

impl Named for Scale {
    const WHAT: &str = "scale";
    const NAMES: &[Entry<Self>] = &[
        ("auto", |_| Ok(Self::Auto)),
        ("robust", |_| Ok(Self::Robust)),
        ("none", |_| Ok(Self::None)),
    ];
}

/// Where validation rows come from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Valid {
    /// This share of the training data.
    Share(f64),
    /// This share for each member of an ensemble, which the other members learn.
    Each(f64),
    /// A file of their own.
    File(PathBuf),
}

impl Named for Valid {
    const WHAT: &str = "validation set";
    const NAMES: &[Entry<Self>] = &[
        ("none", |_| Ok(Self::Share(0.0))),
        ("each", |args| {
            let share = args.required("share", below_one)?;
            Ok(if share > 0.0 { Self::Each(share) } else { Self::Share(0.0) })
        }),
    ];

    fn literal(text: &str) -> Option<Result<Self, String>> {
        match text.parse::<f64>() {
            Ok(_) => Some(below_one(text).map(Self::Share)),
            Err(_) if text.starts_with("each(") && text.ends_with(')') => None,
            Err(_) => (!text.eq_ignore_ascii_case("none")).then(|| Ok(Self::File(text.into()))),
        }
    }
}

impl Settings {
    /// Whether the members of an ensemble hold out rows of their own.
    pub(crate) fn takes_turns(&self) -> bool {
        matches!(self.valid.as_deref(), Some(Valid::Each(_)))
    }

    /// The file of validation rows, if they have one.
    #[doc(hidden)]
    pub fn valid_file(&self) -> Option<&Path> {
        if let Some(Valid::File(path)) = self.valid.as_deref() { Some(path) } else { None }
    }
}

/// Which rows are held out for validation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Split {
    /// Drawn by the seed, the same share of each class.
    Random,
    /// Drawn by the seed, but a table's rows that have the same inputs stay together.
    Distinct,
    /// The end of the data, or its start if it has the latest dates first.
    Last,
    /// The rows with the latest dates, or the largest numbers, in this column.
    Latest(String),
    /// Whole groups of rows that agree in this column.
    Group(String),
}

impl Named for Split {
    const WHAT: &str = "split";
    const NAMES: &[Entry<Self>] = &[
        ("random", |_| Ok(Self::Random)),
        ("distinct", |_| Ok(Self::Distinct)),
        ("last", |_| Ok(Self::Last)),
        ("latest", |args| args.required("column", |text| Ok(text.into())).map(Self::Latest)),
        ("group", |args| args.required("column", |text| Ok(text.into())).map(Self::Group)),
    ];

    /// A column's name may hold the grammar's own marks.
    fn literal(text: &str) -> Option<Result<Self, String>> {
        match text.strip_suffix(')')?.split_once('(')? {
            ("latest", column) => Some(Ok(Self::Latest(column.trim().into()))),
            ("group", column) => Some(Ok(Self::Group(column.trim().into()))),
            _ => None,
        }
    }
}
