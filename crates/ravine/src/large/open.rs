//! Going through a large file once, and drawing its sample.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use super::{Identity, LargeData, ReadRuns, Reopen};
use crate::coding::{input_kinds, target_names};
use crate::data::{
    self, Blocks, EncodeOptions, Encoder, Labelled, ReadOptions, Room, Target, Task, Wanted,
    with_threads,
};
use crate::graph::Dtype;
use crate::read::{hints, training_data};
use crate::{Data, Error, Result, Settings};

/// The sample and the rows being trained on each get this part of the memory. The rest is for the
/// network, scores and probes.
const PARTS: usize = 4;
/// What a row takes beside its inputs: its target, weight and places in lists.
const ROW_OVERHEAD: usize = 96;
/// A target with more values than this has no classes.
const MOST_CLASSES: usize = 10_000;

impl LargeData {
    /// Reads through a CSV, Parquet or `.npy` file, and the `.npy` file of `labels` if the settings
    /// name one. The data will then take about half of so many bytes of `memory`.
    pub fn open(path: impl AsRef<Path>, settings: &mut Settings, memory: usize) -> Result<Self> {
        with_threads(settings.threads, || Self::cut(path.as_ref(), settings, memory, false))
    }

    fn cut(path: &Path, settings: &mut Settings, memory: usize, as_text: bool) -> Result<Self> {
        let given = (path.to_owned(), settings.clone());
        // A table may hold no more than a file that is read whole.
        let room = Room { bytes: (memory / PARTS).min(2 << 30), each_row: ROW_OVERHEAD };
        let (mut classes, (options, wanted)) = (Classes::new(settings), hints(settings));
        let labels = settings.labels.as_deref().map(|path| {
            let wanted = Wanted { labels: true, ..Wanted::default() };
            Blocks::open(path, &ReadOptions::default(), wanted, room, &mut |part, at| {
                classes.look(part, at)
            })
        });
        let labels = labels.transpose()?;
        let open = if as_text { Blocks::open_as_text } else { Blocks::open };
        let inputs = open(path, &options, wanted, room, &mut |part, at| match labels {
            Some(_) => Ok(()),
            None => classes.look(part, at),
        })?;
        if let (Some(labels), Some(name)) = (&labels, &settings.labels) {
            check_labels(labels, inputs.rows()).map_err(|why| Error::input(name.display(), why))?;
        }

        let as_text = inputs.is_parquet().then(|| -> Box<Reopen> {
            Box::new(move || {
                let (path, mut settings) = given.clone();
                let data = with_threads(settings.threads, || {
                    Self::cut(&path, &mut settings, memory, true)
                })?;
                Ok((data, settings))
            })
        });
        let hash = inputs.hash() ^ labels.as_ref().map_or(0, Blocks::hash).rotate_left(1);
        let (starts, row_bytes) = (inputs.starts().to_vec(), inputs.row_bytes());
        let read = move |runs: &[Range<usize>], settings: &mut Settings| {
            let found = inputs.read(runs)?;
            let labels = labels.as_ref().map(|labels| labels.read(runs)).transpose()?;
            let labels = labels.and_then(|it| it.labels);
            training_data(Labelled { labels, ..found }, None, settings)
        };

        // Only an encoder can tell how large a row becomes.
        let first_look = read(&spread(&starts, room.rows(row_bytes), &[]), settings)?;
        let number = settings.dtype.as_deref().copied().unwrap_or(Dtype::F32).bytes();
        let each_row = ROW_OVERHEAD + (number + 4) * encoded_width(&first_look, settings);
        let needed = classes.first_rows(&first_look, settings)?;
        drop(first_look);
        let window = Room { each_row, ..room }.rows(row_bytes);

        let sampled = spread(&starts, window, &needed);
        let sample = read(&sampled, settings)?;
        let rows = sample.inputs.rows();
        let share = (500_000.0 / rows as f64).clamp(1.0, 10.0).round() / 100.0;
        settings.default_to("valid", share)?;
        let own = settings.clone();
        let read: Box<ReadRuns> = Box::new(move |runs| read(runs, &mut own.clone()));
        let identity = Identity { memory, hash: format!("{hash:016x}") };
        Ok(Self { sample, sampled, starts, read, window, identity, as_text })
    }
}

