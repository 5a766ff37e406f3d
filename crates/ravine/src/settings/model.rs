//! The models by name.

use super::choice::{Entry, Named, choose, names, unknown};
use super::grammar::{self, is_same_name};
use super::{LayerSpec, Layers, Problem, SvmSpec, recurrent, svm};

/// What kind of model to train.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum ModelSpec {
    /// A network of these layers, and an output layer.
    Layers(Layers),
    /// A network whose layers are chosen for the data.
    Preset(Preset),
    /// A support vector machine.
    Svm(SvmSpec),
}

/// Spells out the layers for some data. A model records those, so a preset is free to improve.
#[derive(Clone, Copy, Debug)]
pub struct Preset(pub(crate) fn(&Problem) -> String);

impl Named for ModelSpec {
    const WHAT: &str = "model";
    const NAMES: &[Entry<Self>] = &[
        ("mlp", |_| Ok(Self::Preset(Preset(mlp)))),
        ("cnn", |_| Ok(Self::Preset(Preset(super::deep::cnn)))),
        ("rnn", |_| Ok(Self::Preset(Preset(|data| recurrent::preset(data, "rnn(128)"))))),
        ("gru", |_| Ok(Self::Preset(Preset(|data| recurrent::preset(data, "gru(64)"))))),
        ("lstm", |_| Ok(Self::Preset(Preset(|data| recurrent::preset(data, "lstm(64)"))))),
        ("orthogonal", |_| {
            Ok(Self::Preset(Preset(|data| recurrent::preset(data, "orthogonal(128)"))))
        }),
        ("hippo", |_| Ok(Self::Preset(Preset(recurrent::hippo_preset)))),
        ("ssm", |_| Ok(Self::Preset(Preset(|data| recurrent::preset(data, "ssm(64) ssm(64)"))))),
        ("linear", |_| Ok(Self::Layers(Layers::default()))),
        ("svm", svm::kernel_svm),
        ("linear-svm", svm::linear_svm),
    ];

    fn read(text: &str) -> Result<(Self, String), String> {
        let (models, layers) = (names::<Self>(), names::<LayerSpec>());
        let is_among = |names: &[&str], word| names.iter().any(|name| is_same_name(name, word));
        match &grammar::parse(text)?[..] {
            [only] if !is_among(&layers, &only.word) && is_among(&models, &only.word) => {
                choose(only)
            }
            [only] if !is_among(&layers, &only.word) => {
                Err(unknown("model or layer", &only.word, &[models, layers].concat()))
            }
            // A word that is both, such as `lstm`, is the preset unless it has arguments.
            [only] if only.arguments.is_empty() && is_among(&models, &only.word) => choose(only),
            _ => Layers::read(text).map(|all| (Self::Layers(all.clone()), format!("{all:?}"))),
        }
    }
}

fn mlp(problem: &Problem) -> String {
    // Every step updates every weight, however few of the inputs a batch has.
    const MOST_WEIGHTS: usize = 1 << 25;
    let first = match problem.shape.iter().product::<usize>() {
        ..=256 => 128,
        inputs => 1 << (MOST_WEIGHTS / inputs).clamp(32, 256).ilog2(),
    };
    format!("dense({first}) relu dense(128) relu")
}
