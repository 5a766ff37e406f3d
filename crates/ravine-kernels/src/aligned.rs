//! Buffers that start on a cache line.

use std::ops::{Deref, DerefMut};

use crate::Real;

const LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;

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
        let is_huge = cfg!(target_os = "linux") && len >= HUGE_PAGE / size_of::<T>();
        let alignment = if is_huge { HUGE_PAGE } else { LINE };
        let mut storage = vec![T::ZERO; len + alignment / size_of::<T>()];
        let start = storage.as_ptr().addr().wrapping_neg() % alignment / size_of::<T>();
        if is_huge {
            ask_for_huge_pages(&mut storage[start..][..len]);
        }
        Self { storage, start, len }
    }
}

/// A product walks across the rows of a large matrix, which in small pages is a page a row.
fn ask_for_huge_pages<T>(buffer: &mut [T]) {
    #[cfg(target_os = "linux")]
    // SAFETY: this is advice on memory that we own. It changes no contents, and may be refused.
    unsafe {
        libc::madvise(buffer.as_mut_ptr().cast(), size_of_val(buffer), libc::MADV_HUGEPAGE);
    }
    #[cfg(not(target_os = "linux"))]
    let _ = buffer;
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
