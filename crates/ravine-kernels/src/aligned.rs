//! Buffers that start on a cache line.

use std::ops::{Deref, DerefMut};

use crate::Real;

const LINE: usize = 64;

/// A fixed run of numbers that starts on a cache line, so that no vector load straddles two.
#[derive(Debug)]
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Real> Aligned<T> {
    /// The numbers in one cache line.
    pub const LINE: usize = LINE / size_of::<T>();

    /// `len` zeros. Pages that are never written cost no memory.
    pub fn zeros(len: usize) -> Self {
        let storage = vec![T::ZERO; len + Self::LINE];
        let start = storage.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>();
        Self { storage, start, len }
    }
}

impl<T: Real> From<&[T]> for Aligned<T> {
    fn from(values: &[T]) -> Self {
        let mut buffer = Self::zeros(values.len());
        buffer.copy_from_slice(values);
        buffer
    }
}

impl<T: Real> Clone for Aligned<T> {
    fn clone(&self) -> Self {
        Self::from(&**self)
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.storage[self.start..][..self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..][..self.len]
    }
}
