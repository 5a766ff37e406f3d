//! Says why a training run is stuck, and gives a fix that has been seen to work.
//!
//! A [`Finding`] is a hypothesis that an experiment confirmed. Free signals raise a suspicion,
//! probes of the layers and of the curvature narrow it, and a replay with the fix, beside one
//! without, settles it. The run is reached only through a few traits, so the same reasoning
//! serves Ravine's networks, its SVMs and a PyTorch module.
//!
//! Start from [`Diagnosis`], the result. It is plain data, which the feature `report` draws as one
//! HTML page.
#![forbid(unsafe_code)]

mod diagnosis;
mod figure;
mod finding;
#[cfg(feature = "inquiry")]
#[doc(hidden)]
pub mod inquiry;
#[cfg(feature = "report")]
pub mod report;

pub use diagnosis::*;
#[doc(hidden)]
pub use figure::figure;
pub use finding::{Finding, Fix};
