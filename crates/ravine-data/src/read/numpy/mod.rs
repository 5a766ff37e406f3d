//! NumPy's `.npy` files, and `.npz` archives of them. Pickled objects are never opened.

mod archive;
mod elements;
mod header;

use std::io::{self, Read};

use super::idx::LABEL;
use super::{Labelled, Wanted};
use crate::{Arrays, Column, Error, Images, Numbers, Result, Source, Table};
pub(super) use archive::{is_archive, parse_archive};
use elements::Elements;
pub(super) use header::header;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
const MAX_COLUMNS: usize = 1 << 20;
/// Labels have an axis of rows, perhaps one of steps, and perhaps one of columns.
const LABEL_AXES: usize = 3;

/// An array. It lies column by column if it is to be a table, and else row by row.
struct Npy {
    name: String,
    shape: Vec<usize>,
    elements: Elements,
}

/// Reads an `.npy` file of this `length`.
pub(super) fn parse_array(
    name: &str,
    file: impl Read,
    length: usize,
    wanted: Wanted,
) -> Result<Labelled> {
    let array = Npy::read(name, file, length, table_axes(wanted), &|why| Error::new(name, why))?;
    if wanted.labels { array.only_labels() } else { array.inputs(wanted).map(Labelled::from) }
}

/// An array of up to so many axes is a table.
pub(super) fn table_axes(wanted: Wanted) -> usize {
    if wanted.labels { LABEL_AXES } else { 2 - usize::from(wanted.sequences) }
}

impl Npy {
    fn read(
        name: &str,
        mut file: impl Read,
        length: usize,
        table_axes: usize,
        failed: &dyn Fn(io::Error) -> Error,
    ) -> Result<Self> {
        let mut start = Vec::new();
        file.by_ref().take(header::START).read_to_end(&mut start).map_err(failed)?;
        let (header, own) = header(name, &start, length)?;
        let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
        let mut rest = io::BufReader::new(start[own..].chain(file));
        let elements = Elements::read(&header, &mut rest, shape.len() <= table_axes);
        let elements = elements.map_err(failed)?.ok_or_else(|| {
            Error::new(name, format!("its type {} is not real or text", header.dtype().descr()))
        })?;
        // An archive checks its sum once the end has been met.
        match rest.read(&mut [0]).map_err(failed)? {
            0 => Ok(Self { name: name.into(), shape, elements }),
            _ => Err(failed(io::Error::other("it goes on after its last value"))),
        }
    }

    /// A table if rows have at most one axis, images if they are bytes, and else arrays.
    fn inputs(mut self, wanted: Wanted) -> Result<Source> {
        if self.shape.len() <= table_axes(wanted) {
            return Ok(Source::Table(self.table()?.without_header()));
        } else if self.shape.len() == 2 {
            self.shape.push(1);
            self.elements = self.elements.numbers().map_or(self.elements, Elements::Numbers);
        }
        let (name, shape) = (&self.name, &self.shape);
        match self.elements {
            Elements::Bytes(pixels) if shape.len() <= 4 => Ok(Source::Images(Images {
                source: name.clone(),
                shape: shape[1..].into(),
                pixels,
            })),
            Elements::Numbers(numbers) => Arrays::new(name, shape, numbers).map(Source::Arrays),
            _ => {
                Err(Error::new(name, format!("its shape {shape:?} has too many axes for its type")))
            }
        }
    }

    /// Sequences of these lengths, without the padding after each.
    fn cut_to(&self, lengths: &Self) -> Result<Source> {
        let ((&[rows, steps], channels @ 1) | (&[rows, steps, channels], _)) = (&self.shape[..], 1)
        else {
            return Err(Error::new(&lengths.name, "only rows of steps and channels have lengths"));
        };
        let numbers = lengths.elements.numbers().filter(|_| lengths.shape == [rows]);
        let length = |row| {
            let length = numbers.as_ref()?.get(row);
            (length.fract() == 0.0 && (1.0..=steps as f64).contains(&length))
                .then_some(length as usize)
        };
        let lengths: Vec<usize> =
            (0..rows).map(length).collect::<Option<_>>().ok_or_else(|| {
                Error::new(
                    &lengths.name,
                    format!("it must hold {rows} whole numbers from 1 to {steps}"),
                )
            })?;
        let text = || Error::new(&self.name, "it holds text, not numbers");
        let firsts = (0..).step_by(steps * channels).zip(&lengths);
        let kept = firsts.map(|(first, length)| first..first + length * channels);
        let values = self.elements.numbers().ok_or_else(text)?.stretches(kept);
        Arrays::sequences(&self.name, &lengths, channels, values).map(Source::Arrays)
    }

    /// A row for each row of the array, or with three axes for each step of each row.
    fn labels(self) -> Result<Table> {
        if self.shape.len() > LABEL_AXES {
            let cause = format!("labels of shape {:?} have more than three axes", self.shape);
            return Err(Error::new(self.name, cause));
        }
        self.table()
    }

    fn only_labels(self) -> Result<Labelled> {
        let table = self.labels()?;
        Ok(Labelled { labels: Some(table.clone()), ..Source::Table(table).into() })
    }

    /// A column for each position on the last axis.
    fn table(&self) -> Result<Table> {
        let width = if let [_, .., last] = self.shape[..] { last } else { 1 };
        if width > MAX_COLUMNS {
            let cause = format!("{width} columns are over the limit of {MAX_COLUMNS}");
            return Err(Error::new(&self.name, cause));
        }
        let rows = self.shape.iter().product::<usize>() / width;
        let column = |at: usize| {
            let name = if width == 1 { LABEL.into() } else { format!("{LABEL}{}", at + 1) };
            let numbers = match &self.elements {
                Elements::Text(all) => {
                    return Column::text(name, all[at * rows..][..rows].iter().map(Some));
                }
                Elements::Bytes(all) => Numbers::U8(all.clone()),
                Elements::Numbers(all) => all.clone(),
            };
            Column::strided(name, numbers, at * rows, 1, rows)
        };
        Table::new(&self.name, (0..width).map(column).collect())
    }
}
