//! Every fit is optimal, and its certificate is true.

use ravine_svm::{Data, Error, Formulation, Kernel, Matrix, Stop, Svm};

use crate::common::*;

#[test]
fn every_formulation_with_every_kernel() {
    let sample = Sample::new(700, 5, 1.0, 2);
    let polynomial = Kernel::Polynomial { degree: 3, gamma: 0.4, coef0: 1.0 };
    for kernel in [RBF, Kernel::Linear, polynomial, Kernel::Sigmoid { gamma: 0.05, coef0: -0.3 }] {
        for formulation in FORMULATIONS {
            println!("{formulation:?} with {kernel:?}");
            let svm = Svm { c: 2.0, ..Svm::new(formulation, kernel.clone()) };
            let fit = sample.fit(&svm);
            let decisions = verify(&svm, &sample, None, &fit);
            assert_close(&fit.model.decisions(&sample.dense()).unwrap(), &decisions, 1e-9);
        }
    }
}

#[test]
fn every_form_of_input_with_weights_and_classes() {
    for (rows, columns, density) in
        [(1500, 6, 1.0), (900, 200, 1.0), (900, 60, 0.1), (300, 1500, 0.02)]
    {
        let sample = Sample::new(rows, columns, density, 3);
        let weights: Vec<_> = (0..rows).map(|row| [1.0, 0.0, 2.5, 0.3][row % 4]).collect();
        let svm =
            Svm::new(Formulation::CSvc, Kernel::Rbf { gamma: 2.0 * sample.dense().scale_gamma() });
        for x in [sample.single(), sample.sparse(1), sample.sparse(1 << 20)] {
            let fit = svm.fit(Data { x: &x, y: &sample.classes, weights: Some(&weights) }).unwrap();
            let decisions = verify(&svm, &sample, Some(&weights), &fit);
            assert_close(&fit.model.decisions(&x).unwrap(), &decisions, 1e-4);
            assert_eq!(fit.model.parts().vectors, x.select(&fit.model.parts().support));
        }
    }
}

#[test]
fn large_c_tight_tolerances_and_no_shrinking() {
    let sample = Sample::new(1200, 4, 1.0, 2);
    for (c, tolerance, shrinking) in
        [(100.0, 1e-3, true), (1e4, 1e-3, true), (1.0, 1e-9, true), (3.0, 1e-4, false)]
    {
        let svm = Svm {
            c,
            tolerance,
            shrinking,
            ..Svm::new(Formulation::CSvc, Kernel::Rbf { gamma: 2.0 })
        };
        verify(&svm, &sample, None, &sample.fit(&svm));
    }
}

#[test]
fn unscaled_rows_far_from_the_origin() {
    for (scale, shift, gamma) in
        [(300.0, 1e4, 1e-3), (1.0, 1e7, 0.5), (1e9, 0.0, 1.0), (1e-25, 0.0, 1e50)]
    {
        let mut sample = Sample::new(600, 4, 1.0, 2);
        sample.rows.iter_mut().flatten().for_each(|x| *x = *x * scale + shift);
        let svm = Svm { c: 10.0, ..Svm::new(Formulation::CSvc, Kernel::Rbf { gamma }) };
        let fit = sample.fit(&svm);
        assert_close(
            &fit.model.decisions(&sample.dense()).unwrap(),
            &verify(&svm, &sample, None, &fit),
            1e-7,
        );
    }
}

#[test]
fn a_hard_margin_is_half_the_distance_between_the_classes() {
    let x = Matrix::dense(vec![0.0, 0.0, -2.0, 1.0, 3.0, 4.0, 7.0, 4.0], 2).unwrap();
    let svm =
        Svm { c: f64::INFINITY, tolerance: 1e-9, ..Svm::new(Formulation::CSvc, Kernel::Linear) };
    let fit = svm.fit(Data::new(&x, &[0.0, 0.0, 1.0, 1.0])).unwrap();
    let certificate = fit.certificate();
    assert_close(
        &[certificate.margin, certificate.primal, certificate.dual],
        &[2.5, 0.08, 0.08],
        1e-8,
    );
    assert_close(&fit.model.decisions(&x).unwrap(), &[1.0, 1.16, -1.0, -1.96], 1e-8);

    let (sample, svm) = (Sample::new(600, 8, 1.0, 2), Svm { kernel: RBF, tolerance: 1e-3, ..svm });
    verify(&svm, &sample, None, &sample.fit(&svm));
}

