//! How one column becomes inputs.

use std::any::type_name;
use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use super::Real;
use super::fit::MAX_LEVELS;
use crate::date::{self, Order};
use crate::error::quoted;
use crate::levels::{Levels, are_distinct};
use crate::moments::{can_standardise, standardised, tamed};
use crate::number::Mark;
use crate::typing::truth;
use crate::{Column, Value};

/// A column's fitted rule. With `indicator`, one more input is 1 where the cell is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(super) enum Feature {
    /// `(x - centre) / scale`, with `fill` for a missing `x`, and if `tame` with short tails.
    /// Cells may end in `unit`. Training had this many `values`, counted up to a limit.
    /// With `skips_text`, a cell that is no number is missing.
    Number {
        centre: f64,
        scale: f64,
        fill: f64,
        tame: bool,
        unit: String,
        values: usize,
        indicator: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        skips_text: bool,
    },
    /// 1 or 0, with `fill` for anything else.
    Boolean { fill: f64, indicator: bool },
    /// The place within `span`, from -1 to 1 and no further, and then the sine and cosine of each
    /// cycle. All are in days.
    Date { span: [f64; 2], cycles: Vec<f64>, order: Option<Order>, indicator: bool },
    /// One input for each level; any other value leaves them all 0.
    Category { levels: Levels, indicator: bool },
    /// One input for each word, which is 1 if the cell has it.
    Text { words: Levels },
    /// One input, which is 1 if the cell has any value.
    Presence,
    /// No inputs, by the user's choice.
    Ignore,
    /// No inputs: its values name rows.
    Identifier,
    /// No inputs: it has one value, or none.
    Constant,
}

/// What a feature made of a cell.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading<'a> {
    Missing,
    /// A value that training did not have.
    Unseen,
    Number(f64),
    Level(usize),
    Text(&'a str),
}

impl Feature {
    pub(super) fn width(&self) -> usize {
        let (values, indicator) = match self {
            Self::Number { indicator, .. } | Self::Boolean { indicator, .. } => (1, *indicator),
            Self::Date { cycles, indicator, .. } => (1 + 2 * cycles.len(), *indicator),
            Self::Category { levels, indicator } => (levels.names().len(), *indicator),
            Self::Text { words } => (words.names().len(), false),
            Self::Presence => (1, false),
            Self::Ignore | Self::Identifier | Self::Constant => (0, false),
        };
        values + usize::from(indicator)
    }

    /// Its kind, and how many values or words it tells apart.
    pub(super) fn kind(&self) -> (&'static str, Option<usize>) {
        match self {
            Self::Number { values, .. } => ("number", Some(*values)),
            Self::Boolean { .. } => ("boolean", None),
            Self::Date { .. } => ("date", None),
            Self::Category { levels, .. } => ("category", Some(levels.names().len())),
            Self::Text { words } => ("text", Some(words.names().len())),
            Self::Presence => ("presence", None),
            Self::Ignore => ("ignore", None),
            Self::Identifier => ("identifier", None),
            Self::Constant => ("constant", None),
        }
    }

