//! Transcendental functions on vectors.
//!
//! Each reduces its argument to a short interval and sums a Taylor series there, with as many
//! terms as the type needs. The tests hold them to 4 units in the last place (8 for `erf`).

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LOG2_E};
use std::marker::PhantomData;

use fearless_simd::prelude::*;

use crate::real::{Dtype, Real, Vector};

/// ln 2 in two parts. The first has few enough bits that its product with an exponent is exact.
const LN_2: [f64; 2] = [0.693_145_751_953_125, 1.428_606_820_309_417_3e-6];

/// Vector maths in instruction set `S` on numbers of type `T`.
#[derive(Clone, Copy)]
pub(crate) struct Math<S, T>(S, PhantomData<T>);

impl<S: Simd, T: Real> Math<S, T> {
    const SINGLE: bool = matches!(T::DTYPE, Dtype::F32);
    const FRACTION_BITS: u32 = if Self::SINGLE { 23 } else { 52 };
    const EXPONENT_BIAS: f64 = if Self::SINGLE { 127.0 } else { 1023.0 };
    /// From here up, numbers are one apart, so adding it leaves an integer in the low bits.
    const WHOLE: f64 = (1u64 << Self::FRACTION_BITS) as f64;

    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self(simd, PhantomData)
    }

    #[inline(always)]
    pub fn splat(self, value: f64) -> Vector<S, T> {
        Vector::<S, T>::splat(self.0, T::from_f64(value))
    }

    /// Applies a scalar function to each lane.
    #[inline(always)]
    pub fn by_lane(self, a: Vector<S, T>, f: impl Fn(f64) -> f64) -> Vector<S, T> {
        Vector::<S, T>::from_fn(self.0, |lane| T::from_f64(f(a[lane].to_f64())))
    }

    /// `Σ coefficient(k) xᵏ` for `k` below `terms`.
    #[inline(always)]
    fn series(
        self,
        x: Vector<S, T>,
        terms: usize,
        coefficient: impl Fn(usize) -> f64,
    ) -> Vector<S, T> {
        let mut sum = self.splat(coefficient(terms - 1));
        for k in (0..terms - 1).rev() {
            sum = sum.mul_add(x, self.splat(coefficient(k)));
        }
        sum
    }

    /// Clamps to `±limit` and, unlike the instructions for it, keeps NaN.
    #[inline(always)]
    fn within(self, x: Vector<S, T>, limit: f64) -> Vector<S, T> {
        x.abs().simd_gt(self.splat(limit)).select(self.splat(limit).copysign(x), x)
    }

    #[inline(always)]
    fn round(self, x: Vector<S, T>) -> Vector<S, T> {
        x + self.splat(1.5 * Self::WHOLE) - self.splat(1.5 * Self::WHOLE)
    }

    /// `2ⁿ` for a whole `n` in the range of normal exponents.
    #[inline(always)]
    fn two_to(self, n: Vector<S, T>) -> Vector<S, T> {
        let biased = n + self.splat(Self::WHOLE + Self::EXPONENT_BIAS);
        Vector::<S, T>::from_bits(biased.to_bits() << Self::FRACTION_BITS)
    }

    /// `(n, p)` such that `eˣ = 2ⁿ (1 + p)`.
    #[inline(always)]
    fn split_exp(self, x: Vector<S, T>) -> (Vector<S, T>, Vector<S, T>) {
        let n = self.round(x * self.splat(LOG2_E));
        let r = n.mul_add(self.splat(-LN_2[1]), n.mul_add(self.splat(-LN_2[0]), x));
        let tail = self.series(r, if Self::SINGLE { 6 } else { 12 }, |k| INVERSE_FACTORIALS[k + 2]);
        (n, (r * r).mul_add(tail, r))
    }

    #[inline(always)]
    pub fn exp(self, x: Vector<S, T>) -> Vector<S, T> {
        let (n, p) = self.split_exp(self.within(x, if Self::SINGLE { 110.0 } else { 750.0 }));
        // In two factors, 2ⁿ overflows and underflows exactly where the result does.
        let half = self.round(n * self.splat(0.5));
        (p + self.splat(1.0)) * self.two_to(half) * self.two_to(n - half)
    }

    /// `eˣ - 1` with `x` clamped to ±40, beyond which the 1 or the power is lost in rounding.
    #[inline(always)]
    fn clamped_expm1(self, x: Vector<S, T>) -> Vector<S, T> {
        let (n, p) = self.split_exp(self.within(x, 40.0));
        let scale = self.two_to(n);
        scale.mul_add(p, scale - self.splat(1.0))
    }

    #[inline(always)]
    pub fn expm1(self, x: Vector<S, T>) -> Vector<S, T> {
        x.simd_gt(self.splat(40.0)).select(self.exp(x), self.clamped_expm1(x))
    }

    #[inline(always)]
    pub fn tanh(self, x: Vector<S, T>) -> Vector<S, T> {
        let e = self.clamped_expm1(x.abs() + x.abs());
        (e / (e + self.splat(2.0))).copysign(x)
    }

    #[inline(always)]
    pub fn sigmoid(self, x: Vector<S, T>) -> Vector<S, T> {
        let (e, one) = (self.exp(-x.abs()), self.splat(1.0));
        x.simd_lt(self.splat(0.0)).select(e, one) / (one + e)
    }

    #[inline(always)]
    pub fn relu(self, x: Vector<S, T>) -> Vector<S, T> {
        // These processors' maximum keeps a NaN in its second argument.
        if cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
            return self.splat(0.0).max(x);
        }
        x.simd_le(self.splat(0.0)).select(self.splat(0.0), x)
    }

    #[inline(always)]
    pub fn softplus(self, x: Vector<S, T>) -> Vector<S, T> {
        self.relu(x) + self.log1p(self.exp(-x.abs()))
    }

    #[inline(always)]
    pub fn log(self, x: Vector<S, T>) -> Vector<S, T> {
        let (zero, one, whole) = (self.splat(0.0), self.splat(1.0), self.splat(Self::WHOLE));
        let small = x.simd_lt(self.splat(1e-30));
        let normal = small.select(x * whole, x);

        // normal = 2ⁿ (1 + f), with 1 + f between √½ and √2.
        let low = self.splat(FRAC_1_SQRT_2).to_bits();
        let exponent = (normal.to_bits() + one.to_bits() - low) >> Self::FRACTION_BITS;
        let mantissa = normal.to_bits() + one.to_bits() - (exponent << Self::FRACTION_BITS);
        let f = Vector::<S, T>::from_bits(mantissa) - one;
        let n = Vector::<S, T>::from_bits(exponent | whole.to_bits())
            - self.splat(Self::WHOLE + Self::EXPONENT_BIAS)
            - small.select(self.splat(Self::FRACTION_BITS.into()), zero);

        // ln(1 + f) = 2 artanh s, arranged so that the exact f leads.
        let s = f / (f + self.splat(2.0));
        let terms = if Self::SINGLE { 4 } else { 10 };
        let tail = s * s * self.series(s * s, terms, |k| 2.0 / (2 * k + 3) as f64);
        let low_part = n.mul_add(self.splat(LN_2[1]), s.mul_add(tail - f, f));
        let log = n.mul_add(self.splat(LN_2[0]), low_part);

        let log = x.simd_lt(self.splat(f64::INFINITY)).select(log, x);
        let log = x.simd_eq(zero).select(self.splat(f64::NEG_INFINITY), log);
        x.simd_lt(zero).select(self.splat(f64::NAN), log)
    }

    #[inline(always)]
    pub fn log1p(self, x: Vector<S, T>) -> Vector<S, T> {
        let sum = x + self.splat(1.0);
        let lost = (x - (sum - self.splat(1.0))) / sum;
        self.log(sum) + lost.is_finite().select(lost, self.splat(0.0))
    }

    #[inline(always)]
    pub fn erf(self, x: Vector<S, T>) -> Vector<S, T> {
        if !Self::SINGLE {
            return self.by_lane(x, libm::erf);
        }
        let one = self.splat(1.0);
        let taylor = |k: usize| FRAC_2_SQRT_PI * INVERSE_FACTORIALS[k] / (2 * k + 1) as f64;
        let near = x * self.series(-(x * x), 10, taylor);
        // Abramowitz and Stegun, 7.1.26.
        const FAR: [f64; 5] = [0.254829592, -0.284496736, 1.421413741, -1.453152027, 1.061405429];
        let t = one / x.abs().mul_add(self.splat(0.3275911), one);
        let far = one - t * self.series(t, 5, |k| FAR[k]) * self.exp(-(x * x));
        x.abs().simd_lt(one).select(near, far.copysign(x))
    }
}

const INVERSE_FACTORIALS: [f64; 14] = {
    let mut table = [1.0; 14];
    let mut k = 2;
    while k < table.len() {
        table[k] = table[k - 1] / k as f64;
        k += 1;
    }
    table
};
