use ravine_graph::{Dtype, Param, Params, Role, Runner, Tensor, grad, gradients, jvp, trace};
use ravine_nn::hippo::{Bank, HippoCell, HippoLayer, Measure};
use ravine_nn::orthogonal::{By, Orthogonal};
use ravine_nn::recurrent::{
    Cell, Delay, Gru, Lstm, Outputs, Pixels, Recurrent, Rnn, Shuffle, Stack, Window,
};
use ravine_nn::{Conv, Distribution, Init, Layer, Mode, Sequential, Ssm};
use serde_json::Value;

use crate::{assert_close, evaluate, wiggles};

const INIT: Init = Init::Lecun(Distribution::Normal);
const KINDS: [&str; 13] = [
    "rnn",
    "gru",
    "lstm",
    "givens",
    "exp",
    "projection",
    "residual",
    "legs",
    "legt",
    "lagt",
    "legs-cell",
    "legt-cell",
    "ssm",
];

/// Two layers of one kind, from 2 channels to 3 units. Equal kinds get equal weights.
fn model(kind: &str, outputs: Outputs, params: &mut Params) -> Stack {
    if kind == "residual" {
        let conv =
            Sequential::default().then(Delay(2)).then(Conv::new(params, "0", [3, 2, 3], INIT));
        let branch = Stack::new(3, Outputs::Every).then(Gru::new(params, "1", [3, 3], INIT));
        let window = Window { size: 3, stride: 1, pad: [2, 0] };
        return Stack::new(2, outputs).then_sliding(conv, window, 2).then_residual(branch);
    }
    let bank = || Bank::new(kind[..4].parse::<Measure>().unwrap(), 5, &[3.0, 20.0]);
    let mut layer = |name: &str, shape| -> Box<dyn Recurrent> {
        match kind {
            "rnn" => Box::new(Rnn::new(params, name, shape, INIT)),
            "gru" => Box::new(Gru::new(params, name, shape, INIT).spanning(params, 9)),
            "lstm" => Box::new(Lstm::new(params, name, shape, INIT).spanning(params, 9)),
            "givens" => Box::new(Orthogonal::new(params, name, shape, By::Givens(3), INIT)),
            "exp" => Box::new(Orthogonal::new(params, name, shape, By::Exp, INIT)),
            "projection" => Box::new(Orthogonal::new(params, name, shape, By::Projection, INIT)),
            "ssm" => Box::new(Ssm::new(params, name, shape, [4, 9], INIT)),
            "legs-cell" | "legt-cell" => {
                Box::new(HippoCell::new(params, name, shape, bank(), INIT))
            }
            _ => Box::new(HippoLayer::new(params, name, shape, bank(), INIT)),
        }
    };
    Stack::new(2, outputs).then_boxed(layer("0", [2, 3])).then_boxed(layer("1", [3, 3]))
}

/// The same model for the last step and for every step.
fn both(kind: &str) -> [(Stack, Params); 2] {
    [Outputs::Last, Outputs::Every].map(|outputs| {
        let mut params = Params::new(Dtype::F64, 1);
        (model(kind, outputs, &mut params), params)
    })
}

#[test]
fn values_and_gradients_are_pytorchs_on_rows_of_unequal_length() {
    let recorded: Value = serde_json::from_str(include_str!("torch.json")).unwrap();
    let numbers = |value: &Value| serde_json::from_value::<Vec<f64>>(value.clone()).unwrap();
    for kind in ["rnn", "gru", "lstm"] {
        let mut found = Vec::new();
        for (outputs, (stack, mut params)) in ["last", "every"].into_iter().zip(both(kind)) {
            let all: Vec<Param> = params.iter().collect();
            for &param in &all {
                let values = numbers(&recorded[kind]["weights"][params.name(param)]);
                params[param].assign(values);
            }
            let mut results = evaluate(&params, || {
                let x = Tensor::constant([3, 4, 3], &numbers(&recorded["x"]));
                let y = stack.forward(x, Mode::Train);
                let y = if outputs == "last" { y } else { y * x.at(2, 2).reshape([12, 1]) };
                let loss = if outputs == "last" { y.sin() } else { y.square() }.sum();
                let weights: Vec<Tensor> = all.iter().map(|param| param.tensor()).collect();
                [gradients(loss, &weights), vec![y]].concat()
            });
            assert_close(&results.pop().unwrap(), &numbers(&recorded[kind][outputs]), 1e-12, kind);
            found.push((results, params));
        }
        let [(last, params), (every, _)] = &found[..] else { unreachable!() };
        for ((param, last), every) in params.iter().zip(last).zip(every) {
            let sum: Vec<f64> = last.iter().zip(every).map(|(a, b)| a + b).collect();
            let name = params.name(param);
            assert_close(&sum, &numbers(&recorded[kind]["gradients"][name]), 1e-12, name);
        }
    }
}

/// Two rows of six steps, or with `is_ragged` of six and four.
fn two_rows(is_ragged: bool) -> Tensor {
    let x = Tensor::constant([2, 6, 2], &wiggles(24));
    let present = Tensor::range(12).to_real().reshape([2, 6, 1]).less(10.0);
    if is_ragged { Tensor::concat(&[x * present, present], 2) } else { x }
}

