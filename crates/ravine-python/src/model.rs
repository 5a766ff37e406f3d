//! A fitted [`ravine::Model`].

use std::path::PathBuf;

use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use ravine::{Predictions, data};

use crate::detached::{detached, interruptible};
use crate::json::to_python;
use crate::source::{self, Examples};

/// Each row's scores, and its predicted class in each target column.
pub type Answers<'py> = (Bound<'py, PyArray2<f64>>, Bound<'py, PyArray2<usize>>);

/// The number of rows, and the elements of their [`Answers`].
type Flat = (usize, Vec<f64>, Vec<usize>);

pub fn scores_and_classes(predictions: Predictions) -> Flat {
    let (rows, target) = (predictions.rows(), predictions.target());
    let columns = if target.task() == data::Task::Classify { target.names() } else { &[] };
    let cells = (0..rows).flat_map(|row| (0..columns.len()).map(move |at| (row, at)));
    let classes = cells.map(|(row, at)| predictions.class(row, at)).collect();
    (rows, predictions.into_scores(), classes)
}

pub fn answers(py: Python, (rows, scores, classes): Flat) -> PyResult<Answers> {
    let shape = |values: usize| [rows, values / rows.max(1)];
    let shapes = (shape(scores.len()), shape(classes.len()));
    Ok((
        PyArray1::from_vec(py, scores).reshape(shapes.0)?,
        PyArray1::from_vec(py, classes).reshape(shapes.1)?,
    ))
}

/// Everything that turns raw values into a prediction.
#[pyclass(frozen, module = "ravine._core")]
pub struct Model(pub ravine::Model);

#[pymethods]
impl Model {
    /// The model whose file has these contents.
    #[new]
    fn new(py: Python, contents: &[u8]) -> PyResult<Self> {
        detached(py, || Ok(Self(ravine::Model::from_bytes(contents)?)))
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Vec<u8>,)> {
        detached(py, || Ok((self.0.to_bytes(),)))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        let failed = |error: ravine::Error| PyOSError::new_err(error.to_string());
        detached(py, || Ok(self.0.save(path).map_err(failed)?))
    }

    fn read(&self, py: Python, path: PathBuf) -> PyResult<source::Contents> {
        detached(py, || Ok(source::contents(self.0.read(path, None)?)))
    }

    fn predict<'py>(
        &self,
        py: Python<'py>,
        #[pyo3(from_py_with = source::take)] inputs: data::Source,
    ) -> PyResult<Answers<'py>> {
        let flat = interruptible(py, |signals| {
            Ok(scores_and_classes(self.0.predict_while(&inputs, &mut || signals.keep_going())?))
        })?;
        answers(py, flat)
    }

    fn gradient_norms<'py>(
        &self,
        py: Python<'py>,
        examples: Examples,
    ) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, detached(py, || Ok(self.0.gradient_norms(&examples.0)?))?)
    }

    fn evaluate<'py>(&self, py: Python<'py>, examples: Examples) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, detached(py, || Ok(self.0.evaluate(&examples.0)?))?)
    }

    #[getter]
    fn has_probabilities(&self) -> bool {
        self.0.has_probabilities()
    }

    #[getter]
    fn reads_arrays(&self) -> bool {
        self.0.encoder().reads_arrays()
    }

    #[getter]
    fn row_shape(&self) -> Vec<usize> {
        self.0.encoder().shape()
    }

    #[getter]
    fn reads_sparse(&self) -> bool {
        self.0.encoder().reads_sparse()
    }

    #[getter]
    fn certificate<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, self.0.certificate())
    }

    #[getter]
    fn settings<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, self.0.settings())
    }

    #[getter]
    fn target<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, self.0.target())
    }

    #[getter]
    fn history<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        to_python(py, self.0.history())
    }
}
