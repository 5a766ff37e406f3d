//! SVMs as models.

use ravine::{Metric, Model, Stop, Training};

use crate::common::*;

const KINDS: [&str; 6] = [
    "svm(c=10, gamma=1)",
    "svm(poly, c=1, gamma=scale, degree=2, coef0=1, probability=true)",
    "svm(nu=0.4, c=3, gamma=1)",
    "svm(linear, c=1); dtype f64",
    "linear-svm(c=1)",
    "linear-svm(c=1, penalty=l1)",
];

#[test]
fn every_kind_predicts_the_same_from_its_file_and_from_named_values() {
    let bands = problem(1, 300, |a, b, _| (a + b).round().clamp(-1.0, 1.0));
    let halves = problem(2, 300, |a, b, _| f64::from(a > b) * 7.0);
    let slope = problem(3, 300, |a, b, e| 100.0 + 20.0 * a - 5.0 * b + e);
    for (data, metric) in
        [(bands, Metric::Accuracy), (halves, Metric::Accuracy), (slope, Metric::R2)]
    {
        for kind in KINDS {
            let run = train(&data, &format!("model {kind}"));
            assert_eq!(run.stop, Stop::Converged);
            assert!(run.train.get(metric).unwrap() > 0.85, "{kind}: {:?}", run.train);

            let loaded = Model::from_bytes(&run.model.to_bytes()).unwrap();
            let all = loaded.predict(&data.inputs).unwrap();
            assert_eq!(
                (loaded.certificate(), loaded.evaluate(&data).unwrap()),
                (run.model.certificate(), run.train.clone())
            );
            let first =
                |name| data.table().unwrap().column(name).unwrap().cell(0).parse::<f64>().unwrap();
            let cells = ["b", "a"].map(|name| (name, first(name).into()));
            assert_eq!(loaded.predictor().predict(&[cells]).unwrap().scores(0), all.scores(0));
            assert_eq!(all.into_scores(), outputs(&run, &data));
        }
    }
}

#[test]
fn a_search_fills_in_the_model_and_that_gives_the_same_fit() {
    let (data, test) = (chequer(1, 400), chequer(2, 1000));
    let run = train(&data, "model svm");
    let found = run.model.settings().model.as_ref().unwrap().to_string();
    assert_says(&found, &["svm(c=", ", gamma="]);
    assert!(run.model.evaluate(&test).unwrap().get(Metric::Accuracy).unwrap() > 0.85);
    assert!(train(&data, &format!("model {found}")).model.to_bytes() == run.model.to_bytes());
    let partly = train(&data, "model svm(gamma=2)").model;
    assert_says(&partly.settings().model.as_ref().unwrap().to_string(), &["svm(gamma=2, c="]);
}

#[test]
fn a_run_cut_short_predicts_and_resumes() {
    let data = chequer(1, 400);
    let text = "model svm(c=10, gamma=1, tol=1e-8)";
    let (settings, whole) = (settings(text), train(&data, text));
    let interrupted = Training::new(&data, &settings).run(&mut StopAfter(0)).unwrap();
    let timed_out = train(&data, &format!("{text}; max_time 0"));
    for (cut, stop) in [(interrupted, Stop::Interrupted), (timed_out, Stop::MaxTime)] {
        assert!(cut.stop == stop && outputs(&cut, &data).len() == 800);
        let saved = Model::from_bytes(&cut.model.to_bytes()).unwrap();
        let resumed = Training::new(&data, &settings).resume(&saved).run(&mut ()).unwrap();
        assert_close(&outputs(&resumed, &data), &outputs(&whole, &data), 1e-3);
    }
}

#[test]
fn mistakes_are_named() {
    let data = chequer(1, 50);
    assert_says(&failure(&data, "model svm; lr 0.1"), &["lr", "for networks"]);
    assert_says(&failure(&data, "model svm(linear, c=inf)"), &["cannot be separated"]);
    assert_says(
        &failure(&data, "model linear-svm(loss=epsilon-insensitive)"),
        &["cannot predict classes"],
    );
    let huge = table([("a", vec![1.0, 2.0]), ("b", vec![99999.0; 2]), ("y", vec![0.0, 1.0])]);
    let message = failure(&huge, "model svm(poly, c=1, gamma=1, degree=40); scale none");
    assert_says(&message, &["column \"b\"", "overflows"]);
}
