//! The crate as its users see it.

mod common;
mod deep;
mod degenerate;
#[cfg(feature = "diagnose")]
mod diagnosis;
mod ensembles;
mod files;
#[cfg(feature = "read")]
mod large;
mod layers;
mod learning;
mod metrics;
mod prediction;
mod ranks;
mod resuming;
mod sequences;
mod series;
mod settings;
mod solvers;
mod sparse;
mod starting;
mod svm;
mod tables;
mod weights;
