//! Objectives whose derivatives come from a trace.

mod flat;
mod function;
mod linearised;
mod network;
mod products;
mod residuals;
mod split;
mod vector_function;

pub use flat::{flatten, unflatten};
pub use function::Function;
pub use network::{NetworkLoss, Sample};
pub use vector_function::VectorFunction;

use ravine_graph::{Tensor, jvp, vjp};

/// `Jᵀr″`, where `J` is the Jacobian of `r` and `r″` its second derivative along `v`.
fn bend(r: Tensor, xs: &[Tensor], v: &[Tensor]) -> Vec<Tensor> {
    vjp(&[r], xs, &jvp(&jvp(&[r], xs, v), xs, v))
}
