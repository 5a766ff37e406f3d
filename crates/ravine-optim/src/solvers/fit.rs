//! Nonlinear least squares, with standard errors.

use ravine_graph::Tensor;
use ravine_linalg::{Matrix, Singular};

use super::normal::{Form, Normal};
use super::{Point, Solution, Solver};
use crate::{Error, Objective, Result, VectorFunction};

/// A solution of a least-squares problem, and how well the data determine it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    /// The parameters, the sum of squares, and why the solver stopped.
    pub solution: Solution,
    /// `s² (JᵀJ)⁺`, with `s²` the sum of squares over the degrees of freedom.
    pub covariance: Matrix,
    /// The roots of its diagonal. A parameter that the data do not determine has an infinite one,
    /// and so has every parameter if there is no degree of freedom.
    pub std_errors: Vec<f64>,
    /// The count of residuals, less the rank of the Jacobian.
    pub degrees_of_freedom: usize,
}

/// Minimises the sum of the squares of `residuals` by [`Solver::levenberg_marquardt`].
///
/// ```
/// use ravine_graph::Tensor;
/// use ravine_optim::solvers::least_squares;
///
/// let (t, y) = ([0.0, 1.0, 2.0, 3.0], [2.0, 1.2, 0.75, 0.44]);
/// let decay = |b: Tensor| b.at(0, 0) * (-b.at(0, 1) * Tensor::constant([4], &t)).exp();
/// let fit = least_squares(|b| decay(b) - Tensor::constant([4], &y), &[1.0, 1.0])?;
/// assert!((fit.solution.point.x[1] - 0.5).abs() < fit.std_errors[1]);
/// # Ok::<(), ravine_optim::Error>(())
/// ```
pub fn least_squares(residuals: impl FnOnce(Tensor) -> Tensor, start: &[f64]) -> Result<Fit> {
    let mut objective = VectorFunction::new(start.len(), residuals)?;
    let solution = Solver::levenberg_marquardt().minimize(&mut objective, start, |_| true)?;
    Fit::of(&mut objective, solution)
}

impl Fit {
    /// Finds the standard errors at any solver's solution, for an objective that has residuals.
    pub fn of(objective: &mut dyn Objective, solution: Solution) -> Result<Self> {
        Self::of_while(objective, solution, &mut || true)
    }

    /// The same, or [`Error::Interrupted`] if `keep_going` says no during the Jacobian.
    #[doc(hidden)]
    pub fn of_while(
        objective: &mut dyn Objective,
        solution: Solution,
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Result<Self> {
        let Point { x, value, .. } = &solution.point;
        super::run::check_dense("a covariance matrix", x.len())?;
        let normal = Normal::at(objective, x, Form::Root, keep_going)?;
        // With columns of one length, the rank does not depend on the parameters' units.
        let lengths: Vec<f64> =
            normal.column_lengths().map(|length| if length > 0.0 { length } else { 1.0 }).collect();
        let Normal { matrix: mut root, rows, .. } = normal;
        for row in 0..x.len() {
            root[row].iter_mut().zip(&lengths).for_each(|(element, length)| *element /= length);
        }
        let Singular { values, right, .. } = root.singular().ok_or(Error::NotFinite)?;
        let rank = values.iter().filter(|&&value| value > 1e-13 * values[0]).count();
        let degrees_of_freedom = rows.saturating_sub(rank);
        let deviation = (value / degrees_of_freedom.max(1) as f64).sqrt();

        let mut covariance = Matrix::zeros([x.len(); 2]);
        let spread = |(direction, value): (&[f64], &f64)| -> Vec<f64> {
            direction
                .iter()
                .zip(&lengths)
                .map(|(v, length)| deviation * v / (value * length))
                .collect()
        };
        covariance
            .add_gram(&right.rows().zip(&values[..rank]).flat_map(spread).collect::<Vec<_>>());
        for i in 0..x.len() {
            (0..i).for_each(|j| covariance[i][j] = covariance[j][i]);
            if degrees_of_freedom == 0 || right.rows().skip(rank).any(|null| null[i].abs() > 1e-8) {
                covariance[i][i] = f64::INFINITY;
            }
        }
        let std_errors = (0..x.len()).map(|i| covariance[i][i].sqrt()).collect();
        Ok(Self { solution, covariance, std_errors, degrees_of_freedom })
    }
}
