//! What some common graphs compile to.

use ravine_graph::{Dtype, Params, Role, Scan, Tensor, gradients, trace};

#[track_caller]
fn assert_plan(function: impl FnOnce() -> Vec<Tensor>, expected: &str) {
    let plan = trace(function).unwrap().compile(Dtype::F32, 1).to_string();
    let lines = |text: &str| text.trim().lines().map(|line| line.trim().to_owned()).collect();
    let (got, want): (Vec<_>, Vec<_>) = (lines(&plan), lines(expected));
    assert!(got == want, "the plan is\n{plan}");
}

fn two_layers([x, first, bias, second]: [Tensor; 4]) -> Tensor {
    (x.matmul(first) + bias).relu().matmul(second)
}

fn layer_inputs() -> [Tensor; 4] {
    [&[32, 20][..], &[20, 64], &[64], &[64, 48]].map(Tensor::input)
}

#[test]
fn a_layer_is_one_product() {
    assert_plan(
        || vec![two_layers(layer_inputs())],
        "1 product 32x64x20, then fused [32, 64]: Add Relu
         2 product 32x48x64",
    );
}

#[test]
fn a_backward_pass_masks_in_an_epilogue() {
    let slopes = || {
        let inputs = layer_inputs();
        gradients((two_layers(inputs) * Tensor::input([32, 48])).sum(), &inputs[1..])
    };
    assert_plan(
        slopes,
        "1 product 32x64x48
         2 product 32x64x20, then fused [32, 64]: Add Relu Select
         3 product 64x48x32
           product 20x64x32
           fused [32, 64]: Sum*",
    );
}

#[test]
fn adam_is_one_pass_in_place_even_beside_the_norm() {
    let mut params = Params::seeded(0);
    let [weight, mean, square] = ["w", "m", "v"].map(|name| params.add(name, [9, 7], Role::State));
    let update = || {
        let slope = Tensor::input([9, 7]);
        let mean = mean.assign(mean.tensor().lerp(slope, 0.1));
        let square = square.assign(square.tensor().lerp(slope.square(), 0.001));
        weight.assign(weight.tensor() - Tensor::input([]) * (mean / (square.sqrt() + 1e-8)));
        vec![slope.square().sum()]
    };
    assert_plan(update, "1 fused [63]: Lerp Mul LerpSquare DivRoot MulSub Sum*");
}

#[test]
fn what_a_loop_does_not_change_is_computed_before_it() {
    let recurrence = || {
        let weight = Tensor::input([8, 8]);
        let step = |state: &[Tensor], items: &[Tensor]| {
            (vec![(state[0].matmul(weight.exp()) + items[0]).tanh()], vec![])
        };
        Scan::over(&[Tensor::input([100, 4, 8])]).run(&[Tensor::input([4, 8])], step).0
    };
    assert_plan(
        recurrence,
        "1 fused [64]: Exp
           fused [1]: Copy
         2 loop of up to 100 trips:
           1 product 4x8x8, then fused [4, 8]: Add Tanh
           2 fused [32]: Copy",
    );
}

#[test]
fn a_sparse_matrix_is_never_made_dense() {
    let graph = trace(|| {
        let (values, weight) = (Tensor::input([50]), Tensor::input([1 << 22, 2]));
        let [rows, columns] = [(); 2].map(|()| Tensor::index_input([50]));
        let scores = Tensor::sparse([1 << 12, 1 << 22], rows, columns, values).matmul(weight);
        gradients(scores.tanh().sum(), &[values, weight])
    });
    assert!(graph.unwrap().compile(Dtype::F32, 1).arena_bytes() < 1 << 18);
}
