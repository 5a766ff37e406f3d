//! Objectives and matrices that are written in Python, and the choice among all kinds of objective.

use std::sync::Arc;

use numpy::{AllowTypeChange, PyArray1, PyArrayLikeDyn};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use ravine::graph::Dtype;
use ravine::optim::{self, Objective, Operator, Term};

use crate::error::Result;
use crate::model::Model;
use crate::program::Program;
use crate::source::Examples;

/// Anything that has a value, a gradient and curvature.
#[derive(FromPyObject)]
#[expect(clippy::large_enum_variant, reason = "a call has only one")]
pub enum Subject {
    Traced(Py<Program>),
    /// A model's loss on at most so many rows.
    Fitted(Py<Model>, Examples, usize),
    /// A `ravine.Objective`, and whether it computes in single precision.
    Written(Py<PyAny>, bool),
}

impl Subject {
    /// `seed` chooses a model's rows.
    pub fn objective(&self, seed: u64) -> Result<Box<dyn Objective + '_>> {
        Ok(match self {
            Self::Traced(program) => Box::new(program.get().function()?),
            Self::Fitted(model, Examples(data), rows) => {
                Box::new(model.get().0.objective(data)?.on_sample(*rows, seed))
            }
            Self::Written(object, is_single) => Box::new(Written { object, is_single: *is_single }),
        })
    }
}

struct Written<'a> {
    object: &'a Py<PyAny>,
    is_single: bool,
}

/// A function that multiplies a vector. It may have a method `terms`.
pub struct Matvec {
    pub function: Py<PyAny>,
    pub size: usize,
    pub is_single: bool,
}

/// Runs Python code, whose exception comes back unchanged at the end of the call into Rust.
fn attached<T>(call: impl FnOnce(Python) -> PyResult<T>) -> optim::Result<T> {
    Python::attach(call).map_err(|raised| optim::Error::Callback(Arc::new(raised)))
}

fn copy(what: &str, array: &Bound<PyAny>, to: &mut [f64]) -> PyResult<()> {
    let array: PyArrayLikeDyn<f64, AllowTypeChange> = array.extract()?;
    let (from, wanted) = (array.as_array(), to.len());
    if from.len() != wanted {
        let shape = from.shape();
        return Err(PyValueError::new_err(format!("{what} has shape {shape:?}, not [{wanted}]")));
    }
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
    Ok(())
}

impl Written<'_> {
    fn matrix(&self, method: &str, x: &[f64]) -> optim::Result<Box<dyn Operator>> {
        let function = attached(|py| {
            let function = self.object.call_method1(py, method, (PyArray1::from_slice(py, x),))?;
            Ok(Some(function).filter(|function| !function.is_none(py)))
        })?;
        let function = function.ok_or(optim::Error::NoHessian)?;
        Ok(Box::new(Matvec { function, size: x.len(), is_single: self.is_single }))
    }
}

impl Objective for Written<'_> {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> optim::Result<f64> {
        attached(|py| {
            let both =
                self.object.bind(py).call_method1("evaluate", (PyArray1::from_slice(py, x),))?;
            let (value, array): (f64, Bound<PyAny>) = both.extract()?;
            copy("the gradient", &array, gradient).map(|()| value)
        })
    }

    fn hessian(&mut self, x: &[f64]) -> optim::Result<Box<dyn Operator + '_>> {
        self.matrix("hessian", x)
    }

    fn gauss_newton(&mut self, x: &[f64]) -> optim::Result<Box<dyn Operator + '_>> {
        self.matrix("gauss_newton", x)
    }
}

impl Operator for Matvec {
    fn size(&self) -> usize {
        self.size
    }

    fn dtype(&self) -> Dtype {
        if self.is_single { Dtype::F32 } else { Dtype::F64 }
    }

    fn apply(&mut self, v: &[f64], product: &mut [f64]) -> optim::Result<()> {
        attached(|py| {
            let array = self.function.bind(py).call1((PyArray1::from_slice(py, v),))?;
            copy("a product", &array, product)
        })
    }

    fn terms(&mut self, v: &[f64]) -> optim::Result<Vec<Term>> {
        let terms: Vec<(usize, f64)> = attached(|py| {
            let method = self.function.bind(py).getattr_opt("terms")?;
            method
                .map_or(Ok(vec![]), |terms| terms.call1((PyArray1::from_slice(py, v),))?.extract())
        })?;
        Ok(terms.into_iter().map(|(rows, curvature)| Term { rows, curvature }).collect())
    }
}
