//! Finding inputs that give the target away.

use std::hash::Hash;

use foldhash::HashMap;

use crate::error::quoted;
use crate::{Column, Table, Value};

/// The most rows that are looked at, and the fewest that prove anything.
const SAMPLE: usize = 2000;
const FEWEST: usize = 30;
/// The most columns in one sum.
const MAX_TERMS: usize = 12;
/// The share of the target's variance that rounding may leave unexplained.
const ROUNDING: f64 = 1e-7;

/// Columns that reproduce a target, and so cannot be known when it is not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Leak {
    /// Their names.
    pub columns: Vec<String>,
    /// How they do so, as a sentence for the user.
    pub evidence: String,
}

/// Looks among the `inputs` of a table for columns that reproduce `target` in these rows: a column
/// that tells the class, or for numbers a multiple of one column or a sum of several.
///
/// If it takes every input, that is the relation to be learnt, and no leak.
pub fn find_leak(
    table: &Table,
    inputs: &[&str],
    target: &Column,
    are_classes: bool,
    rows: &[u32],
) -> Option<Leak> {
    let step = rows.len().div_ceil(SAMPLE).max(1);
    let rows: Vec<_> = rows.iter().step_by(step).map(|&row| row as usize).collect();
    if rows.len() < FEWEST {
        return None;
    }
    let columns: Vec<_> = inputs.iter().filter_map(|name| table.column(name).ok()).collect();
    let (name, count) = (quoted(target.name()), rows.len());
    let (found, claim): (Vec<_>, _) = if are_classes {
        let found = columns.iter().copied().filter(|column| {
            tells_class(target, &rows, |row| column.value(row).spelling())
                || tells_class(target, &rows, |row| column.value(row) == Value::Missing)
                || sorts_classes(column, target, &rows)
        });
        let found: Vec<_> = found.collect();
        let names: Vec<_> = found.iter().map(|column| quoted(column.name())).collect();
        (found, format!("the value of {} tells the class of {name}", names.join(" or ")))
    } else {
        let terms = linear_terms(&columns, target, &rows)?;
        let claim = format!("{name} follows exactly from {}", formula(&terms)?);
        (terms.into_iter().map(|(column, _)| column).collect(), claim)
    };
    (1..columns.len()).contains(&found.len()).then(|| Leak {
        columns: found.iter().map(|column| column.name().into()).collect(),
        evidence: format!("{claim}, in each of the {count} training rows that were checked"),
    })
}

/// Whether each of a column's few values goes with one class, too often for that to be chance.
fn tells_class<V: Hash + Eq>(target: &Column, rows: &[usize], value: impl Fn(usize) -> V) -> bool {
    let (mut classes, mut confirmed) = (HashMap::default(), HashMap::<_, usize>::default());
    for &row in rows {
        let class = target.value(row).spelling();
        match classes.insert(value(row), class.clone()) {
            Some(earlier) if earlier == class => *confirmed.entry(class).or_default() += 1,
            None if 10 * classes.len() <= rows.len() => {}
            _ => return false,
        }
    }
    let commonest = confirmed.values().max().copied().unwrap_or(0);
    confirmed.values().sum::<usize>() - commonest >= 10
}

/// Whether each class has a range of a column's numbers to itself.
fn sorts_classes(column: &Column, target: &Column, rows: &[usize]) -> bool {
    let mut ranges = HashMap::<_, (f64, f64, usize)>::default();
    for &row in rows {
        let Ok(Some(x)) = column.number(row) else { return false };
        let (low, high, count) = ranges.entry(target.value(row).spelling()).or_insert((x, x, 0));
        (*low, *high, *count) = (low.min(x), high.max(x), *count + 1);
    }
    let mut ranges: Vec<_> = ranges.into_values().collect();
    ranges.sort_by(|a, b| a.0.total_cmp(&b.0));
    // In fewer rows, a good measurement can do that too.
    ranges.iter().filter(|range| range.2 >= 2 * FEWEST).count() >= 2
        && ranges.windows(2).all(|pair| pair[0].1 < pair[1].0)
}

