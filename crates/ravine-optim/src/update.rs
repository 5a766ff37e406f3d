//! What an update rule works on: each weight, its gradient and its state.

use std::cell::RefCell;

use ravine_graph::{Param, Params, Role, Tensor};

/// What is known just before an update.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Now {
    /// Which update this is, counted from 1.
    pub t: f64,
    /// The learning rate, as scheduled.
    pub rate: f64,
    /// The Euclidean norm of the whole gradient, which is finite.
    pub gradient_norm: f64,
}

/// Computes a number for each update, from the present and from one number that it remembers.
pub(crate) type Scalar = Box<dyn Fn(Now, &mut f64) -> f64>;

/// The update that is being traced.
pub struct Update<'a> {
    pub(crate) weights: Vec<Weight<'a>>,
    /// Each with what it remembers at first.
    pub(crate) scalars: Vec<(Scalar, f64)>,
    raw_gradients: Vec<Tensor>,
}

/// One trained array on its way through a chain.
pub struct Weight<'a> {
    /// Its value so far. What the last link leaves here is stored.
    pub value: Tensor,
    /// Its gradient, as earlier links have changed it.
    pub gradient: Tensor,
    /// Whether weight decay applies to it.
    pub decays: bool,
    pub(crate) param: Param,
    /// The state that a model should use in its place, and that state's new value.
    pub(crate) result: Option<(Param, Tensor)>,
    params: &'a Params,
    states: &'a RefCell<Params>,
}

impl<'a> Update<'a> {
    /// Starts from each trained array and its gradient. Rules add their arrays to `states`.
    pub(crate) fn new(
        params: &'a Params,
        gradients: impl Iterator<Item = Tensor>,
        states: &'a RefCell<Params>,
    ) -> Self {
        let weight = |(param, gradient): (Param, Tensor)| Weight {
            value: param.tensor(),
            gradient,
            decays: params.role(param) == Role::Weight,
            param,
            result: None,
            params,
            states,
        };
        let raw_gradients: Vec<Tensor> = gradients.collect();
        let weights = params.trained().zip(raw_gradients.iter().copied()).map(weight).collect();
        Self { weights, scalars: Vec::new(), raw_gradients }
    }

    /// Every trained array.
    pub fn weights(&mut self) -> &mut [Weight<'a>] {
        &mut self.weights
    }

    /// A number that is computed afresh for each update, in double precision.
    pub fn scalar(&mut self, value: impl Fn(Now) -> f64 + 'static) -> Tensor {
        self.running(0.0, move |now, _| value(now))
    }

    /// The same, for a number that needs a running sum or product. Checkpoints keep that.
    pub fn running(
        &mut self,
        initial: f64,
        value: impl Fn(Now, &mut f64) -> f64 + 'static,
    ) -> Tensor {
        self.scalars.push((Box::new(value), initial));
        Tensor::input([])
    }

    /// Whether [`Now::gradient_norm`] is still the norm of the weights' gradients.
    pub(crate) fn has_raw_gradients(&self) -> bool {
        self.weights.iter().map(|weight| &weight.gradient).eq(&self.raw_gradients)
    }
}

impl Weight<'_> {
    /// A new array of this weight's shape, which starts at zero and lasts from update to update.
    pub fn state(&self, name: &str) -> Param {
        self.state_from(name, 0.0)
    }

    /// The same, starting at `initial`.
    pub fn state_from(&self, name: &str, initial: f64) -> Param {
        let name = format!("{}.{name}", self.params.name(self.param));
        let mut states = self.states.borrow_mut();
        let state = states.add(&name, self.param.shape(), Role::State);
        if initial != 0.0 {
            states[state].assign(std::iter::repeat(initial));
        }
        state
    }

    /// The same, starting as a copy of the weight.
    pub fn state_copy(&self, name: &str) -> Param {
        let state = self.state(name);
        self.states.borrow_mut()[state].copy_from(&self.params[self.param]);
        state
    }

    /// Keeps an exponential moving average of `x` as a new state, and returns its new value.
    pub fn moving_average(&self, name: &str, x: Tensor, decay: f64) -> Tensor {
        let average = self.state(name);
        average.assign(average.tensor().lerp(x, 1.0 - decay))
    }

    /// A step's size for this weight: `size` times its rate factor.
    pub fn own(&self, size: Tensor) -> Tensor {
        size * self.params.rate_factor(self.param)
    }

    /// Takes a step of `size` times `direction`, downhill.
    pub fn descend(&mut self, size: Tensor, direction: Tensor) {
        self.value = self.value - self.own(size) * direction;
    }

    /// Moves a new state a `share` of the way to `x` in each update, and makes it the result of
    /// training in place of the weight itself. Returns its new value.
    pub fn average_result(&mut self, name: &str, x: Tensor, share: Tensor) -> Tensor {
        let average = self.state_copy(name);
        self.result.insert((average, average.assign(average.tensor().lerp(x, share)))).1
    }

    /// The result of training so far in the chain: the value, or an average of it.
    pub fn result(&self) -> Tensor {
        self.result.map_or(self.value, |(_, average)| average)
    }
}
