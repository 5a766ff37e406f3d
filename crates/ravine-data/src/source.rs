//! What a data file holds.

use crate::{Arrays, Shared, SparseRows, Table};

/// The inputs of a data set.
#[derive(Clone, Debug)]
pub enum Source {
    /// Rows that list only their cells that are not zero.
    Sparse(SparseRows),
    /// Named columns.
    Table(Table),
    /// Images of one size.
    Images(Images),
    /// Sequences, or other arrays of numbers.
    Arrays(Arrays),
}

impl Source {
    /// The number of rows or images.
    pub fn rows(&self) -> usize {
        match self {
            Self::Sparse(rows) => rows.rows(),
            Self::Table(table) => table.rows(),
            Self::Images(images) => images.rows(),
            Self::Arrays(arrays) => arrays.rows(),
        }
    }
}

/// Images of one size, with a byte for each value.
#[derive(Clone, Debug, PartialEq)]
pub struct Images {
    /// What messages call the images: usually their file.
    pub source: String,
    /// The shape of one image, such as `[28, 28]`.
    pub shape: Vec<usize>,
    /// The images one after another, each row-major.
    pub pixels: Shared<u8>,
}

impl Images {
    /// The number of images.
    pub fn rows(&self) -> usize {
        size(&self.shape).map_or(0, |size| self.pixels.len() / size)
    }
}

/// The number of values in a shape, unless it has none or too many to count.
pub(crate) fn size(shape: &[usize]) -> Option<usize> {
    let size = shape.iter().try_fold(1usize, |size, &length| size.checked_mul(length))?;
    (size > 0 && !shape.is_empty()).then_some(size)
}
