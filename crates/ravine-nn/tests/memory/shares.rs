use ravine_graph::{Dtype, Params, Tensor};
use ravine_nn::hippo::{Hippo, Measure, Shares};
use ravine_nn::recurrent::{Outputs, Stack};
use ravine_nn::{Layer, Mode};

use crate::{assert_close, evaluate, wiggles};

const ORDER: usize = 4;
const WINDOWS: [f64; 2] = [3.0, 20.0];

/// A layer that is placed by rows of `[steps, 2]`, and its outputs for them.
fn placed(values: &[f64], steps: usize, readings: usize) -> (Shares, Params, Vec<f64>) {
    let (mut params, rows) = (Params::new(Dtype::F64, 3), values.len() / (2 * steps));
    let shares = Shares::new(&mut params, "shares", [2, readings], ORDER, &WINDOWS);
    shares.place(&mut params, rows, |row| values[row * 2 * steps..][..2 * steps].to_vec());
    let outputs = outputs(&shares, &params, values, steps);
    (shares, params, outputs)
}

fn outputs(shares: &Shares, params: &Params, values: &[f64], steps: usize) -> Vec<f64> {
    let stack = Stack::new(2, Outputs::Last).then(shares.clone());
    let x = || Tensor::constant([values.len() / (2 * steps), steps, 2], values);
    evaluate(params, || vec![stack.forward(x(), Mode::Predict)]).concat()
}

#[test]
fn shares_count_the_readings_of_streaming_memories() {
    let values = wiggles(2 * 50);
    let (shares, params, found) = placed(&values, 50, 6);
    let (mut expected, mut latest) = (Vec::new(), Vec::new());
    for reading in 0..6 {
        let memory = Hippo::new(Measure::LegT, ORDER).unwrap().with_window(WINDOWS[reading / 3]);
        let mut memories = vec![memory.unwrap(); 2];
        let read = |step: &[f64]| {
            memories.iter_mut().zip(step).for_each(|(memory, &f)| memory.update(&[f]).unwrap());
            let c = memories.iter().flat_map(Hippo::coefficients);
            let m = params[shares.weight].iter().skip(reading).step_by(6);
            params[shares.bias].get(reading) + c.zip(m).map(|(c, m)| c * m).sum::<f64>()
        };
        let readings: Vec<f64> = values.chunks(2).map(read).collect();
        assert!(readings.iter().any(|it| (it - 0.5).abs() < 1e-9), "a step is on the threshold");
        expected.push(readings.iter().map(|it| it.clamp(0.0, 1.0)).sum::<f64>() / 50.0);
        latest.extend((reading % 3 == 0).then_some(readings[49]));
    }
    assert_close(&found, &[expected, latest].concat(), 1e-9, "outputs");
}

#[test]
fn thresholds_spread_over_the_quantiles_and_outputs_are_standardised() {
    let values = wiggles(2 * 40 * 10);
    let (shares, mut params, raw) = placed(&values, 40, 400);
    let column =
        |all: &[f64], at: usize| all[at..].iter().step_by(shares.outputs()).copied().collect();
    let mean = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
    let mut quarters = [0; 4];
    (0..400).for_each(|at| quarters[(4.0 * mean(column(&raw, at))) as usize] += 1);
    assert!(quarters.iter().all(|count| (70..130).contains(count)), "{quarters:?}");

    shares.standardise(&mut params, &raw);
    let standard = outputs(&shares, &params, &values, 40);
    let squares: Vec<f64> = standard.iter().map(|x| x * x).collect();
    for at in 0..shares.outputs() {
        assert!(mean(column(&standard, at)).abs() < 1e-9 && mean(column(&squares, at)) < 1.0);
    }
    assert!(mean(squares) > 0.9);
}

#[test]
fn flat_rows_give_finite_outputs() {
    for level in [0.0, 1e-30, 7.0, 1e30] {
        let (shares, mut params, raw) = placed(&[level; 12], 3, 9);
        shares.standardise(&mut params, &raw);
        assert!(params.is_finite() && raw.iter().all(|x| x.is_finite()), "{level}");
    }
}
