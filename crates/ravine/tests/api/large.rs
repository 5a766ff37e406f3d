//! Training on files that are read in blocks.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use ravine::{LargeData, Metric, Model, Run, Settings, Training};

use crate::common::*;

const MEMORY: usize = 8_000_000;

/// A file of the columns `a`, `b`, `y` and `w`, whose last two `rule` makes from a row's number and `a`.
fn file(rows: usize, rule: impl Fn(usize, f64) -> String) -> (tempfile::TempDir, PathBuf) {
    let (folder, mut text) = (tempfile::tempdir().unwrap(), String::from("a,b,y,w\n"));
    for (row, (a, b)) in noise(0, rows).into_iter().zip(noise(1, rows)).enumerate() {
        writeln!(text, "{a:.4},{b:.4},{}", rule(row, a)).unwrap();
    }
    let path = folder.path().join("data.csv");
    std::fs::write(&path, text).unwrap();
    (folder, path)
}

fn open(path: &Path, text: &str) -> (LargeData, Settings) {
    let mut settings = settings(&format!("weight w; diagnose none; {text}"));
    (LargeData::open(path, &mut settings, MEMORY).unwrap(), settings)
}

fn run(path: &Path, text: &str) -> ravine::Result<Run> {
    let mut settings = settings(&format!("weight w; diagnose none; {text}"));
    let data = LargeData::open(path, &mut settings, MEMORY)?;
    assert!(3 * data.sample().inputs.rows() < data.rows());
    Training::in_blocks(&data, &settings).run(&mut ())
}

#[test]
fn an_epoch_meets_every_row_once_but_those_that_validate() {
    // With weights that stay at zero, the loss is the mean of the targets' squares.
    let rows = 60_000;
    let (_folder, path) = file(rows, |row, _| format!("{},1", row as f64 / 1e4));
    let still = "model linear; init zeros; scale none; optimizer sgd; lr 1e-300; dtype f64; epochs 2; batch_size 77";
    let squares: f64 = (0..rows).map(|row| (row as f64 / 1e4).powi(2)).sum();
    let sampled = open(&path, still).0.sample().inputs.rows() as f64;
    for more in ["valid 0", "valid 0.25"] {
        let history = run(&path, &format!("{still}; {more}")).unwrap().model.history().clone();
        let held = if more == "valid 0" { 0.0 } else { (0.25 * sampled).round() };
        assert_eq!(history.steps, 2 * ((rows as f64 - held) / 77.0).ceil() as u64);
        for epoch in history.epochs {
            let found = epoch.loss * (rows as f64 - held) + epoch.valid_loss.unwrap_or(0.0) * held;
            assert_close(&[found / squares], &[1.0], 1e-9);
        }
    }

    // No row after the first that validates may train.
    let epoch =
        run(&path, &format!("{still}; valid 0.5; split last")).unwrap().model.history().epochs[0];
    assert!(epoch.loss < 1.3 * 3.0 && epoch.valid_loss.unwrap() > 9.0, "{epoch:?}");
}

#[test]
fn a_sorted_file_trains_well_and_its_rarest_class_is_known() {
    let (_folder, path) = file(0, |_, _| String::new());
    let mut text = String::from("a,y,w\n");
    for (row, e) in noise(0, 120_000).into_iter().enumerate() {
        let class = row / 40_000;
        let name = if row == 50_123 { "rare".into() } else { format!("c{class}") };
        writeln!(text, "{:.4},{name},1", class as f64 + 0.45 * e).unwrap();
    }
    std::fs::write(&path, text).unwrap();
    let run = run(&path, "epochs 1; lr 0.02").unwrap();
    assert!(run.valid.get(Metric::Accuracy).unwrap() > 0.98, "{:?}", run.valid);
    assert!(format!("{:?}", run.model.target()).contains("rare"));
}

#[test]
fn rows_with_no_target_or_no_weight_teach_nothing() {
    let rule = |row: usize, a: f64| match row % 3 {
        0 => format!("{:.4},2", 3.0 * a),
        1 => ",1".into(),
        _ => "50,0".into(),
    };
    let run = run(&file(60_000, rule).1, "model linear; epochs 3").unwrap();
    assert!(run.valid.get(Metric::Rmse).unwrap() < 0.02, "{:?}", run.valid);
}

#[test]
fn a_run_resumes_bit_for_bit_from_any_window_and_only_on_its_own_file() {
    let rule = |row: usize, a: f64| {
        if row.is_multiple_of(7) { ",1".into() } else { format!("{},1", a > 0.0) }
    };
    let (_folder, path) = file(50_000, rule);
    let (data, settings) =
        open(&path, "model dense(4) batchnorm dropout(0.1); epochs 2; batch_size 4000");
    let training = Training::in_blocks(&data, &settings);
    let whole = training.run(&mut ()).unwrap().model;
    assert_eq!(whole.memory(), Some(MEMORY));
    for steps in [1, 2, 5, 13, 14] {
        let first =
            Model::from_bytes(&training.run(&mut StopAfter(steps)).unwrap().model.to_bytes())
                .unwrap();
        assert!(
            training.resume(&first).run(&mut ()).unwrap().model.to_bytes() == whole.to_bytes(),
            "{steps}"
        );
    }

    let (_folder, other) = file(50_000, |row, a| rule(row, if row == 20_001 { -a } else { a }));
    let error = Training::in_blocks(&open(&other, "").0, &settings).resume(&whole).run(&mut ());
    assert_says(&error.unwrap_err().to_string(), &["the file differs"]);
}

#[test]
fn what_needs_every_row_at_once_is_refused_and_a_bad_cell_has_its_line() {
    let (_folder, path) = file(60_000, |_, a| format!("{},1", a > 0.0));
    for (text, words) in [
        ("model linear-svm", "all the rows in memory"),
        ("optimizer lbfgs", "all the rows in memory"),
        ("batch_size full", "raise --memory"),
        ("split group(b)", "--valid FILE"),
    ] {
        assert_says(&run(&path, text).unwrap_err().to_string(), &[words]);
    }
    let (_folder, path) =
        file(60_000, |row, a| format!("{},{}", a > 0.0, if row == 31_234 { -1 } else { 1 }));
    assert_says(&run(&path, "epochs 1").unwrap_err().to_string(), &["line 31236", "\"w\""]);
}
