//! Convolutions that are large enough to be cut into bands, chunks and threads' shares.

use rand::SeedableRng;
use ravine_graph::{Dtype, Isa, Params, Random, Tensor, gradients, trace};

use crate::check::{check_compiled, draw_inputs};

/// The shapes of the images and the filters, the stride and the pad.
const CASES: &[(&[usize], &[usize], usize, usize)] = &[
    (&[7, 23, 22, 1], &[3, 3, 1, 33], 1, 0),
    (&[5, 9, 11, 19], &[3, 3, 19, 37], 1, 1),
    (&[4, 35, 33, 3], &[5, 5, 3, 16], 2, 2),
    (&[1, 12, 12, 32], &[3, 3, 32, 40], 1, 0),
    (&[9, 300, 8], &[7, 8, 5], 2, 3),
    (&[3, 170, 14], &[5, 14, 6], 1, 2),
    (&[2, 4, 90, 13], &[3, 2, 13, 9], 1, 1),
    (&[60, 3, 4, 2], &[2, 1, 2, 3], 5, 4),
];

#[test]
fn convolutions_and_their_gradients_agree_with_the_interpreter_on_any_threads() {
    let isas = Isa::all();
    for (index, &(images, filters, stride, pad)) in CASES.iter().enumerate() {
        let graph = trace(|| {
            let terms = [images, filters, &filters[filters.len() - 1..]].map(Tensor::input);
            let biased = terms[0].convolve(terms[1], stride, pad) + terms[2];
            let y = if index % 2 == 0 { biased.relu() } else { biased.sin() };
            let pooled = y.mean_pool(2).square().sum() + terms[0].max_pool(3).sum();
            [vec![y], gradients(pooled, &terms)].concat()
        });
        let graph = graph.unwrap();
        let inputs = draw_inputs(&graph, &mut Random::seed_from_u64(0));
        for (dtype, isa) in [(Dtype::F32, Isa::best()), (Dtype::F64, isas[index % isas.len()])] {
            check_compiled(&format!("{images:?}"), &graph, &inputs, &Params::new(dtype, 0), isa);
        }
    }
}

#[test]
fn a_batch_is_never_unfolded_whole() {
    let graph = trace(|| {
        let terms = [&[64, 32, 32, 8], &[7, 7, 8, 8]].map(|shape| Tensor::input(*shape));
        gradients(terms[0].convolve(terms[1], 1, 3).square().sum(), &terms)
    });
    let images = 64 * 32 * 32 * 8 * size_of::<f32>();
    assert!(graph.unwrap().compile(Dtype::F32, 1).arena_bytes() < 4 * images);
}

#[test]
fn a_window_that_does_not_fit_is_reported() {
    let error = trace(|| vec![Tensor::input([1, 2, 9, 1]).max_pool(3)]).unwrap_err().to_string();
    assert!(error.starts_with("max_pool: a window of 3 does not fit in a length of 2"), "{error}");
}
