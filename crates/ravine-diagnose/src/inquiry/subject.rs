//! A run, as the inquiry reaches it.

use ravine_optim::{Objective, Result};
use serde::{Deserialize, Serialize};

use crate::{Fix, Layer, Step};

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
