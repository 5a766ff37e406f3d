//! A run, as the inquiry reaches it.

use std::fmt;

use ravine_optim::{Objective, Result};
use serde::{Deserialize, Serialize};

use crate::{Epoch, Fix, Layer, Step, figure};

/// A change to a run, in no front end's spelling.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "kind", content = "value")]
pub enum Remedy {
    /// Use this learning rate.
    Rate(f64),
    /// Let the rate fall towards zero.
    Anneal,
    /// Clip the gradient to this norm.
    Clip(f64),
    /// Use this weight decay.
    Decay(f64),
    /// Switch to Adam.
    Adapt,
    /// Switch to L-BFGS.
    QuasiNewton,
    /// Keep the best weights, and stop after so many epochs without better ones.
    StopEarly(u64),
    /// Standardise the data.
    Standardise,
    /// Draw the first weights at the scale that suits the layers.
    Reinitialise,
    /// Set to zero whichever weights are not finite.
    Repair,
    /// Start from the first weights of the seed that is so much higher.
    Restart(u64),
    /// Replace saturating activations by ReLU.
    Rectify,
    /// Replace ReLU by leaky ReLU.
    Leak,
    /// Replace plain recurrent layers by gated ones.
    Gate,
    /// Give narrow layers at least so many units.
    Widen(usize),
    /// Use this gamma in the kernel.
    Gamma(f64),
    /// Use this C.
    Cost(f64),
    /// Choose C and gamma by cross-validation.
    Search,
}

/// A run that can be repeated with changes. Nothing here may change the run itself.
///
/// Any method may fail with [`Interrupted`](ravine_optim::Error::Interrupted), which ends the
/// inquiry with what it has.
pub trait Replayable {
    /// How the user would ask for these remedies; nothing if one of them does not apply.
    fn spell(&self, remedies: &[Remedy]) -> Option<Fix>;

    /// Repeats the run, or a shorter one, with remedies that it could spell.
    fn replay(&mut self, remedies: &[Remedy]) -> Result<Outcome>;
}

/// A network's run.
pub trait Network: Replayable {
    /// Its layers, from the first to the output.
    fn layers(&mut self, moment: Moment) -> Result<Vec<Layer>>;

    /// Its first steps with these remedies, for as long as a replay or until one is not finite.
    fn retrace(&mut self, remedies: &[Remedy]) -> Result<Vec<Step>>;

    /// Its loss on a sample of the training rows.
    fn landscape(&mut self, moment: Moment) -> Result<Landscape<'_>>;
}

/// A point in a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    /// Before its first step.
    Start,
    /// The weights that it gave.
    End,
}

/// A loss, and a point on it.
pub struct Landscape<'a> {
    /// The loss as a function of every trained weight.
    pub objective: Box<dyn Objective + 'a>,
    /// The weights.
    pub x: Vec<f64>,
    /// What the rule divides each weight's step by, if it is adaptive and has taken a step.
    pub divisors: Option<Vec<f64>>,
    /// Asked before each gradient and product.
    pub keep_going: Box<dyn FnMut() -> bool + 'a>,
}

/// How well a run did.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(from = "Vec<f64>")]
pub struct Outcome {
    /// The loss of each of the rows, or batches, that all its replays are judged on. There are none
    /// if it diverged.
    pub losses: Vec<f64>,
    /// Its mean loss on training rows, if that is known.
    pub training: Option<f64>,
}

impl From<Vec<f64>> for Outcome {
    fn from(losses: Vec<f64>) -> Self {
        Self { losses, training: None }
    }
}

impl Outcome {
    /// The mean loss, which is infinite if the run diverged.
    pub fn loss(&self) -> f64 {
        let mean = self.losses.iter().sum::<f64>() / self.losses.len() as f64;
        if mean.is_finite() { mean } else { f64::INFINITY }
    }

    /// The standard error of the mean.
    pub(super) fn std_error(&self) -> f64 {
        let (mean, count) = (self.loss(), self.losses.len() as f64);
        let squares: f64 = self.losses.iter().map(|loss| (loss - mean).powi(2)).sum();
        (squares / (count * (count - 1.0)).max(1.0)).sqrt()
    }

    /// Row by row, how much lower the other's loss is.
    pub(super) fn minus(&self, other: &Self) -> Self {
        let pairs = self.losses.iter().zip(&other.losses);
        pairs.map(|(own, other)| own - other).collect::<Vec<_>>().into()
    }
}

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

/// `rate × curvature` up to which gradient descent with this momentum is stable on a quadratic.
///
/// For Adam, give `1 / (1 - β₁)` times the heavy ball's; the curvature is then the preconditioned
/// one. Cohen et al., *Adaptive gradient methods at the edge of stability*, 2022.
pub fn stability(momentum: f64, is_nesterov: bool) -> f64 {
    2.0 * (1.0 + momentum) / if is_nesterov { 1.0 + 2.0 * momentum } else { 1.0 }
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
