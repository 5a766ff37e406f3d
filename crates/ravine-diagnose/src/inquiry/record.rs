//! What is known of a run before any probe.

use std::fmt;

use serde::Deserialize;

use super::Outcome;
use crate::{Epoch, figure};

/// What replays are measured against.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Standard {
    /// How the run itself did, if it ran on these rows.
    pub outcome: Option<Outcome>,
    /// The loss of a constant guess.
    pub baseline: f64,
    /// How far a constant guess is from the least loss that the targets allow.
    pub span: f64,
    /// Whether training never saw the rows that are judged.
    pub is_held_out: bool,
    /// Whether a replay is as long as the run, which is then its own control.
    pub is_whole: bool,
}

/// The first-order rule of a run.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Rule {
    /// Its learning rate, before any schedule.
    pub rate: f64,
    /// A rate that often suits it.
    pub usual_rate: f64,
    /// The rate times the largest curvature at which it is stable, if that is known.
    pub stability: Option<f64>,
    /// Whether it scales each weight's step.
    pub is_adaptive: bool,
    /// Whether the weights that it gives are an average.
    pub averages: bool,
}

/// The pull of a run's weights towards zero.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Decay {
    /// Its coefficient.
    pub strength: f64,
    /// Whether it shrinks the weights directly, and is not part of the gradient.
    pub is_decoupled: bool,
}

impl Decay {
    /// How many times stronger it is than is usual for its kind.
    pub(super) fn excess(self) -> f64 {
        self.strength / if self.is_decoupled { 0.1 } else { 1e-3 }
    }
}

/// The inputs whose scales differ most.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Scales {
    /// The name and root mean square of the largest input.
    pub largest: (String, f64),
    /// The name and standard deviation of the input that varies least, among those that do.
    pub smallest: (String, f64),
}

impl Scales {
    /// Whether they are far from those of standardised inputs.
    pub(super) fn are_uneven(&self) -> bool {
        self.largest.1 > 30.0 * self.smallest.1.min(1.0) || self.largest.1 < 0.03
    }
}

/// What is known of a network's run without any probe.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Record {
    /// Its finished epochs.
    pub epochs: Vec<Epoch>,
    /// The epoch, counted from 1, whose weights early stopping kept.
    pub best_epoch: Option<u64>,
    /// The loss of its first step.
    pub first_loss: Option<f64>,
    /// The step at which it diverged, if it did.
    pub diverged_at: Option<u64>,
    /// Its rule, unless a solver chose the steps.
    pub rule: Option<Rule>,
    /// The largest norm that clipping leaves a gradient, if it clips.
    pub clip: Option<f64>,
    /// Its weight decay, if it has any.
    pub decay: Option<Decay>,
    /// The name of an array of weights that was not finite before the first step, if one was.
    pub not_finite: Option<String>,
    /// The rows in a step, unless that is all of them.
    pub batch_size: Option<usize>,
    /// How many numbers it trains.
    pub weights: usize,
    /// The scales of its inputs, if they were not standardised.
    pub scales: Option<Scales>,
    /// Whether replays would add a wait that is noticed, so that only a grave alarm is worth them.
    #[serde(default)]
    pub are_replays_dear: bool,
    /// What its replays are measured against.
    pub standard: Standard,
}

impl fmt::Display for Scales {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { largest: (large, size), smallest: (small, spread) } = self;
        let (size, spread) = (figure(*size), figure(*spread));
        write!(f, "{large} has values of about {size}, while {small} varies by {spread}")
    }
}
