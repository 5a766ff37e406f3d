//! Working out a file's separator, title and header from its first records.

use std::collections::HashSet;

use super::ReadOptions;
use super::records::{Dialect, Record, Records};
use crate::Value;
use crate::date::is_date;
use crate::error::quoted;
use crate::names::loose;
use crate::number::is_formatted_number;

const SAMPLE_RECORDS: usize = 200;
const SAMPLE_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub(super) struct Layout {
    pub(super) dialect: Dialect,
    /// The number of cells in a row.
    pub(super) width: usize,
    /// So many columns are kept even where they are blank, as other rows are known to fill them.
    pub(super) filled_width: usize,
    pub(super) header: Option<Record>,
    /// The number of records above the first row.
    pub(super) skip: usize,
    /// Whether `#` starts a comment, as it does unless it starts rows.
    pub(super) has_comments: bool,
    /// Whether a row of empty cells counts, as it must where each row gets a prediction.
    pub(super) keeps_blank_rows: bool,
    /// What became of a row of units.
    pub(super) note: Option<String>,
}

impl Layout {
    /// Returns `None` if there are no records.
    pub(super) fn detect(text: &str, options: &ReadOptions) -> Option<Self> {
        // A tie goes to the later one: commas are likelier than the others to occur inside cells.
        let samples = [b',', b'|', b';', b'\t'].map(|separator| Sample::take(text, separator));
        if samples.iter().any(|sample| sample.records.is_empty()) {
            return None;
        }
        let plausible = samples.into_iter().filter(|s| s.separator == b',' || s.support() > 0);
        let sample = plausible.max_by_key(Sample::support)?;
        let Sample { separator, spaced_quotes, width, ref records } = sample;
        let lines = text.split(['\r', '\n']).filter(|line| !line.trim().is_empty());
        let (count, last) = (1..=SAMPLE_RECORDS).zip(lines).last().unwrap_or_default();
        if !last.contains(char::from(separator))
            && 2 * sample.support() <= count
            && let Some(layout) = Self::of_aligned_numbers(text)
        {
            return Some(layout);
        }

        let titles = records.iter().take_while(|record| sample.is_title(record)).count();
        let titles = if titles == records.len() { 0 } else { titles };
        let is_header = || looks_like_header(&records[titles], &records[titles + 1..], options);
        let header = sample.find_names(options).or_else(|| is_header().then_some(titles));
        let captions = records[..titles].iter().take_while(|r| sample.is_caption(r)).count();
        let mut note = None;
        // A header of the wrong width is left among the rows, which reports it as ragged.
        let (header, skip) = match header {
            Some(i) if sample.fits(&records[i]) => {
                let units = units_row(&records[i + 1..], options);
                let skip = i + 1 + usize::from(matches!(units, Some((true, _))));
                note = units.map(|(_, note)| note);
                (Some(records[i].clone()), skip)
            }
            Some(i) if has_row_names(&records[i], &records[i + 1..]) => {
                (Some([&[String::new()], &records[i][..]].concat()), i + 1)
            }
            Some(i) => (None, i),
            None => (None, captions),
        };
        // NumPy writes its header as a comment.
        let header = header.map(|mut names: Record| {
            names[0] = names[0]
                .strip_prefix("# ")
                .filter(|it| !it.contains(' '))
                .unwrap_or(&names[0])
                .into();
            names
        });
        let is_marked_row = |record: &Record| record.len() == width && record[0].starts_with('#');
        Some(Self {
            dialect: Dialect { separator, spaced_quotes },
            width,
            filled_width: 0,
            header,
            skip,
            has_comments: !records[skip..].iter().any(is_marked_row),
            keeps_blank_rows: options.header.is_some(),
            note,
        })
    }

    /// The layout of rows that spaces separate, below any lines of prose. Spaces occur in every
    /// kind of text, so it takes rows with several numbers to show that they separate.
    fn of_aligned_numbers(text: &str) -> Option<Self> {
        let dialect = Dialect { separator: b' ', spaced_quotes: false };
        let (records, _) = first_records(&dialect.tidy(text), b' ');
        let width = records.last()?.len();
        let numbers =
            |record: &Record| record.iter().filter(|c| is_number(c) || !has_value(c)).count();
        let is_row = |record: &Record| record.len() == width && numbers(record) >= 2;
        let mut skip = (0..records.len()).find(|&i| records[i..].iter().take(3).all(is_row))?;
        // Numbers above those rows are a ragged row, to be reported.
        while skip > 0 && 2 * numbers(&records[skip - 1]) > records[skip - 1].len() {
            skip -= 1;
        }
        let header =
            records[..skip].last().and_then(|names| match width + 1 - names.len().min(width + 1) {
                0 if names[0] == "#" || names[0].ends_with(':') => Some(names[1..].to_vec()),
                1 => Some(names.clone()),
                // R gives its column of row names no name.
                2 => Some([&[String::new()], &names[..]].concat()),
                _ => None,
            });
        let header = header.filter(|names: &Record| names.len() == width);
        Some(Self {
            dialect,
            width,
            filled_width: 0,
            header,
            skip,
            has_comments: true,
            keeps_blank_rows: false,
            note: None,
        })
    }
}

