//! An orthonormal basis that grows by products with a matrix, and the matrix within it.

use rand::RngExt;
use ravine_graph::Random;
use ravine_linalg::{Eigen, Matrix};

use super::{check_symmetry, multiply, noise};
use crate::vector::{add_to, dot, largest_magnitude, norm, scale};
use crate::{Error, Operator, Result};

/// Keeps `AQᵀ = QᵀT + qcᵀ`, where the rows of `Q` and `q` are orthonormal and `T` is symmetric.
pub(super) struct Krylov<'a> {
    /// Eigenvectors that are known already. The basis stays orthogonal to them.
    locked: &'a Matrix,
    /// `Q`
    basis: Matrix,
    /// The columns of `T`, each down to the diagonal.
    columns: Vec<Vec<f64>>,
    /// `q`, unless the basis spans an invariant space.
    next: Option<Vec<f64>>,
    /// `c`
    couplings: Vec<f64>,
    /// Room for the next product, since fresh memory costs as much as a pass over the basis.
    spare: Vec<f64>,
    /// The longest product so far, which is a lower bound on the matrix's norm.
    pub norm: f64,
}

impl<'a> Krylov<'a> {
    pub fn new(locked: &'a Matrix, norm: f64) -> Self {
        let basis = Matrix::zeros([0, locked.shape()[1]]);
        Self {
            locked,
            basis,
            columns: Vec::new(),
            next: None,
            couplings: Vec::new(),
            spare: Vec::new(),
            norm,
        }
    }

    pub fn len(&self) -> usize {
        self.columns.len()
    }

    /// Adds one vector, at the cost of one product.
    pub fn grow(&mut self, operator: &mut dyn Operator, random: &mut Random) -> Result<()> {
        let q = self.next.take().unwrap_or_else(|| self.fresh(random));
        let mut w = std::mem::take(&mut self.spare);
        w.resize(q.len(), 0.0);
        multiply(operator, &q, &mut w)?;
        self.norm = self.norm.max(norm(&w));

        let mut column = std::mem::take(&mut self.couplings);
        column.push(dot(&q, &w));
        self.basis.extend(&q);
        self.spare = q;
        for (&share, row) in column.iter().zip(self.basis.rows()).filter(|each| *each.0 != 0.0) {
            add_to(&mut w, -share, row);
        }
        // For a symmetric matrix, what is left is orthogonal to the basis but for rounding.
        let (left_over, length) = self.orthogonalise(&mut w, noise(operator.dtype()) / 100.0);
        check_symmetry(left_over, self.norm)?;

        self.couplings = vec![0.0; column.len()];
        if length > noise(ravine_graph::Dtype::F64) * self.norm {
            scale(&mut w, length.recip());
            (self.couplings[column.len() - 1], self.next) = (length, Some(w));
        }
        self.columns.push(column);
        Ok(())
    }

    /// The eigenvalues of `T`, with their vectors in the coordinates of the basis.
    pub fn ritz(&self) -> Result<Eigen> {
        let mut upper = Matrix::zeros([self.len(); 2]);
        for (index, column) in self.columns.iter().enumerate() {
            column.iter().enumerate().for_each(|(row, &element)| upper[row][index] = element);
        }
        upper.eigen().ok_or(Error::NotFinite)
    }

    /// The residual of the Ritz vector with these coordinates, if products were exact.
    pub fn residual(&self, coordinates: &[f64]) -> f64 {
        dot(&self.couplings, coordinates).abs()
    }

    /// Replaces the basis by some of the Ritz vectors, and returns those.
    pub fn shrink(&mut self, ritz: &Eigen, kept: &[usize]) -> &Matrix {
        let mut coordinates = Matrix::zeros([0, self.len()]);
        kept.iter().for_each(|&index| coordinates.extend(&ritz.vectors[index]));
        self.basis = coordinates.product(&self.basis);
        self.couplings = coordinates.times(&self.couplings);
        let column = |(row, &index): (usize, &usize)| [vec![0.0; row], vec![ritz.values[index]]];
        self.columns = kept.iter().enumerate().map(|each| column(each).concat()).collect();
        &self.basis
    }

    fn fresh(&self, random: &mut Random) -> Vec<f64> {
        let size = self.basis.shape()[1];
        let mut q: Vec<f64> = (0..size).map(|_| random.random_range(-1.0..1.0)).collect();
        let (_, length) = self.orthogonalise(&mut q, 0.0);
        scale(&mut q, length.recip());
        q
    }

    /// Returns the largest part that lay along the basis, and the length that remains. Parts up to
    /// the share `harmless` of the length stay, which saves a second pass over most of the basis.
    fn orthogonalise(&self, w: &mut [f64], harmless: f64) -> (f64, f64) {
        let mut pass = || {
            let least = harmless * norm(w);
            let [locked, own] = [self.locked, &self.basis].map(|rows| {
                let parts = rows.times(w);
                let harmful = parts.iter().zip(rows.rows()).filter(|(part, _)| part.abs() > least);
                harmful.for_each(|(part, row)| add_to(w, -part, row));
                parts
            });
            (largest_magnitude(&own), norm(&locked).hypot(norm(&own)), norm(w))
        };
        // A pass that removes more than it leaves has left its own rounding, and twice is enough.
        let (largest, removed, length) = pass();
        (largest, if removed > length { pass().2 } else { length })
    }
}
