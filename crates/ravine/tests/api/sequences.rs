use ravine::data::{Arrays, Column, Images, Source, Table};
use ravine::{Data, Metric, Model, Run, Settings, Training};

use crate::common::{StopAfter, assert_close, assert_says, noise, outputs};

const MODELS: [&str; 12] = [
    "rnn(12)",
    "gru(8) dense(6) tanh",
    "dense(4) lstm(8) dropout(0.1) gru(6)",
    "orthogonal(12, by=givens(3))",
    "orthogonal(12, by=riemannian)",
    "hippo(12, order=6)",
    "hippo(8, order=4, measure=legt, window=3 9) hippo(8, order=3, measure=lagt)",
    "hippo(8, order=5, feedback=true)",
    "ssm(12)",
    "conv(6, 3, pad=causal) relu gru(8)",
    "dense(8) residual(ssm(8) dense(8)) residual(layernorm conv(8, 2, pad=causal) residual(rnn(8)))",
    "shares(160, order=4, window=2 5)",
];

pub fn settings(text: &str) -> Settings {
    let pairs = text.split(';').filter_map(|pair| pair.trim().split_once(' '));
    let start = Settings::default().with("threads", 1).unwrap();
    pairs.fold(start, |settings, (name, value)| settings.with(name, value).unwrap())
}

pub fn train(data: &Data, text: &str) -> Run {
    Training::new(data, &settings(text)).run(&mut ()).unwrap()
}

fn failure(data: &Data, text: &str) -> String {
    Training::new(data, &settings(text)).run(&mut ()).unwrap_err().to_string()
}

/// Rows of two channels of noise, and the labels that `label` makes of each row's first channel.
pub fn walks(seed: u64, lengths: &[usize], label: impl Fn(&[f64]) -> Vec<f64>) -> Data {
    let values = noise(seed, 2 * lengths.iter().sum::<usize>());
    let mut first = values.iter().copied().step_by(2);
    let rows = lengths.iter().map(|&length| first.by_ref().take(length).collect::<Vec<_>>());
    let labels = Column::numbers("y", rows.flat_map(|row| label(&row)).collect());
    let inputs = Source::Arrays(Arrays::sequences("walks", lengths, 2, values).unwrap());
    Data { labels: Some(Table::new("labels", vec![labels]).unwrap()), ..inputs.into() }
}

pub fn uneven(rows: usize) -> Vec<usize> {
    (0..rows).map(|row| 3 + row * 5 % 9).collect()
}

pub fn rises(row: &[f64]) -> Vec<f64> {
    vec![f64::from(row[row.len() - 2..].iter().sum::<f64>() > 0.0)]
}

fn sums(row: &[f64]) -> Vec<f64> {
    vec![f64::from(row.iter().sum::<f64>() > 0.0)]
}

/// The value one step earlier, which the first step does not have.
pub fn delayed(row: &[f64]) -> Vec<f64> {
    [&[f64::NAN], &row[..row.len() - 1]].concat()
}

#[test]
fn every_kind_of_layer_learns_from_rows_of_unequal_length_and_is_saved() {
    let (data, test) = (walks(0, &uneven(320), rises), walks(1, &uneven(200), rises));
    for model in MODELS {
        let run = train(&data, &format!("model {model}; epochs 30; lr 0.02"));
        let accuracy = run.model.evaluate(&test).unwrap().get(Metric::Accuracy).unwrap();
        assert!(accuracy > 0.8, "{model}: {accuracy}");
        let loaded = Model::from_bytes(&run.model.to_bytes()).unwrap();
        assert_eq!(loaded.predict(&test.inputs).unwrap().into_scores(), outputs(&run, &test));
    }
}

#[test]
fn a_stream_gives_the_batch_result_far_past_the_training_length() {
    let (data, long) = (walks(0, &uneven(20), delayed), noise(7, 2 * 700));
    let mut gappy = long.clone();
    gappy[0] = f64::NAN;
    gappy[601] = f64::NAN;
    let whole = Source::Arrays(Arrays::sequences("long", &[700], 2, gappy.clone()).unwrap());
    for model in MODELS {
        let model = train(&data, &format!("model {model}; epochs 2; dtype f64")).model;
        let (batch, mut stream) =
            (model.predict(&whole).unwrap().into_scores(), model.stream().unwrap());
        for steps in [700, 37, 1] {
            stream.reset();
            let push = |chunk| stream.push(chunk).unwrap().into_scores();
            assert_close(
                &gappy.chunks(2 * steps).flat_map(push).collect::<Vec<_>>(),
                &batch,
                1e-10,
            );
        }
    }
}