fn check_labels(labels: &Blocks, rows: usize) -> Result<(), String> {
    if !labels.is_array() {
        Err("the labels of data that is read in blocks must be an .npy file".into())
    } else if labels.rows() != rows {
        Err(format!("it has {} labels, but the data has {rows} rows", labels.rows()))
    } else {
        Ok(())
    }
}

/// The inputs of a row, or 0 if a column cannot be encoded. Training says why, if it needs that one.
fn encoded_width(data: &Data, settings: &Settings) -> usize {
    let rows: Vec<u32> = (0..data.inputs.rows() as u32).collect();
    let kinds = input_kinds(data, settings);
    let options = EncodeOptions { kinds, exclude: settings.drop.clone(), ..Default::default() };
    Encoder::fit(&data.inputs, &rows, &options).map_or(0, |(encoder, _)| encoder.width())
}

/// The rows of evenly spaced blocks that have about `rows` between them, from the first block to
/// the last; and those of the blocks that hold the `needed` rows.
fn spread(starts: &[usize], rows: usize, needed: &[usize]) -> Vec<Range<usize>> {
    let (count, all) = (starts.len() - 1, starts[starts.len() - 1]);
    let gaps = ((rows as f64 / all as f64 * count as f64) as usize).clamp(1, count);
    let spaced = (0..=gaps).map(|at| at * (all - 1) / gaps);
    let block = |row| starts.partition_point(|&start| start <= row) - 1;
    let mut blocks: Vec<_> = spaced.chain(needed.iter().copied()).map(block).collect();
    if rows >= all {
        blocks.extend(0..count);
    }
    blocks.sort_unstable();
    blocks.dedup();
    blocks.into_iter().map(|block| starts[block]..starts[block + 1]).collect()
}

/// Where each value of the targets first occurs. However rare a class is, the sample must have it.
struct Classes {
    targets: Vec<String>,
    /// By the column and the cell, unless there are no classes.
    first: Option<HashMap<(usize, String), usize>>,
}

impl Classes {
    fn new(settings: &Settings) -> Self {
        let first = (task_of(settings) != Some(Task::Regress)).then(HashMap::new);
        Self { targets: settings.target.clone(), first }
    }

    fn look(&mut self, part: &Labelled, before: usize) -> Result<()> {
        let table = match (&part.labels, &part.inputs) {
            (Some(table), _) | (None, data::Source::Table(table)) => table,
            _ => return Ok(()),
        };
        let names = target_names(table, part.labels.is_some(), &self.targets, None)?;
        for (number, name) in names.iter().enumerate() {
            let Some(first) = &mut self.first else { break };
            let column = table.column(name)?;
            for row in column.first_rows() {
                first.entry((number, column.cell(row).into())).or_insert(before + row);
            }
            if first.len() > MOST_CLASSES {
                self.first = None;
            }
        }
        Ok(())
    }

    /// Those rows, unless some of the data shows that the targets are no classes.
    fn first_rows(self, some: &Data, settings: &Settings) -> Result<Vec<usize>> {
        let table = some.label_table()?;
        let names = target_names(table, some.labels.is_some(), &self.targets, None)?;
        let classifies = Target::task_of(table, &names, task_of(settings))? == Task::Classify;
        Ok(self.first.filter(|_| classifies).into_iter().flat_map(HashMap::into_values).collect())
    }
}

fn task_of(settings: &Settings) -> Option<Task> {
    settings.task.as_deref().copied().or(settings.loss.as_ref().map(|loss| loss.task()))
}
