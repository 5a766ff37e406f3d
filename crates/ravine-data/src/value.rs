//! One cell, and the spellings of numbers and of missing values.

use std::borrow::Cow;

use crate::error::quoted;
use crate::number::{Mark, is_formatted_number};

/// Whole numbers of this size and above are not all exact in an `f64`.
pub(crate) const INEXACT: f64 = (1u64 << 53) as f64;

/// One cell of a row given to [`Encoder::encode_row`](crate::Encoder::encode_row).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A number; NaN is missing.
    Number(f64),
    /// Text, read like a cell of a file: `"2.5"` can be a number, and `"NA"` is missing.
    Text(&'a str),
    /// No value.
    Missing,
}

macro_rules! value_from_numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Value<'_> {
            fn from(number: $number) -> Self {
                Self::Number(number as f64)
            }
        }
    )*};
}
value_from_numbers!(f64, f32, i64, i32, u64, u32, usize);

impl From<bool> for Value<'_> {
    fn from(flag: bool) -> Self {
        Self::Text(if flag { "true" } else { "false" })
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a String> for Value<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(text)
    }
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

impl<'a> Value<'a> {
    /// Trims text, and turns every spelling of a missing value into [`Value::Missing`].
    #[inline]
    pub(crate) fn tidy(self) -> Self {
        match self {
            Self::Number(x) if x.is_nan() => Self::Missing,
            // Most cells are numbers, which need none of the tests below.
            Self::Text(text) if matches!(text.as_bytes(), [b'-'..=b'9', .., b'0'..=b'9']) => self,
            Self::Text(text) => match text.trim() {
                // "Na" is sodium.
                "" | "?" | "NA" | "na" | "NaT" => Self::Missing,
                text if is_any(text, &["n/a", "nan", "null", "#n/a", "<na>", "\\n"]) => {
                    Self::Missing
                }
                text => Self::Text(text),
            },
            other => other,
        }
    }

    /// Whether a tidy value is missing where a number or a date belongs. Among words, though,
    /// "none" can be a category.
    pub(crate) fn is_blank(self) -> bool {
        const BLANKS: &[&str] = &["none", "nil", "missing", "n.a.", "-", "--", "–", "—", "."];
        const FAULTS: &[&str] = &["#div/0!", "#value!", "#ref!", "#num!", "#null!", "#name?"];
        match self {
            Self::Text(text) => is_any(text, BLANKS) || is_any(text, FAULTS),
            value => value == Self::Missing,
        }
    }

    /// Reads a tidy value where a number belongs; text that is no number is the error.
    #[inline]
    pub(crate) fn number(self, mark: Mark) -> Result<Option<f64>, &'a str> {
        match self {
            Self::Missing => Ok(None),
            Self::Number(x) => Ok(Some(x)),
            Self::Text(text) => match text.parse::<f64>() {
                Ok(x) => Ok((!x.is_nan()).then_some(x)),
                Err(_) if self.is_blank() => Ok(None),
                Err(_) => mark.read(text).map(Some).ok_or(text),
            },
        }
    }

    /// Like [`Value::number`] for a number that may end in `unit`, but refuses infinities too, with
    /// a cause that ends in `fix`.
    #[inline]
    pub(crate) fn finite(
        self,
        mark: Mark,
        unit: &str,
        fix: impl Fn() -> String,
    ) -> Result<Option<f64>, String> {
        let bare = |text: &'a str| mark.read(text.strip_suffix(unit)?).map(Some);
        match self.number(mark).or_else(|text| bare(text).ok_or(text)) {
            Ok(Some(x)) if x.is_infinite() => Err(format!(
                "{} is not a finite number; correct it{}",
                quoted(&self.spelling()),
                fix()
            )),
            Ok(number) => Ok(number),
            Err(text) if is_formatted_number(text) => Err(in_doubt(text)),
            Err(text) => Err(format!("{} is not a number; correct it{}", quoted(text), fix())),
        }
    }

    pub(crate) fn spelling(self) -> Cow<'a, str> {
        match self {
            Self::Number(x) if x.abs() >= INEXACT => format!("{x:e}").into(),
            Self::Number(x) => x.to_string().into(),
            Self::Text(text) => text.into(),
            Self::Missing => "".into(),
        }
    }
}

fn is_any(text: &str, words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// The cause of an error about a cell such as `1,234`.
pub(crate) fn in_doubt(text: &str) -> String {
    let doubt = "is ambiguous: its mark may be the decimal one, or group thousands";
    format!(
        "{} {doubt}; save the numbers without thousands separators, and with a point",
        quoted(text)
    )
}
