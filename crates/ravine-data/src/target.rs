//! What a model predicts, and the weights of rows.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::column::Memo;
use crate::encoder::feature::kind_option;
use crate::error::quoted;
use crate::levels::{Levels, are_distinct, tally};
use crate::moments::{WeightedRows, can_standardise, mean_and_deviation, standardised};
use crate::names::unknown;
use crate::typing::{Content, FEW_VALUES, any_unit, are_identifiers, content, numbers_in, truth};
use crate::{Column, Error, Result, Table, Value};

/// The most classes of one target.
pub const MAX_CLASSES: usize = 10_000;

/// The kind of prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Task {
    /// One of several classes, or several labels that each apply or not.
    Classify,
    /// One or more numbers.
    Regress,
}

/// The columns to predict, and how they turn into numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Target {
    /// One column of classes.
    Classes {
        /// The column.
        name: String,
        /// Its values, sorted; numbers by value.
        classes: Vec<String>,
    },
    /// Several columns with two values each.
    Labels {
        /// The columns.
        names: Vec<String>,
        /// For each column, the values encoded as 0 and 1.
        classes: Vec<[String; 2]>,
    },
    /// Columns of numbers, each encoded as `(x - centre) / scale`.
    Numbers {
        /// The columns.
        names: Vec<String>,
        /// For each column, its training mean, or 0 if it is not standardised.
        centre: Vec<f64>,
        /// For each column, its training standard deviation, or 1.
        scale: Vec<f64>,
    },
}

/// The encoded targets of every row of a table. Unlabelled cells hold 0.
#[derive(Clone, Debug, PartialEq)]
pub enum Targets {
    /// Each row's position in [`Target::Classes`].
    Classes(Vec<u32>),
    /// Row-major values: standardised numbers, or labels as 0 and 1.
    Values(Vec<f64>),
}

/// The rows of a table whose class training did not have. They are encoded as 0.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Strangers {
    /// Those rows.
    pub rows: BTreeSet<u32>,
    /// What to say about the first.
    pub first: Option<Error>,
}

impl Target {
    /// `task` if it is given, or else the task that these columns suggest.
    ///
    /// One column classifies if it holds text, IDX labels or whole numbers with at most 20 values.
    /// Several classify if each has two values.
    #[doc(hidden)]
    pub fn task_of(table: &Table, names: &[String], task: Option<Task>) -> Result<Task> {
        let columns = find_all(table, names)?;
        let few = if columns.len() == 1 { FEW_VALUES } else { 2 };
        let classifies = |column: &&Column| {
            let whole = || numbers_in(column, 0..table.rows()).all(|x| x.fract() == 0.0);
            // A stray word is left to regression, which reports it.
            let clean = || (0..table.rows()).all(|row| column.number(row).is_ok());
            let has_few = |few| levels_of(column).len() <= few;
            match content(column, 0..table.rows()) {
                Content::Text => unit(column).is_empty() || has_few(FEW_VALUES),
                Content::Mixed => has_few(FEW_VALUES),
                Content::Numbers => table.holds_classes || (whole() && clean() && has_few(few)),
            }
        };
        if let Some(task) = task {
            return Ok(task);
        } else if !columns.iter().all(classifies) {
            return Ok(Task::Regress);
        }
        for column in columns.into_iter().filter(|_| !table.holds_classes) {
            let (classes, rows) = (levels_of(column).len(), table.rows());
            if (FEW_VALUES + 1..=MAX_CLASSES).contains(&classes) && are_identifiers(classes, rows) {
                let cause = format!(
                    "it is not numbers, and with {classes} values in {rows} rows it is hardly \
                     classes; write it as plain numbers, or train with --task classify"
                );
                return Err(table.column_error(column, cause));
            }
        }
        Ok(Task::Classify)
    }

