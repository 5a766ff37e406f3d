//! How one column becomes inputs.

use std::any::type_name;

use serde::{Deserialize, Serialize};

use super::Real;
use crate::error::quoted;
use crate::levels::{Levels, are_distinct};
use crate::moments::{can_standardise, standardised};
use crate::{Column, Value};

/// A column's fitted rule. With `indicator`, one more input is 1 where the cell is missing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(super) enum Feature {
    /// `(x - centre) / scale`, with `fill` for a missing `x`.
    Number { centre: f64, scale: f64, fill: f64, indicator: bool },
    /// One input for each level; any other value leaves them all 0.
    Category { levels: Levels, indicator: bool },
    /// No inputs.
    Ignore,
}

impl Feature {
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Number { indicator, .. } => 1 + usize::from(*indicator),
            Self::Category { levels, indicator } => levels.names().len() + usize::from(*indicator),
            Self::Ignore => 0,
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        match self {
            Self::Number { centre, scale, fill, .. } => {
                can_standardise(*centre, *scale) && fill.is_finite()
            }
            Self::Category { levels, .. } => self.width() > 0 && are_distinct(levels.names()),
            Self::Ignore => true,
        }
    }

    /// The cell that this feature should be given from a column.
    pub(super) fn read<'a>(&self, column: &'a Column, row: usize) -> Result<Value<'a>, String> {
        match self {
            Self::Number { .. } => column.finite(row, || fix(column.name())).map(Value::from),
            _ => Ok(column.value(row)),
        }
    }

    /// Encodes a tidy value of the column `name` into `out`, which is zeroed and of this width.
    pub(super) fn write<T: Real>(
        &self,
        name: &str,
        value: Value,
        out: &mut [T],
    ) -> Result<(), String> {
        let hot = match *self {
            Self::Number { centre, scale, fill, indicator } => {
                let number = value.finite(|| fix(name))?;
                let x = number.unwrap_or(fill);
                out[0] = T::finite(standardised(x, centre, scale))
                    .ok_or_else(|| format!("{x:e} is too large for {}", type_name::<T>()))?;
                (indicator && number.is_none()).then_some(1)
            }
            Self::Category { ref levels, indicator } if value == Value::Missing => {
                indicator.then_some(levels.names().len())
            }
            Self::Category { ref levels, .. } => levels.find(value),
            Self::Ignore => None,
        };
        if let Some(hot) = hot {
            out[hot] = T::from(1.0);
        }
        Ok(())
    }
}

/// The end of a message about text where a number belongs.
pub(super) fn fix(column: &str) -> String {
    format!(", or train with {}", kind_option(column, "category"))
}

/// The option that sets a column's kind, as it would be typed in a shell.
pub(super) fn kind_option(column: &str, kind: &str) -> String {
    let plain = column.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    format!("--kind {}={kind}", if plain { column.into() } else { quoted(column) })
}
