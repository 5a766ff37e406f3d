//! What a training step can count on.

use std::hint::black_box;

use rand::SeedableRng;
use ravine_graph::{Array, Dtype, Graph, Isa, Params, Random, Role, Runner, Tensor, Values};
use ravine_graph::{gradients, trace};

use crate::check::{check_compiled, draw_inputs, execute, load};

/// One step of a rule like Adam on a network with dropout.
fn step(params: &mut Params, batch: usize, widths: &[usize]) -> Graph {
    let graph = trace(|| {
        let mut x = Tensor::input([batch, widths[0]]);
        for pair in widths.windows(2) {
            let weight = params.add("weight", pair, Role::Weight);
            x = (x.matmul(weight) * 0.1 + params.add("bias", [pair[1]], Role::Bias)).tanh();
            x = Tensor::uniform(x.shape()).less(0.9) * x;
        }
        let loss = (x - Tensor::index_input([batch]).one_hot(x.dim(1))).square().mean();
        let trained: Vec<_> = params.trained().collect();
        let slopes = gradients(loss, &trained.iter().map(|p| p.tensor()).collect::<Vec<_>>());
        for (param, slope) in trained.into_iter().zip(slopes) {
            let moment = params.add("moment", param.shape(), Role::State);
            let size = moment.assign(moment.tensor().abs().lerp(slope.square(), 0.01));
            param.assign(param.tensor() - slope / (size.sqrt() + 0.1));
        }
        vec![loss]
    });
    graph.unwrap()
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    for dtype in [Dtype::F32, Dtype::F64] {
        let mut params = Params::new(dtype, 0);
        let graph = step(&mut params, 150, &[70, 300, 129, 5]);
        let inputs = draw_inputs(&graph, &mut Random::seed_from_u64(0));
        check_compiled("step", &graph, &inputs, &params, Isa::best());
        assert_eq!(graph.compile(dtype, 2).threads(), 2);
        for isa in Isa::all() {
            let alone = execute(&graph, &inputs, &params, 1, isa);
            for threads in [2, 5, 64] {
                assert!(alone == execute(&graph, &inputs, &params, threads, isa), "{threads}");
            }
        }
    }
}

