//! What can go wrong in tracing and running.

use std::panic::Location;

use crate::trace::MAX_SIZE;

/// The result of tracing or running.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A mistake in a traced function, or in what a plan was given.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The first mistake that was made while tracing.
    #[error("{message} (at {at})")]
    Trace {
        /// The operation, and what was wrong with its arguments.
        message: String,
        /// The line that called it.
        at: &'static Location<'static>,
    },
    /// Data or parameters that do not fit the plan.
    #[error("{0}")]
    Input(String),
    /// A tensor has more elements than an index can count.
    #[error("a tensor of shape {0:?} is over the limit of {MAX_SIZE} elements")]
    TooLarge(Box<[usize]>),
    /// The system will not give a plan this many bytes for its temporaries.
    #[error("there is not the {:.1} GiB of memory that the plan needs", *.0 as f64 / f64::from(1 << 30))]
    OutOfMemory(usize),
    /// Another of the [`Ranks`](crate::Ranks) cannot be reached.
    #[error("rank {0} has stopped")]
    RankLost(usize),
}
