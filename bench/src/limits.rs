//! The targets that compare Ravine with itself, or with a plain loop.

use std::hint::black_box;
use std::process::Command;
use std::{env, process};

use rand::{Rng, SeedableRng};
use ravine_graph::{Array, Random, Role, Runner, Tensor, default_threads, gradients, trace};
use ravine_nn::loss::cross_entropy;
use ravine_optim::rules::*;
use ravine_optim::{Dataset, Result, Rule, Trainer};

use crate::case::{BATCHES, Case};
use crate::timing::{median, ratio, seconds, seconds_once};

const RATE: f64 = 1e-4;

fn cases() -> [(&'static str, Case); 4] {
    [
        ("mlp-tiny", Case::new(32, &[16, 64, 64, 3])),
        ("mlp-image", Case::new(64, &[784, 256, 128, 10])),
        ("mlp-table", Case::new(256, &[54, 256, 256, 7])),
        ("mlp-wide", Case::new(512, &[1024, 1024, 1024, 10])),
    ]
}

/// A group of targets.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Limit {
    /// Tracing and compiling
    Compile,
    /// Each update rule, with clipping and averaging, against plain Adam
    Rules,
    /// Too many threads, or a busy neighbour, against one thread
    Crowding,
    /// Predicting one row, against a plain loop
    OneRow,
    /// A step after moments have decayed for long, against an early one
    Decay,
    /// Batches from many images of bytes, against batches from a few of numbers
    Bytes,
}

impl Limit {
    pub fn report(self) -> Result<()> {
        match self {
            Self::Compile => cases().iter().try_for_each(compile),
            Self::Rules => cases()[..2].iter().try_for_each(rules),
            Self::Crowding => cases()[..3].iter().try_for_each(crowding),
            Self::OneRow => one_row(),
            Self::Decay => decay(),
            Self::Bytes => bytes(),
        }
    }
}

fn show(what: &str, figure: f64, unit: &str, limit: f64) {
    let verdict = if figure <= limit { "" } else { "  MISSED" };
    println!("{what:<52} {figure:>5.2}{unit:<3} (at most {limit}){verdict}");
}

/// Tracing and compiling alone, and then all that the first step takes beyond the second. That
/// adds the update's plan, and the first touch of every page of memory.
fn compile((name, case): &(&str, Case)) -> Result<()> {
    let (params, forward) = case.network();
    let gradient = || {
        let (x, y) = (Tensor::input(case.shape(case.batch)), Tensor::index_input([case.batch]));
        let weights: Vec<Tensor> = params.trained().map(Tensor::from).collect();
        gradients(cross_entropy(forward(x), y).mean(), &weights)
    };
    let build = || _ = trace(gradient).expect("it fits").compile(case.dtype(), default_threads());
    let time = median([(); 5].map(|()| seconds_once(build)));
    show(&format!("{name}: tracing and compiling"), time * 1e3, " ms", 10.0);

    let data = case.data()?;
    let rows = data.shuffled(0);
    let extra = |()| {
        let (mut params, mut trainer) = case.trainer(Adam::new(RATE), default_threads());
        let [first, second] = [(); 2].map(|()| {
            let batch = rows.batches(case.batch).next().expect("there are rows");
            seconds_once(|| _ = trainer.step(&mut params, batch).expect("the data fits"))
        });
        first - second
    };
    let what = format!("{name}: the first step's extra time");
    println!("{what:<52} {:>5.2} ms", median([(); 5].map(extra)) * 1e3);
    Ok(())
}

fn rules((name, case): &(&str, Case)) -> Result<()> {
    let rules: [(&str, Box<dyn Rule>); 12] = [
        ("sgd", Box::new(Sgd::new(RATE))),
        ("momentum", Box::new(Sgd::momentum(RATE, 0.9))),
        ("nesterov", Box::new(Sgd::nesterov(RATE, 0.9))),
        ("adagrad", Box::new(AdaGrad::new(RATE))),
        ("adadelta", Box::new(AdaDelta::new(RATE))),
        ("rmsprop", Box::new(RmsProp::new(RATE))),
        ("adam", Box::new(Adam::new(RATE))),
        ("adamw", Box::new(decoupled_decay(0.01).then(Adam::new(RATE)))),
        ("adamax", Box::new(AdaMax::new(RATE))),
        ("nadam", Box::new(Nadam::new(RATE))),
        ("rprop", Box::new(Rprop::new(RATE))),
        ("schedule-free", Box::new(ScheduleFree::new(RATE))),
    ];
    let data = case.data()?;
    let rows = data.shuffled(0);
    let mut plain = case.steps(&rows, Adam::new(RATE), default_threads());
    for (rule_name, rule) in rules {
        let chain = clip_norm(1.0).then(rule).then(average(0.99));
        let ratio = ratio(case.steps(&rows, chain, default_threads()), &mut plain);
        show(&format!("{name}: {rule_name}, clipped and averaged"), ratio, "x", 1.3);
    }
    Ok(())
}

