//! Small sets of series, as people store them.

use ravine::data::{Arrays, Column, Images, Source, Table};
use ravine::{Data, Metric, Model, Training};

use crate::common::{Notes, StopAfter, assert_close, assert_says, chequer, noise, outputs};
use crate::sequences::{delayed, rises, settings, train, uneven, walks};

/// Noise with a burst of one of two pitches somewhere in it.
fn bursts(seed: u64, rows: usize) -> Data {
    let mut values: Vec<f64> = noise(seed, rows * 120).iter().map(|x| 0.2 * x).collect();
    for (row, values) in values.chunks_mut(120).enumerate() {
        let (pitch, start) = ([0.5, 0.9][row % 2], (row * 37 + seed as usize * 11) % 80);
        (0..40).for_each(|step| values[start + step] += (pitch * step as f64).sin());
    }
    let labels = Column::numbers("y", (0..rows).map(|row| (row % 2) as f64).collect());
    let inputs = Source::Arrays(Arrays::new("bursts", &[rows, 120, 1], values).unwrap());
    Data { labels: Some(Table::new("labels", vec![labels]).unwrap()), ..inputs.into() }
}

#[test]
fn the_default_finds_a_shape_wherever_it_lies_from_a_dozen_rows() {
    let run = train(&bursts(0, 12), "epochs 20");
    assert_eq!(run.model.evaluate(&bursts(1, 40)).unwrap().get(Metric::Accuracy), Some(1.0));
}

#[test]
fn stored_shares_train_as_computed_ones_do_and_resume_exactly() {
    let data = walks(0, &uneven(40), rises);
    let rest = "epochs 12; patience 12; valid 0.25; init zeros; dtype f64";
    let settings = settings(&format!("model shares(32); {rest}"));
    let start = Training::new(&data, &settings);
    let (whole, part) = (start.run(&mut ()).unwrap(), start.run(&mut StopAfter(33)).unwrap());
    let saved = Model::from_bytes(&part.model.to_bytes()).unwrap();
    assert_eq!(outputs(&start.resume(&saved).run(&mut ()).unwrap(), &data), outputs(&whole, &data));
    // The history's losses come from the stored outputs, and the final scores from the rows.
    let history = whole.model.history();
    let best = &history.epochs[history.best_epoch.unwrap() as usize - 1];
    assert_close(&[best.valid_loss.unwrap()], &[whole.valid.get(Metric::Loss).unwrap()], 1e-9);
}

#[test]
fn missing_steps_at_the_end_of_a_row_are_padding() {
    let data = walks(0, &[9, 4, 1, 6], |row| vec![row[0]]);
    let mut values = noise(0, 40).into_iter();
    let row = |steps: usize| {
        let mut row: Vec<f64> = values.by_ref().take(2 * steps).collect();
        row.resize(18, f64::NAN);
        row
    };
    let padded = Arrays::new("padded", &[4, 9, 2], [9, 4, 1, 6].map(row).concat()).unwrap();
    let padded = Data { inputs: Source::Arrays(padded), ..data.clone() };
    let [cut, whole] = [&data, &padded].map(|data| train(data, "model gru(3); epochs 3"));
    assert_eq!(outputs(&whole, &padded), outputs(&cut, &data));
}

#[test]
fn batch_statistics_leave_out_the_padding() {
    let lengths = [2, 30, 9, 5];
    let (values, steps) = (noise(0, 2 * 46), 46.0);
    let mean = values.iter().step_by(2).sum::<f64>() / steps;
    let squares: f64 = values.iter().step_by(2).map(|x| (x - mean).powi(2)).sum();
    let statistics = |data: &Data, model: &str| {
        let run = train(data, &format!("model {model}; epochs 1; scale none; dtype f64"));
        let first = |name| run.model.weights()[run.model.weights().find(name).unwrap()].get(0);
        ["batchnorm1.running_mean", "batchnorm1.running_var"].map(first)
    };
    for model in ["batchnorm gru(2)", "residual(batchnorm) gru(2)"] {
        let found = statistics(&walks(0, &lengths, rises), model);
        assert_close(&found, &[0.1 * mean, 0.9 + 0.1 * squares / (steps - 1.0)], 1e-12);
    }
    let every = walks(0, &lengths, delayed);
    let [after, between] =
        ["", " rnn(2)"].map(|it| statistics(&every, &format!("gru(2) batchnorm{it}")));
    assert_close(&after, &between, 1e-12);
}

#[test]
fn the_length_of_held_out_rows_changes_nothing() {
    let runs = [5, 400].map(|last| {
        let data = walks(0, &[7, 5, 6, last], |row| vec![row[0]]);
        train(&data, "model ssm(3); valid 0.25; split last; patience none")
    });
    let rows = walks(1, &[8], rises);
    assert_eq!(outputs(&runs[0], &rows), outputs(&runs[1], &rows));
}

#[test]
fn each_prediction_of_a_step_has_its_place() {
    let data = walks(0, &[2, 3], delayed);
    let places = train(&data, "model rnn(2); epochs 0").model.places(&data, 0).unwrap();
    let cells = |name| (0..5).map(|at| places.column(name).unwrap().cell(at)).collect::<String>();
    assert_eq!([cells("row"), cells("step")], ["11222", "12123"]);
}

#[test]
fn doubtful_layouts_get_a_note() {
    let notes = |data: &Data, text| {
        let mut notes = Notes(String::new());
        let settings = settings(&format!("epochs 0; diagnose none; {text}"));
        Training::new(data, &settings).run(&mut notes).unwrap();
        notes.0
    };
    let data = walks(0, &[4; 4], |row| vec![row[0]]);
    let with = |inputs| Data { inputs, ..data.clone() };
    assert_eq!(notes(&data, "model gru"), "");
    assert_says(&notes(&data, "model gru; drop 1"), &["drop is for tables"]);
    assert_says(&notes(&chequer(0, 9), "model gru; target y"), &["rows are not steps"]);
    let swapped = Arrays::new("swapped", &[4, 1, 30], noise(0, 120)).unwrap();
    assert_says(&notes(&with(Source::Arrays(swapped)), "model gru"), &["swap those axes"]);
    let pixels = (0..120).collect();
    let bytes = Images { source: "bytes".into(), shape: vec![10, 3], pixels };
    assert_says(&notes(&with(Source::Images(bytes)), ""), &["bytes are read as images"]);
    let columns = [("a", [1., 0., 0., 1.]), ("b", [0., 1., 1., 0.])];
    let one_hot =
        Table::new("y", columns.map(|(name, it)| Column::numbers(name, it.into())).into());
    let one_hot = Data { labels: one_hot.ok(), ..data.clone() };
    assert_says(&notes(&one_hot, "model gru"), &["exactly one of the labels"]);
}
