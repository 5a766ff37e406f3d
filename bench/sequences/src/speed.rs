//! The time of a training step.

use std::time::Instant;

use rand::{RngExt, SeedableRng};
use ravine_graph::{Array, Dtype, Param, Random, Tensor, default_threads, gradients, trace};
use ravine_nn::loss::cross_entropy;
use ravine_nn::recurrent::Outputs;
use ravine_nn::{Layer, Mode};
use ravine_optim::rules::Adam;
use ravine_optim::{Dataset, Trainer};

use crate::cells::network;
use crate::{Outcome, seconds};

const BATCHES: usize = 4;
const CLASSES: usize = 10;

/// Forward, backward and Adam, with the gathering of the batch.
fn step_seconds(cell: &str, [batch, steps, channels, units]: [usize; 4]) -> Outcome<f64> {
    let (mut random, rows) = (Random::seed_from_u64(0), BATCHES * batch);
    let x: Vec<f32> =
        (0..rows * steps * channels).map(|_| random.random_range(-1.7..1.7)).collect();
    let y: Vec<u32> = (0..rows).map(|_| random.random_range(0..CLASSES as u32)).collect();
    let data = Dataset::new([Array::new([rows, steps, channels], x)?, Array::new([rows], y)?])?;
    let (mut params, network) = network(cell, [steps, channels, units, CLASSES], Outputs::Last)?;
    let loss = |x: Tensor, y: Tensor| cross_entropy(network.forward(x, Mode::Train), y).mean();
    let (mut trainer, rows) = (Trainer::new(loss, Adam::new(1e-4)), data.all());
    let mut batches = rows.batches(batch).collect::<Vec<_>>().into_iter().cycle();
    Ok(seconds(|| {
        let step = trainer.step(&mut params, batches.next().expect("they cycle"));
        assert!(!step.expect("the data fits").skipped());
    }))
}

pub fn step(case: &str) -> Outcome {
    let (cell, sizes) = case.split_once(':').unwrap_or((case, ""));
    let sizes: Vec<usize> = sizes.split(':').map(str::parse).collect::<Result<_, _>>()?;
    let sizes = sizes.try_into().map_err(|_| "write CELL:BATCH:STEPS:CHANNELS:UNITS")?;
    println!("{}", step_seconds(cell, sizes)?);
    Ok(())
}

pub fn scaling() -> Outcome {
    let (batch, units) = (16, 64);
    println!(
        "| LSTM steps | Microseconds for each | Bytes for each | Compiling, ms |\n|--:|--:|--:|--:|"
    );
    for steps in [250, 1000, 4000, 16_000] {
        let (params, network) = network("lstm", [steps, 1, units, CLASSES], Outputs::Last)?;
        let start = Instant::now();
        let graph = trace(|| {
            let outputs = network.forward(Tensor::input([batch, steps, 1]), Mode::Train);
            let weights: Vec<Tensor> = params.trained().map(Param::tensor).collect();
            gradients(cross_entropy(outputs, Tensor::index_input([batch])).mean(), &weights)
        })?;
        let bytes = graph.compile(Dtype::F32, default_threads()).arena_bytes() / steps;
        let compiling = start.elapsed().as_secs_f64() * 1e3;
        let each = step_seconds("lstm", [batch, steps, 1, units])? * 1e6 / steps as f64;
        println!("| {steps} | {each:.1} | {bytes} | {compiling:.1} |");
    }
    Ok(())
}
