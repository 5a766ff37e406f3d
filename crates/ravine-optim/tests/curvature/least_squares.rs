//! Levenberg-Marquardt on formulas and on networks.

use std::f64::consts::TAU;

use ravine_graph::{Array, Dtype, Tensor};
use ravine_nn::Activation;
use ravine_optim::solvers::{Method, Solver, least_squares};
use ravine_optim::{Dataset, NetworkLoss, Stop, flatten};

use crate::problems::{assert_near, measured, network, rosenbrock};

const T: [f64; 5] = [0.0, 1.0, 2.0, 3.0, 4.0];
const Y: [f64; 5] = [1.0, 3.0, 4.0, 8.0, 9.0];

fn line(intercept: Tensor, slope: Tensor) -> Tensor {
    intercept + slope * Tensor::constant([5], &T) - Tensor::constant([5], &Y)
}

#[test]
fn a_line_gets_the_textbook_errors_in_any_units() {
    // The sum of squares is 1.9 on 3 degrees of freedom, and that of t about its mean is 10.
    let variance: f64 = 1.9 / 3.0;
    for unit in [1.0, 1e-12, 1e9] {
        let fit = least_squares(|b| line(b.at(0, 0), b.at(0, 1) / unit), &[0.0, 0.0]).unwrap();
        let x = &fit.solution.point.x;
        assert_eq!((fit.solution.stop, fit.degrees_of_freedom), (Stop::Converged, 3));
        assert_near(&[x[0], x[1] / unit], &[0.8, 2.1], 1e-9);
        let errors = [fit.std_errors[0], fit.std_errors[1] / unit, fit.covariance[1][0] / unit];
        let expected = [(0.6 * variance).sqrt(), (0.1 * variance).sqrt(), -0.2 * variance];
        assert_near(&errors, &expected, 1e-9);
    }
}

#[test]
fn parameters_that_the_data_do_not_determine_have_infinite_errors() {
    let redundant = |b: Tensor| line(b.at(0, 0) + b.at(0, 1), b.at(0, 2));
    let fit = least_squares(redundant, &[0.0; 4]).unwrap();
    assert_eq!(fit.solution.stop, Stop::Converged);
    assert_near(&[fit.solution.point.value, fit.std_errors[2].powi(2)], &[1.9, 0.19 / 3.0], 1e-9);
    assert_eq!([0, 1, 3].map(|index| fit.std_errors[index]), [f64::INFINITY; 3]);

    let exact = least_squares(|b| b.sum() - 1.0, &[0.0; 3]).unwrap();
    assert!(exact.solution.point.value < 1e-18 && exact.std_errors == [f64::INFINITY; 3]);
}

#[test]
fn a_polynomial_whose_normal_equations_are_singular_is_recovered() {
    let powers =
        (0..40).flat_map(|row| (0..13).map(move |power| (f64::from(row) / 39.0).powi(power)));
    let powers: Vec<f64> = powers.collect();
    let fit = least_squares(|b| Tensor::constant([40, 13], &powers).matmul(b - 1.0), &[0.0; 13]);
    assert_near(&fit.unwrap().solution.point.x, &[1.0; 13], 1e-6);
}

#[test]
fn a_root_with_a_parameter_of_zero_is_converged() {
    let residuals = |b: Tensor| (b.at(0, 1) * Tensor::constant([5], &T)).exp() * b.at(0, 0) - 0.3;
    let solution = least_squares(residuals, &[1.0, 0.5]).unwrap().solution;
    assert_eq!(solution.stop, Stop::Converged);
    assert_near(&solution.point.x, &[0.3, 0.0], 1e-9);
}

#[test]
fn a_small_network_fits_a_sine_to_1e_8() {
    let t: Vec<f64> = (0..200).map(|index| TAU * f64::from(index) / 199.0).collect();
    let standardised = |values: Vec<f64>| {
        let mean = values.iter().sum::<f64>() / 200.0;
        let spread = (values.iter().map(|each| (each - mean).powi(2)).sum::<f64>() / 200.0).sqrt();
        Array::new([200, 1], values.iter().map(|each| (each - mean) / spread).collect::<Vec<_>>())
    };
    let columns = [t.clone(), t.iter().map(|t| t.sin()).collect()].map(standardised);
    let data = Dataset::new(columns.map(Result::unwrap)).unwrap();
    let (params, forward) = network(Dtype::F64, &[1, 20, 1], Activation::Tanh);
    let mut loss = NetworkLoss::of_residuals(&params, data, |x: Tensor, y: Tensor| forward(x) - y);
    let method = Method::LevenbergMarquardt { scaled: false };
    let solver = Solver { iterations: 200, ..Solver::new(method) };
    let value = solver.minimize(&mut loss, &flatten(&params), |_| true).unwrap().point.value;
    assert!(value < 1e-8, "{value}");
}

#[test]
fn a_wide_linear_model_with_decay_ends_where_lbfgs_does() {
    let (params, forward) = network(Dtype::F64, &[60, 2], Activation::Tanh);
    let residuals = |x: Tensor, y: Tensor| forward(x) - y;
    let mut loss =
        NetworkLoss::of_residuals(&params, measured(50, 60, 2), residuals).with_decay(0.1);
    let [marquardt, lbfgs] = [Solver::levenberg_marquardt(), Solver::lbfgs()]
        .map(|solver| solver.minimize(&mut loss, &flatten(&params), |_| true).unwrap());
    assert!(marquardt.stop == Stop::Converged && marquardt.iterations < 10);
    assert_near(&marquardt.point.x, &lbfgs.point.x, 1e-5);
}

#[test]
fn an_objective_without_residuals_is_refused() {
    let outcome = Solver::levenberg_marquardt().minimize(&mut rosenbrock(2), &[0.0; 2], |_| true);
    assert!(outcome.unwrap_err().to_string().contains("needs a sum of squares"));
}
