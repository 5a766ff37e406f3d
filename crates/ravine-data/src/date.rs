//! Dates and times as people write them.

use chrono::format::{self, Parsed, StrftimeItems};
use chrono::{Datelike, Month, NaiveDate, Timelike, Weekday};
use serde::{Deserialize, Serialize};

use crate::column::Memo;
use crate::error::quoted;
use crate::typing::holds_compact_dates;
use crate::{Column, Table, Value};

/// Which comes first in a date such as `01/02/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// It is the first of February.
    DayFirst,
    /// It is the second of January.
    MonthFirst,
}

/// Why a cell gives no date.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unread {
    NoDate,
    /// It is a date in either [`Order`], and none is known.
    InDoubt,
}

impl Unread {
    /// `option` spells the option that gives the column a kind.
    pub(crate) fn cause(self, cell: Value, option: impl Fn(&str) -> String) -> String {
        let cell = quoted(&cell.spelling());
        match self {
            Self::NoDate => format!(
                "{cell} is not a date; write it like 2024-01-31, or train with {}",
                option("category")
            ),
            Self::InDoubt => format!(
                "{cell} may have its day or its month first; write it like 2024-01-31, or train \
                 with {} or month-first",
                option("day-first")
            ),
        }
    }
}

/// A tidy value as days since 1970 began, in UTC if it has an offset. A number is a date only as
/// `20240131`.
pub(crate) fn days(value: Value, order: Option<Order>) -> Result<Option<f64>, Unread> {
    let text = match value {
        Value::Missing => return Ok(None),
        Value::Text(text) => text,
        Value::Number(x) => {
            let n = if x.fract() == 0.0 && (1e7..1e8).contains(&x) { x as u32 } else { 0 };
            return day(n / 10_000, n / 100 % 100, n % 100).map(Some).ok_or(Unread::NoDate);
        }
    };
    match (readings(text), order) {
        ([None, None], _) if value.is_blank() => Ok(None),
        ([None, None], _) => Err(Unread::NoDate),
        ([Some(a), Some(b)], None) if a != b => Err(Unread::InDoubt),
        ([day_first, month_first], Some(Order::MonthFirst)) => Ok(month_first.or(day_first)),
        ([day_first, month_first], _) => Ok(day_first.or(month_first)),
    }
}

pub(crate) fn is_date(text: &str) -> bool {
    readings(text) != [None; 2]
}

/// The order that a column's cells show, if any does.
pub(crate) fn order_of(column: &Column) -> Option<Order> {
    column.order.or_else(|| {
        both_ways(column).find_map(|readings| match readings {
            [Some(_), None] => Some(Order::DayFirst),
            [None, Some(_)] => Some(Order::MonthFirst),
            _ => None,
        })
    })
}

/// Whether some cell is another date in each order.
pub(crate) fn depends_on_order(column: &Column) -> bool {
    both_ways(column).any(|readings| matches!(readings, [Some(a), Some(b)] if a != b))
}

fn both_ways(column: &Column) -> impl Iterator<Item = [Option<f64>; 2]> {
    let starts_with_year = |word: &&str| word.bytes().take_while(u8::is_ascii_digit).count() == 4;
    column.words().filter(move |word| !starts_with_year(word)).map(|word| readings(word.trim()))
}

impl Table {
    /// The first column of dates by which the rows are sorted, and whether the latest come first.
    #[doc(hidden)]
    pub fn sorted_by_date(&self) -> Option<(&Column, bool)> {
        self.follows_dates(0.0)
    }

    /// The first column of dates that the rows follow but for a few, or group by group.
    #[doc(hidden)]
    pub fn nearly_sorted_by_date(&self) -> Option<&Column> {
        self.follows_dates(0.1).map(|(column, _)| column)
    }

    fn follows_dates(&self, slack: f64) -> Option<(&Column, bool)> {
        self.columns().iter().find_map(|column| {
            let first = (0..self.rows()).map(|row| column.value(row)).find(|cell| !cell.is_blank());
            let is_text = matches!(first, Some(Value::Text(text)) if is_date(text));
            if !is_text && !holds_compact_dates(column, 0..self.rows()) {
                return None;
            }
            let orders =
                order_of(column).map_or([Order::DayFirst, Order::MonthFirst], |it| [it; 2]);
            let falls = orders.into_iter().find_map(|order| direction(column, order, slack))?;
            Some((column, falls))
        })
    }
}

/// Whether a column's dates fall rather than rise, unless they hardly change, or more than a share
/// of `slack` of their changes go the other way.
fn direction(column: &Column, order: Order, slack: f64) -> Option<bool> {
    let (mut rises, mut falls, mut last, mut memo) = (0, 0, None, Memo::new(column));
    let is_mixed = |rises: usize, falls, of: usize| rises.min(falls) as f64 > slack * of as f64;
    for row in 0..column.rows() {
        let now = memo.get(column, row, || days(column.value(row), Some(order)));
        let Some(now) = now.ok()? else { continue };
        let before = last.replace(now).unwrap_or(now);
        (rises, falls) = (rises + usize::from(now > before), falls + usize::from(now < before));
        if is_mixed(rises, falls, 1000 + rises + falls) {
            return None;
        }
    }
    (rises + falls >= 10 && !is_mixed(rises, falls, rises + falls)).then_some(falls > rises)
}

