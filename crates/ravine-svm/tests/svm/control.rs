//! Threads, caches, limits and bad input.

use ravine_svm::{
    Data, Error, Flow, Formulation, Kernel, LinearSvm, Loss, Matrix, Progress, Stop, Svm,
};

use crate::common::*;

#[test]
fn threads_and_caches_change_no_bit() {
    for (rows, columns, classes) in [(3000, 6, 2), (1500, 170, 2), (1500, 170, 4)] {
        let sample = Sample::new(rows, columns, 1.0, classes);
        let kernel = Kernel::Rbf { gamma: 3.0 / columns as f64 };
        let outcome = |threads, cache_bytes| {
            let fit = sample.fit(&Svm {
                threads,
                cache_bytes,
                ..Svm::new(Formulation::CSvc, kernel.clone())
            });
            (
                fit.model.parts().clone(),
                fit.model.decisions(&sample.dense()).unwrap(),
                fit.certificates,
            )
        };
        let expected = outcome(1, 4 << 30);
        assert!(
            [(2, 4 << 30), (2, 1000), (8, 500_000)]
                .into_iter()
                .all(|(n, cache)| outcome(n, cache) == expected)
        );
    }
    let sample = Sample::new(4000, 150, 1.0, 2);
    let fit = |threads| {
        LinearSvm { threads, ..LinearSvm::new(Loss::SquaredHinge) }
            .fit(Data::new(&sample.dense(), &sample.classes))
    };
    assert_eq!(fit(1).unwrap().model.weights(), fit(2).unwrap().model.weights());
}

#[test]
fn fits_on_many_threads_at_once_equal_one_alone() {
    let sample = Sample::new(400, 5, 1.0, 4);
    let fit = || sample.fit(&Svm { probabilities: true, ..Svm::new(Formulation::CSvc, RBF) }).model;
    let expected = fit();
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert_eq!(fit().parts(), expected.parts()));
        }
    });
}

#[test]
fn memory_stays_near_the_data_and_the_cache() {
    let sample = Sample::new(5000, 170, 1.0, 2);
    let (x, cache_bytes) = (sample.single(), 2 << 20);
    let svm =
        Svm { cache_bytes, threads: 1, ..Svm::new(Formulation::CSvc, Kernel::Rbf { gamma: 0.01 }) };
    let used = allocation_counter::measure(|| drop(svm.fit(Data::new(&x, &sample.classes))));
    // The whole kernel matrix would take 100 MB.
    assert!((used.bytes_max as usize) < 5000 * 170 * 4 + cache_bytes + (6 << 20), "{used:?}");
}

#[test]
fn a_fit_cut_short_says_so_and_still_predicts() {
    let sample = Sample::new(900, 5, 1.0, 4);
    let x = sample.dense();
    for formulation in FORMULATIONS {
        let (svm, data) = (Svm::new(formulation, RBF), Data::new(&x, sample.targets(formulation)));
        let limited = Svm { max_iterations: Some(20), ..svm.clone() }.fit(data).unwrap();
        let finished = svm.fit_with(data, None, &mut |_| Flow::Finish).unwrap();
        assert!(limited.certificates.iter().all(|certificate| certificate.iterations == 20));
        for (fit, stop) in [(limited, Stop::IterationLimit), (finished, Stop::Monitor)] {
            let certificate = fit.certificate();
            assert!(
                certificate.stop == stop && certificate.violation > 1e-3 && certificate.gap > 0.0
            );
            assert!(fit.model.predict(&x).unwrap().iter().all(|value| value.is_finite()));
        }
        assert_eq!(svm.fit_with(data, None, &mut |_| Flow::Abort).err(), Some(Error::Aborted));
    }
    for loss in [Loss::Hinge, Loss::SquaredHinge, Loss::CrammerSinger] {
        let (svm, data) = (LinearSvm::new(loss), Data::new(&x, &sample.classes));
        let limited = LinearSvm { max_iterations: Some(1), ..svm.clone() }.fit(data);
        assert_eq!(limited.unwrap().certificate().stop, Stop::IterationLimit);
        assert_eq!(
            svm.fit_with(data, None, &mut |_| Flow::Finish).unwrap().certificate().stop,
            Stop::Monitor
        );
        assert_eq!(svm.fit_with(data, None, &mut |_| Flow::Abort).err(), Some(Error::Aborted));
    }
}

#[test]
fn a_long_fit_reports_to_its_own_thread_and_stops_in_the_middle() {
    let (sample, caller) = (Sample::new(20_000, 4, 1.0, 4), std::thread::current().id());
    let svm = Svm { c: 1e6, ..Svm::new(Formulation::CSvc, RBF) };
    let mut heard = Vec::new();
    let mut monitor = |progress: &Progress| {
        heard.push((std::thread::current().id(), progress.problems));
        if progress.iterations > 0 { Flow::Abort } else { Flow::Continue }
    };
    let result = svm.fit_with(Data::new(&sample.dense(), &sample.classes), None, &mut monitor);
    assert_eq!(result.err(), Some(Error::Aborted));
    assert!(heard.len() >= 2 && heard.iter().all(|&report| report == (caller, 6)));
}

#[test]
fn a_nu_with_no_margin_gives_up_soon() {
    let values: Vec<_> = (0..150).map(|row| f64::from(row * row).sin()).collect();
    let y: Vec<_> = (0..150).map(|row| f64::from(row % 2)).collect();
    let (x, mut steps) = (Matrix::dense(values, 1).unwrap(), 0);
    let svm = Svm { nu: 0.2, ..Svm::new(Formulation::NuSvc, Kernel::Rbf { gamma: 2.0 }) };
    let result = svm.fit_with(Data::new(&x, &y), None, &mut |progress| {
        steps = progress.iterations;
        Flow::Continue
    });
    match result {
        Ok(fit) => assert_ne!(fit.certificate().stop, Stop::Converged),
        Err(error) => assert_eq!(error, Error::NotSeparable),
    }
    assert!(steps < 1_000_000, "{steps}");
}

