//! What can go wrong in training.

use std::sync::Arc;

/// The result of training.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why training could not start or go on.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A mistake in the traced function, or data that does not fit it.
    #[error(transparent)]
    Graph(#[from] ravine_graph::Error),
    /// The loss or its gradient stopped being finite, and did not recover.
    #[error(
        "training diverged at step {step}: the loss or its gradient is no longer finite; \
         lower the learning rate, or clip the gradient"
    )]
    Diverged {
        /// The first of the steps that failed, counted from 1.
        step: u64,
    },
    /// A second derivative, or a Jacobian, is infinite or NaN.
    #[error("the derivatives are not finite at this point")]
    NotFinite,
    /// An [`Objective`](crate::Objective) gives only its gradient.
    #[error("this objective has no second derivatives; lbfgs needs none")]
    NoHessian,
    /// The caller's own objective or operator failed.
    #[error(transparent)]
    Callback(Arc<dyn std::error::Error + Send + Sync>),
    /// The caller asked to stop. A solver reports this as its reason for stopping, not as an error.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn input(message: impl Into<String>) -> Self {
        ravine_graph::Error::Input(message.into()).into()
    }
}
