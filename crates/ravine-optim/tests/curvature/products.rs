//! Gradients, Jacobians and curvature products, against finite differences and closed forms.

use ravine_graph::{Array, Dtype, Params, Role, Tensor};
use ravine_nn::{Activation, Dropout, Layer, Mode, loss};
use ravine_optim::{
    Dataset, Field, Function, NetworkLoss, Objective, Operator, SparseRows, VectorFunction,
    flatten, unflatten,
};

use crate::problems::{assert_near, labelled, measured, network, uniform};

fn evaluate(objective: &mut dyn Objective, x: &[f64]) -> (f64, Vec<f64>) {
    let mut gradient = vec![f64::NAN; x.len()];
    (objective.evaluate(x, &mut gradient).unwrap(), gradient)
}

fn times(operator: &mut dyn Operator, v: &[f64]) -> Vec<f64> {
    let mut product = vec![f64::NAN; v.len()];
    operator.apply(v, &mut product).unwrap();
    product
}

/// The central difference of a function along `v`.
fn difference(x: &[f64], v: &[f64], mut f: impl FnMut(&[f64]) -> Vec<f64>) -> Vec<f64> {
    let mut at = |h: f64| f(&x.iter().zip(v).map(|(x, v)| x + h * v).collect::<Vec<_>>());
    at(1e-6).iter().zip(at(-1e-6)).map(|(above, below)| (above - below) / 2e-6).collect()
}

/// Checks two points and two directions, so that nothing stale from the first goes unseen.
#[track_caller]
fn check_derivatives(objective: &mut dyn Objective, len: usize) {
    for x in [uniform(len, 1), uniform(len, 2)] {
        let directions = [uniform(len, 3), uniform(len, 4)];
        let mut hessian = objective.hessian(&x).unwrap();
        let products = directions.each_ref().map(|v| times(&mut *hessian, v));
        drop(hessian);
        for (v, product) in directions.iter().zip(products) {
            let slope = evaluate(objective, &x).1.iter().zip(v).map(|(g, v)| g * v).sum();
            assert_near(&[slope], &difference(&x, v, |x| vec![evaluate(objective, x).0]), 1e-6);
            assert_near(&product, &difference(&x, v, |x| evaluate(objective, x).1), 1e-6);
        }
    }
}

#[test]
fn every_activation_has_a_hessian() {
    use Activation::*;
    let data = labelled(23, 4);
    for activation in [Relu, Tanh, Sigmoid, Gelu, Silu, Selu, LeakyRelu(0.1)] {
        let (params, forward) = network(Dtype::F64, &[4, 6, 5, 3], activation);
        let loss = move |x: Tensor, y: Tensor| loss::cross_entropy(forward(x), y).mean();
        let mut objective = NetworkLoss::new(&params, data.all(), loss).with_batch_size(8);
        check_derivatives(&mut objective, flatten(&params).len());
    }
}

#[test]
fn every_loss_has_a_hessian_and_a_gauss_newton_matrix() {
    type Loss = fn(Tensor, Tensor) -> Tensor;
    let losses: [(Loss, bool); 9] = [
        (loss::cross_entropy, true),
        (loss::hinge, true),
        (loss::binary_cross_entropy, false),
        (loss::binary_hinge, false),
        (loss::squared, false),
        (loss::absolute, false),
        (loss::poisson, false),
        (|z, y| loss::huber(z, y, 0.5), false),
        (|z, y| loss::quantile(z, y, 0.9), false),
    ];
    for (loss, takes_labels) in losses {
        let data = if takes_labels { labelled(11, 4) } else { measured(11, 4, 3) };
        let objective = |widths: &[usize]| {
            let (params, forward) = network(Dtype::F64, widths, Activation::Tanh);
            let (outputs, loss) =
                (move |x: Tensor, _: Tensor| forward(x), move |z, b: &[_]| loss(z, b[1]).mean());
            NetworkLoss::of_outputs(&params, data.all(), outputs, loss).with_decay(0.3)
        };
        check_derivatives(&mut objective(&[4, 5, 3]), 43);

        // For a linear model the two matrices are one.
        let (mut linear, x, v) = (objective(&[4, 3]), uniform(15, 1), uniform(15, 2));
        let expected = times(&mut *linear.hessian(&x).unwrap(), &v);
        assert_near(&times(&mut *linear.gauss_newton(&x).unwrap(), &v), &expected, 1e-12);
    }
}

#[test]
fn the_gauss_newton_matrix_of_residuals_is_twice_the_square_of_their_jacobian() {
    let (data, x, v) = (measured(300, 4, 2), uniform(37, 1), uniform(37, 2));
    let (params, forward) = network(Dtype::F64, &[4, 5, 2], Activation::Tanh);
    let residuals = move |x: Tensor, y: Tensor| forward(x) - y;
    let mut objective = NetworkLoss::of_residuals(&params, data.all(), residuals)
        .with_decay(0.1)
        .with_batch_size(128);

    let mut expected = vec![0.0; 37];
    let mut add = |block: &[f64]| {
        for row in block.chunks(37) {
            let along: f64 = row.iter().zip(&v).map(|(row, v)| row * v).sum();
            expected.iter_mut().zip(row).for_each(|(sum, row)| *sum += 2.0 * along * row);
        }
        Ok(())
    };
    objective.residuals().unwrap().jacobian_blocks(&x, &mut add).unwrap();
    assert_near(&times(&mut *objective.gauss_newton(&x).unwrap(), &v), &expected, 1e-12);
}

