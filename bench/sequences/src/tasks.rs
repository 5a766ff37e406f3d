//! The copy and adding tasks. Every batch is new, and so are the rows that score a run.

use std::time::Instant;

use rand::{RngExt, SeedableRng};
use ravine_graph::{Array, Params, Random, Tensor, default_threads};
use ravine_nn::loss::{cross_entropy, squared};
use ravine_nn::recurrent::Outputs;
use ravine_nn::{Layer, Mode};
use ravine_optim::rules::{Adam, clip_norm};
use ravine_optim::{Dataset, Rule, Runners, Trainer};

use crate::Outcome;
use crate::cells::network;

const BATCH: usize = 32;
const SCORED_ROWS: usize = 512;
const SCORE_EVERY: usize = 100;

struct Task<'a> {
    rule: Adam,
    /// Makes this many rows.
    rows: &'a dyn Fn(&mut Random, usize) -> Outcome<Dataset<'static>>,
    loss: &'a dyn Fn(Tensor, Tensor) -> Tensor,
    /// What is reported, its name, and whether it is good enough to stop.
    score: &'a dyn Fn(Tensor, Tensor) -> Tensor,
    name: &'a str,
    is_reached: fn(f64) -> bool,
}

impl Task<'_> {
    fn train(&self, mut params: Params, updates: usize) -> Outcome {
        let (mut random, start) = (Random::seed_from_u64(0), Instant::now());
        let mut trainer = Trainer::new(self.loss, clip_norm(1.0).then(self.rule));
        let mut scorers = Runners::new(params.dtype(), default_threads());
        let Self { score, name, is_reached, .. } = *self;
        for update in 1..=updates {
            for batch in (self.rows)(&mut random, BATCH)?.all().batches(BATCH) {
                trainer.step(&mut params, batch)?;
            }
            if update % SCORE_EVERY == 0 {
                let mut mean = 0.0;
                for batch in (self.rows)(&mut random, SCORED_ROWS)?.all().batches(BATCH) {
                    let runner = scorers.load(batch, |batch| vec![score(batch[0], batch[1])])?;
                    runner.run(&[&params], &mut [])?;
                    mean += runner.output(0).get(0) * BATCH as f64 / SCORED_ROWS as f64;
                }
                println!(
                    "{update} updates, {:.1} s: {name} {mean:.4}",
                    start.elapsed().as_secs_f64()
                );
                if is_reached(mean) {
                    break;
                }
            }
        }
        Ok(())
    }
}

/// Ten symbols from eight, `delay` blanks, a marker and nine blanks. The last ten outputs must repeat
/// the symbols, and the others be blank. Guessing recalls 0.125.
pub fn copy(cell: &str, updates: usize, delay: usize) -> Outcome {
    const MARKER: usize = 9;
    let steps = delay + 20;
    let rows = &|random: &mut Random, count: usize| {
        // A blank input is all zeros, and a blank output is class 0.
        let (mut x, mut y) = (vec![0u8; count * steps * 10], vec![0u32; count * steps]);
        for (x, y) in x.chunks_exact_mut(steps * 10).zip(y.chunks_exact_mut(steps)) {
            for step in 0..10 {
                let symbol = random.random_range(1..=8);
                (x[step * 10 + symbol as usize], y[steps - 10 + step]) = (1, symbol);
            }
            x[(steps - 10) * 10 + MARKER] = 1;
        }
        Ok(Dataset::new([Array::new([count, steps, 10], x)?, Array::new([count, steps], y)?])?)
    };
    let (params, network) = network(cell, [steps, 10, 128, 9], Outputs::Every)?;
    let logits = |x: Tensor| network.forward(x, Mode::Train).reshape([BATCH, steps, 9]);
    let loss = |x, y| cross_entropy(logits(x), y).mean();
    let recall = |x, y: Tensor| {
        let (logits, right) = (logits(x), y.one_hot(9));
        let is_right = (logits * right).sum_over(-1).equal(logits.max_over(-1));
        is_right.slice(1, steps - 10..steps).mean()
    };
    let is_reached = |recall| recall >= 0.99;
    // The gradient soon shrinks by orders of magnitude, and Adam must not remember its first size.
    let rule = Adam { beta2: 0.9, ..Adam::new(1e-3) };
    Task { rule, rows, loss: &loss, score: &recall, name: "recall", is_reached }
        .train(params, updates)
}

/// One channel is uniform on [0, 1], and the other marks a step in each half. The output must be
/// the sum of the two marked values. Guessing 1 has a squared error of 0.167.
pub fn adding(cell: &str, updates: usize) -> Outcome {
    const STEPS: usize = 500;
    fn rows(random: &mut Random, count: usize) -> Outcome<Dataset<'static>> {
        let (mut x, mut y) = (vec![0f32; count * STEPS * 2], vec![0f32; count]);
        for (x, y) in x.chunks_exact_mut(STEPS * 2).zip(&mut y) {
            x.iter_mut().step_by(2).for_each(|value| *value = random.random());
            for half in [0..STEPS / 2, STEPS / 2..STEPS] {
                let step = random.random_range(half);
                (x[2 * step + 1], *y) = (1.0, *y + x[2 * step]);
            }
        }
        Ok(Dataset::new([Array::new([count, STEPS, 2], x)?, Array::new([count], y)?])?)
    }
    let (params, network) = network(cell, [STEPS, 2, 32, 1], Outputs::Last)?;
    let loss = |x, y| squared(network.forward(x, Mode::Train), y).mean();
    let is_reached = |error| error < 0.01;
    Task {
        rule: Adam::new(1e-2),
        rows: &rows,
        loss: &loss,
        score: &loss,
        name: "squared error",
        is_reached,
    }
    .train(params, updates)
}
