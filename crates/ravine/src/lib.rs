//! Trains neural networks and SVMs on the CPU, near the hardware's limit.
//!
//! [`Settings`] and [`Data`] make a [`Model`], which predicts and is saved as one file. Whatever
//! the settings leave open is chosen from the data.
//!
//! ```
//! use ravine::data::{Column, Table};
//! use ravine::{Data, Model, Settings};
//!
//! let x: Vec<f64> = (0..200).map(f64::from).collect();
//! let size = x.iter().map(|&x| Some(if x < 100.0 { "small" } else { "large" }));
//! let columns = vec![Column::text("size", size), Column::numbers("x", x)];
//! let data = Data::from(Table::new("sizes", columns)?);
//!
//! let settings = Settings::default().with("target", "size")?.with("model", "dense(16) tanh")?;
//! let model = Model::fit(&data, &settings)?;
//!
//! let mut predictor = model.predictor();
//! let predictions = predictor.predict(&[[("x", 20.0.into())]])?;
//! assert_eq!(predictions.answer(0, 0), "small".into());
//! # Ok::<(), ravine::Error>(())
//! ```
//!
//! For a network or a loop of your own, start from [`prelude`], which gathers the parts of
//! [`graph`], [`nn`] and [`optim`] that most programs use.
#![forbid(unsafe_code)]

mod coding;
mod compare;
mod diagnosis;
mod error;
mod evaluation;
mod examples;
mod file;
mod finding;
mod folds;
mod history;
mod input;
mod large;
mod layout_notes;
mod members;
mod metrics;
mod model;
mod network;
#[cfg(feature = "images")]
mod pictures;
mod predictions;
mod predictor;
pub mod ranks;
#[cfg(feature = "read")]
mod read;
mod resume;
mod sequences;
pub mod settings;
mod sparse;
pub mod svm;
mod training;
mod watch;

pub use compare::{Comparison, Entry, compare};
pub use error::{Error, Result};
pub use evaluation::{Confusion, Evaluation};
pub use file::write_atomically;
pub use folds::{Folds, cross_validate};
pub use history::{Epoch, History};
pub use input::Data;
pub use large::LargeData;
pub use metrics::{Metric, Metrics};
pub use model::Model;
pub use network::{GradientNorms, Stream};
pub use predictions::Predictions;
pub use predictor::Predictor;
pub use ravine_diagnose::{self as diagnose, Diagnosis, Finding, Fix};
#[cfg(feature = "curvature")]
pub use ravine_optim::{curvature, solvers};
#[cfg(feature = "read")]
pub use read::read_mnist;
pub use settings::Settings;
pub use training::{Run, Stop, Training};
pub use watch::{Observer, Status};
pub use {ravine_data as data, ravine_graph as graph, ravine_nn as nn, ravine_optim as optim};

/// What a program with its own network and loop needs.
pub mod prelude {
    pub use ravine_graph::{Array, Dtype, Param, Params, Role, Tensor, grad};
    pub use ravine_nn::loss::*;
    pub use ravine_nn::{Activation, Dense, Dropout, Init, Layer, Mode, Sequential, softmax};
    pub use ravine_optim::rules::*;
    pub use ravine_optim::{Dataset, Rule, Schedule, Trainer};
    pub use ravine_optim::{
        Function, NetworkLoss, Objective, Operator, Solver, flatten, unflatten,
    };
}

/// The manual's pages that have examples in Rust.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../../docs/curvature.md")]
    mod curvature {}
    #[doc = include_str!("../../../docs/rust.md")]
    mod rust {}
    #[doc = include_str!("../../../docs/solvers.md")]
    mod solvers {}
    #[doc = include_str!("../../../docs/svm.md")]
    mod svm {}
}
