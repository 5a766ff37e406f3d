//! A named column of cells.

use std::borrow::Cow;

use crate::cells::{Cell, Cells, MAX_ROWS, MAX_SHARED, Packed, Packer};
use crate::number::{Evidence, Mark};
#[cfg(feature = "parquet")]
use crate::single::as_spelt;
use crate::value::in_doubt;
use crate::{Numbers, Order, Value};

/// A named column, of numbers or of text as it was written.
#[derive(Clone, Debug)]
pub struct Column {
    pub(crate) name: String,
    store: Store,
    pub(crate) mark: Mark,
    /// What its cells, and any others of its file that are known, say about that mark.
    pub(crate) evidence: Evidence,
    /// The order of day and month that other parts of its file have shown.
    pub(crate) order: Option<Order>,
    /// Whether its first cell is in a row of units, and so is no label.
    pub(crate) starts_with_unit: bool,
    /// A workbook's dates as the serial numbers that version 0.1 read, and that its models need.
    pub(crate) serials: Option<Box<Column>>,
}

#[derive(Clone, Debug)]
enum Store {
    Numbers(Vec<f64>),
    Strided {
        values: Numbers,
        first: usize,
        step: usize,
        rows: usize,
    },
    Text(Cells),
    /// A file's floats, which mean what they would as text: the `f32` nearest to 0.1 is 0.1.
    #[cfg(feature = "parquet")]
    Singles(Vec<f32>),
    #[cfg(feature = "parquet")]
    Doubles(Vec<f64>),
}

impl Column {
    fn new(name: String, store: Store) -> Self {
        Self {
            name,
            store,
            mark: Mark::Point,
            evidence: Evidence::default(),
            order: None,
            starts_with_unit: false,
            serials: None,
        }
    }

    /// A column of numbers, in which NaN is missing.
    pub fn numbers(name: impl Into<String>, values: Vec<f64>) -> Self {
        Self::new(name.into(), Store::Numbers(values))
    }

    /// A column that shares `rows` of these numbers: every `step`th, from the one at `first`.
    /// Panics if there are too few.
    #[doc(hidden)]
    pub fn strided(
        name: impl Into<String>,
        values: Numbers,
        first: usize,
        step: usize,
        rows: usize,
    ) -> Self {
        assert!(rows == 0 || first + (rows - 1) * step < values.len(), "too few numbers");
        let store = Store::Strided { values, first, step, rows };
        Self::new(name.into(), store)
    }

    /// A column of text, read like a column of a file: it may spell numbers, dates or missing
    /// values.
    pub fn text(
        name: impl Into<String>,
        cells: impl IntoIterator<Item = Option<impl AsRef<str>>>,
    ) -> Self {
        let mut packer = Packer::default();
        for cell in cells {
            packer.push(cell.as_ref().map_or("", AsRef::as_ref));
        }
        Self::packed(name.into(), packer)
    }

    pub(crate) fn packed(name: String, packer: Packer) -> Self {
        Self::new(name, Store::Text(packer.cells))
    }

    #[cfg(feature = "parquet")]
    pub(crate) fn singles(name: String, values: Vec<f32>) -> Self {
        Self::new(name, Store::Singles(values))
    }

    #[cfg(feature = "parquet")]
    pub(crate) fn doubles(name: String, values: Vec<f64>) -> Self {
        Self::new(name, Store::Doubles(values))
    }

    /// Whether it holds a file's floats, which are spelt with a decimal point.
    pub(crate) fn has_floats(&self) -> bool {
        !matches!(self.store, Store::Numbers(_) | Store::Strided { .. } | Store::Text(_))
    }

    /// The column's name; without a header, its number from 1.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of cells.
    pub fn rows(&self) -> usize {
        match &self.store {
            Store::Numbers(values) => values.len(),
            Store::Strided { rows, .. } => *rows,
            Store::Text(cells) => cells.codes.len(),
            #[cfg(feature = "parquet")]
            Store::Singles(values) => values.len(),
            #[cfg(feature = "parquet")]
            Store::Doubles(values) => values.len(),
        }
    }

