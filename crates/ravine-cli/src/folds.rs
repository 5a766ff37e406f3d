//! `--folds`

use ravine::{Data, Folds, Observer, Settings, Status, cross_validate};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;
use crate::show;

/// Says which fold is being trained.
struct Counter<'a> {
    interrupt: &'a Interrupt,
    started: usize,
    count: usize,
}

impl Observer for Counter<'_> {
    fn started(&mut self, _: &Settings) {
        self.started += 1;
        show::note(format!("fold {} of {}", self.started, self.count));
    }

    fn keep_going(&mut self, _: Status) -> bool {
        !self.interrupt.has_come()
    }
}

pub fn run(
    data: &Data,
    settings: &Settings,
    count: usize,
    interrupt: &Interrupt,
) -> Outcome<Folds> {
    let folds =
        cross_validate(data, settings, count, &mut Counter { interrupt, started: 0, count })?;
    if folds.0.len() < count { Err(Failure::Interrupted) } else { Ok(folds) }
}

/// The mean scores, with their deviation and each fold's own beside them.
pub fn json(folds: &Folds) -> Value {
    let mut object = json!(folds.mean());
    object["deviation"] = json!(folds.deviation());
    object["folds"] = json!(folds.0);
    object
}

pub fn table(folds: &Folds) -> String {
    let (mean, deviation) = (folds.mean(), folds.deviation());
    let numbers: Vec<_> = (1..=folds.0.len()).map(|number| number.to_string()).collect();
    let each = numbers.iter().map(String::as_str).zip(&folds.0);
    let sets: Vec<_> = [("mean", &mean), ("sd", &deviation)].into_iter().chain(each).collect();
    format!("Cross-validation in {} folds\n{}", folds.0.len(), show::scores(&sets))
}
