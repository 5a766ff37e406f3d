//! The lengths of a tensor's axes.

use std::fmt;
use std::ops::{Deref, DerefMut};

/// The lengths of up to [`Shape::MAX_RANK`] axes, outermost first. It reads as a slice.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    lengths: [usize; Self::MAX_RANK],
    rank: usize,
}

impl Shape {
    /// The most axes that a tensor may have.
    pub const MAX_RANK: usize = 8;
    /// The shape of a single number.
    pub const SCALAR: Self = Self { lengths: [0; Self::MAX_RANK], rank: 0 };
    const TOO_DEEP: [usize; Self::MAX_RANK] = [usize::MAX; Self::MAX_RANK];

    /// The number of elements, or `usize::MAX` if that overflows.
    pub fn size(&self) -> usize {
        self.iter().fold(1, |size, &length| size.saturating_mul(length))
    }

    /// This shape with another length on one axis.
    #[doc(hidden)]
    pub fn with(mut self, axis: usize, length: usize) -> Self {
        self[axis] = length;
        self
    }

    /// This shape with a new axis before `axis`.
    #[doc(hidden)]
    pub fn inserting(self, axis: usize, length: usize) -> Self {
        self[..axis].iter().chain([&length]).chain(&self[axis..]).copied().collect()
    }

    /// This shape without one axis.
    #[doc(hidden)]
    pub fn without(self, axis: usize) -> Self {
        self[..axis].iter().chain(&self[axis + 1..]).copied().collect()
    }

    /// The shape that both broadcast to by NumPy's rules, if there is one.
    #[doc(hidden)]
    pub fn broadcast(self, other: Self) -> Option<Self> {
        let rank = self.rank.max(other.rank);
        let (a, b) = (self.padded(rank), other.padded(rank));
        let join = |(&a, &b): (&usize, &usize)| (a == b || a == 1 || b == 1).then_some(a.max(b));
        a.iter().zip(b.iter()).map(join).collect()
    }

    /// Whether it was made from too many lengths. No tensor has such a shape.
    pub(crate) fn is_too_deep(&self) -> bool {
        self.lengths == Self::TOO_DEEP
    }

    /// This shape with leading axes of length one, up to `rank`.
    pub(crate) fn padded(self, rank: usize) -> Self {
        (self.rank..rank).map(|_| 1).chain(self.iter().copied()).collect()
    }

    /// This shape without its axes of length one.
    pub(crate) fn squeezed(self) -> Self {
        self.iter().copied().filter(|&length| length != 1).collect()
    }

    /// The step along each axis in row-major order.
    pub(crate) fn strides(self) -> Self {
        (0..self.rank).map(|axis| self[axis + 1..].iter().product()).collect()
    }
}

impl FromIterator<usize> for Shape {
    fn from_iter<I: IntoIterator<Item = usize>>(lengths: I) -> Self {
        let mut shape = Self::SCALAR;
        for length in lengths {
            if shape.rank < Self::MAX_RANK {
                shape.rank += 1;
                shape.lengths[shape.rank - 1] = length;
            } else {
                // Collecting cannot fail, so the first use of the shape reports it.
                shape.lengths = Self::TOO_DEEP;
            }
        }
        shape
    }
}

impl<const RANK: usize> From<[usize; RANK]> for Shape {
    fn from(lengths: [usize; RANK]) -> Self {
        lengths.into_iter().collect()
    }
}

impl From<&[usize]> for Shape {
    fn from(lengths: &[usize]) -> Self {
        lengths.iter().copied().collect()
    }
}

impl Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.lengths[..self.rank]
    }
}

impl DerefMut for Shape {
    fn deref_mut(&mut self) -> &mut [usize] {
        &mut self.lengths[..self.rank]
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &**self)
    }
}
