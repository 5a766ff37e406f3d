//! Numbers in either precision.

use ravine_kernels::{Aligned, Dtype, Real};

/// A run of numbers whose type is known only at run time.
#[derive(Clone, Debug)]
pub enum Values {
    /// Single precision.
    F32(Aligned<f32>),
    /// Double precision.
    F64(Aligned<f64>),
}

/// Evaluates an expression on the slice inside [`Values`], whichever type it has.
#[doc(hidden)]
#[macro_export]
macro_rules! with_values {
    ($values:expr, |$slice:ident| $body:expr) => {
        match $values {
            $crate::Values::F32($slice) => $body,
            $crate::Values::F64($slice) => $body,
        }
    };
}

impl Values {
    /// `len` zeros.
    pub fn zeros(dtype: Dtype, len: usize) -> Self {
        match dtype {
            Dtype::F32 => Self::F32(Aligned::zeros(len)),
            Dtype::F64 => Self::F64(Aligned::zeros(len)),
        }
    }

    /// Their type.
    pub fn dtype(&self) -> Dtype {
        match self {
            Self::F32(_) => Dtype::F32,
            Self::F64(_) => Dtype::F64,
        }
    }

    /// How many there are.
    pub fn len(&self) -> usize {
        with_values!(self, |values| values.len())
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One of them.
    pub fn get(&self, index: usize) -> f64 {
        with_values!(self, |values| values[index].to_f64())
    }

    /// Each of them in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = f64> + Clone {
        (0..self.len()).map(|index| self.get(index))
    }

    /// All of them.
    pub fn to_vec(&self) -> Vec<f64> {
        self.iter().collect()
    }

    /// Whether none is infinite or NaN.
    pub fn is_finite(&self) -> bool {
        with_values!(self, |values| values.iter().fold(true, |all, value| all & value.is_finite()))
    }

    /// Overwrites them from the start, as far as `numbers` goes.
    pub fn assign(&mut self, numbers: impl IntoIterator<Item = f64>) {
        with_values!(self, |values| values
            .iter_mut()
            .zip(numbers)
            .for_each(|(to, from)| *to = Real::from_f64(from)));
    }

    /// The same, for an input that holds indices.
    #[doc(hidden)]
    pub fn assign_indices(&mut self, indices: impl IntoIterator<Item = u32>) {
        with_values!(self, |values| values
            .iter_mut()
            .zip(indices)
            .for_each(|(to, from)| *to = Real::from_index(from)));
    }

    /// Overwrites them with as many others, without allocating.
    pub fn copy_from(&mut self, other: &Self) {
        match (self, other) {
            (Self::F32(to), Self::F32(from)) => to.copy_from_slice(from),
            (Self::F64(to), Self::F64(from)) => to.copy_from_slice(from),
            (to, from) => to.assign(from.iter()),
        }
    }
}

impl PartialEq for Values {
    fn eq(&self, other: &Self) -> bool {
        self.dtype() == other.dtype() && self.iter().eq(other.iter())
    }
}
