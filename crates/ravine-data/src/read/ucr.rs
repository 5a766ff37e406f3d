//! The UCR archive's `.tsv`: a class and then one channel on each line.

use super::Labelled;
use super::series::{OPENING, Series, at_line, lines, number, plain_text, values};
use crate::{Result, Task};

/// What each line of a table of series starts with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lead {
    Class,
    /// Its first step: there are no labels.
    Step,
}

/// Whether the archive would give a file this name: its content alone looks like any table's.
pub(super) fn is_named(name: &str) -> bool {
    let name = name.trim_end_matches(".gz");
    name.ends_with("_TRAIN.tsv") || name.ends_with("_TEST.tsv")
}

/// What the lines start with, unless they are a table with a header or with its classes last.
pub(super) fn lead(text: &str) -> Option<Lead> {
    let count = |(_, line)| {
        let values = || cells(line).skip(1);
        (values().count(), values().filter(|cell| number(cell).is_ok()).count())
    };
    let counts: Vec<_> = lines(text).take(OPENING).map(count).collect();
    let first = counts.iter().position(|&(values, numbers)| values > 0 && numbers == values)?;
    let is_header =
        |&(values, numbers): &(_, usize)| values >= counts[first].0 && values > 2 * numbers;
    if counts[..first].iter().any(is_header) {
        return None;
    }
    let rows = || lines(text).take(OPENING).skip(first).map(|(_, line)| line);
    let is_class =
        |cell: Option<&str>| !number(cell.unwrap_or("")).is_ok_and(|x| x.fract().abs() > 0.0);
    let is_whole = |cell: Option<&str>| number(cell.unwrap_or("")).is_ok_and(|x| x.fract() == 0.0);
    if rows().all(|line| is_class(cells(line).next())) {
        return Some(Lead::Class);
    }
    (!rows().all(|line| is_whole(cells(line).last()))).then_some(Lead::Step)
}

/// The archive's older releases have commas or runs of spaces for tabs, and a spreadsheet may save
/// semicolons and quotes.
fn cells(line: &str) -> impl Iterator<Item = &str> {
    let mark = ['\t', ';', ','].into_iter().find(|&mark| line.contains(mark)).unwrap_or(' ');
    let cells = line.split(mark).filter(move |cell| mark != ' ' || !cell.is_empty());
    cells.map(|cell| cell.trim_matches('"'))
}

pub(super) fn parse(name: &str, bytes: &[u8], lead: Lead) -> Result<Labelled> {
    let (text, mut series) = (plain_text(name, bytes)?, Series::default());
    for (line, row) in lines(&text) {
        let mut cells = cells(row);
        series.labels.extend(cells.by_ref().take(usize::from(lead == Lead::Class)));
        let added = values(cells).and_then(|channel| series.add(line, &[channel]));
        added.map_err(|cause| at_line(name, line, cause))?;
    }
    if series.starts_with_step_numbers() {
        let cause = "it numbers the steps, but this format has no header; remove it";
        return Err(at_line(name, series.lines[0], cause.into()));
    }
    series.finish(name, (lead == Lead::Class).then_some(Task::Classify))
}
