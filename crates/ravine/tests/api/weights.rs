use ravine::{Data, Metric};

use crate::common::*;

const EXACT: &str = "batch_size full; valid 0; epochs 40; dtype f64; lr 0.03";

#[test]
fn weights_of_0_and_2_drop_and_repeat_rows() {
    let (x, weights) = (noise(0, 30), [0.0, 2.0, 1.0].repeat(10));
    let repeat = |all: &[f64]| -> Vec<f64> {
        all.iter().zip(&weights).flat_map(|(&value, &times)| vec![value; times as usize]).collect()
    };
    let classes = noise(1, 30).into_iter().map(|e| f64::from(e > 0.0)).collect();
    for (y, loss) in
        [(classes, "cross-entropy"), (noise(2, 30), "squared"), (noise(3, 30), "huber")]
    {
        let repeated = table([("x", repeat(&x)), ("y", repeat(&y))]);
        let weighted = table([("x", x.clone()), ("y", y), ("w", weights.clone())]);
        let by_weights = train(&weighted, &format!("{EXACT}; loss {loss}; weight w"));
        let by_rows = train(&repeated, &format!("{EXACT}; loss {loss}"));
        assert_close(&outputs(&by_weights, &repeated), &outputs(&by_rows, &repeated), 1e-9);
        let [a, b] = [by_weights, by_rows].map(|run| run.train.get(Metric::Loss).unwrap());
        assert_close(&[a], &[b], 1e-9);
    }
}

#[test]
fn class_weights_equal_the_matching_row_weights() {
    let y: Vec<f64> = (0..200).map(|row| f64::from(row < 2)).collect();
    let weights = y.iter().map(|&y| if y == 1.0 { 99.0 } else { 1.0 }).collect();
    let data = table([("x", noise(0, 200)), ("y", y)]);
    let wanted = outputs(&train(&Data { weights: Some(weights), ..data.clone() }, EXACT), &data);
    for class_weight in ["balanced", "1.0=99"] {
        let run = train(&data, &format!("{EXACT}; class_weight {class_weight}"));
        assert_close(&outputs(&run, &data), &wanted, 1e-9);
    }
    assert_says(&failure(&data, "class_weight 7=2"), &["class_weight", "7"]);
}

#[test]
fn bad_weights_are_refused_with_their_row() {
    let with = |weights| Data { weights: Some(weights), ..chequer(0, 3) };
    assert_says(&failure(&with(vec![1.0, -1.0, 1.0]), ""), &["row 2", "negative"]);
    assert_says(&failure(&with(vec![1.0]), ""), &["3 rows", "1 weights"]);
    assert_says(&failure(&with(vec![0.0; 3]), ""), &["weight of zero"]);
}