/// The columns and factors of which the target is a linear function, if a few will do.
///
/// It is orthogonal least squares (Chen, Billings and Luo, 1989): take the column that explains
/// most of what is left, and make the others orthogonal to it.
fn linear_terms<'a>(
    columns: &[&'a Column],
    target: &Column,
    rows: &[usize],
) -> Option<Vec<(&'a Column, f64)>> {
    let mut left = Residual::of(target, rows)?;
    let candidates = columns.iter().filter_map(|&it| Some((it, Residual::of(it, rows)?)));
    let (mut candidates, mut taken): (Vec<_>, Vec<_>) = (candidates.collect(), Vec::new());
    while !left.is_spent() {
        candidates.retain(|(_, residual)| !residual.is_spent());
        let gains =
            candidates.iter().map(|(_, it)| dot(&it.values, &left.values).powi(2) / it.size);
        let (best, gain) = gains.enumerate().max_by(|a, b| a.1.total_cmp(&b.1))?;
        // One term of a short sum explains a good part of it.
        if taken.len() == MAX_TERMS || gain < left.size / (2 * MAX_TERMS) as f64 {
            return None;
        }
        let (column, mut basis) = candidates.swap_remove(best);
        basis.factors[taken.len()] = -1.0;
        taken.push(column);
        candidates.iter_mut().for_each(|(_, residual)| residual.remove(&basis));
        left.remove(&basis);
    }
    // A column that was only a stepping stone ends with next to no part in the sum.
    let matters = |&(column, factor): &(&Column, f64)| {
        let size = Residual::of(column, rows).map_or(0.0, |residual| residual.size);
        factor * factor * size > ROUNDING * left.first_size
    };
    let mut terms: Vec<_> = taken.into_iter().zip(left.factors).filter(matters).collect();
    terms.sort_by_key(|term| columns.iter().position(|&column| std::ptr::eq(column, term.0)));
    Some(terms)
}

/// One column at any scale, or a plain sum. Other linear relations are what models are for.
fn formula(terms: &[(&Column, f64)]) -> Option<String> {
    let mut text = quoted(terms.first()?.0.name());
    if terms.len() > 1 && terms.iter().any(|(_, factor)| (factor.abs() - 1.0).abs() > 1e-2) {
        return None;
    }
    if terms.len() > 1 && terms[0].1 < 0.0 {
        text.insert(0, '-');
    }
    for (column, factor) in &terms[1..] {
        text += &format!(" {} {}", if *factor < 0.0 { '-' } else { '+' }, quoted(column.name()));
    }
    Some(text)
}

/// A centred column, less `factors` times the columns taken so far.
struct Residual {
    values: Vec<f64>,
    factors: [f64; MAX_TERMS],
    /// The sum of squares, now and at first.
    size: f64,
    first_size: f64,
}

impl Residual {
    /// A missing cell counts as 0, as it does in a spreadsheet's sums.
    fn of(column: &Column, rows: &[usize]) -> Option<Self> {
        let number = |&row: &usize| match column.value(row) {
            Value::Missing => Some(0.0),
            _ => column.number(row).ok().map(|number| number.unwrap_or(0.0)),
        };
        let mut values: Vec<f64> = rows.iter().map(number).collect::<Option<_>>()?;
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        values.iter_mut().for_each(|x| *x -= mean);
        let size = dot(&values, &values);
        size.is_normal().then_some(Self { values, factors: [0.0; _], size, first_size: size })
    }

    fn is_spent(&self) -> bool {
        self.size <= ROUNDING * self.first_size
    }

    fn remove(&mut self, basis: &Self) {
        let share = dot(&self.values, &basis.values) / basis.size;
        self.values.iter_mut().zip(&basis.values).for_each(|(x, b)| *x -= share * b);
        self.factors.iter_mut().zip(basis.factors).for_each(|(factor, b)| *factor -= share * b);
        self.size = dot(&self.values, &self.values);
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
