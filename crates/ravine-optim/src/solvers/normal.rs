//! The matrix `JᵀJ` of a least-squares problem, summed over blocks of the Jacobian's rows.

use ravine_linalg::{Matrix, Triangle};

use crate::vector::{is_finite, norm};
use crate::{Error, Objective, Residuals, Result};

/// `JᵀJ`, in memory that does not grow with the rows of `J`.
pub(super) struct Normal {
    form: Form,
    pub matrix: Matrix,
    /// How many rows `J` has.
    pub rows: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// The `R` of `J = QR`, which keeps singular values down to 1e-16 of the largest.
    Root,
    /// The upper triangle itself, which keeps them down to 1e-8 and is several times faster.
    Square,
}

pub(super) fn residuals_of(objective: &mut dyn Objective) -> Result<&mut dyn Residuals> {
    objective.residuals().ok_or_else(|| {
        Error::input("levenberg-marquardt needs a sum of squares; use hessian-free or lbfgs")
    })
}

impl Normal {
    pub fn at(
        objective: &mut dyn Objective,
        x: &[f64],
        form: Form,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Result<Self> {
        let (mut matrix, mut rows) = (Matrix::zeros([x.len(); 2]), 0);
        residuals_of(objective)?.jacobian_blocks(x, &mut |block| {
            if !block.len().is_multiple_of(x.len()) {
                return Err(Error::input("a block of the Jacobian does not hold whole rows"));
            } else if !is_finite(block) {
                return Err(Error::NotFinite);
            }
            rows += block.len() / x.len();
            match form {
                _ if block.is_empty() => {}
                Form::Square => matrix.add_gram(block),
                Form::Root => {
                    matrix.extend(block);
                    matrix = matrix.triangle().into_matrix();
                }
            }
            if keep_going() { Ok(()) } else { Err(Error::Interrupted) }
        })?;
        Ok(Self { form, matrix, rows })
    }

    /// The length of each column of `J`.
    pub fn column_lengths(&self) -> impl Iterator<Item = f64> {
        (0..self.matrix.shape()[1]).map(|column| match self.form {
            Form::Root => norm(&self.matrix.rows().map(|row| row[column]).collect::<Vec<_>>()),
            Form::Square => self.matrix[column][column].sqrt(),
        })
    }

    /// The factor of `JᵀJ + damping D²`, if that is positive definite in floating point.
    pub fn factor(&self, damping: f64, d: &[f64]) -> Option<Triangle> {
        let mut matrix = self.matrix.clone();
        match self.form {
            Form::Square => {
                d.iter().enumerate().for_each(|(i, d)| matrix[i][i] += damping * d * d);
                matrix.cholesky()
            }
            Form::Root => {
                matrix.extend(&vec![0.0; d.len() * d.len()]);
                (0..d.len()).for_each(|i| matrix[d.len() + i][i] = damping.sqrt() * d[i]);
                Some(matrix.triangle())
            }
        }
    }
}
