//! Training a [`Model`], watched from Python.

use std::time::{Duration, Instant};

use pyo3::prelude::*;
use ravine::{Epoch, Observer, Settings, Status, Training};
use serde_json::json;

use crate::detached::{Signals, detached};
use crate::json::to_python;
use crate::model::Model;
use crate::settings::{self, with_keywords};
use crate::source::Examples;

/// Trains, and gives `show` a line of progress now and then.
///
/// Returns the model, a record of the run, and the exception that interrupted it, if one did.
#[pyfunction]
pub fn train<'py>(
    py: Python<'py>,
    #[pyo3(from_py_with = settings::extract)] settings: Settings,
    examples: Examples,
    valid: Option<Examples>,
    resumed: Option<&Model>,
    show: Option<Py<PyAny>>,
) -> PyResult<(Model, Bound<'py, PyAny>, Option<PyErr>)> {
    let mut watcher = Watcher { show, ..Watcher::default() };
    let run = detached(py, || {
        let training = Training::new(&examples.0, &settings);
        let training = valid.as_ref().map_or(training, |valid| training.valid(&valid.0));
        let training = resumed.map_or(training, |model| training.resume(&model.0));
        Ok(training.run(&mut watcher)?)
    });
    let Watcher { signals: Signals { mut raised, .. }, notes, .. } = watcher;
    let run = run.map_err(|error| raised.take().unwrap_or(error))?;
    let record = json!({
        "stop": run.stop,
        "metrics": {"train": run.train, "valid": run.valid, "test": run.test},
        "notes": notes,
        "diagnosis": run.diagnosis,
    });
    Ok((Model(run.model), to_python(py, record)?, raised))
}

#[derive(Default)]
pub struct Watcher {
    pub signals: Signals,
    show: Option<Py<PyAny>>,
    last_shown: Option<Instant>,
    /// What the latest epoch found.
    latest: String,
    pub notes: Vec<String>,
}

impl Watcher {
    const PAUSE: Duration = Duration::from_secs(1);

    fn show(&mut self, line: String) {
        if let Some(show) = &self.show {
            self.signals.call(|py| show.call1(py, (line,)).map(drop));
            self.last_shown = Some(Instant::now());
        }
    }
}

impl Observer for Watcher {
    fn note(&mut self, note: &str) {
        self.notes.push(with_keywords(note));
    }

    fn started(&mut self, settings: &Settings) {
        let chosen =
            settings.entries().map(|(name, to)| format!("{}={to}", settings::keyword(name)));
        self.show(chosen.collect::<Vec<_>>().join(", "));
    }

    fn keep_going(&mut self, Status { stage, done, total, .. }: Status) -> bool {
        if self.last_shown.is_some_and(|then| then.elapsed() >= Self::PAUSE) {
            let percent = 100.0 * done as f64 / total.max(1) as f64;
            self.show(format!("{stage} {percent:.0}%{}", self.latest));
        }
        self.signals.keep_going()
    }

    fn epoch_ended(&mut self, number: u64, epoch: &Epoch) {
        let valid = epoch.valid_loss.map(|loss| format!(", validation loss {loss:.4}"));
        self.latest =
            format!(", epoch {number}: loss {:.4}{}", epoch.loss, valid.unwrap_or_default());
    }
}
