//! Sparse rows as inputs.

use crate::coding::Coding;
use crate::data::{Encoder, Numbers, Source, SparseRows};
use crate::graph::{self, Array, Dtype};
use crate::optim::{self, Field};
use crate::settings::{Family, ModelSpec, SvmSpec};
use crate::{Data, Result, Settings};

/// An encoder without the columns that the training rows leave empty, if that pays.
pub(crate) fn narrowed(data: &Data, train: &[u32], settings: &Settings) -> Option<Encoder> {
    match (&data.inputs, settings.model.as_deref()) {
        // A kernel has no weight for a column, and one that training lacked counts in a distance.
        (_, Some(ModelSpec::Svm(SvmSpec { family: Family::Kernel(_), .. }))) => None,
        (Source::Sparse(rows), _) => Encoder::of_used_columns(rows, train),
        _ => None,
    }
}

impl Coding {
    /// The rows, borrowed unless they have columns that training did not, which are left out.
    pub(crate) fn sparse_inputs<'a>(
        &self,
        rows: &'a SparseRows,
        dtype: Dtype,
    ) -> Result<Field<'a>> {
        self.encoder.check_sparse(rows)?;
        let values = match dtype {
            Dtype::F32 => Array::new([rows.values.len()], rows.values.singles())?,
            Dtype::F64 => Array::new([rows.values.len()], rows.values.doubles())?,
        };
        if let Some(at) = first_not_finite(&values) {
            let row = rows.starts.partition_point(|&start| start <= at) - 1;
            let (index, x) = (rows.indices[at], rows.values.get(at));
            let cause =
                format!("{x:e}, at index {index}, is too large or not finite as an {dtype}");
            return Err(crate::Error::input(rows.place(row), cause));
        }
        let (width, used) = (self.encoder.width(), self.encoder.used_columns());
        if rows.columns <= width && used.is_none() {
            let (starts, indices) = (&rows.starts[..], &rows.indices[..]);
            return Ok(optim::SparseRows::new(width, starts, indices, values)?.into());
        }
        let input_of = |column: usize| match used {
            Some(used) => used.binary_search(&(column as u32)).ok(),
            None => (column < width).then_some(column),
        };
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..rows.rows() {
            for (input, x) in rows.row(row).filter_map(|(column, x)| Some((input_of(column)?, x))) {
                indices.push(input as u32);
                values.push(x);
            }
            starts.push(values.len());
        }
        let values = match dtype {
            Dtype::F32 => Array::new([values.len()], Numbers::from(values).singles().into_owned()),
            Dtype::F64 => Array::new([values.len()], values),
        };
        Ok(optim::SparseRows::new(width, starts, indices, values?)?.into())
    }
}

fn first_not_finite(array: &Array) -> Option<usize> {
    fn first<T: Copy>(values: &[T], is_finite: impl Fn(T) -> bool) -> Option<usize> {
        // A loop that cannot stop early is vectorised.
        let is_sound = values.iter().fold(true, |is_sound, &x| is_sound & is_finite(x));
        if is_sound { None } else { values.iter().position(|&x| !is_finite(x)) }
    }
    match array.data() {
        graph::Data::F32(values) => first(values, f32::is_finite),
        graph::Data::F64(values) => first(values, f64::is_finite),
        _ => None,
    }
}
