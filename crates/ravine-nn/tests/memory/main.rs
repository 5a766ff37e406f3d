//! Recurrent layers, orthogonal maps and HiPPO.

mod cells;
mod hippo;
mod orthogonal;
mod shares;
mod sliding;

use ravine_graph::{Params, Runner, Tensor, trace};

/// The values of some tensors.
fn evaluate(params: &Params, function: impl FnOnce() -> Vec<Tensor>) -> Vec<Vec<f64>> {
    let graph = trace(function).unwrap();
    let mut runner = Runner::new(graph.compile(params.dtype(), 1));
    runner.run(&[params], &mut []).unwrap();
    (0..graph.outputs.len()).map(|output| runner.output(output).to_vec()).collect()
}

/// Fixed numbers in [-1, 1] with no pattern that matters.
fn wiggles(count: usize) -> Vec<f64> {
    (0..count).map(|at| ((at * at) as f64 * 0.37 + 1.0).sin()).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        let is_close = (found - expected).abs() <= tolerance * (1.0 + expected.abs());
        assert!(is_close, "{what}, element {at}: {found}, not {expected}");
    }
}