    /// How many of its first inputs take more than two values, and about how many they take.
    pub(super) fn measurements(&self) -> (usize, usize) {
        match self {
            Self::Number { values, .. } => (usize::from(*values > 2), *values),
            Self::Date { cycles, .. } => (1 + 2 * cycles.len(), MAX_LEVELS),
            _ => (0, 0),
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        match self {
            Self::Number { centre, scale, fill, .. } => {
                can_standardise(*centre, *scale) && fill.is_finite()
            }
            Self::Boolean { fill, .. } => (0.0..=1.0).contains(fill),
            Self::Date { span: [first, last], cycles, .. } => {
                can_standardise(*first, last - first) && cycles.iter().all(|&days| days >= 1.0)
            }
            Self::Category { levels, .. } | Self::Text { words: levels } => {
                self.width() > 0 && are_distinct(levels.names())
            }
            Self::Presence | Self::Ignore | Self::Identifier | Self::Constant => true,
        }
    }

    /// Reads a cell of a column, whose own dates show the order `shown`.
    #[inline]
    pub(super) fn read_cell<'a>(
        &self,
        column: &'a Column,
        row: usize,
        shown: Option<Order>,
    ) -> Result<Reading<'a>, String> {
        match self {
            Self::Number { unit, skips_text, .. } => {
                measure(column, row, unit, *skips_text).map(number)
            }
            _ => self.read(column.name(), column.value(row), shown),
        }
    }

    /// Reads a tidy value of the column `name`.
    pub(super) fn read<'a>(
        &self,
        name: &str,
        value: Value<'a>,
        shown: Option<Order>,
    ) -> Result<Reading<'a>, String> {
        Ok(match (self, value) {
            (_, Value::Missing) => Reading::Missing,
            (Self::Number { unit, skips_text: true, .. }, _) if is_text(value, unit) => {
                Reading::Missing
            }
            (Self::Presence, _) => Reading::Level(0),
            (Self::Number { unit, .. }, _) => {
                number(value.finite(Mark::Unknown, unit, || fix_number(name))?)
            }
            (Self::Boolean { .. }, _) => {
                truth(value).map_or(Reading::Unseen, |truth| Reading::Number(truth.into()))
            }
            (Self::Date { order, .. }, _) => number(days(name, value, shown.or(*order))?),
            (Self::Category { levels, .. }, _) => {
                levels.find(value).map_or(Reading::Unseen, Reading::Level)
            }
            (Self::Text { .. }, Value::Text(text)) => Reading::Text(text),
            _ => Reading::Missing,
        })
    }

    /// Writes what it read into `out`, which is zeroed and of this width.
    #[inline]
    pub(super) fn write<T: Real>(&self, reading: Reading, out: &mut [T]) -> Result<(), String> {
        let finite =
            |x| T::finite(x).ok_or_else(|| format!("it is too large for {}", type_name::<T>()));
        let number_or = |fill| if let Reading::Number(x) = reading { x } else { fill };
        match (self, reading) {
            (&Self::Number { centre, scale, fill, tame, .. }, _) => {
                out[0] = finite(scaled(number_or(fill), centre, scale, tame))?;
            }
            (&Self::Boolean { fill, .. }, _) => out[0] = finite(number_or(fill))?,
            (Self::Date { span: [first, last], cycles, .. }, Reading::Number(days)) => {
                out[0] = finite((2.0 * (days - first) / (last - first) - 1.0).clamp(-1.0, 1.0))?;
                for (&cycle, pair) in cycles.iter().zip(out[1..].chunks_exact_mut(2)) {
                    // A longer cycle moves in whole days, so that a weekday has one code.
                    let time = if cycle > 1.0 { days.floor() } else { days };
                    let (sin, cos) = libm::sincos(TAU * time.rem_euclid(cycle) / cycle);
                    pair.copy_from_slice(&[finite(sin)?, finite(cos)?]);
                }
            }
            (_, Reading::Level(level)) => out[level] = T::from(1.0),
            (Self::Text { words }, Reading::Text(text)) => {
                let known = words_of(text).filter_map(|word| words.find(Value::Text(word)));
                known.for_each(|word| out[word] = T::from(1.0));
            }
            _ => {}
        }
        if reading == Reading::Missing && self.has_indicator() {
            out[out.len() - 1] = T::from(1.0);
        }
        Ok(())
    }

    /// Whether training had missing cells, or they are nothing unusual.
    pub(super) fn expects_gaps(&self) -> bool {
        self.has_indicator() || matches!(self, Self::Presence | Self::Text { .. })
    }

    fn has_indicator(&self) -> bool {
        matches!(
            self,
            Self::Number { indicator: true, .. }
                | Self::Boolean { indicator: true, .. }
                | Self::Date { indicator: true, .. }
                | Self::Category { indicator: true, .. }
        )
    }
}

#[inline]
pub(super) fn scaled(x: f64, centre: f64, scale: f64, tame: bool) -> f64 {
    let z = standardised(x, centre, scale);
    if tame { tamed(z) } else { z }
}

/// A cell of a column of numbers that may end in `unit`, or the cause of its not being one.
#[inline]
pub(super) fn measure(
    column: &Column,
    row: usize,
    unit: &str,
    skips_text: bool,
) -> Result<Option<f64>, String> {
    if skips_text && is_text(column.value(row), unit) {
        return Ok(None);
    }
    column.finite(row, unit, || fix_number(column.name()))
}

/// Whether a tidy value is no finite number with either decimal mark.
pub(super) fn is_text(value: Value, unit: &str) -> bool {
    value.finite(Mark::Point, unit, String::new).is_err()
}

fn fix_number(column: &str) -> String {
    format!(
        "{}, or with {} to take such cells as missing",
        fix(column),
        kind_option(column, "number")
    )
}

fn number(x: Option<f64>) -> Reading<'static> {
    x.map_or(Reading::Missing, Reading::Number)
}

/// A tidy value of the column `name` as a date, or the cause of its not being one.
pub(super) fn days(name: &str, value: Value, order: Option<Order>) -> Result<Option<f64>, String> {
    date::days(value, order).map_err(|why| why.cause(value, |kind| kind_option(name, kind)))
}

pub(super) fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.starts_with(char::is_alphabetic))
}

/// The end of a message about text where a number belongs.
pub(super) fn fix(column: &str) -> String {
    format!(", or train with {}", kind_option(column, "category"))
}

/// The option that sets a column's kind, as it would be typed in a shell.
pub(crate) fn kind_option(column: &str, kind: &str) -> String {
    let plain = column.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    format!("--kind {}={kind}", if plain { column.into() } else { quoted(column) })
}
