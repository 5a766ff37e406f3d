use ravine::Data;
use ravine::data::{Column, Table};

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
fn pretraining_finds_the_structure_of_rows_without_labels() {
    // Ten inputs share a factor and thirty are noise, which the four labelled rows cannot show.
    let factor = noise(99, 2000);
    let input = |column: u64| {
        let share = if column < 10 { 1.0 } else { 0.0 };
        let cells = noise(column, 2000).into_iter().zip(&factor).map(|(e, f)| e + share * f);
        Column::numbers(format!("x{column}"), cells.collect())
    };
    let y = Column::text("y", (0..2000).map(|row| ["no", "yes"].repeat(2).get(row).copied()));
    let data = Data::from(Table::new("data", (0..40).map(input).chain([y]).collect()).unwrap());

    let model = train(&data, "model dense(1); init pretrain; scale none; epochs 0").model;
    let weights = model.weights()[model.weights().find("dense1.weight").unwrap()].to_vec();
    let energy = |weights: &[f64]| weights.iter().map(|w| w * w).sum::<f64>();
    assert!(energy(&weights[..10]) > 0.95 * energy(&weights), "{weights:?}");
    assert_says(&failure(&data, "model linear; init pretrain"), &["hidden layers"]);
}

#[test]
fn fine_tuning_keeps_the_meaning_of_the_outputs() {
    let data = problem(0, 200, |a, _, _| (3.0 + a).exp());
    let folder = tempfile::tempdir().unwrap();
    let init = format!("init {}", folder.path().join("base.ravine").display());
    for (first, second) in
        [("poisson", ""), ("poisson", "loss squared"), ("squared", "loss poisson")]
    {
        let base = train(&data, &format!("loss {first}; lr 0.03")).model;
        base.save(folder.path().join("base.ravine")).unwrap();
        let tuned = train(&data, &format!("{init}; epochs 20; lr 0.02; {second}"));
        assert!(tuned.train.get(ravine::Metric::R2).unwrap() > 0.8, "{first}, {second}");
    }
    for change in ["scale none", "kind b=ignore"] {
        assert_says(&failure(&data, &format!("{init}; {change}")), &["cannot change"]);
    }
}
