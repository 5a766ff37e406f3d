use ravine_graph::{Dtype, Params, Tensor};
use ravine_nn::Init;
use ravine_nn::hippo::{Bank, Hippo, HippoLayer, Measure, Step};
use ravine_nn::recurrent::{Outputs, Stack};

use crate::{assert_close, evaluate, wiggles};

const WINDOW: f64 = 12.0;

fn memory(measure: Measure, order: usize, window: f64) -> Hippo {
    let memory = Hippo::new(measure, order).unwrap();
    if measure == Measure::LegS { memory } else { memory.with_window(window).unwrap() }
}

/// `B f - A c`, from the paper's dense matrices.
fn slope(measure: Measure, c: &[f64], f: f64) -> Vec<f64> {
    let s = |n: usize| if measure == Measure::LagT { 1.0 } else { ((2 * n + 1) as f64).sqrt() };
    let a = |n: usize, k: usize| match measure {
        Measure::LegS if n == k => (n + 1) as f64,
        _ if n >= k => s(n) * s(k),
        Measure::LegT => (-1f64).powi((k - n) as i32) * s(n) * s(k),
        _ => 0.0,
    };
    (0..c.len()).map(|n| s(n) * f - (0..c.len()).map(|k| a(n, k) * c[k]).sum::<f64>()).collect()
}

fn plus(c: &[f64], factor: f64, v: &[f64]) -> Vec<f64> {
    c.iter().zip(v).map(|(c, v)| c + factor * v).collect()
}

#[test]
fn every_step_of_every_measure_meets_its_dense_equation_at_irregular_times() {
    let samples = wiggles(12);
    let times: Vec<f64> = (0..12).map(|k| 5.0 + k as f64 + 0.4 * samples[k]).collect();
    for (measure, step) in Measure::ALL.into_iter().flat_map(|m| Step::ALL.map(|s| (m.1, s.1))) {
        for order in [1, 6] {
            let mut memory = memory(measure, order, WINDOW).with_step(step);
            // In a window the second sample also settles how long the first was held.
            let first = if measure == Measure::LegS { 1 } else { 2 };
            memory.update_at(&times[..first], &samples[..first]).unwrap();
            for k in first..12 {
                let (old, f, gap) =
                    (memory.coefficients().to_vec(), samples[k], times[k] - times[k - 1]);
                memory.update_at(&times[k..=k], &[f]).unwrap();
                let (new, so_far) = (memory.coefficients(), times[k] - times[0]);
                let h = match (measure, step) {
                    (Measure::LegS, Step::ZeroOrderHold) => {
                        (gap / (so_far - gap + times[1] - times[0])).ln_1p()
                    }
                    (Measure::LegS, _) => gap / so_far,
                    _ => gap / WINDOW,
                };
                let midpoint = |c: Vec<f64>, _| {
                    let middle = plus(&c, h / 4000.0, &slope(measure, &c, f));
                    plus(&c, h / 2000.0, &slope(measure, &middle, f))
                };
                let mixed = |a: f64| plus(&plus(&old, -a, &old), a, new);
                let (expected, tolerance) = match step {
                    Step::Forward => (plus(&old, h, &slope(measure, &mixed(0.0), f)), 1e-10),
                    Step::Bilinear => (plus(&old, h, &slope(measure, &mixed(0.5), f)), 1e-10),
                    Step::Backward => (plus(&old, h, &slope(measure, &mixed(1.0), f)), 1e-10),
                    Step::ZeroOrderHold => ((0..2000).fold(old.clone(), midpoint), 1e-5),
                };
                assert_close(new, &expected, tolerance, &format!("{measure:?}, {step:?}, {k}"));
            }
        }
    }
}

#[test]
fn legs_keeps_the_exact_legendre_projection() {
    let cubic: Vec<f64> = (0..=50_000).map(|k| (f64::from(k) / 25_000.0 - 1.0).powi(3)).collect();
    // x³ = (3 P₁ + 2 P₃) / 5
    let expected = [0.0, 0.6 / 3f64.sqrt(), 0.0, 0.4 / 7f64.sqrt(), 0.0, 0.0];
    for (name, step) in Step::ALL {
        let mut memory = memory(Measure::LegS, 6, 0.0).with_step(step);
        memory.update(&cubic).unwrap();
        assert_close(memory.coefficients(), &expected, 1e-4, name);
    }
}

