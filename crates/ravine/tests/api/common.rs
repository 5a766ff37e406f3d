//! Small seeded data sets, and short ways to train on them.

use ravine::data::{Column, Table};
use ravine::{Data, Observer, Run, Settings, Status, Training};

/// Numbers that look uniform on (-1, 1), a different run for each seed.
pub fn noise(seed: u64, count: usize) -> Vec<f64> {
    let hash = |at: u64| xxhash_rust::xxh3::xxh3_64_with_seed(&at.to_le_bytes(), seed);
    (0..count as u64).map(|at| hash(at) as f64 / 2f64.powi(63) - 1.0).collect()
}

pub fn table(columns: impl IntoIterator<Item = (&'static str, Vec<f64>)>) -> Data {
    let columns = columns.into_iter().map(|(name, values)| Column::numbers(name, values));
    Table::new("data", columns.collect()).unwrap().into()
}

/// Inputs `a` and `b`, and the target `y` that `rule` makes of them and some noise.
pub fn problem(seed: u64, rows: usize, rule: impl Fn(f64, f64, f64) -> f64) -> Data {
    let [a, b, e] = [0, 1, 2].map(|column| noise(3 * seed + column, rows));
    let y = (0..rows).map(|row| rule(a[row], b[row], e[row])).collect();
    table([("a", a), ("b", b), ("y", y)])
}

/// Two classes in a chequer, with a fuzzy border.
pub fn chequer(seed: u64, rows: usize) -> Data {
    problem(seed, rows, |a, b, e| f64::from(a * b + 0.1 * e > 0.0))
}

/// Settings from `name value; name value`, for a small network and the target `y`.
pub fn settings(text: &str) -> Settings {
    let all = format!("target y; model dense(16) tanh; threads 1; {text}");
    let pairs = all.split(';').filter_map(|pair| pair.trim().split_once(' '));
    pairs.fold(Settings::default(), |settings, (name, value)| settings.with(name, value).unwrap())
}

pub fn train(data: &Data, text: &str) -> Run {
    Training::new(data, &settings(text)).run(&mut ()).unwrap()
}

pub fn failure(data: &Data, text: &str) -> String {
    Training::new(data, &settings(text)).run(&mut ()).unwrap_err().to_string()
}

/// All that a run notes.
pub fn notes(data: &Data, text: &str) -> String {
    let mut notes = Notes(String::new());
    Training::new(data, &settings(text)).run(&mut notes).map(|_| notes.0).unwrap()
}

/// Every number that a run's model gives for `data`.
pub fn outputs(run: &Run, data: &Data) -> Vec<f64> {
    run.model.predict(&data.inputs).unwrap().into_scores()
}

#[track_caller]
pub fn assert_close(found: &[f64], wanted: &[f64], tolerance: f64) {
    assert_eq!(found.len(), wanted.len());
    for (found, wanted) in found.iter().zip(wanted) {
        assert!((found - wanted).abs() <= tolerance, "{found} is not {wanted}");
    }
}

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(message.contains(part), "no {part:?} in: {message}"));
}

/// Interrupts a run after so many steps of any stage.
pub struct StopAfter(pub u64);

impl Observer for StopAfter {
    fn keep_going(&mut self, status: Status) -> bool {
        status.done < self.0
    }
}

pub struct Notes(pub String);

impl Observer for Notes {
    fn note(&mut self, note: &str) {
        self.0 += note;
    }
}
