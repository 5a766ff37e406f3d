//! A last row that holds a spreadsheet's totals.

use std::ops::Range;

use crate::names::loose;
use crate::typing::numbers_in;
use crate::{Column, Error, Result, Table};

/// The last row is compared with so many before it, which spares most files the sums.
const NEAR: usize = 1000;

/// The sum of some numbers, and how many there are.
#[derive(Clone, Copy, Default)]
pub(super) struct Sum(f64, f64);

impl Sum {
    pub fn and(self, column: &Column, rows: Range<usize>) -> Self {
        numbers_in(column, rows).fold(self, |Self(sum, count), x| Self(sum + x, count + 1.0))
    }
}

/// Refuses a whole table that ends in totals.
pub(super) fn check(table: &Table) -> Result<()> {
    let last = table.rows() - 1;
    let is_suspect = match is_called_total(table) {
        true => last > 1,
        false => last >= 10 && (last < NEAR || stands_out(table, 1.0)),
    };
    let above = |at: usize| Sum::default().and(&table.columns()[at], 0..last);
    if is_suspect { check_against(table, above) } else { Ok(()) }
}

/// Whether the last rows of a large file make it worth adding up all the others.
pub(super) fn is_suspect(end: &Table) -> bool {
    is_called_total(end) || stands_out(end, 10.0)
}

/// Refuses a last row that is called a total and has the sum or mean of what is `above` in some
/// column, or else has nothing but the sums of several.
pub(super) fn check_against(end: &Table, above: impl Fn(usize) -> Sum) -> Result<()> {
    let (last, is_called_total) = (end.rows() - 1, is_called_total(end));
    let columns = end.columns().iter().enumerate();
    let mut filled = columns.filter_map(|(at, it)| Some((at, it.number(last).ok()??)));
    let is_total = |(at, found): (usize, f64)| {
        let is = |value: f64| (found - value).abs() < 1e-3 * value.abs();
        let Sum(sum, count) = above(at);
        is(sum) || (is_called_total && is(sum / count))
    };
    let are_totals = match is_called_total {
        true => filled.any(is_total),
        false => filled.clone().count() >= 2 && filled.all(is_total),
    };
    let cause = "this row holds totals, which are not data; remove it";
    if are_totals { Err(Error::new(end.place(last), cause)) } else { Ok(()) }
}

fn is_called_total(table: &Table) -> bool {
    table.columns().iter().any(|column| {
        let word: String = loose(column.cell(table.rows() - 1).trim_end_matches(':')).collect();
        ["total", "totals", "grandtotal", "sum", "average", "mean"].contains(&word.as_str())
    })
}

/// Whether some number in the last row is so many `times` as large as any near it.
fn stands_out(table: &Table, times: f64) -> bool {
    let last = table.rows() - 1;
    table.columns().iter().any(|column| {
        let size = |rows| numbers_in(column, rows).map(f64::abs).fold(0.0, f64::max);
        size(last..last + 1) > times * size(last.saturating_sub(NEAR)..last)
    })
}
