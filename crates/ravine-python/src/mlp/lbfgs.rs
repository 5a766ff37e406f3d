//! Training by `lbfgs`.

use pyo3::prelude::*;
use ravine::graph::Tensor;
use ravine::optim::solvers::{Solution, Solver};
use ravine::optim::{Dataset, NetworkLoss, flatten, unflatten};

use super::network::{Given, Network, copies, fill};
use crate::arrays::Rows;
use crate::detached::interruptible;

/// SciPy's `ftol`, which scikit-learn leaves as it is.
const VALUE_TOLERANCE: f64 = 1e7 * f64::EPSILON;

/// When to stop, and the factor of half the squared weights in the mean loss.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    decay: f64,
    max_iter: u64,
    max_fun: u64,
    tol: f64,
}

/// Trains on `fields`: inputs, targets and perhaps weights, whose mean must be 1.
///
/// Returns the weights, their loss, the number of iterations and why they ended.
#[pyfunction]
pub fn mlp_lbfgs<'py>(
    py: Python<'py>,
    network: Given,
    fields: Vec<Rows>,
    options: Options,
) -> PyResult<(Vec<Bound<'py, PyAny>>, f64, u64, String)> {
    let (layout, weights) = network.borrowed()?;
    let fields = fields.iter().map(Rows::borrowed).collect::<PyResult<Vec<_>>>()?;
    let (params, Solution { point, iterations, stop, .. }) = interruptible(py, |signals| {
        let (network, mut params) = Network::new(layout);
        fill(&mut params, &weights)?;
        let loss = |batch: &[Tensor]| {
            let losses = network.losses(batch[0], batch[1]);
            batch.get(2).map_or(losses, |&weights| weights * losses).mean()
        };
        let mut loss =
            NetworkLoss::new(&params, Dataset::new(fields)?, loss).with_decay(options.decay);
        let solver = Solver {
            iterations: options.max_iter,
            evaluations: options.max_fun,
            gradient_tolerance: options.tol,
            value_tolerance: VALUE_TOLERANCE,
            ..Solver::lbfgs()
        };
        let mut search = solver.start(&mut loss, &flatten(&params))?;
        while search.step(&mut loss, || signals.keep_going())?.is_none() {}
        let solution = search.finish();
        unflatten(&mut params, &solution.point.x)?;
        Ok((params, solution))
    })?;
    Ok((copies(py, &params)?, point.value, iterations, stop.to_string()))
}
