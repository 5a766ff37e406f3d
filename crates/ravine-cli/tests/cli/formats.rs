//! Files that released versions wrote must keep opening. Add to `tests/formats`; change nothing there.
//!
//! Each `NAME.ravine` has beside it `NAME.csv`, what it then predicted for the rows of its kind. Some
//! also have `NAME.resumed.csv`, what they predicted once their runs had gone on to 6 epochs.

use std::path::{Path, PathBuf};

use crate::common::*;

/// How the name of a model starts if it does not read `rows.csv`, and what it reads.
const KINDS: [(&str, &str); 5] = [
    ("sequence", "rows.ts"),
    ("steps", "steps.npz"),
    ("image", "rows.npz"),
    ("sparse", "rows.svm"),
    ("array", "rows.npy"),
];

fn formats() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats")
}

/// Each saved model, with its rows as a quoted path.
fn saved() -> Vec<(PathBuf, String)> {
    let files = formats().join("1").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let with_rows = |model: PathBuf| {
        let name = model.file_name().unwrap().to_str().unwrap();
        let kind = KINDS.iter().find(|(start, _)| name.starts_with(start));
        let rows = quoted(&formats().join(kind.map_or("rows.csv", |(_, rows)| rows)));
        (model, rows)
    };
    files.filter(|path| path.extension().unwrap() == "ravine").map(with_rows).collect()
}

fn quoted(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap()).unwrap().into()
}

/// Checks a model's predictions against a file of them, which may have a column for each class.
fn assert_predicts(model: &Path, rows: &str, expected: &Path) {
    let then = std::fs::read_to_string(expected).unwrap();
    let proba = if then.lines().next().unwrap().contains('_') { "--proba" } else { "" };
    let now = Folder::new().run(&format!("predict {} {rows} {proba}", quoted(model)));
    let [now, then] = [&now, &then].map(|text| text.split([',', '\n']).collect::<Vec<_>>());
    assert_eq!(now.len(), then.len(), "{expected:?}");
    for (now, then) in now.into_iter().zip(then) {
        let is_near = |(a, b): (f64, f64)| (a - b).abs() <= 1e-4 * (1.0 + b.abs());
        let numbers = now.parse().ok().zip(then.parse().ok());
        assert!(numbers.map_or(now == then, is_near), "{expected:?}: {now} was {then}");
    }
}

#[test]
fn saved_models_predict_as_they_did() {
    assert!(!saved().is_empty());
    for (model, rows) in saved() {
        let bare = ravine::Model::load(&model).unwrap().without_training_state().to_bytes();
        assert!(ravine::Model::from_bytes(&bare).is_ok(), "{model:?} needs its training state");
        assert_predicts(&model, &rows, &model.with_extension("csv"));
    }
}

#[test]
fn saved_runs_resume_as_they_did() {
    let mut runs = saved();
    runs.retain(|(model, _)| model.with_extension("resumed.csv").exists());
    assert!(!runs.is_empty());
    for (model, rows) in runs {
        let folder = Folder::new();
        let command =
            format!("train {rows} --resume {} --epochs 6 --out on.ravine", quoted(&model));
        assert_eq!(folder.json(&command)["epochs"], 6, "{model:?}");
        assert_predicts(&folder.path("on.ravine"), &rows, &model.with_extension("resumed.csv"));
    }
}

#[test]
fn a_run_on_blocks_of_parquet_resumes_as_it_would_have() {
    let [rows, model] =
        ["rows.parquet", "run.ravine"].map(|name| quoted(&formats().join("blocks").join(name)));
    let folder = Folder::new();
    let run = folder.json(&format!("train {rows} --resume {model} --epochs 2 --out old.ravine"));
    // What the version that began it gave.
    let loss = run["history"][1]["loss"].as_f64().unwrap();
    assert!((loss - 0.2242467).abs() < 1e-5, "{loss}");

    let train = format!("train {rows} --target y --model linear --memory 1MB --schedule constant");
    folder.run(&format!("{train} --epochs 1 --out new.ravine"));
    let resumed = folder.json(&format!("train {rows} --resume new.ravine --epochs 2"));
    assert_eq!(resumed["history"], folder.json(&format!("{train} --epochs 2"))["history"]);
}
