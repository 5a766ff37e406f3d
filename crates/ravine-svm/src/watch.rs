//! Reporting progress, and stopping when asked.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::crew::lock;
use crate::{Error, Result};

/// The least time between two reports.
const INTERVAL: Duration = Duration::from_millis(20);

/// How far a fit has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The problems solved: pairs of classes, folds and so on.
    pub solved: usize,
    /// How many there are in all. A search may need fewer.
    pub problems: usize,
    /// The iterations of all problems so far.
    pub iterations: u64,
    /// The latest violation in a running problem, which must fall to the tolerance. It is infinite
    /// until one is known.
    pub violation: f64,
}

/// A monitor's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Go on.
    Continue,
    /// Stop improving, and return a usable model with a true certificate. For a time limit.
    Finish,
    /// Return [`Error::Aborted`] at once. For Ctrl-C.
    Abort,
}

/// Hears of progress at the start of a fit and then at most 50 times a second.
///
/// It is called only on the thread that started the fit. It must not panic, fit or predict.
pub type Monitor<'a> = dyn FnMut(&Progress) -> Flow + Send + 'a;

/// The monitor of a fit that nobody watches.
pub(crate) fn unwatched(_: &Progress) -> Flow {
    Flow::Continue
}

/// What the threads of one fit share with its monitor.
pub(crate) struct Watch<'a> {
    monitor: &'a (dyn Fn(&Progress) -> Flow + Sync),
    reported: Mutex<Option<Instant>>,
    caller: ThreadId,
    problems: usize,
    solved: AtomicUsize,
    iterations: AtomicU64,
    violation: AtomicU64,
    finishing: AtomicBool,
    aborted: AtomicBool,
}

impl<'a> Watch<'a> {
    pub fn new(monitor: &'a (dyn Fn(&Progress) -> Flow + Sync), problems: usize) -> Self {
        Self {
            monitor,
            reported: Mutex::new(None),
            caller: thread::current().id(),
            problems,
            solved: 0.into(),
            iterations: 0.into(),
            violation: f64::INFINITY.to_bits().into(),
            finishing: false.into(),
            aborted: false.into(),
        }
    }

    pub fn advance(&self, iterations: u64, violation: f64) {
        self.iterations.fetch_add(iterations, Relaxed);
        self.violation.store(violation.to_bits(), Relaxed);
    }

    pub fn count_solved(&self, problems: usize) {
        self.solved.fetch_add(problems, Relaxed);
    }

    /// Reports, if that is due, and says whether the fit should wrap up.
    pub fn poll(&self) -> Result<bool> {
        if thread::current().id() == self.caller && !self.aborted.load(Relaxed) {
            let mut last = lock(&self.reported);
            if last.is_none_or(|last| last.elapsed() >= INTERVAL) {
                match (self.monitor)(&Progress {
                    solved: self.solved.load(Relaxed),
                    problems: self.problems,
                    iterations: self.iterations.load(Relaxed),
                    violation: f64::from_bits(self.violation.load(Relaxed)),
                }) {
                    Flow::Continue => {}
                    Flow::Finish => self.finishing.store(true, Relaxed),
                    Flow::Abort => self.aborted.store(true, Relaxed),
                }
                *last = Some(Instant::now());
            }
        }
        if self.aborted.load(Relaxed) {
            Err(Error::Aborted)
        } else {
            Ok(self.finishing.load(Relaxed))
        }
    }
}
