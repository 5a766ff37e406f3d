//! What the one pass through a large file notes of it, so that its sample misses little.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::coding::target_names;
use crate::data::{
    Column, Habits, Labelled, MAX_CLASSES, Source, Table, Target, Task, labelled_rows,
};
use crate::{Data, Result, Settings};

/// A column with more words than this has no end of them.
const MOST_WORDS: usize = 256;

pub(super) struct Survey {
    settings: Settings,
    /// Where each value of the targets first occurs, by its column and its cell.
    classes: HashMap<(usize, String), First>,
    /// How many labels there have been, of which a row may have one for each step.
    labels: usize,
    /// Whether some row has no target.
    pub has_gaps: bool,
    columns: Vec<Values>,
    pub habits: Habits,
}

/// A label's position among all, and as version 0.1 counted it: as if each in its part were a row.
#[derive(Clone, Copy)]
pub(super) struct First {
    pub label: usize,
    pub at_first: usize,
}

/// The rows in which a column's values first occur.
#[derive(Default)]
struct Values {
    /// With the hashes of the cells. Of numbers, or of endless words, only two are kept.
    first: Vec<(u64, usize)>,
    has_words: bool,
    is_closed: bool,
}

impl Survey {
    pub fn new(settings: &Settings) -> Self {
        let (classes, columns, habits) = Default::default();
        Self { settings: settings.clone(), classes, labels: 0, has_gaps: false, columns, habits }
    }

    /// Looks at a part of the file or of its labels, which has so many rows `before` it.
    pub fn look(&mut self, part: &Labelled, before: usize) -> Result<()> {
        match (&part.labels, &part.inputs) {
            (Some(labels), _) => self.look_at_targets(labels, true, before),
            (None, Source::Table(table)) => {
                self.habits.learn(table);
                self.columns.resize_with(table.columns().len(), Values::default);
                let columns = self.columns.iter_mut().zip(table.columns());
                columns.for_each(|(values, column)| values.look(column, before));
                if self.settings.labels.is_some() {
                    return Ok(());
                }
                // A misspelt name is better told now than after hours of reading.
                for name in self.settings.drop.iter().chain(&self.settings.weight) {
                    table.column(name)?;
                }
                self.look_at_targets(table, false, before)
            }
            _ => Ok(()),
        }
    }

    fn look_at_targets(&mut self, table: &Table, is_apart: bool, before: usize) -> Result<()> {
        let names = target_names(table, is_apart, &self.settings.target, None)?;
        self.has_gaps =
            self.has_gaps || !labelled_rows(table, &names).is_ok_and(|it| it.len() == table.rows());
        for (number, name) in names.iter().enumerate() {
            if self.task() == Some(Task::Regress) || self.classes.len() > MAX_CLASSES {
                break;
            }
            let column = table.column(name)?;
            for row in column.first_rows() {
                let first = First { label: self.labels + row, at_first: before + row };
                self.classes.entry((number, column.cell(row).into())).or_insert(first);
            }
        }
        self.labels += table.rows();
        Ok(())
    }

    fn task(&self) -> Option<Task> {
        let Settings { task, loss, .. } = &self.settings;
        task.as_deref().copied().or(loss.as_ref().map(|loss| loss.task()))
    }

    /// The targets in some of the data.
    fn targets<'a>(&self, some: &'a Data) -> Result<(&'a Table, Vec<String>)> {
        let table = some.label_table()?;
        Ok((table, target_names(table, some.labels.is_some(), &self.settings.target, None)?))
    }

    /// Where each class first occurs, and nothing if some of the data shows that there are none.
    pub fn classes(&self, some: &Data) -> Result<Vec<First>> {
        let (table, names) = self.targets(some)?;
        let classifies = Target::task_of(table, &names, self.task())? == Task::Classify;
        Ok(self.classes.values().copied().filter(|_| classifies).collect())
    }

    /// A row for each class that a sample lacks, of a file that has so many `rows`.
    pub fn lacking_classes(&self, sample: &Data, rows: usize) -> Result<Vec<usize>> {
        let ((table, names), mut lacking) = (self.targets(sample)?, self.classes.clone());
        for (number, name) in names.iter().enumerate() {
            let column = table.column(name)?;
            column
                .first_rows()
                .for_each(|row| _ = lacking.remove(&(number, column.cell(row).into())));
        }
        Ok(lacking.into_values().map(|first| first.label / (self.labels / rows)).collect())
    }

    /// A row for each word that a sample lacks, and for a column that it would take for constant.
    /// Those of the columns that lack the fewest come first.
    pub fn lacking_values(&self, sample: &Table) -> impl Iterator<Item = usize> + use<> {
        let columns = self.columns.iter().zip(sample.columns());
        let mut lacking: Vec<_> = columns.map(|(values, column)| values.lacking(column)).collect();
        lacking.sort_by_key(Vec::len);
        lacking.into_iter().flatten()
    }
}

impl Values {
    fn look(&mut self, column: &Column, before: usize) {
        let mut rows = column.first_rows();
        while !self.is_closed
            && let Some(row) = rows.next()
        {
            let cell = column.cell(row);
            let key = hash(&cell);
            if self.first.iter().all(|first| first.0 != key) {
                self.first.push((key, before + row));
                self.has_words |= !cell.is_empty() && cell.parse::<f64>().is_err();
                self.is_closed = self.first.len() > if self.has_words { MOST_WORDS } else { 1 };
            }
        }
        self.first.truncate(if self.is_closed { 2 } else { MOST_WORDS });
    }

    fn lacking(&self, sample: &Column) -> Vec<usize> {
        if self.is_closed && sample.first_rows().nth(1).is_some() {
            return Vec::new();
        }
        let known: Vec<_> = sample.first_rows().map(|row| hash(&sample.cell(row))).collect();
        self.first.iter().filter(|first| !known.contains(&first.0)).map(|first| first.1).collect()
    }
}

fn hash(cell: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    cell.hash(&mut hasher);
    hasher.finish()
}
