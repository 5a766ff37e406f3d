//! Telling numbers from dates, booleans, categories and identifiers.

use std::convert::Infallible;

use foldhash::HashSet;

use crate::column::Memo;
use crate::date::{days, is_date};
use crate::names::loose;
use crate::number::is_formatted_number;
use crate::{Column, Value};

/// Whole numbers with at most this many values can pass for categories.
pub(crate) const FEW_VALUES: usize = 20;
/// How many cells decide whether a column holds dates, or numbers with a unit.
const SAMPLE: usize = 1000;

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
    if column.words().all(|word| Value::Text(word).tidy().number(column.mark).is_ok()) {
        return Content::Numbers;
    }
    let (mut numbers, mut words, mut has_fractions) = (0, 0, false);
    let (mut distinct_words, mut memo) = (HashSet::default(), Memo::new(column));
    for row in rows.clone() {
        let Ok([is_number, is_word]) = memo.get(column, row, || {
            Ok::<_, Infallible>(match column.number(row) {
                Ok(number) => {
                    has_fractions |= number.is_some_and(|x| x.fract() != 0.0);
                    [number.is_some(), false]
                }
                Err(text) if is_formatted_number(text) => [true, false],
                Err(text) => {
                    distinct_words.extend((distinct_words.len() <= 3).then_some(text));
                    [false, true]
                }
            })
        });
        (numbers, words) = (numbers + usize::from(is_number), words + usize::from(is_word));
    }
    let has_over = |few| numbers > few && has_more_values(column, rows.clone(), few);
    // A few words among many numbers are markers, such as "unknown", however often they occur.
    let are_markers = match distinct_words.len() {
        ..=2 if !distinct_words.iter().any(|word| word.contains(char::is_numeric)) => has_over(4),
        ..=3 => has_over(FEW_VALUES),
        _ => false,
    };
    let are_measurements =
        || numbers > if has_fractions { words } else { 9 * words } && has_over(FEW_VALUES);
    if words == 0 || are_strays(words, numbers) || are_markers || are_measurements() {
        Content::Numbers
    } else if numbers > words {
        Content::Mixed
    } else {
        Content::Text
    }
}

/// Whether some rows have more than `few` distinct numbers.
fn has_more_values(column: &Column, rows: impl Iterator<Item = usize>, few: usize) -> bool {
    let mut seen = HashSet::default();
    numbers_in(column, rows).any(|x| seen.insert(x.to_bits()) && seen.len() > few)
}

/// Whether some odd cells are so few beside the usual ones that they must be mistakes.
fn are_strays(odd: usize, usual: usize) -> bool {
    usual > odd && odd <= (usual / 20).max(1)
}

/// Whether the first cells with a value pass a test, but for strays.
fn mostly(column: &Column, rows: impl Iterator<Item = usize>, test: impl Fn(&str) -> bool) -> bool {
    let cells = rows.map(|row| column.value(row)).filter(|cell| !cell.is_blank()).take(SAMPLE);
    let passes: Vec<_> = cells.map(|cell| matches!(cell, Value::Text(it) if test(it))).collect();
    let usual = passes.iter().filter(|&&passes| passes).count();
    are_strays(passes.len() - usual, usual)
}

pub(crate) fn holds_dates(column: &Column, rows: impl Iterator<Item = usize>) -> bool {
    mostly(column, rows, is_date)
}

/// Whether a column is named like dates, and its first numbers are those such as 20240131.
pub(crate) fn holds_compact_dates(column: &Column, rows: impl Iterator<Item = usize>) -> bool {
    let name: String = loose(column.name()).collect();
    let mut values = rows
        .take(SAMPLE)
        .map(|row| days(column.value(row), None))
        .filter(|it| *it != Ok(None))
        .peekable();
    (name.contains("date") || name.ends_with("day"))
        && values.peek().is_some()
        && values.all(|it| it.is_ok())
}

/// The word that follows the number in every cell, as `kg` does in `12 kg`.
fn unit_of(column: &Column, rows: impl Iterator<Item = usize> + Clone) -> Option<&str> {
    let has_unit = |text: &str, unit| text.strip_suffix(unit).is_some_and(is_formatted_number);
    let units = rows.clone().take(SAMPLE).filter_map(|row| {
        let text = column.number(row).err()?;
        let unit = text.rsplit(char::is_numeric).next()?.trim_start();
        has_unit(text, unit).then_some(unit)
    });
    units.take(2).find(|unit| mostly(column, rows.clone(), |text| has_unit(text, unit)))
}

