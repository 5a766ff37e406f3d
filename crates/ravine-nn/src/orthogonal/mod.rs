//! Orthogonal matrices, and the recurrent cell that is built on one.
//!
//! A [`Rotation`] is a trained matrix that stays orthogonal, in one of the ways of [`By`].
//! [`Orthogonal`] is the cell.

mod exponential;
mod givens;

use std::f64::consts::PI;

use rand::RngExt;
use ravine_graph::{Constraint, Param, Params, Role, Tensor};

use crate::Init;
use crate::recurrent::Cell;

/// Every entry of the matrix acts at every step, so it learns at this share of the rate.
const RATE_FACTOR: f64 = 0.1;

/// How a matrix is kept orthogonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum By {
    /// It is a product of this many layers of Givens rotations, each of which turns all the
    /// coordinates in pairs. Jing et al., *Tunable efficient unitary neural networks*, 2017.
    Givens(usize),
    /// After each plain step it is [projected](Constraint::Projected) onto the orthogonal matrices.
    Projection,
    /// It follows the [Riemannian](Constraint::Riemannian) gradient. Wisdom et al., *Full-capacity
    /// unitary recurrent neural networks*, 2016.
    Riemannian,
    /// It is `exp(A - Aᵀ)`. Lezcano-Casado and Martínez-Rubio, *Cheap orthogonal constraints in
    /// neural networks*, 2019.
    Exp,
}

/// A trained matrix `W` with `WᵀW = I`.
///
/// It starts by turning pairs of coordinates through uniformly random angles (Henaff et al., 2016).
#[derive(Clone, Copy, Debug)]
pub struct Rotation {
    /// `W`, or the angles or the `A` that make it.
    pub param: Param,
    by: By,
}

impl Rotation {
    /// A matrix of `size` rows and columns.
    pub fn new(params: &mut Params, name: &str, size: usize, by: By) -> Self {
        let rows = if let By::Givens(layers) = by { layers.max(1) } else { size };
        // Decay would pull the angles together, and is undone at once by a projection.
        let param = params.add(name, [rows, size], Role::Bias);
        let mut start = vec![0.0; rows * size];
        for i in 0..size {
            let j = givens::partner(0, i, size);
            let angle =
                if i < j { PI * (2.0 * params.random().random::<f64>() - 1.0) } else { 0.0 };
            match by {
                _ if i > j => {}
                By::Givens(_) => start[i] = angle,
                By::Exp => start[i * size + j] = angle,
                By::Projection | By::Riemannian => {
                    (start[i * size + j], start[j * size + i]) = (angle.sin(), -angle.sin());
                    (start[i * size + i], start[j * size + j]) = (angle.cos(), angle.cos());
                }
            }
        }
        params[param].assign(start);
        params.set_rate_factor(param, RATE_FACTOR);
        match by {
            By::Projection => params.constrain(param, Constraint::Projected),
            By::Riemannian => params.constrain(param, Constraint::Riemannian),
            By::Givens(_) | By::Exp => {}
        }
        Self { param, by }
    }

    /// Traces `W`. In a loop's body it is still formed only once.
    pub fn matrix(&self) -> Tensor {
        let param = self.param.tensor();
        match self.by {
            By::Givens(_) => givens::product(param),
            By::Exp => exponential::of_skew(param - param.transpose()),
            By::Projection | By::Riemannian => param,
        }
    }
}

/// `sign(z) max(|z| + b, 0)`, which changes each magnitude and keeps each sign. Arjovsky, Shah and
/// Bengio, *Unitary evolution recurrent neural networks*, 2016.
#[track_caller]
pub fn mod_relu(z: Tensor, bias: Tensor) -> Tensor {
    // Written so, it has slope 1 at z = 0 unless b is negative, where the usual form has 0.
    (z.abs() + bias).less(0.0).select(0.0, z + z.sign() * bias)
}

/// `h ← modReLU(x U + h W)` with an orthogonal `W`, which neither shrinks nor swells a gradient.
#[derive(Clone, Copy, Debug)]
pub struct Orthogonal {
    /// `U`, stored as `NAME.input`.
    pub input: Param,
    /// `W`, whose parameter is stored as `NAME.recurrent`.
    pub recurrent: Rotation,
    /// modReLU's bias, stored as `NAME.bias`. It starts at zero, where the cell is linear.
    pub bias: Param,
}

impl Orthogonal {
    /// A cell of `[channels, units]`, in which `U` starts as `init` says.
    pub fn new(params: &mut Params, name: &str, shape: [usize; 2], by: By, init: Init) -> Self {
        let input = init.add(params, &format!("{name}.input"), shape);
        let recurrent = Rotation::new(params, &format!("{name}.recurrent"), shape[1], by);
        let bias = params.add(&format!("{name}.bias"), [shape[1]], Role::Bias);
        params.set_rate_factor(bias, RATE_FACTOR);
        Self { input, recurrent, bias }
    }
}

impl Cell for Orthogonal {
    fn widths(&self) -> Vec<usize> {
        self.bias.shape().to_vec()
    }

    fn step(&self, state: &[Tensor], x: Tensor) -> Vec<Tensor> {
        let z = x.matmul(self.input) + state[0].matmul(self.recurrent.matrix());
        vec![mod_relu(z, self.bias.tensor())]
    }
}
