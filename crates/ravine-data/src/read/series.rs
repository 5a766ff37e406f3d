//! The `.ts` format of the UCR and UEA archives.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::Labelled;
use super::idx::LABEL;
use super::stamps::Stamps;
use crate::error::quoted;
use crate::levels::tally;
use crate::number::Mark;
use crate::{Arrays, Column, Error, Result, Source, Table, Task, Value};

/// Each line that is neither empty nor a comment, with its number.
pub(super) fn lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let is_content = |(_, line): &(u32, &str)| !line.is_empty() && !line.starts_with(['#', '%']);
    (1..).zip(lines.map(str::trim)).filter(is_content)
}

/// How many lines are looked at to tell a format.
pub(super) const OPENING: usize = 20;

/// Whether the text has a `.ts` header. Stray lines before it must not make it pass for a table.
pub(super) fn is_ts(text: &str) -> bool {
    const KEYS: [&str; 6] = [
        "@problemname",
        "@timestamps",
        "@univariate",
        "@classlabel",
        "@targetlabel",
        "@equallength",
    ];
    let is_key = |word: &str| KEYS.iter().any(|key| word.eq_ignore_ascii_case(key));
    let has_key = |line: &str| line.split_whitespace().next().is_some_and(is_key);
    lines(text).take(OPENING).any(|(_, line)| has_key(line))
}

pub(super) fn number(cell: &str) -> Result<f64, String> {
    Ok(Value::Text(cell.trim()).tidy().finite(Mark::Unknown, "", String::new)?.unwrap_or(f64::NAN))
}

/// UTF-8, or what a byte-order mark announces. Any other byte becomes a replacement character.
pub(super) fn decoded(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// A file's text. Outside comments, a stray byte or a colour code could make a label another class.
pub(super) fn plain_text<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let text = decoded(bytes);
    let faults = [
        ('\x1b', "it has a terminal's colour codes; save the file as plain text"),
        (char::REPLACEMENT_CHARACTER, "this is not UTF-8 text; save it as UTF-8"),
    ];
    for (mark, cause) in faults {
        if let Some((line, _)) = lines(&text).find(|(_, line)| line.contains(mark)) {
            return Err(at_line(name, line, cause.into()));
        }
    }
    Ok(text)
}

pub(super) fn parse_ts(name: &str, bytes: &[u8]) -> Result<Labelled> {
    let text = plain_text(name, bytes)?;
    let (mut lines, mut header) = (lines(&text), Header::default());
    loop {
        let (line, entry) = lines.next().ok_or_else(|| Error::new(name, "it has no @data line"))?;
        if entry.eq_ignore_ascii_case("@data") {
            break;
        }
        header.read(entry).map_err(|cause| at_line(name, line, cause))?;
    }
    let mut series = Series { channels: header.channels, ..Series::default() };
    for (line, row) in lines {
        header.read_row(row, line, &mut series).map_err(|cause| at_line(name, line, cause))?;
    }
    series.finish(name, header.task)
}

pub(super) fn at_line(name: &str, line: u32, cause: String) -> Error {
    Error::new(format!("{name}, line {line}"), cause)
}

pub(super) fn values<'a>(cells: impl IntoIterator<Item = &'a str>) -> Result<Vec<f64>, String> {
    let read = |(step, cell)| number(cell).map_err(|cause| format!("at step {step}, {cause}"));
    (1..).zip(cells).map(read).collect()
}

/// What a `.ts` file says of itself.
#[derive(Default)]
struct Header<'a> {
    stamps: Option<Stamps>,
    channels: Option<usize>,
    /// The length of every row, if it is given and said to hold.
    length: Option<usize>,
    is_ragged: bool,
    /// `None` if the rows have no labels.
    task: Option<Task>,
    classes: BTreeSet<&'a str>,
}

impl<'a> Header<'a> {
    fn read(&mut self, entry: &'a str) -> Result<(), String> {
        let mut words = entry.split_whitespace();
        let (key, value) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
        let wrong = |wanted| format!("{key} must be {wanted}, not {}", quoted(value));
        let flag = || value.to_lowercase().parse::<bool>().map_err(|_| wrong("true or false"));
        let count = || value.parse::<usize>().map_err(|_| wrong("a whole number"));
        match key.to_lowercase().as_str() {
            "@timestamps" => self.stamps = flag()?.then(Stamps::default),
            "@univariate" if flag()? => self.channels = Some(1),
            "@dimension" | "@dimensions" => self.channels = Some(count()?),
            "@equallength" => self.is_ragged = !flag()?,
            "@serieslength" => self.length = count().ok().filter(|&length| length > 0),
            "@classlabel" if flag()? => {
                (self.task, self.classes) = (Some(Task::Classify), words.collect());
                check_classes(&self.classes)?;
            }
            "@targetlabel" if flag()? => self.task = Some(Task::Regress),
            key if key.starts_with('@') => {}
            _ => {
                return Err(format!(
                    "{} comes before the @data line, but is no @key and no # comment",
                    quoted(entry)
                ));
            }
        }
        Ok(())
    }

