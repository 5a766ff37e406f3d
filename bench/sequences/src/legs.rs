//! The HiPPO paper's timing: a million samples into LegS at order 256, in double precision.

use std::hint::black_box;

use ravine_nn::hippo::{Hippo, Measure};

use crate::{Outcome, seconds};

const ORDER: usize = 256;
const SAMPLES: usize = 1_000_000;

/// The bilinear recurrence as it is written, one coefficient after another.
fn plain(samples: &[f64]) -> Vec<f64> {
    let roots: Vec<f64> = (0..ORDER).map(|n| ((2 * n + 1) as f64).sqrt()).collect();
    let mut c = vec![0.0; ORDER];
    c[0] = samples[0];
    for (k, f) in samples.iter().enumerate().skip(1) {
        let (g, mut sum) = (0.5 / k as f64, 0.0);
        for (n, (c, s)) in c.iter_mut().zip(&roots).enumerate() {
            let decay = g * (n + 1) as f64;
            let new = ((1.0 - decay) * *c + g * s * (2.0 * f - sum)) / (1.0 + decay);
            sum += s * (*c + new);
            *c = new;
        }
    }
    c
}

pub fn run() -> Outcome {
    // Tones up to 1 Hz, sampled every 1e-4 s.
    let tone = |k: f64, n: f64| (std::f64::consts::TAU * n * 0.05 * k * 1e-4 + n * n).sin() / 3.0;
    let signal = |k| (1..=20).map(|n| tone(k as f64, f64::from(n))).sum();
    let (samples, empty): (Vec<f64>, _) =
        ((0..SAMPLES).map(signal).collect(), Hippo::new(Measure::LegS, ORDER)?);
    let mut memory = empty.clone();
    let own = seconds(|| {
        memory = empty.clone();
        memory.update(&samples).expect("they are finite");
    });
    let other = 10.0 * seconds(|| drop(black_box(plain(&samples[..SAMPLES / 10]))));
    let gaps = memory.coefficients().iter().zip(plain(&samples)).map(|(a, b)| (a - b).abs());
    let rate = |time: f64| SAMPLES as f64 / time / 1e6;
    println!("Ravine {:.2} million samples a second, a plain loop {:.2}", rate(own), rate(other));
    println!("{:.1}x; the coefficients differ by {:.0e}", other / own, gaps.fold(0.0, f64::max));
    Ok(())
}
