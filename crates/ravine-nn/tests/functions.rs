//! Activations and losses against closed forms and finite differences.

use std::f64::consts::{LN_2, SQRT_2};

use ravine_graph::{Dtype, Runner, Tensor, grad, trace};
use ravine_nn::loss::*;
use ravine_nn::{Activation, Dropout, Layer, Mode, log_softmax, log_sum_exp, softmax};

/// The values of `f` on one row, and the gradient of their sum.
fn evaluate(dtype: Dtype, row: &[f64], f: impl Fn(Tensor) -> Tensor) -> [Vec<f64>; 2] {
    let graph = trace(|| {
        let x = Tensor::input([1, row.len()]);
        let y = f(x);
        vec![y, grad(y.sum(), x)]
    });
    let mut runner = Runner::new(graph.unwrap().compile(dtype, 1));
    runner.input(0).assign(row.iter().copied());
    runner.run(&[], &mut []).unwrap();
    [0, 1].map(|output| runner.output(output).to_vec())
}

#[track_caller]
fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64, what: &str) {
    let is_close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * (1.0 + b.abs());
    let all_close = found.len() == wanted.len() && found.iter().zip(wanted).all(is_close);
    assert!(all_close, "{what}: {found:?} is not {wanted:?}");
}

fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn target(z: Tensor, y: f64) -> Tensor {
    Tensor::full(z.shape(), y)
}

