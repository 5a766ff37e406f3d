//! L-BFGS against SciPy's iterates, and its ways of stopping.

use ravine_optim::solvers::Solver;
use ravine_optim::{Function, Stop};

use crate::problems::{assert_near, rosenbrock};

const START: [f64; 8] = [-1.2, 1.0, -1.2, 1.0, -1.2, 1.0, 3.0, 0.0];

/// From `scipy.optimize.minimize(rosen, start, jac=rosen_der, method="L-BFGS-B")`.
#[test]
fn its_iterates_are_those_of_scipy() {
    for (len, iterations, evaluations, value) in [
        (2, 5, 7, 4.087_545_016_268_825),
        (2, 20, 25, 0.398_922_960_980_869_6),
        (8, 5, 6, 108.308_233_666_308_88),
        (8, 20, 23, 6.849_414_645_155_937),
    ] {
        let solver = Solver { iterations, ..Solver::lbfgs() };
        let solution = solver.minimize(&mut rosenbrock(len), &START[..len], |_| true).unwrap();
        assert_eq!((solution.stop, solution.evaluations), (Stop::Steps, evaluations));
        assert_near(&[solution.point.value], &[value], 1e-7);
    }
}

#[test]
fn it_stops_where_scipy_does_with_the_same_tolerances() {
    let value_tolerance = 1e7 * f64::EPSILON;
    let solver = Solver { gradient_tolerance: 1e-5, value_tolerance, ..Solver::lbfgs() };
    let solution = solver.minimize(&mut rosenbrock(2), &START[..2], |_| true).unwrap();
    let counts = (solution.iterations, solution.evaluations);
    assert_eq!((solution.stop, counts), (Stop::Converged, (36, 44)));
}

#[test]
fn the_gradient_decides_where_a_large_constant_hides_the_decrease() {
    let mut raised = Function::new(2, |x| (x - 0.3).square().exp().sum() + 1e6).unwrap();
    let solution = Solver::lbfgs().minimize(&mut raised, &[1.0, -1.0], |_| true).unwrap();
    assert_eq!(solution.stop, Stop::Converged);
    assert_near(&solution.point.x, &[0.3, 0.3], 1e-7);
}
