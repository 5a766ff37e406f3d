//! Choosing and fitting each column's feature.

use foldhash::{HashMap, HashSet};

use super::feature::{Feature, days, fix, is_text, kind_option, measure, words_of};
use super::schema::{Field, Schema};
use super::{EncodeOptions, Kind};
use crate::column::Memo;
use crate::date::{Order, order_of};
use crate::error::quoted;
use crate::levels::tally;
use crate::moments::{WeightedRows, mean_and_deviation, median_and_spread};
use crate::names::folded;
use crate::number::Mark;
use crate::typing::{
    Content, FEW_VALUES, any_unit, are_identifiers, content, holds_codes, holds_compact_dates,
    holds_dates, is_numeric_identifier, truth, unit_among_numbers,
};
use crate::{Column, Error, Result, Table, Value, parallel};

/// A number's values are counted up to here. So many levels of a category always get an input.
pub(super) const MAX_LEVELS: usize = 256;
/// More do, up to the first of these, while all rows of them take no more values than the second.
const MORE_LEVELS: [usize; 2] = [2048, 1 << 26];
const MAX_WORDS: usize = 512;
/// Cells with this many words on average are sentences rather than names.
const SENTENCE: usize = 5;

pub(super) fn fit(
    table: &Table,
    rows: &[u32],
    options: &EncodeOptions,
) -> Result<(Schema, Vec<String>)> {
    let mut kinds = vec![None; table.columns().len()];
    let mut excluded = Vec::new();
    for name in &options.exclude {
        let position = table.position(name)?;
        if kinds[position].replace(Kind::Ignore).is_none() {
            excluded.push(position);
        }
    }
    for (name, kind) in &options.kinds {
        kinds[table.position(name)?].get_or_insert(*kind);
    }
    let rows = &WeightedRows::new(table, rows, options.weights)?;
    let others = kinds.iter().skip(1).filter(|&&kind| kind != Some(Kind::Ignore)).count();
    let first_may_name_rows = table.is_text() && others >= 4;
    let new = || Fitter { table, rows, options, first_may_name_rows, notes: Vec::new() };
    let threads = parallel::threads_for(rows.len() * kinds.len());
    let fitted = parallel::map(threads, table.columns().iter().zip(&kinds), |(column, &kind)| {
        let mut own = new();
        Ok((Field { name: column.name().into(), feature: own.feature(column, kind)? }, own.notes))
    });
    let (mut columns, notes): (Vec<_>, Vec<_>) = fitted.into_iter().collect::<Result<_>>()?;
    let mut fitter = Fitter { notes: [table.notes.clone(), notes.concat()].concat(), ..new() };
    fitter.drop_constants(&mut columns, &kinds);
    let schema = Schema {
        header: table.has_header(),
        columns,
        excluded,
        decimal_comma: table.mark == Some(Mark::Comma),
    };
    if schema.width() == 0 {
        if table.columns().len() == 1 {
            fitter.notes.push("only one was found: separate columns with commas or tabs".into());
        }
        fitter.notes.insert(0, "no column is left to learn from".into());
        fitter.notes.truncate(4);
        return Err(Error::new(table.source(), fitter.notes.join("; ")));
    }
    Ok((schema, fitter.notes))
}

struct Fitter<'a> {
    table: &'a Table,
    /// The training rows, with their weights.
    rows: &'a WeightedRows<'a>,
    options: &'a EncodeOptions<'a>,
    /// Whether the table is a file with several inputs after its first column.
    first_may_name_rows: bool,
    notes: Vec<String>,
}

