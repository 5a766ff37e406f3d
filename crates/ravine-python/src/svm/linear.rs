//! Linear SVMs.

use numpy::PyArray1;
use pyo3::prelude::*;
use ravine::svm::{LinearSvm, Loss, Penalty};

use super::Job;
use crate::json::{from_python, to_python};

/// The fields of [`LinearSvm`], under their own names.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    #[pyo3(from_py_with = from_python)]
    loss: Loss,
    #[pyo3(from_py_with = from_python)]
    penalty: Penalty,
    c: f64,
    epsilon: f64,
    intercept_scaling: f64,
    class_weights: Vec<f64>,
    tolerance: f64,
    max_iterations: u64,
    seed: u64,
}

/// What a fit found, as a dict.
#[derive(IntoPyObject)]
pub struct Fitted<'py> {
    weights: Bound<'py, PyArray1<f64>>,
    intercepts: Vec<f64>,
    certificate: Bound<'py, PyAny>,
    iterations: Vec<u64>,
}

/// Fits one machine, or one for each of three or more classes.
#[pyfunction]
pub fn linear_svm_fit<'py>(py: Python<'py>, job: Job, options: Options) -> PyResult<Fitted<'py>> {
    let svm = LinearSvm {
        penalty: options.penalty,
        c: options.c,
        epsilon: options.epsilon,
        intercept_scaling: options.intercept_scaling,
        class_weights: options.class_weights,
        tolerance: options.tolerance,
        max_iterations: Some(options.max_iterations),
        seed: options.seed,
        ..LinearSvm::new(options.loss)
    };
    let fit = job.run(py, |data, monitor| svm.fit_with(data, None, monitor))?;
    Ok(Fitted {
        weights: PyArray1::from_slice(py, fit.model.weights()),
        intercepts: fit.model.intercepts().to_vec(),
        certificate: to_python(py, fit.certificate())?,
        iterations: fit.certificates.iter().map(|each| each.iterations).collect(),
    })
}
