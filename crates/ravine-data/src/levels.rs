//! The distinct values of a categorical column, and which spellings mean the same one.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::convert::Infallible;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::Column;
use crate::column::Memo;
use crate::names::folded;
use crate::typing::truth;
use crate::value::{INEXACT, Value};

/// What identifies a level: a number's value, or text without its case or a final full stop.
#[derive(Clone, Copy)]
struct Key<'a> {
    number: Option<f64>,
    text: &'a str,
}

impl<'a> Key<'a> {
    fn of(text: &'a str) -> Self {
        // Long identifiers stay text, because rounding would merge them.
        let exact = |x: &f64| x.abs() < INEXACT || text.contains(['e', 'E']);
        // Adding zero turns -0 into 0.
        Self { number: text.parse().ok().filter(exact).map(|x: f64| x + 0.0), text }
    }

    /// Numbers come first, by value, and then text.
    fn compare(self, other: Self) -> Ordering {
        let stem = |text: &'a str| text.strip_suffix('.').unwrap_or(text);
        let (a, b) = (stem(self.text), stem(other.text));
        match (self.number, other.number) {
            (Some(x), Some(y)) => x.total_cmp(&y),
            (Some(_), None) => Ordering::Less,
            (None, Some(_)) => Ordering::Greater,
            (None, None) if a.is_ascii() && b.is_ascii() => {
                let lower = |text: &'a str| text.bytes().map(|b| b.to_ascii_lowercase());
                lower(a).cmp(lower(b))
            }
            (None, None) => folded(a).cmp(folded(b)),
        }
    }
}

/// The sorted levels of some weighted rows, each in its commonest spelling, with its weight; and
/// the number of those rows that have a value, as `read` gives it.
pub(crate) fn tally(
    column: &Column,
    rows: impl IntoIterator<Item = (usize, f64)>,
    read: fn(&Column, usize) -> Value,
) -> (Vec<(String, f64)>, usize) {
    let (mut positions, mut cells) = (HashMap::default(), Vec::new());
    let mut memo = Memo::new(column);
    for (row, weight) in rows {
        let Ok(position) = memo.get(column, row, || {
            Ok::<_, Infallible>(*positions.entry(column.key(row)).or_insert_with(|| {
                cells.push((row, 0.0, 0));
                cells.len() - 1
            }))
        });
        let (_, total, count) = &mut cells[position];
        (*total, *count) = (*total + weight, *count + 1);
    }
    let (mut weights, mut filled) = (HashMap::<_, f64>::default(), 0);
    for (row, weight, count) in cells {
        let spelling = match read(column, row) {
            Value::Missing => continue,
            Value::Number(x) if column.cell(row).parse() == Ok(x) => column.cell(row),
            value => value.spelling(),
        };
        *weights.entry(spelling).or_default() += weight;
        filled += count;
    }
    // Case is all that tells codes such as AA, Aa and aa apart, but y is Y.
    let codes = weights.keys().all(|text| text.chars().nth(2).is_none())
        && !weights.keys().all(|text| truth(Value::Text(text)).is_some());
    let mut spellings: Vec<_> = weights.iter().map(|(text, &w)| (Key::of(text), w)).collect();
    spellings.sort_by(|a, b| a.0.compare(b.0).then(a.0.text.cmp(b.0.text)));
    let levels = spellings
        .chunk_by(|a, b| a.0.compare(b.0).is_eq() && (!codes || a.0.number.is_some()))
        .map(|alike| {
            let commonest = alike.iter().fold(alike[0], |a, &b| if b.1 > a.1 { b } else { a });
            (commonest.0.text.to_owned(), alike.iter().map(|(_, weight)| weight).sum())
        });
    (levels.collect(), filled)
}

/// Levels in a fixed order, indexed for lookup. Only the names are stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Vec<String>", into = "Vec<String>")]
pub(crate) struct Levels {
    names: Vec<String>,
    /// Each name's number and position, sorted by key.
    sorted: Vec<(Option<f64>, usize)>,
}

impl From<Vec<String>> for Levels {
    fn from(names: Vec<String>) -> Self {
        let mut keys: Vec<_> = names.iter().map(|name| Key::of(name)).zip(0..).collect();
        keys.sort_by(|a, b| a.0.compare(b.0));
        let sorted = keys.into_iter().map(|(key, position)| (key.number, position)).collect();
        Self { names, sorted }
    }
}

impl From<Levels> for Vec<String> {
    fn from(levels: Levels) -> Self {
        levels.names
    }
}

impl Levels {
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    /// The position of a tidy value's level. It does not allocate.
    pub(crate) fn find(&self, value: Value) -> Option<usize> {
        let key = match value {
            Value::Number(x) => Key { number: Some(x + 0.0), text: "" },
            Value::Text(text) => Key::of(text),
            Value::Missing => return None,
        };
        let order = |&(number, i): &(_, usize)| Key { number, text: &self.names[i] }.compare(key);
        let rest = &self.sorted[self.sorted.partition_point(|level| order(level).is_lt())..];
        match &rest[..rest.iter().take_while(|level| order(level).is_eq()).count()] {
            [(_, only)] => Some(*only),
            codes => codes.iter().map(|&(_, i)| i).find(|&i| self.names[i] == key.text),
        }
    }
}

/// Whether no name repeats.
pub(crate) fn are_distinct(names: &[String]) -> bool {
    names.iter().collect::<HashSet<_>>().len() == names.len()
}
