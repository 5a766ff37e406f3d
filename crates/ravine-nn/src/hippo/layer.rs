//! Recurrent layers that read a HiPPO memory.

use ravine_graph::{Param, Params, Role, Tensor};

use super::Bank;
use crate::Init;
use crate::recurrent::{CellWeights, Pass, Recurrent};

/// A linear memory `c` of each input channel, read by `y = relu(√order c M + x U + b)`.
///
/// Nothing feeds back into the memory, so if only the last output of rows of equal length is
/// wanted, no loop runs: the memory is a fixed matrix times the sequence. Chilkuri and Eliasmith,
/// *Parallelizing Legendre memory unit training*, 2021.
#[derive(Clone, Debug)]
pub struct HippoLayer {
    bank: Bank,
    /// `M`, stored as `NAME.memory`.
    pub memory: Param,
    /// `U`, stored as `NAME.input`. It starts at zero.
    pub input: Param,
    /// `b`, stored as `NAME.bias`.
    pub bias: Param,
}

impl HippoLayer {
    /// A layer of `[channels, units]`.
    pub fn new(params: &mut Params, name: &str, shape: [usize; 2], bank: Bank, init: Init) -> Self {
        let [channels, units] = shape;
        Self {
            memory: init.add(params, &format!("{name}.memory"), [channels * bank.width(), units]),
            input: Init::Zeros.add(params, &format!("{name}.input"), shape),
            bias: params.add(&format!("{name}.bias"), [units], Role::Bias),
            bank,
        }
    }
}

impl Recurrent for HippoLayer {
    fn state(&self) -> Vec<usize> {
        vec![self.memory.shape()[0]]
    }

    fn run(&self, pass: &Pass) -> (Tensor, Vec<Tensor>) {
        let (c, last) = if pass.is_one_shot() {
            let c = self.bank.after(pass.x);
            (c, vec![c])
        } else {
            let sequences = [vec![pass.x], self.bank.schedule(pass, pass.x.dim(2))].concat();
            pass.scan(&sequences, |c, items| vec![self.bank.step(c[0], items[0], &items[1..])])
        };
        let read = Tensor::concat(&[c * self.bank.gain(), pass.wanted(pass.x)], -1);
        let weights = Tensor::concat(&[self.memory.tensor(), self.input.tensor()], 0);
        ((read.matmul(weights) + self.bias).relu(), last)
    }
}

/// The HiPPO paper's cell: a gated state `h` that writes one signal to a memory `c`, and reads it.
///
/// ```text
/// c ← step(c, x u + h w)
/// [g n] = x U + h W + √order c M + b
/// h ← (1 - σ(g)) h + σ(g) tanh n
/// ```
#[derive(Clone, Debug)]
pub struct HippoCell {
    bank: Bank,
    /// `U`, `W` and `b`.
    pub weights: CellWeights,
    /// `u` and `w`, stored as `NAME.write_input` and `NAME.write_state`. `w` starts at zero.
    pub write: [Param; 2],
    /// `M`, stored as `NAME.memory`.
    pub memory: Param,
}

impl HippoCell {
    /// A cell of `[channels, units]`.
    pub fn new(params: &mut Params, name: &str, shape: [usize; 2], bank: Bank, init: Init) -> Self {
        let [channels, units] = shape;
        let weights = CellWeights::new(params, name, shape, 2, init);
        let write = [
            Init::Orthogonal.add(params, &format!("{name}.write_input"), [channels, 1]),
            Init::Zeros.add(params, &format!("{name}.write_state"), [units, 1]),
        ];
        let memory = init.add(params, &format!("{name}.memory"), [bank.width(), 2 * units]);
        Self { bank, weights, write, memory }
    }
}

impl Recurrent for HippoCell {
    fn state(&self) -> Vec<usize> {
        vec![self.weights.units(), self.bank.width()]
    }

    fn run(&self, pass: &Pass) -> (Tensor, Vec<Tensor>) {
        let (units, memory) = (self.weights.units(), self.memory.tensor() * self.bank.gain());
        pass.scan(&[vec![pass.x], self.bank.schedule(pass, 1)].concat(), |state, items| {
            let (h, x) = (state[0], items[0]);
            let written = x.matmul(self.write[0]) + h.matmul(self.write[1]);
            let c = self.bank.step(state[1], written, &items[1..]);
            let gates = self.weights.apply(x, h) + c.matmul(memory);
            let (gate, new) = (gates.slice(1, 0..units), gates.slice(1, units..2 * units));
            vec![h.lerp(new.tanh(), gate.sigmoid()), c]
        })
    }
}
