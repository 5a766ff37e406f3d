//! What is wrong with a run, and what to do about it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The settings to change, each with its new value.
pub type Fix = Map<String, Value>;

/// A problem with a run or its data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind, such as `rate-too-high`.
    pub id: String,
    /// What shows it, and what the fix did in a replay. It has no final full stop.
    pub evidence: String,
    /// The layer, step or column where it shows.
    pub place: String,
    /// What to change. It is empty if nothing that was tried helped.
    pub fix: Fix,
}

impl Finding {
    /// A finding with these fields.
    #[doc(hidden)]
    pub fn new(id: &str, evidence: String, place: String, fix: Fix) -> Self {
        Self { id: id.into(), evidence, place, fix }
    }
}