#[test]
fn a_stream_of_a_last_step_model_predicts_each_prefix_and_survives_errors() {
    let data = walks(0, &[9; 20], rises);
    let model = train(&data, "model hippo(5, order=7); epochs 2; dtype f64").model;
    let (values, mut stream) = (noise(3, 40), model.stream().unwrap());
    for steps in 1..=20 {
        assert_says(
            &stream.push(&[0.0, 0.0, 1.0, f64::INFINITY]).unwrap_err().to_string(),
            &["channel 2"],
        );
        let prefix =
            Arrays::sequences("prefix", &[steps], 2, values[..2 * steps].to_vec()).unwrap();
        let batch = model.predict(&Source::Arrays(prefix)).unwrap().into_scores();
        assert_close(
            stream.push(&values[2 * steps - 2..2 * steps]).unwrap().scores(0),
            &batch,
            1e-10,
        );
    }
    assert_says(&stream.push(&[1.0]).unwrap_err().to_string(), &["2 channels"]);
}

#[test]
fn each_step_can_have_a_label_and_only_labelled_steps_are_scored() {
    let lengths = uneven(100);
    let data = walks(0, &lengths, delayed);
    let run = train(&data, "model gru(8); epochs 80; lr 0.02; valid 0.2");
    assert_eq!(run.model.settings().get("outputs").unwrap(), "every");
    assert!(run.valid.get(Metric::R2).unwrap() > 0.95, "{:?}", run.valid);

    let (found, column) = (outputs(&run, &data), &data.labels.as_ref().unwrap().columns()[0]);
    assert_eq!(found.len(), lengths.iter().sum::<usize>());
    let error =
        |(step, found): (usize, &f64)| Some((column.cell(step).parse::<f64>().ok()? - found).abs());
    let errors: Vec<f64> = found.iter().enumerate().filter_map(error).collect();
    let mae = run.model.evaluate(&data).unwrap().get(Metric::Mae).unwrap();
    assert_close(&[mae], &[errors.iter().sum::<f64>() / (found.len() - 100) as f64], 1e-6);
}

#[test]
fn the_training_loss_of_steps_is_their_mean_whatever_the_padding() {
    let signs = |row: &[f64]| delayed(row).into_iter().map(f64::signum).collect();
    let run = train(
        &walks(0, &uneven(40), signs),
        "model rnn(4); epochs 1; lr 1e-12; batch_size 8; dtype f64",
    );
    assert_close(
        &[run.model.history().epochs[0].loss],
        &[run.train.get(Metric::Loss).unwrap()],
        1e-8,
    );
}

#[test]
fn a_run_on_sequences_resumes_exactly() {
    let data = walks(0, &uneven(64), rises);
    let settings = settings("model orthogonal(6, by=projection); epochs 6; average 0.9");
    let start = Training::new(&data, &settings);
    let (whole, part) = (start.run(&mut ()).unwrap(), start.run(&mut StopAfter(5)).unwrap());
    let saved = Model::from_bytes(&part.model.to_bytes()).unwrap();
    assert_eq!(outputs(&start.resume(&saved).run(&mut ()).unwrap(), &data), outputs(&whole, &data));
}

#[test]
fn gradient_norms_are_the_slopes_of_each_rows_loss() {
    let data = walks(0, &[6, 4], |_| vec![3.0]);
    let text = "model orthogonal(5) dense(3); epochs 0; dtype f64; scale none; task regress";
    let run = train(&data, text);
    let norms = run.model.gradient_norms(&data).unwrap();
    let names: Vec<_> = norms.iter().map(|layer| layer.layer.as_str()).collect();
    assert_eq!(names, ["orthogonal(5)", "dense(3)", "output"]);
    let slopes: Vec<f64> = outputs(&run, &data).iter().map(|y| 2.0 * (y - 3.0).abs()).collect();
    assert_close(&[norms[2].norm], &[(slopes[0] + slopes[1]) / 2.0], 1e-12);
    // An untrained orthogonal layer is linear, so each row's signal is the same at every step.
    let each = norms[0].by_step[5] / slopes[0];
    let expected = [[each * norms[2].norm; 4].as_slice(), &[each * slopes[0]; 2]].concat();
    assert_close(&norms[0].by_step, &expected, 1e-10);
    assert!(norms[1].by_step.is_empty() && each > 0.0);
}

#[test]
fn gradient_norms_show_a_signal_that_vanishes_in_any_model() {
    let data = walks(0, &[60; 8], rises);
    let norms = train(&data, "model rnn(8); init normal(0.15); epochs 0")
        .model
        .gradient_norms(&data)
        .unwrap();
    assert!(norms[0].by_step[0] > 0.0 && norms[0].by_step[0] < 1e-15 * norms[0].by_step[59]);
    let deep = format!("model {}; epochs 0", "dense(4) sigmoid ".repeat(6));
    let norms = train(&data, &deep).model.gradient_norms(&data).unwrap();
    assert!(norms[0].norm > 0.0 && norms[0].norm < 1e-2 * norms[12].norm, "{norms:?}");

    let steps = walks(0, &[5, 3], delayed);
    let norms = train(&steps, "model gru(3) tanh; epochs 0").model.gradient_norms(&steps).unwrap();
    assert!(norms.iter().all(|layer| layer.by_step.len() == 5) && norms[2].by_step[0] == 0.0);
}