#[test]
fn a_tolerance_below_rounding_stalls_at_the_optimum() {
    for rows in [6, 20, 60, 600] {
        let (sample, svm) = (Sample::new(rows, 3, 1.0, 2), Svm::new(Formulation::CSvc, RBF));
        let found = sample.fit(&Svm { tolerance: 1e-45, ..svm }).certificate();
        assert!(found.stop != Stop::IterationLimit && found.violation < 1e-12, "{found:?}");
    }
}

#[test]
fn a_huge_value_at_a_huge_index_needs_no_dense_row() {
    let fit = |last: u32| {
        let (starts, values) = (vec![0, 2, 3, 5], vec![1.0, 3e9, 2.0, 1.5, 3e9]);
        let x = Matrix::sparse(starts, vec![0, last, 1, 1, last], values, last as usize + 1);
        let (x, svm) = (x.unwrap(), Svm::new(Formulation::CSvc, Kernel::Rbf { gamma: 0.5 }));
        let model = svm.fit(Data::new(&x, &[0.0, 1.0, 1.0])).unwrap().model;
        let dense = Matrix::dense(vec![1.0, 0.0, 3e9, 0.0, 2.0, 0.0, 0.0, 1.5, 3e9], 3).unwrap();
        model.decisions(if last == 2 { &dense } else { &x }).unwrap()
    };
    assert_eq!(fit((1 << 31) - 1), fit(2));
}

#[test]
fn bad_input_is_named() {
    assert_fails(Matrix::dense(vec![1.0, 2.0, 3.0, f64::NAN], 2), "row 1, column 1");
    assert_fails(Matrix::dense(vec![1.0_f32; 3], 2), "rows of 2");
    assert_fails(Matrix::sparse(vec![0, 2], vec![1, 0], vec![1.0, 1.0], 2), "out of order");
    assert_fails(Matrix::sparse(vec![0, 1], vec![2], vec![1.0], 2), "beyond");

    let x = Matrix::dense(vec![0.0, 1.0, 2.0, 3.0], 1).unwrap();
    let (svm, data) = (Svm::new(Formulation::CSvc, RBF), Data::new(&x, &[0.0, 0.0, 0.0, 1.0]));
    assert_fails(svm.fit(Data { y: &[0.0], ..data }), "1 targets for 4 rows");
    assert_fails(svm.fit(Data { y: &[0.0, 1.0, 0.5, 1.0], ..data }), "row 2");
    assert_fails(svm.fit(Data { y: &[0.0, 1.0, 1.0, 1e9], ..data }), "limit");
    assert_fails(svm.fit(Data { weights: Some(&[1.0, -1.0, 1.0, 1.0]), ..data }), "row 1");
    assert_fails(svm.fit(Data { weights: Some(&[1.0, 1.0, 1.0, 0.0]), ..data }), "one class");
    assert_fails(Svm { c: 0.0, ..svm.clone() }.fit(data), "C must");
    assert_fails(Svm { tolerance: f64::NAN, ..svm.clone() }.fit(data), "tolerance");
    assert_fails(Svm { kernel: Kernel::Rbf { gamma: -1.0 }, ..svm.clone() }.fit(data), "gamma");
    assert_fails(Svm { kernel: Kernel::Precomputed, ..svm.clone() }.fit(data), "square");
    assert_fails(
        Svm { kernel: Kernel::custom(|_, _| f64::NAN), ..svm.clone() }.fit(data),
        "not finite",
    );
    assert_fails(Svm { nu: 0.9, ..Svm::new(Formulation::NuSvc, RBF) }.fit(data), "infeasible");
    let model = svm.fit(data).unwrap().model;
    assert_fails(model.predict(&Matrix::dense(vec![0.0; 2], 2).unwrap()), "2 columns");
    assert_fails(model.predict(&Matrix::dense(vec![1e200], 1).unwrap()), "column 0");
    assert_fails(model.probabilities(&x), "probabilities");
}

#[test]
fn degenerate_data_gives_a_finite_model() {
    let y = [0.0, 1.0, 0.0, 1.0];
    let empty = Matrix::sparse(vec![0; 5], vec![], Vec::<f64>::new(), 3).unwrap();
    for x in [
        Matrix::dense(vec![7.0_f32; 8], 2).unwrap(),
        Matrix::dense(vec![0.0; 4], 1).unwrap(),
        empty,
    ] {
        for formulation in FORMULATIONS.into_iter().filter(|&found| found != Formulation::NuSvc) {
            for kernel in [RBF, Kernel::Linear] {
                let svm =
                    Svm { probabilities: true, epsilon: 2.0, ..Svm::new(formulation, kernel) };
                let fit = svm.fit(Data::new(&x, &y)).unwrap();
                assert_eq!(fit.certificate().stop, Stop::Converged);
                assert!(fit.model.decisions(&x).unwrap().iter().all(|value| value.is_finite()));
            }
        }
        for loss in [Loss::Hinge, Loss::SquaredHinge, Loss::CrammerSinger, Loss::EpsilonInsensitive]
        {
            let fit =
                LinearSvm { intercept_scaling: 0.0, ..LinearSvm::new(loss) }.fit(Data::new(&x, &y));
            assert_eq!(fit.unwrap().certificate().stop, Stop::Converged, "{loss:?}");
        }
    }
}
