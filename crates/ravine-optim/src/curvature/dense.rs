//! Whole matrices, for problems that are small enough.

use ravine_linalg::{Eigen, Matrix, Singular};

use super::{check_symmetry, multiply, size_of};
use crate::vector::largest_magnitude;
use crate::{Error, Operator, Result, VectorFunction};

/// The most rows of a square matrix that is stored whole. It then takes 200 MB.
pub(crate) const MOST_DENSE: usize = 5000;

/// Every element of an operator, from one product for each of at most 5,000 rows.
pub fn dense(operator: &mut dyn Operator) -> Result<Matrix> {
    let size = size_of(operator)?;
    if size > MOST_DENSE {
        return Err(Error::input(format!(
            "a dense matrix is limited to {MOST_DENSE} rows, and this one has {size}; \
             use its products, as Lanczos does"
        )));
    }
    let (mut matrix, mut unit) = (Matrix::zeros([size, size]), vec![0.0; size]);
    for row in 0..size {
        unit[row] = 1.0;
        multiply(operator, &unit, &mut matrix[row])?;
        unit[row] = 0.0;
    }
    let mut asymmetry = 0f64;
    for (row, column) in (0..size).flat_map(|row| (0..row).map(move |column| (row, column))) {
        let (below, above) = (matrix[row][column], matrix[column][row]);
        asymmetry = asymmetry.max((below - above).abs());
        matrix[row][column] = below.midpoint(above);
        matrix[column][row] = below.midpoint(above);
    }
    check_symmetry(asymmetry, largest_magnitude(matrix.elements()))?;
    Ok(matrix)
}

/// Every eigenvalue and eigenvector of an operator, from its [`dense`] matrix.
pub fn eigen(operator: &mut dyn Operator) -> Result<Eigen> {
    dense(operator)?.eigen().ok_or(Error::NotFinite)
}

/// How strongly a function's outputs follow its inputs near `x`: the singular values of its
/// Jacobian. A small move along a row of `right` moves the outputs along that row of `left`, so
/// many times as far as its value says.
pub fn sensitivity(function: &mut VectorFunction, x: &[f64]) -> Result<Singular> {
    Matrix::new(function.shape(), function.jacobian(x)?).singular().ok_or(Error::NotFinite)
}
