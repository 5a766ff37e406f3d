//! Choosing the rows that validate.

use crate::coding::not_inputs;
use crate::data::{self, Column, Copies, Table};
use crate::input::name_of;
use crate::settings::{Split, Valid, chosen};
use crate::{Data, Error, Result, Settings};

/// Below this many rows, a validation share is too small to steer by.
const FEWEST_TO_SPLIT: usize = 100;
/// Sets of sequences are often small, and each row has much to teach.
const FEWEST_SEQUENCES: usize = 1000;
/// Fewer copies than this share of the rows hardly move a score.
const SOME_COPIES: f64 = 0.1;
/// Rows that repeat by nature are seldom this share of a class, but oversampled ones are.
const MOSTLY_COPIES: f64 = 2.0 / 3.0;
/// A smaller class may be mostly copies by accident.
const FEWEST_OVERSAMPLED: usize = 50;
/// A class of fewer distinct rows would have none to validate, or too few left to learn from.
const FEWEST_DISTINCT: usize = 10;

/// The share of so many rows that validates by default.
pub(crate) fn valid_share(rows: usize) -> f64 {
    // Beyond some thousands of rows, a score hardly gets more exact.
    (500_000.0 / rows as f64).clamp(1.0, 10.0).round() / 100.0
}

/// The training and validation rows. It fills in the settings that decide them.
pub(crate) fn split(
    data: &Data,
    settings: &mut Settings,
    rows: &[u32],
    classes: Option<&[u32]>,
    notes: &mut Vec<String>,
) -> Result<(Vec<u32>, Vec<u32>)> {
    let has_members = data.table().is_some() && settings.will_have_members(rows.len());
    let fewest = if data.sequences().is_some() { FEWEST_SEQUENCES } else { FEWEST_TO_SPLIT };
    let share = valid_share(rows.len());
    match rows.len() >= fewest || settings.split.is_some() {
        true if has_members => settings.default_to("valid", format!("each({share})"))?,
        is_worth_it => settings.default_to("valid", if is_worth_it { share } else { 0.0 })?,
    }
    let share = match **chosen(&settings.valid) {
        Valid::Share(share) | Valid::Each(share) if share > 0.0 => share,
        _ => return Ok((rows.to_vec(), Vec::new())),
    };
    if settings.split.is_none() {
        let sorted = data.table().and_then(Table::sorted_by_date).map(|(dates, _)| dates);
        let dates = sorted.or_else(|| data.table()?.nearly_sorted_by_date()).map(Column::name);
        notes.extend(dates.map(|name| {
            format!(
                "rows are in order of {name:?}, so the latest validate (--split random mixes them)"
            )
        }));
        match dates {
            Some(name) if sorted.is_none() => settings.set("split", format!("latest({name})"))?,
            Some(_) => settings.set("split", "last")?,
            None => {
                settings.set("split", random_or_distinct(data, settings, rows, classes, notes))?
            }
        }
    }
    if settings.takes_turns() {
        return Ok((rows.to_vec(), Vec::new()));
    }
    let seed = *chosen(&settings.seed);
    let (train, valid) =
        splitting(data, settings, classes, |how| data::split(rows, share, how, seed))?;
    if train.is_empty() {
        return Err(Error::input(name_of(&data.inputs), "the split leaves no row to train on"));
    }
    Ok((train, valid))
}

/// A random split puts a row on one side and its copy on the other. That is fair only if new data
/// repeats rows too, as it does where there are few possible ones.
fn random_or_distinct(
    data: &Data,
    settings: &Settings,
    rows: &[u32],
    classes: Option<&[u32]>,
    notes: &mut Vec<String>,
) -> &'static str {
    let is_not_chance = |it: &Copies| (rows.len() as f64) < it.possible * SOME_COPIES / 2.0;
    let Some(Copies { firsts, .. }) = copies(data, settings).filter(is_not_chance) else {
        return "random";
    };
    let mut equals = vec![0_u32; firsts.len()];
    rows.iter().for_each(|&row| equals[firsts[row as usize] as usize] += 1);
    let (mut whole, mut by_class) = (Tally::default(), Vec::new());
    for row in rows.iter().map(|&row| row as usize) {
        let class = classes.map_or(0, |classes| classes[row] as usize);
        by_class.resize(by_class.len().max(class + 1), Tally::default());
        let equals = equals[firsts[row] as usize];
        by_class[class].add(equals);
        whole.add(equals);
    }
    by_class.retain(|class| class.rows >= FEWEST_OVERSAMPLED);
    let is_oversampled = by_class.iter().chain([&whole]).any(|it| it.share() >= MOSTLY_COPIES);
    let can_part = by_class.iter().all(|class| class.distinct.round() >= FEWEST_DISTINCT as f64);
    // Copies of a sample's rows lie all over its file.
    let is_whole = !data.table().is_some_and(Table::is_sample);
    let found = format!("{} of {} rows have the same inputs as another", whole.copies, whole.rows);
    if is_oversampled && can_part && is_whole {
        notes.push(format!("{found}, so copies are held out together (--split random parts them)"));
        return "distinct";
    } else if whole.share() >= SOME_COPIES {
        let remedy = if is_whole { "--split distinct" } else { "--valid FILE" };
        notes.push(format!(
            "{found}; unless new data will repeat them too, the validation scores are too good \
             ({remedy} avoids that)"
        ));
    }
    "random"
}

#[derive(Clone, Default)]
struct Tally {
    rows: usize,
    /// The rows that equal another.
    copies: usize,
    distinct: f64,
}

impl Tally {
    /// Counts a row that is one of so many `equals`.
    fn add(&mut self, equals: u32) {
        self.rows += 1;
        self.copies += usize::from(equals > 1);
        self.distinct += 1.0 / f64::from(equals);
    }

    fn share(&self) -> f64 {
        self.copies as f64 / self.rows as f64
    }
}

fn copies(data: &Data, settings: &Settings) -> Option<Copies> {
    data.table().map(|table| Copies::find(table, &not_inputs(data, settings)))
}

/// Does some `work` with what the `split` setting means for the data and its `classes`.
pub(crate) fn splitting<T>(
    data: &Data,
    settings: &Settings,
    classes: Option<&[u32]>,
    work: impl FnOnce(data::Split) -> T,
) -> Result<T> {
    let firsts;
    Ok(work(match &**chosen(&settings.split) {
        Split::Random => classes.map_or(data::Split::Random, data::Split::Stratified),
        Split::Distinct => {
            let not_table = || Error::setting("split", "`distinct` needs a table");
            firsts = copies(data, settings).ok_or_else(not_table)?.firsts;
            data::Split::Distinct(&firsts, classes)
        }
        Split::Last => match data.table().and_then(Table::sorted_by_date) {
            Some((_, true)) => data::Split::First,
            _ => data::Split::Last,
        },
        Split::Latest(name) => data::Split::Latest(data.column(name)?),
        Split::Group(name) => data::Split::Group(data.column(name)?),
    }))
}
