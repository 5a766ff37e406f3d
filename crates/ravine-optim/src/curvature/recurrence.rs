//! Lanczos's three-term recurrence, which keeps no basis.
//!
//! Lost orthogonality only makes copies of the eigenvalues that have converged. So it serves any
//! figure that needs no eigenvector, in the memory of three vectors.

use ravine_linalg::{Eigen, Matrix};

use super::noise;
use crate::vector::{add_to, dot, norm, scale};
use crate::{Error, Operator, Result};

/// Vectors go by stretches of this length, which are still in the cache for a second operation.
const NEAR: usize = 1024;

pub(super) struct Recurrence {
    /// The last vector, the present one, and room for the next.
    vectors: [Vec<f64>; 3],
    /// The tridiagonal matrix: each column's element above the diagonal, and that on it.
    columns: Vec<(f64, f64)>,
    /// The length of what the last product added to the space.
    pub remainder: f64,
}

impl Recurrence {
    pub fn new(mut start: Vec<f64>) -> Self {
        let (len, length) = (start.len(), norm(&start));
        scale(&mut start, length.recip());
        let vectors = [vec![0.0; len], start, vec![0.0; len]];
        Self { vectors, columns: Vec::new(), remainder: 0.0 }
    }

    /// How many products it has made.
    pub fn len(&self) -> usize {
        self.columns.len()
    }

    /// Makes one product, and says whether another could find anything new.
    pub fn step(&mut self, operator: &mut dyn Operator) -> Result<bool> {
        let ([previous, q, w], beta) = (&mut self.vectors, self.remainder);
        operator.apply(q, w)?;
        let mut alpha = 0.0;
        for ((w, previous), q) in w.chunks_mut(NEAR).zip(previous.chunks(NEAR)).zip(q.chunks(NEAR))
        {
            add_to(w, -beta, previous);
            alpha += dot(q, w);
        }
        if !alpha.is_finite() {
            return Err(Error::NotFinite);
        }
        let length = |(w, q): (&mut [f64], _)| {
            add_to(w, -alpha, q);
            norm(w)
        };
        self.remainder = w.chunks_mut(NEAR).zip(q.chunks(NEAR)).map(length).fold(0.0, f64::hypot);
        self.columns.push((beta, alpha));
        scale(w, self.remainder.recip());
        self.vectors.rotate_left(1);
        Ok(self.remainder > noise(operator.dtype()) * alpha.hypot(beta))
    }

    /// The eigenvalues of the tridiagonal matrix, and its vectors.
    pub fn ritz(&self) -> Result<Eigen> {
        let mut upper = Matrix::zeros([self.len(); 2]);
        for (column, &(above, diagonal)) in self.columns.iter().enumerate() {
            upper[column.saturating_sub(1)][column] = above;
            upper[column][column] = diagonal;
        }
        upper.eigen().ok_or(Error::NotFinite)
    }
}