fn crowding((name, case): &(&str, Case)) -> Result<()> {
    let data = case.data()?;
    let rows = data.shuffled(0);
    let steps = |threads| case.steps(&rows, Adam::new(RATE), threads);
    let over_one = |threads| ratio(steps(threads), steps(1));
    show(&format!("{name}: four threads to a core"), over_one(4 * default_threads()), "x", 1.5);
    let _neighbour = Busy::start();
    show(&format!("{name}: beside a busy process"), over_one(default_threads()), "x", 1.5);
    Ok(())
}

/// Another process, which keeps one core busy until this is dropped.
struct Busy(process::Child);

impl Busy {
    fn start() -> Self {
        let child = env::current_exe().and_then(|this| Command::new(this).arg("spin").spawn());
        Self(child.expect("this program can start itself"))
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).expect("a child can be ended");
    }
}

fn one_row() -> Result<()> {
    let case = Case::new(1, &[6, 64, 8, 4]);
    let (params, forward) = case.network();
    let graph = trace(|| vec![forward(Tensor::input([1, 6]))])?;
    let mut runner = Runner::new(graph.compile(case.dtype(), default_threads()));
    let row = [0.5, -1.0, 2.0, 0.25, 1.5, -0.75];
    let compiled = seconds(|| {
        runner.input(0).assign(black_box(row));
        runner.run(&[&params], &mut []).expect("these are the plan's weights");
        black_box(runner.output(0));
    });

    let single = |param| params[param].iter().map(|x| x as f32).collect();
    let arrays: Vec<Vec<f32>> = params.iter().map(single).collect();
    let (mut x, mut y) = (Vec::new(), Vec::new());
    let plain = seconds(|| {
        x.clear();
        x.extend(black_box(row).map(|x| x as f32));
        for (index, layer) in arrays.chunks(2).enumerate() {
            y.clone_from(&layer[1]);
            for (&x, weights) in x.iter().zip(layer[0].chunks(y.len())) {
                let x = if index == 0 { x } else { x.max(0.0) };
                y.iter_mut().zip(weights).for_each(|(y, weight)| *y += x * weight);
            }
            std::mem::swap(&mut x, &mut y);
        }
        black_box(&x);
    });
    let what = format!("one row of 6-64-8-4, in {:.0} ns", compiled * 1e9);
    show(&what, compiled / plain, "x", 2.0);
    show("one row of 6-64-8-4: threads", runner.plan().threads() as f64, "", 1.0);
    Ok(())
}

/// With no gradient the moments decay towards subnormal numbers.
fn decay() -> Result<()> {
    let case = Case::new(32, &[16, 64, 64, 3]);
    let (mut params, forward) = case.network();
    let switch = params.add("switch", [], Role::State);
    let loss = |x, y| cross_entropy(forward(x), y).mean() * switch;
    let mut trainer = Trainer::new(loss, Adam::new(RATE)).with_threads(1);
    let data = case.data()?;
    for epoch in 0..=5000 / BATCHES {
        params[switch].assign([f64::from(epoch == 0)]);
        for batch in data.shuffled(0).batches(case.batch) {
            trainer.step(&mut params, batch)?;
        }
    }
    let rows = data.shuffled(0);
    let late =
        ratio(case.steps_from(&rows, params, trainer), case.steps(&rows, Adam::new(RATE), 1));
    show("mlp-tiny: after 5,000 zero gradients", late, "x", 1.1);
    Ok(())
}

/// As many images as MNIST has, which no cache holds.
fn bytes() -> Result<()> {
    const IMAGES: usize = 64 * 940;
    let (name, case) = &cases()[1];
    let mut random = Random::seed_from_u64(0);
    let mut pixels = vec![0; case.shape(IMAGES).size()];
    random.fill_bytes(&mut pixels);
    let labels: Vec<u32> = (0..IMAGES as u32).map(|image| image % 10).collect();
    let images = Array::bytes(case.shape(IMAGES), pixels, 1.0 / 255.0)?;
    let (many, few) = (Dataset::new([images, Array::new([IMAGES], labels)?])?, case.data()?);
    let rows = [many.shuffled(0), few.shuffled(0)];
    let [many, few] =
        rows.each_ref().map(|rows| case.steps(rows, Adam::new(RATE), default_threads()));
    show(&format!("{name}: gathered from {IMAGES} images of bytes"), ratio(many, few), "x", 1.1);
    Ok(())
}
