//! The kinds of kernel, and what running any of them takes.

use std::fmt;
use std::ops::Range;

use fearless_simd::Simd;

use crate::fused::Registers;
use crate::{Aligned, Convolution, Fused, Isa, Pool, Product, Real, Spaces, Sparse};

/// One loop nest.
#[derive(Clone, Debug)]
pub enum Kernel {
    /// A dense matrix product.
    Product(Product),
    /// An elementwise program with reductions.
    Fused(Fused),
    /// A product whose left factor is a list of entries.
    Sparse(Sparse),
    /// A product with the windows of images.
    Convolution(Convolution),
    /// One number for each window and channel, or the reverse.
    Pool(Pool),
}

/// One thread's share of a kernel, from [`Kernel::split`].
#[derive(Clone, Debug)]
pub struct Part {
    pub(crate) rows: Range<usize>,
    pub(crate) columns: Range<usize>,
}

/// One thread's working space.
pub struct Scratch<T> {
    pub(crate) panels: Aligned<T>,
    pub(crate) registers: Registers<T>,
    pub(crate) offsets: Vec<usize>,
}

impl<T: Real> Scratch<T> {
    /// Enough space to run any of `kernels`.
    pub fn new<'a>(kernels: impl IntoIterator<Item = &'a Kernel>) -> Self {
        let (mut panels, mut slots, mut offsets) = (0, 0, 0);
        for kernel in kernels {
            let fused = match kernel {
                Kernel::Product(product) => {
                    panels = panels.max(product.panel_space::<T>());
                    product.epilogue.as_ref()
                }
                Kernel::Fused(fused) => Some(fused),
                Kernel::Convolution(convolution) => {
                    panels = panels.max(convolution.panel_space::<T>());
                    offsets = offsets.max(convolution.offset_space::<T>());
                    convolution.product.epilogue.as_ref()
                }
                Kernel::Sparse(_) | Kernel::Pool(_) => None,
            };
            slots = slots.max(fused.map_or(0, Fused::slots));
        }
        Self {
            panels: Aligned::zeros(panels),
            registers: Registers::new(slots),
            offsets: vec![0; offsets],
        }
    }
}

impl Kernel {
    /// Roughly how long this takes, in multiply-adds of a dense product.
    pub fn cost(&self) -> usize {
        match self {
            Self::Product(product) | Self::Convolution(Convolution { product, .. }) => {
                product.cost()
            }
            Self::Pool(pool) => pool.cost(),
            Self::Fused(fused) => fused.cost(),
            Self::Sparse(sparse) => sparse.cost(),
        }
    }

    /// At most `ways` parts that together do the work, and may run at the same time.
    /// The result is the same, bit for bit, however the work is split.
    pub fn split(&self, ways: usize) -> Vec<Part> {
        let by_rows = |len| shares(len, 1, ways).map(|rows| Part { rows, columns: 0..0 }).collect();
        match self {
            Self::Product(product) => product.split(ways),
            Self::Convolution(convolution) => convolution.split(ways),
            Self::Fused(fused) => by_rows(fused.pieces),
            Self::Pool(pool) => by_rows(pool.windows.images[0]),
            Self::Sparse(sparse) => shares(sparse.width, COLUMN_GRAIN, ways)
                .map(|columns| Part { rows: 0..0, columns })
                .collect(),
        }
    }

    /// Does one part of the work.
    ///
    /// # Safety
    /// `part` came from this kernel, and `scratch` was made for it. Every operand lies inside its
    /// space, and nothing but this kernel's parts writes what it reads or touches what it writes.
    /// An output overlaps no input, unless a [`Fused`] program walks both in the same way.
    pub unsafe fn run<T: Real>(
        &self,
        part: &Part,
        spaces: Spaces<'_, T>,
        scratch: &mut Scratch<T>,
        isa: Isa,
    ) {
        // SAFETY: the caller's promise.
        unsafe { T::run(self, part, spaces, scratch, isa) }
    }

    #[inline(always)]
    pub(crate) unsafe fn run_with<S: Simd, T: Real>(
        &self,
        simd: S,
        part: &Part,
        spaces: Spaces<'_, T>,
        scratch: &mut Scratch<T>,
    ) {
        // SAFETY: the promise made to `run`.
        unsafe {
            match self {
                Self::Product(product) => product.run(simd, part, spaces, scratch),
                Self::Fused(fused) => fused.run(simd, &part.rows, spaces, &mut scratch.registers),
                Self::Sparse(sparse) => sparse.run(simd, &part.columns, spaces),
                Self::Convolution(convolution) => convolution.run(simd, part, spaces, scratch),
                Self::Pool(pool) => pool.run(simd, &part.rows, spaces),
            }
        }
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Product(product) => product.fmt(f),
            Self::Fused(fused) => fused.fmt(f),
            Self::Sparse(sparse) => sparse.fmt(f),
            Self::Convolution(convolution) => convolution.fmt(f),
            Self::Pool(pool) => pool.fmt(f),
        }
    }
}

/// Threads divide columns in multiples of this, so that they write no cache line in common.
pub(crate) const COLUMN_GRAIN: usize = 16;

/// Share `index` of `ways` nearly equal shares of `0..len`, cut at multiples of `grain`.
#[inline(always)]
pub(crate) fn share(len: usize, grain: usize, ways: usize, index: usize) -> Range<usize> {
    if ways == 1 {
        return 0..len;
    }
    let cut = |index: usize| (len.div_ceil(grain) * index / ways * grain).min(len);
    cut(index)..cut(index + 1)
}

/// Every [`share`] that is not empty.
pub(crate) fn shares(len: usize, grain: usize, ways: usize) -> impl Iterator<Item = Range<usize>> {
    (0..ways).map(move |index| share(len, grain, ways, index)).filter(|share| !share.is_empty())
}
