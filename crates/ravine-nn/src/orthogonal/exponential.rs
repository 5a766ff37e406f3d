//! The exponential of a skew-symmetric matrix.

use ravine_graph::Tensor;

/// With these, the result is orthogonal to rounding for norms up to some hundreds.
const SQUARINGS: i32 = 10;
const CORRECTIONS: usize = 2;

/// `exp A` by scaling and squaring a Taylor polynomial of degree 4.
///
/// The squarings work on `exp - I`, which keeps the digits that adding `I` would lose. Newton-Schulz
/// steps then remove what rounding has left of `WᵀW - I`.
pub(super) fn of_skew(skew: Tensor) -> Tensor {
    let (eye, a) = (Tensor::eye(skew.dim(0)), skew * 0.5f64.powi(SQUARINGS));
    let square = a.matmul(a);
    let small = a + square.matmul(0.5 * eye + a * (1.0 / 6.0) + square * (1.0 / 24.0));
    let whole = (0..SQUARINGS).fold(small, |excess, _| 2.0 * excess + excess.matmul(excess));
    (0..CORRECTIONS).fold(eye + whole, |w, _| w + 0.5 * w.matmul(eye - w.transpose().matmul(w)))
}
