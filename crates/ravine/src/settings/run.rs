//! The settings that size a run and say when it ends.

use super::choice::{Entry, Named};
use super::readers::{count, is_numeric};
use crate::Metric;
use crate::graph::Dtype;

impl Named for Dtype {
    const WHAT: &str = "type";
    const NAMES: &[Entry<Self>] = &[("f32", |_| Ok(Self::F32)), ("f64", |_| Ok(Self::F64))];
}

impl Named for Metric {
    const WHAT: &str = "metric";
    const NAMES: &[Entry<Self>] = &[
        ("loss", |_| Ok(Self::Loss)),
        ("error", |_| Ok(Self::Error)),
        ("accuracy", |_| Ok(Self::Accuracy)),
        ("log-loss", |_| Ok(Self::LogLoss)),
        ("calibrated-loss", |_| Ok(Self::CalibratedLoss)),
        ("auc", |_| Ok(Self::Auc)),
        ("rmse", |_| Ok(Self::Rmse)),
        ("mae", |_| Ok(Self::Mae)),
        ("r2", |_| Ok(Self::R2)),
    ];
}

/// The most rows in one step.
#[derive(Clone, Copy, Debug)]
pub struct BatchSize(pub usize);

impl Named for BatchSize {
    const WHAT: &str = "batch size";
    const NAMES: &[Entry<Self>] = &[("full", |_| Ok(Self(usize::MAX)))];

    fn literal(text: &str) -> Option<Result<Self, String>> {
        is_numeric(text).then(|| count(text).map(Self))
    }
}

/// How many epochs without a better metric end a run, if any do.
#[derive(Clone, Copy, Debug)]
pub struct Patience(pub Option<u64>);

impl Named for Patience {
    const WHAT: &str = "patience";
    const NAMES: &[Entry<Self>] = &[("none", |_| Ok(Self(None)))];

    fn literal(text: &str) -> Option<Result<Self, String>> {
        is_numeric(text).then(|| count(text).map(|epochs| Self(Some(epochs as u64))))
    }
}
