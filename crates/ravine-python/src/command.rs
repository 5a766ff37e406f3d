//! The `ravine` command, which the wheel installs.

use std::ffi::OsString;

use pyo3::prelude::*;

use crate::detached::detached;

/// Runs the command on its arguments, of which the first is its name. Returns the exit status.
#[pyfunction]
pub fn command(py: Python, arguments: Vec<OsString>) -> PyResult<u8> {
    detached(py, || Ok(ravine_cli::run(arguments)))
}
