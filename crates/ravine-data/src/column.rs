//! A named column of cells.

use std::borrow::Cow;

use crate::value::{Value, parse_decimal_comma};

/// A named column, of numbers or of text as it was written.
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) name: String,
    cells: Cells,
    /// Whether `1,5` is a number here. If so, `1.500` is not: its point may group thousands.
    pub(crate) decimal_comma: bool,
}

#[derive(Clone, Debug)]
enum Cells {
    Numbers(Vec<f64>),
    Text(Strings),
}

/// Strings laid end to end in one allocation.
#[derive(Clone, Debug, Default)]
pub(crate) struct Strings {
    text: String,
    ends: Vec<u32>,
}

impl Strings {
    pub(crate) fn push(&mut self, cell: &str) {
        self.text.push_str(cell);
        // `Table::new` refuses a column long enough for this to wrap.
        self.ends.push(self.text.len() as u32);
    }

    #[cfg(feature = "read")]
    pub(crate) fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    fn get(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.text[start as usize..self.ends[row] as usize]
    }
}

impl Column {
    /// A column of numbers, in which NaN is missing.
    pub fn numbers(name: impl Into<String>, values: Vec<f64>) -> Self {
        Self { name: name.into(), cells: Cells::Numbers(values), decimal_comma: false }
    }

    /// A column of text, read like a column of a file: it may spell numbers or missing values.
    pub fn text(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = Option<impl AsRef<str>>>,
    ) -> Self {
        let mut strings = Strings::default();
        for cell in cells {
            strings.push(cell.as_ref().map_or("", AsRef::as_ref));
        }
        Self::from_strings(name.into(), strings)
    }

    pub(crate) fn from_strings(name: String, strings: Strings) -> Self {
        Self { name, cells: Cells::Text(strings), decimal_comma: false }
    }

    /// The column's name; without a header, its number from 1.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of cells.
    pub fn rows(&self) -> usize {
        match &self.cells {
            Cells::Numbers(values) => values.len(),
            Cells::Text(strings) => strings.ends.len(),
        }
    }

    /// A cell as it was spelled. Panics if there is no such row.
    pub fn cell(&self, row: usize) -> Cow<'_, str> {
        match &self.cells {
            Cells::Numbers(values) => Value::Number(values[row]).tidy().spelling(),
            Cells::Text(strings) => strings.get(row).into(),
        }
    }

    /// A cell, tidied, with a decimal comma already read.
    #[inline]
    pub(crate) fn value(&self, row: usize) -> Value<'_> {
        let value = match &self.cells {
            Cells::Numbers(values) => Value::Number(values[row]).tidy(),
            Cells::Text(strings) => Value::Text(strings.get(row)).tidy(),
        };
        match value {
            Value::Text(text) if self.decimal_comma => {
                parse_decimal_comma(text).map_or(value, Value::Number)
            }
            _ => value,
        }
    }

    /// A cell where a number belongs, or the cause of its not being one, ending in `fix`.
    pub(crate) fn finite(
        &self,
        row: usize,
        fix: impl Fn() -> String,
    ) -> Result<Option<f64>, String> {
        match self.value(row) {
            Value::Text(text) if self.decimal_comma && may_group_thousands(text, '.') => Err(
                format!("{text:?} is ambiguous beside decimal commas; remove or replace the point"),
            ),
            value => value.finite(fix),
        }
    }

    /// All the column's text, which is empty for a column of numbers.
    pub(crate) fn joined(&self) -> &str {
        match &self.cells {
            Cells::Numbers(_) => "",
            Cells::Text(strings) => &strings.text,
        }
    }

    /// Whether some cell is a number in which `mark` can only be the decimal mark.
    pub(crate) fn shows_decimal(&self, mark: char) -> bool {
        self.joined().contains(mark)
            && (0..self.rows()).any(|row| {
                let cell = self.cell(row);
                let cell = cell.trim();
                cell.contains(mark)
                    && !may_group_thousands(cell, mark)
                    && parse_decimal_comma(cell).or_else(|| cell.parse().ok()).is_some()
            })
    }
}

/// Whether text has the form `1,234`, with `mark` for the comma.
fn may_group_thousands(text: &str, mark: char) -> bool {
    text.trim_start_matches(['-', '+']).split_once(mark).is_some_and(|(head, tail)| {
        matches!(head.as_bytes(), [b'1'..=b'9', rest @ ..] if rest.len() < 3)
            && tail.len() == 3
            && head.bytes().chain(tail.bytes()).all(|b| b.is_ascii_digit())
    })
}
