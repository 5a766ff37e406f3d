//! Files that released versions wrote must keep opening. Add to `tests/formats`; change nothing there.
//!
//! Each `NAME.ravine` has beside it `NAME.csv`, what it then predicted for the rows of its kind.

use std::path::{Path, PathBuf};

use crate::common::*;

/// How the name of a model starts if it does not read `rows.csv`, and what it reads.
const KINDS: [(&str, &str); 4] =
    [("sequence", "rows.ts"), ("image", "rows.npz"), ("sparse", "rows.svm"), ("array", "rows.npy")];

fn formats() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats")
}

fn quoted(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap()).unwrap().into()
}

#[test]
fn saved_models_predict_as_they_did() {
    let files = std::fs::read_dir(formats().join("1")).unwrap().map(|entry| entry.unwrap().path());
    let models: Vec<_> = files.filter(|path| path.extension().unwrap() == "ravine").collect();
    assert!(!models.is_empty());
    for model in models {
        let bare = ravine::Model::load(&model).unwrap().without_training_state().to_bytes();
        assert!(ravine::Model::from_bytes(&bare).is_ok(), "{model:?} needs its training state");
        let name = model.file_name().unwrap().to_str().unwrap();
        let kind = KINDS.iter().find(|(start, _)| name.starts_with(start));
        let rows = formats().join(kind.map_or("rows.csv", |(_, rows)| rows));
        let now = Folder::new().run(&format!("predict {} {}", quoted(&model), quoted(&rows)));
        let then = std::fs::read_to_string(model.with_extension("csv")).unwrap();
        assert_eq!(now.lines().count(), then.lines().count());
        for (now, then) in now.lines().zip(then.lines()) {
            let is_near = |(a, b): (f64, f64)| (a - b).abs() <= 1e-4 * (1.0 + b.abs());
            let numbers = now.parse().ok().zip(then.parse().ok());
            assert!(numbers.map_or(now == then, is_near), "{model:?}: {now} was {then}");
        }
    }
}

#[test]
fn a_saved_run_resumes() {
    for (model, rows) in [("dense", "rows.csv"), ("lbfgs", "rows.csv"), ("image", "rows.npz")] {
        let [rows, model] =
            [rows, &format!("1/{model}.ravine")].map(|name| quoted(&formats().join(name)));
        let command = format!("train {rows} --resume {model} --epochs 6");
        assert_eq!(Folder::new().json(&command)["epochs"], 6, "{model}");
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
