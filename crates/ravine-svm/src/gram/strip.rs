//! A few rows, transposed so that each is a lane of the vectors that multiply them.

use ravine_kernels::{Aligned, Real};

use super::points::{Points, Storage};

/// The cache lines in one row of a full strip.
pub(super) const LINES: usize = 4;
/// Up to this many sparse columns, a strip has a row for each. Beyond, only for those it uses.
pub(super) const NARROW: usize = 1024;

pub(crate) struct Strip<T> {
    /// The rows that it holds.
    pub points: Vec<u32>,
    /// Their count, padded to whole cache lines.
    pub width: usize,
    /// Their squared lengths times the kernel's factor.
    pub terms: Aligned<T>,
    storage: Aligned<T>,
    depth: usize,
    /// For wide sparse rows, where each column is. Unused ones share row 0, which holds zeros.
    pub slots: Vec<u32>,
    used: Vec<u32>,
}

impl<T: Real> Strip<T> {
    pub const CAPACITY: usize = LINES * Aligned::<T>::LINE;

    pub fn new() -> Self {
        let (terms, storage) = (Aligned::zeros(Self::CAPACITY), Aligned::zeros(0));
        Self { points: vec![], width: 0, terms, storage, depth: 0, slots: vec![], used: vec![] }
    }

    /// About how many bytes a strip of these rows takes.
    pub fn bytes(source: &Points<T>) -> usize {
        let depth = match &source.storage {
            Storage::Dense(_) => source.width,
            Storage::Sparse { entries, .. } => {
                source.width.min(Self::CAPACITY / 2 * entries.len() / source.norms.len().max(1))
            }
            Storage::Given { .. } => 0,
        };
        (depth + 1) * Self::CAPACITY * size_of::<T>()
    }

    /// A `depth × width` matrix.
    pub fn values(&self) -> &[T] {
        &self.storage[..self.depth * self.width]
    }

    pub fn pack(&mut self, source: &Points<T>, points: &[u32], factor: f64) {
        points.clone_into(&mut self.points);
        self.width = points.len().next_multiple_of(Aligned::<T>::LINE);
        self.terms.fill(T::ZERO);
        for (term, &point) in self.terms.iter_mut().zip(points) {
            *term = T::from_f64(factor * source.norms[point as usize]);
        }
        self.depth = match source.storage {
            Storage::Given { .. } => 0,
            Storage::Sparse { .. } if source.width > NARROW => self.assign_slots(source),
            _ => source.width,
        };
        let (width, len) = (self.width, self.depth * self.width);
        if self.storage.len() < len {
            self.storage = Aligned::zeros(len + len / 4);
        }
        let values = &mut self.storage[..len];
        values.fill(T::ZERO);
        for (lane, &point) in points.iter().enumerate() {
            match &self.slots[..] {
                [] => source.visit(point, |column, x| values[column * width + lane] = x),
                slots => source.visit(point, |column, x| {
                    values[slots[column] as usize * width + lane] = x;
                }),
            }
        }
    }

    fn assign_slots(&mut self, source: &Points<T>) -> usize {
        self.slots.resize(source.width, 0);
        self.used.drain(..).for_each(|column| self.slots[column as usize] = 0);
        for &point in &self.points {
            source.visit(point, |column, _| {
                if self.slots[column] == 0 {
                    self.used.push(column as u32);
                    self.slots[column] = self.used.len() as u32;
                }
            });
        }
        self.used.len() + 1
    }
}
