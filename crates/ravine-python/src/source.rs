//! A model's inputs and targets, from what `python/ravine/_inputs.py` prepares.

use numpy::{Element, PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArrayDyn};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use ravine::Data;
use ravine::data::{self, Arrays, Column, Images, Numbers, Table, Target, Task};

use crate::arrays::{Dense, Sparse};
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

/// A column's cells. `NaN` and `None` are missing.
#[derive(FromPyObject)]
enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Text(Vec<Option<PyBackedStr>>),
}

/// An array of numbers, in either precision.
#[derive(FromPyObject)]
enum Reals<'py> {
    Single(PyReadonlyArrayDyn<'py, f32>),
    Double(PyReadonlyArrayDyn<'py, f64>),
}

#[derive(FromPyObject)]
enum Elements<'py> {
    Bytes(PyReadonlyArrayDyn<'py, u8>),
    Reals(Reals<'py>),
}

/// An array's shape, and its elements in row-major order.
fn flat<T: Element + Copy, Out: From<Vec<T>>>(array: &PyReadonlyArrayDyn<T>) -> (Vec<usize>, Out) {
    let array = array.as_array();
    let elements = array.as_slice().map_or_else(|| array.iter().copied().collect(), <[T]>::to_vec);
    (array.shape().to_vec(), elements.into())
}

impl Reals<'_> {
    fn flat(&self) -> (Vec<usize>, Numbers) {
        match self {
            Self::Single(array) => flat(array),
            Self::Double(array) => flat(array),
        }
    }
}

#[pymethods]
impl Source {
    /// Rows that have two axes or more. Bytes are images.
    #[staticmethod]
    fn arrays(name: &str, values: Elements) -> PyResult<Self> {
        guarded(|| match values {
            Elements::Bytes(bytes) => {
                let (shape, pixels) = flat(&bytes);
                let images = Images { source: name.into(), shape: shape[1..].to_vec(), pixels };
                Ok(data::Source::Images(images).into())
            }
            Elements::Reals(reals) => {
                let (shape, values) = reals.flat();
                Ok(data::Source::Arrays(Arrays::new(name, &shape, values)?).into())
            }
        })
    }

    /// Sequences of these lengths, from a matrix of all their steps.
    #[staticmethod]
    fn sequences(name: &str, lengths: Vec<usize>, steps: Reals) -> PyResult<Self> {
        let (shape, values) = steps.flat();
        guarded(|| {
            Ok(data::Source::Arrays(Arrays::sequences(name, &lengths, shape[1], values)?).into())
        })
    }

    /// Named columns, which messages call `name`. Without a header they match by position.
    #[staticmethod]
    fn table(name: &str, columns: Vec<(String, Cells)>, header: bool) -> PyResult<Self> {
        guarded(|| {
            let columns = columns.into_iter().map(|(name, cells)| match cells {
                Cells::Numbers(values) => Column::numbers(name, values.as_array().to_vec()),
                Cells::Text(cells) => Column::text(name, cells),
            });
            let table = Table::new(name, columns.collect())?;
            Ok(data::Source::Table(if header { table } else { table.without_header() }).into())
        })
    }

    /// Compressed sparse rows, whose columns rise.
    #[staticmethod]
    fn sparse(name: &str, rows: Sparse) -> PyResult<Self> {
        let Sparse(width, starts, columns, Dense::F64(values)) = rows else {
            return Err(Error::value("sparse rows must hold float64").into());
        };
        let parts = (starts.to_vec()?, columns.to_vec()?, values.to_vec()?);
        Ok(data::Source::Sparse(data::SparseRows::new(name, parts, width)).into())
    }

    /// Columns of numbers that match by position.
    #[staticmethod]
    fn matrix(py: Python, name: &str, values: PyReadonlyArray2<f64>) -> PyResult<Self> {
        let values = values.as_array();
        detached(py, || {
            let columns = values.columns().into_iter().enumerate();
            let columns =
                columns.map(|(at, cells)| Column::numbers(at.to_string(), cells.to_vec()));
            Ok(data::Source::Table(Table::new(name, columns.collect())?.without_header()).into())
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
