//! The crate's one error type.

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. It displays as one line meant for the user; rows and columns count from 0.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting, an array or a model's part is unusable.
    #[error("{0}")]
    Invalid(String),
    /// An input is NaN or infinite.
    #[error("row {row}, column {column} is not a finite number")]
    NotFinite {
        /// The cell's row.
        row: usize,
        /// The cell's column.
        column: usize,
    },
    /// The inputs are too large for the kernel.
    #[error("the kernel overflows on column {column}, which reaches {value:e}; scale the inputs")]
    Overflow {
        /// The column that holds the largest input.
        column: usize,
        /// That input.
        value: f64,
    },
    /// An infinite C, or a small nu, asks for a margin that does not exist.
    #[error("the rows cannot be separated with this kernel; use a finite C, or a larger nu")]
    NotSeparable,
    /// A line of a model's text is wrong.
    #[error("line {line}: {cause}")]
    Text {
        /// The line, counted from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// The monitor answered [`Flow::Abort`](crate::Flow::Abort).
    #[error("the fit was interrupted")]
    Aborted,
}

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Invalid(format!($($message)+)));
        }
    }};
}
pub(crate) use ensure;
