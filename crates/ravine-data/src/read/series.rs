//! The text formats of the UCR and UEA archives: `.ts`, and `.tsv` with the label first.

use super::Labelled;
use super::idx::LABEL;
use crate::error::quoted;
use crate::number::Mark;
use crate::{Arrays, Column, Error, Result, Source, Table, Task, Value};

/// Each line that is neither empty nor a comment, with its number.
fn lines(text: &str) -> impl Iterator<Item = (u32, &str)> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let is_content = |(_, line): &(u32, &str)| !line.is_empty() && !line.starts_with(['#', '%']);
    (1..).zip(lines.map(str::trim)).filter(is_content)
}

/// How many lines are looked at to tell a format.
const OPENING: usize = 20;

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

/// Whether the archive would give a file this name: its content alone looks like any table's.
pub(super) fn has_ucr_name(name: &str) -> bool {
    let name = name.trim_end_matches(".gz");
    name.ends_with("_TRAIN.tsv") || name.ends_with("_TEST.tsv")
}

/// Whether a line near the top is a label and then numbers, with no names of columns above it.
pub(super) fn is_ucr(text: &str) -> bool {
    let count = |(_, line)| {
        let values = || cells(line).skip(1);
        (values().count(), values().filter(|cell| number(cell).is_ok()).count())
    };
    let counts: Vec<_> = lines(text).take(OPENING).map(count).collect();
    let first = counts.iter().position(|&(values, numbers)| values > 0 && numbers == values);
    first.is_some_and(|first| {
        let has_names = |&(values, numbers): &(_, usize)| values > 2 * numbers;
        !counts[..first].iter().any(|above| above.0 >= counts[first].0 && has_names(above))
    })
}

/// The archive's older releases have commas or runs of spaces for tabs, and a spreadsheet may save
/// semicolons and quotes.
fn cells(line: &str) -> impl Iterator<Item = &str> {
    let mark = ['\t', ';', ','].into_iter().find(|&mark| line.contains(mark)).unwrap_or(' ');
    let cells = line.split(mark).filter(move |cell| mark != ' ' || !cell.is_empty());
    cells.map(|cell| cell.trim_matches('"'))
}

fn number(cell: &str) -> Result<f64, String> {
    Ok(Value::Text(cell.trim()).tidy().finite(Mark::Unknown, "", String::new)?.unwrap_or(f64::NAN))
}

/// Colour codes would hide a comment's mark, or make a label another class.
fn refuse_colours(name: &str, text: &str) -> Result<()> {
    let cause = "it has a terminal's colour codes; save the file as plain text";
    let coloured = lines(text).find(|(_, line)| line.contains('\x1b'));
    coloured.map_or(Ok(()), |(line, _)| Err(at_line(name, line, cause.into())))
}

pub(super) fn parse_ucr(name: &str, text: &str) -> Result<Labelled> {
    refuse_colours(name, text)?;
    let mut series = Series::default();
    for (line, row) in lines(text) {
        let mut cells = cells(row);
        series.labels.extend(cells.next());
        let added = values(cells).and_then(|channel| series.add(line, &[channel]));
        added.map_err(|cause| at_line(name, line, cause))?;
    }
    if series.starts_with_step_numbers() {
        let cause = "it numbers the steps, but this format has no header; remove it";
        return Err(at_line(name, series.lines[0], cause.into()));
    }
    series.finish(name, Some(Task::Classify))
}

pub(super) fn parse_ts(name: &str, text: &str) -> Result<Labelled> {
    refuse_colours(name, text)?;
    let (mut lines, mut header) = (lines(text), Header::default());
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

fn at_line(name: &str, line: u32, cause: String) -> Error {
    Error::new(format!("{name}, line {line}"), cause)
}

fn values<'a>(cells: impl Iterator<Item = &'a str>) -> Result<Vec<f64>, String> {
    let read = |(step, cell)| number(cell).map_err(|cause| format!("at step {step}, {cause}"));
    (1..).zip(cells).map(read).collect()
}

/// What a `.ts` file says of itself.
#[derive(Default)]
struct Header<'a> {
    has_stamps: bool,
    channels: Option<usize>,
    /// The length of every row, if it is given and said to hold.
    length: Option<usize>,
    is_ragged: bool,
    /// `None` if the rows have no labels.
    task: Option<Task>,
    classes: std::collections::HashSet<&'a str>,
}