#[test]
fn presets_spell_their_layers_and_read_images_as_pixels() {
    let data = walks(0, &[4; 6], rises);
    let images = Images { source: "images".into(), shape: vec![3, 3], pixels: (0..54).collect() };
    let images = Data { inputs: Source::Images(images), ..data.clone() };
    for preset in ["rnn", "gru", "lstm", "orthogonal", "hippo", "ssm"] {
        let spelt = |data| {
            train(data, &format!("model {preset}; epochs 1")).model.settings().get("model").unwrap()
        };
        let first = if preset == "hippo" { "shares" } else { preset };
        assert!(spelt(&data).as_str().unwrap().starts_with(&format!("{first}(")));
        assert!(spelt(&images).as_str().unwrap().contains(&format!("pixels {preset}(")));
    }
    assert!(train(&data, "epochs 1").model.settings().reads_sequences());
    let permuted = train(&images, "model pixels(permute=bit-reversal) rnn(3); epochs 1").model;
    assert_says(&permuted.stream().err().unwrap().to_string(), &["sequences"]);
}

#[test]
fn solvers_train_recurrent_models_but_refuse_constraints() {
    let data = walks(0, &uneven(24), delayed);
    for solver in ["lbfgs", "hessian-free"] {
        let text =
            |by| format!("model orthogonal(4, by={by}); optimizer {solver}; epochs 25; dtype f64");
        let r2 = train(&data, &text("exp")).train.get(Metric::R2).unwrap();
        assert!(r2 > 0.4, "{solver}: {r2}");
        for by in ["projection", "riemannian"] {
            assert_says(&failure(&data, &text(by)), &["by=exp"]);
        }
    }
}

#[test]
fn convolutions_and_pools_shorten_rows_of_unequal_length_for_a_recurrent_layer() {
    let (data, test) = (walks(0, &uneven(320), sums), walks(1, &uneven(200), sums));
    let run = train(&data, "model conv(8, 3, pad=2) tanh avgpool(2) gru(8); epochs 30; lr 0.02");
    let accuracy = run.model.evaluate(&test).unwrap().get(Metric::Accuracy).unwrap();
    assert!(accuracy > 0.9, "{accuracy}");
    let norms = run.model.gradient_norms(&test).unwrap();
    assert_eq!(norms.iter().map(|it| it.by_step.len()).collect::<Vec<_>>(), [13, 13, 6, 6, 0]);
    assert!(norms[3].by_step.iter().all(|&norm| norm > 0.0));
    assert_says(&run.model.stream().err().unwrap().to_string(), &["pad=causal"]);
}

#[test]
fn mistakes_are_named() {
    let (last, every) = (walks(0, &uneven(6), rises), walks(0, &uneven(6), delayed));
    assert_says(&failure(&last, "model dense(3)"), &["walks, row 1", "recurrent"]);
    assert_says(&failure(&last, "model gru; outputs every"), &["6 labels", "steps"]);
    assert_says(&failure(&every, "model gru; outputs last"), &["label for each step"]);
    assert_says(&failure(&every, "model mlp; outputs every"), &["outputs", "recurrent"]);
    assert_says(&failure(&last, "model lstm(100000)"), &["lstm(100000)", "limit"]);
    assert_says(&failure(&last, "model gru(2); init pretrain"), &["pretrain", "recurrent"]);
    assert_says(&failure(&crate::common::chequer(0, 20), "target y; model gru(2)"), &["`pixels`"]);
    assert_says(&failure(&every, "model conv(4, 3) gru(2)"), &["layer 1", "pad=causal"]);
    assert_says(&failure(&last, "model residual(maxpool(2) gru(2))"), &["maxpool", "residual"]);
    assert_says(&failure(&last, "model residual(gru(5))"), &["2 channels", "dense(5)"]);
    assert_says(&failure(&last, "model conv(4, 30) gru(2)"), &["window of 30"]);
    assert_says(&failure(&last, "model dense(3) shares(8)"), &["first layer"]);
    let refused = |text| Settings::default().with("model", text).unwrap_err().to_string();
    assert_says(&refused("orthogonal(4, by=expo)"), &["did you mean `exp`"]);
    assert_says(&refused("hippo(4, window=9)"), &["measure=legt"]);
    assert_says(&refused("hippo(4, order=1e9)"), &["limit"]);
}
