//! Kernel SVMs.

use numpy::{PyArray1, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use ravine::svm::{Calibration, Formulation, Kernel, Model, Parts, Svm};

use super::{Job, matrix};
use crate::arrays::Rows;
use crate::detached::{detached, interruptible};
use crate::error::Error;
use crate::json::{from_python, to_python};

/// The fields of [`Svm`], under their own names.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    #[pyo3(from_py_with = from_python)]
    formulation: Formulation,
    #[pyo3(from_py_with = from_python)]
    kernel: Kernel,
    c: f64,
    nu: f64,
    epsilon: f64,
    class_weights: Vec<f64>,
    tolerance: f64,
    cache_bytes: usize,
    shrinking: bool,
    max_iterations: Option<u64>,
    probabilities: bool,
    seed: u64,
}

/// What a fit found, as a dict.
#[derive(IntoPyObject)]
pub struct Fitted<'py> {
    support: Bound<'py, PyArray1<usize>>,
    counts: Vec<usize>,
    coefficients: Bound<'py, PyArray1<f64>>,
    intercepts: Vec<f64>,
    calibration: Bound<'py, PyAny>,
    certificate: Bound<'py, PyAny>,
    iterations: Vec<u64>,
}

/// Fits one machine, or one for each pair of classes.
#[pyfunction]
pub fn svm_fit<'py>(py: Python<'py>, job: Job, options: Options) -> PyResult<Fitted<'py>> {
    let svm = Svm {
        c: options.c,
        nu: options.nu,
        epsilon: options.epsilon,
        class_weights: options.class_weights,
        tolerance: options.tolerance,
        cache_bytes: options.cache_bytes,
        shrinking: options.shrinking,
        max_iterations: options.max_iterations,
        probabilities: options.probabilities,
        seed: options.seed,
        ..Svm::new(options.formulation, options.kernel)
    };
    let fit = job.run(py, |data, monitor| svm.fit_with(data, None, monitor))?;
    let parts = fit.model.parts();
    Ok(Fitted {
        support: PyArray1::from_slice(py, &parts.support),
        counts: parts.counts.clone(),
        coefficients: PyArray1::from_slice(py, &parts.coefficients),
        intercepts: parts.intercepts.clone(),
        calibration: to_python(py, &parts.calibration)?,
        certificate: to_python(py, fit.certificate())?,
        iterations: fit.certificates.iter().map(|each| each.iterations).collect(),
    })
}

/// The gamma that scikit-learn calls `"scale"`.
#[pyfunction]
pub fn svm_scale_gamma(py: Python, x: Rows) -> PyResult<f64> {
    let x = x.borrowed()?;
    detached(py, || Ok(matrix(&x)?.scale_gamma()))
}

/// The fields of [`Parts`], under their own names.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Given<'py> {
    #[pyo3(from_py_with = from_python)]
    formulation: Formulation,
    #[pyo3(from_py_with = from_python)]
    kernel: Kernel,
    vectors: Rows<'py>,
    support: PyReadonlyArray1<'py, usize>,
    counts: Vec<usize>,
    coefficients: PyReadonlyArray1<'py, f64>,
    intercepts: Vec<f64>,
    #[pyo3(from_py_with = from_python)]
    calibration: Option<Calibration>,
}

/// A kernel SVM that is ready to predict.
#[pyclass(frozen, module = "ravine._core")]
pub struct KernelModel(Model);

#[pymethods]
impl KernelModel {
    #[new]
    fn new(py: Python, parts: Given) -> PyResult<Self> {
        let Given { formulation, kernel, counts, intercepts, calibration, .. } = parts;
        let (support, coefficients) = (parts.support.to_vec()?, parts.coefficients.to_vec()?);
        let vectors = parts.vectors.borrowed()?;
        detached(py, || {
            let vectors = matrix(&vectors)?.select(&(0..vectors.rows()).collect::<Vec<_>>());
            #[rustfmt::skip]
            let parts = Parts {
                formulation, kernel, vectors, support, counts, coefficients, intercepts, calibration,
            };
            Ok(Self(Model::new(parts)?))
        })
    }

    /// The `predictions`, `decisions` or `probabilities` of each row in turn.
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        what: &str,
        x: Rows,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let evaluate = match what {
            "predictions" => Model::predict,
            "decisions" => Model::decisions,
            "probabilities" => Model::probabilities,
            _ => return Err(Error::value(format!("an SVM has no {what}")).into()),
        };
        let x = x.borrowed()?;
        let values = interruptible(py, |signals| {
            let (x, mut values) = (matrix(&x)?, Vec::new());
            for block in self.0.blocks(&x).take_while(|_| signals.keep_going()) {
                values.extend(evaluate(&self.0, &block)?);
            }
            Ok(values)
        })?;
        Ok(PyArray1::from_vec(py, values))
    }
}