    /// Fits a target. Classes come from the whole table, so that none is unknown in validation;
    /// statistics come from `rows` alone. `weights` has an entry for each row of the table.
    #[doc(hidden)]
    pub fn fit(
        table: &Table,
        names: &[String],
        task: Option<Task>,
        rows: &[u32],
        standardise: bool,
        weights: Option<&[f64]>,
    ) -> Result<Self> {
        let task = Self::task_of(table, names, task)?;
        let columns = find_all(table, names)?;
        let names: Vec<_> = columns.iter().map(|column| column.name.clone()).collect();
        if !are_distinct(&names) {
            return Err(Error::new(table.source(), "a column is named twice as a target"));
        }
        let rows = WeightedRows::new(table, rows, weights)?;
        match (task, &columns[..]) {
            (Task::Classify, [only]) => Ok(Self::Classes {
                name: only.name.clone(),
                classes: classes_of(table, only, levels_of(only))?,
            }),
            (Task::Classify, _) => {
                let classes = columns.iter().map(|column| {
                    classes_of(table, column, levels_of(column))?.try_into().map_err(
                        |all: Vec<_>| {
                            let rule = "each of several targets to classify must have two";
                            table.column_error(
                                column,
                                format!("it has {} values; {rule}", all.len()),
                            )
                        },
                    )
                });
                Ok(Self::Labels { names, classes: classes.collect::<Result<_>>()? })
            }
            (Task::Regress, _) => {
                let (centre, scale) = columns
                    .iter()
                    .map(|column| moments_of(table, column, &rows))
                    .map(|moments| moments.map(|m| if standardise { m } else { (0.0, 1.0) }))
                    .collect::<Result<_>>()?;
                Ok(Self::Numbers { names, centre, scale })
            }
        }
    }

    /// The classes of a column in which every cell that is not empty is one, even `NA` or `?`.
    #[doc(hidden)]
    pub fn literal(table: &Table, name: &str) -> Result<Self> {
        let column = table.column(name)?;
        let (levels, _) = tally(column, (0..column.rows()).map(|row| (row, 1.0)), Column::literal);
        let levels = levels.into_iter().map(|(name, _)| name).collect();
        Ok(Self::Classes { name: column.name.clone(), classes: classes_of(table, column, levels)? })
    }

    /// Like [`labelled_rows`], but a class counts even if it is spelt like a missing value.
    #[doc(hidden)]
    pub fn labelled_rows(&self, table: &Table) -> Result<Vec<u32>> {
        let classes = if let Self::Classes { classes, .. } = self { &classes[..] } else { &[] };
        rows_with_labels(table, self.names(), classes)
    }

    /// What to tell of a word such as `NA` that leaves rows without a class, if a column has one.
    #[doc(hidden)]
    pub fn doubt(table: &Table, name: &str) -> Option<String> {
        doubt(table.column(name).ok()?)
    }

    /// The names of the columns.
    pub fn names(&self) -> &[String] {
        match self {
            Self::Classes { name, .. } => std::slice::from_ref(name),
            Self::Labels { names, .. } | Self::Numbers { names, .. } => names,
        }
    }

    /// The task that this target sets.
    pub fn task(&self) -> Task {
        if matches!(self, Self::Numbers { .. }) { Task::Regress } else { Task::Classify }
    }

    /// Encodes every row. Columns match by name, so pass a table that may lack a header through
    /// [`Encoder::align`](crate::Encoder::align) first.
    #[doc(hidden)]
    pub fn encode(&self, table: &Table) -> Result<Targets> {
        let (targets, strangers) = self.encode_known(table)?;
        strangers.first.map_or(Ok(targets), Err)
    }

