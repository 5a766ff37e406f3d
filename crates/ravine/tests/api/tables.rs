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
    for more in ["", "valid 0.1", "valid 0; scale auto", "optimizer adam"] {
        let (data, settings) = (chequer(0, 300), settings(&format!("model mlp; epochs 6; {more}")));
        let training = Training::new(&data, &settings);
        let first = training.run(&mut StopAfter(21)).unwrap().model;
        let resumed = training.resume(&first).run(&mut ()).unwrap().model;
        assert!(resumed.to_bytes() == training.run(&mut ()).unwrap().model.to_bytes(), "{more}");
    }
}

#[test]
fn heavy_rows_of_noise_get_no_steps() {
    let weights = noise(2, 600).iter().map(|x| (500.0 * x.abs()).ceil()).chain([1.0]).collect();
    let data = table([("x", noise(0, 601)), ("y", noise(1, 601))]);
    let data = Data { weights: Some(weights), ..data };
    let run = train(&data, "model mlp; epochs 1; diagnose none");
    let weights = run.model.weights();
    let heights = weights[weights.find("ramps.heights").unwrap()].to_vec();
    assert_eq!(heights.iter().filter(|&&height| height != 0.0).count(), 16);
}

#[test]
fn validation_scores_that_would_mislead_get_a_note() {
    let rows = |scale: f64, times| {
        let column =
            |seed| noise(seed, 150).iter().map(|x| (scale * x).round()).collect::<Vec<_>>();
        table([("a", 0), ("b", 1), ("y", 2)].map(|(name, seed)| (name, column(seed).repeat(times))))
    };
    let noted = |data: &Data, text| notes(data, &format!("epochs 1; diagnose none; {text}"));
    assert_says(&noted(&rows(1e4, 2), "model mlp"), &["300 of 300 rows", "held out together"]);
    let partly = |seed| [noise(seed, 150), noise(seed, 30)].concat();
    let partly = table([("a", partly(0)), ("b", partly(1)), ("y", partly(2))]);
    assert_says(&noted(&partly, ""), &["60 of 180 rows", "--split distinct"]);
    assert_eq!(noted(&rows(1e4, 2), "valid 0") + &noted(&rows(2.0, 2), "task regress"), "");

    let (data, folder) = (chequer(0, 150), tempfile::tempdir().unwrap());
    let base = folder.path().join("base.ravine");
    train(&data, "epochs 1; diagnose none").model.save(&base).unwrap();
    let init = format!("init {}", base.display());
    assert_says(&noted(&data, &init), &["base.ravine learnt some of these rows"]);
    assert_says(&noted(&data, "valid 0; metric calibrated-loss"), &["not calibrated"]);
}

#[test]
fn ramps_must_come_first() {
    assert_says(&failure(&chequer(0, 20), "model dense(4) ramps(8)"), &["first layer"]);
}

#[test]
fn copies_of_a_row_do_not_validate_it() {
    // The labels are noise, so only a leak can score well.
    let thrice = |values: Vec<f64>| values.repeat(3);
    let labels = thrice(noise(9, 200).iter().map(|&x| f64::from(x > 0.0)).collect());
    let run = |spread: f64, text: &str| {
        let input = |seed| thrice(noise(seed, 200).iter().map(|x| (spread * x).round()).collect());
        let ids = (0..600).map(f64::from).collect();
        let columns = [("id", ids), ("a", input(1)), ("b", input(2)), ("c", input(3))];
        let run = train(&table(columns.into_iter().chain([("y", labels.clone())])), text);
        let split = run.model.settings().split.as_ref().unwrap().to_string();
        (split, run.valid.get(Metric::Accuracy).unwrap())
    };
    let (kept, parted) = (run(1e3, "model mlp"), run(1e3, "model mlp; split random"));
    assert!(kept.0 == "distinct" && kept.1 < 0.65 && parted.1 > 0.8, "{kept:?}, {parted:?}");
    // With three values in each column, new rows would be copies too.
    assert_eq!(run(1.0, "epochs 1").0, "random");
}
