//! The two number types that kernels work in.

use std::fmt;

use fearless_simd::{SimdFloatElement, dispatch};

use crate::{Isa, Kernel, Part, Scratch, Spaces};

/// A floating-point type, as a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Dtype {
    /// Single precision.
    #[default]
    F32,
    /// Double precision.
    F64,
}

impl Dtype {
    /// The size of one number in bytes.
    pub const fn bytes(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F64 => 8,
        }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "f{}", 8 * self.bytes())
    }
}

/// `f32` or `f64`.
///
/// An index lies in memory as the bits of one of these, so that a plan has a single element size.
pub trait Real: SimdFloatElement + Send + Sync + 'static {
    /// This type as a value.
    const DTYPE: Dtype;
    /// Zero.
    const ZERO: Self;

    /// The nearest number of this type.
    fn from_f64(value: f64) -> Self;
    /// The same number in double precision.
    fn to_f64(self) -> f64;
    /// Stores an index in a number's bits.
    fn from_index(index: u32) -> Self;
    /// Reads back what [`Real::from_index`] stored.
    fn to_index(self) -> u32;

    /// [`Kernel::run`] for one type, so that the kernels are compiled once, in this crate.
    #[doc(hidden)]
    unsafe fn run(_: &Kernel, _: &Part, _: Spaces<'_, Self>, _: &mut Scratch<Self>, _: Isa);
}

macro_rules! real {
    ($float:ty, $dtype:ident) => {
        impl Real for $float {
            const DTYPE: Dtype = Dtype::$dtype;
            const ZERO: Self = 0.0;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn from_index(index: u32) -> Self {
                Self::from_bits(index.into())
            }

            #[inline(always)]
            fn to_index(self) -> u32 {
                self.to_bits() as u32
            }

            #[inline(never)]
            unsafe fn run(
                kernel: &Kernel,
                part: &Part,
                spaces: Spaces<'_, Self>,
                scratch: &mut Scratch<Self>,
                isa: Isa,
            ) {
                // SAFETY: the caller's promise is passed on unchanged.
                dispatch!(isa.0, simd => unsafe { kernel.run_with(simd, part, spaces, scratch) })
            }
        }
    };
}

real!(f32, F32);
real!(f64, F64);

/// The widest vector of `T` in instruction set `S`.
pub(crate) type Vector<S, T> = <T as SimdFloatElement>::Native<S>;