    /// Like [`encode`](Self::encode), but a class that training did not have is no error.
    #[doc(hidden)]
    pub fn encode_known(&self, table: &Table) -> Result<(Targets, Strangers)> {
        self.validate()?;
        let mut strangers = Strangers::default();
        let width = self.names().len();
        let mut values = vec![0.0; table.rows() * width];
        for (i, name) in self.names().iter().enumerate() {
            let column = &table.columns()[table.position_by_name(name)?];
            let encoded: Vec<f64> = match self {
                Self::Classes { classes, .. } => {
                    let encoded = strangers.encode(table, column, classes);
                    return Ok((Targets::Classes(encoded), strangers));
                }
                Self::Labels { classes, .. } => strangers
                    .encode(table, column, &classes[i])
                    .into_iter()
                    .map(f64::from)
                    .collect(),
                Self::Numbers { centre, scale, .. } => {
                    encode_numbers(table, column, centre[i], scale[i])?
                }
            };
            values.chunks_exact_mut(width).zip(encoded).for_each(|(row, value)| row[i] = value);
        }
        Ok((Targets::Values(values), strangers))
    }

    /// Checks a target that was read from a file.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<()> {
        let sound = match self {
            Self::Classes { classes, .. } => classes.len() >= 2 && are_distinct(classes),
            Self::Labels { names, classes } => {
                classes.len() == names.len() && classes.iter().all(|[no, yes]| no != yes)
            }
            Self::Numbers { names, centre, scale } => {
                [centre.len(), scale.len()] == [names.len(); 2]
                    && centre.iter().zip(scale).all(|(&c, &s)| can_standardise(c, s))
            }
        };
        if sound && !self.names().is_empty() && are_distinct(self.names()) {
            return Ok(());
        }
        Err(Error::new("the model's target", "its names, classes or scales are damaged"))
    }
}

/// The rows that have a value in every one of these columns. It is an error if none has.
pub fn labelled_rows(table: &Table, names: &[String]) -> Result<Vec<u32>> {
    rows_with_labels(table, names, &[])
}

fn rows_with_labels(table: &Table, names: &[String], classes: &[String]) -> Result<Vec<u32>> {
    let mut rows: Vec<_> = (0..table.rows() as u32).collect();
    for column in find_all(table, names)? {
        let (is_labelled, marks) = (label_test(column), marks_among(classes));
        rows.retain(|&row| is_labelled(row as usize) || marks(column, row as usize).is_some());
        if rows.is_empty() {
            return Err(table.column_error(column, "no row has a value for the target"));
        }
    }
    Ok(rows)
}

/// Reads a column as the weight of each row: finite, and not negative.
pub fn row_weights(table: &Table, name: &str) -> Result<Vec<f64>> {
    let column = table.column(name)?;
    let weight = |row| match column.finite(row, "", String::new)? {
        Some(weight) if weight >= 0.0 => Ok(weight),
        Some(weight) => Err(format!("the weight {weight} is negative")),
        None => Err("the weight is missing".into()),
    };
    let at = |row| weight(row).map_err(|cause| table.cell_error(column, row, cause));
    (0..table.rows()).map(at).collect()
}

fn find_all<'a>(table: &'a Table, names: &[String]) -> Result<Vec<&'a Column>> {
    if names.is_empty() {
        return Err(Error::new(table.source(), "no target column was named"));
    }
    names.iter().map(|name| table.column(name)).collect()
}

/// Tells whether a row has a label: "none" is a class among words, but a gap among numbers.
fn label_test(column: &Column) -> impl Fn(usize) -> bool {
    let all = 0..column.rows();
    let numeric = numbers_in(column, all.clone()).next().is_some()
        && content(column, all) == Content::Numbers;
    move |row| match column.value(row) {
        _ if row == 0 && column.starts_with_unit => false,
        value if numeric => !value.is_blank(),
        value => value != Value::Missing,
    }
}

/// Finds a cell among those of some classes that are spelt like a missing value.
fn marks_among(classes: &[String]) -> impl Fn(&Column, usize) -> Option<usize> {
    let all = classes.iter().map(|class| Value::Text(class)).enumerate();
    let marks: Vec<_> = all.filter(|(_, class)| class.tidy().is_blank()).collect();
    move |column, row| marks.iter().find(|mark| mark.1 == column.literal(row)).map(|mark| mark.0)
}

