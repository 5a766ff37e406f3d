//! HiPPO memories, and a recurrent model's stream.

use std::sync::Mutex;

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use ravine::Settings;
use ravine::nn::hippo;

use crate::detached::detached;
use crate::error::{Error, guarded};
use crate::model::{Answers, Model, answers, scores_and_classes};
use crate::settings;

impl From<hippo::Error> for Error {
    fn from(error: hippo::Error) -> Self {
        Self::value(error)
    }
}

/// A [`hippo::Hippo`]. Its arrays are flat and row-major.
#[pyclass(module = "ravine._core")]
pub struct Hippo(hippo::Hippo);

#[pymethods]
impl Hippo {
    #[new]
    fn new(
        measure: &str,
        order: usize,
        step: &str,
        window: Option<f64>,
        channels: usize,
    ) -> PyResult<Self> {
        guarded(|| {
            let memory = hippo::Hippo::new(measure.parse()?, order)?.with_step(step.parse()?);
            let memory = memory.with_channels(channels)?;
            Ok(Self(if let Some(window) = window { memory.with_window(window)? } else { memory }))
        })
    }

    fn update(
        &mut self,
        py: Python,
        samples: PyReadonlyArray1<f64>,
        times: Option<PyReadonlyArray1<f64>>,
    ) -> PyResult<()> {
        let (samples, times) =
            (samples.as_slice()?, times.as_ref().map(|it| it.as_slice()).transpose()?);
        detached(py, || match times {
            Some(times) => Ok(self.0.update_at(times, samples)?),
            None => Ok(self.0.update(samples)?),
        })
    }

    fn reconstruct<'py>(
        &self,
        py: Python<'py>,
        points: usize,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_vec(py, detached(py, || Ok(self.0.reconstruct(points)?))?))
    }

    fn reconstruct_at<'py>(
        &self,
        py: Python<'py>,
        times: Vec<f64>,
    ) -> PyResult<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_vec(py, detached(py, || Ok(self.0.reconstruct_at(&times)?))?))
    }

    fn state(&self) -> Vec<f64> {
        self.0.state()
    }

    fn restore(&mut self, state: Vec<f64>) -> PyResult<()> {
        guarded(|| Ok(self.0.restore(&state)?))
    }

    #[getter]
    fn coefficients<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_slice(py, self.0.coefficients())
    }

    #[getter]
    fn samples(&self) -> u64 {
        self.0.samples()
    }

    #[getter]
    fn span(&self) -> (f64, f64) {
        self.0.span().into()
    }
}

/// A [`ravine::Stream`]. The lock only makes it `Sync`: PyO3 already lends it to one caller.
#[pyclass(module = "ravine._core")]
pub struct Stream(Mutex<ravine::Stream>);

impl Stream {
    fn inner(&mut self) -> &mut ravine::Stream {
        self.0.get_mut().expect("it is never locked")
    }
}

#[pymethods]
impl Stream {
    #[new]
    fn new(model: &Model) -> PyResult<Self> {
        guarded(|| Ok(Self(model.0.stream()?.into())))
    }

    fn push<'py>(
        &mut self,
        py: Python<'py>,
        values: PyReadonlyArray1<f64>,
    ) -> PyResult<Answers<'py>> {
        let (values, stream) = (values.as_slice()?, self.inner());
        answers(py, detached(py, || Ok(scores_and_classes(stream.push(values)?)))?)
    }

    fn state(&mut self) -> Vec<f64> {
        self.inner().state()
    }

    fn restore(&mut self, state: Vec<f64>) -> PyResult<()> {
        guarded(|| Ok(self.inner().restore(&state)?))
    }

    fn reset(&mut self) {
        self.inner().reset();
    }

    #[getter]
    fn channels(&mut self) -> usize {
        self.inner().channels()
    }
}

/// Whether these settings' model reads its inputs as sequences.
#[pyfunction]
pub fn reads_sequences(#[pyo3(from_py_with = settings::extract)] settings: Settings) -> bool {
    settings.reads_sequences()
}
