//! Eigenvalues, singular values and triangular factors.

use faer::{ColMut, Side};

use crate::Matrix;

/// A symmetric matrix as `VᵀΛV`.
#[derive(Clone, Debug)]
pub struct Eigen {
    /// The eigenvalues, from the smallest up.
    pub values: Vec<f64>,
    /// One row of length 1 for each.
    pub vectors: Matrix,
}

/// A matrix as `UᵀΣV`.
#[derive(Clone, Debug)]
pub struct Singular {
    /// The singular values, from the largest down.
    pub values: Vec<f64>,
    /// One row of `U` for each, as long as a column of the matrix.
    pub left: Matrix,
    /// One row of `V` for each, as long as a row of the matrix.
    pub right: Matrix,
}

/// An upper triangular matrix `R`, which stands for `RᵀR`.
#[derive(Clone, Debug)]
pub struct Triangle(Matrix);

impl Matrix {
    /// Decomposes the symmetric matrix that has this upper triangle. It must be finite.
    #[doc(hidden)]
    pub fn eigen(&self) -> Option<Eigen> {
        let eigen = self.finite()?.view().transpose().self_adjoint_eigen(Side::Lower).ok()?;
        let values = eigen.S().column_vector().iter().copied().collect();
        Some(Eigen { values, vectors: Self::copied(eigen.U().transpose()) })
    }

    /// Its thin singular value decomposition. It must be finite.
    #[doc(hidden)]
    pub fn singular(&self) -> Option<Singular> {
        let svd = self.finite()?.view().thin_svd().ok()?;
        Some(Singular {
            values: svd.S().column_vector().iter().copied().collect(),
            left: Self::copied(svd.U().transpose()),
            right: Self::copied(svd.V().transpose()),
        })
    }

    /// Cholesky's factor of the symmetric matrix that has this upper triangle, if that is
    /// positive definite.
    #[doc(hidden)]
    pub fn cholesky(&self) -> Option<Triangle> {
        let factors = self.view().transpose().llt(Side::Lower).ok()?;
        Some(Triangle(Self::copied(factors.L().transpose())))
    }

    /// The `R` of `A = QR`, for a matrix that is no wider than tall. It is the factor of `AᵀA`,
    /// found without squaring the condition number.
    #[doc(hidden)]
    pub fn triangle(&self) -> Triangle {
        Triangle(Self::copied(self.view().qr().thin_R()))
    }

    fn finite(&self) -> Option<&Self> {
        self.elements().iter().all(|element| element.is_finite()).then_some(self)
    }
}

impl Triangle {
    /// `R`.
    pub fn into_matrix(self) -> Matrix {
        self.0
    }

    /// Replaces `b` by the solution of `RᵀRx = b`.
    pub fn solve(&self, b: &mut [f64]) {
        let r = self.0.view();
        r.transpose().solve_lower_triangular_in_place(ColMut::from_slice_mut(b));
        r.solve_upper_triangular_in_place(ColMut::from_slice_mut(b));
    }
}
