//! The one problem behind all five formulations, and its solver.
//!
//! ```text
//! minimise    ½ βᵀKβ - tᵀβ + ε|β|₁
//! subject to  lowᵢ ≤ βᵢ ≤ highᵢ,  and a fixed sum of β over each of one or two groups
//! ```
//!
//! The machine is `f(x) = Σ βᵢ K(xᵢ, x) + b`, where `b` comes from the multipliers of the sums.
//! [`problem`] states each formulation in these terms, [`run`] chooses the precision and certifies
//! the result, [`solver`] decomposes the problem, and [`smo`] solves the pieces.

mod engine;
mod problem;
mod run;
mod select;
mod smo;
mod solver;
mod variable;

pub(crate) use self::problem::{Problem, Solution};
use self::variable::{Extremes, Variable};
