//! The network and its loss, as scikit-learn defines them.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use ravine::graph::{Array, Data, Dtype, Params, Role, Tensor, Values};
use ravine::nn::{Dense, loss, softmax};

use crate::arrays::{self, to_numpy};
use crate::error::{Error, Result};

/// The names of the hidden and the output activation, and each layer's weights and then biases.
#[derive(FromPyObject)]
pub struct Given<'py>(PyBackedStr, PyBackedStr, Vec<arrays::Dense<'py>>);

/// All about a network but the values of its weights.
#[derive(Clone, PartialEq)]
pub struct Layout {
    hidden: Activation,
    output: Activation,
    pub widths: Vec<usize>,
    pub dtype: Dtype,
}

#[derive(Clone, Copy, PartialEq)]
enum Activation {
    Identity,
    Logistic,
    Tanh,
    Relu,
    Softmax,
    Exp,
}

#[derive(Clone)]
pub struct Network {
    pub layout: Layout,
    layers: Vec<Dense>,
}

impl Given<'_> {
    /// The layout, in the precision of the weights, and the weights themselves.
    pub fn borrowed(&self) -> PyResult<(Layout, Vec<Array<'_>>)> {
        let arrays = self.2.iter().map(arrays::Dense::borrowed).collect::<PyResult<Vec<_>>>()?;
        let misfit = || Error::value("the shapes of coefs_ and intercepts_ do not make a network");
        let first = arrays.first().ok_or_else(misfit)?;
        let mut widths = vec![first.rows()];
        for layer in arrays.chunks(2) {
            match layer {
                [w, b] if *w.shape() == [widths[widths.len() - 1], b.shape().size()] => {
                    widths.push(w.shape()[1]);
                }
                _ => return Err(misfit().into()),
            }
        }
        let dtype = if matches!(first.data(), Data::F32(_)) { Dtype::F32 } else { Dtype::F64 };
        let (hidden, output) = (Activation::named(&self.0)?, Activation::named(&self.1)?);
        Ok((Layout { hidden, output, widths, dtype }, arrays))
    }
}

impl Activation {
    fn named(name: &str) -> Result<Self> {
        Ok(match name {
            "identity" => Self::Identity,
            "logistic" => Self::Logistic,
            "tanh" => Self::Tanh,
            "relu" => Self::Relu,
            "softmax" => Self::Softmax,
            "exp" => Self::Exp,
            _ => return Err(Error::value(format!("there is no such activation as {name:?}"))),
        })
    }

    fn apply(self, x: Tensor) -> Tensor {
        match self {
            Self::Identity => x,
            Self::Logistic => x.sigmoid(),
            Self::Tanh => x.tanh(),
            Self::Relu => x.relu(),
            Self::Softmax => softmax(x),
            Self::Exp => x.exp(),
        }
    }
}

impl Network {
    /// The network, and its weights at zero.
    pub fn new(layout: Layout) -> (Self, Params) {
        let mut params = Params::new(layout.dtype, 0);
        let layer = |widths: &[usize]| Dense {
            weight: params.add("weight", widths, Role::Weight),
            bias: params.add("bias", [widths[1]], Role::Bias),
        };
        (Self { layers: layout.widths.windows(2).map(layer).collect(), layout }, params)
    }

    pub fn outputs(&self) -> usize {
        self.layout.widths[self.layers.len()]
    }

    /// The activation of a layer, counted from 0.
    pub fn activate(&self, layer: usize, sums: Tensor) -> Tensor {
        if layer + 1 == self.layers.len() { self.layout.output } else { self.layout.hidden }
            .apply(sums)
    }

    pub fn predictions(&self, x: Tensor) -> Tensor {
        self.layout.output.apply(self.logits(x))
    }

    /// Each row's loss. scikit-learn differentiates one function and reports another: it clips
    /// probabilities, and averages squared errors over the targets, only in what it reports.
    pub fn losses(&self, x: Tensor, y: Tensor) -> Tensor {
        let epsilon =
            if self.layout.dtype == Dtype::F32 { f32::EPSILON.into() } else { f64::EPSILON };
        let clipped = |losses: Tensor| reporting(losses.minimum(-epsilon.ln()), losses);
        let logits = self.logits(x);
        match self.layout.output {
            Activation::Softmax => clipped(loss::cross_entropy(logits, y)),
            Activation::Logistic => clipped(loss::binary_cross_entropy(logits, y)).sum_over(-1),
            Activation::Exp => loss::poisson(logits, y).sum_over(-1),
            _ => {
                let losses = 0.5 * loss::squared(logits, y).sum_over(-1);
                reporting(losses / self.outputs() as f64, losses)
            }
        }
    }

    /// Half the sum of the squared weights.
    pub fn penalty(&self) -> Tensor {
        let squares = self.layers.iter().map(|layer| layer.weight.tensor().square().sum());
        0.5 * squares.fold(0.0.into(), |sum: Tensor, square| sum + square)
    }

    fn logits(&self, x: Tensor) -> Tensor {
        let (last, hidden) = self.layers.split_last().expect("a layout has a layer");
        last.apply(hidden.iter().fold(x, |x, layer| self.layout.hidden.apply(layer.apply(x))))
    }
}

/// The value of `reported`, with the derivatives of `actual`.
fn reporting(reported: Tensor, actual: Tensor) -> Tensor {
    reported.stop_gradient() + (actual - actual.stop_gradient())
}

/// Overwrites each of `params` with its array.
pub fn fill(params: &mut Params, arrays: &[Array]) -> Result<()> {
    let all: Vec<_> = params.iter().collect();
    if !all.iter().map(|param| param.shape().size()).eq(arrays.iter().map(|it| it.shape().size())) {
        return Err(Error::value("the saved state does not fit the network"));
    }
    for (param, array) in all.into_iter().zip(arrays) {
        match (&mut params[param], array.data()) {
            (Values::F32(to), Data::F32(from)) => to.copy_from_slice(from),
            (Values::F64(to), Data::F64(from)) => to.copy_from_slice(from),
            (to, _) => array.gather(&(0..array.rows() as u32).collect::<Vec<_>>(), to),
        }
    }
    Ok(())
}

/// A copy of each of `params`.
pub fn copies<'py>(py: Python<'py>, params: &Params) -> PyResult<Vec<Bound<'py, PyAny>>> {
    params.iter().map(|param| to_numpy(py, &params[param], &param.shape())).collect()
}
