//! Parquet files with flat columns, read column by column.

mod batch;
mod decode;
mod guard;
mod lines;
mod strip;

use std::io::{BufReader, Seek, SeekFrom};

use bytes::Bytes;
use parquet::basic::Repetition;
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::schema::types::{ColumnDescPtr, Type};

use super::delimited::check_width;
use super::input::{Input, MAX_BYTES, check_size};
use super::stored::Stored;
use super::{ReadOptions, Room};
use crate::error::quoted;
use crate::{Error, Result, Table, parallel};
pub(super) use batch::{Batch, Gathered, Schema};
use guard::{CheckedPages, guarded};
use strip::Form;

/// The memory for what has been decoded, but is not yet in the table of a whole file.
const AT_ONCE: Room = Room { bytes: 24 << 20, each_row: 0 };
/// So many rows are read before anything is known of their size.
const FIRST_ROWS: usize = 64;

pub(super) fn parse(input: Input, options: &ReadOptions) -> Result<Table> {
    let mut rows = Rows::open(input, options)?;
    let name = &rows.schema.name;
    check_size(rows.claimed_bytes, None).map_err(|why| Error::new(name, why))?;
    if rows.count.saturating_mul(rows.columns.len()) as u64 > MAX_BYTES / 2 {
        return Err(Error::new(name, "it is over the limit of 2^30 cells"));
    }
    let schema = rows.schema.clone();
    let mut all = Gathered::new(&schema);
    while let Some(batch) = rows.next(AT_ONCE)? {
        all.add(&batch);
    }
    all.into_table()
}

/// A file's rows, a batch at a time. It holds a page and a dictionary of each column.
pub(super) struct Rows {
    pub schema: Schema,
    file: SerializedFileReader<Stored>,
    /// The flat columns, with their positions among all the leaves of the file's schema.
    columns: Vec<(usize, ColumnDescPtr)>,
    /// The readers of the open row group, the rows that it has left, and the next group.
    readers: Vec<ColumnReader>,
    left: usize,
    next_group: usize,
    /// What the file says that it has, unpacked.
    count: usize,
    claimed_bytes: u64,
    /// How many rows it has given, and the bytes of one of the latest.
    done: usize,
    row_bytes: usize,
}

impl Rows {
    pub fn open(input: Input, options: &ReadOptions) -> Result<Self> {
        let (name, stored) = input.into_stored()?;
        guarded(&name, || {
            let refuse = |cause: &str| Err(Error::new(&name, cause).into());
            let file = SerializedFileReader::new(stored)?;
            let (groups, about) = (file.metadata().row_groups(), file.metadata().file_metadata());
            let fields = about.schema().get_fields();
            check_width(&name, fields.len())?;
            let is_nested = |it: &Type| {
                it.is_group() || it.get_basic_info().repetition() == Repetition::REPEATED
            };
            let is_read = |it: &Type| options.header.is_none() || options.expects(it.name());
            if let Some(nested) = fields.iter().find(|field| is_nested(field) && is_read(field)) {
                let column = quoted(nested.name());
                return refuse(&format!("column {column} holds lists or records; flatten it"));
            }
            let leaves = about.schema_descr();
            let columns = leaves.columns().iter().cloned().enumerate();
            let columns: Vec<_> =
                columns.filter(|&(at, _)| !is_nested(leaves.get_column_root(at))).collect();
            let total = |size: fn(&_) -> i64| {
                groups.iter().map(|group| size(group) as u64).fold(0, u64::saturating_add)
            };
            let (count, claimed_bytes) =
                (total(|group| group.num_rows()), total(|group| group.total_byte_size()));
            if columns.is_empty() {
                return refuse("it has no columns");
            } else if count == 0 {
                return refuse("it has no rows");
            } else if count >= 1 << 31 {
                return refuse("it is over the limit of 2^31 rows");
            }
            let forms = columns.iter().map(|(_, column)| (column.name().into(), Form::of(column)));
            Ok(Self {
                schema: Schema { name: name.clone(), columns: forms.collect() },
                file,
                columns,
                readers: Vec::new(),
                left: 0,
                next_group: 0,
                count: count as usize,
                claimed_bytes,
                done: 0,
                row_bytes: 0,
            })
        })
    }

    /// The next rows that fit in `room`, unless none is left.
    pub fn next(&mut self, room: Room) -> Result<Option<Batch>> {
        let mut batch = Batch::empty(self.done, self.columns.len());
        while self.done < self.count {
            let left = Room { bytes: room.bytes.saturating_sub(batch.weight(room)), ..room };
            // Only reading tells how long text is, so the steps start short.
            let step = left.rows(self.row_bytes).min(self.done.max(FIRST_ROWS));
            if batch.rows > 0 && step <= batch.rows.div_ceil(16) {
                break;
            }
            self.read(step, &mut batch)?;
        }
        Ok((batch.rows > 0).then_some(batch))
    }

    /// Adds at least one row to a batch, and at `most` so many.
    fn read(&mut self, most: usize, batch: &mut Batch) -> Result<()> {
        let name = &self.schema.name;
        while self.left == 0 {
            self.readers.clear();
            guarded(name, || {
                let group = self.file.get_row_group(self.next_group)?;
                for (at, column) in &self.columns {
                    let pages = CheckedPages(group.get_column_page_reader(*at)?);
                    self.readers.push(get_column_reader(column.clone(), Box::new(pages)));
                }
                self.left = group.metadata().num_rows() as usize;
                Ok(())
            })?;
            self.next_group += 1;
        }
        let (rows, before) = (most.min(self.left), batch.bytes());
        let columns = self.readers.iter_mut().zip(&self.columns).zip(&mut batch.strips);
        let threads = parallel::threads_for(rows * self.columns.len());
        let outcomes = parallel::map(threads, columns, |((reader, (_, column)), strip)| {
            guarded(name, || decode::cells(reader, column, rows, strip))
        });
        outcomes.into_iter().collect::<Result<()>>()?;
        (self.left, self.done) = (self.left - rows, self.done + rows);
        (batch.rows, self.row_bytes) = (batch.rows + rows, (batch.bytes() - before) / rows);
        Ok(())
    }
}

impl Length for Stored {
    fn len(&self) -> u64 {
        self.length
    }
}

/// The library's own reader of a `File` shares one position between all columns, and so all threads.
impl ChunkReader for Stored {
    type T = BufReader<Self>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        let mut reader = self.clone();
        reader.seek(SeekFrom::Start(start))?;
        Ok(BufReader::with_capacity(1 << 10, reader))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        Ok(self.stretch(start, length)?.into())
    }
}