#[test]
fn batch_size_precision_and_sparsity_do_not_change_the_function() {
    let (rows, width) = (40, 6);
    let mut x = uniform(rows * width, 5);
    x.iter_mut().filter(|x| **x < 0.2).for_each(|x| *x = 0.0);
    let is_stored = |at: &usize| x[*at] != 0.0;
    let starts: Vec<_> = (0..=rows).map(|row| (0..row * width).filter(is_stored).count()).collect();
    let places: Vec<usize> = (0..x.len()).filter(is_stored).collect();
    let columns: Vec<u32> = places.iter().map(|at| (at % width) as u32).collect();
    let values = Array::new([places.len()], places.iter().map(|&at| x[at]).collect::<Vec<_>>());
    let sparse = Field::from(SparseRows::new(width, starts, columns, values.unwrap()).unwrap());
    let dense = Field::from(Array::new([rows, width], &x[..]).unwrap());

    let results = |field: &Field, dtype, batch_size| {
        let data = Dataset::new([field.clone(), labelled(rows, 1).fields()[1].clone()]).unwrap();
        let (params, forward) = network(dtype, &[width, 5, 3], Activation::Tanh);
        let loss = move |x: Tensor, y: Tensor| loss::cross_entropy(forward(x), y).mean();
        let mut objective = NetworkLoss::new(&params, data, loss).with_batch_size(batch_size);
        let (value, gradient) = evaluate(&mut objective, &uniform(53, 1));
        let product = times(&mut *objective.hessian(&uniform(53, 1)).unwrap(), &uniform(53, 2));
        [vec![value], gradient, product].concat()
    };
    let expected = results(&dense, Dtype::F64, rows);
    assert_near(&results(&dense, Dtype::F64, 7), &expected, 1e-13);
    assert_near(&results(&sparse, Dtype::F64, 17), &expected, 1e-13);
    assert_near(&results(&sparse, Dtype::F32, rows), &expected, 1e-5);
}

#[test]
fn dropout_and_running_statistics_stay_frozen() {
    let data = labelled(20, 4);
    let (mut params, forward) = network(Dtype::F64, &[4, 5, 3], Activation::Tanh);
    let count = params.add("count", [], Role::State);
    let loss = move |x: Tensor, y: Tensor| {
        count.assign(count.tensor() + 1.0);
        loss::cross_entropy(Dropout(0.5).forward(forward(x), Mode::Train), y).mean()
    };
    check_derivatives(&mut NetworkLoss::new(&params, data.all(), loss).with_batch_size(7), 43);
}

#[test]
fn traced_functions_have_hessians_even_where_those_are_constant() {
    check_derivatives(&mut crate::problems::rosenbrock(5), 5);
    check_derivatives(&mut Function::new(3, |x| x.square().sum()).unwrap(), 3);
    check_derivatives(&mut VectorFunction::new(3, |x| (x * x.sum()).sin()).unwrap(), 3);
    let mut linear = Function::new(2, |x| x.sum()).unwrap();
    assert_eq!(times(&mut *linear.hessian(&[1.0, 2.0]).unwrap(), &[1.0, 1.0]), [0.0, 0.0]);
}

#[test]
fn tall_and_wide_jacobians_match_differences() {
    for [rows, columns] in [[7, 3], [2, 5]] {
        let matrix = uniform(rows * columns, 0);
        let f = |x| Tensor::constant([rows, columns], &matrix).matmul(x).tanh();
        let (mut f, x) = (VectorFunction::new(columns, f).unwrap(), uniform(columns, 1));
        let (jacobian, v) = (f.jacobian(&x).unwrap(), uniform(columns, 2));
        let along = |row: &[f64]| row.iter().zip(&v).map(|(row, v)| row * v).sum();
        let expected = difference(&x, &v, |x| f.call(x).unwrap());
        assert_near(&jacobian.chunks(columns).map(along).collect::<Vec<_>>(), &expected, 1e-8);
        assert_near(&f.forward(&x, &v).unwrap(), &expected, 1e-8);

        let last: Vec<f64> = (1..=rows).map(|row| f64::from(row == rows)).collect();
        assert_near(&f.reverse(&x, &last).unwrap(), &jacobian[(rows - 1) * columns..], 1e-14);
    }
}

#[test]
fn flat_vectors_hold_only_what_is_trained_and_must_fit() {
    let mut params = Params::seeded(0);
    let first = params.add("first", [2], Role::Weight);
    params.add("state", [3], Role::State);
    params.add("last", [], Role::Bias);
    unflatten(&mut params, &[1.0, 2.0, 3.0]).unwrap();
    assert_eq!((flatten(&params), params[first].to_vec()), (vec![1.0, 2.0, 3.0], vec![1.0, 2.0]));
    let error = unflatten(&mut params, &[1.0]).unwrap_err();
    assert_eq!(error.to_string(), "the vector has 1 numbers, not 3");

    let data = measured(3, 1, 1);
    let mut empty = NetworkLoss::new(&params, data.select([]).unwrap(), |x: Tensor, _: Tensor| x);
    assert!(empty.evaluate(&[0.0; 3], &mut [0.0; 3]).unwrap_err().to_string().contains("no rows"));
}
