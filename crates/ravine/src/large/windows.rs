//! The order in which an epoch meets the rows of a large file.
//!
//! The blocks are shuffled, a window of them is read, and its rows are shuffled in turn. A window
//! holds hundreds of blocks from all over the file, so even a sorted file gives mixed batches. Xu
//! et al., *In-database machine learning with CorgiPile*, 2022.

use std::ops::Range;

use super::LargeData;
use crate::coding::Coding;
use crate::data::Source;
use crate::examples::{Sample, Weighting};
use crate::graph::Array;
use crate::job::Job;
use crate::optim::Dataset;
use crate::settings::{ModelSpec, Split, Valid, chosen};
use crate::{Error, Result, Settings};

/// A large file, less its validation rows.
pub(crate) struct Windows<'a> {
    pub data: &'a LargeData,
    /// About how many of its rows are trained on.
    pub rows: usize,
    class_weights: Option<&'a [f64]>,
    /// The rows in `allowed` train, but for those that are `held` out.
    allowed: Range<usize>,
    held: Vec<usize>,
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
        [train, valid]: [&[u32]; 2],
        class_weights: Option<&'a [f64]>,
    ) -> Result<Self> {
        let places: Vec<usize> = data.sampled.iter().cloned().flatten().collect();
        let mut held: Vec<usize> = valid.iter().map(|&row| places[row as usize]).collect();
        held.sort_unstable();
        let allowed = match (settings.split.as_deref(), &held[..]) {
            (None | Some(Split::Random), _) | (_, []) => 0..data.rows(),
            (Some(Split::Last), [.., last]) if valid[0] < train[0] => last + 1..data.rows(),
            (Some(Split::Last), [first, ..]) => 0..*first,
            _ => {
                let cause = "data in blocks is split at random or by `last`; or use --valid FILE";
                return Err(Error::setting("split", cause));
            }
        };
        held.retain(|row| allowed.contains(row));
        let counted = (train.len() + valid.len()) as f64 / places.len() as f64;
        let rows = ((allowed.len() - held.len()) as f64 * counted).ceil() as usize;
        Ok(Self { data, rows, class_weights, allowed, held })
    }

    /// Refuses completed settings that need all the rows at once, and else describes the run.
    pub fn check(&self, settings: &Settings) -> Result<String> {
        let LargeData { window, sample, .. } = self.data;
        let whole = "it needs all the rows in memory; train a network by a rule such as adam, or \
                     leave --memory out";
        let (name, cause) = if matches!(**chosen(&settings.model), ModelSpec::Svm(_)) {
            ("model", whole.into())
        } else if chosen(&settings.optimizer).solver.is_some() {
            ("optimizer", whole.into())
        } else if !matches!(**chosen(&settings.valid), Valid::Share(_) | Valid::File(_)) {
            ("valid", "data in blocks takes a plain share or a file".into())
        } else if chosen(&settings.batch_size).0.min(self.rows) > *window {
            ("batch_size", format!("only {window} rows fit at once; lower it, or raise --memory"))
        } else {
            let (all, sampled) = (self.data.rows(), sample.inputs.rows());
            return Ok(format!(
                "{all} rows are read in blocks, {window} at a time; statistics, validation and \
                 training scores come from a sample of {sampled}"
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
        let (Job { settings, coding, .. }, mut data) = (job, (self.data.read)(&window.blocks)?);
        let Coding { encoder, target, .. } = coding;
        if let Source::Table(table) = &mut data.inputs {
            encoder.align(table)?;
        }
        if data.labels.is_none() && target.labelled_rows(data.label_table()?).is_err() {
            return Ok(None);
        }
        let (column, places) =
            (settings.weight.as_deref(), window.blocks.iter().cloned().flatten());
        let trained =
            (0..).zip(places).filter(|&(_, place)| self.count_in(&(place..place + 1)) > 0);
        let mut rows: Vec<u32> = trained
            .map(|(row, _)| row)
            .take(window.stretch.end)
            .skip(window.stretch.start)
            .collect();
        if let Some(weights) = data.row_weights(column)? {
            rows.retain(|&row| weights[row as usize] > 0.0);
        }
        let weighting = Weighting { column, classes: self.class_weights, train: &rows };
        let examples = coding.examples(&data, **chosen(&settings.dtype), weighting)?;
        if examples.rows.len() < data.inputs.rows() {
            rows.retain(|row| examples.rows.binary_search(row).is_ok());
        }
        let labels = examples.owners.labels(&examples.labels, &rows);
        let sample = Sample { examples: &examples, rows: &rows, labels: &labels };
        (!rows.is_empty()).then(|| work(sample)).transpose()
    }

    /// How many of these rows train.
    fn count_in(&self, rows: &Range<usize>) -> usize {
        let held_before = |row: usize| self.held.partition_point(|&held| held < row);
        let allowed = rows.start.max(self.allowed.start)..rows.end.min(self.allowed.end);
        allowed.len() - (held_before(rows.end) - held_before(rows.start))
    }
}
