//! Some rows of an `.npy` file, through a memory map.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use filebuffer::FileBuffer;
use npyz::{NpyHeader, Order};

use crate::read::{Labelled, Wanted, numpy};
use crate::{Error, Result, Source};

/// A file's length, and when it was last written.
type Stamp = (usize, Option<SystemTime>);

pub(super) struct Mapped {
    path: PathBuf,
    stamp: Stamp,
    wanted: Wanted,
    header: NpyHeader,
    /// Where its elements are in the file.
    elements: Range<usize>,
}

impl Mapped {
    pub fn open(path: &Path, wanted: Wanted) -> Result<Self> {
        let (file, stamp) = map(path)?;
        let (header, start) = numpy::header(&path.display().to_string(), &file, file.len())?;
        let elements = start..file.len();
        Ok(Self { path: path.into(), stamp, wanted, header, elements })
    }

    pub fn rows(&self) -> usize {
        self.header.shape()[0] as usize
    }

    pub fn row_bytes(&self) -> usize {
        self.elements.len() / self.rows()
    }

    /// These runs of rows, as an `.npy` file of their own.
    pub fn cut(&self, runs: &[Range<usize>]) -> Result<Vec<u8>> {
        // Pages count as the process's own for as long as they are mapped, so the map is not kept.
        let (file, stamp) = map(&self.path)?;
        if stamp != self.stamp {
            return Err(Error::new(self.path.display(), "it was changed while it was being read"));
        }
        let elements = &file[self.elements.clone()];
        let rows: usize = runs.iter().map(Range::len).sum();
        let (rest, is_fortran) = (&self.header.shape()[1..], self.header.order() == Order::Fortran);
        let text = format!(
            "{{'descr': {}, 'fortran_order': {}, 'shape': ({rows},{})}}\n",
            self.header.dtype().descr(),
            if is_fortran { "True" } else { "False" },
            rest.iter().map(|length| format!("{length},")).collect::<String>(),
        );
        let length = (text.len() as u16).to_le_bytes();
        let mut bytes = [numpy::MAGIC, &[1, 0], &length, text.as_bytes()].concat();
        bytes.reserve_exact(rows * self.row_bytes());
        // In Fortran's order, each column lies whole.
        let columns = if is_fortran { rest.iter().product::<u64>() as usize } else { 1 };
        let item = self.row_bytes() / columns;
        for column in elements.chunks_exact(elements.len() / columns) {
            runs.iter().for_each(|run| bytes.extend(&column[run.start * item..run.end * item]));
        }
        Ok(bytes)
    }

    /// Parses what was [`cut`](Self::cut) for these runs.
    pub fn parse(&self, bytes: &[u8], runs: &[Range<usize>]) -> Result<Labelled> {
        let name = self.path.display();
        // Only a table can tell its rows' places in the file.
        let is_table = self.header.shape().len() <= numpy::table_axes(self.wanted);
        let name = match runs {
            [_, _, ..] if !is_table => format!("a sample of {name}"),
            [run] if !is_table && run.start > 0 => format!("{name} after row {}", run.start),
            _ => name.to_string(),
        };
        let mut found = numpy::parse_array(&name, bytes, bytes.len(), self.wanted)?;
        let inputs = if let Source::Table(table) = &mut found.inputs { Some(table) } else { None };
        for table in inputs.into_iter().chain(&mut found.labels) {
            let steps = table.rows() / runs.iter().map(Range::len).sum::<usize>();
            let labels = runs.iter().flat_map(|run| run.start * steps..run.end * steps);
            table.number_rows(labels.map(|row| (row + 1) as u32).collect());
        }
        Ok(found)
    }
}

fn map(path: &Path) -> Result<(FileBuffer, Stamp)> {
    let file = FileBuffer::open(path).map_err(|why| Error::new(path.display(), why))?;
    let stamp = (file.len(), path.metadata().and_then(|about| about.modified()).ok());
    Ok((file, stamp))
}
