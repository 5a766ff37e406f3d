//! Minimising a [`Program`], and following its gradient flow.

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use ravine::Settings;
use ravine::optim::curvature::classify;
use ravine::optim::{Descent, Flow, Function, Path, Schedule};

use crate::detached::interruptible;
use crate::error::{Error, Result};
use crate::program::Program;
use crate::settings;

/// A point is critical if no element of its gradient is larger than this.
pub const CRITICAL: f64 = 1e-5;

/// Takes `steps` steps of the settings' rule, or at most that many of their solver.
#[pyfunction]
pub fn minimize<'py>(
    py: Python<'py>,
    program: &Program,
    start: PyReadonlyArray1<f64>,
    #[pyo3(from_py_with = settings::extract)] settings: Settings,
    steps: u64,
) -> PyResult<Bound<'py, PyDict>> {
    let start = start.as_slice()?;
    let end = interruptible(py, |signals| {
        let mut function = program.function()?;
        if let Some(solver) = crate::solvers::named(&settings, steps)? {
            let path = solver.path(&mut function, start, || signals.keep_going())?;
            return End::of(path, &mut function);
        }
        let schedule = match settings.schedule.as_deref() {
            None => Schedule::constant(),
            Some(schedule) if schedule.plateau().is_none() => schedule.over(steps),
            Some(_) => return Err(Error::value("schedule: plateau needs epochs of data")),
        };
        let descent = Descent { rule: settings.rule(), schedule, steps };
        let path = descent.run(|x| program.apply(x), start, || signals.keep_going())?;
        End::of(path, &mut function)
    })?;
    end.into_dict(py)
}

/// Follows the gradient flow for a length of `time`.
#[pyfunction]
pub fn gradient_flow<'py>(
    py: Python<'py>,
    program: &Program,
    start: PyReadonlyArray1<f64>,
    time: f64,
    tolerance: f64,
) -> PyResult<Bound<'py, PyDict>> {
    let start = start.as_slice()?;
    let (end, times) = interruptible(py, |signals| {
        let mut function = program.function()?;
        let flow = Flow { tolerance, ..Flow::new(time) };
        let (path, times) = flow.run(&mut function, start, || signals.keep_going())?;
        Ok((End::of(path, &mut function)?, times))
    })?;
    let fields = end.into_dict(py)?;
    fields.set_item("times", PyArray1::from_vec(py, times))?;
    Ok(fields)
}

/// A path, and the kind of point at which it ends.
struct End {
    path: Path,
    kind: String,
}

impl End {
    fn of(path: Path, function: &mut Function) -> Result<Self> {
        Ok(Self { kind: classify(function, &path.x, CRITICAL)?.kind.to_string(), path })
    }

    /// The fields of Python's `Result`, with flat arrays.
    fn into_dict(self, py: Python) -> PyResult<Bound<PyDict>> {
        let Path { x, value, points, values, stop, .. } = self.path;
        let fields = PyDict::new(py);
        fields.set_item("x", PyArray1::from_vec(py, x))?;
        fields.set_item("fun", value)?;
        fields.set_item("path", PyArray1::from_vec(py, points.concat()))?;
        fields.set_item("values", PyArray1::from_vec(py, values))?;
        fields.set_item("stop", stop.to_string())?;
        fields.set_item("kind", self.kind)?;
        Ok(fields)
    }
}
