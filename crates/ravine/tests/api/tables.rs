use ravine::{Data, Metric, Training};

use crate::common::*;

#[test]
fn the_preset_learns_narrow_spikes_that_plain_layers_miss() {
    let spikes = |seed| {
        let amount: Vec<f64> = noise(seed, 1500).iter().map(|x| (40.0 * x).round()).collect();
        let y = amount.iter().map(|x| f64::from(x % 13.0 == 0.0)).collect();
        table([("amount", amount), ("other", noise(seed + 9, 1500)), ("y", y)])
    };
    let accuracy = |model: &str| {
        let run = train(&spikes(0), &format!("model {model}; epochs 15"));
        run.model.evaluate(&spikes(1)).unwrap().get(Metric::Accuracy).unwrap()
    };
    assert!(accuracy("mlp") > 0.99 && accuracy("dense(128) silu dense(128) silu") < 0.95);
}

#[test]
fn no_temperature_improves_a_calibrated_model() {
    let (data, valid) = (chequer(0, 100), chequer(1, 3000));
    let settings = settings("model mlp; epochs 30");
    let run = Training::new(&data, &settings).valid(&valid).run(&mut ()).unwrap();
    let classes = valid.table().unwrap().column("y").unwrap();
    let probabilities = outputs(&run, &valid);
    let loss = |power: f64| {
        let losses = probabilities.chunks(2).enumerate().map(|(row, pair)| {
            let right = usize::from(classes.cell(row) == "1");
            (pair[1 - right] / pair[right]).powf(power).ln_1p()
        });
        losses.sum::<f64>() / 3000.0
    };
    assert!(loss(1.0) < loss(0.9) && loss(1.0) < loss(1.1));
    let history = run.model.history();
    let best = history.epochs[history.best_epoch.unwrap() as usize - 1];
    assert_close(&[best.valid_metric.unwrap()], &[loss(1.0)], 1e-5);
}

#[test]
fn the_preset_takes_weights_of_0_and_2_as_dropped_and_repeated_rows() {
    let weights = [0.0, 2.0, 1.0].repeat(50);
    let repeat = |all: &[f64]| -> Vec<f64> {
        all.iter().zip(&weights).flat_map(|(&value, &times)| vec![value; times as usize]).collect()
    };
    let x = noise(0, 150);
    let y: Vec<f64> = x.iter().map(|x| (3.0 * x).round() + x).collect();
    let repeated = table([("x", repeat(&x)), ("y", repeat(&y))]);
    let weighted = Data { weights: Some(weights.clone()), ..table([("x", x), ("y", y)]) };
    let fit = |data| train(data, "model mlp; batch_size full; valid 0; epochs 10; dtype f64");
    assert_close(&outputs(&fit(&weighted), &repeated), &outputs(&fit(&repeated), &repeated), 1e-8);
}

#[test]
fn a_resumed_run_of_the_preset_equals_the_unbroken_one() {
    let (data, settings) = (chequer(0, 300), settings("model mlp; epochs 6"));
    let training = Training::new(&data, &settings);
    let first = training.run(&mut StopAfter(31)).unwrap().model;
    let resumed = training.resume(&first).run(&mut ()).unwrap().model;
    assert!(resumed.to_bytes() == training.run(&mut ()).unwrap().model.to_bytes());
}

#[test]
fn ramps_must_come_first() {
    assert_says(&failure(&chequer(0, 20), "model dense(4) ramps(8)"), &["first layer"]);
}
