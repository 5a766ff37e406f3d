//! Least squares, and the second-order solvers on objectives that are written in Python.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use ravine::Settings;
use ravine::curvature::classify;
use ravine::solvers::{Fit, Solution, Solver};

use crate::callbacks::Subject;
use crate::detached::{detached, interruptible};
use crate::error::{Error, Result};
use crate::minimize::CRITICAL;
use crate::program::Program;
use crate::settings;

/// The solver that the settings name, if they name one.
pub fn named(settings: &Settings, iterations: u64) -> Result<Option<Solver>> {
    let solver = settings.optimizer.as_ref().and_then(|optimizer| optimizer.solver);
    if solver.is_some() && settings.weight_decay.is_some_and(|decay| decay > 0.0) {
        return Err(Error::value("weight_decay: for a solver, add the penalty to the function"));
    }
    Ok(solver.map(|solver| Solver { iterations, ..solver }))
}

/// Minimises the sum of the squares of a program's results.
#[pyfunction]
pub fn least_squares<'py>(
    py: Python<'py>,
    program: &Program,
    start: PyReadonlyArray1<f64>,
    steps: u64,
) -> PyResult<Bound<'py, PyDict>> {
    let start = start.as_slice()?;
    let (residuals, fit) = interruptible(py, |signals| {
        let mut function = program.vector_function()?;
        let first = function.call(start)?;
        if let Some((index, value)) = first.iter().enumerate().find(|(_, it)| !it.is_finite()) {
            return Err(Error::value(format!("residual {index} is {value} at the starting point")));
        }
        let solver = Solver { iterations: steps, ..Solver::levenberg_marquardt() };
        let mut search = solver.start(&mut function, start)?;
        while search.step(&mut function, || signals.keep_going())?.is_none() {}
        let fit = Fit::of_while(&mut function, search.finish(), &mut || signals.keep_going())?;
        Ok((function.call(&fit.solution.point.x)?, fit))
    })?;
    let fields = fields_of(py, fit.solution)?;
    fields.set_item("residuals", PyArray1::from_vec(py, residuals))?;
    fields.set_item("std_errors", PyArray1::from_vec(py, fit.std_errors))?;
    fields.set_item("covariance", PyArray1::from_slice(py, fit.covariance.elements()))?;
    fields.set_item("degrees_of_freedom", fit.degrees_of_freedom)?;
    Ok(fields)
}

/// Runs the settings' solver. The objective's own code answers Ctrl-C.
#[pyfunction]
pub fn minimize_objective<'py>(
    py: Python<'py>,
    subject: Subject,
    start: PyReadonlyArray1<f64>,
    #[pyo3(from_py_with = settings::extract)] settings: Settings,
    steps: u64,
) -> PyResult<Bound<'py, PyDict>> {
    let (start, mut values) = (start.as_slice()?, Vec::new());
    let (kind, solution) = detached(py, || {
        let needs_solver = || Error::value("optimizer: name a second-order solver, such as lbfgs");
        let solver = named(&settings, steps)?.ok_or_else(needs_solver)?;
        let mut objective = subject.objective(0)?;
        let solution = solver.minimize(&mut *objective, start, |search| {
            values.push(search.point().value);
            true
        })?;
        Ok((classify(&mut *objective, &solution.point.x, CRITICAL)?.kind, solution))
    })?;
    let fields = fields_of(py, solution)?;
    fields.set_item("kind", kind.to_string())?;
    fields.set_item("values", PyArray1::from_vec(py, values))?;
    Ok(fields)
}

fn fields_of(py: Python<'_>, solution: Solution) -> PyResult<Bound<'_, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("x", PyArray1::from_vec(py, solution.point.x))?;
    fields.set_item("fun", solution.point.value)?;
    fields.set_item("stop", solution.stop.to_string())?;
    fields.set_item("steps", solution.iterations)?;
    Ok(fields)
}
