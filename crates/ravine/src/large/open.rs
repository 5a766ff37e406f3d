//! Going through a large file once, and drawing its sample.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::spread::{finer, spread, with_rows};
use super::survey::Survey;
use super::{Edition, Identity, LargeData, Reopen, check_settings};
use crate::coding::input_kinds;
use crate::data::{
    Blocks, EncodeOptions, Encoder, Labelled, MAX_BYTES, MAX_CLASSES, ReadOptions, Room, Source,
    Wanted, with_threads,
};
use crate::graph::Dtype;
use crate::holdout::valid_share;
use crate::read::{hints, training_data};
use crate::{Data, Error, Result, Settings};

/// The sample and the rows being trained on each get this part of the memory. The rest is for the
/// network, scores and probes.
const PARTS: usize = 4;
/// What a row takes beside its inputs: its target, weight and places in lists.
const ROW_OVERHEAD: usize = 96;
/// What scoring takes for each class of each row.
const SCORE: usize = 12;
/// The sample has at least so many stretches of the file, and a window so many.
const SAMPLE_PIECES: usize = 512;
const WINDOW_PIECES: usize = 16;

impl LargeData {
    /// Reads through a CSV, Parquet or `.npy` file, and the `.npy` file of `labels` if the settings
    /// name one. The data will then take about half of so many bytes of `memory`.
    pub fn open(path: impl AsRef<Path>, settings: &mut Settings, memory: usize) -> Result<Self> {
        let path = path.as_ref();
        check_settings(settings)?;
        if path.is_dir() {
            return Err(Error::input(
                path.display(),
                "a folder cannot be read in blocks; leave --memory out",
            ));
        }
        with_threads(settings.threads, || {
            Arc::new(File::open(path, settings, memory, Edition::Second)?)
                .draw(settings, Edition::Second)
        })
    }
}

/// A file that has been read through, with the settings as they were then.
struct File {
    path: PathBuf,
    settings: Settings,
    memory: usize,
    inputs: Blocks,
    labels: Option<Blocks>,
    survey: Survey,
}

fn room(memory: usize) -> Room {
    // A table may hold no more than a file that is read whole.
    Room { bytes: (memory / PARTS).min(MAX_BYTES as usize), each_row: ROW_OVERHEAD }
}

impl File {
    fn open(path: &Path, settings: &Settings, memory: usize, edition: Edition) -> Result<Self> {
        let (mut survey, (options, wanted)) = (Survey::new(settings), hints(settings));
        let mut open = |path, hints| {
            let as_text = edition == Edition::First;
            Blocks::open(path, hints, room(memory), as_text, &mut |part, at| survey.look(part, at))
        };
        let of_labels = (&ReadOptions::default(), Wanted { labels: true, ..Wanted::default() });
        let labels = settings.labels.as_deref().map(|path| open(path, of_labels)).transpose()?;
        let inputs = open(path, (&options, wanted))?;
        if let (Some(labels), Some(name)) = (&labels, &settings.labels) {
            check_labels(labels, inputs.rows()).map_err(|why| Error::input(name.display(), why))?;
        }
        Ok(Self { path: path.into(), settings: settings.clone(), memory, inputs, labels, survey })
    }

    fn read(
        &self,
        runs: &[Range<usize>],
        settings: &mut Settings,
        edition: Edition,
    ) -> Result<Data> {
        let mut found = self.inputs.read(runs)?;
        if let (Source::Table(table), Edition::Second) = (&mut found.inputs, edition) {
            self.survey.habits.apply(table);
        }
        let labels = self.labels.as_ref().map(|labels| labels.read(runs)).transpose()?;
        training_data(Labelled { labels: labels.and_then(|it| it.labels), ..found }, None, settings)
    }

