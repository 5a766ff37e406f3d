//! Records that cross between the languages as dicts, so that a new field needs no code here.

use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Error;

/// A record as dicts, lists, text and numbers.
pub fn to_python<'py>(py: Python<'py>, record: impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    let text = serde_json::to_string(&record).map_err(Error::value)?;
    py.import("json")?.call_method1("loads", (text,))
}

/// The record that some dicts, lists, text and numbers stand for.
pub fn from_python<T: DeserializeOwned>(value: &Bound<PyAny>) -> PyResult<T> {
    let text: String = value.py().import("json")?.call_method1("dumps", (value,))?.extract()?;
    Ok(serde_json::from_str(&text).map_err(Error::value)?)
}
