use ravine::data::{Column, Table};
use ravine::{Data, Metric};

use crate::common::*;

#[test]
fn fine_tuning_starts_from_the_other_models_predictions() {
    let folder = tempfile::tempdir().unwrap();
    let (path, base) = (folder.path().join("base.ravine"), train(&chequer(0, 300), "epochs 5"));
    base.model.save(&path).unwrap();
    let init = format!("init {}; epochs 0", path.display());

    let other = chequer(1, 40);
    assert_eq!(outputs(&train(&other, &init), &other), outputs(&base, &other));

    let retargeted = train(&problem(1, 40, |a, _, _| a), &init).model;
    let first =
        |model: &ravine::Model| model.weights()[model.weights().iter().next().unwrap()].clone();
    assert_eq!(first(&retargeted), first(&base.model));

    assert_says(&failure(&other, &format!("{init}; target a")), &["\"a\" is an input"]);
    assert_says(
        &failure(&other, &format!("{init}; model dense(3)")),
        &["base.ravine", "dense1.weight"],
    );
}

#[test]
fn pretraining_learns_from_rows_without_labels() {
    // The class shows faintly in ten inputs and not in thirty more. Only 12 rows have it written.
    let data = |seed: u64, rows: usize, labelled: usize| {
        let class = |row: usize| (row % 2) as f64;
        let input = |column: u64| {
            let signal = if column < 10 { 0.9 } else { 0.0 };
            let cells = noise(seed + column, rows).into_iter().enumerate();
            Column::numbers(
                format!("x{column}"),
                cells.map(|(row, e)| e + signal * class(row)).collect(),
            )
        };
        let y = (0..rows).map(|row| (row < labelled).then(|| class(row).to_string()));
        let columns = (0..40).map(input).chain([Column::text("y", y)]).collect();
        Data::from(Table::new("data", columns).unwrap())
    };
    let (few, test) = (data(0, 2000, 12), data(100, 1000, 1000));
    let accuracy = |init| {
        let text = format!("model dense(2) tanh; init {init}; optimizer sgd; epochs 100");
        train(&few, &text).model.evaluate(&test).unwrap().get(Metric::Accuracy).unwrap()
    };
    let (drawn, pretrained) = (accuracy("glorot"), accuracy("pretrain"));
    assert!(pretrained > drawn + 0.02, "{pretrained} against {drawn}");
    assert_says(&failure(&few, "model linear; init pretrain"), &["hidden layers"]);
}
