//! What every solver must do, and what sets the Newton methods apart.

use std::sync::Arc;

use ravine_graph::{Dtype, Tensor};
use ravine_nn::Activation;
use ravine_optim::solvers::{Method, Solver};
use ravine_optim::{
    Error, Function, NetworkLoss, Objective, Result, Stop, VectorFunction, flatten,
};

use crate::problems::{assert_near, measured, network};

const START: [f64; 2] = [-1.2, 1.0];

fn all() -> [Solver; 5] {
    let (dense, free) = (Solver::newton(), Solver::hessian_free());
    [Solver::lbfgs(), dense, Solver::saddle_free(), free, Solver::levenberg_marquardt()]
}

fn newton(damping: f64) -> Solver {
    Solver::new(Method::Newton { damping: Some(damping) })
}

/// Rosenbrock's function as a sum of squares, which suits every solver.
fn valley() -> VectorFunction {
    let residuals = |x: Tensor| {
        Tensor::stack(&[10.0 * (x.at(0, 1) - x.at(0, 0).square()), 1.0 - x.at(0, 0)], 0)
    };
    VectorFunction::new(2, residuals).unwrap()
}

/// A saddle at the origin, between minima of -1/4 at `(0, ±1)`.
fn double_well() -> Function {
    Function::new(2, |x| {
        let (x, y) = (x.at(0, 0), x.at(0, 1));
        0.5 * (x * x - y * y) + 0.25 * y.powi(4)
    })
    .unwrap()
}

#[test]
fn each_descends_rosenbrocks_valley() {
    for solver in all() {
        let path = solver.path(&mut valley(), &START, || true).unwrap();
        assert_eq!(path.stop, Stop::Converged, "{solver:?}");
        assert_near(&path.x, &[1.0, 1.0], 1e-7);
        assert!(path.values.len() < 50 && path.values.is_sorted_by(|a, b| a >= b), "{solver:?}");
    }
}

#[test]
fn each_stays_at_an_optimum_and_on_a_flat_loss() {
    for solver in all().into_iter().chain([newton(0.0)]) {
        let flat = VectorFunction::new(2, |x| 0.0 * x + 1.0).unwrap();
        for mut objective in [valley(), flat] {
            let solution = solver.minimize(&mut objective, &[1.0, 1.0], |_| true).unwrap();
            assert_eq!((solution.stop, solution.iterations), (Stop::Converged, 0));
            assert_eq!(solution.point.x, [1.0, 1.0]);
        }
    }
}

#[test]
fn each_keeps_to_a_ball_outside_which_the_loss_is_nan() {
    let fenced = |centre: f64| {
        let fence = |x: Tensor| (1e-4 - x.square().sum()).log() * 1e-300;
        VectorFunction::new(2, |x| x - centre + fence(x)).unwrap()
    };
    for solver in all() {
        let inside = solver.minimize(&mut fenced(0.005), &[0.0, -0.009], |_| true).unwrap();
        assert_eq!(inside.stop, Stop::Converged, "{solver:?}");
        assert_near(&inside.point.x, &[0.005, 0.005], 1e-6);

        let outside = solver.minimize(&mut fenced(3.0), &[0.0, 0.0], |_| true).unwrap();
        assert_eq!(outside.stop, Stop::Stalled, "{solver:?}");
        assert_near(&outside.point.x, &[0.01 / 2f64.sqrt(); 2], 1e-6);

        let error = solver.minimize(&mut fenced(0.0), &[1.0, 1.0], |_| true).unwrap_err();
        assert!(error.to_string().contains("not finite at the starting point"));
    }
}

#[test]
fn each_ends_at_a_finite_point_on_a_function_without_a_minimum() {
    for solver in &all()[..4] {
        let slopes: [fn(Tensor) -> Tensor; 2] = [|x| x.sum(), |x| -x.square().sum()];
        for slope in slopes {
            let mut slope = Function::new(2, slope).unwrap();
            let solution = solver.minimize(&mut slope, &[1.0, 2.0], |_| true).unwrap();
            assert!((f64::MIN..-1e6).contains(&solution.point.value), "{solver:?} {solution:?}");
            assert_ne!(solution.stop, Stop::Converged);
        }
    }
}

#[test]
fn each_keeps_to_its_limits() {
    for solver in all() {
        let run = |solver: Solver, last: u64| {
            solver.minimize(&mut valley(), &START, |search| search.iterations() < last).unwrap()
        };
        let (steps, asked) = (run(Solver { iterations: 3, ..solver }, 9), run(solver, 3));
        assert_eq!((steps.stop, asked.stop), (Stop::Steps, Stop::Interrupted));
        assert_eq!((steps.iterations, steps.point), (3, asked.point));
        let counted = run(Solver { evaluations: 4, ..solver }, 9);
        assert_eq!((counted.stop, counted.evaluations), (Stop::Evaluations, 4));
    }
}

