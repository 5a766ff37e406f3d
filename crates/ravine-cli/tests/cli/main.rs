//! The command as its users see it.

mod common;
mod errors;
mod everyday;
mod images;
mod outputs;
#[cfg(unix)]
mod signals;
