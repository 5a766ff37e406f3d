use ravine::data::{Column, Source, Table};
use ravine::{Data, Error, Metric, Settings, Stop, Training};

use crate::common::*;

#[test]
fn every_optimiser_learns_at_its_default_rate() {
    let data = chequer(0, 400);
    for name in (Settings::field("optimizer").unwrap().choices)() {
        let task = if name.starts_with("levenberg") { "regress" } else { "classify" };
        let text =
            format!("model dense(24) relu; optimizer {name}; task {task}; epochs 150; valid 0");
        let scores = train(&data, &text).train;
        let score = scores.get(Metric::Accuracy).or(scores.get(Metric::R2).map(|r2| r2 + 0.3));
        assert!(score.unwrap() > 0.85, "{name}: {scores:?}");
    }
}

#[test]
fn the_same_seed_gives_the_same_file_on_any_number_of_threads() {
    let data = chequer(0, 700);
    let model = "model dense(200) gelu dropout(0.1) dense(130) relu; batch_size 200; epochs 2";
    let file = |more| train(&data, &format!("{model}; {more}")).model.to_bytes();
    assert!(["threads 2", "threads 5"].iter().all(|threads| file(*threads) == file("threads 1")));
    assert_ne!(
        train(&data, "epochs 1").model.weights(),
        train(&data, "epochs 1; seed 1").model.weights()
    );
}

#[test]
fn the_history_follows_the_schedule() {
    let data = chequer(0, 40);
    let rates = |schedule| {
        let text = format!("optimizer sgd; lr 0.1; batch_size full; epochs 4; schedule {schedule}");
        train(&data, &text).model.history().epochs.iter().map(|it| it.lr * 10.0).collect::<Vec<_>>()
    };
    assert_close(&rates("linear(final=0.5, steps=2)"), &[1.0, 0.75, 0.5, 0.5], 1e-12);
    assert_close(&rates("cosine(final=0, steps=2)"), &[1.0, 0.5, 0.0, 0.0], 1e-12);
    assert_close(&rates("step(0.5, steps=2)"), &[1.0, 1.0, 0.5, 0.5], 1e-12);
    assert_close(&rates("inverse(power=1)"), &[1.0, 0.5, 1.0 / 3.0, 0.25], 1e-12);
    assert_close(&rates("constant(warmup=0.5)"), &[0.5, 1.0, 1.0, 1.0], 1e-12);
}

#[test]
fn a_plateau_cuts_the_rate() {
    // With no signal and balanced classes, zero weights are already the optimum.
    let data = table([("x", vec![0.0, 0.0, 1.0, 1.0]), ("y", vec![0.0, 1.0, 0.0, 1.0])]);
    let run = train(&data, "init zeros; optimizer sgd; lr 1; epochs 6; schedule plateau(0.5, 1)");
    let rates: Vec<f64> = run.model.history().epochs.iter().map(|epoch| epoch.lr).collect();
    assert_eq!(rates, [1.0, 1.0, 1.0, 0.5, 0.5, 0.25]);
}

#[test]
fn each_loss_predicts_its_own_statistic() {
    let data = table([("x", vec![1.0; 5]), ("y", vec![0.0, 0.0, 0.0, 0.0, 100.0])]);
    for (loss, wanted) in [
        ("squared", 20.0),
        ("absolute", 0.0),
        ("quantile(0.9)", 100.0),
        ("poisson", 20.0),
        // The outlier pulls as if it were one deviation, 40, away: 4 p = 40.
        ("huber(1)", 10.0),
    ] {
        let run = train(&data, &format!("kind x=category; loss {loss}"));
        assert_close(&outputs(&run, &data), &[wanted; 5], 0.3);
    }
    let negative = table([("x", vec![1.0, 2.0]), ("y", vec![3.0, -1.0])]);
    assert_says(&failure(&negative, "loss poisson"), &["row 2", "negative"]);
}

#[test]
fn hinge_loss_classifies_without_probabilities() {
    let run = train(&chequer(0, 400), "loss hinge; lr 0.03");
    assert!(run.train.get(Metric::Accuracy).unwrap() > 0.85);
    assert!(!run.model.has_probabilities() && run.train.get(Metric::LogLoss).is_none());
}

