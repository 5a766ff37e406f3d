//! LIBSVM's text format: on each line a label, then `index:value` pairs with rising indices.
//!
//! SVMlight's `# comments` and `qid:` pairs are passed over, as are empty lines.

use crate::error::quoted;
use crate::{Error, Result, SparseRows};

/// Indices stay under this, as in libsvm.
const INDEX_LIMIT: u32 = 1 << 31;

/// Each line that holds a row, with its number.
fn rows(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let bare = lines.map(|line| line.split_once('#').map_or(line, |(row, _)| row).trim());
    (1..).zip(bare).filter(|(_, row)| !row.is_empty())
}

/// Whether the first row with more than a label is in this format.
pub(super) fn looks_like(text: &str) -> bool {
    let is_number = |word: &str| word.parse::<f64>().is_ok();
    let is_pair = |word: &str| {
        word.split_once(':')
            .is_some_and(|(index, x)| (index == "qid" || is_number(index)) && is_number(x))
    };
    rows(text).take(1000).find(|(_, row)| !is_number(row)).is_some_and(|(_, row)| {
        let mut words = row.split_ascii_whitespace().skip(1).peekable();
        words.peek().is_some() && words.take(2).all(is_pair)
    })
}

/// The fields of [`SparseRows`], as they grow.
#[derive(Default)]
struct Found {
    lines: Vec<u32>,
    labels: Vec<f64>,
    starts: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f64>,
    columns: usize,
}

pub(super) fn parse(name: &str, text: &str) -> Result<SparseRows> {
    let mut found = Found { starts: vec![0], columns: 1, ..Found::default() };
    for (line, row) in rows(text) {
        read_row(row, &mut found)
            .map_err(|cause| Error::new(format!("{name}, line {line}"), cause))?;
        found.lines.push(line);
    }
    let Found { lines, labels, starts, indices, values, columns } = found;
    if labels.is_empty() {
        return Err(Error::new(name, "it is empty"));
    }
    Ok(SparseRows { lines, labels, ..SparseRows::new(name, (starts, indices, values), columns) })
}

fn read_row(row: &str, found: &mut Found) -> Result<(), String> {
    let finite = |word: &str| word.parse().ok().filter(|x: &f64| x.is_finite());
    let mut words = row.split_ascii_whitespace().peekable();
    found.labels.push(match words.next_if(|word| !word.contains(':')) {
        Some(word) => finite(word)
            .ok_or_else(|| format!("the label {} is not a finite number", quoted(word)))?,
        None => f64::NAN,
    });
    words.next_if(|word| word.starts_with("qid:"));
    let mut least = 0;
    for word in words {
        let refuse = |cause: &str| format!("{} {cause}", quoted(word));
        let (index, value) = word.split_once(':').ok_or_else(|| refuse("is not index:value"))?;
        let index = index.parse().ok().filter(|&index| index < INDEX_LIMIT);
        let index =
            index.ok_or_else(|| refuse("does not start with an index from 0 to 2147483647"))?;
        if index < least {
            return Err(refuse(&format!("follows index {}, but indices must rise", least - 1)));
        }
        found.values.push(finite(value).ok_or_else(|| refuse("does not end in a finite number"))?);
        found.indices.push(index);
        least = index + 1;
    }
    found.columns = found.columns.max(least as usize);
    found.starts.push(found.values.len());
    Ok(())
}
