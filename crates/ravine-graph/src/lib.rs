//! Tensors, their derivatives, and a compiler that turns both into a plan with no allocation.
//!
//! A computation is [`trace`]d once into a [`Graph`], compiled into a [`Plan`], and then run any
//! number of times by a [`Runner`]. Derivatives are ordinary tensors, so they nest to any order.
//! [`Tensor`] has the operations, [`Params`] the named arrays, and [`Scan`] loops.
//!
//! ```
//! use ravine_graph::{Dtype, Runner, Tensor, grad, trace};
//!
//! let graph = trace(|| {
//!     let x = Tensor::input([2]);
//!     let slope = grad((x * x * x).sum(), x);
//!     vec![slope, grad(slope.sum(), x)]
//! })?;
//! let mut runner = Runner::new(graph.compile(Dtype::F64, 1));
//! runner.input(0).assign([1.0, 2.0]);
//! runner.run(&[], &mut [])?;
//! assert_eq!(runner.output(0).to_vec(), [3.0, 12.0]);
//! assert_eq!(runner.output(1).to_vec(), [6.0, 12.0]);
//! # Ok::<(), ravine_graph::Error>(())
//! ```
#![deny(unsafe_code)]

mod array;
mod compile;
mod derive;
mod error;
#[expect(unsafe_code, reason = "the executor hands the arena's addresses to the kernels")]
mod execute;
mod fixed;
#[doc(hidden)]
pub mod ir;
mod params;
mod plan;
mod ranks;
mod scan;
mod shape;
mod tensor;
mod trace;
mod values;

pub use array::{Array, Data, Element};
pub use derive::{grad, gradients, jvp, vjp};
pub use error::{Error, Result};
pub use execute::Runner;
#[doc(inline)]
pub use ir::Graph;
pub use params::{Constraint, Param, Params, Random, Role};
pub use plan::Plan;
pub use ranks::{Ranks, Share};
pub use ravine_kernels::{Dtype, default_threads};
#[doc(hidden)]
pub use ravine_kernels::{Isa, Real};
pub use scan::Scan;
pub use shape::Shape;
pub use tensor::Tensor;
pub use trace::{fail, trace};
pub use values::Values;
