use ravine::Model;
use ravine::data::Value;

use crate::common::*;

const NAMES: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

fn six_inputs(rows: usize) -> ravine::Data {
    let classes = (0..rows).map(|row| (row % 4) as f64).collect();
    table(NAMES.into_iter().zip((0..).map(|seed| noise(seed, rows))).chain([("y", classes)]))
}

fn named_rows(rows: usize) -> Vec<Vec<(&'static str, Value<'static>)>> {
    let columns: Vec<_> = NAMES.into_iter().zip((0..).map(|seed| noise(seed, rows))).collect();
    let row =
        |row: usize| columns.iter().rev().map(|(name, all)| (*name, all[row].into())).collect();
    (0..rows).map(row).collect()
}

fn model() -> Model {
    train(&six_inputs(50), "model dense(64) relu dense(8) relu; epochs 2").model
}

#[test]
fn named_values_predict_as_a_table_does_at_any_batch_size_on_any_thread() {
    let model = &Model::from_bytes(&model().to_bytes()).unwrap();
    std::thread::scope(|scope| {
        for rows in [1, 2, 7, 256, 777] {
            scope.spawn(move || {
                let wanted = model.predict(&six_inputs(rows).inputs).unwrap().into_scores();
                let found = model.predictor().predict(&named_rows(rows)).unwrap().clone();
                assert_close(&found.into_scores(), &wanted, 1e-6);
            });
        }
    });
    assert_eq!(model.predictor().predict(&named_rows(0)).unwrap().rows(), 0);
}

#[test]
fn a_warm_prediction_of_one_row_allocates_nothing() {
    let (model, row) = (model(), named_rows(1));
    let mut predictor = model.predictor();
    let first = predictor.predict(&row).unwrap().answer(0, 0);
    let again = || assert_eq!(predictor.predict(&row).unwrap().answer(0, 0), first);
    assert_eq!(allocation_counter::measure(again).count_total, 0);
}

#[test]
fn a_bad_value_is_named_with_its_row() {
    let (model, mut rows) = (model(), named_rows(3));
    rows[2][0].1 = "heavy".into();
    let error = model.predictor().predict(&rows).unwrap_err().to_string();
    assert_says(&error, &["row 3", "\"f\"", "heavy"]);
    rows[1].pop();
    assert_says(&model.predictor().predict(&rows).unwrap_err().to_string(), &["row 2", "\"a\""]);
}

#[test]
fn an_overflow_is_an_error_and_not_a_nan() {
    let model =
        train(&problem(0, 50, |a, _, _| (3.0 * a).exp()), "model linear; loss poisson").model;
    let far = table([("a", vec![0.0, 1e30]), ("b", vec![0.0, 0.0])]);
    assert_says(&model.predict(&far.inputs).unwrap_err().to_string(), &["row 2", "overflows"]);
    let labelled = table([("a", vec![0.0, 1e30]), ("b", vec![0.0, 0.0]), ("y", vec![1.0, 1.0])]);
    assert_says(&model.evaluate(&labelled).unwrap_err().to_string(), &["row 2", "overflows"]);
}