#[test]
fn a_warm_run_allocates_nothing() {
    for threads in [1, 2] {
        let mut params = Params::seeded(0);
        let graph = step(&mut params, 150, &[70, 300, 5]);
        let inputs = draw_inputs(&graph, &mut Random::seed_from_u64(0));
        let mut runner = load(&graph, &inputs, &mut params, threads);
        assert_eq!(runner.plan().threads(), threads);
        let images = Array::bytes([200, 70], vec![3; 200 * 70], 0.5).unwrap();
        let mut run = || {
            runner.gather(0, &images, &[7; 150]);
            runner.set_key(1, 2);
            runner.run(&[], &mut [&mut params]).unwrap();
        };
        run();
        assert_eq!(allocation_counter::measure(run).count_total, 0);
    }
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn no_thread_makes_a_subnormal_and_the_caller_still_can() {
    let graph = trace(|| vec![Tensor::input([1 << 20]) * 0.25]).unwrap();
    let mut runner = Runner::new(graph.compile(Dtype::F32, 2));
    runner.input(0).assign(std::iter::repeat(f32::MIN_POSITIVE.into()));
    runner.run(&[], &mut []).unwrap();
    assert!(runner.output(0).iter().all(|x| x == 0.0));
    assert!((black_box(f32::MIN_POSITIVE) * 0.25).is_subnormal());
}

#[test]
fn random_numbers_follow_the_key() {
    let graph = trace(|| vec![Tensor::uniform([50]), Tensor::uniform([50])]).unwrap();
    let mut runner = Runner::new(graph.compile(Dtype::F32, 1));
    let mut draw = |seed, step| {
        runner.set_key(seed, step);
        runner.run(&[], &mut []).unwrap();
        assert_ne!(runner.output(0), runner.output(1));
        runner.output(0).to_vec()
    };
    let first = draw(0, 0);
    assert_ne!(first, draw(0, 1));
    assert_ne!(first, draw(1, 0));
    assert_eq!(first, draw(0, 0));
    assert_ne!(first, draw(u64::MAX - 1, u64::MAX));
}

#[test]
fn a_maximum_keeps_nan_wherever_it_lies() {
    let graph = trace(|| {
        let x = Tensor::input([2, 75]);
        vec![
            x.max(),
            x.max_over(1).at(0, 0),
            x.slice(1, 0..5).max_over(1).sum() + x.max_over(0).sum(),
        ]
    });
    let mut runner = Runner::new(graph.unwrap().compile(Dtype::F32, 1));
    for position in 0..75 {
        runner.input(0).assign((0..150).map(|i| if i == position { f64::NAN } else { i.into() }));
        runner.run(&[], &mut []).unwrap();
        assert!((0..3).all(|output| runner.output(output).get(0).is_nan()), "{position}");
    }
}

#[test]
fn rows_are_gathered_in_order_and_converted() {
    for (dtype, width) in [(Dtype::F32, 3), (Dtype::F32, 75), (Dtype::F64, 1), (Dtype::F64, 21)] {
        let bytes: Vec<u8> = (0..3 * width).map(|i| i as u8).collect();
        let halves: Vec<f32> = bytes.iter().map(|&byte| f32::from(byte) / 2.0).collect();
        let doubles: Vec<f64> = halves.iter().map(|&half| half.into()).collect();
        let expected = [&doubles[2 * width..], &doubles[..width], &vec![0.0; width]].concat();
        let shape = [3, width];
        for array in
            [Array::bytes(shape, bytes, 0.5), Array::new(shape, halves), Array::new(shape, doubles)]
        {
            let mut batch = Values::zeros(dtype, 3 * width);
            array.unwrap().gather(&[2, 0], &mut batch);
            assert_eq!(batch.to_vec(), expected);
        }
    }
}

#[test]
fn threads_gather_the_same_batch_by_rows_or_by_columns() {
    // The deep product is cut along its depth, and the shallow one by rows.
    for (batch, width) in [(33, 1001), (1001, 33)] {
        let graph =
            trace(|| vec![Tensor::input([batch, width]).matmul(Tensor::input([width, 200]))]);
        let bytes: Vec<u8> = (0..50 * width).map(|i| (i % 251) as u8).collect();
        let images = Array::bytes([50, width], &bytes[..], 0.5).unwrap();
        let rows: Vec<u32> = (0..batch as u32).map(|row| row * 7 % 50).collect();
        let row = |&row: &u32| &bytes[row as usize * width..][..width];
        let expected: Vec<f64> = rows.iter().flat_map(row).map(|&x| f64::from(x) / 2.0).collect();
        let mut runner = Runner::new(graph.unwrap().compile(Dtype::F32, 3));
        assert_eq!(runner.plan().threads(), 3);
        runner.gather(0, &images, &rows);
        assert_eq!(runner.input(0).to_vec(), expected);
    }
}

#[test]
fn moments_and_norms_are_right_alone_and_inside_longer_programs() {
    for (len, variant) in
        [1, 7, 8, 67, 513, 200_003].into_iter().flat_map(|l| (0..4).map(move |v| (l, v)))
    {
        let mut params = Params::seeded(0);
        let [weight, mean, square] =
            ["w", "m", "v"].map(|name| params.add(name, [len], Role::State));
        let graph = trace(|| {
            let (raw, size) = (Tensor::input([len]), Tensor::input([]));
            let slope = if variant == 1 { raw * 0.5 } else { raw };
            let mean = mean.assign(mean.tensor().lerp(slope, 0.1));
            let square = square.assign(square.tensor().lerp(slope.square(), 0.01));
            let size = if variant == 2 { mean } else { size };
            let new = weight.assign(weight.tensor() - size * (mean / (square.sqrt() + 0.1)));
            let other = Tensor::input([len]);
            vec![if variant == 3 { (new * raw).sum() } else { other.square().sum() }]
        });
        let graph = graph.unwrap();
        let mut inputs = draw_inputs(&graph, &mut Random::seed_from_u64(0));
        inputs.iter_mut().flatten().for_each(|x| *x = x.abs());
        for isa in Isa::all() {
            check_compiled(&format!("variant {variant} of {len}"), &graph, &inputs, &params, isa);
        }
    }
}