fn doubt(column: &Column) -> Option<String> {
    let is_labelled = label_test(column);
    let mut unlabelled = column.first_rows().filter(|&row| !is_labelled(row));
    let word = unlabelled.find_map(|row| match column.literal(row) {
        Value::Text(word) if word.chars().all(char::is_alphabetic) => Some(quoted(word)),
        _ => None,
    })?;
    let option = kind_option(column.name(), "category");
    Some(format!("{word} reads as missing; if it is a class, train with {option}"))
}

fn levels_of(column: &Column) -> Vec<String> {
    let is_labelled = label_test(column);
    let rows = (0..column.rows()).filter(|&row| is_labelled(row)).map(|row| (row, 1.0));
    tally(column, rows, Column::value).0.into_iter().map(|(name, _)| name).collect()
}

fn classes_of(table: &Table, column: &Column, classes: Vec<String>) -> Result<Vec<String>> {
    let cause = match &classes[..] {
        [] => "no row has a value for the target".into(),
        [only] => {
            let doubt = doubt(column).map_or(String::new(), |doubt| format!(". {doubt}"));
            format!("there is only one class, {}; classifying needs two{doubt}", quoted(only))
        }
        _ if classes.len() <= MAX_CLASSES => return Ok(classes),
        _ => format!("{} classes are over the limit of {MAX_CLASSES}", classes.len()),
    };
    Err(table.column_error(column, cause))
}

/// What follows the numbers of a column, as `kg` does in `12 kg`.
fn unit(column: &Column) -> &str {
    any_unit(column, 0..column.rows()).unwrap_or("")
}

fn number_at(table: &Table, column: &Column, unit: &str, row: usize) -> Result<Option<f64>> {
    let number = column.finite(row, unit, || ", or train with --task classify".into());
    number.map_err(|cause| table.cell_error(column, row, cause))
}

fn moments_of(table: &Table, column: &Column, rows: &WeightedRows) -> Result<(f64, f64)> {
    let (mut values, unit) = (Vec::with_capacity(rows.len()), unit(column));
    for (row, weight) in rows.iter() {
        values.extend(number_at(table, column, unit, row)?.map(|x| (x, weight)));
    }
    if values.is_empty() {
        return Err(table.column_error(column, "no training row has a value for the target"));
    }
    Ok(mean_and_deviation(values.iter().copied()))
}

fn encode_numbers(table: &Table, column: &Column, centre: f64, scale: f64) -> Result<Vec<f64>> {
    let unit = unit(column);
    let encode = |row| {
        let value =
            number_at(table, column, unit, row)?.map_or(0.0, |x| standardised(x, centre, scale));
        let cause = || format!("{} is too large to standardise", quoted(&column.cell(row)));
        if value.is_finite() { Ok(value) } else { Err(table.cell_error(column, row, cause())) }
    };
    (0..table.rows()).map(encode).collect()
}

impl Strangers {
    /// Each row's position among `classes`. The rows that have none are added.
    fn encode(&mut self, table: &Table, column: &Column, classes: &[String]) -> Vec<u32> {
        let (levels, mut memo) = (Levels::from(classes.to_vec()), Memo::new(column));
        let (is_labelled, marks) = (label_test(column), marks_among(classes));
        // Two classes that are true and false match in any spelling.
        let truths: Vec<_> =
            classes.iter().take(3).map(|class| truth(Value::Text(class))).collect();
        let are_truths = matches!(truths[..], [Some(a), Some(b)] if a != b);
        let by_truth = |value| truths.iter().position(|&it| are_truths && it == truth(value));
        let find = |value| levels.find(value).or_else(|| by_truth(value));
        let find = |row| find(column.value(row)).or_else(|| marks(column, row)).ok_or(());
        let encode = |row| match memo.get(column, row, || find(row)) {
            Ok(class) => class as u32,
            Err(()) if !is_labelled(row) => 0,
            Err(()) => {
                self.rows.insert(row as u32);
                self.first.get_or_insert_with(|| {
                    let known = classes.iter().map(String::as_str);
                    table.cell_error(column, row, unknown("class", &column.cell(row), known))
                });
                0
            }
        };
        (0..table.rows()).map(encode).collect()
    }
}
