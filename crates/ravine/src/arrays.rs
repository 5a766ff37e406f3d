//! Arrays and sequences as a network's inputs.

use crate::coding::Coding;
use crate::data::{Arrays, Real};
use crate::graph::{Array, Dtype, Element};
use crate::optim::Field;
use crate::{Error, Result};

impl Coding {
    pub(crate) fn array_inputs(&self, arrays: &Arrays, dtype: Dtype) -> Result<Field<'static>> {
        match dtype {
            Dtype::F32 => self.field::<f32>(arrays),
            Dtype::F64 => self.field::<f64>(arrays),
        }
    }

    fn field<T: Real + Element + 'static>(&self, arrays: &Arrays) -> Result<Field<'static>> {
        let (values, shape) = (self.encoder.encode_arrays::<T>(arrays)?, self.encoder.shape());
        if let Some((row, length)) = (1..).zip(arrays.lengths()).find(|row| row.1 != shape[0]) {
            let cause = format!(
                "its length is {length}, but this model reads only rows of length {}; rows may \
                 differ in length for a recurrent model",
                shape[0]
            );
            return Err(Error::input(format!("{}, row {row}", arrays.source()), cause));
        }
        Ok(Array::new(&[&[arrays.rows()], &shape[..]].concat()[..], values)?.into())
    }
}
