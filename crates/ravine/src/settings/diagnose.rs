//! How hard a run is examined.

use super::choice::{Entry, Named};

/// When the costly probes run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Diagnose {
    /// When a cheap signal calls for them.
    Auto,
    /// Always.
    Full,
    /// Never, and no signal is read either.
    None,
}

impl Named for Diagnose {
    const WHAT: &str = "diagnosis";
    const NAMES: &[Entry<Self>] =
        &[("auto", |_| Ok(Self::Auto)), ("full", |_| Ok(Self::Full)), ("none", |_| Ok(Self::None))];
}
