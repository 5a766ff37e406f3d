//! Kernels.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::error::ensure;
use crate::{Error, Matrix, Result};

/// The similarity `K(u, v)` of two rows. The user's own kernels cannot be serialised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "each variant's formula explains its fields")]
pub enum Kernel {
    /// `u·v`
    Linear,
    /// `(gamma u·v + coef0)^degree`
    Polynomial { degree: u32, gamma: f64, coef0: f64 },
    /// `exp(-gamma |u - v|²)`
    Rbf { gamma: f64 },
    /// `tanh(gamma u·v + coef0)`
    Sigmoid { gamma: f64, coef0: f64 },
    /// Each row holds its kernel values against the training rows, in a dense matrix.
    Precomputed,
    /// From [`Kernel::custom`].
    #[serde(skip)]
    Custom(Closure<Similarity>),
    /// From [`Kernel::mapped`].
    #[serde(skip)]
    Mapped(Closure<FeatureMap>),
}

type Similarity = dyn Fn(&[f64], &[f64]) -> f64 + Send + Sync;
type FeatureMap = dyn Fn(&[f64]) -> Vec<f64> + Send + Sync;

/// A function of the user's. It equals only its own clones.
pub struct Closure<F: ?Sized>(pub(crate) Arc<F>);

impl<F: ?Sized> Clone for Closure<F> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<F: ?Sized> PartialEq for Closure<F> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<F: ?Sized> fmt::Debug for Closure<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

impl Kernel {
    /// A symmetric function of two rows, given in full. It runs on the thread team, where a panic
    /// aborts the process, and must not fit or predict itself.
    pub fn custom(function: impl Fn(&[f64], &[f64]) -> f64 + Send + Sync + 'static) -> Self {
        Self::Custom(Closure(Arc::new(function)))
    }

    /// `map(u)·map(v)`. Each row is mapped once, to a vector whose length never changes.
    pub fn mapped(map: impl Fn(&[f64]) -> Vec<f64> + Send + Sync + 'static) -> Self {
        Self::Mapped(Closure(Arc::new(map)))
    }

    /// The kernel's gamma, if it has one.
    pub fn gamma(&self) -> Option<f64> {
        self.clone().gamma_mut().copied()
    }

    pub(crate) fn gamma_mut(&mut self) -> Option<&mut f64> {
        match self {
            Self::Polynomial { gamma, .. } | Self::Rbf { gamma } | Self::Sigmoid { gamma, .. } => {
                Some(gamma)
            }
            _ => None,
        }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let gamma = self.gamma().unwrap_or(0.0);
        ensure!(gamma.is_finite() && gamma >= 0.0, "gamma must be 0 or more, not {gamma}");
        if let Self::Polynomial { coef0, .. } | Self::Sigmoid { coef0, .. } = self {
            ensure!(coef0.is_finite(), "coef0 must be finite, not {coef0}");
        }
        Ok(())
    }

    /// Whether values come from the user rather than from products of rows.
    pub(crate) fn is_given(&self) -> bool {
        matches!(self, Self::Precomputed | Self::Custom(_))
    }

    /// About how many units of rounding a value is off by, for rows of this squared norm.
    pub(crate) fn sensitivity(&self, norm: f64) -> f64 {
        match *self {
            Self::Linear | Self::Mapped(_) => norm,
            Self::Polynomial { degree, gamma, coef0 } => {
                (f64::from(degree) + 1.0) * (gamma * norm + coef0.abs()).powf(degree.into())
            }
            Self::Rbf { gamma } => 1.0 + 2.0 * gamma * norm,
            Self::Sigmoid { gamma, coef0 } => 1.0 + gamma * norm + coef0.abs(),
            Self::Precomputed | Self::Custom(_) => 1.0,
        }
    }

    /// Any other value that is not finite shows in the solver's residuals.
    pub(crate) fn check_diagonal(&self, x: &Matrix) -> Result<()> {
        let Self::Custom(Closure(function)) = self else { return Ok(()) };
        let mut cells = vec![0.0; x.columns()];
        let finite = (0..x.rows()).all(|row| {
            x.expand(row, &mut cells);
            function(&cells, &cells).is_finite()
        });
        if finite { Ok(()) } else { Err(self.overflow(x)) }
    }

    /// The error for a kernel value of these rows that is not finite.
    pub(crate) fn overflow(&self, x: &Matrix) -> Error {
        match self {
            Self::Custom(_) => Error::Invalid("the kernel gave a value that is not finite".into()),
            _ => x.overflow(),
        }
    }

    /// The rows after the user's feature map, if there is one.
    pub(crate) fn map(&self, x: &Matrix) -> Result<Option<Matrix<'static>>> {
        let Self::Mapped(Closure(map)) = self else { return Ok(None) };
        let (mut row, mut values) = (vec![0.0; x.columns()], Vec::new());
        let width = map(&row).len();
        for index in 0..x.rows() {
            x.expand(index, &mut row);
            values.extend(map(&row));
            let even = values.len() == (index + 1) * width;
            ensure!(even, "the feature map does not give {width} values for row {index}");
        }
        let refuse = |error| Error::Invalid(format!("after the feature map, {error}"));
        Matrix::dense(values, width).map(Some).map_err(refuse)
    }
}