#[test]
fn gradients_and_hessian_products_match_finite_differences() {
    let direction = |param: Param| wiggles(param.shape().size());
    let joined = |all: Vec<Tensor>| {
        Tensor::concat(&all.iter().map(|it| it.reshape([it.shape().size()])).collect::<Vec<_>>(), 0)
    };
    for kind in KINDS {
        let [last, every] = both(kind);
        for ((stack, params), is_ragged) in [(&last, false), (&last, true), (&every, true)] {
            let graph = trace(|| {
                let loss = stack.forward(two_rows(is_ragged), Mode::Train).sin().sum();
                let weights: Vec<Tensor> = params.iter().map(Param::tensor).collect();
                let v: Vec<_> =
                    params.iter().map(|p| Tensor::constant(p.shape(), &direction(p))).collect();
                let gradient = joined(gradients(loss, &weights));
                let slope = (gradient * joined(v.clone())).sum();
                let by_reverse = joined(gradients(slope, &weights));
                vec![loss, gradient, slope, by_reverse, jvp(&[gradient], &weights, &v)[0]]
            });
            let mut runner = Runner::new(graph.unwrap().compile(Dtype::F64, 1));
            let [before, here, after] = [-1e-6, 0.0, 1e-6].map(|distance| {
                let mut moved = params.clone();
                for param in params.iter() {
                    let values = params[param].iter().zip(direction(param));
                    moved[param].assign(values.map(|(x, v)| x + (0.05 + distance) * v));
                }
                runner.run(&[&moved], &mut []).unwrap();
                [0, 1, 2, 3, 4].map(|output| runner.output(output).to_vec())
            });
            let [slope, product] = [0, 1].map(|output| {
                let pairs = after[output].iter().zip(&before[output]);
                pairs.map(|(after, before)| (after - before) / 2e-6).collect::<Vec<_>>()
            });
            assert!(product.iter().any(|entry| entry.abs() > 1e-2), "{kind}");
            assert_close(&here[2], &slope, 1e-6, kind);
            assert_close(&here[3], &product, 1e-5, kind);
            assert_close(&here[4], &product, 1e-5, kind);
        }
    }
}

#[test]
fn a_stream_in_chunks_and_padded_rows_give_the_batch_result() {
    const STEPS: usize = 300;
    let signal = wiggles(2 * STEPS);
    for kind in KINDS {
        let [(last, of_last), (every, params)] = both(kind);
        let x = || Tensor::constant([1, STEPS, 2], &signal);
        let found = evaluate(&params, || {
            let mut state: Vec<_> =
                every.state().iter().map(|&n| Tensor::full([1, n], 0.0)).collect();
            let chunks = [0..1, 1..2, 2..50, 50..STEPS].map(|steps| {
                every.resume(x().slice(1, steps.clone()), (steps.start as f64).into(), &mut state)
            });
            vec![every.forward(x(), Mode::Predict), Tensor::concat(&chunks, 0)]
        });
        assert_close(&found[1], &found[0], 1e-10, kind);

        let padded = || Tensor::concat(&[x(), Tensor::full([1, STEPS, 1], 1.0)], 2).pad(1, 0, 7);
        for y in
            evaluate(&of_last, || [x(), padded()].map(|x| last.forward(x, Mode::Predict)).into())
        {
            assert_close(&y, &found[0][3 * (STEPS - 1)..], 1e-10, kind);
        }
    }
}

/// `h ← h W + x`.
struct Linear(Param);

impl Cell for Linear {
    fn widths(&self) -> Vec<usize> {
        vec![2]
    }

    fn step(&self, state: &[Tensor], x: Tensor) -> Vec<Tensor> {
        vec![state[0].matmul(self.0) + x]
    }
}

/// The norm of the backward signal at each of 20 steps, for the sum of the last outputs.
fn signal(stack: &Stack, params: &Params) -> Vec<f64> {
    let norms = evaluate(params, || {
        let mut probes = Vec::new();
        let y = stack.probe(Tensor::constant([1, 20, 2], &wiggles(40)), Mode::Predict, &mut probes);
        vec![grad(y.sum(), probes[0]).square().sum_over(2).sqrt()]
    });
    norms.concat()
}

#[test]
fn the_backward_signal_follows_the_eigenvalues_powers() {
    let mut params = Params::new(Dtype::F64, 0);
    let w = params.add("w", [2, 2], Role::Weight);
    params[w].assign([0.5, 0.0, 0.0, -1.2]);
    let expected: Vec<f64> =
        (0..20).rev().map(|age| 0.5f64.powi(age).hypot(1.2f64.powi(age))).collect();
    let stack = Stack::new(2, Outputs::Last).then(Linear(w));
    assert_close(&signal(&stack, &params), &expected, 1e-12, "norms");
}

#[test]
fn the_backward_signal_is_constant_in_a_linear_orthogonal_cell() {
    for by in [By::Givens(4), By::Projection, By::Riemannian, By::Exp] {
        let mut params = Params::new(Dtype::F64, 0);
        let stack =
            Stack::new(2, Outputs::Last).then(Orthogonal::new(&mut params, "o", [2, 9], by, INIT));
        assert_close(&signal(&stack, &params), &[3.0; 20], 1e-12, "norms");
    }
}

#[test]
fn pixels_keep_their_channels_together_in_every_order() {
    let read = |shuffle| {
        let x = || Tensor::range(12).to_real().reshape([1, 2, 3, 2]);
        let y = evaluate(&Params::seeded(0), || vec![Pixels(shuffle).forward(x(), Mode::Train)])
            .concat();
        assert!(y.chunks(2).all(|pixel| pixel[1] == pixel[0] + 1.0));
        y.chunks(2).map(|pixel| pixel[0] as usize / 2).collect::<Vec<_>>()
    };
    assert_eq!(read(Shuffle::None), [0, 1, 2, 3, 4, 5]);
    assert_eq!(read(Shuffle::BitReversal), [0, 4, 2, 1, 5, 3]);
    let mut random = read(Shuffle::Random(0));
    assert!(!random.is_sorted() && random != read(Shuffle::Random(1)));
    random.sort_unstable();
    assert_eq!(random, read(Shuffle::None));
}
