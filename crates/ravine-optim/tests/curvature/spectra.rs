//! Figures from products alone, against dense decompositions and matrices with known spectra.

use ravine_graph::{Dtype, Tensor};
use ravine_nn::{Activation, loss};
use ravine_optim::curvature::{
    Condition, Eigenpair, Lanczos, Survey, best_step, dense, eigen, sensitivity, sharpness,
};
use ravine_optim::{Error, NetworkLoss, Objective, Operator, Product, VectorFunction, flatten};

use crate::problems::{assert_near, labelled, network, uniform};

fn diagonal(values: Vec<f64>) -> impl Operator {
    Product(values.len(), move |v, product| {
        (0..v.len()).for_each(|index| product[index] = values[index] * v[index]);
        Ok(())
    })
}

fn values(pairs: &[Eigenpair]) -> Vec<f64> {
    assert!(pairs.iter().all(|pair| pair.converged));
    pairs.iter().map(|pair| pair.value).collect()
}

fn classifier(
    dtype: Dtype,
    activation: Activation,
    rows: usize,
) -> (NetworkLoss<'static>, Vec<f64>) {
    let (params, forward) = network(dtype, &[8, 12, 8, 3], activation);
    let loss = move |x: Tensor, y: Tensor| loss::cross_entropy(forward(x), y).mean();
    (NetworkLoss::new(&params, labelled(rows, 8), loss), flatten(&params))
}

const ESTIMATED: fn() -> Survey = || Survey { exact_up_to: 0, ..Survey::default() };

#[test]
fn sharpness_is_the_largest_eigenvalue_even_beside_a_close_or_a_more_negative_one() {
    let (mut loss, x) = classifier(Dtype::F32, Activation::Tanh, 60);
    let mut hessian = loss.hessian(&x).unwrap();
    let largest = *eigen(&mut *hessian).unwrap().values.last().unwrap();
    let bulk = (0..300).map(|index| f64::from(index) / 600.0);
    let mut close = diagonal(bulk.chain([-9.0, 0.99, 1.0]).collect());
    let cases: [(&mut dyn Operator, f64); 3] =
        [(&mut *hessian, largest), (&mut close, 1.0), (&mut diagonal(vec![-2.0]), -2.0)];
    for (operator, truth) in cases {
        for seed in 0..5 {
            let found = sharpness(operator, 1e-4, seed).unwrap();
            assert!(found.converged);
            assert_near(&[found.value], &[truth], 1e-4);
        }
    }
    let mut crowded = diagonal((0..5000).map(|index| f64::from(index).sqrt()).collect());
    assert!(!sharpness(&mut crowded, 1e-9, 0).unwrap().converged);
}

#[test]
fn a_networks_spectrum_agrees_with_its_dense_hessian() {
    for activation in [Activation::Tanh, Activation::Relu] {
        let (mut loss, x) = classifier(Dtype::F64, activation, 60);
        let mut hessian = loss.hessian(&x).unwrap();
        let exact = eigen(&mut *hessian).unwrap().values;
        let lanczos = Lanczos { largest: 5, smallest: 5, ..Lanczos::default() };
        let spectrum = Survey { lanczos, ..ESTIMATED() }.run(&mut *hessian).unwrap();
        assert!(exact[4] < 0.0);
        assert_near(&values(&spectrum.smallest), &exact[..5], 1e-9);
        let top: Vec<f64> = exact.iter().rev().take(5).copied().collect();
        assert_near(&values(&spectrum.largest), &top, 1e-9);

        let (pair, matrix) = (&spectrum.smallest[0], dense(&mut *hessian).unwrap());
        let scaled: Vec<f64> = pair.vector.iter().map(|v| v * pair.value).collect();
        assert_near(&matrix.times(&pair.vector), &scaled, 1e-5);

        let known = Survey::default().run(&mut *hessian).unwrap();
        let on_diagonal = || (0..x.len()).map(|index| matrix[index][index]);
        assert_near(&[known.trace.value], &[on_diagonal().sum()], 1e-12);
        // One probe's variance is twice the sum of the squares off the diagonal.
        let squares: f64 = exact.iter().map(|value| value * value).sum();
        let variance = 2.0 * (squares - on_diagonal().map(|each| each * each).sum::<f64>());
        assert_near(&[spectrum.trace.std_error], &[(variance / 100.0).sqrt()], 0.25);
        let square = spectrum.density.mean_of(|value| value * value * x.len() as f64);
        for (estimate, truth) in [(spectrum.trace, known.trace.value), (square, squares)] {
            assert!((estimate.value - truth).abs() < 3.0 * estimate.std_error);
        }
        // Softmax ignores a shift of all its inputs.
        assert_eq!(known.condition, Condition::Unbounded);
        assert!(matches!(spectrum.condition, Condition::AtLeast(10.0..)));
    }
}

#[test]
fn close_and_repeated_eigenvalues_are_all_found() {
    let (top, bottom) = ([5.0, 5.0, 5.0, 4.999_99, 4.0], [-3.000_01, -3.0, -3.0]);
    let mut matrix = diagonal([&uniform(900, 0)[..], &top, &bottom].concat());
    let ends = Lanczos { largest: 5, smallest: 3, ..Lanczos::default() }.run(&mut matrix).unwrap();
    assert_near(&values(&ends.largest), &top, 1e-6);
    assert_near(&values(&ends.smallest), &bottom, 1e-6);
}

