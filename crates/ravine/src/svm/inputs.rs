//! Encoded inputs as the matrices that the solvers read.

use std::borrow::Cow;

use super::{Matrix, Values};
use crate::coding::Coding;
use crate::data::{Real, Source, Value};
use crate::examples::Sample;
use crate::graph::{Array, Data, Dtype};
use crate::input::name_of;
use crate::optim::Field;
use crate::predictor::at_row;
use crate::{Error, Result};

/// Every row of `source`, borrowed from its encoded `field` where possible.
pub(super) fn matrix<'a>(
    coding: &Coding,
    source: &'a Source,
    field: &'a Field,
) -> Result<Matrix<'a>> {
    let matrix = match (source, field) {
        // Columns that training did not have still count in a distance.
        (Source::Sparse(rows), Field::Sparse(known))
            if rows.columns > known.width() && coding.encoder.used_columns().is_none() =>
        {
            let values = Values::F64(rows.values.doubles());
            Matrix::sparse(&rows.starts, &rows.indices[..], values, rows.columns)
        }
        (_, Field::Dense(array)) => {
            Matrix::dense(values(array), array.shape()[1..].iter().product())
        }
        (_, Field::Sparse(rows)) => {
            let (starts, indices, array) = rows.parts();
            Matrix::sparse(starts, indices, values(array), rows.width())
        }
        _ => return Err(Error::input(name_of(source), "an SVM needs rows of one length")),
    };
    matrix.map_err(|error| Error::input(name_of(source), error))
}

fn values<'a>(array: &'a Array) -> Values<'a> {
    match array.data() {
        Data::F32(values) => Values::F32(Cow::Borrowed(values)),
        Data::F64(values) => Values::F64(Cow::Borrowed(values)),
        Data::Indices(values) => values.iter().map(|&x| f64::from(x)).collect::<Vec<_>>().into(),
        Data::Bytes(bytes, factor) => {
            bytes.iter().map(|&x| (f64::from(x) * factor) as f32).collect::<Vec<_>>().into()
        }
    }
}

pub(super) fn of_sample<'a>(coding: &Coding, sample: Sample<'a>) -> Result<Matrix<'a>> {
    let all = matrix(coding, sample.examples.source, &sample.examples.dataset.fields()[0])?;
    if sample.rows.iter().copied().eq(0..all.rows() as u32) {
        return Ok(all);
    }
    Ok(all.select(&sample.rows.iter().map(|&row| row as usize).collect::<Vec<_>>()))
}

pub(super) fn named_rows<'v>(
    coding: &Coding,
    rows: &[impl AsRef<[(&'v str, Value<'v>)]>],
    dtype: Dtype,
) -> Result<Matrix<'static>> {
    fn encode<'v, T: Real>(
        coding: &Coding,
        rows: &[impl AsRef<[(&'v str, Value<'v>)]>],
    ) -> Result<Vec<T>> {
        let width = coding.encoder.width();
        let mut values = vec![T::default(); rows.len() * width];
        for (number, (row, out)) in (1..).zip(rows.iter().zip(values.chunks_mut(width))) {
            coding.encoder.encode_row(row.as_ref(), out).map_err(|error| at_row(&error, number))?;
        }
        Ok(values)
    }
    let values: Values = match dtype {
        Dtype::F32 => encode::<f32>(coding, rows)?.into(),
        Dtype::F64 => encode::<f64>(coding, rows)?.into(),
    };
    Matrix::dense(values, coding.encoder.width()).map_err(|error| Error::input("the rows", error))
}

/// A solver's error, in terms of the user's data.
pub(super) fn explain(coding: &Coding, source: &Source, error: super::Error) -> Error {
    let name = name_of(source);
    let super::Error::Overflow { column, value } = error else { return Error::input(name, error) };
    let place = match coding.encoder.column_of_input(column) {
        Some(column) => format!("{name}, column {column:?}"),
        None => format!("{name}, input {}", coding.encoder.index_of_input(column)),
    };
    Error::input(
        place,
        format!("the kernel overflows on values as large as {value:e}; scale the inputs"),
    )
}
