//! The SVM solvers on borrowed arrays. scikit-learn's conventions are in `python/ravine/sklearn`.

mod kernel;
mod linear;

use std::time::{Duration, Instant};

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use ravine::graph::Data as Elements;
use ravine::optim::Field;
use ravine::svm::{Data, Flow, Matrix, Monitor, Progress, Values};

use crate::arrays::Rows;
use crate::detached::interruptible;
use crate::error::{Error, Result};
pub use kernel::{KernelModel, svm_fit, svm_scale_gamma};
pub use linear::linear_svm_fit;

impl From<ravine::svm::Error> for Error {
    fn from(error: ravine::svm::Error) -> Self {
        Self::value(error)
    }
}

/// Inputs, targets and perhaps weights, and perhaps a function that shows a line of progress.
#[derive(FromPyObject)]
pub struct Job<'py>(
    Rows<'py>,
    PyReadonlyArray1<'py, f64>,
    Option<PyReadonlyArray1<'py, f64>>,
    Option<Py<PyAny>>,
);

impl Job<'_> {
    const PAUSE: Duration = Duration::from_secs(1);

    /// Fits without the GIL, under a monitor that answers Ctrl-C.
    fn run<T: Send>(
        &self,
        py: Python,
        fit: impl FnOnce(Data, &mut Monitor) -> ravine::svm::Result<T> + Send,
    ) -> PyResult<T> {
        let Self(x, y, weights, show) = self;
        let (x, y) = (x.borrowed()?, y.as_slice()?);
        let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
        interruptible(py, |signals| {
            let mut last_shown = Instant::now();
            let mut monitor =
                |&Progress { solved, problems, iterations, violation, .. }: &Progress| {
                    if let Some(show) =
                        show.as_ref().filter(|_| last_shown.elapsed() >= Self::PAUSE)
                    {
                        let line = format!(
                            "{solved} of {problems} solved, {iterations} iterations, \
                         violation {violation:.3e}"
                        );
                        signals.call(|py| show.call1(py, (line,)).map(drop));
                        last_shown = Instant::now();
                    }
                    if signals.keep_going() { Flow::Continue } else { Flow::Abort }
                };
            Ok(fit(Data { x: &matrix(&x)?, y, weights }, &mut monitor)?)
        })
    }
}

fn matrix<'a>(field: &'a Field) -> Result<Matrix<'a>> {
    let values = |elements: &'a Elements| match elements {
        Elements::F32(values) => Ok(Values::from(&values[..])),
        Elements::F64(values) => Ok(Values::from(&values[..])),
        _ => Err(Error::value("an SVM's inputs must be floats")),
    };
    Ok(match field {
        Field::Dense(array) => {
            Matrix::dense(values(array.data())?, array.shape()[1..].iter().product())?
        }
        Field::Sparse(rows) => {
            let (starts, columns, array) = rows.parts();
            Matrix::sparse(starts, columns, values(array.data())?, rows.width())?
        }
        _ => return Err(Error::value("an SVM's inputs must be a matrix")),
    })
}