#[test]
fn matrices_that_exhaust_their_krylov_space_are_handled() {
    let lanczos = Lanczos { largest: 3, smallest: 2, ..Lanczos::default() };
    let rank_one = [vec![0.0; 99], vec![7.0]].concat();
    for all in [vec![0.0; 50], vec![2.0; 50], rank_one, vec![-4.0], vec![1.0, 2.0, 3.0, 4.0]] {
        let spectrum = Survey { lanczos, ..ESTIMATED() }.run(&mut diagonal(all.clone())).unwrap();
        let shifted =
            |values: Vec<f64>| values.iter().map(|value| value + 10.0).collect::<Vec<_>>();
        let top = all.iter().rev().take(3).copied().collect();
        assert_near(&shifted(values(&spectrum.largest)), &shifted(top), 1e-12);
        assert_near(
            &shifted(values(&spectrum.smallest)),
            &shifted(all.iter().take(2).copied().collect()),
            1e-12,
        );
        assert_near(&[spectrum.trace.value], &[all.iter().sum()], 1e-12);

        let curve = spectrum.density.curve(200);
        let area =
            curve.iter().map(|(_, height)| height.value).sum::<f64>() * (curve[1].0 - curve[0].0);
        assert_near(&[area], &[1.0], 1e-4);
    }
}

#[test]
fn the_condition_number_says_whether_it_is_known() {
    let spaced = |low: f64| diagonal((0..1000).map(|index| low + f64::from(index)).collect());
    let condition = |survey: Survey, low| survey.run(&mut spaced(low)).unwrap().condition;
    let Condition::Is(ratio) = condition(ESTIMATED(), 1.0) else { panic!("both ends converge") };
    assert_near(&[ratio], &[1000.0], 1e-9);
    assert_eq!(condition(ESTIMATED(), 0.0), Condition::Unbounded);
    assert!(matches!(condition(ESTIMATED(), -499.5), Condition::AtLeast(10.0..=999.0)));

    let hurried = Survey { lanczos: Lanczos { products: 10, ..Lanczos::default() }, ..ESTIMATED() };
    let spectrum = hurried.run(&mut spaced(1.0)).unwrap();
    assert!(matches!(spectrum.condition, Condition::AtLeast(10.0..=1000.0)));
    let text = spectrum.to_string();
    assert!(text.contains("not converged") && text.contains("at least"), "{text}");
    let share = spectrum.density.share_below(250.5);
    assert!((share.value - 0.25).abs() < 0.02);
}

#[test]
fn the_error_bar_of_a_sample_matches_the_scatter_between_samples() {
    let (params, forward) = network(Dtype::F32, &[8, 12, 3], Activation::Tanh);
    let (data, x) = (labelled(20 * 500, 8), flatten(&params));
    let measure = |sample: u32| {
        let rows = data.select((sample * 500..(sample + 1) * 500).collect::<Vec<_>>()).unwrap();
        let loss = |x: Tensor, y: Tensor| loss::cross_entropy(forward(x), y).mean();
        let mut loss = NetworkLoss::new(&params, rows, loss);
        let mut hessian = loss.hessian(&x).unwrap();
        let top = Lanczos::default().run(&mut *hessian).unwrap().largest;
        (values(&top)[0], top[0].sampling(&mut *hessian).unwrap().unwrap())
    };
    let samples: Vec<_> = (0..20).map(measure).collect();
    let mean = samples.iter().map(|sample| sample.0).sum::<f64>() / 20.0;
    let scatter =
        (samples.iter().map(|sample| (sample.0 - mean).powi(2)).sum::<f64>() / 19.0).sqrt();
    let claimed = samples.iter().map(|sample| sample.1.std_error).sum::<f64>() / 20.0;
    assert_near(&[claimed], &[scatter], 0.4);
    assert!(samples[0].1.to_string().ends_with("on 500 rows"));
}

#[test]
fn products_that_are_not_those_of_a_symmetric_matrix_are_refused() {
    for survey in [Survey::default(), ESTIMATED()] {
        let mut shift = Product(20, |v, product| {
            product.copy_from_slice(v);
            product.rotate_left(1);
            Ok(())
        });
        assert!(survey.run(&mut shift).unwrap_err().to_string().contains("symmetric"));
        assert!(matches!(survey.run(&mut diagonal(vec![1.0, f64::NAN])), Err(Error::NotFinite)));
        assert!(survey.run(&mut diagonal(vec![])).unwrap_err().to_string().contains("empty"));
    }
    assert!(dense(&mut diagonal(vec![1.0; 5001])).unwrap_err().to_string().contains("Lanczos"));
}

#[test]
fn the_best_step_is_the_textbook_ratio() {
    let best =
        |values: [f64; 2], gradient| best_step(&mut diagonal(values.into()), gradient).unwrap();
    let step = best([1.0, 4.0], &[3.0, 4.0]).unwrap();
    assert_near(&[step.rate, step.decrease], &[25.0 / 73.0, 0.5 * 625.0 / 73.0], 1e-14);
    assert_eq!(best([1.0, -4.0], &[3.0, 4.0]).unwrap().rate, f64::INFINITY);
    assert_eq!(best([1.0, 4.0], &[0.0, 0.0]), None);
}

#[test]
fn a_network_is_most_sensitive_along_its_first_singular_vector() {
    let (params, forward) = network(Dtype::F32, &[6, 9, 2], Activation::Tanh);
    let mut f = VectorFunction::new(6, |x| forward(x.unsqueeze(0))).unwrap().reading(&params);
    let x = uniform(6, 0);
    let singular = sensitivity(&mut f, &x).unwrap();
    let nudged: Vec<f64> = x.iter().zip(&singular.right[0]).map(|(x, v)| x + 1e-7 * v).collect();
    let [before, after] = [&x, &nudged].map(|x| f.call(x).unwrap());
    let change = [0, 1].map(|i| (after[i] - before[i]) / 1e-7 / singular.values[0]);
    assert_near(&change, &singular.left[0], 1e-5);
    assert!(singular.values[0] > singular.values[1]);
}
