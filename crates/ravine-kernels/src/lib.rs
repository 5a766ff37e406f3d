//! The loops that Ravine spends its time in, and the threads that run them.
//!
//! A kernel is plain data (a [`Product`], a [`Fused`] program) that names its operands by
//! [`Place`]. Its caller supplies the memory, the [`Scratch`] space, the instruction set and the
//! share of the work, so one kernel serves any number of threads and never allocates.
//!
//! This crate serves Ravine's others, and has no stable API.

mod aligned;
mod flush;
mod fused;
mod isa;
mod kernel;
pub mod lanes;
mod math;
mod matrix;
mod memory;
mod multiplier;
mod op;
mod pool;
mod product;
mod real;
mod sparse;
mod team;
mod windows;

pub use aligned::Aligned;
pub use flush::FlushSubnormals;
pub use fused::{Fold, Fused, Instruction, Operand, Role};
pub use isa::Isa;
pub use kernel::{Kernel, Part, Scratch};
pub use memory::{Place, Spaces, prefetch};
pub use multiplier::Multiplier;
pub use op::Op;
pub use pool::Pool;
pub use product::{Convolution, Factor, Pass, Product};
pub use real::{Dtype, Real};
pub use sparse::Sparse;
pub use team::{Team, default_threads};
pub use windows::Windows;
