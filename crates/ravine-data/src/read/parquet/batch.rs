//! Rows as a strip of each column, and the tables that are made of them.

use std::ops::Range;

use super::strip::{Form, Growing};
use crate::read::Room;
use crate::{Result, Table, parallel};

/// A file's name, and its columns.
#[derive(Clone)]
pub(in crate::read) struct Schema {
    pub name: String,
    pub(super) columns: Vec<(String, Form)>,
}

/// Rows that follow one another in a file.
pub(in crate::read) struct Batch {
    /// How many rows come before them.
    pub before: usize,
    pub rows: usize,
    pub(super) strips: Vec<Vec<u8>>,
}

impl Batch {
    pub(super) fn empty(before: usize, columns: usize) -> Self {
        Self { before, rows: 0, strips: vec![Vec::new(); columns] }
    }

    pub fn bytes(&self) -> usize {
        self.strips.iter().map(Vec::len).sum()
    }

    /// How much of some room it takes.
    pub(super) fn weight(&self, room: Room) -> usize {
        self.rows * room.row(self.bytes() / self.rows.max(1))
    }

    pub fn table(&self, schema: &Schema) -> Result<Table> {
        let mut gathered = Gathered::new(schema);
        gathered.add(self);
        let mut table = gathered.into_table()?;
        if self.before > 0 {
            table.number_rows((1..=self.rows).map(|row| (self.before + row) as u32).collect());
        }
        Ok(table)
    }

    /// Its rows in blocks of about so many bytes, each of which is its strips end to end, with its
    /// number of rows.
    pub fn blocks(&self, schema: &Schema, bytes: usize) -> impl Iterator<Item = (Vec<u8>, usize)> {
        let most = (bytes * self.rows).div_ceil(self.bytes());
        let mut rest: Vec<&[u8]> = self.strips.iter().map(Vec::as_slice).collect();
        (0..self.rows).step_by(most).map(move |first| {
            let (mut block, rows) = (Vec::with_capacity(bytes), most.min(self.rows - first));
            for (strip, (_, form)) in rest.iter_mut().zip(&schema.columns) {
                block.extend(form.split(strip, rows).expect("a strip has a cell for each row"));
            }
            (block, rows)
        })
    }
}

/// A table that is being put together.
pub(in crate::read) struct Gathered<'a> {
    schema: &'a Schema,
    columns: Vec<Growing>,
}

impl<'a> Gathered<'a> {
    pub fn new(schema: &'a Schema) -> Self {
        Self {
            schema,
            columns: schema.columns.iter().map(|(_, form)| Growing::new(*form)).collect(),
        }
    }

    pub fn add(&mut self, batch: &Batch) {
        let threads = parallel::threads_for(batch.rows * self.columns.len());
        let columns = self.columns.iter_mut().zip(&batch.strips);
        parallel::map(threads, columns, |(column, strip)| column.add(strip));
    }

    /// Adds some rows of [`Batch::blocks`] that have so many, unless one is not as it was made.
    pub fn add_blocks(&mut self, blocks: &[(Vec<u8>, Range<usize>, usize)]) -> Option<()> {
        let width = self.columns.len();
        let mut strips = Vec::with_capacity(blocks.len() * width);
        for (block, rows, all) in blocks {
            let mut rest = &block[..];
            for (_, form) in &self.schema.columns {
                form.split(&mut rest, rows.start)?;
                strips.push(form.split(&mut rest, rows.len())?);
                form.split(&mut rest, all - rows.end)?;
            }
        }
        let threads =
            parallel::threads_for(blocks.iter().map(|(_, rows, _)| rows.len() * width).sum());
        parallel::map(threads, self.columns.iter_mut().enumerate(), |(at, column)| {
            strips.iter().skip(at).step_by(width).for_each(|strip| column.add(strip));
        });
        Some(())
    }

    pub fn into_table(self) -> Result<Table> {
        let columns = self.columns.into_iter().zip(&self.schema.columns);
        let columns = columns.map(|(column, (name, _))| column.into_column(name.clone()));
        Table::new(&self.schema.name, columns.collect())
    }
}
