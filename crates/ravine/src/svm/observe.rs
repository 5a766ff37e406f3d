//! A solver's progress, told to a run's observer.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc;
use std::time::Instant;
use std::{panic, thread};

use super::{Flow, Monitor, Progress};
use crate::watch::Watch;
use crate::{Status, Stop};

/// The steps that one problem counts as.
const STEPS: u64 = 100;

/// A stage of a run.
pub(super) struct Stage {
    pub name: &'static str,
    pub tolerance: f64,
    /// When it must wrap up, if that is before the run must.
    pub deadline: Option<Instant>,
}

impl Stage {
    /// Does `work`, and says why the run must end if it must. An observer may not leave its thread,
    /// so the work gets another.
    pub fn run<R: Send>(
        &self,
        watch: &mut Watch,
        work: impl FnOnce(&mut Monitor) -> R + Send,
    ) -> (R, Option<Stop>) {
        let mut stop = watch.stop(Status { stage: self.name, done: 0, total: STEPS });
        let (must_end, (sender, reports)) = (&AtomicBool::new(stop.is_some()), mpsc::channel());
        let mut monitor = move |progress: &Progress| {
            sender.send(*progress).ok();
            let is_late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
            if is_late || must_end.load(Relaxed) { Flow::Finish } else { Flow::Continue }
        };
        let result = thread::scope(|scope| {
            let worker = scope.spawn(move || work(&mut monitor));
            let mut done = 0;
            for progress in reports {
                done = self.steps(&progress).max(done);
                let total = progress.problems as u64 * STEPS;
                stop = stop.or_else(|| {
                    watch.stop(Status { stage: self.name, done: done.min(total), total })
                });
                must_end.store(stop.is_some(), Relaxed);
            }
            worker.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
        });
        (result, stop)
    }

    /// A violation starts near 2, and takes about as long for each factor of ten.
    fn steps(&self, progress: &Progress) -> u64 {
        let share = (2.0 / progress.violation).ln() / (2.0 / self.tolerance).ln();
        progress.solved as u64 * STEPS + (share.clamp(0.0, 0.99) * STEPS as f64) as u64
    }
}