/// The first records, trimmed, as one separator splits them.
struct Sample {
    separator: u8,
    spaced_quotes: bool,
    records: Vec<Record>,
    /// The commonest number of cells.
    width: usize,
}

impl Sample {
    fn take(text: &str, separator: u8) -> Self {
        let (mut records, end) = first_records(text, separator);
        let spaced_quotes = has_spaced_quotes(&text[..end], separator);
        if spaced_quotes {
            let unspaced = Dialect { separator, spaced_quotes }.tidy(&text[..end]);
            records = first_records(&unspaced, separator).0;
        }
        let plain = || records.iter().filter(|record| !record[0].starts_with('#'));
        let count = |width| (plain().filter(|record| record.len() == width).count(), width);
        let width = records.iter().map(Record::len).max_by_key(|&width| count(width));
        Self { separator, spaced_quotes, width: width.unwrap_or(0), records }
    }

    /// How many records the separator splits into the same several cells.
    fn support(&self) -> usize {
        self.records.iter().filter(|record| self.width > 1 && record.len() == self.width).count()
    }

    /// Whether a record is as wide as the rows, but for trailing separators on it or on them.
    fn fits(&self, record: &Record) -> bool {
        let ends_by = |record: &Record, n| record.iter().skip(n).all(String::is_empty);
        let mut rows = self.records.iter().filter(|row| row.len() == self.width);
        ends_by(record, self.width) && rows.all(|row| ends_by(row, record.len()))
    }

    /// Whether a record is too narrow or too empty to be the header.
    fn is_title(&self, record: &Record) -> bool {
        let filled = record.iter().filter(|cell| !cell.is_empty()).count();
        let padded = !record[0].is_empty() && filled <= 2 && 2 * filled <= self.width;
        let short = (record.len() < self.width && filled <= 2) || record[0].starts_with('#');
        (padded && record.len() == self.width) || (short && !self.fits(record))
    }

    /// Whether a title is plainly no row, for when there is no header to mark where rows start.
    fn is_caption(&self, title: &Record) -> bool {
        let alone = !is_number(&title[0]) && title.iter().skip(1).all(String::is_empty);
        let is_unique = || self.records.iter().filter(|row| row[0] == title[0]).count() == 1;
        (title[0].starts_with('#') && title.len() != self.width)
            || (alone && (title.len() < self.width || (title[0].contains(' ') && is_unique())))
    }

    /// The record that holds the names which the caller expects.
    fn find_names(&self, options: &ReadOptions) -> Option<usize> {
        let is_position = |name: &str| name.parse().is_ok_and(|n: usize| n <= self.width);
        let names = options.expected.iter().filter(|name| !is_position(name));
        let names: HashSet<String> = names.map(|name| loose(name).collect()).collect();
        let mut has_data = false;
        for (i, record) in self.records.iter().enumerate() {
            let found = record.iter().filter(|c| names.contains(&loose(c).collect::<String>()));
            let is_title = self.is_title(record);
            // A lone name above wider rows is no title, but one column with decimal commas.
            let is_named =
                2 * found.count() >= names.len().max(1) && (!is_title || record.len() == 1);
            // Below a block of notes with numbers in it, names must be just that, and above numbers.
            let heads_numbers =
                || !has_number(record) && self.records.get(i + 1).is_some_and(has_number);
            if is_named && (!has_data || (heads_numbers() && !self.records[..i].contains(record))) {
                return Some(i);
            }
            has_data |= !is_title && has_number(record);
        }
        None
    }
}

/// The first records, and the offset at which they end.
fn first_records(text: &str, separator: u8) -> (Vec<Record>, usize) {
    let (mut reader, mut records) = (Records::new(text, separator), Vec::new());
    while records.len() < SAMPLE_RECORDS
        && (records.len() < 5 || reader.offset < SAMPLE_BYTES)
        && let Some(record) = reader.next()
    {
        records.push(record);
    }
    (records, reader.offset)
}

/// Whether some cell has a space before its opening quote.
fn has_spaced_quotes(text: &str, separator: u8) -> bool {
    let (mut reader, mut bounds) = (Records::new(text, separator), Vec::new());
    while reader.split(&mut bounds).is_some() {
        bounds.pop();
    }
    bounds.into_iter().any(|start| text[start..].starts_with(" \""))
}

