//! A team of threads that starts a round of tasks in well under a microsecond.
//!
//! General pools put idle workers to sleep, and waking one takes longer than a small layer. Here
//! helpers spin for a moment first. Each seat has a queue, so that the same thread meets the same
//! data in every step; a thread with nothing left takes from the others' queues. A round therefore
//! ends when its tasks do, and never waits for a helper that the system has not scheduled.

use std::cell::{RefCell, UnsafeCell};
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};
use std::{hint, process, thread};

use crate::FlushSubnormals;

/// How long a waiting thread keeps its core.
const PATIENCE: Duration = Duration::from_micros(300);

/// The cores that this process may use, which honours affinity masks and container limits.
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// How many threads to use when the user has not said: `OMP_NUM_THREADS`, or else every core.
pub fn default_threads() -> usize {
    let asked = std::env::var("OMP_NUM_THREADS").ok();
    let outermost = asked.and_then(|list| list.split(',').next()?.trim().parse().ok());
    outermost.filter(|&threads| threads > 0).unwrap_or(*CORES)
}

/// Runs a task, given its number and the seat of the thread that took it.
type Job<'a> = dyn Fn(usize, usize) + Sync + 'a;

/// The calling thread and its helpers.
pub struct Team {
    shared: Arc<Shared>,
    helpers: Vec<thread::Thread>,
    /// A child of `fork` inherits this value but none of the threads.
    process: u32,
}

struct Shared {
    seats: Box<[Seat]>,
    round: Round,
    dismissed: AtomicBool,
}

#[repr(align(128))]
struct Round {
    /// Written only between rounds, and read only by a thread that holds a task.
    job: UnsafeCell<*const Job<'static>>,
    unfinished: AtomicUsize,
}

// SAFETY: the job is `Sync`, and the queues order every read of its address after the write.
unsafe impl Sync for Round {}
// SAFETY: as above.
unsafe impl Send for Round {}

#[derive(Default)]
#[repr(align(128))]
struct Seat {
    /// The tasks not yet taken: the first in the low half, the end in the high half.
    queue: AtomicU64,
    asleep: AtomicBool,
}

impl Team {
    /// How many seats a team has when `threads` are asked for: more than the cores would only wait.
    pub fn seats(threads: usize) -> usize {
        threads.clamp(1, *CORES)
    }

    /// Lends this thread's team, of [`Team::seats`] seats. Its helpers live as long as this thread.
    ///
    /// # Panics
    /// If called from within `work`.
    pub fn with<R>(threads: usize, work: impl FnOnce(&mut Team) -> R) -> R {
        thread_local!(static TEAM: RefCell<Option<Team>> = const { RefCell::new(None) });
        let seats = Self::seats(threads);
        TEAM.with_borrow_mut(|team| {
            team.take_if(|team| team.shared.seats.len() != seats || team.process != process::id());
            work(team.get_or_insert_with(|| Self::new(seats)))
        })
    }

    /// A team of exactly this many seats. If the system refuses a thread, the rest do its share.
    pub fn new(seats: usize) -> Self {
        let nothing: &Job<'static> = &|_, _| {};
        let shared = Arc::new(Shared {
            seats: (0..seats).map(|_| Seat::default()).collect(),
            round: Round { job: UnsafeCell::new(nothing), unfinished: AtomicUsize::new(0) },
            dismissed: AtomicBool::new(false),
        });
        let spawn = |seat| {
            let shared = Arc::clone(&shared);
            let helper =
                thread::Builder::new().name("ravine".into()).spawn(move || shared.serve(seat));
            Some(helper.ok()?.thread().clone())
        };
        Self { helpers: (1..seats).map_while(spawn).collect(), shared, process: process::id() }
    }

