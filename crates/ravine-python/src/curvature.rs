//! Spectra, Hessian products and the second-derivative test.

use std::sync::{Mutex, PoisonError};

use numpy::{PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use ravine::curvature::{
    Condition, Eigenpair, Lanczos, Matrix, Quadrature, Spectrum, Survey, best_step,
};
use ravine::data::Source;
use ravine::optim::{Function, Interruptible, Objective, VectorFunction, flatten};

use crate::callbacks::{Matvec, Subject};
use crate::detached::{detached, interruptible};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::program::Program;
use crate::source;

/// How many places the density's curve has.
const PLACES: usize = 400;

/// The fields of `ravine._spectrum.Options`.
#[derive(FromPyObject)]
pub struct Options {
    k: usize,
    tolerance: f64,
    max_products: usize,
    probes: usize,
    depth: usize,
    random_state: u64,
}

impl Options {
    fn survey(&self) -> Survey {
        let &Self { k, tolerance, max_products: products, probes, depth, random_state: seed } =
            self;
        Survey {
            lanczos: Lanczos { largest: k, smallest: k, tolerance, products, seed },
            quadrature: Quadrature { probes, depth, seed },
            trace_probes: probes.saturating_mul(10),
            ..Survey::default()
        }
    }
}

/// The spectrum of the symmetric matrix that `matvec` multiplies by.
#[pyfunction]
pub fn spectrum(
    py: Python<'_>,
    matvec: Py<PyAny>,
    size: usize,
    is_single: bool,
    options: Options,
) -> PyResult<Bound<'_, PyDict>> {
    let spectrum = interruptible(py, |signals| {
        let operator = Box::new(Matvec { function: matvec, size, is_single });
        let keep_going = &mut || signals.keep_going();
        Ok(options.survey().run(&mut Interruptible { operator, keep_going })?)
    })?;
    fields_of(py, spectrum)
}

/// The spectrum of a subject at `x`, or of a model at its weights, with the slope there.
#[pyfunction]
pub fn curvature<'py>(
    py: Python<'py>,
    subject: Subject,
    x: Option<PyReadonlyArray1<f64>>,
    gauss_newton: bool,
    options: Options,
) -> PyResult<Bound<'py, PyDict>> {
    let x = point_of(&subject, x)?;
    let (value, gradient, best, spectrum) = interruptible(py, |signals| {
        let (mut objective, mut gradient) = (subject.objective(options.random_state)?, x.clone());
        let value = objective.evaluate(&x, &mut gradient)?;
        let operator =
            if gauss_newton { objective.gauss_newton(&x) } else { objective.hessian(&x) }?;
        let mut matrix = Interruptible { operator, keep_going: &mut || signals.keep_going() };
        let best = best_step(&mut matrix, &gradient)?;
        Ok((value, gradient, best, options.survey().run(&mut matrix)?))
    })?;
    let fields = fields_of(py, spectrum)?;
    fields.set_item("fun", value)?;
    fields.set_item("gradient", PyArray1::from_vec(py, gradient))?;
    fields.set_item("best_rate", best.map(|best| best.rate))?;
    fields.set_item("best_decrease", best.map(|best| best.decrease))?;
    Ok(fields)
}

/// The largest eigenvalue of the Hessian alone, its residual, and whether that is small enough.
#[pyfunction]
pub fn sharpness(
    py: Python,
    subject: Subject,
    x: Option<PyReadonlyArray1<f64>>,
    tolerance: f64,
    seed: u64,
) -> PyResult<(f64, f64, bool)> {
    let x = point_of(&subject, x)?;
    interruptible(py, |signals| {
        let mut objective = subject.objective(seed)?;
        let (operator, keep_going) = (objective.hessian(&x)?, &mut || signals.keep_going());
        let matrix = &mut Interruptible { operator, keep_going };
        let found = ravine::curvature::sharpness(matrix, tolerance, seed)?;
        Ok((found.value, found.residual, found.converged))
    })
}

fn point_of(subject: &Subject, x: Option<PyReadonlyArray1<f64>>) -> PyResult<Vec<f64>> {
    match (x, subject) {
        (Some(x), _) => Ok(x.as_slice()?.to_vec()),
        (None, Subject::Fitted(model, ..)) => Ok(flatten(model.get().0.weights())),
        (None, _) => Err(Error::value("only a fitted model has a point of its own"))?,
    }
}

