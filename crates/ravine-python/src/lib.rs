//! `ravine._core`: the compiled half of the Python package, whose other half is in `python/ravine`.
//!
//! It converts arrays, errors and signals, and holds no algorithm. Each file is one feature.
//! `python/ravine/_core.pyi` gives the types of what is exported here.
#![forbid(unsafe_code)]

mod arrays;
mod callbacks;
mod command;
mod curvature;
mod derivatives;
mod detached;
mod diagnosis;
mod error;
mod json;
mod minimize;
mod mlp;
mod model;
mod program;
mod sequences;
mod settings;
mod solvers;
mod source;
mod svm;
mod training;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    #[pymodule_export]
    use crate::command::command;
    #[pymodule_export]
    use crate::curvature::{
        HessianProduct, classify, curvature, sensitivity, sensitivity_of_model, sharpness, spectrum,
    };
    #[pymodule_export]
    use crate::derivatives::Derivative;
    #[pymodule_export]
    use crate::diagnosis::{diagnose, diagnose_written, outline, report};
    #[pymodule_export]
    use crate::minimize::{gradient_flow, minimize};
    #[pymodule_export]
    use crate::mlp::{mlp_epochs, mlp_lbfgs, mlp_predict};
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::program::Program;
    #[pymodule_export]
    use crate::sequences::{Hippo, Stream, reads_sequences};
    #[pymodule_export]
    use crate::settings::{default_threads, fields};
    #[pymodule_export]
    use crate::solvers::{least_squares, minimize_objective};
    #[pymodule_export]
    use crate::source::{Source, class_names, read};
    #[pymodule_export]
    use crate::svm::{KernelModel, linear_svm_fit, svm_fit, svm_scale_gamma};
    #[pymodule_export]
    use crate::training::train;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
