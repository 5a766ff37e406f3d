//! scikit-learn's update rules, which differ from PyTorch's in where the rate and epsilon go.

use std::cell::Cell;
use std::rc::Rc;

use pyo3::prelude::*;
use ravine::optim::{Rule, Update};

/// A solver's constants, by their names in scikit-learn.
#[derive(Clone, Copy, FromPyObject)]
pub enum Solver {
    /// `θ ← θ - η (√(1 - β₂ᵗ) / (1 - β₁ᵗ)) m / (√v + ε)`: epsilon meets the uncorrected root.
    Adam {
        #[pyo3(item)]
        beta_1: f64,
        #[pyo3(item)]
        beta_2: f64,
        #[pyo3(item)]
        epsilon: f64,
    },
    /// `v ← μ v + η g`, and `θ ← θ - v` or Nesterov's `θ ← θ - μ v - η g`: the rate is inside the
    /// velocity, so a change of it acts gradually.
    Sgd {
        #[pyo3(item)]
        momentum: f64,
        #[pyo3(item)]
        nesterovs_momentum: bool,
    },
}

/// A solver at a rate that its caller sets between epochs.
pub struct AtRate(pub Solver, pub Rc<Cell<f64>>);

impl Rule for AtRate {
    fn rate(&self) -> Option<f64> {
        Some(1.0)
    }

    fn apply(&self, update: &mut Update) {
        let rate = Rc::clone(&self.1);
        match self.0 {
            Solver::Adam { beta_1, beta_2, epsilon } => {
                let debias = move |t| (1.0 - beta_2.powf(t)).sqrt() / (1.0 - beta_1.powf(t));
                let size = update.scalar(move |now| rate.get() * debias(now.t));
                for weight in update.weights() {
                    let mean = weight.moving_average("mean", weight.gradient, beta_1);
                    let square = weight.moving_average("square", weight.gradient.square(), beta_2);
                    weight.descend(size, mean / (square.sqrt() + epsilon));
                }
            }
            Solver::Sgd { momentum, nesterovs_momentum } => {
                let rate = update.scalar(move |_| rate.get());
                for weight in update.weights() {
                    let (velocity, push) = (weight.state("velocity"), rate * weight.gradient);
                    let velocity = velocity.assign(momentum * velocity.tensor() + push);
                    let step =
                        if nesterovs_momentum { momentum * velocity + push } else { velocity };
                    weight.value = weight.value - step;
                }
            }
        }
    }
}
