//! NumPy's and SciPy's arrays, borrowed where they lie. `python/ravine/_arrays.py` prepares them.

use numpy::{
    PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray1, PyReadonlyArrayDyn,
    PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use ravine::graph::{Array, Element, Values};
use ravine::optim::{Field, SparseRows};

use crate::error::Error;

/// A row-major array of numbers or of class positions.
pub enum Dense<'py> {
    F64(PyReadonlyArrayDyn<'py, f64>),
    F32(PyReadonlyArrayDyn<'py, f32>),
    Indices(PyReadonlyArrayDyn<'py, u32>),
}

/// A matrix in compressed sparse row form: its width, starts, columns and values.
#[derive(FromPyObject)]
pub struct Sparse<'py>(
    pub usize,
    pub PyReadonlyArray1<'py, usize>,
    pub PyReadonlyArray1<'py, u32>,
    pub Dense<'py>,
);

/// An array of either kind.
#[derive(FromPyObject)]
pub enum Rows<'py> {
    Dense(Dense<'py>),
    Sparse(Sparse<'py>),
}

// The derived form would make an exception for each type that it tries, which costs as much as a
// small prediction.
impl<'py> FromPyObject<'_, 'py> for Dense<'py> {
    type Error = PyErr;

    fn extract(array: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if let Ok(array) = array.cast::<PyArrayDyn<f64>>() {
            Ok(Self::F64(array.try_readonly()?))
        } else if let Ok(array) = array.cast::<PyArrayDyn<f32>>() {
            Ok(Self::F32(array.try_readonly()?))
        } else {
            array.extract().map(Self::Indices)
        }
    }
}

impl Dense<'_> {
    pub fn borrowed(&self) -> PyResult<Array<'_>> {
        match self {
            Self::F64(array) => borrow(array),
            Self::F32(array) => borrow(array),
            Self::Indices(array) => borrow(array),
        }
    }
}

impl Rows<'_> {
    pub fn borrowed(&self) -> PyResult<Field<'_>> {
        Ok(match self {
            Self::Dense(array) => array.borrowed()?.into(),
            Self::Sparse(Sparse(width, starts, columns, values)) => {
                let (starts, columns) = (starts.as_slice()?, columns.as_slice()?);
                let rows = SparseRows::new(*width, starts, columns, values.borrowed()?);
                rows.map_err(Error::from)?.into()
            }
        })
    }
}

fn borrow<'a, T: Element + numpy::Element>(
    array: &'a PyReadonlyArrayDyn<T>,
) -> PyResult<Array<'a>> {
    if !array.is_c_contiguous() {
        return Err(Error::value("an array must be in row-major order").into());
    }
    Ok(Array::new(array.shape(), array.as_slice()?).map_err(Error::from)?)
}

/// A copy of some numbers, in their own precision.
pub fn to_numpy<'py>(
    py: Python<'py>,
    values: &Values,
    shape: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    ravine::graph::with_values!(values, |values| {
        Ok(PyArray1::from_slice(py, values).reshape(shape)?.into_any())
    })
}