    /// A cell as it was spelled. Among hundreds of distinct numbers with exponents, it is
    /// the shortest spelling of the same number. Panics if there is no such row.
    pub fn cell(&self, row: usize) -> Cow<'_, str> {
        match self.get(row) {
            Cell::Float(x) if self.has_floats() && !x.is_nan() => format!("{x:?}").into(),
            cell => cell.spelling(),
        }
    }

    #[inline]
    fn get(&self, row: usize) -> Cell<'_> {
        match &self.store {
            Store::Numbers(values) => Cell::Float(values[row]),
            Store::Strided { values, first, step, .. } => {
                Cell::Float(values.get(first + row * step))
            }
            Store::Text(cells) => cells.get(row),
            #[cfg(feature = "parquet")]
            Store::Singles(values) => Cell::Float(as_spelt(values[row])),
            #[cfg(feature = "parquet")]
            Store::Doubles(values) => Cell::Float(values[row]),
        }
    }

    /// A cell, tidied, with a decimal comma already read.
    #[inline]
    pub(crate) fn value(&self, row: usize) -> Value<'_> {
        let cell = self.get(row);
        match cell.value() {
            value if self.mark != Mark::Comma => value,
            Value::Number(x) if cell.may_be_grouped() => Value::Number((1000.0 * x).round()),
            Value::Text(text) if text.contains(',') => {
                self.mark.read(text).map_or(Value::Text(text), Value::Number)
            }
            value => value,
        }
    }

    /// The same, but a word that marks a missing value, such as `NA`, stands for itself.
    pub(crate) fn literal(&self, row: usize) -> Value<'_> {
        match (self.value(row), self.get(row)) {
            (Value::Missing, Cell::Word(word)) if !word.trim().is_empty() => {
                Value::Text(word.trim())
            }
            (value, _) => value,
        }
    }

    /// Its cells that are plainly finite numbers, as most are, and so need no more reading.
    #[inline(always)]
    pub(crate) fn plain(&self) -> Plain<'_> {
        match &self.store {
            Store::Numbers(values) => Plain::Numbers(values),
            Store::Strided { values, first, step, .. } => Plain::Strided(values, *first, *step),
            Store::Text(cells) => Plain::Text(cells.numbers(), self.mark != Mark::Point),
            #[cfg(feature = "parquet")]
            Store::Singles(values) => Plain::Singles(values),
            #[cfg(feature = "parquet")]
            Store::Doubles(values) => Plain::Numbers(values),
        }
    }

    /// A cell where a number belongs; text that is no number is the error.
    #[inline]
    pub(crate) fn number(&self, row: usize) -> Result<Option<f64>, &str> {
        self.plain().get(row).map_or_else(|| self.value(row).number(self.mark), |x| Ok(Some(x)))
    }

    /// Like [`Column::number`] for numbers that may end in `unit`, but refuses what is infinite or
    /// in doubt too, with a cause that ends in `fix`.
    #[inline]
    pub(crate) fn finite(
        &self,
        row: usize,
        unit: &str,
        fix: impl Fn() -> String,
    ) -> Result<Option<f64>, String> {
        if self.mark == Mark::Unknown && self.get(row).may_be_grouped() {
            return Err(in_doubt(&self.cell(row)));
        }
        self.value(row).finite(self.mark, unit, fix)
    }

    /// The rows whose cell is not spelt like an earlier one. Some that are may be among them.
    #[doc(hidden)]
    pub fn first_rows(&self) -> impl Iterator<Item = usize> {
        let mut seen = foldhash::HashSet::default();
        (0..self.rows()).filter(move |&row| seen.insert(self.key(row)))
    }

    /// A number that two rows share only if their cells are spelt alike.
    #[inline]
    pub(crate) fn key(&self, row: usize) -> u64 {
        match &self.store {
            Store::Numbers(values) => values[row].to_bits(),
            Store::Strided { values, first, step, .. } => values.get(first + row * step).to_bits(),
            Store::Text(cells) => cells.codes[row].into(),
            #[cfg(feature = "parquet")]
            Store::Singles(values) => f64::from(values[row]).to_bits(),
            #[cfg(feature = "parquet")]
            Store::Doubles(values) => values[row].to_bits(),
        }
    }

    /// The cells that came as text and were packed as numbers, in order.
    pub(crate) fn written(&self) -> impl Iterator<Item = Cell<'_>> {
        self.cells().into_iter().flat_map(Cells::written)
    }

    /// The cells that may not be plain numbers. One that recurs is usually here once.
    pub(crate) fn words(&self) -> impl Iterator<Item = &str> {
        self.cells().into_iter().flat_map(Cells::words)
    }

    fn cells(&self) -> Option<&Cells> {
        if let Store::Text(cells) = &self.store { Some(cells) } else { None }
    }

    pub(crate) fn is_blank(&self) -> bool {
        (0..self.rows()).all(|row| self.cell(row).is_empty())
    }

    /// Keeps the first rows of a column of text.
    #[cfg(feature = "read")]
    pub(crate) fn truncate(&mut self, rows: usize) {
        if let Store::Text(cells) = &mut self.store {
            cells.codes.truncate(rows);
        }
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.rows() > MAX_ROWS || matches!(&self.store, Store::Text(cells) if cells.overflows())
    }
}

/// The plain numbers of a column, in a form that stays in registers.
#[derive(Clone, Copy)]
pub(crate) enum Plain<'a> {
    Numbers(&'a [f64]),
    /// With its first place and its step.
    Strided(&'a Numbers, usize, usize),
    /// With whether a point may group thousands.
    Text(Packed<'a>, bool),
    #[cfg(feature = "parquet")]
    Singles(&'a [f32]),
}

impl Plain<'_> {
    #[inline(always)]
    pub(crate) fn get(self, row: usize) -> Option<f64> {
        match self {
            Self::Numbers(values) => Some(values[row]).filter(|x| x.is_finite()),
            Self::Strided(values, first, step) => {
                Some(values.get(first + row * step)).filter(|x| x.is_finite())
            }
            Self::Text(numbers, in_doubt) => numbers.get(row, in_doubt),
            #[cfg(feature = "parquet")]
            Self::Singles(values) => Some(as_spelt(values[row])).filter(|x| x.is_finite()),
        }
    }
}

/// What a function gave for the latest cells of one column, so that a recurring cell is read once.
pub(crate) struct Memo<T>(Vec<Option<(u64, T)>>);

impl<T: Copy> Memo<T> {
    pub(crate) fn new(column: &Column) -> Self {
        // Words are numbered in turn, so with a slot for each they never meet.
        let words = column.cells().map_or(0, |cells| cells.words().len());
        Self(vec![None; (column.rows() / 8).min(words.clamp(256, MAX_SHARED)).next_power_of_two()])
    }

    #[inline(always)]
    pub(crate) fn get<E>(
        &mut self,
        column: &Column,
        row: usize,
        read: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let (key, mask) = (column.key(row), self.0.len() - 1);
        // A small whole `f64` differs from the next in its high bits.
        match &mut self.0[(key ^ key >> 44) as usize & mask] {
            Some((known, result)) if *known == key => Ok(*result),
            slot => Ok(slot.insert((key, read()?)).1),
        }
    }
}
