//! Starting values for weights.

use rand::RngExt;
use rand_distr::StandardNormal;
use ravine_graph::{Param, Params, Random, Role, Shape};

use crate::vector::dot;

/// How weights start. The last axis of a weight counts its outputs, and the others its inputs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Init {
    /// Variance `2 / (inputs + outputs)`, for tanh and the sigmoid (Glorot and Bengio, 2010).
    Glorot(Distribution),
    /// Variance `2 / inputs`, for ReLU and its kin (He et al., 2015).
    He(Distribution),
    /// Variance `1 / inputs`, for SELU and linear outputs (LeCun et al., 1998).
    Lecun(Distribution),
    /// Uniformly random orthonormal rows or columns, whichever are fewer (Saxe et al., 2014).
    Orthogonal,
    /// Normal, with this standard deviation.
    Normal(f64),
    /// Zeros.
    Zeros,
}

/// The shape of a distribution with mean zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Distribution {
    /// Gaussian, not truncated.
    Normal,
    /// Uniform.
    Uniform,
}

impl Init {
    /// Adds a weight that starts in this way.
    pub fn add(self, params: &mut Params, name: &str, shape: impl Into<Shape>) -> Param {
        let weight = params.add(name, shape, Role::Weight);
        self.fill(params, weight);
        weight
    }

    /// Overwrites `weight` with draws from the generator of `params`.
    pub fn fill(self, params: &mut Params, weight: Param) {
        let outputs = weight.shape().last().copied().unwrap_or(1).max(1);
        let inputs = weight.shape().size() / outputs;
        let (distribution, variance) = match self {
            Self::Glorot(distribution) => (distribution, 2.0 / (inputs + outputs) as f64),
            Self::He(distribution) => (distribution, 2.0 / inputs as f64),
            Self::Lecun(distribution) => (distribution, 1.0 / inputs as f64),
            Self::Normal(deviation) => (Distribution::Normal, deviation * deviation),
            Self::Zeros => return params[weight].assign(std::iter::repeat(0.0)),
            Self::Orthogonal => {
                let lines = orthonormal(params.random(), inputs.min(outputs), inputs.max(outputs));
                let cell = |at: usize| match (at / outputs, at % outputs) {
                    (row, column) if inputs <= outputs => lines[row][column],
                    (row, column) => lines[column][row],
                };
                return params[weight].assign((0..inputs * outputs).map(cell));
            }
        };
        params.draw(weight, |random| variance.sqrt() * distribution.standard(random));
    }
}

impl Distribution {
    /// A draw of variance one.
    fn standard(self, random: &mut Random) -> f64 {
        match self {
            Self::Normal => random.sample(StandardNormal),
            Self::Uniform => 12f64.sqrt() * (random.random::<f64>() - 0.5),
        }
    }
}

/// `count` orthonormal vectors, by modified Gram-Schmidt on Gaussian ones.
fn orthonormal(random: &mut Random, count: usize, length: usize) -> Vec<Vec<f64>> {
    let mut lines: Vec<Vec<f64>> = Vec::with_capacity(count);
    for _ in 0..count {
        let mut line: Vec<f64> = random.sample_iter(StandardNormal).take(length).collect();
        for earlier in &lines {
            let overlap = dot(&line, earlier);
            line.iter_mut().zip(earlier).for_each(|(x, e)| *x -= overlap * e);
        }
        let norm = dot(&line, &line).sqrt();
        lines.push(line.into_iter().map(|x| x / norm).collect());
    }
    lines
}
