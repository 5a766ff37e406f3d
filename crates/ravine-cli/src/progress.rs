//! Showing a run as it goes, and writing its checkpoints.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use ravine::data::Encoder;
use ravine::{Epoch, Model, Observer, Settings, Status};

use crate::interrupt::Interrupt;
use crate::{columns, outputs, show};

const REDRAW: Duration = Duration::from_millis(100);
/// Where there is no terminal, progress is a line this often at most.
const LOG: Duration = Duration::from_secs(1);

/// The file that holds a run's latest checkpoint.
pub struct Checkpoints {
    pub path: PathBuf,
    /// Whether the file there is of this run, so that it may be replaced.
    is_ours: bool,
    has_written: bool,
    /// The interval that was asked for.
    every: Option<Duration>,
    last_cost: Duration,
}

impl Checkpoints {
    pub fn new(model: &Path, resumed: Option<&Path>, every: Option<Duration>) -> Self {
        let path = outputs::beside(model, "checkpoint.ravine");
        let is_ours = resumed.is_some_and(|it| same_file::is_same_file(it, &path).unwrap_or(false));
        Self { path, is_ours, has_written: false, every, last_cost: Duration::ZERO }
    }

    pub fn write(&mut self, model: &Model) -> ravine::Result<()> {
        let start = Instant::now();
        match self.is_ours {
            true => model.save(&self.path)?,
            false => _ = outputs::write_keeping_older(&self.path, |path| model.save(path))?,
        }
        (self.is_ours, self.has_written, self.last_cost) = (true, true, start.elapsed());
        Ok(())
    }

    /// Removes this run's checkpoint, once its model is saved.
    pub fn clear(&self) {
        if self.has_written {
            std::fs::remove_file(&self.path).ok();
        }
    }
}

/// A bar on a terminal, and elsewhere an occasional line.
pub struct Progress<'a> {
    interrupt: &'a Interrupt,
    checkpoints: &'a mut Checkpoints,
    shows_settings: bool,
    bar: ProgressBar,
    metric: String,
    last_shown: Instant,
}

impl<'a> Progress<'a> {
    pub fn new(
        interrupt: &'a Interrupt,
        checkpoints: &'a mut Checkpoints,
        shows_settings: bool,
    ) -> Self {
        let template = "{prefix} {bar:12.cyan/black.bright} {percent:>3}% {eta:>3}  {wide_msg}";
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        let bar = ProgressBar::no_length().with_style(style.progress_chars("━━"));
        let (metric, last_shown) = (String::new(), Instant::now());
        Self { interrupt, checkpoints, shows_settings, bar, metric, last_shown }
    }

    fn is_due(&mut self, interval: Duration) -> bool {
        let is_due = self.last_shown.elapsed() >= interval;
        if is_due {
            self.last_shown = Instant::now();
        }
        is_due
    }
}

impl Observer for Progress<'_> {
    fn note(&mut self, note: &str) {
        self.bar.suspend(|| show::note(format!("note: {note}")));
    }

    fn encoded(&mut self, encoder: &Encoder, targets: &[String]) {
        if self.shows_settings {
            columns::summary(encoder, targets).map(show::result);
        }
    }

    fn started(&mut self, settings: &Settings) {
        self.interrupt.defer();
        self.metric = settings.metric.as_ref().map(ToString::to_string).unwrap_or_default();
        if self.shows_settings {
            // A reader that has left is noticed at the end, when the model is safe.
            show::result(format!("Settings\n{}\n", show::wrapped(&show::flags(settings)))).ok();
        }
    }

    fn keep_going(&mut self, status: Status) -> bool {
        if !self.bar.is_hidden() && self.is_due(REDRAW) {
            self.bar.update(|state| {
                state.set_len(status.total);
                state.set_pos(status.done);
            });
            self.bar.set_prefix(status.stage);
        } else if self.bar.is_hidden() && self.is_due(5 * LOG) {
            show::note(format!("{}: {}%", status.stage, 100 * status.done / status.total.max(1)));
        }
        !self.interrupt.has_come()
    }

    fn epoch_ended(&mut self, number: u64, epoch: &Epoch) {
        let mut line = format!("epoch {number}: loss {}", show::figure(epoch.loss));
        if let Some(score) = epoch.valid_metric {
            line += &format!(", validation {} {}", self.metric, show::figure(score));
        }
        if !self.bar.is_hidden() && self.bar.length().is_some() {
            self.bar.set_message(line);
        } else if self.bar.is_hidden() && self.is_due(LOG) {
            show::note(line);
        }
    }

    fn checkpoint_interval(&self) -> Option<Duration> {
        let Checkpoints { every, last_cost, .. } = *self.checkpoints;
        Some(every.unwrap_or(Duration::from_secs(10).max(100 * last_cost)))
    }

    fn checkpoint(&mut self, model: &Model) {
        // The run is worth more than its checkpoint, and the disk may have room again later.
        if let Err(error) = self.checkpoints.write(model) {
            self.note(&format!("no checkpoint was saved: {error}"));
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
