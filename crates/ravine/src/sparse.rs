//! Sparse rows as inputs.

use std::borrow::Cow;

use crate::Result;
use crate::coding::Coding;
use crate::data::SparseRows;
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
        let width = self.encoder.width();
        let (mut starts, mut indices, mut values) =
            (Cow::from(&rows.starts), Cow::from(&rows.indices), Cow::from(&rows.values));
        if rows.columns > width {
            (starts, indices, values) = (vec![0].into(), Vec::new().into(), Vec::new().into());
            for row in 0..rows.rows() {
                for (column, x) in rows.row(row).filter(|&(column, _)| column < width) {
                    indices.to_mut().push(column as u32);
                    values.to_mut().push(x);
                }
                starts.to_mut().push(values.len());
            }
        }
        let values = match dtype {
            Dtype::F32 => {
                Array::new([values.len()], values.iter().map(|&x| x as f32).collect::<Vec<_>>())
            }
            Dtype::F64 => Array::new([values.len()], values),
        };
        Ok(Field::Sparse(optim::SparseRows::new(width, starts, indices, values?)?))
    }
}
