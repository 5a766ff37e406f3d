//! Racing several settings from the same start.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::Instant;

use crate::graph::default_threads;
use crate::{Data, Epoch, Metric, Metrics, Observer, Result, Run, Settings, Status, Training};

/// The runs of a race, the best first.
#[derive(Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// What they are ranked by, on the validation rows if there are any. It is the loss if all
    /// share one.
    pub metric: Metric,
    /// Those that failed come last.
    pub entries: Vec<Entry>,
}

/// One run of a race.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    /// The position of its settings among those given.
    pub position: usize,
    /// How it went. Its model has no training state.
    pub run: Result<Run>,
    /// After each epoch: the steps, the seconds, and the validation or else the training loss.
    pub curve: Vec<[f64; 3]>,
}

impl Entry {
    /// Its scores on the validation rows, or without any on the training rows.
    pub fn scores(&self) -> Option<&Metrics> {
        let run = self.run.as_ref().ok()?;
        [&run.valid, &run.train].into_iter().find(|scores| scores.iter().next().is_some())
    }
}

/// Trains on each of the settings, as many at once as there are cores.
///
/// Runs with the same seed share their validation rows and their order of batches, and those with
/// the same model their first weights. Every run gets the same number of threads, out of the first
/// one's `threads`, so their times can be compared. `keep_going` is asked before each step.
pub fn compare(
    data: &Data,
    entrants: &[Settings],
    keep_going: &(dyn Fn() -> bool + Sync),
) -> Comparison {
    let cores = entrants.first().and_then(|first| first.threads).unwrap_or_else(default_threads);
    let workers = cores.min(entrants.len()).max(1);
    let (next, entries) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        let positions = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        for position in positions.take_while(|&at| at < entrants.len() && keep_going()) {
            let mut timer =
                Timer { keep_going, start: Instant::now(), steps: 0, curve: Vec::new() };
            let run = enter(data, &entrants[position], cores / workers, &mut timer);
            let entry = Entry { position, run, curve: timer.curve };
            entries.lock().expect("no thread panics with the lock").push(entry);
        }
    };
    thread::scope(|scope| (0..workers).for_each(|_| _ = scope.spawn(work)));
    rank(entries.into_inner().expect("no thread panics with the lock"))
}

fn enter(data: &Data, settings: &Settings, threads: usize, timer: &mut Timer) -> Result<Run> {
    let mut settings = settings.clone().with("threads", threads)?.with("diagnose", "none")?;
    // Each kind of model has its own default, and all must be judged on the same rows.
    settings.default_to("valid", 0.1)?;
    let run = Training::new(data, &settings).run(timer)?;
    Ok(Run { model: run.model.without_training_state(), ..run })
}

fn rank(mut entries: Vec<Entry>) -> Comparison {
    let runs = || entries.iter().filter_map(|entry| entry.run.as_ref().ok());
    let meaning = |run: &Run| (run.model.settings.loss.clone(), run.model.settings.scale.clone());
    let is_shared = runs().zip(runs().skip(1)).all(|(a, b)| meaning(a) == meaning(b));
    let all_have = |&metric: &Metric| {
        entries.iter().flat_map(Entry::scores).all(|it| it.get(metric).is_some())
    };
    let choices = [Metric::Loss, Metric::Accuracy, Metric::Rmse];
    let metric =
        choices.into_iter().skip(usize::from(!is_shared)).find(all_have).unwrap_or(Metric::Loss);
    let cost = |entry: &Entry| {
        entry.scores().and_then(|it| it.get(metric)).map_or(f64::INFINITY, |it| metric.cost(it))
    };
    entries.sort_by(|a, b| cost(a).total_cmp(&cost(b)).then(a.position.cmp(&b.position)));
    Comparison { metric, entries }
}

struct Timer<'a> {
    keep_going: &'a (dyn Fn() -> bool + Sync),
    start: Instant,
    steps: u64,
    curve: Vec<[f64; 3]>,
}

impl Observer for Timer<'_> {
    fn started(&mut self, _: &Settings) {
        self.start = Instant::now();
    }

    fn keep_going(&mut self, status: Status) -> bool {
        self.steps = status.done + 1;
        (self.keep_going)()
    }

    fn epoch_ended(&mut self, _: u64, epoch: &Epoch) {
        let loss = epoch.valid_loss.unwrap_or(epoch.loss);
        self.curve.push([self.steps as f64, self.start.elapsed().as_secs_f64(), loss]);
    }
}
