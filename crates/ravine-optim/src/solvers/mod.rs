//! Minimisers that use curvature, all driven in one way.
//!
//! [`Solver::minimize`] runs one to its end, and [`Solver::start`] gives a [`Search`] to step
//! through. [`least_squares`] fits a curve, with standard errors.
//!
//! ```
//! use ravine_optim::solvers::Solver;
//! use ravine_optim::{Function, Stop};
//!
//! let mut rosenbrock = Function::new(2, |x| {
//!     let (x, y) = (x.at(0, 0), x.at(0, 1));
//!     100.0 * (y - x * x).square() + (1.0 - x).square()
//! })?;
//! let solution = Solver::lbfgs().minimize(&mut rosenbrock, &[-1.2, 1.0], |_| true)?;
//! assert_eq!(solution.stop, Stop::Converged);
//! assert!((solution.point.x[0] - 1.0).abs() < 1e-8);
//! # Ok::<(), ravine_optim::Error>(())
//! ```

mod epoch;
mod fit;
mod hessian_free;
mod lbfgs;
mod levenberg;
mod line_search;
mod newton;
mod normal;
mod probe;
mod region;
mod run;
mod search;

pub use crate::{Method, Solver};
pub use fit::{Fit, least_squares};
pub use probe::Point;
pub use search::{Search, Solution};
