//! Summing series of orthogonal polynomials, by their three-term recurrences.

/// `Σ cₙ √(2n + 1) Pₙ(x)`, for `x` in [-1, 1].
pub(super) fn legendre(c: &[f64], x: f64) -> f64 {
    let terms =
        series(move |n, last, before| ((2.0 * n + 1.0) * x * last - n * before) / (n + 1.0));
    (0u32..).zip(c).zip(terms).map(|((n, c), p)| c * f64::from(2 * n + 1).sqrt() * p).sum()
}

/// `Σ cₙ Lₙ(x)`, for `x` from 0.
pub(super) fn laguerre(c: &[f64], x: f64) -> f64 {
    let terms =
        series(move |n, last, before| ((2.0 * n + 1.0 - x) * last - n * before) / (n + 1.0));
    c.iter().zip(terms).map(|(c, l)| c * l).sum()
}

/// 1, and then `next(n, pₙ, pₙ₋₁)` for each `n` from 0.
fn series(next: impl Fn(f64, f64, f64) -> f64) -> impl Iterator<Item = f64> {
    let step =
        move |&(n, last, before): &(f64, f64, f64)| Some((n + 1.0, next(n, last, before), last));
    std::iter::successors(Some((0.0, 1.0, 0.0)), step).map(|(_, value, _)| value)
}
