//! A strip is some cells of one column as plain bytes, which can be cut anywhere and kept on disk.

use parquet::basic::{ConvertedType, LogicalType, Type};
use parquet::schema::types::ColumnDescriptor;

use crate::Column;
use crate::cells::Packer;

/// A missing whole number, as in pandas and R.
pub(super) const NO_NUMBER: i64 = i64::MIN;
/// What follows each cell of text. No UTF-8 has it.
pub(super) const END: u8 = 0xff;

/// How a strip holds its cells. Numbers are little-endian.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Single,
    Double,
    Whole,
    Text,
}

impl Form {
    pub fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType::*;
        let is_time = matches!(
            column.logical_type_ref(),
            Some(LogicalType::Time(_) | LogicalType::Timestamp(_))
        );
        match (column.physical_type(), column.converted_type()) {
            (Type::FLOAT, _) => Self::Single,
            (Type::DOUBLE, _) => Self::Double,
            (
                Type::INT32 | Type::INT64,
                NONE | INT_8 | INT_16 | INT_32 | INT_64 | UINT_8 | UINT_16 | UINT_32,
            ) if !is_time => Self::Whole,
            _ => Self::Text,
        }
    }

    /// Takes so many cells from the front of a strip, if it has them.
    #[inline]
    pub fn split<'a>(self, strip: &mut &'a [u8], cells: usize) -> Option<&'a [u8]> {
        let length = match self {
            Self::Single => 4 * cells,
            Self::Double | Self::Whole => 8 * cells,
            Self::Text if cells == 0 => 0,
            Self::Text => memchr::memchr_iter(END, strip).nth(cells - 1)? + 1,
        };
        strip.split_off(..length)
    }
}

/// A column that is being put together from strips.
pub(super) enum Growing {
    Singles(Vec<f32>),
    Doubles(Vec<f64>),
    Whole(Packer),
    Text(Packer),
}

impl Growing {
    pub fn new(form: Form) -> Self {
        match form {
            Form::Single => Self::Singles(Vec::new()),
            Form::Double => Self::Doubles(Vec::new()),
            Form::Whole => Self::Whole(Packer::default()),
            Form::Text => Self::Text(Packer::default()),
        }
    }

    pub fn add(&mut self, strip: &[u8]) {
        match self {
            Self::Singles(all) => {
                all.extend(strip.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)))
            }
            Self::Doubles(all) => {
                all.extend(strip.as_chunks().0.iter().map(|&it| f64::from_le_bytes(it)))
            }
            Self::Whole(packer) => {
                for &bytes in strip.as_chunks().0 {
                    match i64::from_le_bytes(bytes) {
                        NO_NUMBER => packer.push(""),
                        number => packer.push_whole(number),
                    }
                }
            }
            Self::Text(packer) => {
                let mut start = 0;
                for end in memchr::memchr_iter(END, strip) {
                    packer.push_bytes(&strip[start..], end - start);
                    start = end + 1;
                }
            }
        }
    }

    pub fn into_column(self, name: String) -> Column {
        match self {
            Self::Singles(all) => Column::singles(name, all),
            Self::Doubles(all) => Column::doubles(name, all),
            Self::Whole(packer) | Self::Text(packer) => Column::packed(name, packer),
        }
    }
}