#[test]
fn each_goes_on_exactly_after_an_interruption_within_an_iteration() {
    for solver in all() {
        let (mut objective, mut asked) = (valley(), 0);
        let expected = solver.minimize(&mut objective, &START, |_| true).unwrap().point;
        let mut search = solver.start(&mut objective, &START).unwrap();
        let mut now_and_then = || {
            asked += 1;
            asked % 13 != 1
        };
        loop {
            match search.step(&mut objective, &mut now_and_then).unwrap() {
                Some(Stop::Interrupted) => {
                    search = solver.resume(&mut objective, 2, &search.state()).unwrap();
                }
                Some(_) => break,
                None => {}
            }
        }
        assert!(asked > 13 && search.finish().point == expected, "{solver:?}");
        assert!(solver.resume(&mut objective, 2, &[1.0; 7]).is_err());
    }
}

#[test]
fn each_trains_a_network_in_single_precision() {
    let (params, forward) = network(Dtype::F32, &[3, 12, 1], Activation::Tanh);
    let residuals = |x: Tensor, y: Tensor| forward(x) - y;
    let mut loss = NetworkLoss::of_residuals(&params, measured(20, 3, 1), residuals);
    for solver in all() {
        let solver = Solver { iterations: 500, ..solver };
        let solution = solver.minimize(&mut loss, &flatten(&params), |_| true).unwrap();
        assert!(solution.point.value < 1e-7, "{solver:?}: {}", solution.point.value);
    }
}

#[test]
fn a_callbacks_error_comes_back_and_a_missing_hessian_is_named() {
    struct Failing(u32);
    impl Objective for Failing {
        fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
            self.0 = self.0.checked_sub(1).ok_or(Error::Callback(Arc::new(std::fmt::Error)))?;
            gradient[0] = x[0].exp();
            Ok(x[0].exp())
        }
    }
    let failure = |solver: Solver| solver.minimize(&mut Failing(3), &[0.0], |_| true).unwrap_err();
    assert!(
        matches!(failure(Solver::lbfgs()), Error::Callback(cause) if cause.is::<std::fmt::Error>())
    );
    assert!(failure(Solver::newton()).to_string().contains("no second derivatives"));
}

#[test]
fn dense_methods_refuse_a_large_problem_and_the_others_solve_it() {
    let mut bowl = VectorFunction::new(5001, |x| x - 1.0).unwrap();
    for solver in all() {
        match (solver.method, solver.minimize(&mut bowl, &[0.0; 5001], |_| true)) {
            (Method::Lbfgs { .. } | Method::HessianFree { .. }, outcome) => {
                assert_near(&outcome.unwrap().point.x, &[1.0; 5001], 1e-8);
            }
            (_, outcome) => {
                assert!(outcome.unwrap_err().to_string().ends_with("hessian-free or lbfgs"))
            }
        }
    }
}

#[test]
fn newtons_step_is_the_formula() {
    let mut bowl =
        Function::new(2, |x| (Tensor::constant([2], &[0.5, 50.0]) * x * x).sum()).unwrap();
    let mut first = |solver: Solver| solver.path(&mut bowl, &[40.0, 1.0], || true).unwrap().points;
    assert_eq!(first(Solver::newton())[1..], [[0.0, 0.0]]);
    assert_near(&first(newton(1.0))[1], &[20.0, 1.0 / 101.0], 1e-14);
}

#[test]
fn undamped_newton_climbs_to_a_saddle_that_the_others_leave() {
    let plain = newton(0.0).minimize(&mut double_well(), &[0.1, 0.3], |_| true).unwrap();
    assert!(plain.stop == Stop::Converged && plain.point.x.iter().all(|x| x.abs() < 1e-8));
    for solver in [Solver::saddle_free(), Solver::newton()] {
        for start in [[0.1, 0.3], [1.0, 0.0], [0.0, 0.0]] {
            let solution = solver.minimize(&mut double_well(), &start, |_| true).unwrap();
            assert_eq!(solution.stop, Stop::Converged);
            assert_near(&[solution.point.value], &[-0.25], 1e-12);
        }
    }
}

#[test]
fn undamped_newton_that_flies_off_returns_its_lowest_point() {
    let mut cone = Function::new(1, |x| (1.0 + x * x).sqrt().sum()).unwrap();
    let path = Solver { iterations: 3, ..newton(0.0) }.path(&mut cone, &[2.0], || true).unwrap();
    assert_eq!((path.stop, path.x, path.points.len()), (Stop::Steps, vec![2.0], 4));
}
