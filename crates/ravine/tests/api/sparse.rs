//! Sparse rows whose features are spread over a huge range of indices, as hashed ones are.

use ravine::data::{Source, SparseRows};
use ravine::{Data, Metric, Model};

use crate::common::*;

/// Rows with two of 20 features, whose indices lie `spacing` apart, and perhaps a last one.
fn rows(spacing: u32, last: Option<u32>) -> Data {
    let (mut starts, mut indices, mut labels) = (vec![0], Vec::new(), Vec::new());
    for row in 0..200 {
        let (first, second) = (row % 10, 10 + row / 10 % 10);
        indices.extend([first * spacing, second * spacing].into_iter().chain(last));
        starts.push(indices.len());
        labels.push(f64::from(first + second > 18));
    }
    let (values, width) = (vec![1.0; indices.len()], last.unwrap_or(19 * spacing) as usize + 1);
    let mut rows = SparseRows::new("rows", (starts, indices, values), width);
    rows.labels = labels;
    Source::Sparse(rows).into()
}

#[test]
fn empty_columns_get_no_weights_and_change_nothing() {
    let (close, spread) = (rows(1, None), rows(100_000_000, None));
    for model in ["dense(8) tanh; epochs 3", "linear-svm(c=1)"] {
        let text = format!("target label; model {model}");
        let (plain, hashed) = (train(&close, &text), train(&spread, &text));
        let bytes = hashed.model.to_bytes();
        assert!(bytes.len() < 20_000);

        let (loaded, with_stranger) = (Model::from_bytes(&bytes).unwrap(), Some(1_950_000_000));
        let predictions = loaded.predict(&rows(100_000_000, with_stranger).inputs).unwrap();
        assert_eq!(predictions.into_scores(), outputs(&plain, &close));
    }
}

#[test]
fn an_exported_linear_svm_has_the_indices_of_the_data() {
    let run = train(&rows(100_000, None), "target label; model linear-svm(c=1)");
    assert_says(&run.model.to_libsvm().unwrap(), &[" 100000:", " 1900000:"]);
}

#[test]
fn fine_tuning_learns_new_indices_and_keeps_the_weights_of_old_ones() {
    let (old, new, folder) =
        (rows(100_000, None), rows(150_001, None), tempfile::tempdir().unwrap());
    let (base, path) = (train(&old, "target label"), folder.path().join("base.ravine"));
    base.model.save(&path).unwrap();
    let tuned = |text| train(&new, &format!("target label; init {}; {text}", path.display()));
    assert_close(&outputs(&tuned("epochs 1; lr 1e-12"), &old), &outputs(&base, &old), 1e-5);
    assert!(tuned("lr 0.03").train.get(Metric::Accuracy).unwrap() > 0.9);
}
