//! The crate's one error type.

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What is wrong with some data, and where. It displays as one line meant for the user.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct Error {
    place: String,
    cause: String,
}

impl Error {
    pub(crate) fn new(place: impl ToString, cause: impl ToString) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }

    /// The file, line and column, as far as they apply.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// What is wrong there, with the fix if one is known.
    pub fn cause(&self) -> &str {
        &self.cause
    }
}

/// Quotes a user's text for a message, kept short and on one line.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
