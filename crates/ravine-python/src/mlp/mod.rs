//! scikit-learn's multi-layer perceptron on Ravine's engine: its network, losses and update rules.
//!
//! What happens between epochs, from shuffling to stopping, is in `python/ravine/sklearn`.

mod epochs;
mod lbfgs;
mod network;
mod predict;
mod rules;

pub use epochs::mlp_epochs;
pub use lbfgs::mlp_lbfgs;
pub use predict::mlp_predict;
