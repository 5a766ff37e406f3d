//! The command as its users see it.

mod common;
mod errors;
mod everyday;
mod formats;
mod images;
#[cfg(unix)]
mod large;
mod libsvm;
#[cfg(unix)]
mod limits;
#[cfg(unix)]
mod mpi;
mod outputs;
#[cfg(unix)]
mod reports;
mod signals;
mod tables;
