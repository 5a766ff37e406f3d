//! Diagnoses of fitted models and of runs that are written in Python, and their reports.

use std::cell::RefCell;

use numpy::{PyArrayMethods, PyReadonlyArray1};
use pyo3::prelude::*;
use ravine::diagnose::inquiry::{
    self, Depth, Landscape, Moment, Network, Outcome, Record, Remedy, Replayable,
};
use ravine::diagnose::report::Report;
use ravine::diagnose::{Diagnosis, Layer, Step};
use ravine::{Fix, Settings, Training, optim};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::callbacks::Subject;
use crate::detached::detached;
use crate::json::{from_python, to_python};
use crate::model::Model;
use crate::settings;
use crate::source::Examples;
use crate::training::Watcher;

/// What a model's own record says.
#[pyfunction]
pub fn outline<'py>(py: Python<'py>, model: &Model) -> PyResult<Bound<'py, PyAny>> {
    to_python(py, model.0.outline())
}

/// Runs every probe on a fitted model. It gives the diagnosis, the scores and any notes.
#[pyfunction]
pub fn diagnose<'py>(
    py: Python<'py>,
    model: &Model,
    #[pyo3(from_py_with = settings::extract)] limits: Settings,
    examples: Examples,
) -> PyResult<Bound<'py, PyAny>> {
    let (training, mut watcher) = (Training::new(&examples.0, &limits), Watcher::default());
    let found = detached(py, || {
        Ok((training.scores(&model.0)?, training.diagnose(&model.0, &mut watcher)?))
    });
    let (([train, valid], diagnosis), notes) =
        (watcher.signals.raised.map_or(found, Err)?, watcher.notes);
    to_python(py, (diagnosis, json!({"train": train, "valid": valid}), notes))
}

/// The page about a run. `spell` writes a fix as the user would type it.
#[pyfunction]
pub fn report(
    diagnosis: &Bound<PyAny>,
    heading: (String, String),
    scores: Vec<Vec<String>>,
    commands: (String, Option<String>),
    spell: &Bound<PyAny>,
) -> PyResult<String> {
    let failure = RefCell::new(Ok(()));
    let spell = |fix: &Fix| {
        let text = to_python(spell.py(), fix).and_then(|fix| spell.call1((fix,))?.extract());
        text.map_err(|error| failure.replace(Err(error))).unwrap_or_default()
    };
    let report = Report {
        title: &heading.0,
        summary: &heading.1,
        diagnosis: &from_python::<Diagnosis>(diagnosis)?,
        scores: &scores,
        command: &commands.0,
        probe_command: commands.1.as_deref(),
        spell: &spell,
    };
    let html = report.html();
    failure.into_inner().map(|()| html)
}

/// Runs every probe on a run that has the methods `spell`, `replay`, `layers` and `retrace`.
#[pyfunction]
pub fn diagnose_written<'py>(
    run: &Bound<'py, PyAny>,
    record: &Bound<PyAny>,
    objective: Subject,
    x: PyReadonlyArray1<f64>,
    divisors: Option<PyReadonlyArray1<f64>>,
) -> PyResult<Bound<'py, PyAny>> {
    let record: Record = from_python(record)?;
    let (x, divisors) = (x.to_vec()?, divisors.map(|it| it.to_vec()).transpose()?);
    let mut written = Written { run, objective, x, divisors, ending: RefCell::new(None) };
    let diagnosis =
        crate::error::guarded(|| Ok(inquiry::examine(&mut written, &record, Depth::Full)))?;
    written.ending.take().map_or_else(|| to_python(run.py(), diagnosis), Err)
}

struct Written<'a, 'py> {
    run: &'a Bound<'py, PyAny>,
    objective: Subject,
    x: Vec<f64>,
    divisors: Option<Vec<f64>>,
    /// An exception such as `KeyboardInterrupt`. Any ordinary one fails only its own check.
    ending: RefCell<Option<PyErr>>,
}

impl Written<'_, '_> {
    fn call<T: DeserializeOwned>(
        &self,
        method: &str,
        argument: impl Serialize,
    ) -> optim::Result<T> {
        let py = self.run.py();
        if self.ending.borrow().is_some() {
            return Err(optim::Error::Interrupted);
        }
        let call = |argument| from_python(&self.run.call_method1(method, (argument,))?);
        to_python(py, argument).and_then(call).map_err(|raised| self.failure(raised))
    }

    fn failure(&self, raised: PyErr) -> optim::Error {
        if raised.is_instance_of::<pyo3::exceptions::PyException>(self.run.py()) {
            return optim::Error::Callback(std::sync::Arc::new(raised));
        }
        self.ending.replace(Some(raised));
        optim::Error::Interrupted
    }
}

impl Replayable for Written<'_, '_> {
    fn spell(&self, remedies: &[Remedy]) -> Option<Fix> {
        self.call("spell", remedies).ok()?
    }

    fn replay(&mut self, remedies: &[Remedy]) -> optim::Result<Outcome> {
        self.call("replay", remedies)
    }
}

impl Network for Written<'_, '_> {
    fn layers(&mut self, moment: Moment) -> optim::Result<Vec<Layer>> {
        self.call("layers", moment)
    }

    fn retrace(&mut self, remedies: &[Remedy]) -> optim::Result<Vec<Step>> {
        self.call("retrace", remedies)
    }

    /// The user asks about the weights that they have, whatever a replay made of them.
    fn landscape(&mut self, _: Moment) -> optim::Result<Landscape<'_>> {
        let objective = self.objective.objective(0).map_err(|error| self.failure(error.into()))?;
        let (x, divisors) = (self.x.clone(), self.divisors.clone());
        Ok(Landscape { objective, x, divisors, keep_going: Box::new(|| true) })
    }
}
