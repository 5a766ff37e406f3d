//! Following a run, and stopping it.

use std::time::{Duration, Instant};

use crate::data::Encoder;
use crate::ranks::{self, Ranks};
use crate::{Epoch, Model, Result, Settings, Stop, optim};

/// Follows a run. Every method has a default that does nothing, and `()` is such an observer.
pub trait Observer {
    /// Something that the user should know, such as a column that was left out.
    fn note(&mut self, _note: &str) {}

    /// The inputs will be encoded so, to predict these columns.
    fn encoded(&mut self, _encoder: &Encoder, _targets: &[String]) {}

    /// Training starts, with every setting chosen.
    fn started(&mut self, _settings: &Settings) {}

    /// Asked before every step. If it says no, the run ends as [`Stop::Interrupted`].
    fn keep_going(&mut self, _status: Status) -> bool {
        true
    }

    /// The epoch of this number, counted from 1, has ended.
    fn epoch_ended(&mut self, _number: u64, _epoch: &Epoch) {}

    /// How often it wants a [`checkpoint`](Self::checkpoint), if at all.
    fn checkpoint_interval(&self) -> Option<Duration> {
        None
    }

    /// The model so far, which predicts and can be resumed.
    fn checkpoint(&mut self, _model: &Model) {}
}

impl Observer for () {}

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Status {
    /// What it is doing, such as `training`.
    pub stage: &'static str,
    /// The steps taken in this stage.
    pub done: u64,
    /// The most that it will take.
    pub total: u64,
}

/// Asked between the parts of a long prediction.
pub(crate) type KeepGoing<'a> = &'a mut dyn FnMut() -> bool;

/// Fails if the answer is no.
pub(crate) fn ask(keep_going: KeepGoing) -> Result<()> {
    if keep_going() { Ok(()) } else { Err(optim::Error::Interrupted.into()) }
}

/// Why a loop was asked to pause.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Pause {
    Checkpoint,
    Stop(Stop),
}

/// An observer, and the clocks of a run.
pub(crate) struct Watch<'a> {
    pub observer: &'a mut dyn Observer,
    /// The processes that take each step together. What pauses one pauses them all.
    pub ranks: &'a dyn Ranks,
    deadline: Option<Instant>,
    next_checkpoint: Option<Instant>,
}

impl<'a> Watch<'a> {
    pub fn new(observer: &'a mut dyn Observer, max_time: Option<f64>) -> Self {
        let limit = max_time.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Self {
            deadline: after(limit),
            next_checkpoint: after(observer.checkpoint_interval()),
            observer,
            ranks: &(),
        }
    }

    /// Why the run must end now, if it must.
    pub fn stop(&mut self, status: Status) -> Option<Stop> {
        match self.pause(status)? {
            Pause::Stop(stop) => Some(stop),
            Pause::Checkpoint => None,
        }
    }

    pub fn pause(&mut self, status: Status) -> Option<Pause> {
        let is_interrupted = !self.observer.keep_going(status);
        let own = [is_interrupted, has_passed(self.deadline), has_passed(self.next_checkpoint)];
        match ranks::any(self.ranks, own) {
            [true, _, _] => Some(Pause::Stop(Stop::Interrupted)),
            [_, true, _] => Some(Pause::Stop(Stop::MaxTime)),
            [_, _, is_due] => is_due.then_some(Pause::Checkpoint),
        }
    }

    pub fn checkpoint(&mut self, model: &Model) {
        self.observer.checkpoint(model);
        self.next_checkpoint = after(self.observer.checkpoint_interval());
    }
}

fn after(wait: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(wait?)
}

fn has_passed(moment: Option<Instant>) -> bool {
    moment.is_some_and(|moment| Instant::now() >= moment)
}
