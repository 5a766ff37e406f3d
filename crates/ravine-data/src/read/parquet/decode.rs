//! From the library's typed readers to strips.

use std::fmt::Write;
use std::ops::Range;

use chrono::DateTime;
use foldhash::HashMap;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::{ByteArray, DataType};
use parquet::record::Field;
use parquet::schema::types::{ColumnDescPtr, Type};

use super::guard::Failure;
use super::strip::{END, Form, NO_NUMBER};
use crate::read::input::check_size;

/// So many cells are decoded at once, and stay in the cache until they are written.
const TILE: usize = 4096;
/// The spellings of so many values are remembered, which is the days of decades.
const MOST_KNOWN: usize = 1 << 14;

/// Adds a column's next `rows` to a strip.
pub(super) fn cells(
    reader: &mut ColumnReader,
    column: &ColumnDescPtr,
    rows: usize,
    strip: &mut Vec<u8>,
) -> Result<(), Failure> {
    use ColumnReader::*;
    let is_whole = Form::of(column) == Form::Whole;
    let is_unsigned = column.converted_type() == ConvertedType::UINT_32;
    let mut text = Speller { column, text: String::new(), known: HashMap::default() };
    let (mut to, none) = (Sink { rows, strip }, NO_NUMBER.to_le_bytes());
    match reader {
        FloatColumnReader(from) => to.numbers(from, f32::NAN.to_le_bytes(), |x| x.to_le_bytes()),
        DoubleColumnReader(from) => to.numbers(from, f64::NAN.to_le_bytes(), |x| x.to_le_bytes()),
        Int32ColumnReader(from) if is_whole => to.numbers(from, none, |&x| {
            if is_unsigned { i64::from(x as u32) } else { i64::from(x) }.to_le_bytes()
        }),
        Int64ColumnReader(from) if is_whole => to.numbers(from, none, |x| x.to_le_bytes()),
        Int32ColumnReader(from) => to.text(from, |&x, strip| {
            text.recurring(x.into(), || Field::convert_int32(column, x), strip)
        }),
        Int64ColumnReader(from) => {
            to.text(from, |&x, strip| text.recurring(x, || Field::convert_int64(column, x), strip))
        }
        Int96ColumnReader(from) => {
            to.text(from, |&x, strip| text.write(&Field::convert_int96(column, x), strip))
        }
        BoolColumnReader(from) => to.text(from, |&x, strip| {
            strip.extend(if x { "true" } else { "false" }.as_bytes());
            Ok(())
        }),
        ByteArrayColumnReader(from) => to.text(from, |x, strip| text.bytes(x, strip)),
        FixedLenByteArrayColumnReader(from) => to.text(from, |x, strip| text.bytes(x, strip)),
    }
}

/// A strip that is to get so many more cells.
struct Sink<'a> {
    rows: usize,
    strip: &'a mut Vec<u8>,
}

impl Sink<'_> {
    fn numbers<T: DataType, const N: usize>(
        &mut self,
        from: &mut ColumnReaderImpl<T>,
        missing: [u8; N],
        bytes_of: impl Fn(&T::T) -> [u8; N],
    ) -> Result<(), Failure> {
        tiles(from, self.rows, |values, levels| {
            let first = self.strip.len();
            self.strip.resize(first + N * levels.len().max(values.len()), 0);
            let cells = self.strip[first..].as_chunks_mut().0.iter_mut();
            if levels.len() <= values.len() {
                cells.zip(values).for_each(|(cell, value)| *cell = bytes_of(value));
            } else {
                let values = with_gaps(values, levels);
                cells.zip(values).for_each(|(cell, it)| *cell = it.map_or(missing, &bytes_of));
            }
            Ok(())
        })
    }

    fn text<T: DataType>(
        &mut self,
        from: &mut ColumnReaderImpl<T>,
        mut write: impl FnMut(&T::T, &mut Vec<u8>) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        tiles(from, self.rows, |values, levels| {
            for cell in with_gaps(values, levels) {
                cell.map_or(Ok(()), |cell| write(cell, self.strip))?;
                self.strip.push(END);
            }
            Ok(())
        })
    }
}

/// Shows `take` the values of so many rows, a tile at a time. If cells can be missing, it also gets
/// a level for each row, which is 1 if that has a value.
fn tiles<T: DataType>(
    from: &mut ColumnReaderImpl<T>,
    rows: usize,
    mut take: impl FnMut(&[T::T], &[i16]) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let (mut values, mut levels) = (Vec::new(), Vec::new());
    for first in (0..rows).step_by(TILE) {
        let count = TILE.min(rows - first);
        values.clear();
        levels.clear();
        if from.read_records(count, Some(&mut levels), None, &mut values)?.0 != count {
            return Err("a column has fewer cells than there are rows".into());
        }
        take(&values, &levels)?;
    }
    Ok(())
}

fn with_gaps<'a, T>(values: &'a [T], levels: &'a [i16]) -> impl Iterator<Item = Option<&'a T>> {
    let (rows, mut values) = (0..levels.len().max(values.len()), values.iter());
    rows.map(
        move |row| if levels.get(row).is_none_or(|&it| it == 1) { values.next() } else { None },
    )
}

/// Writes one column's cells as text.
struct Speller<'a> {
    column: &'a ColumnDescPtr,
    text: String,
    /// Where some values are already spelt in the strip.
    known: HashMap<i64, Range<usize>>,
}

impl Speller<'_> {
    fn write(&mut self, cell: &Field, strip: &mut Vec<u8>) -> Result<(), Failure> {
        self.text.clear();
        spell(&mut self.text, cell, self.column.self_type())?;
        strip.extend(self.text.as_bytes());
        Ok(())
    }

    fn recurring(
        &mut self,
        value: i64,
        cell: impl FnOnce() -> Field,
        strip: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        let start = strip.len();
        if let Some(place) = self.known.get(&value) {
            strip.extend_from_within(place.clone());
        } else {
            self.write(&cell(), strip)?;
            self.known
                .extend((self.known.len() < MOST_KNOWN).then_some((value, start..strip.len())));
        }
        Ok(())
    }

    #[inline]
    fn bytes(&mut self, cell: &ByteArray, strip: &mut Vec<u8>) -> Result<(), Failure> {
        let bytes = cell.data();
        // A few bytes of a file can repeat a long text without end.
        check_size((strip.len() + bytes.len()) as u64, None)?;
        if self.column.converted_type() == ConvertedType::UTF8 {
            if !bytes.is_ascii() && str::from_utf8(bytes).is_err() {
                return Err("a column of text is not UTF-8".into());
            }
            strip.extend(bytes);
            return Ok(());
        }
        self.write(&Field::convert_byte_array(self.column, cell.clone())?, strip)
    }
}

/// Spells a cell as a CSV file would.
pub(super) fn spell(text: &mut String, cell: &Field, column: &Type) -> std::fmt::Result {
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
