//! Between named arrays and the one flat vector that solvers work on.

use ravine_graph::{Param, Params, Real, Role, Runner, Tensor, Values, with_values};

use crate::{Error, Result};

/// The trained arrays, one after another in the order of their adding.
pub fn flatten(params: &Params) -> Vec<f64> {
    params.trained().flat_map(|param| params[param].iter()).collect()
}

/// Overwrites the trained arrays from a vector in the order of [`flatten`].
pub fn unflatten(params: &mut Params, x: &[f64]) -> Result<()> {
    let (wanted, given) = (length(params), x.len());
    if wanted != given {
        return Err(Error::input(format!("the vector has {given} numbers, not {wanted}")));
    }
    let mut rest = x;
    for param in params.trained().collect::<Vec<_>>() {
        let (own, later) = rest.split_at(param.shape().size());
        params[param].assign(own.iter().copied());
        rest = later;
    }
    Ok(())
}

/// How many numbers are trained.
pub(super) fn length(params: &Params) -> usize {
    params.trained().map(|param| param.shape().size()).sum()
}

pub(super) fn tensors(params: &Params) -> Vec<Tensor> {
    params.trained().map(Param::tensor).collect()
}

/// Zeros in the shapes of the trained arrays, to hold a direction.
pub(super) fn direction_for(params: &Params) -> Params {
    let mut direction = Params::new(params.dtype(), 0);
    for param in params.trained() {
        direction.add(params.name(param), param.shape(), Role::Weight);
    }
    direction
}

/// How the outputs of one run enter a flat result.
#[derive(Clone, Copy)]
pub(super) enum Collect {
    Write(f64),
    Add(f64),
}

impl Collect {
    /// For one of several batches, whose results are averaged with these shares.
    pub fn batch(index: usize, share: f64) -> Self {
        if index == 0 { Self::Write(share) } else { Self::Add(share) }
    }

    /// Takes the runner's outputs in turn, from the first until `flat` is full.
    pub fn outputs(self, runner: &Runner, mut flat: &mut [f64]) {
        let mut outputs = (0..).map(|index| runner.output(index));
        while !flat.is_empty() {
            let output = outputs.next().expect("the range has no end");
            let (own, later) = flat.split_at_mut(output.len());
            self.one(output, own);
            flat = later;
        }
    }

    fn one(self, output: &Values, to: &mut [f64]) {
        with_values!(output, |from| {
            let pairs = to.iter_mut().zip(from.iter());
            match self {
                Self::Write(share) => pairs.for_each(|(to, from)| *to = share * from.to_f64()),
                Self::Add(share) => pairs.for_each(|(to, from)| *to += share * from.to_f64()),
            }
        });
    }
}
