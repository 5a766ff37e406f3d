//! The second-order solvers by name.

use super::Optimizer;
use super::choice::Args;
use super::readers::{count, flag, from_zero};
use crate::optim::rules::Sgd;
use crate::optim::{Method, Solver};

type Read = Result<Optimizer, String>;

pub(super) fn lbfgs(args: &mut Args) -> Read {
    optimizer(Method::Lbfgs { history: args.get("history_size", 10, count)? }, args)
}

pub(super) fn newton(args: &mut Args) -> Read {
    optimizer(Method::Newton { damping: args.optional("damping", from_zero)? }, args)
}

pub(super) fn saddle_free(args: &mut Args) -> Read {
    optimizer(Method::SaddleFree { damping: args.get("damping", 0.0, from_zero)? }, args)
}

pub(super) fn hessian_free(args: &mut Args) -> Read {
    optimizer(Method::HessianFree { products: args.get("products", 100, count)? }, args)
}

pub(super) fn levenberg_marquardt(args: &mut Args) -> Read {
    optimizer(Method::LevenbergMarquardt { scaled: args.get("scaled", false, flag)? }, args)
}

fn optimizer(method: Method, args: &mut Args) -> Read {
    let mut solver = Solver::new(method);
    solver.gradient_tolerance = args.get("tolerance_grad", solver.gradient_tolerance, from_zero)?;
    solver.value_tolerance = args.get("tolerance_change", solver.value_tolerance, from_zero)?;
    // A solver's trainer only counts, so its rule is one without state.
    let mut optimizer = Optimizer::new(1.0, |_, _| Sgd::new(1.0));
    (optimizer.schedule, optimizer.is_full_batch) = ("constant", true);
    optimizer.solver = Some(solver);
    Ok(optimizer)
}

/// An iteration of L-BFGS costs about one gradient, and one of the others a hundred or more.
pub(super) fn default_epochs(solver: Solver) -> u64 {
    if matches!(solver.method, Method::Lbfgs { .. }) { 500 } else { 100 }
}
