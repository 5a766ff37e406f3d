//! The layers by name.

use std::fmt::{self, Debug};
use std::sync::Arc;

use super::choice::{Entry, Named, choose, names};
use super::readers::{below_one, count, finite};
use super::{deep, grammar, recurrent, series};
use crate::network::Builder;
use crate::nn::recurrent::{Recurrent, Window};
use crate::nn::{Activation, Layer, Pool};

const MAX_MEMBERS: usize = 256;

type Make = dyn Fn(&mut Builder) -> Result<Box<dyn Layer>, String> + Send + Sync;
/// The same for a recurrent layer, which is also told the number of steps.
type MakeRecurrent =
    dyn Fn(&mut Builder, usize) -> Result<Box<dyn Recurrent>, String> + Send + Sync;

/// What a layer takes a row to be.
#[derive(Clone)]
pub(crate) enum Reads {
    /// A whole, or in a sequence each step.
    Rows,
    /// An image, to turn into a sequence.
    Pixels,
    /// A sequence, to go through step by step.
    Steps(Arc<MakeRecurrent>),
    /// An image or a sequence, to slide along.
    Windows(Window),
    /// Whatever the layers that it holds take it to be.
    Branch(Layers),
    /// A whole, to give to each of so many members.
    Members(usize),
}

/// One layer, before it has weights.
#[derive(Clone)]
pub struct LayerSpec {
    pub(crate) make: Arc<Make>,
    /// The initialiser that suits the weights that feed this layer, if it has a preference.
    pub(crate) suits: Option<&'static str>,
    pub(crate) reads: Reads,
    /// The function, if it is an activation.
    #[cfg_attr(not(feature = "diagnose"), expect(dead_code, reason = "only probes ask"))]
    pub(crate) activation: Option<Activation>,
}

impl Named for LayerSpec {
    const WHAT: &str = "layer";
    const NAMES: &[Entry<Self>] = &[
        ("dense", |args| {
            let units = args.required("units", count)?;
            Ok(Self::new(move |builder| builder.dense(units)))
        }),
        ("ramps", |args| {
            let ramps = args.required("count", count)?;
            Ok(Self::new(move |builder| builder.ramps(ramps)))
        }),
        ("ensemble", |args| {
            let members = args.required("members", count)?;
            if members > MAX_MEMBERS {
                return Err(format!("{members} members are over the limit of {MAX_MEMBERS}"));
            }
            let layer = Self::new(move |builder| Ok(builder.ensemble(members)));
            Ok(Self { reads: Reads::Members(members), ..layer })
        }),
        ("relu", |_| Ok(Self::activation(Activation::Relu, "he"))),
        ("tanh", |_| Ok(Self::activation(Activation::Tanh, "glorot"))),
        ("sigmoid", |_| Ok(Self::activation(Activation::Sigmoid, "glorot"))),
        ("gelu", |_| Ok(Self::activation(Activation::Gelu, "he"))),
        ("silu", |_| Ok(Self::activation(Activation::Silu, "he"))),
        ("selu", |_| Ok(Self::activation(Activation::Selu, "lecun"))),
        ("leaky-relu", |args| {
            Ok(Self::activation(Activation::LeakyRelu(args.get("slope", 0.01, finite)?), "he"))
        }),
        ("dropout", |args| {
            let share = args.get("p", 0.5, below_one)?;
            Ok(Self::new(move |builder| Ok(builder.dropout(share))))
        }),
        ("conv", deep::conv),
        ("maxpool", |args| deep::pool(args, Pool::Max)),
        ("avgpool", |args| deep::pool(args, Pool::Mean)),
        ("layernorm", deep::layernorm),
        ("batchnorm", deep::batchnorm),
        ("residual", deep::residual),
        ("rnn", recurrent::rnn),
        ("gru", recurrent::gru),
        ("lstm", recurrent::lstm),
        ("orthogonal", recurrent::orthogonal),
        ("hippo", recurrent::hippo),
        ("ssm", recurrent::ssm),
        ("shares", series::shares),
        ("pixels", recurrent::pixels),
    ];
}

impl LayerSpec {
    /// The name of every kind of layer.
    pub fn names() -> Vec<&'static str> {
        names::<Self>()
    }

    pub(super) fn new<L: Layer + 'static>(
        make: impl Fn(&mut Builder) -> Result<L, String> + Send + Sync + 'static,
    ) -> Self {
        Self {
            make: Arc::new(move |builder| Ok(Box::new(make(builder)?))),
            suits: None,
            reads: Reads::Rows,
            activation: None,
        }
    }

    /// A layer that only a stack can hold.
    pub(super) fn of_steps(reads: Reads, suits: Option<&'static str>) -> Self {
        let make = Arc::new(|_: &mut Builder| Err("it reads a sequence".into()));
        Self { make, suits, reads, activation: None }
    }

    fn activation(activation: Activation, suits: &'static str) -> Self {
        Self {
            suits: Some(suits),
            activation: Some(activation),
            ..Self::new(move |_| Ok(activation))
        }
    }
}

/// Layers that are applied in order.
#[derive(Clone, Default)]
pub struct Layers {
    /// Each with its text.
    pub(crate) layers: Vec<(String, LayerSpec)>,
    meaning: Vec<String>,
}

impl Layers {
    const MOST: usize = 1000;

    pub(super) fn read(text: &str) -> Result<Self, String> {
        let (terms, mut all) = (grammar::parse(text)?, Self::default());
        if terms.len() > Self::MOST {
            return Err(format!("{} layers are over the limit of {}", terms.len(), Self::MOST));
        }
        for term in terms {
            let (layer, meaning) = choose(&term)?;
            all.layers.push((term.to_string(), layer));
            all.meaning.push(meaning);
        }
        Ok(all)
    }

    /// Each layer's name in the table, however it was spelt.
    pub(crate) fn kinds(&self) -> impl Iterator<Item = &str> {
        self.meaning.iter().map(|meaning| meaning.split(' ').next().unwrap_or_default())
    }

    /// The number of members, if they are an ensemble.
    pub(crate) fn members(&self) -> Option<usize> {
        let members =
            |spec: &LayerSpec| if let Reads::Members(it) = spec.reads { Some(it) } else { None };
        self.layers.iter().find_map(|(_, spec)| members(spec))
    }

    /// The initialiser that suits the first activation.
    pub(crate) fn suited_init(&self) -> &'static str {
        self.layers.iter().find_map(|(_, layer)| layer.suits).unwrap_or("glorot")
    }
}

impl Debug for Layers {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.meaning.fmt(f)
    }
}
