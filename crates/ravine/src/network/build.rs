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

    /// Makes sure that an array of this shape is within the limit, before it is allocated.
    pub fn reserve(&mut self, shape: &[usize]) -> Result<(), String> {
        let size = shape.iter().fold(1, |size: usize, &length| size.saturating_mul(length));
        let over = || format!("the network would be over the limit of {MAX_WEIGHTS} weights");
        self.room = self.room.checked_sub(size).ok_or_else(over)?;
        Ok(())
    }

    pub fn dense(&mut self, units: usize) -> Result<Dense, String> {
        let name = self.name("dense");
        self.named_dense(&name, units)
    }

    pub fn named_dense(&mut self, name: &str, units: usize) -> Result<Dense, String> {
        let inputs: usize = self.shape.iter().product();
        self.reserve(&[self.ensemble.map_or(1, |it| it.0), inputs + 1, units])?;
        Ok(match self.ensemble {
            Some(members) => members.dense(&mut self.params, name, [inputs, units], self.init),
            None => Dense::with_init(&mut self.params, name, [inputs, units], self.init),
        })
    }
}
