//! One cell, and the spellings of numbers and of missing values.

use std::borrow::Cow;

use crate::error::quoted;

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
                "" | "?" | "NA" | "na" => Self::Missing,
                text if is_any(text, &["n/a", "nan", "null", "#n/a", "<na>"]) => Self::Missing,
                text => Self::Text(text),
            },
            other => other,
        }
    }

    /// Reads a tidy value where a number belongs; text that is no number is the error.
    #[inline]
    pub(crate) fn number(self) -> Result<Option<f64>, &'a str> {
        // These mean missing among numbers, but among words they can be categories.
        const BLANKS: &[&str] = &["none", "nil", "missing", "n.a.", "-", "--", "–", "—", "."];
        match self {
            Self::Missing => Ok(None),
            Self::Number(x) => Ok(Some(x)),
            Self::Text(text) => match text.parse::<f64>() {
                Ok(x) => Ok((!x.is_nan()).then_some(x)),
                Err(_) if is_any(text, BLANKS) => Ok(None),
                Err(_) => Err(text),
            },
        }
    }

    /// Like [`Value::number`], but refuses infinities too, with a cause that ends in `fix`.
    pub(crate) fn finite(self, fix: impl Fn() -> String) -> Result<Option<f64>, String> {
        match self.number() {
            Ok(Some(x)) if x.is_infinite() => {
                Err(format!("{} is not a finite number", quoted(&self.spelling())))
            }
            Ok(number) => Ok(number),
            Err(text) if is_formatted_number(text) => Err(format!(
                "{} is not a plain number; write it without thousands separators or signs such \
                 as $ and %{}",
                quoted(text),
                fix()
            )),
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

/// Whether text is a number dressed up for display, such as `1,234.50`, `$5` or `12 %`.
pub(crate) fn is_formatted_number(text: &str) -> bool {
    let core = text.trim_matches(|c: char| c.is_whitespace() || "$€£¥₹%()+-−".contains(c));
    let mut groups = core.split(|c: char| c.is_whitespace() || ",.'’".contains(c));
    let digits = |group: &str| !group.is_empty() && group.bytes().all(|b| b.is_ascii_digit());
    // Inner groups of three tell a number from a date or a version.
    groups.next().is_some_and(digits)
        && groups.next_back().is_none_or(digits)
        && groups.all(|group| group.len() == 3 && digits(group))
}

/// Parses a number written with a decimal comma, without allocating.
pub(crate) fn parse_decimal_comma(text: &str) -> Option<f64> {
    let comma = text.find(',')?;
    let mut buffer = [0; 64];
    let copy = buffer.get_mut(..text.len())?;
    copy.copy_from_slice(text.as_bytes());
    copy[comma] = b'.';
    str::from_utf8(copy).ok()?.parse().ok()
}
