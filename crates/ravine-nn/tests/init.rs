//! The moments and orthogonality of starting weights.

use ravine_graph::{Dtype, Params};
use ravine_nn::Distribution::{Normal, Uniform};
use ravine_nn::{Dense, Init};

fn weights(shape: [usize; 2], init: Init) -> Vec<f64> {
    let mut params = Params::new(Dtype::F64, 1);
    let layer = Dense::with_init(&mut params, "layer", shape, init);
    params[layer.weight].to_vec()
}

#[test]
fn draws_have_the_stated_moments() {
    for (distribution, kurtosis) in [(Normal, 3.0), (Uniform, 1.8)] {
        let cases = [
            (Init::Glorot(distribution), 2.0 / 500.0, kurtosis),
            (Init::He(distribution), 2.0 / 400.0, kurtosis),
            (Init::Lecun(distribution), 1.0 / 400.0, kurtosis),
            (Init::Normal(0.01), 1e-4, 3.0),
        ];
        for (init, variance, kurtosis) in cases {
            let w = weights([400, 100], init);
            let moment = |k| w.iter().map(|w| (w / f64::sqrt(variance)).powi(k)).sum::<f64>() / 4e4;
            assert!(moment(1).abs() < 0.02, "{init:?}");
            assert!((moment(2) - 1.0).abs() < 0.03, "{init:?}");
            assert!((moment(4) / kurtosis - 1.0).abs() < 0.07, "{init:?}");
        }
    }
    assert_eq!(weights([2, 2], Init::Zeros), [0.0; 4]);
}

#[test]
fn the_shorter_side_is_orthonormal() {
    // A square factor of the tall case would take 7 GB.
    for [rows, columns] in [[30_000, 50], [7, 19], [33, 33]] {
        let w = weights([rows, columns], Init::Orthogonal);
        let [line, along] = if rows > columns { [1, columns] } else { [columns, 1] };
        let short = rows.min(columns);
        for (a, b) in (0..short).flat_map(|a| [(a, a), (a, (a + 1) % short), (a, (a + 3) % short)])
        {
            let term = |k| w[a * line + k * along] * w[b * line + k * along];
            let product: f64 = (0..rows.max(columns)).map(term).sum();
            assert!((product - f64::from(a == b)).abs() < 1e-11, "{rows} x {columns}: {a}, {b}");
        }
    }
}
