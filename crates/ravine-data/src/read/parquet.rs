//! Parquet files with flat columns.

use std::error::Error as Failure;
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use chrono::DateTime;
use parquet::basic::{LogicalType, Repetition, TimeUnit};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::schema::types::Type;

use super::ReadOptions;
use super::delimited::check_width;
use super::input::{MAX_BYTES, check_size};
use crate::cells::Packer;
use crate::error::quoted;
use crate::{Column, Error, Result, Table};

pub(super) fn parse(name: &str, bytes: Vec<u8>, options: &ReadOptions) -> Result<Table> {
    // The library checks some of a file's claims only by assertions.
    let read = catch_unwind(AssertUnwindSafe(|| read(name, bytes.into(), options)));
    let columns = read.unwrap_or_else(|_| Err("it is damaged".into())).map_err(|why| {
        let foreign = |why| Error::new(name, format!("it cannot be read as Parquet ({why})"));
        why.downcast().map_or_else(foreign, |own| *own)
    })?;
    let table = Table::new(name, columns)?;
    if table.rows() == 0 { Err(Error::new(name, "it has no rows")) } else { Ok(table) }
}

fn read(name: &str, bytes: Bytes, options: &ReadOptions) -> Result<Vec<Column>, Box<dyn Failure>> {
    let reader = SerializedFileReader::new(bytes)?;
    let (groups, about) = (reader.metadata().row_groups(), reader.metadata().file_metadata());
    let fields = about.schema().get_fields();
    check_width(name, fields.len())?;
    let is_nested =
        |it: &Type| it.is_group() || it.get_basic_info().repetition() == Repetition::REPEATED;
    let is_read = |it: &Type| options.header.is_none() || options.expects(it.name());
    if let Some(nested) = fields.iter().find(|field| is_nested(field) && is_read(field)) {
        let cause = format!("column {} holds lists or records; flatten it", quoted(nested.name()));
        return Err(Error::new(name, cause).into());
    }
    let total = |size: fn(&_) -> i64| groups.iter().map(size).fold(0, i64::saturating_add) as u64;
    check_size(total(|group| group.total_byte_size()), None)
        .map_err(|why| Error::new(name, why))?;
    if total(|group| group.num_rows()).saturating_mul(fields.len() as u64) > MAX_BYTES / 2 {
        return Err(Error::new(name, "it is over the limit of 2^30 cells").into());
    }

    let (mut packers, mut text) = (vec![Packer::default(); fields.len()], String::new());
    for row in reader.get_row_iter(None)? {
        for (((_, cell), packer), field) in row?.get_column_iter().zip(&mut packers).zip(fields) {
            text.clear();
            write_cell(&mut text, cell, field)?;
            packer.push(&text);
        }
    }
    let columns = fields.iter().zip(packers);
    Ok(columns.map(|(field, packer)| Column::packed(field.name().into(), packer)).collect())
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