    /// As [`Team::run`], lending each call the state of its seat.
    ///
    /// # Panics
    /// If there are fewer states than seats.
    pub fn run_with<S: Send>(
        &mut self,
        tasks: usize,
        states: &mut [S],
        job: impl Fn(usize, &mut S) + Sync,
    ) {
        let first = AtomicPtr::new(states[..self.shared.seats.len()].as_mut_ptr());
        // SAFETY: each seat has a state, and no two calls with the same seat overlap.
        self.run(tasks, &|task, seat| job(task, unsafe { &mut *first.load(Relaxed).add(seat) }));
    }

    /// Calls `job(task, seat)` once for each task below `tasks`, and returns when all are done.
    /// Seats start on equal, consecutive shares. No two calls with the same seat overlap.
    /// A panic in the job aborts the process, since other threads may still be using its borrows.
    pub fn run(&mut self, tasks: usize, job: &Job<'_>) {
        let Shared { seats, round, .. } = &*self.shared;
        // SAFETY: no task is out, so nobody reads the job; and it outlives the wait below.
        unsafe { *round.job.get() = std::mem::transmute::<&Job<'_>, *const Job<'static>>(job) };
        round.unfinished.store(tasks, Relaxed);
        let cut = |seat: usize| (tasks * seat).div_ceil(seats.len()) as u64;
        for (index, seat) in seats.iter().enumerate().rev() {
            seat.queue.store(cut(index + 1) << 32 | cut(index), SeqCst);
        }
        for (seat, helper) in seats[1..].iter().zip(&self.helpers) {
            if seat.asleep.load(SeqCst) && seat.has_work() && seat.asleep.swap(false, SeqCst) {
                helper.unpark();
            }
        }

        self.shared.work(0);
        let done = || round.unfinished.load(Acquire) == 0;
        if !spin_until(done) {
            // Leaving the core idle lets the system move a stalled helper onto it.
            while !done() {
                thread::sleep(Duration::from_micros(20));
            }
        }
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.shared.dismissed.store(true, SeqCst);
        if self.process == process::id() {
            self.helpers.iter().for_each(thread::Thread::unpark);
        }
    }
}

impl Shared {
    fn serve(&self, index: usize) {
        let _flush = FlushSubnormals::begin();
        let seat = &self.seats[index];
        while !self.dismissed.load(SeqCst) {
            if spin_until(|| seat.has_work()) {
                self.work(index);
                continue;
            }
            seat.asleep.store(true, SeqCst);
            if !seat.has_work() {
                thread::park();
            }
            seat.asleep.store(false, SeqCst);
        }
    }

    /// Empties this seat's queue from the front, then the others' from the back.
    fn work(&self, index: usize) {
        for owner in (index..self.seats.len()).chain(0..index) {
            while let Some(task) = self.seats[owner].take(owner == index) {
                // SAFETY: the round cannot end, nor its job change, while this task is unfinished.
                let job = unsafe { &**self.round.job.get() };
                if catch_unwind(AssertUnwindSafe(|| job(task, index))).is_err() {
                    process::abort();
                }
                self.round.unfinished.fetch_sub(1, Release);
            }
        }
    }
}

impl Seat {
    fn bounds(queue: u64) -> (usize, usize) {
        (queue as u32 as usize, (queue >> 32) as usize)
    }

    fn has_work(&self) -> bool {
        let (first, end) = Self::bounds(self.queue.load(SeqCst));
        first < end
    }

    fn take(&self, from_front: bool) -> Option<usize> {
        let shorten = |queue| {
            let (first, end) = Self::bounds(queue);
            (first < end).then(|| if from_front { queue + 1 } else { queue - (1 << 32) })
        };
        let (first, end) = Self::bounds(self.queue.fetch_update(SeqCst, SeqCst, shorten).ok()?);
        Some(if from_front { first } else { end - 1 })
    }
}

/// Whether `ready` came true within [`PATIENCE`].
fn spin_until(ready: impl Fn() -> bool) -> bool {
    let mut since = None;
    loop {
        for _ in 0..512 {
            if ready() {
                return true;
            }
            hint::spin_loop();
        }
        if since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return false;
        }
        // The thread that we wait for may be queued on this very core.
        thread::yield_now();
    }
}
