//! Columns of equal length, with what messages need to point into their file.

use std::collections::HashMap;

use crate::error::quoted;
use crate::names::{loose, unknown};
use crate::number::{Evidence, Mark, choose_marks};
use crate::{Column, Error, Result, parallel};

/// Named columns of equal length, from a file or from memory.
#[derive(Clone, Debug)]
pub struct Table {
    source: String,
    pub(crate) columns: Vec<Column>,
    /// The columns' positions, under their names without case or spaces.
    positions: HashMap<String, Vec<usize>>,
    has_header: bool,
    /// The line on which each row starts; empty unless the table came from text.
    pub(crate) lines: Vec<u32>,
    /// What those count: lines, unless the rows are some of another format's.
    unit: &'static str,
    /// Each row's position in its file, if the table has only some of them.
    pub(crate) places: Vec<u32>,
    separator: Option<u8>,
    /// Whether the format itself says that these numbers are classes.
    pub(crate) holds_classes: bool,
    /// The decimal mark that its cells or separator show.
    pub(crate) mark: Option<Mark>,
    /// What the user should know of how it was read.
    pub(crate) notes: Vec<String>,
}

impl Table {
    /// A table of columns with distinct names and equal lengths. Messages call it `source`.
    pub fn new(source: &str, columns: Vec<Column>) -> Result<Self> {
        Self::separated(source, columns, None)
    }

    /// Like [`Table::new`], for columns of a file whose separator hints at its decimal mark.
    pub(crate) fn separated(
        source: &str,
        mut columns: Vec<Column>,
        separator: Option<u8>,
    ) -> Result<Self> {
        let rows = columns.first().ok_or_else(|| Error::new(source, "it has no columns"))?.rows();
        let mut seen = HashMap::new();
        for (number, column) in (1..).zip(&columns) {
            let name = quoted(column.name());
            let cause = if let Some(first) = seen.insert(column.name(), number) {
                format!("columns {first} and {number} are both called {name}")
            } else if column.rows() != rows {
                format!("column {name} has {} rows, but the first has {rows}", column.rows())
            } else if column.is_too_large() {
                format!("column {name} is over the limit of 2^28 rows or 4 GiB")
            } else {
                continue;
            };
            return Err(Error::new(source, cause));
        }
        let threads = parallel::threads_for(columns.len() * rows);
        parallel::map(threads, columns.iter_mut(), |column| column.evidence = Evidence::of(column));
        Ok(Self {
            separator,
            places: Vec::new(),
            mark: choose_marks(&mut columns, separator),
            notes: Vec::new(),
            source: source.into(),
            positions: index(&columns),
            columns,
            has_header: true,
            lines: Vec::new(),
            unit: "line",
            holds_classes: false,
        })
    }

    /// Numbers the columns from 1, as in a file without a header, so that they match by position.
    pub fn without_header(mut self) -> Self {
        self.rename((1usize..).map(|number| number.to_string()));
        self.has_header = false;
        self
    }

    /// One column of all the cells, row after row.
    #[doc(hidden)]
    pub fn stacked(&self, name: &str) -> Result<Self> {
        let row = |row| self.columns.iter().map(move |column| Some(column.cell(row)));
        let cells = (0..self.rows()).flat_map(row);
        Self::new(&self.source, vec![Column::text(name, cells)])
    }

    /// What messages call the table: usually its file.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The number of rows, not counting a header.
    pub fn rows(&self) -> usize {
        self.columns[0].rows()
    }

    /// Whether it has only some rows of a file that is read in blocks.
    #[doc(hidden)]
    pub fn is_sample(&self) -> bool {
        !self.places.is_empty()
    }

    /// Whether the columns have names of their own.
    pub fn has_header(&self) -> bool {
        self.has_header
    }

    /// The columns, in their original order. There is at least one.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Finds a column by its exact name, by its name without case, spaces and underscores if
    /// that is unique, or by its number from 1.
    pub fn column(&self, name: &str) -> Result<&Column> {
        self.position(name).map(|position| &self.columns[position])
    }

    /// Where a row is, as messages put it: `penguins.csv, line 7`.
    pub fn place(&self, row: usize) -> String {
        match self.lines.get(row) {
            Some(line) => format!("{}, {} {line}", self.source, self.unit),
            None => format!("{}, row {}", self.source, row + 1),
        }
    }

    /// Whether its rows are lines of text.
    pub(crate) fn is_text(&self) -> bool {
        !self.lines.is_empty() && self.unit == "line"
    }

    /// Settles the decimal marks again, once the columns have more evidence.
    pub(crate) fn choose_marks(&mut self) {
        self.mark = choose_marks(&mut self.columns, self.separator);
    }

    /// Gives each row its number in a file that has others too.
    #[cfg(feature = "read")]
    pub(crate) fn number_rows(&mut self, numbers: Vec<u32>) {
        (self.lines, self.unit) = (numbers, "row");
    }

    pub(crate) fn position(&self, name: &str) -> Result<usize> {
        self.position_by_name(name).or_else(|error| match name.parse::<usize>() {
            Ok(number) if (1..=self.columns.len()).contains(&number) => Ok(number - 1),
            _ => Err(error),
        })
    }

    pub(crate) fn position_by_name(&self, name: &str) -> Result<usize> {
        let alike = self.positions.get(&loose(name).collect::<String>()).map_or(&[][..], |p| p);
        if let Some(&exact) = alike.iter().find(|&&i| self.columns[i].name == name) {
            return Ok(exact);
        }
        let cause = match *alike {
            [only] => return Ok(only),
            [a, b, ..] => {
                let [a, b] = [a, b].map(|i| quoted(self.columns[i].name()));
                format!("column {} could be {a} or {b}", quoted(name))
            }
            [] if self.has_header => unknown("column", name, self.columns.iter().map(Column::name)),
            [] => format!(
                "there is no column {}; no header was found, so columns go by number, 1 to {}",
                quoted(name),
                self.columns.len()
            ),
        };
        Err(Error::new(&self.source, cause))
    }

    /// Gives a decimal mark to a table that shows none.
    pub(crate) fn assume_mark(&mut self, mark: Mark) {
        if self.mark.is_none() {
            self.columns.iter_mut().for_each(|column| column.mark = mark);
        }
    }

    pub(crate) fn rename(&mut self, names: impl IntoIterator<Item = String>) {
        self.columns.iter_mut().zip(names).for_each(|(column, name)| column.name = name);
        self.positions = index(&self.columns);
        self.has_header = true;
    }

    pub(crate) fn cell_error(&self, column: &Column, row: usize, cause: String) -> Error {
        Error::new(format!("{}, column {}", self.place(row), quoted(column.name())), cause)
    }

    pub(crate) fn column_error(&self, column: &Column, cause: impl ToString) -> Error {
        Error::new(format!("{}, column {}", self.source, quoted(column.name())), cause)
    }
}

fn index(columns: &[Column]) -> HashMap<String, Vec<usize>> {
    let mut positions = HashMap::<_, Vec<_>>::new();
    for (position, column) in columns.iter().enumerate() {
        positions.entry(loose(column.name()).collect()).or_default().push(position);
    }
    positions
}
