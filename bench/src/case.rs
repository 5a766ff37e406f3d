//! A network of dense layers and ReLUs, with random data to train it on.

use std::str::FromStr;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use ravine_graph::{Array, Dtype, Params, Random, Tensor};
use ravine_nn::Dense;
use ravine_nn::loss::cross_entropy;
use ravine_optim::{Dataset, Result, Rows, Rule, Trainer};

pub const BATCHES: usize = 16;

#[derive(Clone)]
pub struct Case {
    pub dtype: Dtype,
    pub batch: usize,
    pub widths: Vec<usize>,
}

impl Case {
    pub fn new(batch: usize, widths: &[usize]) -> Self {
        Self { dtype: Dtype::F32, batch, widths: widths.to_vec() }
    }

    /// New weights, and the function from inputs to logits.
    pub fn network(&self) -> (Params, impl Fn(Tensor) -> Tensor + use<>) {
        let mut params = Params::new(self.dtype, 1);
        let layer = |pair: &[usize]| Dense::new(&mut params, "dense", pair[0], pair[1]);
        let layers: Vec<Dense> = self.widths.windows(2).map(layer).collect();
        let forward = move |x: Tensor| {
            let (last, hidden) = layers.split_last().expect("there are two widths or more");
            last.apply(hidden.iter().fold(x, |x, layer| layer.apply(x).relu()))
        };
        (params, forward)
    }

    pub fn data(&self) -> Result<Dataset<'static>> {
        let mut random = Random::seed_from_u64(0);
        let (rows, classes) = (BATCHES * self.batch, self.widths[self.widths.len() - 1] as u32);
        let labels: Vec<u32> = (0..rows).map(|_| random.random_range(0..classes)).collect();
        let shape = [rows, self.widths[0]];
        let numbers = random.sample_iter::<f32, _>(StandardNormal).take(shape[0] * shape[1]);
        let x = match self.dtype {
            Dtype::F32 => Array::new(shape, numbers.collect::<Vec<_>>())?,
            Dtype::F64 => Array::new(shape, numbers.map(f64::from).collect::<Vec<_>>())?,
        };
        Dataset::new([x, Array::new([rows], labels)?])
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
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const USAGE: &str = "write mlp:BATCH:WIDTH,WIDTH,... with positive numbers";
        let number = |text: &str| text.parse().ok().filter(|&number| number > 0).ok_or(USAGE);
        let (dtype, batch, widths) = match text.split(':').collect::<Vec<_>>()[..] {
            ["mlp", batch, widths] if widths.contains(',') => (Dtype::F32, batch, widths),
            ["mlp64", batch, widths] if widths.contains(',') => (Dtype::F64, batch, widths),
            _ => return Err(USAGE),
        };
        let widths = widths.split(',').map(number).collect::<Result<_, _>>()?;
        Ok(Self { dtype, batch: number(batch)?, widths })
    }
}
