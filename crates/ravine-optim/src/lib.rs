//! Update rules, schedules, and the loop that applies them to batches of data.
//!
//! ```
//! use ravine_graph::{Array, Params, Role, Tensor};
//! use ravine_optim::rules::{Adam, clip_norm};
//! use ravine_optim::{Dataset, Rule, Trainer};
//!
//! let x = Array::new([4], vec![1.0, 2.0, 3.0, 4.0])?;
//! let y = Array::new([4], vec![3.0, 6.0, 9.0, 12.0])?;
//! let data = Dataset::new([x, y])?;
//!
//! let mut params = Params::seeded(0);
//! let slope = params.add("slope", [], Role::Weight);
//! let loss = |x: Tensor, y: Tensor| (x * slope - y).square().mean();
//! let mut trainer = Trainer::new(loss, clip_norm(10.0).then(Adam::new(0.1)));
//! for epoch in 0..200 {
//!     for batch in data.shuffled(epoch).batches(2) {
//!         trainer.step(&mut params, batch)?;
//!     }
//! }
//! assert!((params[slope].get(0) - 3.0).abs() < 1e-3);
//! # Ok::<(), ravine_optim::Error>(())
//! ```
//!
//! | To | Start from |
//! |---|---|
//! | Train on batches of a [`Dataset`] | [`Trainer`], with [`rules`] and a [`Schedule`] |
//! | Write an update rule | [`Rule`] |
//! | Minimise any traced function | [`minimize()`], [`gradient_flow`], or a [`Solver`] |
//! | Get gradients and Hessian products | An [`Objective`]: [`Function`], [`VectorFunction`] or [`NetworkLoss`] |
//!
//! The feature `curvature` adds the modules `curvature` and `solvers`.
#![forbid(unsafe_code)]

mod batched;
mod constraint;
#[cfg(feature = "curvature")]
pub mod curvature;
mod dataset;
mod dynamics;
mod epoch;
mod error;
mod flow;
mod mean;
mod minimize;
mod objective;
mod operator;
mod path;
mod patience;
mod ragged;
mod rule;
pub mod rules;
mod schedule;
mod solver;
#[cfg(feature = "curvature")]
pub mod solvers;
mod sparse;
mod traced;
mod trainer;
mod update;
#[cfg(feature = "curvature")]
#[doc(hidden)]
pub mod vector;

pub use batched::Batched;
pub use dataset::{Batch, Dataset, Field, Rows};
pub use epoch::{Epoch, Progress};
pub use error::{Error, Result};
pub use flow::{Flow, gradient_flow};
pub use minimize::{Descent, minimize};
pub use objective::{Objective, Residuals};
pub use operator::{Operator, Product, Term};
pub use path::{Path, Stop};
pub use patience::Patience;
pub use ragged::Ragged;
pub use rule::{Chain, Rule};
pub use schedule::Schedule;
pub use solver::{Method, Solver};
pub use sparse::SparseRows;
pub use traced::{Function, NetworkLoss, Sample, VectorFunction, flatten, unflatten};
pub use trainer::{State, Step, Trainer};
pub use update::{Now, Update, Weight};
#[doc(hidden)]
pub use {batched::Runners, dynamics::Dynamics, operator::Interruptible};
