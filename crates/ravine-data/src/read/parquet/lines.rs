//! A file's rows as CSV. Version 0.1 cut that text into blocks, so its runs resume on the same.

use std::collections::VecDeque;
use std::io::{self, Read};

use parquet::file::reader::FileReader;
use parquet::record::reader::RowIter;
use parquet::schema::types::TypePtr;

use super::Rows;
use super::decode::spell;
use super::guard::{Failure, guarded};

impl Rows {
    /// The names of the columns, and the rows with no header.
    pub fn into_lines(self) -> (Vec<String>, impl Read + Send) {
        let fields = self.file.metadata().file_metadata().schema().get_fields().to_vec();
        let names = fields.iter().map(|field| field.name().into()).collect();
        let rows = RowIter::from_file_into(Box::new(self.file));
        (names, Lines { fields, rows, line: VecDeque::new() })
    }
}

struct Lines {
    fields: Vec<TypePtr>,
    rows: RowIter<'static>,
    /// What is left of the latest row.
    line: VecDeque<u8>,
}

impl Lines {
    fn next(&mut self) -> Result<(), Failure> {
        let (Some(row), width) = (self.rows.next(), self.fields.len()) else { return Ok(()) };
        let mut text = String::new();
        for (column, ((_, cell), field)) in row?.get_column_iter().zip(&self.fields).enumerate() {
            text.clear();
            spell(&mut text, cell, field)?;
            if text.contains(['"', ',', '\r', '\n']) || (text.is_empty() && width == 1) {
                text = format!("\"{}\"", text.replace('"', "\"\""));
            }
            self.line.extend(text.as_bytes());
            self.line.push_back(if column + 1 == width { b'\n' } else { b',' });
        }
        Ok(())
    }
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.line.is_empty() {
            guarded("", || self.next()).map_err(|error| io::Error::other(error.cause()))?;
        }
        self.line.read(buffer)
    }
}
