//! Dense matrices in double precision, and their factorisations by `faer`.
//!
//! Nothing here is generic, so `faer`'s code is compiled once, and only for those who need it.
//! Everything runs on the calling thread.
#![forbid(unsafe_code)]

mod factor;
mod matrix;

pub use factor::{Eigen, Singular, Triangle};
pub use matrix::Matrix;
