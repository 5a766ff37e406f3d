//! Loops that are large enough to be cut into chunks of rows, against the same steps unrolled.

use rand::SeedableRng;
use ravine_graph::{
    Dtype, Graph, Isa, Params, Random, Role, Runner, Scan, Tensor, gradients, trace,
};

use crate::check::{are_close, draw_inputs, execute};

/// The next state, from the state, an item, and the matrices and the vector that all trips share.
type Step = fn(Tensor, Tensor, [Tensor; 3]) -> Tensor;

const PLAIN: Step = |h, x, [u, w, b]| (x.matmul(u) + 0.1 * h.matmul(w) + b).tanh();
const GATED: Step = |h, x, [u, w, b]| {
    let (z, half) = (x.matmul(u) + 0.1 * h.matmul(w.transpose()), h.dim(1) / 2);
    let (gate, new) = (z.slice(1, 0..half).sigmoid(), z.slice(1, half..2 * half).tanh());
    let changed = h.slice(1, 0..half).lerp(new, gate);
    Tensor::concat(&[h.slice(1, half..h.dim(1)), changed], 1) * b
};
const NORMALISED: Step = |h, x, weights| {
    let h = PLAIN(h, x, weights);
    h / (1.0 + h.square().mean_over(1)).sqrt().unsqueeze(1)
};
const COUPLED: Step = |h, x, weights| PLAIN(h - h.mean_over(0), x, weights);

/// A loss that reads every state, and its gradient by everything.
fn graph(step: Step, [steps, rows, channels, units]: [usize; 4], is_unrolled: bool) -> Graph {
    let traced = trace(|| {
        let shapes: [&[usize]; 5] = [
            &[steps, rows, channels],
            &[rows, units],
            &[channels, units],
            &[units, units],
            &[units],
        ];
        let inputs @ [x, start, u, w, b] = shapes.map(Tensor::input);
        let states = if is_unrolled {
            let next = |h: &mut Tensor, at| {
                *h = step(*h, x.at(0, at), [u, w, b]);
                Some(*h)
            };
            Tensor::stack(&(0..steps).scan(start, next).collect::<Vec<_>>(), 0)
        } else {
            let (_, states) = Scan::over(&[x]).run(&[start], |h, x| {
                let next = vec![step(h[0], x[0], [u, w, b])];
                (next.clone(), next)
            });
            states[0]
        };
        [vec![states], gradients(states.sin().sum(), &inputs)].concat()
    });
    traced.unwrap()
}

#[test]
fn chunks_of_rows_give_the_unrolled_result_on_any_threads() {
    let cases = [
        (PLAIN, [16, 64, 3, 64], true),
        (PLAIN, [6, 9, 40, 301], true),
        (GATED, [12, 67, 33, 75], true),
        (NORMALISED, [20, 37, 1, 90], true),
        (GATED, [5, 2, 7, 130], false),
        (COUPLED, [12, 40, 5, 100], false),
        (COUPLED, [2, 60, 5, 270], false),
    ];
    for (step, sizes, is_cut) in cases {
        let [looped, unrolled] = [false, true].map(|is_unrolled| graph(step, sizes, is_unrolled));
        let plan = looped.compile(Dtype::F32, 2).to_string();
        assert_eq!(plan.matches("chunks of rows").count(), if is_cut { 2 } else { 0 }, "{plan}");
        let inputs = draw_inputs(&looped, &mut Random::seed_from_u64(0));
        let expected = execute(&unrolled, &inputs, &Params::new(Dtype::F64, 0), 1, Isa::best());
        for (dtype, tolerance) in [(Dtype::F32, 2e-4), (Dtype::F64, 1e-11)] {
            for isa in Isa::all() {
                let run = |threads| execute(&looped, &inputs, &Params::new(dtype, 0), threads, isa);
                let found = run(1);
                let is_right = found.iter().zip(&expected).all(|(a, b)| are_close(a, b, tolerance));
                assert!(is_right && found == run(3), "{sizes:?}, {dtype}, {isa:?}\n{plan}");
            }
        }
    }
}

#[test]
fn a_gradient_runs_the_loop_once_each_way_and_leaves_wide_products_outside() {
    let plan = graph(PLAIN, [100, 32, 64, 128], false).compile(Dtype::F32, 1).to_string();
    let count = |text: &str| plan.matches(text).count();
    let found = [count("loop of"), count("product 16x128x128"), count("product")];
    assert_eq!(found, [2, 2, 6], "{plan}");
}

#[test]
fn weights_that_change_between_runs_are_packed_again() {
    let graph = graph(PLAIN, [8, 32, 1, 128], false);
    let [first, second] = [0, 1].map(|seed| draw_inputs(&graph, &mut Random::seed_from_u64(seed)));
    let mut runner = Runner::new(graph.compile(Dtype::F32, 2));
    for inputs in [&first, &second] {
        inputs
            .iter()
            .enumerate()
            .for_each(|(at, values)| runner.input(at).assign(values.iter().copied()));
        runner.run(&[], &mut []).unwrap();
    }
    assert_eq!(
        runner.output(0).to_vec(),
        execute(&graph, &second, &Params::seeded(0), 1, Isa::best())[0]
    );
}

#[test]
fn fixed_parameters_leave_only_the_work_on_the_inputs() {
    let mut params = Params::new(Dtype::F64, 0);
    let w = params.add("w", [2, 2], Role::Weight);
    params[w].assign([1.0, 2.0, 3.0, 4.0]);
    let graph = trace(|| vec![Tensor::input([1, 2]).matmul(w.tensor().matmul(w) + 1.0)]).unwrap();
    let mut runner = Runner::new(graph.with_fixed(&params).unwrap().compile(Dtype::F64, 1));
    runner.input(0).assign([1.0, -1.0]);
    runner.run(&[&params], &mut []).unwrap();
    assert_eq!((runner.output(0).to_vec(), runner.plan().kernel_count()), (vec![-8.0, -12.0], 1));
}
