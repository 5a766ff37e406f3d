//! Seeded splits into training and validation rows.

use foldhash::HashSet;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use crate::Column;
use crate::date::sort_by_time;
use crate::levels::{Levels, tally};

/// How to choose the validation rows.
#[derive(Clone, Copy, Debug)]
pub enum Split<'a> {
    /// Uniformly at random.
    Random,
    /// The same share of each class, given the class of every row of the table.
    /// Every class keeps a training row.
    Stratified(&'a [u32]),
    /// The last rows, for data in order of time.
    Last,
    /// The first rows, for data that has the latest first.
    First,
    /// The rows with the latest dates, or the largest numbers, in this column.
    Latest(&'a Column),
    /// Whole groups of rows with the same value in this column. Missing values are one group.
    Group(&'a Column),
    /// As `Random`, or with classes `Stratified`, but copies go with the first of them. It is given
    /// the [first row](crate::Copies::firsts) that each row of the table equals.
    Distinct(&'a [u32], Option<&'a [u32]>),
}

/// Splits rows into training and validation rows, each in file order.
///
/// About `share` of the rows validate: at least one if `share` is positive and `how` allows it,
/// and never all. The result depends only on the arguments, on every platform. Panics if `how`
/// does not cover one of the rows.
///
/// ```
/// use ravine_data::{Split, split};
///
/// assert_eq!(split(&[0, 1, 2, 3], 0.25, Split::Last, 0), (vec![0, 1, 2], vec![3]));
/// ```
pub fn split(rows: &[u32], share: f64, how: Split, seed: u64) -> (Vec<u32>, Vec<u32>) {
    let mut rows = rows.to_vec();
    rows.sort_unstable();
    if share <= 0.0 || share.is_nan() || rows.len() < 2 {
        return (rows, Vec::new());
    }
    let wanted = ((share * rows.len() as f64).round() as usize).clamp(1, rows.len() - 1);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let (mut train, mut valid) = match how {
        Split::Last => cut(rows, wanted),
        Split::First => cut(rows.into_iter().rev().collect(), wanted),
        Split::Latest(column) => {
            sort_by_time(&mut rows, column);
            cut(rows, wanted)
        }
        Split::Random => cut(shuffled(rows, &mut rng), wanted),
        Split::Stratified(classes) => by_class(shuffled(rows, &mut rng), wanted, classes),
        Split::Group(column) => by_group(&rows, wanted, column, &mut rng),
        Split::Distinct(firsts, classes) => {
            let (first, mut seen) = (|row: &u32| firsts[*row as usize], HashSet::default());
            let distinct: Vec<_> =
                rows.iter().copied().filter(|row| seen.insert(first(row))).collect();
            let how = classes.map_or(Split::Random, Split::Stratified);
            let held: HashSet<_> = split(&distinct, share, how, seed).1.iter().map(first).collect();
            rows.into_iter().partition(|row| !held.contains(&first(row)))
        }
    };
    train.sort_unstable();
    valid.sort_unstable();
    (train, valid)
}

/// Divides rows into `count` parts of about one size, unless there are too few rows or groups.
///
/// Each part is [`split`] from the rows that are left, so with [`Split::Last`] they are in order.
///
/// ```
/// use ravine_data::{Split, folds};
///
/// assert_eq!(folds(&[0, 1, 2], 3, Split::Last, 0), Some(vec![vec![0], vec![1], vec![2]]));
/// ```
pub fn folds(rows: &[u32], count: usize, how: Split, seed: u64) -> Option<Vec<Vec<u32>>> {
    let (mut rest, mut parts) = ((count <= rows.len()).then(|| rows.to_vec())?, Vec::new());
    for to_come in (2..=count).rev() {
        let cut = |how| split(&rest, 1.0 / to_come as f64, how, seed);
        let (kept, part) = match (cut(how), how) {
            // Each class is down to the one row that it keeps.
            ((_, none), Split::Stratified(_)) if none.is_empty() => cut(Split::Random),
            ((_, none), Split::Distinct(firsts, _)) if none.is_empty() => {
                cut(Split::Distinct(firsts, None))
            }
            (parts, _) => parts,
        };
        parts.push((!part.is_empty()).then_some(part)?);
        rest = kept;
    }
    parts.push(rest);
    parts.reverse();
    Some(parts)
}

/// Sorts by random keys, since `rand` keeps its generator's stream between versions but not its
/// shuffle.
fn shuffled<T>(items: Vec<T>, rng: &mut impl Rng) -> Vec<T> {
    let mut keyed: Vec<_> = items.into_iter().map(|item| (rng.next_u64(), item)).collect();
    keyed.sort_by_key(|(key, _)| *key);
    keyed.into_iter().map(|(_, item)| item).collect()
}

fn cut(mut rows: Vec<u32>, wanted: usize) -> (Vec<u32>, Vec<u32>) {
    let valid = rows.split_off(rows.len() - wanted);
    (rows, valid)
}

fn by_class(mut rows: Vec<u32>, wanted: usize, classes: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let class = |row: &u32| classes[*row as usize];
    rows.sort_by_key(class);
    let mut members: Vec<_> = rows.chunk_by(|a, b| class(a) == class(b)).collect();
    // Larger classes come later, and make up for rounding and for rows that rare ones keep.
    members.sort_by_key(|members| members.len());
    let share = wanted as f64 / rows.len() as f64;
    let (mut train, mut valid) = (Vec::new(), Vec::new());
    for members in members {
        let due = (share * (train.len() + valid.len() + members.len()) as f64).round() as usize;
        let (held, kept) = members.split_at((due - valid.len()).min(members.len() - 1));
        valid.extend(held);
        train.extend(kept);
    }
    (train, valid)
}

fn by_group(
    rows: &[u32],
    wanted: usize,
    column: &Column,
    rng: &mut impl Rng,
) -> (Vec<u32>, Vec<u32>) {
    let (names, _) = tally(column, rows.iter().map(|&row| (row as usize, 1.0)), Column::value);
    let levels = Levels::from(names.into_iter().map(|(name, _)| name).collect::<Vec<_>>());
    let mut groups = vec![Vec::new(); levels.names().len() + 1];
    for &row in rows {
        groups[levels.find(column.value(row as usize)).map_or(0, |level| level + 1)].push(row);
    }
    groups.retain(|group| !group.is_empty());
    let (mut kept, mut valid) = (Vec::new(), Vec::new());
    for group in shuffled(groups, rng) {
        let held = valid.len() + group.len();
        if held < rows.len() && held.abs_diff(wanted) < valid.len().abs_diff(wanted) {
            valid.extend(group);
        } else {
            kept.push(group);
        }
    }
    if valid.is_empty() && kept.len() > 1 {
        kept.sort_by_key(Vec::len);
        valid = kept.remove(0);
    }
    (kept.concat(), valid)
}
