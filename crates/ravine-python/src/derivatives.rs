//! The derivatives of a [`Program`], each compiled once.

use std::sync::{Mutex, PoisonError};

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use ravine::graph::grad;
use ravine::optim::{Objective, VectorFunction};

use crate::detached::{Signals, detached, interruptible};
use crate::error::{Error, Result};
use crate::program::Program;

type Evaluate = Box<dyn FnMut(&[f64], &mut Signals) -> Result<Vec<f64>> + Send>;

/// A gradient, Jacobian or Hessian, as a function between flat vectors.
#[pyclass(frozen, module = "ravine._core")]
pub struct Derivative(Mutex<Evaluate>);

#[pymethods]
impl Derivative {
    #[new]
    fn new(py: Python, program: &Program, kind: &str) -> PyResult<Self> {
        let jacobian = |mut f: VectorFunction| -> Evaluate {
            Box::new(move |x, signals| Ok(f.jacobian_while(x, &mut || signals.keep_going())?))
        };
        detached(py, || {
            let evaluate: Evaluate = match kind {
                "grad" => {
                    let mut function = program.function()?;
                    Box::new(move |x, _| {
                        let mut gradient = vec![0.0; x.len()];
                        function.evaluate(x, &mut gradient)?;
                        Ok(gradient)
                    })
                }
                "jacobian" => jacobian(program.vector_function()?),
                "hessian" => {
                    jacobian(VectorFunction::new(program.len, |x| grad(program.apply(x), x))?)
                }
                _ => return Err(Error::value(format!("there is no such derivative as {kind}"))),
            };
            Ok(Self(Mutex::new(evaluate)))
        })
    }

    fn __call__<'py>(
        &self,
        py: Python<'py>,
        x: PyReadonlyArray1<f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let x = x.as_slice()?;
        let result = interruptible(py, |signals| {
            self.0.lock().unwrap_or_else(PoisonError::into_inner)(x, signals)
        })?;
        Ok(PyArray1::from_vec(py, result))
    }
}