impl<'a> Header<'a> {
    fn read(&mut self, entry: &'a str) -> Result<(), String> {
        let mut words = entry.split_whitespace();
        let (key, value) = (words.next().unwrap_or(""), words.next().unwrap_or(""));
        let wrong = |wanted| format!("{key} must be {wanted}, not {}", quoted(value));
        let flag = || value.to_lowercase().parse::<bool>().map_err(|_| wrong("true or false"));
        let count = || value.parse::<usize>().map_err(|_| wrong("a whole number"));
        match key.to_lowercase().as_str() {
            "@timestamps" => self.has_stamps = flag()?,
            "@univariate" if flag()? => self.channels = Some(1),
            "@dimension" | "@dimensions" => self.channels = Some(count()?),
            "@equallength" => self.is_ragged = !flag()?,
            "@serieslength" => self.length = count().ok().filter(|&length| length > 0),
            "@classlabel" if flag()? => {
                (self.task, self.classes) = (Some(Task::Classify), words.collect());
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

    fn read_row(&self, mut row: &'a str, line: u32, series: &mut Series<'a>) -> Result<(), String> {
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
        let channels = match self.has_stamps {
            true => stamped(row)?,
            false => row.split(':').map(|it| values(it.split(','))).collect::<Result<_, _>>()?,
        };
        match self.length.filter(|&length| !self.is_ragged && length != channels[0].len()) {
            Some(length) => {
                Err(format!("it has {} steps, but @seriesLength is {length}", channels[0].len()))
            }
            None => series.add(line, &channels),
        }
    }
}

/// The values of channels such as `(0,1.5),(1,2.5):(0,7),(1,8)`. A stamp may hold colons.
fn stamped(row: &str) -> Result<Vec<Vec<f64>>, String> {
    let mut channels: Vec<Vec<(&str, &str)>> = vec![Vec::new()];
    for piece in row.split_terminator(')') {
        let pair =
            piece.split_once('(').and_then(|(gap, pair)| Some((gap, pair.rsplit_once(',')?)));
        let (gap, (stamp, value)) =
            pair.ok_or_else(|| format!("{} is not (time,value)", quoted(piece)))?;
        channels.extend(gap.matches(':').map(|_| Vec::new()));
        channels.last_mut().expect("there is one from the start").push((stamp.trim(), value));
    }
    let stamps = |channel: usize| channels[channel].iter().map(|pair| pair.0);
    if let Some(other) = (1..channels.len()).find(|&other| !stamps(other).eq(stamps(0))) {
        return Err(format!("channels 1 and {} have different time stamps", other + 1));
    }
    let in_order = match stamps(0).map(str::parse).collect::<Result<Vec<f64>, _>>() {
        Ok(times) => times.windows(2).all(|pair| {
            let (gap, first) = (pair[1] - pair[0], times[1] - times[0]);
            gap > 0.0 && (gap - first).abs() <= 0.05 * first
        }),
        Err(_) => stamps(0).is_sorted_by(|a, b| a < b),
    };
    if !in_order {
        return Err("its time stamps do not rise in even steps; resample the series".into());
    }
    channels.iter().map(|channel| values(channel.iter().map(|pair| pair.1))).collect()
}

/// The rows that have been read.
#[derive(Default)]
struct Series<'a> {
    channels: Option<usize>,
    lengths: Vec<usize>,
    values: Vec<f64>,
    labels: Vec<&'a str>,
    lines: Vec<u32>,
}

impl Series<'_> {
    fn add(&mut self, line: u32, channels: &[Vec<f64>]) -> Result<(), String> {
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
    fn starts_with_step_numbers(&self) -> bool {
        let (first, others) = self.values.split_at(self.lengths.first().copied().unwrap_or(0));
        let counts_from = |start: u32| first.iter().zip(start..).all(|(&x, n)| x == f64::from(n));
        let are_measured = || others.iter().any(|x| x.fract().abs() > 0.0);
        first.len() >= 4 && (counts_from(0) || counts_from(1)) && are_measured()
    }

    fn finish(self, name: &str, task: Option<Task>) -> Result<Labelled> {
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
