//! `ravine._core`: the compiled half of the Python package, whose other half is in `python/ravine`.
//!
//! It converts arrays, errors and signals, and holds no algorithm. Each file is one feature.
//! `python/ravine/_core.pyi` gives the types of what is exported here.
#![forbid(unsafe_code)]

mod command;
mod detached;
mod error;
mod json;
mod model;
mod settings;
mod source;
mod training;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    use crate::command::command;
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::settings::{default_threads, fields};
    #[pymodule_export]
    use crate::source::{Source, class_names};
    #[pymodule_export]
    use crate::training::train;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