/// The fields of Python's `Spectrum`, with lists for its records.
fn fields_of(py: Python<'_>, spectrum: Spectrum) -> PyResult<Bound<'_, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("summary", spectrum.to_string())?;
    let Spectrum { largest, smallest, trace, density, condition, sampling, .. } = spectrum;
    let record = |Eigenpair { value, vector, residual, converged }| {
        (value, PyArray1::from_vec(py, vector), residual, converged)
    };
    fields.set_item("top", largest.into_iter().map(record).collect::<Vec<_>>())?;
    fields.set_item("bottom", smallest.into_iter().map(record).collect::<Vec<_>>())?;
    fields.set_item("trace", trace.value)?;
    fields.set_item("trace_error", trace.std_error)?;
    let curve = density.curve(PLACES).into_iter().map(|(x, y)| (x, y.value, y.std_error));
    fields.set_item("density", curve.collect::<Vec<_>>())?;
    let (ratio, is_bound) = match condition {
        Condition::Is(ratio) => (ratio, false),
        Condition::AtLeast(ratio) => (ratio, true),
        Condition::Unbounded => (f64::INFINITY, false),
    };
    fields.set_item("condition", ratio)?;
    fields.set_item("condition_is_bound", is_bound)?;
    fields.set_item("rows", sampling.map(|sampling| sampling.rows))?;
    fields.set_item("largest_error", sampling.map(|sampling| sampling.std_error))?;
    Ok(fields)
}

/// The second-derivative test.
#[pyfunction]
pub fn classify<'py>(
    py: Python<'py>,
    subject: Subject,
    x: Option<PyReadonlyArray1<f64>>,
    tolerance: f64,
) -> PyResult<Bound<'py, PyDict>> {
    let x = &point_of(&subject, x)?;
    let test = detached(py, || {
        Ok(ravine::curvature::classify(&mut *subject.objective(0)?, x, tolerance)?)
    })?;
    let fields = PyDict::new(py);
    fields.set_item("kind", test.kind.to_string())?;
    fields.set_item("smallest", test.ends.as_ref().map(|[low, _]| low.value))?;
    fields.set_item("largest", test.ends.as_ref().map(|[_, high]| high.value))?;
    fields.set_item("escape", test.escape.map(|escape| PyArray1::from_vec(py, escape)))?;
    Ok(fields)
}

/// Singular values, and a row of inputs and a row of outputs for each.
type Directions<'py> =
    (Bound<'py, PyArray1<f64>>, Bound<'py, PyArray2<f64>>, Bound<'py, PyArray2<f64>>);

/// How strongly a program's results follow its inputs.
#[pyfunction]
pub fn sensitivity<'py>(
    py: Python<'py>,
    program: &Program,
    x: PyReadonlyArray1<f64>,
) -> PyResult<Directions<'py>> {
    let x = x.as_slice()?;
    directions(py, || Ok((program.vector_function()?, x.to_vec())))
}

/// The same, for a model's predictions on one row.
#[pyfunction]
pub fn sensitivity_of_model<'py>(
    py: Python<'py>,
    model: &Model,
    #[pyo3(from_py_with = source::take)] row: Source,
) -> PyResult<Directions<'py>> {
    if row.rows() != 1 {
        Err(Error::value(format!("x: expected one row, but found {}", row.rows())))?
    }
    directions(py, || Ok(model.0.around(&row, 0)?))
}

fn directions(
    py: Python<'_>,
    function: impl FnOnce() -> Result<(VectorFunction, Vec<f64>)> + Send,
) -> PyResult<Directions<'_>> {
    let found = detached(py, || {
        let (mut function, x) = function()?;
        Ok(ravine::curvature::sensitivity(&mut function, &x)?)
    })?;
    let array =
        |matrix: Matrix| PyArray1::from_slice(py, matrix.elements()).reshape(matrix.shape());
    Ok((PyArray1::from_vec(py, found.values), array(found.right)?, array(found.left)?))
}

/// A traced function's Hessian times a vector, compiled once.
#[pyclass(frozen, module = "ravine._core")]
pub struct HessianProduct(Mutex<Function>);

#[pymethods]
impl HessianProduct {
    #[new]
    fn new(py: Python, program: &Program) -> PyResult<Self> {
        detached(py, || Ok(Self(program.function()?.into())))
    }

    fn __call__<'py>(
        &self,
        py: Python<'py>,
        x: PyReadonlyArray1<f64>,
        v: PyReadonlyArray1<f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let (x, v) = (x.as_slice()?, v.as_slice()?);
        let mut product = vec![0.0; x.len()];
        detached(py, || {
            let mut function = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            Ok(function.hessian(x)?.apply(v, &mut product)?)
        })?;
        Ok(PyArray1::from_vec(py, product))
    }
}
