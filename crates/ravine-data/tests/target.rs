//! Targets and row weights.

use crate::common::*;
use ravine_data::*;

fn fit_all(table: &Table, task: Option<Task>) -> Result<Target> {
    let names: Vec<_> = table.columns().iter().map(|column| column.name().into()).collect();
    Target::fit(table, &names, task, &[0, 1], true, None)
}

#[test]
fn the_task_follows_the_values() {
    let counting = |n: u32| Column::numbers("y", (0..n).map(f64::from).collect());
    let cases = [
        (text("y", "cat|dog"), Task::Classify),
        (text("y", "TRUE|false"), Task::Classify),
        (text("y", "1|2.0|NA"), Task::Classify),
        (text("y", "1|2.5"), Task::Regress),
        (counting(20), Task::Classify),
        (counting(21), Task::Regress),
    ];
    for (column, task) in cases {
        assert_eq!(fit_all(&table([column]), None).unwrap().task(), task);
    }
}

#[test]
fn classes_come_from_every_row_in_numeric_order() {
    let table = table([text("y", "10|1|1.0|-|9|1")]);
    let target = fit_all(&table, None).unwrap();
    assert_eq!(target, Target::Classes { name: "y".into(), classes: names(&["1", "9", "10"]) });
    assert_eq!(target.encode(&table), Ok(Targets::Classes(vec![2, 0, 0, 0, 1, 0])));
    assert_eq!(labelled_rows(&table, target.names()).unwrap(), [0, 1, 2, 4, 5]);
}

#[test]
fn none_is_a_class_among_words() {
    let table = table([text("y", "soft|none|?")]);
    assert_eq!(labelled_rows(&table, &names(&["y"])).unwrap(), [0, 1]);
}

#[test]
fn bad_targets_are_errors() {
    let one = |cells| table([text("y", cells)]);
    assert_fails(fit_all(&one("1|1.0"), None), &["only one class"]);
    assert_fails(fit_all(&one("1.5|oops|2|3"), None), &["row 2", "oops", "--task classify"]);
    let censored = (0..40).map(|i| Some(format!("{}{i}.5", if i < 5 { "<" } else { "" })));
    assert_fails(fit_all(&table([Column::text("y", censored)]), None), &["row 1", "<0.5"]);
    assert_fails(labelled_rows(&one("|NA"), &names(&["y"])), &["no row"]);
    let target = fit_all(&one("Adelie|Gentoo"), None).unwrap();
    assert_fails(target.encode(&one("adelie.|Gento")), &["row 2", "did you mean \"Gentoo\""]);
}

#[test]
fn several_two_valued_columns_are_labels() {
    let labels = table([text("a", "yes|no|yes"), text("b", "0|0|1")]);
    let encoded = fit_all(&labels, None).unwrap().encode(&labels);
    assert_eq!(encoded, Ok(Targets::Values(vec![1., 0., 0., 0., 1., 1.])));
    let three = table([text("a", "x|y|z"), text("b", "0|0|1")]);
    assert_fails(fit_all(&three, None), &["column \"a\"", "3 values"]);
}

#[test]
fn numbers_are_standardised_by_the_training_rows() {
    let table = table([text("a", "1|3|12"), text("b", "10|30|")]);
    let target = fit_all(&table, None).unwrap();
    assert_eq!(target.encode(&table), Ok(Targets::Values(vec![-1., -1., 1., 1., 10., 0.])));

    let stored = r#"{"kind":"numbers","names":["a","b"],"centre":[2.0,20.0],"scale":[1.0,10.0]}"#;
    assert_eq!(serde_json::to_string(&target).unwrap(), stored);
    let damaged: Target = serde_json::from_str(&stored.replace(",10.0", "")).unwrap();
    assert_fails(damaged.validate(), &["damaged"]);
}

#[test]
fn weights_are_checked() {
    let weights = |cells| row_weights(&table([text("w", cells)]), "w");
    assert_eq!(weights("0|2.5").unwrap(), [0.0, 2.5]);
    for (cells, cause) in [("1|-1", "negative"), ("1|", "missing"), ("inf", "finite")] {
        assert_fails(weights(cells), &[cause]);
    }
}
