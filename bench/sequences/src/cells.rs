//! Networks of one recurrent layer, by name.

use ravine_graph::{Params, Tensor};
use ravine_nn::orthogonal::{By, Orthogonal};
use ravine_nn::recurrent::{Cell, CellWeights, Gru, Lstm, Outputs, Rnn, Stack};
use ravine_nn::{Dense, Distribution, Init, Sequential, Ssm};

use crate::Outcome;

/// The minimal gated unit of Zhou et al. (2016), written as a user of the library would write it.
struct Minimal {
    gate: CellWeights,
    new: CellWeights,
}

impl Cell for Minimal {
    fn widths(&self) -> Vec<usize> {
        vec![self.gate.units()]
    }

    fn step(&self, state: &[Tensor], x: Tensor) -> Vec<Tensor> {
        let gate = self.gate.apply(x, state[0]).sigmoid();
        vec![state[0].lerp(self.new.apply(x, gate * state[0]).tanh(), gate)]
    }
}

/// New weights, and a recurrent layer with a dense one after it.
pub fn network(
    cell: &str,
    [steps, channels, units, classes]: [usize; 4],
    outputs: Outputs,
) -> Outcome<(Params, Sequential)> {
    let (mut params, stack) = (Params::seeded(0), Stack::new(channels, outputs));
    let (p, shape, init) = (&mut params, [channels, units], Init::Glorot(Distribution::Uniform));
    let stack = match cell {
        "rnn" => stack.then(Rnn::new(p, cell, shape, init)),
        "gru" => stack.then(Gru::new(p, cell, shape, init).spanning(p, steps)),
        "lstm" => stack.then(Lstm::new(p, cell, shape, init).spanning(p, steps)),
        "ssm" => stack.then(Ssm::new(p, cell, shape, [8, steps], init)),
        "minimal" => {
            let [gate, new] = ["gate", "new"].map(|name| CellWeights::new(p, name, shape, 1, init));
            stack.then(Minimal { gate, new })
        }
        "givens" => stack.then(Orthogonal::new(p, cell, shape, By::Givens(16), init)),
        "projection" => stack.then(Orthogonal::new(p, cell, shape, By::Projection, init)),
        "riemannian" => stack.then(Orthogonal::new(p, cell, shape, By::Riemannian, init)),
        "exp" => stack.then(Orthogonal::new(p, cell, shape, By::Exp, init)),
        _ => Err(format!("there is no cell `{cell}`"))?,
    };
    let output = Dense::new(p, "output", units, classes);
    Ok((params, Sequential::default().then(stack).then(output)))
}