impl Column {
    /// Reads a row as a date or a number. One that has neither comes before all that have.
    #[doc(hidden)]
    pub fn times(&self) -> impl FnMut(usize) -> f64 {
        let (order, mut memo) = (order_of(self).unwrap_or(Order::DayFirst), Memo::new(self));
        move |row| {
            let read = || self.number(row).or_else(|_| days(self.value(row), Some(order)));
            memo.get(self, row, read).ok().flatten().unwrap_or(f64::NEG_INFINITY)
        }
    }
}

/// Puts rows in order of a column's dates or numbers, with those that have none first.
pub(crate) fn sort_by_time(rows: &mut [u32], column: &Column) {
    let mut time = column.times();
    let mut timed: Vec<_> = rows.iter().map(|&row| (time(row as usize), row)).collect();
    timed.sort_by(|a, b| a.0.total_cmp(&b.0));
    rows.iter_mut().zip(timed).for_each(|(slot, (_, row))| *slot = row);
}

/// The days that text spells if the day comes before the month, and if it comes after. Where
/// nothing is in doubt, as in `2024-01-31`, the two are the same.
fn readings(text: &str) -> [Option<f64>; 2] {
    if text.len() > 48 {
        return [None; 2];
    }
    let is_weekday = |(name, _): &(&str, _)| name.parse::<Weekday>().is_ok();
    let text = text.split_once([',', ' ']).filter(is_weekday).map_or(text, |(_, rest)| rest);
    let Some(colon) = text.find(':') else { return calendar(text) };
    let (date, time) = text.split_at(text[..colon].trim_end_matches(char::is_numeric).len());
    let Some(time) = clock(time) else { return [None; 2] };
    match date.strip_suffix('T').unwrap_or(date) {
        "" => [Some(time); 2],
        date => calendar(date).map(|day| Some(day? + time)),
    }
}

fn calendar(text: &str) -> [Option<f64>; 2] {
    // SAS and Stata write 01Jan2024.
    if text.len() == 9 && text.is_ascii() && text[2..5].parse::<Month>().is_ok() {
        return calendar(&[&text[..2], &text[2..5], &text[5..]].join(" "));
    }
    let mut parts = text.split(['-', '/', '.', ' ', ',']).filter(|part| !part.is_empty());
    let (Some(a), Some(b), c, None) = (parts.next(), parts.next(), parts.next(), parts.next())
    else {
        return [None; 2];
    };
    let number = |part: &str| part.parse::<u32>().ok().filter(|_| !part.starts_with('+'));
    let named = |part: &str| part.parse::<Month>().ok().map(|month| month.number_from_month());
    let year = |part: &str| match (part.len(), number(part)?) {
        (4, year) => Some(year),
        (2, year) => Some(year + if year < 69 { 2000 } else { 1900 }),
        _ => None,
    };
    let date = |y: &str, month: Option<u32>, d: &str| day(year(y)?, month?, number(d)?);
    match c {
        None if a.len() == 4 && b.len() == 2 && text.contains(['-', '/']) => {
            [date(a, number(b), "1"); 2]
        }
        None if a.len() == 2 && b.len() == 4 && text.contains('/') => [date(b, number(a), "1"); 2],
        None => [date(b, named(a), "1").filter(|_| b.len() == 4 || text.contains('-')); 2],
        Some(c) if named(a).is_some() => [date(c, named(a), b); 2],
        Some(c) if a.len() == 4 => [date(a, number(b).or(named(b)), c); 2],
        Some(c) if named(b).is_some() => [date(c, named(b), a); 2],
        // These are versions, codes or scores, such as 1.2.10.
        Some(c) if c.len() == 2 && a.len() + b.len() < 4 && !text.contains('/') => [None; 2],
        Some(c) if text.contains('.') => [date(c, number(b), a), None],
        Some(c) => [date(c, number(b), a), date(c, number(a), b)],
    }
}

fn day(year: u32, month: u32, day: u32) -> Option<f64> {
    const EPOCH: i32 = 719_163;
    NaiveDate::from_ymd_opt(year as i32, month, day)
        .map(|it| (it.num_days_from_ce() - EPOCH).into())
}

/// A time as a share of a day, less its offset from UTC.
fn clock(text: &str) -> Option<f64> {
    // A zone's name does not tell its offset, so its time stays as it is.
    let bare = text.trim_end_matches(|c: char| c.is_ascii_uppercase());
    let text = if text.len() - bare.len() >= 3 { bare } else { text }.trim_end();
    let forms =
        ["%H:%M:%S%.f", "%H:%M", "%H:%M:%S%.f %#z", "%H:%M %#z", "%I:%M:%S%.f %p", "%I:%M %p"];
    forms.into_iter().find_map(|form| {
        let mut parsed = Parsed::new();
        format::parse(&mut parsed, text, StrftimeItems::new(form)).ok()?;
        let seconds = parsed.to_naive_time().ok()?.num_seconds_from_midnight() as i32;
        Some(f64::from(seconds - parsed.offset().unwrap_or(0)) / 86_400.0)
    })
}
