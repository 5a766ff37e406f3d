//! Fitted models: their arrays, their text and their probabilities.

use ravine_svm::{Calibration, Data, Formulation, Kernel, Model, Parts, Svm};

use crate::common::*;

#[test]
fn arrays_json_and_text_give_the_same_model() {
    let sample = Sample::new(200, 12, 0.2, 3);
    let x = sample.sparse(1);
    for formulation in FORMULATIONS {
        let svm = Svm { probabilities: true, ..Svm::new(formulation, RBF) };
        let model = svm.fit(Data::new(&x, sample.targets(formulation))).unwrap().model;
        let parts: Parts =
            serde_json::from_str(&serde_json::to_string(model.parts()).unwrap()).unwrap();
        assert_eq!(&parts, model.parts());

        let labels = if formulation.classifies() { vec![7, -1, 3] } else { vec![] };
        let text = model.to_libsvm(&labels, 0).unwrap();
        let (read, found) = Model::from_libsvm(&text).unwrap();
        assert_eq!((found, &read.parts().calibration), (labels, &parts.calibration));
        for other in [read, Model::new(parts).unwrap()] {
            assert_eq!(other.decisions(&x), model.decisions(&x));
        }
        let last_line = text.trim_end().rfind('\n').unwrap();
        assert!((0..last_line).step_by(97).all(|end| Model::from_libsvm(&text[..end]).is_err()));
    }
}

#[test]
fn damaged_models_are_refused() {
    let model = Sample::new(60, 3, 1.0, 3).fit(&Svm::new(Formulation::CSvc, RBF)).model;
    let (parts, text) = (|| model.parts().clone(), model.to_libsvm(&[1, 2, 3], 1).unwrap());
    assert_fails(Model::new(Parts { intercepts: vec![0.0], ..parts() }), "1 intercepts, not 3");
    assert_fails(Model::new(Parts { counts: vec![usize::MAX, 1, 1], ..parts() }), "vectors");
    assert_fails(
        Model::new(Parts { calibration: Some(Calibration::Laplace(1.0)), ..parts() }),
        "probability",
    );
    for (from, to, message) in [
        ("c_svc", "d_svc", "line 1: expected a valid svm_type"),
        ("gamma 0.5\n", "", "no line gamma"),
        ("nr_class 3", "nr_class 99999999999", "line 4"),
        ("label 1 2 3", "label 1 2", "line 7"),
        (" 2:", " 1:", "line 10: expected index:value"),
    ] {
        assert_fails(Model::from_libsvm(&text.replace(from, to)), message);
    }
}

#[test]
fn a_row_gets_the_same_value_in_any_company_and_form() {
    let sample = Sample::new(300, 40, 0.15, 3);
    let x = sample.single();
    let model = Svm::new(Formulation::CSvc, RBF).fit(Data::new(&x, &sample.classes)).unwrap().model;
    let all = model.decisions(&x).unwrap();
    assert_eq!(model.decisions(&sample.sparse(1)).unwrap(), all);
    assert_eq!(model.decisions(&x.select(&[200])).unwrap(), all[600..603]);
    assert!(model.predict(&x.select(&[])).unwrap().is_empty());
}

#[test]
fn columns_unseen_in_training_count_in_a_distance() {
    for density in [1.0, 0.05] {
        let sample = Sample::new(100, 40, density, 2);
        let model = sample.fit(&Svm::new(Formulation::CSvc, RBF)).model;
        let mut wider = sample.clone();
        wider.rows.iter_mut().for_each(|row| row.push(2.0));
        let b = model.parts().intercepts[0];
        let decisions = model.decisions(&sample.dense()).unwrap();
        let expected: Vec<_> = decisions.iter().map(|f| (f - b) * (-2_f64).exp() + b).collect();
        assert_close(&model.decisions(&wider.sparse(1)).unwrap(), &expected, 1e-12);
    }
}

#[test]
fn a_linear_kernel_has_weights() {
    let sample = Sample::new(200, 20, 0.2, 3);
    for x in [sample.dense(), sample.sparse(1)] {
        let svm = Svm::new(Formulation::CSvc, Kernel::Linear);
        let fit = svm.fit(Data::new(&x, &sample.classes)).unwrap();
        let (weights, mut found) =
            (fit.model.weights().unwrap(), fit.model.parts().intercepts.clone());
        (0..3).for_each(|pair| {
            weights.visit(pair, |column, w| found[pair] += w * sample.rows[0][column])
        });
        assert_close(&found, &verify(&svm, &sample, None, &fit)[..3], 1e-10);
    }
}

#[test]
fn probabilities_are_calibrated_and_follow_the_classes() {
    for classes in [2, 4] {
        let (train, test) =
            (Sample::new(1000, 3, 1.0, classes), Sample::new(3000, 3, 1.0, classes));
        let model =
            train.fit(&Svm { probabilities: true, ..Svm::new(Formulation::CSvc, RBF) }).model;
        let probabilities = model.probabilities(&test.dense()).unwrap();
        let mut bins = [(0.0, 0.0, 0.0); 4];
        for (row, &truth) in probabilities.chunks(classes).zip(&test.classes) {
            assert_close(&[row.iter().sum()], &[1.0], 1e-12);
            for (class, p) in row.iter().enumerate() {
                let (count, promised, happened) = &mut bins[(p * 3.999) as usize];
                (*count, *promised) = (*count + 1.0, *promised + p);
                *happened += f64::from(class as f64 == truth);
            }
        }
        bins.iter().for_each(|(count, promised, happened)| {
            assert_close(&[*promised], &[*happened], 0.08 * count)
        });
    }
}

#[test]
fn regression_and_one_class_models_are_calibrated_too() {
    let sample = Sample::new(1000, 3, 1.0, 2);
    let fit =
        |formulation| sample.fit(&Svm { probabilities: true, ..Svm::new(formulation, RBF) }).model;
    let Some(Calibration::Laplace(scale)) = fit(Formulation::EpsilonSvr).parts().calibration else {
        panic!()
    };
    // The noise is uniform within 0.4.
    assert_close(&[scale], &[0.2], 0.02);
    let probabilities = fit(Formulation::OneClass).probabilities(&sample.dense()).unwrap();
    assert_close(&[probabilities.iter().step_by(2).sum::<f64>()], &[500.0], 20.0);
}
