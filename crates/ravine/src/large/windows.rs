//! The order in which an epoch meets the rows of a large file.
//!
//! The blocks are shuffled, a window of them is read, and its rows are shuffled in turn. A window
//! holds hundreds of blocks from all over the file, so even a sorted file gives mixed batches. Xu
//! et al., *In-database machine learning with CorgiPile*, 2022.

use std::ops::Range;

use super::census::among;
use super::{Edition, LargeData, check_settings};
use crate::coding::Coding;
use crate::data::{Source, with_threads};
use crate::examples::{Sample, Weighting};
use crate::graph::Array;
use crate::job::Job;
use crate::optim::Dataset;
use crate::sequences::Owners;
use crate::settings::{Split, Valid, chosen};
use crate::{Data, Error, Result, Settings};

/// A large file, less its validation rows.
pub(crate) struct Windows<'a> {
    pub data: &'a LargeData,
    /// About how many of its rows are trained on.
    pub rows: usize,
    pub class_weights: Option<Vec<f64>>,
    /// The weight of the average row, if it is known. Else each window takes its own.
    pub(super) mean_weight: Option<f64>,
    /// The rows in `allowed` train, but for those that are `held` out.
    allowed: Range<usize>,
    held: Vec<usize>,
    /// If the latest rows validate: their column, and the time and place of the earliest of them.
    until: Option<(String, (f64, usize))>,
}

/// Some blocks, and the stretch of their training rows that belongs to one window.
pub(crate) struct Window {
    /// How many of the epoch's batches come before it.
    pub first_batch: usize,
    blocks: Vec<Range<usize>>,
    stretch: Range<usize>,
}

impl<'a> Windows<'a> {
    /// `train` and `valid` are the rows of the sample, as it was divided.
    pub fn new(
        data: &'a LargeData,
        settings: &Settings,
        coding: &Coding,
        [train, valid]: [&[u32]; 2],
        class_weights: Option<&[f64]>,
    ) -> Result<Self> {
        check_settings(settings)?;
        if let Some([place, cause]) = &data.fault {
            return Err(Error::input(place, cause));
        }
        let places: Vec<usize> = data.sampled.iter().cloned().flatten().collect();
        let mut held: Vec<usize> = valid.iter().map(|&row| places[row as usize]).collect();
        held.sort_unstable();
        let allowed = match (settings.split.as_deref(), &held[..]) {
            (Some(Split::Last), [.., last]) if valid[0] < train[0] => last + 1..data.rows(),
            (Some(Split::Last), [first, ..]) => 0..*first,
            _ => 0..data.rows(),
        };
        let until = match settings.split.as_deref() {
            Some(Split::Latest(name)) if !valid.is_empty() => {
                let mut time = data.sample.column(name)?.times();
                let held = valid.iter().map(|&row| (time(row as usize), places[row as usize]));
                held.min_by(|a, b| a.0.total_cmp(&b.0)).map(|earliest| (name.clone(), earliest))
            }
            _ => None,
        };
        held.retain(|row| allowed.contains(row));
        let counted = (train.len() + valid.len()) as f64 / places.len() as f64;
        let rows = ((allowed.len() - held.len()) as f64 * counted).ceil() as usize;
        let is_uneven = data.has_gaps
            || settings.weight.is_some()
            || class_weights.is_some()
            || until.is_some();
        let class_weights = class_weights.map(Vec::from);
        let mut windows =
            Self { data, rows, class_weights, mean_weight: None, allowed, held, until };
        if is_uneven && data.identity.edition != Edition::First {
            with_threads(settings.threads, || windows.take_census(settings, coding))?;
        }
        Ok(windows)
    }

    /// Refuses completed settings that need all the rows at once, and else describes the run.
    pub fn check(&self, settings: &Settings) -> Result<String> {
        let LargeData { window, sample, .. } = self.data;
        check_settings(settings)?;
        let (name, cause) = if !matches!(
            **chosen(&settings.valid),
            Valid::Share(_) | Valid::File(_)
        ) {
            ("valid", "data in blocks takes a plain share or a file".into())
        } else if chosen(&settings.batch_size).0.min(self.rows) > *window {
            let batch = chosen(&settings.batch_size).0.min(self.rows);
            let cause = format!("a batch has {batch} rows, but only {window} fit at once");
            ("batch_size", format!("{cause}; give a smaller one, or raise --memory"))
        } else {
            let (all, sampled) = (self.data.rows(), sample.inputs.rows());
            return Ok(format!(
                "{all} rows are read in blocks, {window} at a time, and {} train; notes, statistics, \
                 validation and training scores come from a sample of {sampled}",
                self.rows
            ));
        };
        Err(Error::setting(name, cause))
    }

