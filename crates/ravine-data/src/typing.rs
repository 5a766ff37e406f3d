//! Telling numbers from categories and identifiers.

use std::collections::HashSet;

use crate::Column;
use crate::names::loose;
use crate::value::is_formatted_number;

/// Whole numbers with at most this many values can pass for categories.
pub(crate) const FEW_VALUES: usize = 20;

/// What some cells of a column hold.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Content {
    /// Numbers, or nothing at all. A stray cell among them is a mistake to report.
    Numbers,
    /// Mostly numbers, but with too much text for a mistake, as in `2`, `4`, `5more`.
    Mixed,
    Text,
}

pub(crate) fn content(column: &Column, rows: impl Iterator<Item = usize> + Clone) -> Content {
    let (mut numbers, mut words) = (0, 0);
    let mut distinct_words = HashSet::new();
    for row in rows.clone() {
        match column.value(row).number() {
            Ok(None) => {}
            Ok(Some(_)) => numbers += 1,
            Err(text) if is_formatted_number(text) => numbers += 1,
            Err(text) => {
                words += 1;
                if distinct_words.len() <= 3 {
                    distinct_words.insert(text);
                }
            }
        }
    }
    let are_measurements = || {
        let mut seen = HashSet::new();
        numbers_in(column, rows).any(|x| seen.insert(x.to_bits()) && seen.len() > FEW_VALUES)
    };
    let strays = numbers > words && words <= (numbers / 20).max(1);
    // A few words among many measurements are markers, such as "unknown", however often they occur.
    if words == 0 || strays || (distinct_words.len() <= 3 && are_measurements()) {
        Content::Numbers
    } else if numbers > words {
        Content::Mixed
    } else {
        Content::Text
    }
}

/// The cells of some rows that are numbers.
pub(crate) fn numbers_in(
    column: &Column,
    rows: impl Iterator<Item = usize>,
) -> impl Iterator<Item = f64> {
    rows.filter_map(|row| column.value(row).number().ok().flatten())
}

/// Whether so few of `cells` values repeat that they name rows rather than sort them into groups.
pub(crate) fn are_identifiers(distinct: usize, cells: usize) -> bool {
    distinct >= 10 && 2 * distinct > cells
}

/// Whether a column of numbers only names its rows. Values cannot tell (1, 2, 3 may be a time),
/// so its name must say so too.
pub(crate) fn is_numeric_identifier(
    column: &Column,
    rows: impl Iterator<Item = usize> + Clone,
) -> bool {
    let name = column.name();
    let plain: String = loose(name).collect();
    let index = ["index", "row", "rownames", "unnamed:0", "column1"].contains(&plain.as_str());
    if !index && !plain.ends_with("id") {
        return false;
    }
    let values: Vec<_> = numbers_in(column, rows.clone()).collect();
    let distinct = values.iter().map(|x| x.to_bits()).collect::<HashSet<_>>().len();
    if values.iter().any(|x| x.fract() != 0.0) || !are_identifiers(distinct, values.len()) {
        return false;
    }
    // "user_id" and "userId" end in the word; "paid" does not, so it must also count the rows.
    let is_word = name.strip_suffix(['d', 'D']).is_some_and(|name| {
        let mut letters = name.chars().rev();
        let capital = letters.next() == Some('I');
        letters.next().is_none_or(|c| !c.is_alphabetic() || (capital && c.is_lowercase()))
    });
    let offsets: HashSet<_> = rows.zip(values).map(|(row, x)| (x - row as f64).to_bits()).collect();
    (is_word && !index) || offsets.len() == 1
}
