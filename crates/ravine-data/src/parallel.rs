//! Sharing work between threads, so that no result depends on their number.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use ravine_kernels::{Team, default_threads};

/// Fewer cells than this take less time than starting a thread.
const CELLS_A_THREAD: usize = 1 << 16;

thread_local!(static LIMIT: Cell<Option<usize>> = const { Cell::new(None) });

/// Does some `work`, in which tables are read and encoded on at most so many threads. Elsewhere,
/// and with `None`, they take `OMP_NUM_THREADS` or else every core.
pub fn with_threads<T>(threads: Option<usize>, work: impl FnOnce() -> T) -> T {
    struct Restore(Option<usize>);
    impl Drop for Restore {
        fn drop(&mut self) {
            LIMIT.set(self.0);
        }
    }
    let _outer = Restore(LIMIT.replace(threads));
    work()
}

/// How many threads are allowed, and worth starting for so many cells.
pub(crate) fn threads_for(cells: usize) -> usize {
    match cells / CELLS_A_THREAD {
        0 | 1 => 1,
        most => Team::seats(LIMIT.get().unwrap_or_else(default_threads)).min(most),
    }
}

/// The results of `work` on each item, in order.
pub(crate) fn map<I, R: Send>(
    threads: usize,
    items: impl Iterator<Item = I> + Send,
    work: impl Fn(I) -> R + Sync,
) -> Vec<R> {
    let (items, results) = (Mutex::new(items.enumerate()), Mutex::new(BTreeMap::new()));
    let next = || lock(&items).next();
    on_each(threads, || {
        while let Some((position, item)) = next() {
            let result = work(item);
            lock(&results).insert(position, result);
        }
    });
    std::mem::take(&mut *lock(&results)).into_values().collect()
}

/// Runs a stream of jobs through three stages, and reuses their memory. `fill` prepares a job or
/// says that there is none, `work` runs on many at once, and `finish` takes them in order until it
/// fails.
#[cfg(feature = "read")]
pub(crate) fn pipeline<J: Default + Send, E: Send>(
    threads: usize,
    fill: impl FnMut(&mut J) -> bool + Send,
    work: impl Fn(&mut J) + Sync,
    finish: impl FnMut(&mut J) -> Result<(), E> + Send,
) -> Result<(), E> {
    struct End<J, F, E> {
        finish: F,
        /// The jobs that wait for an earlier one, and how many have been finished.
        waiting: BTreeMap<usize, J>,
        count: usize,
        spare: Vec<J>,
        outcome: Result<(), E>,
    }
    let start = Mutex::new((fill, 0));
    let (waiting, spare) = Default::default();
    let end = Mutex::new(End { finish, waiting, count: 0, spare, outcome: Ok(()) });
    let begin = |job: &mut J| {
        let (fill, count) = &mut *lock(&start);
        *count += 1;
        fill(job).then_some(*count - 1)
    };
    on_each(threads, || {
        let mut job = J::default();
        while let Some(position) = begin(&mut job) {
            work(&mut job);
            let end = &mut *lock(&end);
            end.waiting.insert(position, job);
            while end.outcome.is_ok()
                && let Some(mut job) = end.waiting.remove(&end.count)
            {
                end.outcome = (end.finish)(&mut job);
                end.count += 1;
                end.spare.push(job);
            }
            if end.outcome.is_err() {
                return;
            }
            job = end.spare.pop().unwrap_or_default();
        }
    });
    end.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}

/// Runs `work` here and on more threads. If the system refuses one, the rest do its share.
fn on_each(threads: usize, work: impl Fn() + Sync) {
    thread::scope(|scope| {
        for _ in 1..threads {
            _ = thread::Builder::new().name("ravine-data".into()).spawn_scoped(scope, &work);
        }
        work();
    });
}

/// The scope passes on a panic, so the other threads need only run to their end.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