    fn read_row(
        &mut self,
        mut row: &'a str,
        line: u32,
        series: &mut Series<'a>,
    ) -> Result<(), String> {
        if self.task.is_some() {
            let label;
            (row, label) = row.rsplit_once(':').ok_or("the row has no label after a colon")?;
            let is_declared = self.classes.is_empty()
                || self.classes.contains(label.trim())
                || Value::Text(label).tidy() == Value::Missing
                || self.classes.iter().any(|class| class.eq_ignore_ascii_case(label.trim()));
            if !is_declared {
                return Err(format!("the label {} is not one of @classLabel's", quoted(label)));
            }
            series.labels.push(label.trim());
        }
        let channels: Result<Vec<_>, _> = match &mut self.stamps {
            Some(stamps) => stamps.strip(row)?.into_iter().map(values).collect(),
            None => row.split(':').map(|channel| values(channel.split(','))).collect(),
        };
        let channels = channels?;
        match self.length.filter(|&length| !self.is_ragged && length != channels[0].len()) {
            Some(length) => {
                Err(format!("it has {} steps, but @seriesLength is {length}", channels[0].len()))
            }
            None => series.add(line, &channels),
        }
    }
}

/// Refuses a declared class that would be lost among the labels.
fn check_classes(classes: &BTreeSet<&str>) -> Result<(), String> {
    let column = Column::text(LABEL, classes.iter().map(Some));
    let (levels, _) = tally(&column, (0..column.rows()).map(|row| (row, 1.0)), Column::value);
    let kept: BTreeSet<&str> = levels.iter().map(|(name, _)| name.as_str()).collect();
    match classes.difference(&kept).find(|&&class| class != "?") {
        Some(class) => Err(format!(
            "the class {} would be read as a missing label, or as another class that is spelt \
             almost alike; rename it",
            quoted(class)
        )),
        None => Ok(()),
    }
}

/// The rows that have been read.
#[derive(Default)]
pub(super) struct Series<'a> {
    channels: Option<usize>,
    lengths: Vec<usize>,
    values: Vec<f64>,
    pub labels: Vec<&'a str>,
    pub lines: Vec<u32>,
}

impl Series<'_> {
    pub fn add(&mut self, line: u32, channels: &[Vec<f64>]) -> Result<(), String> {
        let (found, wanted) = (channels.len(), *self.channels.get_or_insert(channels.len()));
        if found != wanted {
            return Err(format!("it has {found} channels, but the file's rows have {wanted}"));
        }
        let steps = channels[0].len();
        if let Some(other) = channels.iter().position(|channel| channel.len() != steps) {
            let (number, length) = (other + 1, channels[other].len());
            return Err(format!(
                "channel {number} has {length} steps, but the first has {steps}; mark gaps with ?"
            ));
        }
        // The archives pad short series with missing values.
        let has_value = |step: usize| channels.iter().any(|channel| !channel[step].is_nan());
        let steps = 1 + (0..steps).rposition(has_value).ok_or("the series has no values")?;
        for step in 0..steps {
            self.values.extend(channels.iter().map(|channel| channel[step]));
        }
        self.lengths.push(steps);
        self.lines.push(line);
        Ok(())
    }

    /// Whether the first row counts its steps from 0 or 1, among rows that are not whole numbers.
    pub fn starts_with_step_numbers(&self) -> bool {
        let (first, others) = self.values.split_at(self.lengths.first().copied().unwrap_or(0));
        let counts_from = |start: u32| first.iter().zip(start..).all(|(&x, n)| x == f64::from(n));
        let are_measured = || others.iter().any(|x| x.fract().abs() > 0.0);
        first.len() >= 4 && (counts_from(0) || counts_from(1)) && are_measured()
    }

    pub fn finish(self, name: &str, task: Option<Task>) -> Result<Labelled> {
        let Self { channels, lengths, values, labels, lines } = self;
        let arrays = Arrays::sequences(name, &lengths, channels.unwrap_or(0), values)?;
        let mut table = None;
        if task.is_some() {
            let column = Column::text(LABEL, labels.into_iter().map(Some));
            table.insert(Table::new(name, vec![column])?).lines = lines;
        }
        Ok(Labelled { labels: table, task, ..Source::Arrays(arrays).into() })
    }
}
