//! Predicting from the weights that an estimator has now, which its user may have edited.

use std::cell::RefCell;

use pyo3::prelude::*;
use ravine::graph::{Data, Params, Values, default_threads, with_values};
use ravine::optim::{Dataset, Field, Runners};

use super::network::{Given, Layout, Network, fill};
use crate::arrays::{Rows, to_numpy};
use crate::detached::interruptible;

/// The most rows that are predicted at once: enough to share among threads, and still in cache.
const CHUNK: usize = 256;

/// A network's compiled predictions, and room for its weights.
struct Compiled {
    network: Network,
    params: Params,
    runners: Runners,
}

thread_local! {
    /// The layouts that this thread used last, the latest at the end. Estimators then hold nothing
    /// that cannot be pickled, and threads share no lock.
    static RECENT: RefCell<Vec<Compiled>> = const { RefCell::new(Vec::new()) };
}

impl Compiled {
    const KEPT: usize = 8;

    fn take(layout: Layout) -> Self {
        let is_same = |recent: &mut Self| recent.network.layout == layout;
        RECENT.with_borrow_mut(|recent| recent.extract_if(.., is_same).next()).unwrap_or_else(
            || {
                let runners = Runners::new(layout.dtype, default_threads());
                let (network, params) = Network::new(layout);
                Self { network, params, runners }
            },
        )
    }

    fn put_back(self) {
        RECENT.with_borrow_mut(|recent| {
            recent.drain(..recent.len().saturating_sub(Self::KEPT - 1));
            recent.push(self);
        });
    }
}

/// The output activations for each row, or `None` if a dense input is not finite.
#[pyfunction]
pub fn mlp_predict<'py>(
    py: Python<'py>,
    network: Given,
    x: Rows,
) -> PyResult<Option<Bound<'py, PyAny>>> {
    let ((layout, weights), x) = (network.borrowed()?, x.borrowed()?);
    let rows = x.rows();
    let outputs = interruptible(py, |signals| {
        if !is_finite(&x) {
            return Ok(None);
        }
        let mut compiled = Compiled::take(layout);
        let Compiled { network, params, runners } = &mut compiled;
        fill(params, &weights)?;
        let (data, mut done) = (Dataset::new([x])?, 0);
        let mut outputs = Values::zeros(params.dtype(), rows * network.outputs());
        for batch in data.all().chunks(CHUNK).take_while(|_| signals.keep_going()) {
            let runner = runners.load(batch, |batch| vec![network.predictions(batch[0])])?;
            runner.run(&[params], &mut [])?;
            let output = runner.output(0);
            with_values!(&mut outputs, |all| {
                let places = all[done..].iter_mut().zip(output.iter());
                places.for_each(|(to, from)| *to = ravine::graph::Real::from_f64(from));
            });
            done += output.len();
        }
        compiled.put_back();
        Ok(Some(outputs))
    })?;
    outputs.map(|all| to_numpy(py, &all, &[rows, all.len() / rows.max(1)])).transpose()
}

fn is_finite(x: &Field) -> bool {
    let Field::Dense(array) = x else { return true };
    // Without an early exit, these loops are vectorised.
    match array.data() {
        Data::F32(values) => values.iter().fold(true, |all, x| all & x.is_finite()),
        Data::F64(values) => values.iter().fold(true, |all, x| all & x.is_finite()),
        Data::Indices(_) | Data::Bytes(..) => true,
    }
}
