//! The recurrent layers and presets by name, and the defaults that suit them.

use std::sync::Arc;

use super::choice::{Args, Entry, Named, unknown};
use super::grammar::{self, is_same_name};
use super::layers::Reads;
use super::readers::{count, flag, positive, whole};
use super::{LayerSpec, Problem, Settings, chosen};
use crate::Result;
use crate::graph::Params;
use crate::nn::hippo::{Bank, Hippo, HippoCell, HippoLayer, Measure};
use crate::nn::orthogonal::{By, Orthogonal};
use crate::nn::recurrent::{Gru, Lstm, Outputs, Pixels, Recurrent, Rnn, Shuffle};
use crate::nn::{Init, Ssm};

const PRESETS: [&str; 6] = ["rnn", "gru", "lstm", "orthogonal", "hippo", "ssm"];
/// The most coefficients of one channel in windows: a step multiplies by a matrix of that size.
const MAX_WINDOWED: usize = 2048;
const MAX_ORTHOGONAL: usize = 4096;
const MAX_GIVENS_LAYERS: usize = 1024;
/// A run takes this many updates by default, unless they would read more steps than this.
const UPDATES: usize = 3000;
const STEPS_IN_RUN: usize = 30_000_000;

impl Named for Outputs {
    const WHAT: &str = "kind of outputs";
    const NAMES: &[Entry<Self>] = &[("last", |_| Ok(Self::Last)), ("every", |_| Ok(Self::Every))];
}

impl Named for By {
    const WHAT: &str = "way to stay orthogonal";
    const NAMES: &[Entry<Self>] = &[
        ("givens", |args| match args.get("layers", 16, count)? {
            layers @ ..=MAX_GIVENS_LAYERS => Ok(Self::Givens(layers)),
            layers => Err(format!("{layers} layers are over the limit of {MAX_GIVENS_LAYERS}")),
        }),
        ("projection", |_| Ok(Self::Projection)),
        ("riemannian", |_| Ok(Self::Riemannian)),
        ("exp", |_| Ok(Self::Exp)),
    ];
}

/// What a recurrent layer is made from.
struct Site<'a> {
    params: &'a mut Params,
    name: &'a str,
    /// Its channels and units.
    shape: [usize; 2],
    /// The length of the longest sequence in training.
    steps: usize,
    init: Init,
}

/// A recurrent layer of `units`. `weights` gives a shape that fits in its arrays, from its channels.
fn layer<L: Recurrent + 'static>(
    (kind, units): (&'static str, usize),
    weights: impl Fn(usize) -> [usize; 2] + Send + Sync + 'static,
    make: impl Fn(Site) -> L + Send + Sync + 'static,
) -> Result<LayerSpec, String> {
    let reads = Reads::Steps(Arc::new(move |builder, steps| {
        let (name, channels) = (builder.name(kind), builder.shape.iter().product());
        let (name, shape, init) = (&name, [channels, units], builder.init);
        builder.shape = vec![units];
        let make = |params: &mut _| make(Site { params, name, shape, steps, init });
        Ok(Box::new(builder.weighted(&weights(channels), make)?))
    }));
    Ok(LayerSpec::of_steps(reads, Some("lecun")))
}

fn gated<L: Recurrent + 'static>(
    args: &mut Args,
    (kind, gates): (&'static str, usize),
    make: fn(Site) -> L,
) -> Result<LayerSpec, String> {
    let units = args.required("units", count)?;
    layer((kind, units), move |channels| [channels + units, gates * units], make)
}

pub(super) fn rnn(args: &mut Args) -> Result<LayerSpec, String> {
    gated(args, ("rnn", 1), |at| Rnn::new(at.params, at.name, at.shape, at.init))
}

pub(super) fn gru(args: &mut Args) -> Result<LayerSpec, String> {
    gated(args, ("gru", 3), |at| {
        Gru::new(at.params, at.name, at.shape, at.init).spanning(at.params, at.steps)
    })
}

pub(super) fn lstm(args: &mut Args) -> Result<LayerSpec, String> {
    gated(args, ("lstm", 4), |at| {
        Lstm::new(at.params, at.name, at.shape, at.init).spanning(at.params, at.steps)
    })
}

pub(super) fn orthogonal(args: &mut Args) -> Result<LayerSpec, String> {
    let units = args.required("units", count)?;
    let by = args.get("by", By::Exp, |text| Ok(By::read(text)?.0))?;
    // Givens layers have few weights, so the limit on those says nothing of the matrix they make.
    if units > MAX_ORTHOGONAL {
        return Err(format!("{units} units are over the limit of {MAX_ORTHOGONAL}"));
    }
    let rows = if let By::Givens(layers) = by { layers } else { units };
    let make = move |at: Site| Orthogonal::new(at.params, at.name, at.shape, by, at.init);
    layer(("orthogonal", units), move |channels| [channels + rows, units], make)
}

