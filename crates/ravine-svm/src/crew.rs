//! Handing out work to the thread team, or doing it alone.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use ravine_kernels::{FlushSubnormals, Team, default_threads};

use crate::watch::{Watch, unwatched};
use crate::{Monitor, Progress, Result};

/// Work below this many multiply-adds ends before a helper would have joined in.
const WORTH_SHARING: usize = 1 << 21;

/// The threads that work on one problem. No result depends on how many they are.
pub(crate) struct Crew<'a> {
    team: Option<&'a mut Team>,
    pub watch: &'a Watch<'a>,
    pub seats: usize,
    /// How many crews are at work, each with an equal share of the cache.
    pub rivals: usize,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Crew<'_> {
    /// Lends a crew of this many threads, or of the default number for 0.
    pub fn with<R>(threads: usize, work: impl FnOnce(&mut Crew) -> R) -> R {
        Self::watched(threads, &mut unwatched, 0, work)
    }

    /// Lends a crew that tells `monitor` how far it is with its `problems`.
    pub fn watched<R>(
        threads: usize,
        monitor: &mut Monitor,
        problems: usize,
        work: impl FnOnce(&mut Crew) -> R,
    ) -> R {
        let threads = if threads == 0 { default_threads() } else { threads };
        let monitor = Mutex::new(monitor);
        let report = |progress: &Progress| lock(&monitor)(progress);
        let (watch, seats) = (&Watch::new(&report, problems), Team::seats(threads));
        let _flush = FlushSubnormals::begin();
        Team::with(threads, |team| work(&mut Crew { team: Some(team), watch, seats, rivals: 1 }))
    }

    /// Calls `work(item, seat)` on each item. `cost` is that of all, in multiply-adds.
    pub fn each<I: Send>(
        &mut self,
        cost: usize,
        items: impl Iterator<Item = I>,
        work: impl Fn(I, usize) + Sync,
    ) {
        match &mut self.team {
            Some(team) if self.seats > 1 && cost >= WORTH_SHARING => {
                let items: Vec<_> = items.map(|item| Mutex::new(Some(item))).collect();
                team.run(items.len(), &|task, seat| {
                    lock(&items[task]).take().into_iter().for_each(|item| work(item, seat));
                });
            }
            _ => items.for_each(|item| work(item, 0)),
        }
    }

    /// Solves `count` problems: `abreast`, one to a thread, or else in turn with the whole crew.
    pub fn solve_all<R: Send>(
        &mut self,
        count: usize,
        abreast: bool,
        solve: impl Fn(usize, &mut Crew) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let watch = self.watch;
        let solve = |index, crew: &mut Crew| watch.poll().and_then(|_| solve(index, crew));
        let rivals = self.seats.min(count);
        let Some(team) = self.team.as_mut().filter(|_| abreast && rivals > 1) else {
            return (0..count).map(|index| solve(index, self)).collect();
        };
        watch.poll()?;
        let results: Vec<_> = (0..count).map(|_| Mutex::new(None)).collect();
        let (next, running) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let caller = thread::current();
        team.run(rivals, &|_, seat| {
            running.fetch_add(1, SeqCst);
            let mut alone = Crew { team: None, watch, seats: 1, rivals };
            while let Some(index) = Some(next.fetch_add(1, SeqCst)).filter(|&index| index < count) {
                let result = solve(index, &mut alone);
                if result.is_err() {
                    next.fetch_max(count, SeqCst);
                }
                *lock(&results[index]) = Some(result);
            }
            if running.fetch_sub(1, SeqCst) == 1 && seat != 0 {
                caller.unpark();
            }
            // Only the caller's seat may speak to the monitor, so it stays until the others end.
            while seat == 0 && running.load(SeqCst) > 0 && watch.poll().is_ok() {
                thread::park_timeout(Duration::from_millis(5));
            }
        });
        watch.poll()?;
        results.iter().filter_map(|result| lock(result).take()).collect()
    }
}