    /// An epoch's windows, from the one that has this batch. All but the last hold whole batches.
    pub fn shuffled(&self, seed: u64, batch_size: usize, from_batch: usize) -> Result<Vec<Window>> {
        let (starts, batches) = (&self.data.starts, (self.data.window / batch_size).max(1));
        let blocks = Dataset::new([Array::new([starts.len() - 1], vec![0u8; starts.len() - 1])?])?;
        let (size, mut windows, mut filled) = (batches.saturating_mul(batch_size), Vec::new(), 0);
        for &block in blocks.shuffled(seed).positions() {
            let block = starts[block as usize]..starts[block as usize + 1];
            let (count, mut used) = (self.count_in(&block), 0);
            while used < count {
                if filled == 0 {
                    let first_batch = windows.len() * batches;
                    windows.push(Window { first_batch, blocks: Vec::new(), stretch: used..used });
                }
                let (window, taken) =
                    (windows.last_mut().expect("one is open"), (count - used).min(size - filled));
                window.blocks.push(block.clone());
                window.stretch.end += taken;
                (used, filled) = (used + taken, (filled + taken) % size);
            }
        }
        windows.drain(..windows.len().min(from_batch / batches));
        Ok(windows)
    }

    /// Reads and encodes a window, and does `work` on those of its rows that have a target and some
    /// weight, if there are any.
    pub fn with<T>(
        &self,
        window: &Window,
        job: Job,
        work: impl FnOnce(Sample) -> Result<T>,
    ) -> Result<Option<T>> {
        let Job { settings, coding, .. } = job;
        let (data, stretch) = (self.read(&window.blocks, coding)?, &window.stretch);
        let mut rows =
            self.allowed_in(&window.blocks).take(stretch.end).skip(stretch.start).collect();
        self.retain_learnt(&mut rows, &data, window.blocks.iter().cloned().flatten(), settings)?;
        let labelled = coding.target.labelled_rows(data.label_table()?).unwrap_or_default();
        if among(labelled, &rows, Owners::of(&data, coding.reading)?).is_empty() {
            return Ok(None);
        }
        let (column, classes) = (settings.weight.as_deref(), self.class_weights.as_deref());
        let weighting = Weighting { column, classes, train: &rows, mean: self.mean_weight };
        let examples = coding.examples(&data, **chosen(&settings.dtype), weighting)?;
        if examples.rows.len() < data.inputs.rows() {
            rows.retain(|row| examples.rows.binary_search(row).is_ok());
        }
        let labels = examples.owners.labels(&examples.labels, &rows);
        let sample = Sample { examples: &examples, rows: &rows, labels: &labels };
        (!rows.is_empty()).then(|| work(sample)).transpose()
    }

    pub(super) fn read(&self, runs: &[Range<usize>], coding: &Coding) -> Result<Data> {
        let mut data = (self.data.read)(runs)?;
        if let Source::Table(table) = &mut data.inputs {
            coding.encoder.align(table)?;
        }
        Ok(data)
    }

    /// The positions among some runs of the rows that may train, as far as their places tell.
    pub(super) fn allowed_in(&self, runs: &[Range<usize>]) -> impl Iterator<Item = u32> {
        let places = (0..).zip(runs.iter().cloned().flatten());
        places.filter(|&(_, place)| self.count_in(&(place..place + 1)) > 0).map(|(row, _)| row)
    }

    /// Keeps those rows of some data that have weight, and are not too late.
    pub(super) fn retain_learnt(
        &self,
        rows: &mut Vec<u32>,
        data: &Data,
        places: impl Iterator<Item = usize>,
        settings: &Settings,
    ) -> Result<()> {
        if let Some(weights) = data.row_weights(settings.weight.as_deref())? {
            rows.retain(|&row| weights[row as usize] > 0.0);
        }
        if let Some((name, until)) = &self.until {
            let (mut time, places) = (data.column(name)?.times(), Vec::from_iter(places));
            rows.retain(|&row| (time(row as usize), places[row as usize]) < *until);
        }
        Ok(())
    }

    /// How many of these rows may train.
    fn count_in(&self, rows: &Range<usize>) -> usize {
        let held_before = |row: usize| self.held.partition_point(|&held| held < row);
        let allowed = rows.start.max(self.allowed.start)..rows.end.min(self.allowed.end);
        allowed.len() - (held_before(rows.end) - held_before(rows.start))
    }
}
