//! Rows of a table that are copies of each other.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::{Column, Table, Value};

/// A column's values are counted up to here.
const MANY_VALUES: usize = 256;

/// Which rows agree in all of some columns, apart from any that only numbers or names them.
#[derive(Clone, Debug)]
pub struct Copies {
    /// For each row, the first that it equals.
    pub firsts: Vec<u32>,
    /// How many different rows the columns' values could make, at least.
    pub possible: f64,
}

impl Copies {
    /// Compares the table's columns, `except` some.
    pub fn find(table: &Table, except: &[String]) -> Self {
        let except: Vec<_> = except.iter().flat_map(|name| table.position(name)).collect();
        let (mut hashes, mut possible) = (vec![0; table.rows()], 1.0);
        for (position, column) in table.columns().iter().enumerate() {
            if !except.contains(&position) && !only_names_rows(column) {
                let mut seen = HashSet::default();
                for (hash, cell) in hashes.iter_mut().zip(cells(column)) {
                    *hash = FixedState::default().hash_one((*hash, cell));
                    if seen.len() < MANY_VALUES {
                        seen.insert(cell);
                    }
                }
                possible *= seen.len() as f64;
            }
        }
        let mut firsts = HashMap::with_capacity_and_hasher(hashes.len(), Default::default());
        let first = |(hash, row)| *firsts.entry(hash).or_insert(row);
        Self { firsts: hashes.into_iter().zip(0..).map(first).collect(), possible }
    }
}

/// A number for each cell, which equal cells share.
fn cells(column: &Column) -> impl Iterator<Item = u64> {
    let plain = column.plain();
    (0..column.rows()).map(move |row| {
        match plain.get(row).map_or_else(|| column.value(row), Value::Number) {
            Value::Number(x) => x.to_bits(),
            Value::Text(text) => FixedState::default().hash_one(text),
            Value::Missing => f64::NAN.to_bits(),
        }
    })
}

/// Whether no value repeats, and none is a fraction, as measurements are.
fn only_names_rows(column: &Column) -> bool {
    let is_fraction = |row| matches!(column.value(row), Value::Number(x) if x.fract() != 0.0);
    let mut seen = HashSet::default();
    cells(column).enumerate().all(|(row, cell)| !is_fraction(row) && seen.insert(cell))
}
