//! Training by `adam` or `sgd`, for as many epochs as a Python object asks for.

use std::cell::Cell;
use std::rc::Rc;

use numpy::PyReadonlyArray1;
use pyo3::intern;
use pyo3::prelude::*;
use ravine::graph::{Params, Tensor};
use ravine::optim::{self, Dataset, Progress, State, Trainer};

use super::network::{Given, Network, copies, fill};
use super::rules::{AtRate, Solver};
use crate::arrays::{Dense, Rows};
use crate::detached::{Signals, detached};
use crate::error::{Error, Result};
use crate::json::{from_python, to_python};

/// The arrays and counts of a solver, from which a later call goes on.
type Saved<'py, Array> = (Vec<Array>, Bound<'py, PyAny>);
type Arrays<'py> = Vec<Bound<'py, PyAny>>;

/// What stays the same in every epoch.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    solver: Solver,
    alpha: f64,
    batch_size: usize,
    /// Whether the schedule gets the weights after each epoch.
    shows_weights: bool,
}

/// Trains on `fields`: inputs, targets and perhaps weights.
///
/// `schedule.first()` and then `schedule.after(loss, weights)` give each epoch's rows and rate, or
/// `None` at the end. Returns the weights, the solver's state, and the exception that ended
/// training, if one did.
#[pyfunction]
pub fn mlp_epochs<'py>(
    py: Python<'py>,
    network: Given,
    fields: Vec<Rows>,
    options: Options,
    saved: Option<Saved<Dense>>,
    schedule: Py<PyAny>,
) -> PyResult<(Arrays<'py>, Saved<'py, Bound<'py, PyAny>>, Option<PyErr>)> {
    let (layout, weights) = network.borrowed()?;
    let fields = fields.iter().map(Rows::borrowed).collect::<PyResult<Vec<_>>>()?;
    let saved = saved.as_ref().map(|(arrays, counts)| {
        let arrays = arrays.iter().map(Dense::borrowed).collect::<PyResult<Vec<_>>>()?;
        PyResult::Ok((arrays, from_python::<Progress>(counts)?))
    });
    let (saved, mut signals) = (saved.transpose()?, Signals::default());

    let (params, state) = detached(py, || {
        let (network, mut params) = Network::new(layout);
        fill(&mut params, &weights)?;
        let mut fitting = Fitting::new(&network, params, options);
        if let Some((arrays, progress)) = saved {
            let mut state = State { progress, ..fitting.trainer.state(&fitting.params)? };
            fill(&mut state.arrays, &arrays)?;
            fitting.trainer.restore(&fitting.params, &state)?;
        }
        fitting.run(&Dataset::new(fields)?, &schedule, &mut signals)?;
        let state = fitting.trainer.state(&fitting.params)?;
        Ok((fitting.params, state))
    })?;
    let saved = (copies(py, &state.arrays)?, to_python(py, state.progress)?);
    Ok((copies(py, &params)?, saved, signals.raised))
}

struct Fitting<'a> {
    trainer: Trainer<'a>,
    params: Params,
    rate: Rc<Cell<f64>>,
    options: Options,
}

impl<'a> Fitting<'a> {
    fn new(network: &'a Network, params: Params, options: Options) -> Self {
        let alpha = options.alpha;
        // The penalty is divided by the size of each batch, like the losses.
        let loss = move |batch: &[Tensor]| {
            let losses = network.losses(batch[0], batch[1]);
            let (total, count) = match batch.get(2).map(|weights| (*weights, weights.sum())) {
                None => (losses.sum(), (losses.dim(0) as f64).into()),
                // A batch of no weight has no gradient.
                Some((weights, sum)) => ((weights * losses).sum(), sum.select(sum, f64::INFINITY)),
            };
            (if alpha > 0.0 { total + alpha * network.penalty() } else { total }) / count
        };
        let rate = Rc::<Cell<f64>>::default();
        let trainer = Trainer::new(loss, AtRate(options.solver, Rc::clone(&rate)));
        Self { trainer, params, rate, options }
    }

    fn run(&mut self, data: &Dataset, schedule: &Py<PyAny>, signals: &mut Signals) -> Result<()> {
        let mut next = signals.call(|py| read(schedule.bind(py).call_method0("first")?));
        while let Some(Some((order, rate))) = next {
            self.rate.set(rate);
            let keep_going = |progress: &Progress| progress.skipped == 0 && signals.keep_going();
            let (rows, size) = (data.select(order)?, self.options.batch_size);
            let epoch = self.trainer.epoch(&mut self.params, &rows, size, keep_going);
            // scikit-learn would have taken the step that was skipped, and ended with NaN.
            if let &Progress { skipped: 1.., steps, .. } = self.trainer.progress() {
                return Err(Error::from(optim::Error::Diverged { step: steps }));
            }
            let Some(epoch) = epoch? else { break };
            next = signals.call(|py| {
                let weights = self.options.shows_weights.then(|| copies(py, &self.params));
                let arguments = (epoch.loss, weights.transpose()?);
                read(schedule.bind(py).call_method1(intern!(py, "after"), arguments)?)
            });
        }
        Ok(())
    }
}

/// An epoch's rows and rate.
fn read(next: Bound<PyAny>) -> PyResult<Option<(Vec<u32>, f64)>> {
    let next: Option<(PyReadonlyArray1<u32>, f64)> = next.extract()?;
    next.map(|(order, rate)| Ok((order.as_slice()?.to_vec(), rate))).transpose()
}
