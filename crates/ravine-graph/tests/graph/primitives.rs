//! One table of cases, each checked in value and, in both modes, to its second derivative.

use std::collections::HashSet;
use std::mem::discriminant;

use rand::{RngExt, SeedableRng};
use ravine_graph::{Dtype, Graph, Isa, Params, Random, Scan, Tensor, fail, grad, jvp, trace, vjp};

use crate::check::{are_close, check_compiled, draw_inputs};
use crate::interpreter::interpret;

/// A name, the shapes of the arguments, and a function of them.
type Case = (&'static str, &'static [&'static [usize]], fn(&[Tensor]) -> Tensor);

const ONE: &[&[usize]] = &[&[3, 7]];
const TWO: &[&[usize]] = &[&[3, 7], &[3, 7]];
const CUBE: &[&[usize]] = &[&[2, 3, 4]];
const CELL: &[&[usize]] = &[&[5, 2, 3], &[3, 6], &[2, 3]];

const CASES: &[Case] = &[
    ("neg", ONE, |x| -x[0]),
    ("abs", ONE, |x| x[0].abs()),
    ("sign", ONE, |x| x[0].sign()),
    ("floor", ONE, |x| (3.0 * x[0]).floor()),
    ("relu", ONE, |x| x[0].relu()),
    ("sqrt", ONE, |x| (x[0] + 1.5).sqrt()),
    ("exp", ONE, |x| x[0].exp()),
    ("expm1", ONE, |x| x[0].expm1()),
    ("log", ONE, |x| (x[0] + 1.5).log()),
    ("log1p", ONE, |x| (x[0] * 0.5).log1p()),
    ("tanh", ONE, |x| x[0].tanh()),
    ("sigmoid", ONE, |x| x[0].sigmoid()),
    ("softplus", ONE, |x| x[0].softplus()),
    ("erf", ONE, |x| (2.0 * x[0]).erf()),
    ("sin", ONE, |x| x[0].sin()),
    ("cos", ONE, |x| x[0].cos()),
    ("atan", ONE, |x| x[0].atan()),
    ("powi", ONE, |x| x[0].powi(5) + (x[0] + 2.0).powi(-2) + x[0].powi(0)),
    ("add", TWO, |x| x[0] + x[1]),
    ("sub", TWO, |x| x[0] - x[1]),
    ("mul", TWO, |x| x[0] * x[1]),
    ("div", TWO, |x| x[0] / (x[1] + 2.0)),
    ("pow", TWO, |x| (x[0] + 1.5).pow(x[1])),
    ("maximum", TWO, |x| x[0].maximum(x[1])),
    ("minimum", TWO, |x| x[0].minimum(x[1])),
    ("tie", ONE, |x| x[0].maximum(x[0]) + x[0].minimum(x[0])),
    ("less", TWO, |x| x[0].less(x[1]) * x[0]),
    ("equal", TWO, |x| x[0].sign().equal(x[1].sign()) * x[0]),
    ("select", TWO, |x| x[0].select(x[1].exp(), x[0] * x[1])),
    ("multiply and add", TWO, |x| (x[0] * x[1] + x[0]) - x[1] * x[1]),
    ("lerp", TWO, |x| x[0].lerp(x[1], 0.25) * x[0].lerp(x[1].square(), x[1])),
    ("divide by a root", TWO, |x| x[0] / ((x[1] + 2.0).sqrt() + 0.5)),
    ("identities", TWO, |x| {
        (0.0 + x[0] * 1.0) / 1.0 - -x[1] + -(-x[0]) * (Tensor::from(2.0) / 4.0)
    }),
    ("uniform", ONE, |x| x[0] * Tensor::uniform([3, 7]) + Tensor::uniform([7])),
    ("constant", ONE, |x| x[0] * Tensor::constant([3, 1], &[1.0, -2.0, 3.0])),
    ("eye", ONE, |x| x[0].matmul(Tensor::eye(7) + 0.5)),
    ("one_hot", ONE, |x| x[0] * Tensor::index_input([3]).one_hot(7)),
    ("stop_gradient", ONE, |x| x[0] * x[0].sign().stop_gradient()),
    ("watch", ONE, |x| {
        let inner = x[0].exp().watch();
        grad((inner.sin() * x[0]).sum(), inner)
    }),
    ("broadcast", &[&[2, 1, 4], &[3, 1], &[]], |x| x[0] * x[1] + x[2]),
    ("broadcast of a repeat", &[&[4]], |x| x[0].broadcast([3, 4]).exp().broadcast([2, 3, 4])),
    ("reshape", CUBE, |x| x[0].reshape([4, 6])),
    ("permute", CUBE, |x| x[0].permute([2, 0, 1])),
    ("reshape of a permutation", CUBE, |x| x[0].permute([1, 2, 0]).transpose().flatten_rows()),
    ("slice", CUBE, |x| x[0].slice(2, 1..3).at(1, 2)),
    ("concat", TWO, |x| Tensor::concat(&[x[0], x[1].slice(1, 2..4), x[0].exp()], 1)),
    ("stack and pad", TWO, |x| Tensor::stack(x, 1).pad(0, 1, 2)),
    ("sum", CUBE, |x| x[0].sum() + x[0].mean()),
    ("sum_over", CUBE, |x| x[0].sum_over(1).sum_over(0) + x[0].mean_over(-1).sum()),
    ("max", CUBE, |x| x[0].max()),
    ("max_over", CUBE, |x| x[0].max_over(0).max_over(-1)),
    ("tied max", ONE, |x| Tensor::concat(&[x[0], x[0]], 1).max_over(1)),
    ("matmul", &[&[3, 5], &[5, 4]], |x| x[0].matmul(x[1])),
    ("matmul, transposed", &[&[5, 3], &[4, 5]], |x| x[0].transpose().matmul(x[1].transpose())),
    ("matmul of vectors", &[&[5], &[5, 4], &[4]], |x| x[0].matmul(x[1]).matmul(x[2])),
    ("matmul by a vector", &[&[2, 3, 4], &[4]], |x| x[0].matmul(x[1]).tanh()),
    ("matmul of batches", &[&[2, 1, 3, 4], &[3, 4, 2]], |x| x[0].matmul(x[1]).tanh()),
    ("matmul, vector by batch", &[&[4], &[3, 4, 2]], |x| x[0].matmul(x[1])),
    ("two products", &[&[3, 3], &[3, 3]], |x| (x[0].matmul(x[1]) + x[1].matmul(x[0])).tanh()),
    ("gather", CUBE, |x| x[0].gather(Tensor::index_input([2, 3]))),
    ("scatter_add", ONE, |x| x[0].scatter_add(Tensor::indices(&[4, 0, 4]), 5)),
    ("sparse", &[&[6]], |x| sparse(x[0])),
    ("sparse product", &[&[6], &[5, 2]], |x| {
        let matrix = sparse(x[0]);
        matrix.transpose().matmul(matrix.matmul(x[1]).tanh())
    }),
    ("convolve", &[&[2, 4, 5, 2], &[3, 2, 2, 3]], |x| x[0].convolve(x[1], 1, 0)),
    ("convolve, strided", &[&[1, 5, 4, 3], &[3, 3, 3, 1]], |x| x[0].convolve(x[1], 2, 1).tanh()),
    ("convolve a sequence", &[&[2, 5, 1], &[2, 1, 3]], |x| x[0].convolve(x[1], 3, 3)),
    ("max_pool", &[&[2, 4, 5, 3]], |x| x[0].max_pool(2) + x[0].relu().max_pool(3)),
    ("mean_pool", &[&[2, 4, 5, 3]], |x| x[0].mean_pool(2)),
    ("pools of a sequence", &[&[2, 7, 9]], |x| x[0].max_pool(2) * x[0].mean_pool(2)),
    ("scan", CELL, |x| masked_cell(Scan::over, x)),
    ("scan, reversed", CELL, |x| masked_cell(|items| Scan::over(items).reversed(), x)),
    ("scan, cut short", CELL, |x| {
        masked_cell(|items| Scan::over(items).trips(Tensor::index_input([])), x)
    }),
    ("scan of three trips, reversed", CELL, |x| {
        masked_cell(|items| Scan::over(items).trips(Tensor::indices(&[3])).reversed(), x)
    }),
    ("scan of no trips", CELL, |x| {
        masked_cell(|items| Scan::over(items).trips(Tensor::indices(&[0])), x)
    }),
    ("scan that swaps its states", TWO, |x| {
        let (last, _) = Scan::times(3).run(x, |state, _| (vec![state[1], state[0].sin()], vec![]));
        last[0] * last[1]
    }),
    ("scan of indices", ONE, |x| {
        let rows = Scan::over(&[Tensor::indices(&[2, 0, 2, 1])]);
        rows.run(&[], |_, items| (vec![], vec![x[0].gather(items[0]).exp()])).1[0]
    }),
    ("scan in a scan", TWO, |x| {
        let (last, _) = Scan::over(&x[..1]).run(&[x[1].at(0, 0)], |outer, row| {
            let step = |state: &[Tensor], item: &[Tensor]| {
                (vec![(state[0] * item[0] + row[0] * x[1].at(0, 1)).tanh()], vec![])
            };
            Scan::over(row).run(outer, step)
        });
        last[0]
    }),
];

fn sparse(values: Tensor) -> Tensor {
    let (rows, columns) = (Tensor::indices(&[0, 0, 3, 1, 3, 3]), Tensor::index_input([6]));
    Tensor::sparse([4, 5], rows, columns, values)
}

/// A gated cell with two states, whose second row ends after two of the five steps.
fn masked_cell(scan: fn(&[Tensor]) -> Scan, x: &[Tensor]) -> Tensor {
    let lengths = Tensor::constant([2, 1], &[5.0, 2.0]);
    let alive = Tensor::range(5).to_real().reshape([5, 1, 1]).less(lengths);
    let (last, outputs) = scan(&[x[0], alive]).run(&[x[2], x[2].zeros_like()], |state, items| {
        let gates = (state[0] + items[0]).matmul(x[1]);
        let memory = state[1].lerp(gates.slice(1, 0..3).tanh(), gates.slice(1, 3..6).sigmoid());
        let next =
            vec![items[1].select(memory.tanh(), state[0]), items[1].select(memory, state[1])];
        (next, vec![memory * items[1]])
    });
    outputs[0] + last[0] * last[1]
}

/// A function of every argument, with one result for each or one in all.
type Function<'a> = &'a dyn Fn(&[Tensor]) -> Vec<Tensor>;

fn graph_of(shapes: &[&[usize]], f: Function) -> Graph {
    trace(|| f(&shapes.iter().map(|&shape| Tensor::input(shape)).collect::<Vec<_>>())).unwrap()
}

/// Fixed random tensors in the shapes of others.
fn directions(like: &[Tensor], seed: u64) -> Vec<Tensor> {
    let mut random = Random::seed_from_u64(seed);
    let draw = |tensor: &Tensor| {
        let values = (0..tensor.shape().size()).map(|_| random.random_range(-1.0..1.0));
        Tensor::constant(tensor.shape(), &values.collect::<Vec<_>>())
    };
    like.iter().map(draw).collect()
}

fn dot(a: &[Tensor], b: &[Tensor]) -> Tensor {
    a.iter().zip(b).fold(0.0.into(), |sum: Tensor, (&a, &b)| sum + (a * b).sum())
}

/// Checks `f` compiled, then `uᵀJv` in both modes, and then each mode's derivative in the same way.
fn check(name: &str, shapes: &[&[usize]], f: Function, order: u64) {
    let graph = graph_of(shapes, f);
    let inputs = draw_inputs(&graph, &mut Random::seed_from_u64(3));
    for dtype in [Dtype::F32, Dtype::F64] {
        for isa in if order == 2 { Isa::all() } else { vec![Isa::best()] } {
            check_compiled(name, &graph, &inputs, &Params::new(dtype, 0), isa);
        }
    }
    if order == 0 {
        return;
    }

    let (v, u) = (|x: &_| directions(x, order), |y: &_| directions(y, order + 10));
    let forward = |x: &[Tensor]| jvp(&f(x), x, &v(x));
    let reverse = |x: &[Tensor]| {
        let y = f(x);
        vjp(&y, x, &u(&y))
    };
    let value = |f: Function| interpret(&graph_of(shapes, f), &inputs)[0][0];
    let along_u = |y: Vec<Tensor>| vec![dot(&y, &u(&y))];
    let moved = |by: f64| {
        let shift = |(&x, v): (&Tensor, Tensor)| (x + by * v).watch();
        value(&|x| along_u(f(&x.iter().zip(v(x)).map(shift).collect::<Vec<_>>())))
    };
    let slope = (moved(1e-6) - moved(-1e-6)) / 2e-6;
    let slopes = [value(&|x| along_u(forward(x))), value(&|x| vec![dot(&reverse(x), &v(x))])];
    assert!(are_close(&slopes, &[slope; 2], 1e-7), "{name}: {slopes:?}, not {slope}");

    check(&format!("forward of {name}"), shapes, &forward, order - 1);
    check(&format!("reverse of {name}"), shapes, &reverse, order - 1);
}

#[test]
fn every_case_has_the_right_value_and_derivatives() {
    for &(name, shapes, f) in CASES {
        // The sine makes second derivatives pass through the rules of linear primitives too.
        check(name, shapes, &|x| vec![f(x).sin()], 2);
    }
}

#[test]
fn the_table_has_every_primitive_that_a_finished_graph_can_hold() {
    let graphs = CASES.iter().map(|&(_, shapes, f)| graph_of(shapes, &|x| vec![f(x)]));
    let kinds = graphs.flat_map(|graph| graph.nodes).map(|node| discriminant(&node.primitive));
    assert_eq!(kinds.collect::<HashSet<_>>().len(), 20);
}

#[test]
fn every_case_passes_an_earlier_mistake_on() {
    for &(name, shapes, f) in CASES {
        let traced = trace(|| {
            let x = vec![fail("the first mistake"); shapes.len()];
            vec![grad(f(&x).sum(), x[0])]
        });
        assert!(traced.unwrap_err().to_string().starts_with("the first mistake"), "{name}");
    }
}

#[test]
fn a_stopped_gradient_is_zero() {
    let graph = graph_of(&[&[]], &|x| vec![grad(x[0] * x[0].stop_gradient(), x[0])]);
    assert_eq!(interpret(&graph, &[vec![3.0]]), [[3.0]]);
}
