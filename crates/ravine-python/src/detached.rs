//! Working without the GIL, while still answering Ctrl-C.

use std::time::{Duration, Instant};

use pyo3::prelude::*;

use crate::error::{Result, guarded};

/// Does `work` while other Python threads run. Every call into Ravine's crates goes through this
/// or [`guarded`].
pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> PyResult<T> {
    py.detach(|| guarded(work))
}

/// Like [`detached`], for work that asks now and then whether to go on. If a signal handler or a
/// callback raised an exception meanwhile, that is the result.
pub fn interruptible<T: Send>(
    py: Python,
    work: impl FnOnce(&mut Signals) -> Result<T> + Send,
) -> PyResult<T> {
    let mut signals = Signals::default();
    let result = detached(py, || work(&mut signals));
    signals.raised.map_or(result, Err)
}

/// Runs Python's signal handlers from work that does not hold the GIL.
pub struct Signals {
    last_check: Instant,
    /// The exception that ends the work, such as `KeyboardInterrupt`.
    pub raised: Option<PyErr>,
}

impl Default for Signals {
    fn default() -> Self {
        Self { last_check: Instant::now(), raised: None }
    }
}

impl Signals {
    /// Taking the GIL from a busy thread costs 5 ms, so it must be rare.
    const INTERVAL: Duration = Duration::from_millis(200);

    /// Whether the work should go on. It is cheap enough to ask before every step.
    pub fn keep_going(&mut self) -> bool {
        if self.last_check.elapsed() >= Self::INTERVAL {
            self.call(|py| py.check_signals());
            self.last_check = Instant::now();
        }
        self.raised.is_none()
    }

    /// Calls into Python, unless the work is already ending. An exception ends the work.
    pub fn call<T>(&mut self, callback: impl FnOnce(Python) -> PyResult<T>) -> Option<T> {
        if self.raised.is_some() {
            return None;
        }
        Python::attach(callback).map_err(|error| self.raised = Some(error)).ok()
    }
}
