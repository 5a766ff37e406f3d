//! The choice of a method, and of when it stops.

use super::hessian_free::HessianFree;
use super::lbfgs::Lbfgs;
use super::levenberg::LevenbergMarquardt;
use super::newton::{Damped, Undamped};
use super::normal::residuals_of;
use super::probe::Iterate;
use super::{Search, Solution};
use crate::curvature::MOST_DENSE;
use crate::{Error, Objective, Path, Result};

/// A method, and when it stops. Change a field as in
/// `Solver { iterations: 50, ..Solver::lbfgs() }`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Solver {
    /// How it steps.
    pub method: Method,
    /// The most iterations.
    pub iterations: u64,
    /// The most evaluations of the value and gradient, with the first.
    pub evaluations: u64,
    /// It has converged when no element of the gradient is larger than this.
    pub gradient_tolerance: f64,
    /// It has converged when an iteration changes the value by less than this times the larger of
    /// 1 and the value's magnitude.
    pub value_tolerance: f64,
}

/// How a [`Solver`] steps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// Limited-memory BFGS, which needs only gradients.
    Lbfgs {
        /// How many steps it remembers.
        history: usize,
    },
    /// Newton's method on the dense Hessian `H`, stepping by `-(H + αI)⁻¹g`.
    Newton {
        /// The least `α`. More is added whenever a step would not lower the value. Only
        /// `Some(0.0)` never adds any, and so goes to the nearest critical point of any kind.
        damping: Option<f64>,
    },
    /// Newton's method with the magnitude of each eigenvalue, so that saddles repel it.
    SaddleFree {
        /// The least that is added to each magnitude.
        damping: f64,
    },
    /// Truncated conjugate gradients in a trust region, for problems of any size.
    HessianFree {
        /// The most products with the curvature in one iteration.
        products: usize,
    },
    /// Damped Gauss-Newton with geodesic acceleration, for a sum of squares.
    LevenbergMarquardt {
        /// Whether each parameter is damped in its own units, as suits a physical model. A
        /// network's weights share one scale, and do better without.
        scaled: bool,
    },
}

impl Solver {
    /// This method for up to 10,000 iterations, until no element of the gradient is above 1e-8.
    /// Levenberg-Marquardt has a test of its own instead, which no choice of units changes: its
    /// step would move every parameter, or else the residuals, by less than one part in 1e10.
    pub fn new(method: Method) -> Self {
        let has_own_test = matches!(method, Method::LevenbergMarquardt { .. });
        Self {
            method,
            iterations: 10_000,
            evaluations: u64::MAX,
            gradient_tolerance: if has_own_test { 0.0 } else { 1e-8 },
            value_tolerance: 0.0,
        }
    }

    /// L-BFGS with a history of 10 steps.
    pub fn lbfgs() -> Self {
        Self::new(Method::Lbfgs { history: 10 })
    }

    /// Newton's method, damped only as much as it needs to be.
    pub fn newton() -> Self {
        Self::new(Method::Newton { damping: None })
    }

    /// Saddle-free Newton, damped only as much as it needs to be.
    pub fn saddle_free() -> Self {
        Self::new(Method::SaddleFree { damping: 0.0 })
    }

    /// Hessian-free Newton, with up to 100 products in an iteration.
    pub fn hessian_free() -> Self {
        Self::new(Method::HessianFree { products: 100 })
    }

    /// Levenberg-Marquardt, with each parameter in its own units.
    pub fn levenberg_marquardt() -> Self {
        Self::new(Method::LevenbergMarquardt { scaled: true })
    }

    /// Evaluates the objective at `x`, ready to go on one iteration at a time.
    pub fn start(&self, objective: &mut dyn Objective, x: &[f64]) -> Result<Search> {
        if !(self.gradient_tolerance >= 0.0 && self.value_tolerance >= 0.0) {
            return Err(Error::input("a solver's tolerances must be at least 0"));
        }
        Search::new(*self, self.method.begin(objective, x.len())?, objective, x)
    }

    /// Minimises from `start`, asking `keep_going` after each iteration.
    pub fn minimize(
        &self,
        objective: &mut dyn Objective,
        start: &[f64],
        mut keep_going: impl FnMut(&Search) -> bool,
    ) -> Result<Solution> {
        let mut search = self.start(objective, start)?;
        while search.step(objective, || true)?.is_none() && keep_going(&search) {}
        Ok(search.finish())
    }

    /// Minimises from `start` and records every iteration. It asks `keep_going` as often as
    /// [`Search::step`] does.
    pub fn path(
        &self,
        objective: &mut dyn Objective,
        start: &[f64],
        mut keep_going: impl FnMut() -> bool,
    ) -> Result<Path> {
        let mut search = self.start(objective, start)?;
        let mut path = Path::starting(start, search.point().value)?;
        while search.step(objective, &mut keep_going)?.is_none() {
            path.reach(&search.point().x, search.point().value);
        }
        let Solution { point, stop, .. } = search.finish();
        if point.x != path.x && !path.points.contains(&point.x) {
            path.reach(&point.x, point.value);
        }
        Ok(Path { x: point.x, value: point.value, stop, ..path })
    }
}

impl Method {
    fn begin(self, objective: &mut dyn Objective, len: usize) -> Result<Box<dyn Iterate>> {
        let damped = |name: &str, damping: f64, is_saddle_free| {
            check_dense(name, len)?;
            match damping.is_finite() && damping >= 0.0 {
                true => Ok(Box::new(Damped { damping, is_saddle_free, radius: None })),
                false => Err(Error::input(format!("{name} needs a damping of at least 0"))),
            }
        };
        Ok(match self {
            Self::Lbfgs { history } => Box::new(Lbfgs::new(history)?),
            Self::Newton { damping: Some(0.0) } => {
                check_dense("newton", len)?;
                Box::new(Undamped)
            }
            Self::Newton { damping } => damped("newton", damping.unwrap_or(0.0), false)?,
            Self::SaddleFree { damping } => damped("saddle-free", damping, true)?,
            Self::HessianFree { products: 0 } => {
                return Err(Error::input("hessian-free needs at least 1 product in an iteration"));
            }
            Self::HessianFree { products } => Box::new(HessianFree { products, state: None }),
            Self::LevenbergMarquardt { scaled } => {
                residuals_of(objective)?;
                check_dense("levenberg-marquardt", len)?;
                Box::new(LevenbergMarquardt::new(len, scaled))
            }
        })
    }
}

pub(super) fn check_dense(name: &str, len: usize) -> Result<()> {
    if len <= MOST_DENSE {
        return Ok(());
    }
    Err(Error::input(format!(
        "{name} is dense, and takes at most {MOST_DENSE} parameters, not {len}; \
         use hessian-free or lbfgs"
    )))
}