pub(super) fn hippo(args: &mut Args) -> Result<LayerSpec, String> {
    let units = args.required("units", count)?;
    let order = args.get("order", 32, count)?;
    let measure = args.get("measure", Measure::LegS, super::readers::parsed)?;
    let windows = args.get("window", Vec::new(), |text| text.split(' ').map(positive).collect())?;
    let has_feedback = args.get("feedback", false, flag)?;
    let (width, most) = match measure {
        Measure::LegS if !windows.is_empty() => {
            return Err("legs keeps all of the past, so a window needs measure=legt or lagt".into());
        }
        Measure::LegS => (order, Hippo::MAX_ORDER),
        _ => (order * windows.len().max(1), MAX_WINDOWED),
    };
    if width > most {
        return Err(format!("{width} coefficients for each channel are over the limit of {most}"));
    }
    let bank = Bank::new(measure, order, &windows);
    if has_feedback {
        let make =
            move |at: Site| HippoCell::new(at.params, at.name, at.shape, bank.clone(), at.init);
        layer(("hippo", units), move |channels| [channels + units + width, 2 * units], make)
    } else {
        let make =
            move |at: Site| HippoLayer::new(at.params, at.name, at.shape, bank.clone(), at.init);
        layer(("hippo", units), move |channels| [channels.saturating_mul(width + 1), units], make)
    }
}

pub(super) fn ssm(args: &mut Args) -> Result<LayerSpec, String> {
    let units = args.required("units", count)?;
    let order = args.get("order", 8, count)?;
    if !order.is_multiple_of(2) || order > 1024 {
        return Err(format!("order: expected an even number up to 1024, but found {order}"));
    }
    let make = move |at: Site| Ssm::new(at.params, at.name, at.shape, [order, at.steps], at.init);
    layer(("ssm", units), move |channels| [channels + units, 2 * units], make)
}

pub(super) fn pixels(args: &mut Args) -> Result<LayerSpec, String> {
    const ORDERS: [(&str, Shuffle); 5] = [
        ("none", Shuffle::None),
        ("false", Shuffle::None),
        ("random", Shuffle::Random(0)),
        ("true", Shuffle::Random(0)),
        ("bit-reversal", Shuffle::BitReversal),
    ];
    let shuffle = args.get("permute", Shuffle::None, |text| {
        let named = ORDERS.iter().find(|(name, _)| is_same_name(name, text)).map(|found| found.1);
        let seeded = || whole(text).ok().map(Shuffle::Random);
        named.or_else(seeded).ok_or_else(|| unknown("order", text, &ORDERS.map(|order| order.0)))
    })?;
    Ok(LayerSpec { reads: Reads::Pixels, ..LayerSpec::new(move |_| Ok(Pixels(shuffle))) })
}

/// The layers of a preset, after any that turn an image into a sequence.
pub(super) fn preset(problem: &Problem, layers: &str) -> String {
    if problem.steps.is_some() { layers.into() } else { format!("pixels {layers}") }
}

/// Short windows find the shapes in a signal, and a memory of its whole past finds where they lie.
pub(super) fn hippo_preset(problem: &Problem) -> String {
    if problem.steps.is_some() {
        return "hippo(64, order=8, measure=legt, window=8 32) hippo(128, order=4)".into();
    }
    let order = problem.shape.iter().take(2).product::<usize>().min(768);
    format!("dropout(0.15) pixels hippo(512, order={order}) dropout(0.2) dense(256) relu")
}

impl Settings {
    /// Whether the model has recurrent layers, or is a preset that will.
    pub(crate) fn is_recurrent(&self) -> bool {
        let terms = self.model.iter().flat_map(|model| grammar::parse(&model.to_string()));
        terms.flatten().any(|term| PRESETS.iter().any(|name| is_same_name(name, &term.word)))
            || self.layers().layers.iter().any(|(_, layer)| layer.is_recurrent())
    }

    /// Whether the model reads its inputs as sequences, with no `pixels` to make them.
    #[doc(hidden)]
    pub fn reads_sequences(&self) -> bool {
        let makes_them = |(_, layer): &(_, LayerSpec)| matches!(layer.reads, Reads::Pixels);
        self.is_recurrent() && !self.layers().layers.iter().any(makes_them)
    }

    /// Fills in what suits a recurrent model better than the usual defaults do.
    pub(super) fn complete_recurrent(&mut self, problem: &Problem) -> Result<()> {
        if !self.is_recurrent() || self.optimizer.is_some() {
            return Ok(());
        }
        self.default_to("clip", "norm(1)")?;
        let Some(steps) = problem.steps else { return Ok(()) };
        // A row is many steps of work, so small batches already keep the threads busy.
        self.default_to("batch_size", (problem.rows / 32).next_power_of_two().clamp(8, 32))?;
        let batch = chosen(&self.batch_size).0.min(problem.rows);
        let updates = UPDATES.min(STEPS_IN_RUN / (batch * steps));
        self.default_to("epochs", (updates / problem.rows.div_ceil(batch)).clamp(8, 300))
    }
}
