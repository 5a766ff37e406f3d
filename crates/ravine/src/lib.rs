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
//! | To | Start from |
//! |---|---|
//! | Read a file, or make rows in memory | `Data::read`, [`data::Table`] |
//! | Follow, stop or resume a run, and get its scores and [`Finding`]s | [`Training`] |
//! | Train on more data than memory, or on several machines | [`LargeData`], [`ranks`] |
//! | Choose between settings | [`cross_validate`], [`compare()`] |
//! | Serve a model | [`Model::from_bytes`], [`Predictor`], [`Stream`] |
//! | Write a network and a loop of your own | [`prelude`] |
//! | Minimise any function, or measure its curvature | [`optim`] |
//! | Fit an SVM on arrays of your own | [`svm`] |
//!
//! [`data`], [`graph`], [`nn`], [`optim`] and [`diagnose`] are whole crates. Where their examples
//! say `ravine_nn`, write `ravine::nn`.
#![forbid(unsafe_code)]

mod caveats;
mod coding;
mod compare;
mod diagnosis;
mod error;
mod evaluation;
mod examples;
mod file;
mod folds;
mod history;
mod holdout;
mod input;
mod job;
mod large;
mod layout_notes;
mod members;
mod metrics;
mod model;
mod network;
#[cfg(feature = "read")]
mod parts;
#[cfg(feature = "images")]
mod pictures;
mod predictions;
mod predictor;
pub mod ranks;
#[cfg(feature = "read")]
mod read;
mod resume;
mod scored;
mod sequences;
pub mod settings;
mod sparse;
pub mod svm;
mod training;
mod watch;

pub use compare::{Comparison, Entry, compare};
pub use error::{Error, Result};
pub use evaluation::{Confusion, Evaluation};
#[doc(hidden)]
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

/// What a program with its own network and loop needs, from [`graph`], [`nn`] and [`optim`].
///
/// Layers keep their weights in [`Params`](graph::Params), a loss is a closure of
/// [`Tensor`](graph::Tensor)s, and a [`Trainer`](optim::Trainer) lowers it by a chain of rules.
///
/// ```
/// use ravine::prelude::*;
///
/// let x = Array::new([4, 2], vec![0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0])?;
/// let xor = Dataset::new([x, Array::new([4], vec![0u32, 1, 1, 0])?])?;
///
/// let mut params = Params::seeded(0);
/// let hidden = Dense::new(&mut params, "hidden", 2, 16);
/// let output = Dense::new(&mut params, "output", 16, 2);
/// let net = |x: Tensor| output.apply(hidden.apply(x).tanh());
///
/// let loss = |x: Tensor, y: Tensor| cross_entropy(net(x), y).mean();
/// let mut trainer = Trainer::new(loss, clip_norm(1.0).then(Adam::new(0.05)));
/// for epoch in 0..200 {
///     for batch in xor.shuffled(epoch).batches(4) {
///         trainer.step(&mut params, batch)?;
///     }
/// }
/// assert_eq!(xor.mean(&params, |x: Tensor, y: Tensor| zero_one(net(x), y))?, 0.0);
/// # Ok::<(), ravine::Error>(())
/// ```
pub mod prelude {
    #[doc(no_inline)]
    pub use ravine_graph::{Array, Dtype, Param, Params, Role, Tensor, grad};
    #[doc(no_inline)]
    pub use ravine_nn::{
        Activation, Dense, Dropout, Init, Layer, Mode, Sequential, loss::*, softmax,
    };
    #[doc(no_inline)]
    pub use ravine_optim::{
        Dataset, Function, NetworkLoss, Objective, Operator, Rule, Schedule, Solver, Trainer,
        flatten, rules::*, unflatten,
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
