//! Arithmetic on flat vectors.

/// `aᵀb`
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    // Separate sums let the compiler use vector instructions.
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + a[lane] * b[lane]);
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// The Euclidean length, even where its square would overflow or underflow.
pub(crate) fn norm(v: &[f64]) -> f64 {
    let square = dot(v, v);
    if square.is_normal() { square.sqrt() } else { v.iter().copied().fold(0.0, f64::hypot) }
}

pub(crate) fn largest_magnitude(v: &[f64]) -> f64 {
    v.iter().fold(0.0, |largest, v| v.abs().max(largest))
}

pub(crate) fn is_finite(v: &[f64]) -> bool {
    v.iter().fold(true, |all, v| all & v.is_finite())
}

/// `sum += factor v`
pub(crate) fn add_to(sum: &mut [f64], factor: f64, v: &[f64]) {
    sum.iter_mut().zip(v).for_each(|(sum, v)| *sum += factor * v);
}

/// `start + factor v`
pub fn moved(start: &[f64], factor: f64, v: &[f64]) -> Vec<f64> {
    start.iter().zip(v).map(|(start, v)| start + factor * v).collect()
}

pub(crate) fn scale(v: &mut [f64], factor: f64) {
    v.iter_mut().for_each(|v| *v *= factor);
}

pub(crate) fn scaled(v: &[f64], factor: f64) -> Vec<f64> {
    v.iter().map(|v| v * factor).collect()
}
