//! The stopwatch, and the hardware's limit.

use std::hint::black_box;
use std::thread;
use std::time::Instant;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

/// The time of one call.
pub fn seconds_once(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

/// The median of five timings of about a quarter of a second, after a warm-up.
pub fn seconds(work: impl FnMut()) -> f64 {
    let mut sample = sampler(work, 0.25);
    median([(); 5].map(|()| sample()))
}

/// How many times longer `work` takes than `reference`. They take short turns, so that a change in
/// the machine's speed reaches both.
pub fn ratio(work: impl FnMut(), reference: impl FnMut()) -> f64 {
    let (mut work, mut reference) = (sampler(work, 0.04), sampler(reference, 0.04));
    median([(); 11].map(|()| work() / reference()))
}

/// Warms up, and returns a function that times one call by repeating it for about `duration`.
fn sampler(mut work: impl FnMut(), duration: f64) -> impl FnMut() -> f64 {
    work();
    let repeats = (duration / seconds_once(&mut work)).max(1.0) as usize;
    move || seconds_once(|| (0..repeats).for_each(|_| work())) / repeats as f64
}

pub fn median<const N: usize>(mut values: [f64; N]) -> f64 {
    values.sort_by(f64::total_cmp);
    values[N / 2]
}

/// Operations a second, when this many threads do nothing but multiply-adds in registers.
pub fn peak_flops(threads: usize) -> f64 {
    let alone = || {
        let mut flops = 0;
        let time = seconds(|| flops = dispatch!(Level::new(), simd => multiply_adds(simd)));
        flops as f64 / time
    };
    thread::scope(|scope| {
        let running: Vec<_> = (0..threads).map(|_| scope.spawn(alone)).collect();
        running.into_iter().map(|thread| thread.join().expect("it cannot panic")).sum()
    })
}

#[inline(always)]
fn multiply_adds<S: Simd>(simd: S) -> usize {
    const TURNS: usize = 1_000_000;
    let half = S::f32s::splat(simd, black_box(0.5));
    let mut sums = black_box([half; 12]);
    for _ in 0..TURNS {
        for sum in &mut sums {
            *sum = sum.mul_add(half, half);
        }
    }
    2 * TURNS * S::f32s::LEN * black_box(sums).len()
}
