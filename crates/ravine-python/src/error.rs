//! Rust's errors and panics as Python's exceptions.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use ravine::{data, graph, optim};

use crate::settings::{keyword, with_keywords};

pyo3::import_exception!(ravine._errors, DivergedError);

pub type Result<T> = std::result::Result<T, Error>;

/// An exception that `?` makes from the error of any of Ravine's crates.
pub struct Error(PyErr);

impl Error {
    /// A `ValueError`.
    pub fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }
}

impl From<ravine::Error> for Error {
    fn from(error: ravine::Error) -> Self {
        let message = with_keywords(&error.to_string());
        match error {
            ravine::Error::Diverged { step, .. }
            | ravine::Error::Engine(optim::Error::Diverged { step }) => {
                Self(DivergedError::new_err((message, step)))
            }
            ravine::Error::Engine(optim::Error::Callback(ref cause))
                if let Some(raised) = cause.downcast_ref::<PyErr>() =>
            {
                Self(Python::attach(|py| raised.clone_ref(py)))
            }
            ravine::Error::Setting { name, cause } => {
                Self::value(format!("{}: {}", keyword(&name), with_keywords(&cause)))
            }
            _ => Self::value(message),
        }
    }
}

macro_rules! through_ravine {
    ($($error:ty),*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                ravine::Error::from(error).into()
            }
        }
    )*};
}

through_ravine!(data::Error, graph::Error, optim::Error);

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

/// Does `work`, and turns a panic into a `RuntimeError`. PyO3's own `PanicException` would pass
/// through `except Exception`, and end a whole parameter search or a server.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> PyResult<T> {
    let result = catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        PyRuntimeError::new_err(format!("this is a bug in Ravine; please report it: {text}"))
    });
    Ok(result??)
}
