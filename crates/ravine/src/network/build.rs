//! Giving layers their weights, from the shape of the inputs on.

use std::collections::HashMap;
use std::ops::Range;

use crate::graph::{self, Params, Tensor, trace};
use crate::nn::hippo::Shares;
use crate::nn::{Dense, Ensemble, Init, Layer, Mode, Ramps, Sequential};
use crate::settings::Layers;

/// The most weights that a network may have.
pub(crate) const MAX_WEIGHTS: usize = 1 << 28;

/// A network under construction.
pub(crate) struct Builder {
    pub params: Params,
    /// The shape of one row after the layers so far.
    pub shape: Vec<usize>,
    pub init: Init,
    /// The shape of the inputs, if they are grey images and no layer has given them a channel.
    pub grey: Option<Vec<usize>>,
    /// Whether no layer has been made yet.
    pub is_at_inputs: bool,
    /// The layers that are to be placed by the training rows.
    pub ramps: Option<Box<Ramps>>,
    pub shares: Option<Box<Shares>>,
    /// The most values that a row has had at any layer.
    pub widest: usize,
    /// The members that the next layers are made for.
    pub ensemble: Option<Ensemble>,
    /// How many more weights are allowed.
    room: usize,
    /// How many layers of each kind have been named.
    counts: HashMap<&'static str, usize>,
}

impl Builder {
    pub fn new(params: Params, shape: Vec<usize>, init: Init, room: usize) -> Self {
        Self {
            params,
            widest: 1,
            shape,
            init,
            grey: None,
            is_at_inputs: true,
            ramps: None,
            ensemble: None,
            shares: None,
            room,
            counts: HashMap::new(),
        }
    }

    /// Makes each layer in turn, tracing it once to learn the shape that it gives the next.
    pub fn stack(&mut self, layers: &Layers) -> Result<Sequential, String> {
        self.stack_part(layers, 0..layers.layers.len())
    }

    /// The same, for some of the layers.
    pub fn stack_part(
        &mut self,
        layers: &Layers,
        part: Range<usize>,
    ) -> Result<Sequential, String> {
        let mut stack = Sequential::default();
        for (number, (text, spec)) in (part.start + 1..).zip(&layers.layers[part]) {
            let (row, members) = (self.shape.clone(), self.ensemble.map(|it| it.0));
            let input = [members.as_slice(), &[1], &row].concat();
            let failed = |cause: String| {
                format!("layer {number}, `{text}`, on rows of shape {row:?}: {cause}")
            };
            let layer = (spec.make)(self).map_err(failed)?;
            let mut output = input.clone();
            let traced = trace(|| {
                output = layer.forward(Tensor::input(&input[..]), Mode::Predict).shape().to_vec();
                Vec::new()
            });
            traced.map_err(|error| match error {
                graph::Error::Trace { message, .. } => failed(message),
                other => failed(other.to_string()),
            })?;
            self.widest = self.widest.max(output.iter().product());
            self.shape = output.split_off(1 + usize::from(self.ensemble.is_some()));
            self.is_at_inputs = false;
            stack = stack.then(layer);
        }
        Ok(stack)
    }

    /// The name of the next layer of this kind: `dense1`, `dense2` and so on.
    pub fn name(&mut self, kind: &'static str) -> String {
        format!("{kind}{}", self.number(kind))
    }

    /// Counts one more layer of this kind.
    pub fn number(&mut self, kind: &'static str) -> usize {
        *self.counts.entry(kind).and_modify(|count| *count += 1).or_insert(1)
    }

    /// Lets `make` add a layer's arrays, unless one of shape `least` would be over the limit.
    ///
    /// That shape must hold no more than those arrays do together, since a file is refused if its
    /// layers ask for more than it holds.
    pub fn weighted<L>(
        &mut self,
        least: &[usize],
        make: impl FnOnce(&mut Params) -> L,
    ) -> Result<L, String> {
        let size = least.iter().fold(1, |size: usize, &length| size.saturating_mul(length));
        let over = || format!("the network would be over the limit of {MAX_WEIGHTS} weights");
        self.room = self.room.checked_sub(size).ok_or_else(over)?;
        let earlier = self.params.iter().len();
        let layer = make(&mut self.params);
        let added = self.params.iter().skip(earlier).map(|param| param.shape().size());
        debug_assert!(size <= added.sum(), "a layer asked for more weights than it has");
        Ok(layer)
    }

    pub fn dense(&mut self, units: usize) -> Result<Dense, String> {
        let name = self.name("dense");
        self.named_dense(&name, units)
    }

    pub fn named_dense(&mut self, name: &str, units: usize) -> Result<Dense, String> {
        let (inputs, init, ensemble) =
            (self.shape.iter().product::<usize>(), self.init, self.ensemble);
        self.weighted(
            &[ensemble.map_or(1, |it| it.0), inputs + 1, units],
            |params| match ensemble {
                Some(members) => members.dense(params, name, [inputs, units], init),
                None => Dense::with_init(params, name, [inputs, units], init),
            },
        )
    }

    /// The next layer of a `kind` that has so many `arrays`, each with a weight for every channel.
    pub fn by_channel<L>(
        &mut self,
        kind: &'static str,
        arrays: usize,
        make: fn(&mut Params, &str, usize) -> L,
    ) -> Result<L, String> {
        let (name, channels) = (self.name(kind), self.shape[self.shape.len() - 1]);
        self.weighted(&[arrays, channels], |params| make(params, &name, channels))
    }
}