#[test]
fn several_targets_are_learnt_together() {
    let (a, b) = (noise(0, 300), noise(1, 300));
    let of = |f: fn(f64) -> f64, x: &[f64]| x.iter().map(|&x| f(x)).collect::<Vec<_>>();
    let mut settings = settings("model linear; valid 0");
    settings.target = vec!["p".into(), "q".into()];
    let run = |p, q| {
        let data = table([("a", a.clone()), ("b", b.clone()), ("p", of(p, &a)), ("q", of(q, &b))]);
        Training::new(&data, &settings).run(&mut ()).unwrap()
    };
    let row = [[("a", 0.5.into()), ("b", (-0.5).into())]];

    let numbers = run(|a| 1e6 + 1e3 * a, |b| b / 1e3).model;
    let mut predictor = numbers.predictor();
    let found = predictor.predict(&row).unwrap().scores(0);
    assert_close(&[(found[0] - 1e6) / 1e3, found[1] * 1e3], &[0.5, -0.5], 0.01);

    let labels = run(|a| (a > 0.0).into(), |b| (b > 0.0).into());
    assert!(labels.train.get(Metric::Auc).unwrap() > 0.99);
    let mut predictor = labels.model.predictor();
    let found = predictor.predict(&row).unwrap();
    assert_eq!([found.answer(0, 0), found.answer(0, 1)], ["1".into(), "0".into()]);
}

#[test]
fn early_stopping_restores_the_best_epoch() {
    let noisy = |seed| problem(seed, 60, |a, _, e| a + e);
    let (data, valid) = (noisy(0), noisy(1));
    let settings = settings("model dense(64) relu dense(64) relu; lr 0.01; epochs 300; patience 8");
    let run = Training::new(&data, &settings).valid(&valid).run(&mut ()).unwrap();
    let history = run.model.history();
    let curve: Vec<f64> = history.epochs.iter().map(|epoch| epoch.valid_metric.unwrap()).collect();
    let best = history.best_epoch.unwrap() as usize;
    assert_eq!((run.stop, curve.len()), (Stop::EarlyStopping, best + 8));
    assert!(curve.iter().all(|&rmse| rmse >= curve[best - 1]));
    assert_eq!(run.model.evaluate(&valid).unwrap().get(Metric::Rmse), Some(curve[best - 1]));
}

#[test]
fn validation_rows_reach_no_gradient_and_no_scaler() {
    let (data, settings) = (chequer(0, 100), settings("epochs 3; patience none"));
    let far = table([("a", vec![1e6, 2e6]), ("b", vec![5.0, 6.0]), ("y", vec![0.0, 1.0])]);
    let [near, far] = [chequer(1, 30), far]
        .map(|valid| Training::new(&data, &settings).valid(&valid).run(&mut ()).unwrap().model);
    assert_eq!((near.weights(), near.encoder()), (far.weights(), far.encoder()));
    assert!(near.history().epochs.iter().all(|epoch| epoch.valid_loss.is_some()));
    assert_eq!((near.history().epochs.len(), near.history().best_epoch), (3, None));
}

#[test]
fn divergence_names_the_step_and_a_remedy() {
    let data = problem(0, 200, |a, _, _| 1e6 + 1e5 * a);
    for more in
        ["", "dtype f64; epochs 1", "batch_size full; epochs 1; lr 1e4", "model dense(8) relu"]
    {
        let settings = settings(&format!("scale none; optimizer sgd; lr 10; {more}"));
        let error = Training::new(&data, &settings).run(&mut ()).unwrap_err();
        assert!(matches!(error, Error::Diverged { step: 1.., .. }), "{error}");
        assert_says(&error.to_string(), &["diverged at step", "--lr"]);
    }
}

#[test]
fn rows_without_a_target_are_left_out() {
    let label = |row| (row % 3 > 0).then_some(if row % 2 == 0 { "even" } else { "odd" });
    let parity = (0..30).map(|row| f64::from(row % 2)).collect();
    let columns = vec![Column::numbers("x", parity), Column::text("y", (0..30).map(label))];
    let data = Data::from(Source::Table(Table::new("data", columns).unwrap()));
    assert_eq!(train(&data, "").train.get(Metric::Accuracy), Some(1.0));
}

#[test]
fn an_outlier_is_not_taken_for_divergence() {
    let y = (0..300).map(|row| if row == 7 { 1e7 } else { 0.5 }).collect();
    let run = train(
        &table([("x", noise(0, 300)), ("y", y)]),
        "scale none; valid 0; epochs 2; batch_size 1",
    );
    assert_eq!(run.stop, Stop::Epochs);
}
