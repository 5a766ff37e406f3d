//! The initialisers by name.

use std::path::PathBuf;

use super::choice::{Args, Entry, Named};
use super::readers::{below_one, count, parsed, positive};
use super::{Choice, Settings};
use crate::nn::{Distribution, Init};

/// Where a network's first weights come from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Start {
    /// An initialiser.
    Drawn(Init),
    /// Training as a denoising autoencoder, on labelled and unlabelled rows.
    Pretrain {
        /// Passes over the rows; by default chosen from their number.
        epochs: Option<usize>,
        /// The share of inputs that is blanked.
        noise: f64,
    },
    /// Another model.
    File(PathBuf),
}

impl Named for Start {
    const WHAT: &str = "initialiser";
    const NAMES: &[Entry<Self>] = &[
        ("glorot", |args| scaled(args, Init::Glorot)),
        ("he", |args| scaled(args, Init::He)),
        ("lecun", |args| scaled(args, Init::Lecun)),
        ("orthogonal", |_| Ok(Self::Drawn(Init::Orthogonal))),
        ("normal", |args| Ok(Self::Drawn(Init::Normal(args.get("std", 0.01, positive)?)))),
        ("zeros", |_| Ok(Self::Drawn(Init::Zeros))),
        ("pretrain", |args| {
            let epochs = args.optional("epochs", count)?;
            Ok(Self::Pretrain { epochs, noise: args.get("noise", 0.5, below_one)? })
        }),
    ];

    fn literal(text: &str) -> Option<Result<Self, String>> {
        let is_path = text.contains(['.', '/', '\\']) && !text.ends_with(')');
        is_path.then(|| Ok(Self::File(text.into())))
    }
}

impl Settings {
    /// Takes over what gives another model's weights their meaning, to fine-tune them.
    pub(crate) fn inherit_from(&mut self, base: &Self) -> crate::Result<()> {
        for name in ["model", "dtype", "scale", "kind"] {
            self.default_to(name, base.get(name)?)?;
        }
        if let Some(name) = self.differences(base).find(|name| ["scale", "kind"].contains(name)) {
            let cause =
                "it cannot change in fine-tuning, which reads columns as the first model did";
            return Err(crate::Error::setting(name, cause));
        }
        let is_same_target = self.target.is_empty()
            || self
                .target
                .iter()
                .map(|it| it.to_lowercase())
                .eq(base.target.iter().map(|it| it.to_lowercase()));
        if is_same_target && (self.task.is_none() || self.task == base.task) {
            self.default_to("loss", base.get("loss")?)?;
        }
        Ok(())
    }
}

impl Named for Distribution {
    const WHAT: &str = "distribution";
    const NAMES: &[Entry<Self>] =
        &[("normal", |_| Ok(Self::Normal)), ("uniform", |_| Ok(Self::Uniform))];
}

fn scaled(args: &mut Args, init: fn(Distribution) -> Init) -> Result<Start, String> {
    let read = |text: &str| parsed::<Choice<Distribution>>(text).map(|choice| *choice);
    Ok(Start::Drawn(init(args.get("distribution", Distribution::Normal, read)?)))
}