/// The unit of every cell, or of many.
pub(crate) fn any_unit(column: &Column, rows: impl Iterator<Item = usize> + Clone) -> Option<&str> {
    unit_of(column, rows.clone()).or_else(|| unit_among_numbers(column, rows))
}

/// The unit that all the text among some numbers has, if it is too common to be a slip.
pub(crate) fn unit_among_numbers(
    column: &Column,
    rows: impl Iterator<Item = usize> + Clone,
) -> Option<&str> {
    column.words().nth(4)?;
    let others: Vec<_> = rows.take(SAMPLE).filter(|&row| column.number(row).is_err()).collect();
    unit_of(column, others.iter().copied()).filter(|_| others.len() >= 10)
}

/// Whether whole numbers are padded with zeros to a length that only codes have, as in `02134`.
pub(crate) fn holds_codes(column: &Column) -> bool {
    let is_code = |word: &str| word.len() >= 5 && word.bytes().all(|byte| byte.is_ascii_digit());
    column.words().any(|word| word.starts_with('0') && is_code(word))
}

/// The truth that a tidy value spells.
pub(crate) fn truth(value: Value) -> Option<bool> {
    match value {
        Value::Number(x) => (x == 0.0 || x == 1.0).then_some(x == 1.0),
        Value::Text(text) => {
            let text = text.strip_suffix('.').unwrap_or(text);
            let is = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
            let yes = is(["true", "yes", "t", "y", "1"]);
            (yes || is(["false", "no", "f", "n", "0"])).then_some(yes)
        }
        Value::Missing => None,
    }
}

/// The cells of some rows that are numbers.
pub(crate) fn numbers_in(
    column: &Column,
    rows: impl Iterator<Item = usize>,
) -> impl Iterator<Item = f64> {
    rows.filter_map(|row| column.number(row).ok().flatten())
}

/// Whether so few of `cells` values repeat that they name rows rather than sort them into groups.
pub(crate) fn are_identifiers(distinct: usize, cells: usize) -> bool {
    distinct >= 10 && 2 * distinct > cells
}

/// Whether a column of numbers only names its rows. Values seldom tell (1, 2, 3 may be a time), so
/// its name must say so too, unless it `leads` a file with several other inputs. The rows have
/// these `places` in the file, if it has others.
pub(crate) fn is_numeric_identifier(
    column: &Column,
    rows: impl Iterator<Item = usize> + Clone,
    places: &[u32],
    leads: bool,
) -> bool {
    let name = column.name();
    let plain: String = loose(name).collect();
    let counters = ["", "index", "row", "rownames", "unnamed:0", "column1"];
    let is_counter = counters.contains(&plain.as_str()) || plain.starts_with("indexlevel");
    if !is_counter && !leads && !plain.ends_with("id") {
        return false;
    }
    let values: Vec<_> =
        numbers_in(column, rows.clone()).take_while(|x| x.fract() == 0.0).collect();
    if values.len() < 10 || numbers_in(column, rows.clone()).nth(values.len()).is_some() {
        return false;
    }
    // "user_id" and "userId" end in the word; "paid" does not, so it must also count the rows.
    let is_word = name.strip_suffix(['d', 'D']).is_some_and(|name| {
        let mut letters = name.chars().rev();
        let capital = letters.next() == Some('I');
        letters.next().is_none_or(|c| !c.is_alphabetic() || (capital && c.is_lowercase()))
    });
    // Serial numbers are long, and mostly rise down the file.
    let rising = values.windows(2).filter(|pair| pair[0] >= 1e5 && pair[1] >= pair[0]).count();
    let are_serial = leads && name == "1" && 4 * rising > 3 * values.len();
    let place = |row| places.get(row).map_or(row as f64, |&place: &u32| place.into());
    let mut offsets = rows.zip(&values).map(|(row, x)| x - place(row));
    let counts_rows = offsets.next().is_some_and(|first| offsets.all(|offset| offset == first));
    let is_frame_index = plain == "unnamed:0" || plain.starts_with("indexlevel");
    let distinct = || values.iter().map(|x| x.to_bits()).collect::<HashSet<_>>().len();
    let may_identify = (is_word && !is_counter) || is_frame_index || are_serial;
    counts_rows || (may_identify && are_identifiers(distinct(), values.len()))
}
