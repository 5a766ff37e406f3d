//! A model's inputs and targets, from what `python/ravine/_inputs.py` prepares.

use std::path::PathBuf;

use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3_bytes::PyBytes;
use ravine::data::{self, Arrays, Column, Images, Numbers, Table, Target, Task};
use ravine::{Data, Settings};

use crate::detached::detached;
use crate::error::{Error, guarded};

/// Rows of any kind. Each kind has a constructor. They serve one call, which saves a copy.
#[pyclass(module = "ravine._core")]
pub struct Source(Option<data::Source>);

impl From<data::Source> for Source {
    fn from(source: data::Source) -> Self {
        Self(Some(source))
    }
}

/// Moves the rows out of a [`Source`]. Use it as `#[pyo3(from_py_with = source::take)]`.
pub fn take(source: &Bound<PyAny>) -> PyResult<data::Source> {
    let rows = source.cast::<Source>()?.try_borrow_mut()?.0.take();
    Ok(rows.ok_or_else(|| Error::value("these rows have been used already"))?)
}

/// An array that stays in NumPy's memory, as `_arrays.lent` gives it.
struct Lent {
    values: Numbers,
    shape: Vec<usize>,
    /// How far apart neighbours are along each axis.
    steps: Vec<usize>,
}

impl FromPyObject<'_, '_> for Lent {
    type Error = PyErr;

    fn extract(parts: Borrowed<PyAny>) -> PyResult<Self> {
        let (code, bytes, shape, steps): (PyBackedStr, PyBytes, _, _) = parts.extract()?;
        let unfit = || Error::value(format!("an array of type {code} cannot be borrowed"));
        Ok(Self { values: Numbers::lent(&code, bytes).ok_or_else(unfit)?, shape, steps })
    }
}

/// A column's cells. `NaN` and `None` are missing.
#[derive(FromPyObject)]
enum Cells {
    Numbers(Lent),
    Text(Vec<Option<PyBackedStr>>),
}

#[pymethods]
impl Source {
    /// Row-major rows that have two axes or more. Bytes are images.
    #[staticmethod]
    fn arrays(py: Python, name: &str, array: Lent) -> PyResult<Self> {
        detached(py, || match array.values {
            Numbers::U8(pixels) => {
                let images = Images { source: name.into(), shape: array.shape[1..].into(), pixels };
                Ok(data::Source::Images(images).into())
            }
            values => Ok(data::Source::Arrays(Arrays::new(name, &array.shape, values)?).into()),
        })
    }

    /// Sequences of these lengths, from a row-major matrix of all their steps.
    #[staticmethod]
    fn sequences(py: Python, name: &str, lengths: Vec<usize>, steps: Lent) -> PyResult<Self> {
        detached(py, || {
            let arrays = Arrays::sequences(name, &lengths, steps.shape[1], steps.values)?;
            Ok(data::Source::Arrays(arrays).into())
        })
    }

    /// Named columns, which messages call `name`. Without a header they match by position.
    #[staticmethod]
    fn table(name: &str, columns: Vec<(String, Cells)>, header: bool) -> PyResult<Self> {
        guarded(|| {
            let columns = columns.into_iter().map(|(name, cells)| match cells {
                Cells::Numbers(it) => Column::strided(name, it.values, 0, it.steps[0], it.shape[0]),
                Cells::Text(cells) => Column::text(name, cells),
            });
            let table = Table::new(name, columns.collect())?;
            Ok(data::Source::Table(if header { table } else { table.without_header() }).into())
        })
    }

    /// Compressed sparse rows, whose columns rise.
    #[staticmethod]
    fn sparse(
        name: &str,
        width: usize,
        starts: PyReadonlyArray1<usize>,
        columns: Lent,
        values: Lent,
    ) -> PyResult<Self> {
        let Numbers::U32(columns) = columns.values else {
            return Err(Error::value("the columns of sparse rows must be uint32").into());
        };
        let parts = (starts.to_vec()?, columns, values.values);
        Ok(data::Source::Sparse(data::SparseRows::new(name, parts, width)).into())
    }

    /// Columns of numbers that match by position.
    #[staticmethod]
    fn matrix(name: &str, matrix: Lent) -> PyResult<Self> {
        let Lent { values, shape, steps } = matrix;
        guarded(|| {
            let column = |at: usize| {
                Column::strided(at.to_string(), values.clone(), at * steps[1], steps[0], shape[0])
            };
            let table = Table::new(name, (0..shape[1]).map(column).collect())?;
            Ok(data::Source::Table(table.without_header()).into())
        })
    }
}

/// Inputs, their targets unless they are among the inputs' columns, and perhaps their weights.
pub struct Examples(pub Data);

impl<'py> FromPyObject<'_, 'py> for Examples {
    type Error = PyErr;

    fn extract(parts: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let (inputs, labels, weights): (_, _, Option<PyReadonlyArray1<f64>>) = parts.extract()?;
        let labels = match Option::as_ref(&labels).map(take).transpose()? {
            Some(data::Source::Table(table)) => Some(table),
            Some(_) => Err(Error::value("y must be a table"))?,
            None => None,
        };
        let weights = weights.map(|weights| weights.as_array().to_vec());
        Ok(Self(Data { inputs: take(&inputs)?, labels, weights }))
    }
}

/// What a file holds: inputs, perhaps labels, and if rows are arrays their lengths.
pub type Contents = (Source, Option<Source>, Option<Vec<usize>>);

pub fn contents(Data { inputs, labels, .. }: Data) -> Contents {
    let lengths =
        if let data::Source::Arrays(it) = &inputs { Some(it.lengths().collect()) } else { None };
    (inputs.into(), labels.map(|table| data::Source::Table(table).into()), lengths)
}

/// Reads a file or a folder to train on, and gives the settings with what that adds to them.
#[pyfunction]
pub fn read<'py>(
    py: Python<'py>,
    path: PathBuf,
    #[pyo3(from_py_with = crate::settings::extract)] mut settings: Settings,
) -> PyResult<(Contents, Bound<'py, PyAny>)> {
    let data = detached(py, || Ok(Data::read(path, &mut settings)?))?;
    Ok((contents(data), crate::json::to_python(py, settings)?))
}

/// The classes that a column with these cells would have, if it would have any.
#[pyfunction]
pub fn class_names(cells: Vec<String>) -> PyResult<Vec<String>> {
    guarded(|| {
        let table = Table::new("y", vec![Column::text("y", cells.iter().map(Some))])?;
        Ok(match Target::fit(&table, &["y".into()], Some(Task::Classify), &[0], false, None) {
            Ok(Target::Classes { classes, .. }) => classes,
            _ => Vec::new(),
        })
    })
}
