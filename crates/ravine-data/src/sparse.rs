//! Labelled rows that list only their cells that are not zero.

use std::sync::OnceLock;

use crate::{Column, Numbers, Shared, Table};

/// The rows of a LIBSVM file. A cell's column is its index as written, so a file that counts from 1
/// leaves column 0 empty, and files that count from 0 and from 1 never disagree.
#[derive(Clone, Debug)]
pub struct SparseRows {
    /// What messages call the rows: usually their file.
    pub source: String,
    /// Each row's line in that file.
    pub lines: Vec<u32>,
    /// Each row's label, or NaN if it has none.
    pub labels: Vec<f64>,
    /// Row `r` has the cells `starts[r]..starts[r + 1]`.
    pub starts: Vec<usize>,
    /// Each cell's column. They rise within a row.
    pub indices: Shared<u32>,
    /// Each cell's number.
    pub values: Numbers,
    /// One more than the largest index.
    pub columns: usize,
    pub(crate) table: OnceLock<Table>,
}

impl SparseRows {
    /// Rows from memory, which have no labels and no lines. The arguments are the fields.
    pub fn new(
        source: &str,
        (starts, indices, values): (Vec<usize>, impl Into<Shared<u32>>, impl Into<Numbers>),
        columns: usize,
    ) -> Self {
        let (labels, table) = (vec![f64::NAN; starts.len().saturating_sub(1)], OnceLock::new());
        Self {
            source: source.into(),
            lines: vec![],
            labels,
            starts,
            indices: indices.into(),
            values: values.into(),
            columns,
            table,
        }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// A row's cells, each with its column.
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        (self.starts[row]..self.starts[row + 1])
            .map(|at| (self.indices[at] as usize, self.values.get(at)))
    }

    /// The labels, as a table with the one column `label`. Whole numbers are classes.
    #[doc(hidden)]
    pub fn label_table(&self) -> &Table {
        self.table.get_or_init(|| {
            let column = Column::numbers("label", self.labels.clone());
            let mut table =
                Table::new(&self.source, vec![column]).expect("one column makes a table");
            table.holds_classes =
                self.labels.iter().all(|label| label.is_nan() || label.fract() == 0.0);
            table.lines.clone_from(&self.lines);
            table
        })
    }

    /// The file and line of a row, for a message.
    #[doc(hidden)]
    pub fn place(&self, row: usize) -> String {
        match self.lines.get(row) {
            Some(line) => format!("{}, line {line}", self.source),
            None => format!("{}, row {}", self.source, row + 1),
        }
    }
}
