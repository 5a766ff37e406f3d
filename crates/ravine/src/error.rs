//! What can go wrong between settings and a saved model.

use std::fmt::Display;
use std::sync::Arc;

use crate::Diagnosis;

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be trained, used, saved or loaded. It displays as one line for the user.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is misspelt, out of range, or at odds with another.
    #[error("{name}: {cause}")]
    Setting {
        /// The field of [`Settings`](crate::Settings).
        name: String,
        /// What is wrong with it.
        cause: String,
    },
    /// Data or a file cannot be used.
    #[error("{place}: {cause}")]
    Input {
        /// The file, line and column, as far as they apply.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// The loss or the weights grew without bound.
    #[error("training diverged at step {step}: the loss grew without bound; {remedy}")]
    Diverged {
        /// The step at which that showed, counted from 1.
        step: u64,
        /// What to change.
        remedy: String,
        /// Its findings, with a fix that a replay confirmed.
        diagnosis: Arc<Diagnosis>,
    },
    /// A mistake in a traced function.
    #[error(transparent)]
    Engine(#[from] ravine_optim::Error),
}

impl Error {
    pub(crate) fn diverged(step: u64, remedy: impl Display) -> Self {
        Self::Diverged { step, remedy: remedy.to_string(), diagnosis: Arc::default() }
    }

    pub(crate) fn setting(name: &str, cause: impl Display) -> Self {
        Self::Setting { name: name.into(), cause: cause.to_string() }
    }

    /// An error about the data or file at `place`.
    #[doc(hidden)]
    pub fn input(place: impl Display, cause: impl Display) -> Self {
        Self::Input { place: place.to_string(), cause: cause.to_string() }
    }
}

impl From<ravine_data::Error> for Error {
    fn from(error: ravine_data::Error) -> Self {
        Self::input(error.place(), error.cause())
    }
}

impl From<ravine_graph::Error> for Error {
    fn from(error: ravine_graph::Error) -> Self {
        Self::Engine(error.into())
    }
}
