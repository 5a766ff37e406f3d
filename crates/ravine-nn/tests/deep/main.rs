//! Convolutions, pools, norms and residual connections, against what `record.py` got from PyTorch.

use ravine_graph::{Array, Dtype, Param, Params, Role, Runner, Shape, Tensor, gradients, trace};
use ravine_nn::{
    Activation, BatchNorm, Conv, Init, Layer, LayerNorm, Mode, Pool, Residual, Sequential,
};
use ravine_optim::rules::Sgd;
use ravine_optim::{Dataset, Trainer};
use serde_json::Value;

/// A name, the shape of a batch, and its layers.
type Case = (&'static str, &'static [usize], fn(&mut Params) -> Sequential);

const IMAGES: &[usize] = &[2, 5, 6, 2];
const STEPS: &[usize] = &[3, 7, 2];
const CASES: &[Case] = &[
    ("conv", IMAGES, |params| first(conv(params, [3, 2, 2, 3], 1, 0))),
    ("strided", IMAGES, |params| first(conv(params, [3, 3, 2, 3], 2, 1))),
    ("sequence", STEPS, |params| first(conv(params, [3, 2, 3], 2, 2)).then(Pool::Max(2))),
    ("ties", IMAGES, |_| first(Round).then(Pool::Max(2))),
    ("relu-pool", IMAGES, |_| first(Activation::Relu).then(Pool::Max(2))),
    ("avgpool", IMAGES, |_| first(Pool::Mean(2))),
    ("steps-avgpool", STEPS, |_| first(Pool::Mean(3))),
    ("layernorm", &[2, 3, 5], |params| first(LayerNorm::new(params, "norm", 5))),
    ("batchnorm", &[6, 3], |params| first(BatchNorm::new(params, "norm", 3))),
    ("residual", &[2, 3, 4, 2], |params| {
        let branch = first(conv(params, [3, 3, 2, 2], 1, 1));
        first(Residual(branch.then(BatchNorm::new(params, "norm", 2)).then(Activation::Tanh)))
    }),
];

/// Makes ties, and passes the gradient on.
struct Round;

impl Layer for Round {
    fn forward(&self, x: Tensor, _: Mode) -> Tensor {
        x.floor() + (x - x.stop_gradient())
    }
}

fn first(layer: impl Layer + 'static) -> Sequential {
    Sequential::default().then(layer)
}

fn conv(params: &mut Params, shape: impl Into<Shape>, stride: usize, pad: usize) -> Conv {
    Conv { stride, pad, ..Conv::new(params, "conv", shape, Init::Zeros) }
}

fn wiggles(seed: u32) -> impl Iterator<Item = f64> {
    (0..).map(move |at: u32| (f64::from(at * at) * 0.37 + f64::from(seed)).sin())
}

fn wiggles_like(tensor: Tensor, seed: u32) -> Tensor {
    Tensor::constant(tensor.shape(), &Vec::from_iter(wiggles(seed).take(tensor.shape().size())))
}

#[track_caller]
fn assert_close(name: &str, found: &[f64], wanted: &Value) {
    let wanted: Vec<f64> = serde_json::from_value(wanted.clone()).unwrap();
    assert_eq!(found.len(), wanted.len(), "{name}");
    for (found, wanted) in found.iter().zip(wanted) {
        assert!((found - wanted).abs() < 1e-9 * wanted.abs().max(1.0), "{name}: {found}, {wanted}");
    }
}

#[test]
fn values_gradients_curvature_and_statistics_are_pytorchs() {
    let recorded: Value = serde_json::from_str(include_str!("torch.json")).unwrap();
    for &(name, shape, layers) in CASES {
        let mut params = Params::new(Dtype::F64, 0);
        let (model, recorded) = (layers(&mut params), &recorded[name]);
        let trained: Vec<Param> = params.trained().collect();
        (1..).zip(&trained).for_each(|(seed, &param)| params[param].assign(wiggles(seed)));

        let frozen = recorded.get("predict").unwrap_or(&recorded["train"]);
        for (mode, wanted) in [(Mode::Train, &recorded["train"]), (Mode::Predict, frozen)] {
            let graph = trace(|| {
                let weights = trained.iter().copied().map(Param::tensor);
                let arrays: Vec<_> = [Tensor::input(shape)].into_iter().chain(weights).collect();
                let y = model.forward(arrays[0], mode);
                let slopes = gradients((y + wiggles_like(y, 9)).sin().sum(), &arrays);
                let along = slopes.iter().map(|&slope| (slope * wiggles_like(slope, 7)).sum());
                let curvature = gradients(along.reduce(|a, b| a + b).unwrap(), &arrays);
                let all = [vec![y], slopes, curvature].concat();
                let flat = all.iter().map(|array| array.reshape([array.shape().size()]));
                vec![Tensor::concat(&flat.collect::<Vec<_>>(), 0)]
            });
            let mut runner = Runner::new(graph.unwrap().compile(Dtype::F64, 1));
            runner.input(0).assign(wiggles(0));
            runner.run(&[], &mut [&mut params]).unwrap();
            assert_close(&format!("{name}, {mode:?}"), &runner.output(0).to_vec(), wanted);
        }
        let kept = params.iter().filter(|&param| params.role(param) == Role::State);
        let statistics: Vec<f64> = kept.flat_map(|param| params[param].iter()).collect();
        assert_close(name, &statistics, &recorded["statistics"]);
    }
}

#[test]
fn a_skipped_step_or_a_single_row_leaves_the_statistics_untouched() {
    let mut params = Params::seeded(0);
    let norm = BatchNorm::new(&mut params, "norm", 1);
    let data = Dataset::new([Array::new([3, 1], vec![1.0, 5.0, f32::NAN]).unwrap()]).unwrap();
    let loss = |x: Tensor| norm.forward(x, Mode::Train).exp().sum();
    let mut trainer = Trainer::new(loss, Sgd::new(0.1));
    for (rows, is_skipped) in [(&[0, 1][..], false), (&[1, 2], true), (&[1], false)] {
        let rows = data.select(rows).unwrap();
        let step = trainer.step(&mut params, rows.batches(2).next().unwrap()).unwrap();
        assert_eq!(step.skipped(), is_skipped);
        let found = [norm.mean, norm.variance].map(|statistic| params[statistic].get(0));
        assert_eq!(found.map(|x| (x * 1e4).round()), [3_000.0, 17_000.0]);
    }
}

#[test]
fn a_large_offset_costs_a_norm_no_digits() {
    let mut params = Params::seeded(0);
    let norm = LayerNorm::new(&mut params, "norm", 3);
    let graph = trace(|| vec![norm.forward(Tensor::input([1, 3]), Mode::Predict)]).unwrap();
    let mut runner = Runner::new(graph.compile(Dtype::F32, 1));
    runner.input(0).assign([1e7, 1e7, 1e7 + 1.0]);
    runner.run(&[&params], &mut []).unwrap();
    assert!((runner.output(0).get(2) - 2f64.sqrt()).abs() < 1e-4);
}