/// Whether `first` names the columns of `rows`, rather than being one of them.
fn looks_like_header(first: &Record, rows: &[Record], options: &ReadOptions) -> bool {
    // pandas writes the columns of a plain array as 0, 1, 2.
    if first.len() > 2 && first.iter().enumerate().all(|(i, cell)| *cell == i.to_string()) {
        return options.header != Some(false);
    }
    let (mut numbers, mut names_of_numbers) = (0, 0);
    for (i, cell) in first.iter().enumerate().filter(|(_, cell)| has_value(cell)) {
        if is_measure(cell) {
            numbers += 1;
        } else if values_in(rows, i).any(|other| other == cell) {
            // A category recurs, but so does a header where two files were joined.
            return rows.contains(first) && !has_number(first) && rows.iter().any(has_number);
        } else if holds_measures(rows, i) {
            names_of_numbers += 1;
        }
    }
    if names_of_numbers == 0 {
        return numbers == 0 && options.header != Some(false);
    }
    // Numbers among names are years or wavelengths, which rise; otherwise a row has a stray word.
    let values = first.iter().filter_map(|cell| cell.parse::<f64>().ok());
    names_of_numbers > numbers
        || (options.header != Some(false) && values.is_sorted_by(|a, b| a < b))
}

/// Whether each row starts with a name that the header has no cell for, as R writes them.
fn has_row_names(header: &Record, rows: &[Record]) -> bool {
    let counts_from = |first: usize| (first..).zip(rows).all(|(it, row)| row[0] == it.to_string());
    let names = rows.iter().map(|row| &row[0]).filter(|name| !is_number(name));
    rows.len() >= 3
        && rows.iter().all(|row| row.len() == header.len() + 1)
        && (counts_from(0) || counts_from(1) || names.collect::<HashSet<_>>().len() == rows.len())
}

/// Whether to skip the first of the records under a header, and a note, if it gives units for most
/// columns of numbers: `mm`, `[kg]`, or `-` for none. Unlike marks of missing values, they do not recur.
fn units_row(records: &[Record], options: &ReadOptions) -> Option<(bool, String)> {
    let [first, rows @ ..] = records else { return None };
    let is_unit = |(i, cell): (usize, &String)| {
        let is_bracketed = cell.starts_with(['(', '[']) && cell.ends_with([')', ']']);
        let is_short = cell.chars().count() <= 6 || cell.contains('/');
        let is_bound = cell.contains(char::is_numeric) && !cell.starts_with(char::is_alphabetic);
        let is_symbol = is_short && !is_bound && has_value(cell) && holds_measures(rows, i);
        let is_label = i == 0 && ["unit", "units"].contains(&&*loose(cell).collect::<String>());
        let recurs = rows.iter().any(|row| row.get(i) == Some(cell));
        !recurs && !is_measure(cell) && (is_dash(cell) || is_bracketed || is_label || is_symbol)
    };
    let filled = || first.iter().enumerate().filter(|(_, cell)| !cell.is_empty());
    let measured = || (0..first.len()).filter(|&i| holds_measures(rows, i));
    let are_units = first.len() > 1
        && rows.first()?.len() == first.len()
        && filled().all(is_unit)
        && 2 * measured().filter(|&i| !first[i].is_empty()).count() > measured().count();
    // Saved runs counted a row of nothing but dashes, and must resume. It stays, with no target.
    let is_skipped = options.header.is_some() || !filled().all(|(_, cell)| is_dash(cell));
    let fate = if is_skipped { "is skipped" } else { "is not trained on" };
    let cells = quoted(&first.join(","));
    are_units
        .then(|| (is_skipped, format!("{cells} under the header looks like units, and {fate}")))
}

/// The cells of a column that are not missing.
fn values_in(rows: &[Record], column: usize) -> impl Iterator<Item = &String> {
    rows.iter().filter_map(move |row| row.get(column)).filter(|cell| has_value(cell))
}

/// Whether a column is mostly numbers or dates.
fn holds_measures(rows: &[Record], column: usize) -> bool {
    let values = || values_in(rows, column);
    2 * values().filter(|cell| is_measure(cell)).count() > values().count()
}

pub(super) fn is_dash(cell: &str) -> bool {
    !cell.is_empty() && cell.chars().all(|c| "-–—".contains(c))
}

fn is_measure(cell: &str) -> bool {
    is_number(cell) || is_date(cell)
}

fn has_value(cell: &str) -> bool {
    !Value::Text(cell).tidy().is_blank()
}

fn has_number(record: &Record) -> bool {
    record.iter().any(|cell| is_number(cell))
}

fn is_number(cell: &str) -> bool {
    cell.parse::<f64>().is_ok_and(f64::is_finite) || is_formatted_number(cell)
}
