//! Shorthands for vector code.

use fearless_simd::SimdFloatElement;
use fearless_simd::prelude::*;
use ravine_kernels::Real;

/// The widest vector of `T` in instruction set `S`.
pub(crate) type Vector<S, T> = <T as SimdFloatElement>::Native<S>;

#[inline(always)]
pub(crate) fn splat<S: Simd, T: Real>(simd: S, value: f64) -> Vector<S, T> {
    Vector::<S, T>::splat(simd, T::from_f64(value))
}

/// Evaluates an expression in the processor's best instruction set. Whatever it calls must be
/// inlined to benefit.
macro_rules! vectorised {
    ($simd:pat => $body:expr) => {
        fearless_simd::dispatch!(ravine_kernels::lanes::level(), $simd => $body)
    };
}
pub(crate) use vectorised;
