//! Several networks of one shape, trained side by side.

use rand::Rng;
use ravine_graph::{Params, Role, Tensor};

use crate::{Dense, Dropout, Init, Layer, Mode};

/// Gives its rows to each of so many members: `[rows, inputs]` becomes `[members, rows, inputs]`.
///
/// Activations and the layers made here keep that first axis, so one batched product serves every
/// member, and threads take whole members. Train each member on its own loss, and predict with the
/// mean of their outputs. Lakshminarayanan, Pritzel and Blundell, *Simple and scalable predictive
/// uncertainty estimation using deep ensembles*, 2017.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ensemble(pub usize);

impl Ensemble {
    /// A dense layer for each member, each drawn as `init` says. The weight's shape is
    /// `[members, inputs, outputs]`, and the bias's `[members, 1, outputs]`.
    pub fn dense(self, params: &mut Params, name: &str, shape: [usize; 2], init: Init) -> Dense {
        let (Self(members), [inputs, outputs]) = (self, shape);
        let mut drawn = Params::new(params.dtype(), params.random().next_u64());
        let each: Vec<_> =
            (0..members).map(|it| init.add(&mut drawn, &it.to_string(), shape)).collect();
        let weight =
            params.add(&format!("{name}.weight"), [members, inputs, outputs], Role::Weight);
        params[weight].assign(each.into_iter().flat_map(|own| drawn[own].to_vec()));
        Dense {
            weight,
            bias: params.add(&format!("{name}.bias"), [members, 1, outputs], Role::Bias),
        }
    }
}

impl Layer for Ensemble {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        let x = x.flatten_rows();
        x.broadcast([self.0, x.dim(0), x.dim(1)])
    }
}

/// Dropout for the members of an [`Ensemble`]. Their units have nothing to do with each other, so
/// one mask serves them all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MemberDropout(pub Dropout);

impl Layer for MemberDropout {
    fn forward(&self, x: Tensor, mode: Mode) -> Tensor {
        x * self.0.forward(Tensor::full([x.dim(1), x.dim(2)], 1.0), mode)
    }
}
