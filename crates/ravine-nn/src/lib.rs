//! Layers, losses and initialisers, all written on [`Tensor`](ravine_graph::Tensor)s.
//!
//! A layer keeps handles to its arrays in a [`Params`](ravine_graph::Params), and applying it
//! traces a few operations. There is no backward code: a layer or loss of your own is a function.
//!
//! Start from [`Dense`], and from [`Layer`] to put layers in a [`Sequential`]. [`loss`] has the
//! losses, [`Init`] the starting weights, and [`recurrent`] the layers that read sequences.
#![forbid(unsafe_code)]

mod activation;
mod conv;
mod dense;
mod dropout;
mod ensemble;
pub mod hippo;
mod init;
mod layer;
pub mod loss;
mod norm;
pub mod orthogonal;
mod pool;
mod ramps;
pub mod recurrent;
mod residual;
mod softmax;
mod ssm;
mod vector;

pub use activation::Activation;
pub use conv::Conv;
pub use dense::Dense;
pub use dropout::Dropout;
pub use ensemble::Ensemble;
#[doc(hidden)]
pub use ensemble::MemberDropout;
pub use init::{Distribution, Init};
pub use layer::{Layer, Mode, Sequential};
pub use norm::{BatchNorm, LayerNorm};
pub use pool::Pool;
#[doc(hidden)]
pub use ramps::{Observation, Ramps};
pub use residual::Residual;
pub use softmax::{log_softmax, log_sum_exp, softmax};
pub use ssm::Ssm;
