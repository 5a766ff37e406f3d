//! One file for each kind of cause. Each looks for its own evidence, and then tries its remedies.

mod backward;
mod cliff;
mod clip;
mod conditioning;
mod critical;
mod dead;
mod decay;
mod divergence;
mod noise;
mod overfitting;
mod rate;

use ravine_optim::Result;

pub(super) use self::divergence::{add_divergence, broken_start};
pub(super) use self::overfitting::add_overfitting;
use super::case::Case;
use super::trials::Verdict;
use crate::Layer;

type Found = Result<Option<Verdict>>;
type Check = fn(&mut Case) -> Found;

/// The more specific come first: another rate helps with most faults, but causes few of them.
pub(super) const ALL: &[(&str, Check)] = &[
    ("clip-too-tight", clip::too_tight),
    ("decay-too-strong", decay::too_strong),
    ("exploding-gradient", backward::exploding),
    ("dead-units", dead::from_the_start),
    ("vanishing-gradient", backward::vanishing),
    ("ill-conditioned", conditioning::ill_conditioned),
    ("cliff", cliff::cliff),
    ("poor-minimum", critical::poor_minimum),
    ("saddle and plateau", critical::flat),
    ("noise-floor", noise::noise_floor),
    ("the rate", rate::wrong_rate),
    ("dead-units", dead::in_training),
];

/// A layer as a sentence names it.
fn place(layers: &[Layer], at: usize) -> String {
    format!("layer {} ({})", at + 1, layers[at].name)
}
