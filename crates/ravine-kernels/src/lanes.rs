//! Vector maths for other crates' own `fearless_simd` loops.

use std::f64::consts::LN_2;

use fearless_simd::Level;
use fearless_simd::prelude::*;

use crate::Isa;
use crate::math::Math;
use crate::real::{Dtype, Real, Vector};

/// The polynomial that meets `(2ʳ - 1) / r` at six Chebyshev nodes of `-½..½`, lowest term first.
const EXP2: [f64; 6] = [
    0.6931471880262293,
    0.24022650760568126,
    0.05550357114219079,
    0.009618082557281556,
    0.0013390863364750479,
    0.00015453162944625192,
];

/// The instruction set to dispatch on: that of [`Isa::best`].
#[inline]
pub fn level() -> Level {
    Isa::best().0
}

/// The hyperbolic tangent of each lane.
#[inline(always)]
pub fn tanh<S: Simd, T: Real>(simd: S, x: Vector<S, T>) -> Vector<S, T> {
    Math::<S, T>::new(simd).tanh(x)
}

/// `2ˣ` for `x` up to 1, as a Gaussian needs. In `f32` it takes half the operations of a general
/// exponential, and never returns less than `2⁻¹⁰⁰`, so its products are not subnormal.
#[inline(always)]
pub fn decay<S: Simd, T: Real>(simd: S, x: Vector<S, T>) -> Vector<S, T> {
    let math = Math::<S, T>::new(simd);
    if matches!(T::DTYPE, Dtype::F64) {
        return math.exp(x * math.splat(LN_2));
    }
    let x = x.max(math.splat(-100.0));
    // Adding this rounds to a whole number, which is left in the low bits.
    let whole = math.splat(f64::from(3 << 22));
    let rounded = x + whole;
    let r = x - (rounded - whole);
    let mut power = math.splat(EXP2[5]);
    for coefficient in [EXP2[4], EXP2[3], EXP2[2], EXP2[1], EXP2[0], 1.0] {
        power = power.mul_add(r, math.splat(coefficient));
    }
    Vector::<S, T>::from_bits(power.to_bits() + (rounded.to_bits() << 23))
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    fn decay_of<S: Simd>(simd: S, x: f32) -> f32 {
        decay::<S, f32>(simd, Vector::<S, f32>::splat(simd, x))[0]
    }

    #[test]
    fn decay_is_within_two_units_in_the_last_place() {
        for isa in Isa::all() {
            for x in (-12_000..=100).map(|step| step as f32 * 0.009_973) {
                let found = f64::from(dispatch!(isa.0, simd => decay_of(simd, x)));
                let exact = f64::from(x.max(-100.0)).exp2();
                assert!((found / exact - 1.0).abs() < 2.0 * f64::from(f32::EPSILON), "{x}");
            }
        }
    }
}
