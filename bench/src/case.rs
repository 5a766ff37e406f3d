//! A network, with random data to train it on.

use std::str::FromStr;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use ravine_graph::{Array, Dtype, Params, Random, Shape, Tensor, trace};
use ravine_nn::loss::cross_entropy;
use ravine_nn::{
    Activation, BatchNorm, Conv, Dense, Distribution, Init, Layer, Mode, Pool, Residual, Sequential,
};
use ravine_optim::{Dataset, Result, Rows, Rule, Trainer};
use serde::Deserialize;

pub const BATCHES: usize = 16;

#[derive(Clone, Deserialize)]
pub struct Case {
    #[serde(default)]
    double: bool,
    pub batch: usize,
    /// The shape of one row.
    pub input: Vec<usize>,
    /// The last is dense, with a unit for each class.
    layers: Vec<Spec>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Spec {
    Dense(usize),
    Relu,
    /// Channels, size, stride and pad.
    Conv([usize; 4]),
    MaxPool(usize),
    AvgPool(usize),
    BatchNorm,
    Residual(Vec<Spec>),
}

/// Makes the layers inside a trace, where `x` tells each the shape that it reads.
fn stack(specs: &[Spec], x: Tensor, params: &mut Params) -> Sequential {
    specs.iter().fold(Sequential::default(), |layers, spec| {
        let x = layers.forward(x, Mode::Predict);
        match *spec {
            Spec::Dense(units) => layers.then(Dense::new(params, "dense", x.shape().size(), units)),
            Spec::Relu => layers.then(Activation::Relu),
            Spec::Conv([outputs, size, stride, pad]) => {
                let (shape, init) =
                    ([size, size, x.dim(-1), outputs], Init::Lecun(Distribution::Normal));
                layers.then(Conv { stride, pad, ..Conv::new(params, "conv", shape, init) })
            }
            Spec::MaxPool(size) => layers.then(Pool::Max(size)),
            Spec::AvgPool(size) => layers.then(Pool::Mean(size)),
            Spec::BatchNorm => layers.then(BatchNorm::new(params, "norm", x.dim(-1))),
            Spec::Residual(ref branch) => layers.then(Residual(stack(branch, x, params))),
        }
    })
}

impl Case {
    /// Dense layers with ReLUs between them.
    pub fn new(batch: usize, widths: &[usize]) -> Self {
        let layers = widths[1..].iter().flat_map(|&units| [Spec::Relu, Spec::Dense(units)]);
        Self { double: false, batch, input: widths[..1].into(), layers: layers.skip(1).collect() }
    }

    pub fn dtype(&self) -> Dtype {
        if self.double { Dtype::F64 } else { Dtype::F32 }
    }

    /// The shape of this many rows.
    pub fn shape(&self, rows: usize) -> Shape {
        Shape::from(&self.input[..]).inserting(0, rows)
    }

    /// New weights, and the function from inputs to logits.
    pub fn network(&self) -> (Params, impl Fn(Tensor) -> Tensor + use<>) {
        let (mut params, mut layers) = (Params::new(self.dtype(), 1), Sequential::default());
        let traced = trace(|| {
            layers = stack(&self.layers, Tensor::input(self.shape(1)), &mut params);
            Vec::new()
        });
        traced.expect("the layers fit");
        (params, move |x| layers.forward(x, Mode::Train))
    }

    pub fn data(&self) -> Result<Dataset<'static>> {
        let Some(&Spec::Dense(classes)) = self.layers.last() else {
            panic!("the last layer is dense")
        };
        let (mut random, shape) = (Random::seed_from_u64(0), self.shape(BATCHES * self.batch));
        let labels: Vec<_> =
            (0..shape[0]).map(|_| random.random_range(0..classes as u32)).collect();
        let numbers = random.sample_iter::<f32, _>(StandardNormal).take(shape.size());
        let x = match self.dtype() {
            Dtype::F32 => Array::new(shape, numbers.collect::<Vec<_>>())?,
            Dtype::F64 => Array::new(shape, numbers.map(f64::from).collect::<Vec<_>>())?,
        };
        Dataset::new([x, Array::new([shape[0]], labels)?])
    }

    /// New weights, and a trainer of their mean cross-entropy.
    pub fn trainer<'a>(&self, rule: impl Rule + 'a, threads: usize) -> (Params, Trainer<'a>) {
        let (params, forward) = self.network();
        let loss = move |x: Tensor, y: Tensor| cross_entropy(forward(x), y).mean();
        (params, Trainer::new(loss, rule).with_threads(threads))
    }

    /// A function that trains new weights on the next [`BATCHES`] batches of `rows`.
    pub fn steps(&self, rows: &Rows, rule: impl Rule + 'static, threads: usize) -> impl FnMut() {
        let (params, trainer) = self.trainer(rule, threads);
        self.steps_from(rows, params, trainer)
    }

    /// The same, for a run that has begun.
    pub fn steps_from(
        &self,
        rows: &Rows,
        mut params: Params,
        mut trainer: Trainer,
    ) -> impl FnMut() {
        let mut batches = rows.batches(self.batch).collect::<Vec<_>>().into_iter().cycle();
        move || {
            for batch in batches.by_ref().take(BATCHES) {
                assert!(!trainer.step(&mut params, batch).expect("the data fits").skipped());
            }
        }
    }
}

impl FromStr for Case {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(text)
    }
}
