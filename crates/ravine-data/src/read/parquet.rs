//! Parquet files with flat columns.

use std::collections::VecDeque;
use std::error::Error as Failure;
use std::fmt::Write;
use std::io::{self, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use chrono::DateTime;
use parquet::basic::{LogicalType, Repetition, TimeUnit};
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{Type, TypePtr};

use super::delimited::check_width;
use super::input::{MAX_BYTES, check_size};
use super::{ReadOptions, Room};
use crate::cells::Packer;
use crate::error::quoted;
use crate::{Column, Error, Result, Table};

pub(super) fn parse(name: &str, bytes: Vec<u8>, options: &ReadOptions) -> Result<Table> {
    let mut rows = Rows::open(name, Bytes::from(bytes), options)?;
    check_size(rows.bytes, None).map_err(|why| Error::new(name, why))?;
    if rows.count.saturating_mul(rows.fields.len() as u64) > MAX_BYTES / 2 {
        return Err(Error::new(name, "it is over the limit of 2^30 cells"));
    }
    Ok(rows.table(None)?.expect("a file with no rows is an error"))
}

/// A file's rows, one after another. It holds a page and a dictionary of each column.
pub(super) struct Rows {
    pub name: String,
    fields: Vec<TypePtr>,
    rows: RowIter<'static>,
    /// What the file says that it has, unpacked.
    count: u64,
    bytes: u64,
    done: u32,
}

impl Rows {
    pub fn open(
        name: &str,
        file: impl ChunkReader + 'static,
        options: &ReadOptions,
    ) -> Result<Self> {
        guarded(name, || {
            let reader = SerializedFileReader::new(file)?;
            let (groups, about) =
                (reader.metadata().row_groups(), reader.metadata().file_metadata());
            let fields = about.schema().get_fields().to_vec();
            check_width(name, fields.len())?;
            let is_nested = |it: &Type| {
                it.is_group() || it.get_basic_info().repetition() == Repetition::REPEATED
            };
            let is_read = |it: &Type| options.header.is_none() || options.expects(it.name());
            if let Some(nested) = fields.iter().find(|field| is_nested(field) && is_read(field)) {
                let cause =
                    format!("column {} holds lists or records; flatten it", quoted(nested.name()));
                return Err(Error::new(name, cause).into());
            }
            let total =
                |size: fn(&_) -> i64| groups.iter().map(size).fold(0, i64::saturating_add) as u64;
            let (count, bytes) =
                (total(|group| group.num_rows()), total(|group| group.total_byte_size()));
            if fields.is_empty() {
                return Err(Error::new(name, "it has no columns").into());
            } else if count >= 1 << 31 {
                return Err(Error::new(name, "it is over the limit of 2^31 rows").into());
            }
            let rows = RowIter::from_file_into(Box::new(reader));
            Ok(Self { name: name.into(), fields, rows, count, bytes, done: 0 })
        })
    }

    pub fn names(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.name().into()).collect()
    }

    /// The next rows that fit in `room`, or all of them, unless none is left.
    pub fn table(&mut self, room: Option<Room>) -> Result<Option<Table>> {
        let (mut packers, first) = (vec![Packer::default(); self.fields.len()], self.done);
        let (mut rows, mut bytes) = (0, 0);
        while room.is_none_or(|room| rows < room.rows(bytes / rows.max(1)))
            && self.next(|column, cell| {
                packers[column].push(cell);
                bytes += cell.len() + 1;
            })?
        {
            rows += 1;
        }
        if rows == 0 {
            return if first == 0 {
                Err(Error::new(&self.name, "it has no rows"))
            } else {
                Ok(None)
            };
        }
        let columns =
            self.names().into_iter().zip(packers).map(|(name, cells)| Column::packed(name, cells));
        let mut table = Table::new(&self.name, columns.collect())?;
        if first > 0 {
            table.number_rows((first + 1..=self.done).collect());
        }
        Ok(Some(table))
    }

    /// The rows as CSV, with no header.
    pub fn into_text(self) -> impl Read + Send {
        Text { rows: self, line: VecDeque::new() }
    }

    /// Gives `take` each cell of the next row with its column, if there is another row.
    fn next(&mut self, mut take: impl FnMut(usize, &str)) -> Result<bool> {
        guarded(&self.name, || {
            let (Some(row), mut text) = (self.rows.next(), String::new()) else { return Ok(false) };
            for (column, ((_, cell), field)) in row?.get_column_iter().zip(&self.fields).enumerate()
            {
                text.clear();
                write_cell(&mut text, cell, field)?;
                take(column, &text);
            }
            self.done += 1;
            Ok(true)
        })
    }
}

struct Text {
    rows: Rows,
    /// What is left of the latest row.
    line: VecDeque<u8>,
}

impl Read for Text {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self { rows, line } = self;
        let width = rows.fields.len();
        if line.is_empty() {
            let read = rows.next(|column, cell| {
                match cell.contains(['"', ',', '\r', '\n']) || (cell.is_empty() && width == 1) {
                    true => line.extend(format!("\"{}\"", cell.replace('"', "\"\"")).as_bytes()),
                    false => line.extend(cell.as_bytes()),
                }
                line.push_back(if column + 1 == width { b'\n' } else { b',' });
            });
            read.map_err(|error| io::Error::other(error.cause()))?;
        }
        line.read(buffer)
    }
}

/// The library checks some of a file's claims only by assertions.
fn guarded<T>(name: &str, work: impl FnOnce() -> Result<T, Box<dyn Failure>>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("it is damaged".into())).map_err(
        |why| {
            let foreign = |why| Error::new(name, format!("it cannot be read as Parquet ({why})"));
            why.downcast().map_or_else(foreign, |own| *own)
        },
    )
}

/// Spells a cell as a CSV file would.
fn write_cell(text: &mut String, cell: &Field, column: &Type) -> std::fmt::Result {
    let counts_nanoseconds = || {
        let logical = column.get_basic_info().logical_type_ref();
        matches!(logical, Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS)
    };
    let seconds = match *cell {
        Field::Null => return Ok(()),
        Field::Str(ref cell) => return text.write_str(cell),
        Field::Bytes(ref cell) => return text.write_str(&String::from_utf8_lossy(cell.data())),
        Field::Float(x) => return write!(text, "{x:?}"),
        Field::Double(x) => return write!(text, "{x:?}"),
        Field::Long(time)
            if matches!(column.get_basic_info().logical_type_ref(), Some(LogicalType::Time(_))) =>
        {
            return write!(text, "{}", DateTime::from_timestamp_nanos(time).time());
        }
        Field::Long(time) if counts_nanoseconds() => time.div_euclid(1_000_000_000),
        Field::TimestampMicros(time) => time.div_euclid(1_000_000),
        Field::TimestampMillis(time) => time.div_euclid(1000),
        _ => return write!(text, "{cell}"),
    };
    let time = DateTime::from_timestamp(seconds, 0).ok_or(std::fmt::Error)?;
    write!(text, "{}", time.naive_utc())
}
