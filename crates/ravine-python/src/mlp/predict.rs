//! Predicting from the weights that an estimator has now, which its user may have edited.

use std::cell::RefCell;

use pyo3::prelude::*;
use ravine::graph::{Array, Data, Element, Params, Real, Values, default_threads, with_values};
use ravine::optim::{Dataset, Field, Runners};
use ravine_kernels::Multiplier;

use super::network::{Given, Layout, Network, fill};
use crate::arrays::{Rows, to_numpy};
use crate::detached::{Signals, interruptible};
use crate::error::Result;

/// The most rows that are predicted at once: enough to share among threads, and still in cache.
const CHUNK: usize = 256;
/// Up to this many rows, copying the weights into a plan would take longer than using them.
const FEW: usize = 8;

/// A network's compiled predictions, and room for its weights.
struct Compiled {
    network: Network,
    params: Params,
    whole: Runners,
    /// Each layer's activation alone.
    activations: Vec<Runners>,
}

thread_local! {
    /// The layouts that this thread used last, the latest at the end. Estimators then hold nothing
    /// that cannot be pickled, and threads share no lock.
    static RECENT: RefCell<Vec<Compiled>> = const { RefCell::new(Vec::new()) };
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
        let outputs = compiled.predict(x, &weights, signals)?;
        compiled.put_back();
        Ok(Some(outputs))
    })?;
    outputs.map(|all| to_numpy(py, &all, &[rows, all.len() / rows.max(1)])).transpose()
}

impl Compiled {
    const KEPT: usize = 8;

    fn take(layout: Layout) -> Self {
        let is_same = |recent: &mut Self| recent.network.layout == layout;
        RECENT.with_borrow_mut(|recent| recent.extract_if(.., is_same).next()).unwrap_or_else(
            || {
                let whole = Runners::new(layout.dtype, default_threads());
                let activations = layout.widths[1..].iter().map(|_| Runners::new(layout.dtype, 1));
                let activations = activations.collect();
                let (network, params) = Network::new(layout);
                Self { network, params, whole, activations }
            },
        )
    }

    fn put_back(self) {
        RECENT.with_borrow_mut(|recent| {
            recent.drain(..recent.len().saturating_sub(Self::KEPT - 1));
            recent.push(self);
        });
    }

    fn predict(&mut self, x: Field, weights: &[Array], signals: &mut Signals) -> Result<Values> {
        if let Field::Dense(x) = &x
            && (1..=FEW).contains(&x.rows())
            && x.shape()[1..] == self.network.layout.widths[..1]
        {
            let arrays = || [x].into_iter().chain(weights).map(Array::data);
            if let Some(arrays) = arrays().map(singles).collect() {
                return self.by_layer(x.rows(), arrays);
            } else if let Some(arrays) = arrays().map(doubles).collect() {
                return self.by_layer(x.rows(), arrays);
            }
        }
        let Self { network, params, whole, .. } = self;
        fill(params, weights)?;
        let mut outputs = Values::zeros(params.dtype(), x.rows() * network.outputs());
        let (data, mut done) = (Dataset::new([x])?, 0);
        for batch in data.all().chunks(CHUNK).take_while(|_| signals.keep_going()) {
            let runner = whole.load(batch, |batch| vec![network.predictions(batch[0])])?;
            runner.run(&[params], &mut [])?;
            with_values!(&mut outputs, |all| copy(runner.output(0), &mut all[done..]));
            done += runner.output(0).len();
        }
        Ok(outputs)
    }

    /// Multiplies by the weights where they lie. `arrays` are the inputs and then the weights.
    fn by_layer<T: Real + Element>(&mut self, rows: usize, arrays: Vec<&[T]>) -> Result<Values> {
        let (mut x, mut multiplier) = (arrays[0].to_vec(), Multiplier::default());
        for (layer, runners) in self.activations.iter_mut().enumerate() {
            let (weights, biases) = (arrays[2 * layer + 1], arrays[2 * layer + 2]);
            let mut sums = vec![T::ZERO; rows * biases.len()];
            multiplier.multiply(&x, weights, &mut sums, [rows, x.len() / rows, biases.len()]);
            sums.iter_mut().zip(biases.iter().cycle()).for_each(|(sum, &bias)| *sum += bias);
            let data = Dataset::new([Array::new([rows, biases.len()], &sums[..])?])?;
            x.resize(sums.len(), T::ZERO);
            for batch in data.all().batches(rows) {
                let runner = runners.load(batch, |it| vec![self.network.activate(layer, it[0])])?;
                runner.run(&[], &mut [])?;
                copy(runner.output(0), &mut x);
            }
        }
        let mut outputs = Values::zeros(T::DTYPE, x.len());
        outputs.assign(x.into_iter().map(T::to_f64));
        Ok(outputs)
    }
}

fn singles<'a>(data: &'a Data) -> Option<&'a [f32]> {
    if let Data::F32(values) = data { Some(values) } else { None }
}

fn doubles<'a>(data: &'a Data) -> Option<&'a [f64]> {
    if let Data::F64(values) = data { Some(values) } else { None }
}

fn copy<T: Real>(from: &Values, to: &mut [T]) {
    to.iter_mut().zip(from.iter()).for_each(|(to, from)| *to = T::from_f64(from));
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
