//! Ravine's side of `bench/curvature.py`, which writes a network and its rows to standard input.

use std::time::Instant;

use ravine_graph::{Array, Params, Tensor};
use ravine_nn::Dense;
use ravine_nn::loss::cross_entropy;
use ravine_optim::curvature::{Lanczos, sharpness};
use ravine_optim::{Dataset, NetworkLoss, Objective};
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct Case {
    widths: Vec<usize>,
    weights: Vec<f64>,
    x: Vec<f32>,
    labels: Vec<u32>,
}

/// The median time of a call, among as many as fit in about a second. Each gets its number.
fn median_seconds(mut work: impl FnMut(u64)) -> f64 {
    let (start, mut times) = (Instant::now(), Vec::new());
    while times.len() < 5 || start.elapsed().as_secs() < 1 {
        let call = Instant::now();
        work(times.len() as u64);
        times.push(call.elapsed());
    }
    times.sort();
    times[times.len() / 2].as_secs_f64()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let Case { widths, weights, x, labels } = serde_json::from_reader(std::io::stdin().lock())?;
    let rows = labels.len();
    let data = Dataset::new([Array::new([rows, widths[0]], x)?, Array::new([rows], labels)?])?;
    let mut params = Params::seeded(0);
    let layer = |pair: &[usize]| Dense::new(&mut params, "dense", pair[0], pair[1]);
    let layers: Vec<Dense> = widths.windows(2).map(layer).collect();
    let loss = |x: Tensor, y: Tensor| {
        let logits = layers[1..].iter().fold(layers[0].apply(x), |x, layer| layer.apply(x.relu()));
        cross_entropy(logits, y).mean()
    };

    // Each run starts from nothing, so it traces and compiles too.
    let (mut values, mut products) = (Vec::new(), Vec::new());
    let top = median_seconds(|seed| {
        let mut objective = NetworkLoss::new(&params, data.all(), loss);
        let found = objective.hessian(&weights).and_then(|mut it| sharpness(&mut *it, 1e-3, seed));
        let found = found.expect("the case is sound");
        values.push(found.value);
        products.push(found.products);
    });
    let pair = median_seconds(|seed| {
        let mut objective = NetworkLoss::new(&params, data.all(), loss);
        let lanczos = Lanczos { seed, ..Lanczos::top(1e-3) };
        let ends = objective.hessian(&weights).and_then(|mut hessian| lanczos.run(&mut *hessian));
        values.push(ends.expect("the case is sound").largest[0].value);
    });

    let mut objective = NetworkLoss::new(&params, data.all(), loss);
    let (mut hessian, mut result) = (objective.hessian(&weights)?, weights.clone());
    let product = median_seconds(|_| hessian.apply(&weights, &mut result).expect("it fits"));
    println!(
        "{}",
        json!({ "product": product, "top": top, "pair": pair, "values": values, "products": products })
    );
    Ok(())
}