#[test]
fn elementwise_functions_match_closed_forms() {
    type Case = (&'static str, fn(Tensor) -> Tensor, fn(f64) -> f64);
    let selu =
        |x: f64| 1.0507009873554805 * if x > 0.0 { x } else { 1.6732632423543772 * x.exp_m1() };
    let cases: [Case; 16] = [
        ("relu", |x| Activation::Relu.apply(x), |x| x.max(0.0)),
        ("leaky", |x| Activation::LeakyRelu(0.1).apply(x), |x| x.max(0.1 * x)),
        ("tanh", |x| Activation::Tanh.apply(x), f64::tanh),
        ("sigmoid", |x| Activation::Sigmoid.apply(x), sigmoid),
        ("gelu", |x| Activation::Gelu.apply(x), |x| x * libm::erfc(-x / SQRT_2) / 2.0),
        ("silu", |x| Activation::Silu.apply(x), |x| x * sigmoid(x)),
        ("selu", |x| Activation::Selu.apply(x), selu),
        (
            "bce",
            |z| binary_cross_entropy(z, target(z, 0.25)),
            |z| -0.25 * sigmoid(z).ln() - 0.75 * (1.0 - sigmoid(z)).ln(),
        ),
        ("hinge 1", |z| binary_hinge(z, target(z, 1.0)), |z| (1.0 - z).max(0.0)),
        ("hinge 0", |z| binary_hinge(z, target(z, 0.0)), |z| (1.0 + z).max(0.0)),
        ("squared", |z| squared(z, target(z, 0.5)), |z| (z - 0.5).powi(2)),
        ("absolute", |z| absolute(z, target(z, 0.5)), |z| (z - 0.5).abs()),
        (
            "huber",
            |z| huber(z, target(z, 0.0), 2.0),
            |z| {
                if z.abs() < 2.0 { z * z / 2.0 } else { 2.0 * z.abs() - 2.0 }
            },
        ),
        ("poisson 0", |z| poisson(z, target(z, 0.0)), f64::exp),
        (
            "poisson 3",
            |z| poisson(z, target(z, 3.0)),
            |z| 3.0 * (3.0 / z.exp()).ln() - 3.0 + z.exp(),
        ),
        ("quantile", |z| quantile(z, target(z, 0.0), 0.9), |z| (0.1 * z).max(-0.9 * z)),
    ];
    let points = [-4.5, -1.25, -0.3, 0.2, 0.75, 1.5, 3.0];
    for (name, traced, plain) in cases {
        let [values, slopes] = evaluate(Dtype::F64, &points, traced);
        assert_close(&values, &points.map(plain), 1e-13, name);
        assert_close(
            &slopes,
            &points.map(|x| (plain(x + 1e-6) - plain(x - 1e-6)) / 2e-6),
            1e-8,
            name,
        );
    }
}

#[test]
fn class_losses_match_closed_forms() {
    let z = [0.5, -1.0, 2.0];
    let total: f64 = z.map(f64::exp).iter().sum();
    let p = z.map(|z| z.exp() / total);
    let check = |f: &dyn Fn(Tensor) -> Tensor, value: f64, slopes: [f64; 3]| {
        let found = evaluate(Dtype::F64, &z, f);
        assert_close(&found.concat(), &[&[value][..], &slopes].concat(), 1e-14, "loss");
    };
    check(&log_sum_exp, total.ln(), p);
    check(&|z| cross_entropy(z, Tensor::indices(&[1])), -p[1].ln(), [p[0], p[1] - 1.0, p[2]]);
    check(&|z| hinge(z, Tensor::indices(&[1])), 4.0, [0.0, -1.0, 1.0]);
    check(&|z| hinge(z, Tensor::indices(&[2])), 0.0, [0.0; 3]);
}

#[test]
fn huge_logits_are_exact_and_finite() {
    let huge = f64::from(1e30f32);
    let check = |row: &[f64], f: &dyn Fn(Tensor) -> Tensor, values: &[f64], slopes: &[f64]| {
        let found = evaluate(Dtype::F32, row, f);
        assert_close(&found.concat(), &[values, slopes].concat(), 2e-7, &format!("{row:?}"));
    };
    let entropy = |label: u32| move |z| cross_entropy(z, Tensor::indices(&[label]));
    let tie = [huge, huge, -huge];
    check(&tie, &softmax, &[0.5, 0.5, 0.0], &[0.0; 3]);
    check(&tie, &log_softmax, &[-LN_2, -LN_2, -2.0 * huge], &[-0.5, -0.5, 1.0]);
    check(&tie, &log_sum_exp, &[huge], &[0.5, 0.5, 0.0]);
    check(&tie, &entropy(0), &[LN_2], &[-0.5, 0.5, 0.0]);
    check(&tie, &entropy(2), &[2.0 * huge], &[0.5, 0.5, -1.0]);
    check(&[-huge, -huge], &entropy(1), &[LN_2], &[0.5, -0.5]);

    let ends = [-huge, 0.0, huge];
    check(&ends, &Tensor::sigmoid, &[0.0, 0.5, 1.0], &[0.0, 0.25, 0.0]);
    check(&ends, &Tensor::softplus, &[0.0, LN_2, huge], &[0.0, 0.5, 1.0]);
    check(
        &ends,
        &|z| binary_cross_entropy(z, target(z, 1.0)),
        &[huge, LN_2, 0.0],
        &[-1.0, -0.5, 0.0],
    );
    check(
        &ends,
        &|z| binary_cross_entropy(z, target(z, 0.0)),
        &[0.0, LN_2, huge],
        &[0.0, 0.5, 1.0],
    );
    for activation in [Activation::Gelu, Activation::Silu, Activation::Selu, Activation::Tanh] {
        let found = evaluate(Dtype::F32, &ends, |x| activation.apply(x)).concat();
        assert!(found.iter().all(|x| x.is_finite()), "{activation:?}: {found:?}");
    }
}

#[test]
fn targets_are_never_broadcast() {
    let loss =
        |targets: &[usize]| trace(|| vec![squared(Tensor::input([4, 1]), Tensor::input(targets))]);
    let graph = loss(&[4]).unwrap();
    assert_eq!(*graph.nodes[graph.outputs[0].node].shape, [4, 1]);
    let message = loss(&[4, 2]).unwrap_err().to_string();
    assert!(message.contains("[4, 2]") && message.contains("functions.rs"), "{message}");
}

#[test]
fn dropout_keeps_the_mean_and_only_acts_in_training() {
    let ones = vec![1.0; 20_000];
    let [values, slopes] = evaluate(Dtype::F64, &ones, |x| Dropout(0.2).forward(x, Mode::Train));
    assert!(values.iter().all(|&value| value == 0.0 || value == 1.25));
    assert!((values.iter().sum::<f64>() / 20_000.0 - 1.0).abs() < 0.015);
    assert_eq!(slopes, values);
    assert_eq!(evaluate(Dtype::F64, &ones, |x| Dropout(0.2).forward(x, Mode::Predict))[0], ones);
}
