//! All the figures of a spectrum in one call.

use std::fmt;

use ravine_graph::Dtype;
use ravine_linalg::Eigen;

use super::{
    Condition, Density, Eigenpair, Ends, Estimate, Lanczos, Quadrature, Sampling, dense, noise,
    trace,
};
use crate::vector::{largest_magnitude, moved, norm};
use crate::{Error, Operator, Result};

/// How to measure a [`Spectrum`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Survey {
    /// For the ends. At least one eigenvalue is found at each.
    pub lanczos: Lanczos,
    /// For the density.
    pub quadrature: Quadrature,
    /// How many products go into the trace.
    pub trace_probes: usize,
    /// A matrix of up to this many rows is decomposed whole, which is exact and takes fewer
    /// products than the estimates would.
    pub exact_up_to: usize,
}

/// What is known of a symmetric matrix's eigenvalues.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spectrum {
    /// From the largest down.
    pub largest: Vec<Eigenpair>,
    /// From the smallest up.
    pub smallest: Vec<Eigenpair>,
    /// Their sum.
    pub trace: Estimate,
    /// How they are spread.
    pub density: Density,
    /// The largest magnitude over the smallest.
    pub condition: Condition,
    /// If the matrix is a mean over rows of data, how much the largest depends on which rows.
    pub sampling: Option<Sampling>,
}

impl Default for Survey {
    fn default() -> Self {
        let (lanczos, quadrature) = Default::default();
        Self { lanczos, quadrature, trace_probes: 100, exact_up_to: 600 }
    }
}

impl Survey {
    /// Measures the spectrum.
    pub fn run(&self, operator: &mut dyn Operator) -> Result<Spectrum> {
        let (Ends { largest, smallest, .. }, all) = self.ends(operator)?;
        let (low, high) = (&smallest[0], &largest[0]);
        let (trace, density, nearest, is_known) = if let Some(values) = all {
            let nearest = values.iter().fold(f64::INFINITY, |least, each| each.abs().min(least));
            let trace = Estimate { value: values.iter().sum(), std_error: 0.0 };
            (trace, Density::of(&values), nearest, true)
        } else {
            let density = self.quadrature.run(operator)?;
            let is_definite = low.value * high.value > 0.0;
            let is_known = is_definite && low.converged && high.converged;
            // No `‖Av‖` is below the smallest magnitude.
            let [a, b] = [low, high].map(|pair| pair.value.hypot(pair.residual));
            let nearest = match is_known {
                true => low.value.abs().min(high.value.abs()),
                false => a.min(b).min(density.bound_on_nearest_to_zero()),
            };
            (trace(operator, self.trace_probes, self.quadrature.seed)?, density, nearest, is_known)
        };
        let farthest = low.value.abs().max(high.value.abs());
        let noise = noise(operator.dtype());
        let condition = match (nearest > noise * farthest, is_known) {
            // Many a sound matrix is as ill-conditioned as single precision can show.
            (false, _) if operator.dtype() == Dtype::F32 => {
                Condition::AtLeast((1.0 / noise).round())
            }
            (false, _) => Condition::Unbounded,
            (true, true) => Condition::Is(farthest / nearest),
            (true, false) => Condition::AtLeast((farthest / nearest).max(1.0)),
        };
        let sampling = high.sampling(operator)?;
        Ok(Spectrum { largest, smallest, trace, density, condition, sampling })
    }

    /// Both ends, and for a small matrix every eigenvalue.
    pub(super) fn ends(&self, operator: &mut dyn Operator) -> Result<(Ends, Option<Vec<f64>>)> {
        let (largest, smallest) = (self.lanczos.largest.max(1), self.lanczos.smallest.max(1));
        let size = operator.size();
        if size > self.exact_up_to {
            return Ok((Lanczos { largest, smallest, ..self.lanczos }.run(operator)?, None));
        }
        let matrix = dense(operator)?;
        let Eigen { values, vectors } = matrix.eigen().ok_or(Error::NotFinite)?;
        let pair = |index: usize| {
            let (value, vector) = (values[index], vectors[index].to_vec());
            let residual = norm(&moved(&matrix.times(&vector), -value, &vector));
            // The matrix itself is known only as well as its products.
            let residual =
                residual.max(0.01 * noise(operator.dtype()) * largest_magnitude(&values));
            Eigenpair { value, vector, residual, converged: true }
        };
        let largest = (0..size).rev().take(largest).map(pair).collect();
        let smallest = (0..size).take(smallest).map(pair).collect();
        Ok((Ends { largest, smallest, products: size }, Some(values)))
    }
}

impl fmt::Display for Spectrum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "largest eigenvalue   {}", self.largest[0])?;
        self.sampling.iter().try_for_each(|sampling| write!(f, " {sampling}"))?;
        writeln!(f, "\nsmallest eigenvalue  {}", self.smallest[0])?;
        writeln!(f, "trace                {}", self.trace)?;
        write!(f, "condition number     {}", self.condition)
    }
}
