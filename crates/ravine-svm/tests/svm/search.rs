//! Cross-validation and the search for C and gamma.

use ravine_svm::{Data, Flow, Formulation, Kernel, LinearSvm, Loss, Matrix, Progress, Search, Svm};

use crate::common::*;

fn go_on(_: &Progress) -> Flow {
    Flow::Continue
}

#[test]
fn as_many_folds_as_rows_leave_one_out() {
    let sample = Sample::new(40, 3, 1.0, 2);
    let (x, svm) =
        (sample.dense(), Svm { tolerance: 1e-9, ..Svm::new(Formulation::EpsilonSvr, RBF) });
    let without = |row: usize| {
        let rest: Vec<_> = (0..40).filter(|&other| other != row).collect();
        let y: Vec<_> = rest.iter().map(|&other| sample.values[other]).collect();
        svm.fit(Data::new(&x.select(&rest), &y)).unwrap().model.predict(&x).unwrap()[row]
    };
    let found = svm.cross_validate(Data::new(&x, &sample.values), 1000, &mut go_on).unwrap();
    assert_close(&found, &(0..40).map(without).collect::<Vec<_>>(), 1e-6);
}

#[test]
fn a_search_finds_the_narrow_kernel_that_a_chessboard_needs() {
    let mut sample = Sample::new(1500, 2, 1.0, 2);
    let square = |row: &Vec<f64>| ((row[0] * 2.0).floor() + (row[1] * 2.0).floor()).rem_euclid(2.0);
    sample.classes = sample.rows.iter().map(square).collect();
    let (x, svm) = (sample.dense(), Svm::new(Formulation::CSvc, RBF));
    let (data, search) = (Data::new(&x, &sample.classes), Search::around(&x));
    let trials = search.run(&svm, data, &mut go_on).unwrap();
    let best = trials[0];
    assert!(
        best.error < 0.05 && best.gamma > Some(x.scale_gamma()) && trials.len() < 49,
        "{trials:?}"
    );

    let cold = Svm { c: best.c, kernel: Kernel::Rbf { gamma: best.gamma.unwrap() }, ..svm.clone() };
    let predictions = cold.cross_validate(data, search.folds, &mut go_on).unwrap();
    let wrong = predictions.iter().zip(data.y).filter(|(p, y)| p != y).count();
    assert_close(&[best.error], &[wrong as f64 / 1500.0], 0.001);

    let small = Search { max_rows: 200, ..search };
    let run = |threads| small.run(&Svm { threads, ..svm.clone() }, data, &mut go_on).unwrap();
    assert_eq!(run(1), run(2));
    assert_eq!(small.run(&svm, data, &mut |_| Flow::Finish).unwrap().len(), 1);
}

#[test]
fn a_linear_search_penalises_noise_and_a_lone_row_of_a_class_does_no_harm() {
    let sample = Sample::new(150, 100, 1.0, 2);
    let svm = LinearSvm::new(Loss::SquaredEpsilonInsensitive);
    let trials = Search::linear()
        .run_linear(&svm, Data::new(&sample.dense(), &sample.values), &mut go_on)
        .unwrap();
    assert!((0.01..1.0).contains(&trials[0].c), "{trials:?}");

    let x = Matrix::dense(vec![0.0, 0.1, 0.2, 5.0], 1).unwrap();
    let found = Svm::new(Formulation::CSvc, RBF).cross_validate(
        Data::new(&x, &[1.0, 1.0, 1.0, 0.0]),
        4,
        &mut go_on,
    );
    assert_eq!(found.unwrap(), [1.0; 4]);
}
