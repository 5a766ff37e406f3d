//! Sparse rows as inputs.

use crate::Result;
use crate::coding::Coding;
use crate::data::{Numbers, SparseRows};
use crate::graph::{Array, Dtype};
use crate::optim::{self, Field};

impl Coding {
    /// The rows, borrowed unless they have columns that training did not, which are left out.
    pub(crate) fn sparse_inputs<'a>(
        &self,
        rows: &'a SparseRows,
        dtype: Dtype,
    ) -> Result<Field<'a>> {
        self.encoder.check_sparse(rows)?;
        let largest = if dtype == Dtype::F32 { f32::MAX.into() } else { f64::MAX };
        if let Some(at) = rows.values.iter().position(|x| x.is_nan() || x.abs() > largest) {
            let row = rows.starts.partition_point(|&start| start <= at) - 1;
            let (index, x) = (rows.indices[at], rows.values.get(at));
            let cause =
                format!("{x:e}, at index {index}, is too large or not finite as an {dtype}");
            return Err(crate::Error::input(rows.place(row), cause));
        }
        let width = self.encoder.width();
        if rows.columns <= width {
            let values = match dtype {
                Dtype::F32 => Array::new([rows.values.len()], rows.values.singles()),
                Dtype::F64 => Array::new([rows.values.len()], rows.values.doubles()),
            };
            let (starts, indices) = (&rows.starts[..], &rows.indices[..]);
            return Ok(optim::SparseRows::new(width, starts, indices, values?)?.into());
        }
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in 0..rows.rows() {
            for (column, x) in rows.row(row).filter(|&(column, _)| column < width) {
                indices.push(column as u32);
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