#[test]
fn a_stream_fed_whole_in_chunks_or_by_steps_is_the_same_memory() {
    let samples = wiggles(2 * 9000);
    for (measure, step) in Measure::ALL.into_iter().flat_map(|m| Step::ALL.map(|s| (m.1, s.1))) {
        let fed = |chunk: usize| {
            let mut memory = memory(measure, 9, 500.0).with_step(step).with_channels(2).unwrap();
            samples.chunks(2 * chunk).for_each(|chunk| memory.update(chunk).unwrap());
            memory.coefficients().to_vec()
        };
        let whole = fed(9000);
        assert!(whole == fed(1) && whole == fed(777), "{measure:?}, {step:?}");
        let mut second = memory(measure, 9, 500.0).with_step(step);
        second.update(&samples.iter().copied().skip(1).step_by(2).collect::<Vec<_>>()).unwrap();
        assert_eq!(second.coefficients(), &whole[9..]);
    }
}

#[test]
fn reconstruction_works_at_any_length_and_at_irregular_times() {
    let signal = |time: f64| (0.9 * time).sin() + 0.5 * (0.3 * time).cos();
    for (name, measure) in Measure::ALL {
        for count in [2_000, 100_000] {
            let jittered =
                wiggles(count).into_iter().enumerate().map(|(k, by)| k as f64 + 0.4 * by);
            let times: Vec<f64> = jittered.map(|time| time * 20.0 / count as f64).collect();
            let mut memory = memory(measure, 48, 1.0);
            memory
                .update_at(&times, &times.iter().map(|&t| signal(t)).collect::<Vec<_>>())
                .unwrap();
            let [start, end] = memory.span();
            let at: Vec<f64> =
                (0..=8).map(|k| (start + (end - start) * f64::from(k) / 8.0).min(end)).collect();
            let recalled = memory.reconstruct(9).unwrap();
            let expected: Vec<f64> = at.iter().map(|&time| signal(time)).collect();
            assert_close(&recalled[1..8], &expected[1..8], 0.03, name);
            assert_close(&memory.reconstruct_at(&at).unwrap(), &recalled, 1e-9, name);
        }
    }
}

#[test]
fn the_layer_keeps_the_same_coefficients_as_the_memory() {
    let samples = wiggles(40);
    for (name, measure) in Measure::ALL {
        let mut params = Params::new(Dtype::F64, 0);
        let layer = HippoLayer::new(
            &mut params,
            "h",
            [1, 1],
            Bank::new(measure, 11, &[WINDOW]),
            Init::Zeros,
        );
        let stack = Stack::new(1, Outputs::Every).then(layer);
        let state = evaluate(&params, || {
            let mut state = vec![Tensor::full([1, 11], 0.0)];
            stack.resume(Tensor::constant([1, 40, 1], &samples), 0.0.into(), &mut state);
            state
        });
        let mut memory = memory(measure, 11, WINDOW);
        memory.update(&samples).unwrap();
        assert_close(&state[0], memory.coefficients(), 1e-12, name);
    }
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let mut memory = memory(Measure::LegS, 4, 0.0);
    assert!(memory.reconstruct(3).is_err());
    memory.update(&[1.0, 2.0]).unwrap();
    let before = memory.coefficients().to_vec();
    let errors = [
        (memory.update(&[0.0, f64::NAN]), "the sample at step 1 is NaN"),
        (memory.update_at(&[2.0, 2.0], &[0.0, 0.0]), "but 2 comes after 2"),
        (memory.update_at(&[3.0], &[0.0, 0.0]), "1 times for 2 steps"),
        (memory.update(&[f64::MAX, f64::MIN]), "overflowed"),
        (memory.reconstruct_at(&[1.5]).map(drop), "outside the span from 0 to 1"),
        (memory.clone().with_window(3.0).map(drop), "has no window"),
        (Hippo::new(Measure::LegT, 0).map(drop), "the order 0 is not from 1"),
        ("legz".parse::<Measure>().map(drop), "choose from legs, legt, lagt"),
    ];
    for (error, expected) in errors {
        let error = error.unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    assert_eq!((memory.coefficients(), memory.samples()), (&before[..], 2));
}