    fn draw(self: Arc<Self>, settings: &mut Settings, edition: Edition) -> Result<LargeData> {
        let Self { inputs, labels, survey, memory, .. } = &*self;
        let fit = |each_row| Room { each_row, ..room(*memory) }.rows(inputs.row_bytes());
        let cut = |rows: usize| match edition {
            Edition::First => inputs.starts().to_vec(),
            Edition::Second => finer(inputs.starts(), rows),
        };
        let evenly = |rows, needed: &[usize]| spread(&cut(rows / SAMPLE_PIECES), rows, needed);

        // Only an encoder can tell how large a row becomes.
        let first_look = self.read(&evenly(fit(ROW_OVERHEAD), &[]), settings, edition)?;
        let number = settings.dtype.as_deref().copied().unwrap_or(Dtype::F32).bytes();
        let each_row = ROW_OVERHEAD + (number + 4) * encoded_width(&first_look, settings);
        let (window, mut classes) = (fit(each_row), survey.classes(&first_look)?);
        drop(first_look);
        let has_too_many = classes.len() > MAX_CLASSES;
        classes.retain(|_| !has_too_many);

        let (sampled, sample) = if edition == Edition::First {
            let needed = classes.iter().map(|first| first.at_first.min(inputs.rows() - 1));
            let sampled = evenly(window, &needed.collect::<Vec<_>>());
            self.read(&sampled, settings, edition).map(|sample| (sampled, sample))?
        } else {
            let sampled = evenly(fit(each_row + SCORE * classes.len()), &[]);
            self.completed(sampled, !classes.is_empty(), settings)?
        };
        settings.default_to("valid", valid_share(sample.inputs.rows()))?;
        let fault = match edition {
            Edition::First => None,
            Edition::Second if has_too_many => {
                let cause = format!(
                    "its classes are over the limit of {MAX_CLASSES}; for numbers, use --task regress"
                );
                Some([self.path.display().to_string(), cause])
            }
            Edition::Second => {
                inputs.check_end().err().map(|it| [it.place(), it.cause()].map(String::from))
            }
        };

        let hash = inputs.hash() ^ labels.as_ref().map_or(0, Blocks::hash).rotate_left(1);
        let (file, own) = (self.clone(), settings.clone());
        Ok(LargeData {
            sample,
            sampled,
            starts: cut((window / WINDOW_PIECES).max(8)),
            read: Box::new(move |runs| file.read(runs, &mut own.clone(), edition)),
            window,
            has_gaps: survey.has_gaps,
            fault,
            identity: Identity { memory: *memory, hash: format!("{hash:016x}"), edition },
            as_at_first: (edition != Edition::First).then(|| self.clone().at_first()),
        })
    }

    /// A sample of these rows, and of one for each class or value that they lack.
    fn completed(
        &self,
        runs: Vec<Range<usize>>,
        has_classes: bool,
        settings: &mut Settings,
    ) -> Result<(Vec<Range<usize>>, Data)> {
        let sample = self.read(&runs, settings, Edition::Second)?;
        let values = sample.table().into_iter().flat_map(|table| self.survey.lacking_values(table));
        let mut lacking: Vec<_> = values.take(sample.inputs.rows() / 8).collect();
        if has_classes {
            lacking.extend(self.survey.lacking_classes(&sample, self.inputs.rows())?);
        }
        if lacking.is_empty() {
            return Ok((runs, sample));
        }
        drop(sample);
        let runs = with_rows(runs, lacking);
        self.read(&runs, settings, Edition::Second).map(|sample| (runs, sample))
    }

    fn at_first(self: Arc<Self>) -> Box<Reopen> {
        Box::new(move || {
            let (mut settings, first) = (self.settings.clone(), Edition::First);
            with_threads(settings.threads, || {
                let file = match self.inputs.is_parquet() {
                    true => Arc::new(Self::open(&self.path, &settings, self.memory, first)?),
                    false => self.clone(),
                };
                file.draw(&mut settings, first).map(|data| (data, settings))
            })
        })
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
