use ravine::{Metric, Model, Run};

use crate::common::*;

fn weights(model: &Model, name: &str) -> Vec<f64> {
    model.weights()[model.weights().find(name).unwrap()].to_vec()
}

#[test]
fn an_ensemble_predicts_the_mean_of_its_members() {
    let data = problem(0, 40, |a, b, _| a * b);
    let run = train(&data, "model ensemble(3) dense(4) tanh; scale none; epochs 5; dtype f64");
    let [w, b, v, c] = ["dense1.weight", "dense1.bias", "output.weight", "output.bias"]
        .map(|name| weights(&run.model, name));
    let member = |m: usize, x: [f64; 2]| {
        let unit = |j: usize| (x[0] * w[8 * m + j] + x[1] * w[8 * m + 4 + j] + b[4 * m + j]).tanh();
        (0..4).map(|j| unit(j) * v[4 * m + j]).sum::<f64>() + c[m]
    };
    let rows = noise(0, 40).into_iter().zip(noise(1, 40));
    let means: Vec<f64> =
        rows.map(|(a, b)| (0..3).map(|m| member(m, [a, b]) / 3.0).sum()).collect();
    assert_close(&outputs(&run, &data), &means, 1e-12);
    assert_ne!(w[..8], w[8..16]);
}

#[test]
fn each_row_is_learnt_by_some_members_and_judged_only_by_another() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    let inputs = (0..).zip(names).map(|(seed, name)| (name, noise(seed, 200)));
    let coins = noise(99, 200).iter().map(|x| f64::from(*x > 0.0)).collect();
    let data = table(inputs.chain([("y", coins)]));
    let model = "model ensemble(4) dense(64) relu; lr 0.03; epochs 150; patience none";
    let run = train(&data, &format!("{model}; valid each(0.25); diagnose none"));
    let accuracy = |scores: &ravine::Metrics| scores.get(Metric::Accuracy).unwrap();
    assert!(accuracy(&run.train) > 0.9 && accuracy(&run.valid) < 0.62, "{run:?}");
    assert_eq!(run.train, run.model.evaluate(&data).unwrap());
}

#[test]
fn a_label_changes_every_member_but_the_one_that_holds_it_out() {
    let fit = |shift: f64| -> Run {
        let mut y = noise(2, 60);
        y[7] += shift;
        let data = table([("a", noise(0, 60)), ("y", y)]);
        train(&data, "model ensemble(4); scale none; valid each(0.25); epochs 3; patience none")
    };
    let [before, after] = [0.0, 1.0].map(|shift| weights(&fit(shift).model, "output.weight"));
    assert_eq!(before.iter().zip(&after).filter(|(a, b)| a == b).count(), 1);
}

#[test]
fn threads_change_no_weight() {
    let data = chequer(0, 300);
    let [one, two] = [1, 2].map(|it| train(&data, &format!("model mlp; epochs 3; threads {it}")));
    assert!(one.model.weights() == two.model.weights());
}

#[test]
fn what_an_ensemble_cannot_do_is_refused() {
    let refused = |text| failure(&chequer(0, 60), text);
    for model in ["dense(4) ensemble(2)", "ensemble(2) batchnorm", "residual(ensemble(2))"] {
        assert_says(&failure(&chequer(0, 60), &format!("model {model}")), &["cannot be there"]);
    }
    assert_says(&refused("valid each(0.1)"), &["needs a model with an `ensemble`"]);
    assert_says(&refused("model ensemble(2) dense(4); init pretrain"), &["an ensemble"]);
}