#[test]
fn classes_that_overlap_are_reported() {
    let mut sample = Sample::new(800, 5, 1.0, 2);
    let hard = Svm { c: f64::INFINITY, ..Svm::new(Formulation::CSvc, Kernel::Linear) };
    let small_nu = Svm { nu: 0.01, ..Svm::new(Formulation::NuSvc, Kernel::Linear) };
    let outcome =
        |svm: &Svm, sample: &Sample| svm.fit(Data::new(&sample.dense(), &sample.classes)).err();
    assert_eq!(outcome(&hard, &sample), Some(Error::NotSeparable));
    assert_eq!(outcome(&small_nu, &sample), Some(Error::NotSeparable));
    (sample.rows[1], sample.classes[1]) = (sample.rows[0].clone(), 1.0 - sample.classes[0]);
    assert_eq!(
        outcome(&Svm { kernel: Kernel::Rbf { gamma: 5.0 }, ..hard }, &sample),
        Some(Error::NotSeparable)
    );
}

#[test]
fn the_users_kernels_match_the_built_in_ones() {
    let sample = Sample::new(600, 3, 1.0, 3);
    let (x, square) = (sample.dense(), Kernel::Polynomial { degree: 2, gamma: 1.0, coef0: 0.0 });
    let svm = Svm { tolerance: 1e-8, ..Svm::new(Formulation::CSvc, square) };
    let expected = sample.fit(&svm).model.decisions(&x).unwrap();
    let gram = sample.rows.iter().flat_map(|u| sample.rows.iter().map(|v| dot(u, v).powi(2)));
    let gram = Matrix::dense(gram.collect::<Vec<_>>(), 600).unwrap();
    for (kernel, x) in [
        (Kernel::custom(|u, v| dot(u, v).powi(2)), &x),
        (Kernel::mapped(|u| u.iter().flat_map(|a| u.iter().map(move |b| a * b)).collect()), &x),
        (Kernel::Precomputed, &gram),
    ] {
        let fit = Svm { kernel, ..svm.clone() }.fit(Data::new(x, &sample.classes)).unwrap();
        assert_close(&fit.model.decisions(x).unwrap(), &expected, 1e-5);
    }
}

#[test]
fn a_weight_of_two_is_a_repeated_row_and_a_class_weight_is_its_rows() {
    let sample = Sample::new(200, 4, 1.0, 2);
    let (x, y) = (sample.dense(), &sample.classes);
    let weights: Vec<_> = y.iter().map(|class| 1.0 + class).collect();
    let rows: Vec<_> = (0..200).chain((0..200).filter(|&row| y[row] == 1.0)).collect();
    for formulation in FORMULATIONS {
        let (svm, y) = (
            Svm { tolerance: 1e-9, nu: 0.4, ..Svm::new(formulation, RBF) },
            sample.targets(formulation),
        );
        let decide = |svm: &Svm, data| svm.fit(data).unwrap().model.decisions(&x).unwrap();
        let (x_repeated, y_repeated) =
            (x.select(&rows), rows.iter().map(|&row| y[row]).collect::<Vec<_>>());
        let expected = decide(&svm, Data::new(&x_repeated, &y_repeated));
        assert_close(&decide(&svm, Data { x: &x, y, weights: Some(&weights) }), &expected, 1e-6);
        if formulation.classifies() {
            assert_close(
                &decide(&Svm { class_weights: vec![1.0, 2.0], ..svm }, Data::new(&x, y)),
                &expected,
                1e-6,
            );
        }
    }
}

#[test]
fn a_warm_start_reaches_the_same_optimum_in_fewer_steps() {
    let sample = Sample::new(1000, 4, 1.0, 3);
    for formulation in [Formulation::CSvc, Formulation::EpsilonSvr] {
        let start = sample.fit(&Svm { c: 4.0, ..Svm::new(formulation, RBF) }).model;
        for c in [0.5, 4.0, 4.4, 30.0] {
            let (svm, x) = (Svm { c, ..Svm::new(formulation, RBF) }, sample.dense());
            let data = Data::new(&x, sample.targets(formulation));
            let warm =
                svm.fit_with(data, Some(&start), &mut |_| ravine_svm::Flow::Continue).unwrap();
            verify(&svm, &sample, None, &warm);
            if (4.0..5.0).contains(&c) {
                assert!(warm.certificate().iterations < sample.fit(&svm).certificate().iterations);
            }
        }
    }
}

#[test]
fn a_huge_column_gives_a_model_or_is_named() {
    let x = Matrix::dense(vec![1.0, 99999.0, 2.0, 99999.0], 2).unwrap();
    let svm =
        |degree| Svm::new(Formulation::CSvc, Kernel::Polynomial { degree, gamma: 0.5, coef0: 0.0 });
    let fit = svm(2).fit(Data::new(&x, &[0.0, 1.0])).unwrap();
    assert_eq!(
        (fit.model.predict(&x).unwrap(), fit.certificate().stop),
        (vec![0.0, 1.0], Stop::Converged)
    );
    assert_fails(svm(40).fit(Data::new(&x, &[0.0, 1.0])), "column 1");
}
