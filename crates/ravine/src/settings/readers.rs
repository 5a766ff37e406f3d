//! Readers of plain values, each of which says what it wanted.

use std::str::FromStr;

fn number(text: &str, wanted: &str, admits: fn(f64) -> bool) -> Result<f64, String> {
    let number = text.trim().parse().ok().filter(|&x: &f64| x.is_finite() && admits(x));
    number.ok_or_else(|| format!("expected {wanted}, but found `{text}`"))
}

pub fn finite(text: &str) -> Result<f64, String> {
    number(text, "a number", |_| true)
}

pub fn positive(text: &str) -> Result<f64, String> {
    number(text, "a number above 0", |x| x > 0.0)
}

pub fn from_zero(text: &str) -> Result<f64, String> {
    number(text, "a number from 0 up", |x| x >= 0.0)
}

pub fn share(text: &str) -> Result<f64, String> {
    number(text, "a number from 0 to 1", |x| (0.0..=1.0).contains(&x))
}

pub fn below_one(text: &str) -> Result<f64, String> {
    number(text, "a number from 0 up to, but not including, 1", |x| (0.0..1.0).contains(&x))
}

pub fn proper_share(text: &str) -> Result<f64, String> {
    number(text, "a number between 0 and 1", |x| x > 0.0 && x < 1.0)
}

pub fn whole(text: &str) -> Result<u64, String> {
    let in_range = |x: f64| x.fract() == 0.0 && (0.0..=1e15).contains(&x);
    let other_spelling = |_| number(text, "a whole number from 0 up", in_range).map(|x| x as u64);
    text.parse().or_else(other_spelling)
}

pub fn count(text: &str) -> Result<usize, String> {
    let in_range = |x: f64| x.fract() == 0.0 && (1.0..=4e9).contains(&x);
    number(text, "a whole number from 1 to 4e9", in_range).map(|x| x as usize)
}

pub fn flag(text: &str) -> Result<bool, String> {
    text.to_lowercase().parse().map_err(|_| format!("expected true or false, but found `{text}`"))
}

/// A time in seconds, or with the unit `s`, `m` or `h`.
pub fn seconds(text: &str) -> Result<f64, String> {
    let units = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)];
    let read = |&(unit, length)| Some(from_zero(text.strip_suffix(unit)?).ok()? * length);
    let time = units.iter().find_map(read).filter(|time: &f64| time.is_finite());
    time.ok_or_else(|| format!("expected a time such as 90, 90s, 5m or 2h, but found `{text}`"))
}

pub fn parsed<T: FromStr<Err: ToString>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

/// Whether `text` was meant as a number.
pub fn is_numeric(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c))
}
