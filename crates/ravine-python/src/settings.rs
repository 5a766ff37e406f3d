//! [`Settings`] as keywords.

use pyo3::prelude::*;
use ravine::Settings;
use ravine::settings::{Field, LayerSpec};
use serde_json::{Map, Value};

use crate::error::guarded;
use crate::json::from_python;

/// A setting's keyword. Two go by scikit-learn's names.
pub fn keyword(name: &str) -> &str {
    match name {
        "seed" => "random_state",
        "threads" => "n_jobs",
        name => name,
    }
}

/// Each setting's name, keyword and meaning, and the names that its value can take.
#[pyfunction]
pub fn fields() -> Vec<(&'static str, &'static str, &'static str, Vec<&'static str>)> {
    let describe = |field: &'static Field| {
        let layers = if field.name == "model" { LayerSpec::names() } else { Vec::new() };
        (field.name, keyword(field.name), field.help(), [(field.choices)(), layers].concat())
    };
    Settings::FIELDS.iter().map(describe).collect()
}

/// Reads a dict of settings by name. Use it as `#[pyo3(from_py_with = settings::extract)]`.
pub fn extract(given: &Bound<PyAny>) -> PyResult<Settings> {
    let entries: Map<String, Value> = from_python(given)?;
    guarded(|| Ok(Settings::default().with_all(entries)?))
}

/// Respells the flags that a message advises, so that `--scale auto` becomes `scale='auto'`.
pub fn with_keywords(message: &str) -> String {
    let mut parts = message.split("--");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |done, part| done + &respelt(part).unwrap_or_else(|| format!("--{part}")))
}

/// Some text that follows `--`, if it starts with a setting's flag and a value.
fn respelt(text: &str) -> Option<String> {
    let (flag, rest) = text.split_once(' ')?;
    let name = keyword(Settings::field(flag).ok()?.name);
    let (value, rest) = match rest.strip_prefix('\'') {
        Some(quoted) => quoted.split_once('\'')?,
        None => rest.split_at(rest.find([' ', ',', ';', ')']).unwrap_or(rest.len())),
    };
    let quote = if value.parse::<f64>().is_ok() { "" } else { "'" };
    // Only a space is left if another flag follows.
    let rest = if rest == " " { ", " } else { rest };
    Some(format!("{name}={quote}{value}{quote}{rest}"))
}

/// The number of threads that a run uses unless it is told otherwise.
#[pyfunction]
pub fn default_threads() -> usize {
    ravine::graph::default_threads()
}
