//! The choice of layout and precision for a set of rows.

use std::sync::OnceLock;

use super::points::{Layout, Points};
use crate::{Kernel, Matrix, Result};

/// The relative error of one rounding in `f32`.
pub(crate) const ROUNDING: f64 = f32::EPSILON as f64 / 2.0;
/// From this sensitivity on, even `f64` cannot take a Gaussian's distances from products.
const CANCELS: f64 = 1e9;

pub(super) enum Prepared<'a> {
    Single(Points<'a, f32>),
    Double(Points<'a, f64>),
}

impl<'a> Prepared<'a> {
    /// In `f32` if that leaves kernel values with an error of at most `allowed`.
    pub fn new(x: &Matrix<'a>, kernel: &Kernel, allowed: f64) -> Result<(Layout, Self)> {
        let (layout, rows) = (Layout::of(x, kernel), 0..x.rows());
        if !kernel.is_given() && ROUNDING <= allowed {
            let points = Points::new(x, rows.clone(), &layout);
            let (mean, largest) = (points.mean_norm(), points.largest_norm());
            let error = ROUNDING * kernel.sensitivity(mean.max(largest / 1e3));
            if error <= allowed && (1e-15..1e15).contains(&largest) && points.suit(kernel) {
                return Ok((layout, Self::Single(points)));
            }
        }
        let points = Points::new(x, rows.clone(), &layout);
        let exact = kernel.sensitivity(points.largest_norm()) < CANCELS;
        if matches!(kernel, Kernel::Rbf { .. }) && !exact {
            return Ok((Layout::Given, Self::Double(Points::new(x, rows, &Layout::Given))));
        }
        if points.suit(kernel) { Ok((layout, Self::Double(points))) } else { Err(x.overflow()) }
    }
}

/// The training rows, as all the problems of one fit see them.
pub(crate) struct Space<'a> {
    pub x: Matrix<'a>,
    pub kernel: &'a Kernel,
    layout: Layout,
    prepared: Prepared<'a>,
    /// For problems that start in `f32` and must end in `f64`.
    promoted: OnceLock<Points<'a, f64>>,
}

impl<'a> Space<'a> {
    /// Kernel values may have an error of `allowed`.
    pub fn new(x: &'a Matrix, kernel: &'a Kernel, allowed: f64) -> Result<Self> {
        kernel.check_diagonal(x)?;
        let x = x.view();
        let (layout, prepared) = Prepared::new(&x, kernel, allowed)?;
        Ok(Self { x, kernel, layout, prepared, promoted: OnceLock::new() })
    }

    pub fn single(&self) -> Option<&Points<'a, f32>> {
        if let Prepared::Single(points) = &self.prepared { Some(points) } else { None }
    }

    pub fn double(&self) -> &Points<'a, f64> {
        let promote = || Points::new(&self.x, 0..self.x.rows(), &self.layout);
        match &self.prepared {
            Prepared::Single(_) => self.promoted.get_or_init(promote),
            Prepared::Double(points) => points,
        }
    }
}
