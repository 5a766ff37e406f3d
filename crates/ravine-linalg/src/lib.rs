//! Dense matrices in double precision, and their factorisations by `faer`.
//!
//! Nothing here is generic, so `faer`'s code is compiled once, and only for those who need it.
//! Everything runs on the calling thread.
//!
//! It serves `ravine-optim`, whose results hold a [`Matrix`], an [`Eigen`] or a [`Singular`].
#![forbid(unsafe_code)]

mod factor;
mod matrix;

#[doc(hidden)]
pub use factor::Triangle;
pub use factor::{Eigen, Singular};
pub use matrix::Matrix;
