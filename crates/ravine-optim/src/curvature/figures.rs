//! Figures that say how far they can be trusted.

use std::fmt;

use crate::{Operator, Result};

/// An eigenvalue `λ` and its vector `v`, or the nearest to them that was found.
#[derive(Clone, Debug, PartialEq)]
pub struct Eigenpair {
    /// `vᵀAv`. Converged or not, it lies between the true smallest and largest eigenvalues.
    pub value: f64,
    /// `v`, of length 1.
    pub vector: Vec<f64>,
    /// `‖Av - λv‖`. A true eigenvalue is at most this far from `value`.
    pub residual: f64,
    /// Whether the residual is within the tolerance that was asked for.
    pub converged: bool,
}

/// A mean of random draws.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The mean.
    pub value: f64,
    /// Its standard error, which is 0 for a figure that is exact.
    pub std_error: f64,
}

/// How much an eigenvalue depends on the rows that it was measured on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// How many rows were used.
    pub rows: usize,
    /// The standard error, to first order. Few rows also bias the ends of a spectrum outwards.
    pub std_error: f64,
}

/// The ratio of the largest magnitude of an eigenvalue to the smallest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    /// It is known.
    Is(f64),
    /// The eigenvalue nearest to zero was not found, so this is only a bound.
    AtLeast(f64),
    /// The matrix is singular, to double precision.
    Unbounded,
}

impl Eigenpair {
    /// Measures how the value varies between groups of the operator's rows, if it has any.
    pub fn sampling(&self, operator: &mut dyn Operator) -> Result<Option<Sampling>> {
        let terms = operator.terms(&self.vector)?;
        let rows: usize = terms.iter().map(|term| term.rows).sum();
        let mean_of = |f: &dyn Fn(f64) -> f64| {
            terms.iter().map(|term| term.rows as f64 * f(term.curvature)).sum::<f64>() / rows as f64
        };
        let mean = mean_of(&|curvature| curvature);
        let std_error = match terms.len() {
            0 => return Ok(None),
            1 => f64::INFINITY,
            groups => (mean_of(&|each| (each - mean).powi(2)) / (groups - 1) as f64).sqrt(),
        };
        Ok(Some(Sampling { rows, std_error }))
    }
}

impl Estimate {
    /// The mean of independent draws, or one value that is exact.
    pub(super) fn of(draws: &[f64]) -> Self {
        let count = draws.len() as f64;
        let value = draws.iter().sum::<f64>() / count;
        let scatter: f64 = draws.iter().map(|draw| (draw - value).powi(2)).sum();
        Self { value, std_error: (scatter / (count * (count - 1.0)).max(1.0)).sqrt() }
    }
}

/// A number to so many significant digits.
struct Rounded(f64, usize);

impl fmt::Display for Rounded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let &Self(number, digits) = self;
        let scientific = format!("{number:.*e}", digits - 1);
        match scientific.parse::<f64>() {
            Ok(plain) if plain == 0.0 || (1e-3..1e6).contains(&plain.abs()) => write!(f, "{plain}"),
            _ => f.write_str(&scientific),
        }
    }
}

impl fmt::Display for Eigenpair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Rounded(self.value, 4))?;
        match self.converged {
            true => Ok(()),
            false => write!(f, " (not converged: residual {})", Rounded(self.residual, 2)),
        }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ± {}", Rounded(self.value, 4), Rounded(self.std_error, 2))
    }
}

impl fmt::Display for Sampling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "± {} on {} rows", Rounded(self.std_error, 2), self.rows)
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Is(ratio) => write!(f, "{}", Rounded(ratio, 4)),
            Self::AtLeast(ratio) => write!(f, "at least {}", Rounded(ratio, 4)),
            Self::Unbounded => f.write_str("unbounded"),
        }
    }
}