impl Fitter<'_> {
    fn rows(&self) -> impl Iterator<Item = usize> + Clone {
        self.rows.positions()
    }

    fn feature(&mut self, column: &Column, kind: Option<Kind>) -> Result<Feature> {
        match kind {
            Some(Kind::Ignore) => Ok(Feature::Ignore),
            Some(Kind::Number) => self.forced_number(column),
            Some(Kind::Category) => Ok(self.category(column, None)),
            Some(Kind::Boolean) => self.boolean(column),
            Some(Kind::Date(order)) => self.date(column, order),
            Some(Kind::Text) => Ok(self.text(column)),
            None => self.detected(column),
        }
    }

    fn detected(&mut self, column: &Column) -> Result<Feature> {
        let leads = self.first_may_name_rows && std::ptr::eq(column, &self.table.columns()[0]);
        let content = content(column, self.rows());
        if content == Content::Numbers && !holds_compact_dates(column, self.rows()) {
            return match is_numeric_identifier(column, self.rows(), &self.table.places, leads) {
                true => Ok(self.identifier(column, "it identifies rows", "number")),
                false if holds_codes(column) => Ok(self.category(column, Some(content))),
                false => self.number(
                    column,
                    unit_among_numbers(column, self.rows()).unwrap_or(""),
                    false,
                ),
            };
        }
        if content == Content::Numbers || holds_dates(column, self.rows()) {
            return self.date(column, None);
        }
        // 1A, 2A and 3A are seats or classes far more often than amperes.
        let is_code = |unit: &str| {
            let is_letter = matches!(unit.as_bytes(), [b'A'..=b'Z']);
            is_letter
                && column.words().count() <= FEW_VALUES
                && !column.words().any(|it| it.contains([' ', '.']))
        };
        if let Some(unit) = any_unit(column, self.rows()).filter(|unit| !is_code(unit)) {
            return self.number(column, unit, false);
        }
        match self.category(column, Some(content)) {
            Feature::Category { levels, .. } if are_both_truths(levels.names()) => {
                self.boolean(column)
            }
            feature => Ok(feature),
        }
    }

    fn forced_number(&mut self, column: &Column) -> Result<Feature> {
        let unit = any_unit(column, self.rows()).unwrap_or("");
        let skipped: Vec<_> = self.rows().filter(|&row| is_text(column.value(row), unit)).collect();
        if let Some(&first) = skipped.first() {
            let (cell, count) = (quoted(&column.cell(first)), skipped.len());
            let cause = format!("{cell} is no number, so it counts as missing; such rows: {count}");
            self.notes.push(self.table.cell_error(column, first, cause).to_string());
        }
        self.number(column, unit, true)
    }

    fn number(&mut self, column: &Column, unit: &str, skips_text: bool) -> Result<Feature> {
        let read = |row| measure(column, row, unit, skips_text);
        let (plain, mut memo, mut count) = (column.plain(), Memo::new(column), self.rows.len());
        for row in self.rows.positions().filter(|&row| plain.get(row).is_none()) {
            let cell = memo.get(column, row, || read(row));
            let cell = cell.map_err(|cause| self.table.cell_error(column, row, cause))?;
            count -= usize::from(cell.is_none());
        }
        if count == 0 {
            return Ok(self.empty(column));
        }
        let value = |(row, weight)| Some((plain.get(row).or_else(|| read(row).ok()?)?, weight));
        let (sample, values) = (self.rows.sample(count), self.rows.iter().filter_map(value));
        let tame = self.options.scale && self.options.robust;
        let (fill, spread) = if tame {
            median_and_spread(sample.filter_map(value), values)
        } else {
            // It passes over them three times, and reading a cell costs more than those do.
            mean_and_deviation(values.collect::<Vec<_>>().iter().copied())
        };
        let (centre, scale) = if self.options.scale { (fill, spread) } else { (0.0, 1.0) };
        let (mut seen, mut memo) = (HashSet::default(), Memo::new(column));
        for row in self.rows() {
            let see = || read(row).map(|x| seen.extend(x.map(f64::to_bits)));
            if memo.get(column, row, see).is_err() || seen.len() == MAX_LEVELS {
                break;
            }
        }
        let indicator = count < self.rows.len();
        Ok(Feature::Number {
            centre,
            scale,
            fill,
            tame,
            unit: unit.into(),
            values: seen.len(),
            indicator,
            skips_text,
        })
    }

    fn boolean(&mut self, column: &Column) -> Result<Feature> {
        let (mut memo, mut weights, mut count) = (Memo::new(column), [0.0; 2], 0);
        for (row, weight) in self.rows.iter() {
            let read = memo.get(column, row, || match column.value(row) {
                Value::Missing => Ok(None),
                value => truth(value).map(Some).ok_or_else(|| {
                    let (cell, fix) = (quoted(&column.cell(row)), fix(column.name()));
                    let cause = format!("{cell} is neither true nor false; correct it{fix}");
                    self.table.cell_error(column, row, cause)
                }),
            });
            if let Some(truth) = read? {
                weights[usize::from(truth)] += weight;
                count += 1;
            }
        }
        if count == 0 {
            return Ok(self.empty(column));
        }
        let fill = weights[1] / (weights[0] + weights[1]);
        Ok(Feature::Boolean { fill, indicator: count < self.rows.len() })
    }

    fn date(&mut self, column: &Column, order: Option<Order>) -> Result<Feature> {
        let (order, mut memo) = (order.or_else(|| order_of(column)), Memo::new(column));
        // Each date is here at least once.
        let (mut dates, mut count) = (Vec::new(), 0);
        for row in self.rows() {
            let read =
                || days(column.name(), column.value(row), order).inspect(|&it| dates.extend(it));
            let date = memo.get(column, row, read);
            count += usize::from(
                date.map_err(|cause| self.table.cell_error(column, row, cause))?.is_some(),
            );
        }
        let Some(&some) = dates.first() else { return Ok(self.empty(column)) };
        let all = || dates.iter().copied();
        let (first, last) = (all().fold(some, f64::min), all().fold(some, f64::max));
        // A cycle that training has not seen whole would mislead about the rest of it.
        let is_daily = all().any(|days| (1..7).contains(&((days - some).abs() as u64)));
        let cycles = [
            (365.2425, last - first >= 360.0),
            (7.0, last - first >= 14.0 && is_daily),
            (1.0, all().any(|days| days.fract() != some.fract())),
        ];
        Ok(Feature::Date {
            span: [first, if last > first { last } else { first + 1.0 }],
            cycles: cycles.into_iter().filter_map(|(days, seen)| seen.then_some(days)).collect(),
            order,
            indicator: count < self.rows.len(),
        })
    }

    /// `detected` is what the column was found to hold, unless the user chose its kind.
    fn category(&mut self, column: &Column, detected: Option<Content>) -> Feature {
        let name = quoted(column.name());
        let (levels, cells) = tally(column, self.rows.iter(), Column::value);
        let count = levels.len();
        if count == 0 {
            return self.empty(column);
        }
        if detected.is_some() && are_identifiers(count, cells) {
            let words: usize = levels.iter().map(|(level, _)| words_of(level).count()).sum();
            if words >= SENTENCE * count {
                return self.text(column);
            }
            let kind = if words >= 2 * count { "text" } else { "category" };
            let reason = format!("{count} of its {cells} values differ");
            if 10 * cells > 9 * self.rows.len() {
                return self.identifier(column, &reason, kind);
            }
            let option = kind_option(column.name(), kind);
            self.notes.push(format!(
                "column {name} counts only as filled or empty: {reason} ({option} reads them)"
            ));
            return Feature::Presence;
        }
        if detected == Some(Content::Mixed) {
            self.notes.push(format!("column {name} mixes numbers and text, so it is a category"));
        }
        let most = (MORE_LEVELS[1] / self.table.rows()).clamp(MAX_LEVELS, MORE_LEVELS[0]);
        if count > most {
            let kept = format!("only the {most} commonest are told apart");
            self.notes.push(format!("column {name} has {count} values; {kept}"));
        }
        let levels = commonest(levels, most).into();
        Feature::Category { levels, indicator: cells < self.rows.len() }
    }

    fn text(&mut self, column: &Column) -> Feature {
        // For each word: the weight and the number of the rows that have it, and the latest one.
        let mut found = HashMap::<String, (f64, usize, Option<usize>)>::default();
        for (row, weight) in self.rows.iter() {
            let Value::Text(text) = column.value(row) else { continue };
            for word in words_of(text) {
                let (total, rows, latest) = found.entry(folded(word).collect()).or_default();
                if latest.replace(row) != Some(row) {
                    (*total, *rows) = (*total + weight, *rows + 1);
                }
            }
        }
        let recurring = found.into_iter().filter(|(_, (_, rows, _))| *rows >= 5);
        let mut words: Vec<_> = recurring.map(|(word, (weight, ..))| (word, weight)).collect();
        if words.is_empty() {
            return self.identifier(column, "none of its words is in five rows", "category");
        }
        words.sort_by(|a, b| a.0.cmp(&b.0));
        Feature::Text { words: commonest(words, MAX_WORDS).into() }
    }

    /// Leaves out the inputs that never change, unless inputs are wanted as they are or no other
    /// would be left.
    fn drop_constants(&self, fields: &mut [Field], kinds: &[Option<Kind>]) {
        let is_constant = |column: &Column| {
            let mut values = self.rows().map(|row| column.value(row));
            values.next().is_some_and(|first| values.all(|value| value == first))
        };
        let inputs = fields.iter_mut().zip(self.table.columns()).zip(kinds);
        let (constants, others): (Vec<_>, Vec<_>) = inputs
            .filter(|((field, _), _)| field.feature.width() > 0)
            .partition(|((_, column), kind)| kind.is_none() && is_constant(column));
        if self.options.scale && !others.is_empty() {
            constants.into_iter().for_each(|((field, _), _)| field.feature = Feature::Constant);
        }
    }

    fn identifier(&mut self, column: &Column, reason: &str, kind: &str) -> Feature {
        let (name, option) = (quoted(column.name()), kind_option(column.name(), kind));
        self.notes.push(format!("column {name} is ignored: {reason} ({option} keeps it)"));
        Feature::Identifier
    }

    fn empty(&mut self, column: &Column) -> Feature {
        let name = quoted(column.name());
        self.notes.push(format!("column {name} is ignored: no training row has a value"));
        Feature::Constant
    }
}

fn are_both_truths(levels: &[String]) -> bool {
    let truths: Option<Vec<_>> = levels.iter().map(|level| truth(Value::Text(level))).collect();
    truths.is_some_and(|truths| truths.len() == 2 && truths[0] != truths[1])
}

/// The names with the most weight, in the order given.
fn commonest(weighted: Vec<(String, f64)>, most: usize) -> Vec<String> {
    let mut ranked: Vec<_> = weighted.into_iter().enumerate().collect();
    ranked.sort_by(|(_, (_, a)), (_, (_, b))| b.total_cmp(a));
    ranked.truncate(most);
    ranked.sort_by_key(|&(position, _)| position);
    ranked.into_iter().map(|(_, (name, _))| name).collect()
}
