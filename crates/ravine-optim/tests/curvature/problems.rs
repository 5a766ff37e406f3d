//! Functions and small networks that several tests share.

use rand::{RngExt, SeedableRng};
use ravine_graph::{Array, Dtype, Params, Random, Tensor};
use ravine_nn::{Activation, Dense, Layer, Mode};
use ravine_optim::{Dataset, Function};

pub fn rosenbrock(len: usize) -> Function {
    let valley = |x: Tensor| {
        let (head, tail) = (x.slice(0, 0..len - 1), x.slice(0, 1..len));
        (100.0 * (tail - head.square()).square() + (1.0 - head).square()).sum()
    };
    Function::new(len, valley).unwrap()
}

pub fn uniform(len: usize, seed: u64) -> Vec<f64> {
    let mut random = Random::seed_from_u64(seed);
    (0..len).map(|_| random.random_range(-1.0..1.0)).collect()
}

/// Dense layers of these widths, with an activation between each two.
pub fn network(
    dtype: Dtype,
    widths: &[usize],
    activation: Activation,
) -> (Params, impl Fn(Tensor) -> Tensor + Clone + use<>) {
    let mut params = Params::new(dtype, 1);
    let layer = |pair: &[usize]| Dense::new(&mut params, "dense", pair[0], pair[1]);
    let layers: Vec<Dense> = widths.windows(2).map(layer).collect();
    let forward = move |x: Tensor| {
        let next = |x, layer: &Dense| layer.apply(activation.forward(x, Mode::Predict));
        layers[1..].iter().fold(layers[0].apply(x), next)
    };
    (params, forward)
}

/// Random rows, each with one of three labels.
pub fn labelled(rows: usize, width: usize) -> Dataset<'static> {
    let x = Array::new([rows, width], uniform(rows * width, 7)).unwrap();
    let labels: Vec<u32> = (0..rows as u32).map(|row| row % 3).collect();
    Dataset::new([x, Array::new([rows], labels).unwrap()]).unwrap()
}

/// Random rows, each with `outputs` targets between 0 and 1.
pub fn measured(rows: usize, width: usize, outputs: usize) -> Dataset<'static> {
    let x = Array::new([rows, width], uniform(rows * width, 7)).unwrap();
    let y: Vec<f64> = uniform(rows * outputs, 8).into_iter().map(f64::abs).collect();
    Dataset::new([x, Array::new([rows, outputs], y).unwrap()]).unwrap()
}

/// Asserts that no element is off by more than `tolerance` times the largest that is expected.
#[track_caller]
pub fn assert_near(actual: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(actual.len(), expected.len());
    let size = expected.iter().fold(f64::MIN_POSITIVE, |size, each| each.abs().max(size));
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        assert!((actual - expected).abs() <= tolerance * size, "{index}: {actual} != {expected}");
    }
}
