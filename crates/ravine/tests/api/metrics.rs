use ravine::{Data, Metric};

use crate::common::*;

#[test]
fn scores_of_classes_equal_their_definitions() {
    // Rounded inputs give tied scores, which the AUC must count as half.
    let x: Vec<f64> = noise(0, 80).iter().map(|x| (3.0 * x).round()).collect();
    let y: Vec<f64> =
        x.iter().zip(noise(1, 80)).map(|(x, e)| f64::from(x + 3.0 * e > 0.0)).collect();
    let w: Vec<f64> = noise(2, 80).iter().map(|w| w + 1.5).collect();
    let data = Data { weights: Some(w.clone()), ..table([("x", x), ("y", y.clone())]) };
    let run = train(&data, "epochs 5; dtype f64");
    let p: Vec<f64> = outputs(&run, &data).chunks(2).map(|pair| pair[1]).collect();

    let mean = |f: &dyn Fn(usize) -> f64| {
        (0..80).map(|i| w[i] * f(i)).sum::<f64>() / w.iter().sum::<f64>()
    };
    let log_loss = mean(&|i| -(if y[i] == 1.0 { p[i] } else { 1.0 - p[i] }).ln());
    let accuracy = mean(&|i| ((p[i] > 0.5) == (y[i] == 1.0)).into());
    let wins = |i: usize, j: usize| if p[i] == p[j] { 0.5 } else { f64::from(p[i] > p[j]) };
    let pairs = mean(&|i| y[i]) * mean(&|j| 1.0 - y[j]);
    let auc = mean(&|i| mean(&|j| y[i] * (1.0 - y[j]) * wins(i, j))) / pairs;

    let found = [Metric::Loss, Metric::LogLoss, Metric::Accuracy, Metric::Auc];
    assert_close(
        &found.map(|it| run.train.get(it).unwrap()),
        &[log_loss, log_loss, accuracy, auc],
        1e-9,
    );
}

#[test]
fn scores_of_numbers_are_in_their_own_units() {
    // Zero weights predict the training mean, 20.
    let data = table([("x", vec![1.0, 2.0, 3.0]), ("y", vec![10.0, 20.0, 30.0])]);
    let model = train(&data, "task regress; init zeros; epochs 0").model;
    let score = |y| model.evaluate(&table([("x", vec![1.0, 2.0]), ("y", y)])).unwrap();
    let found =
        [Metric::Rmse, Metric::Mae, Metric::R2].map(|it| score(vec![19.0, 27.0]).get(it).unwrap());
    assert_close(&found, &[5.0, 4.0, 1.0 - 25.0 / 16.0], 1e-9);
    assert_eq!(score(vec![0.1, 0.1]).get(Metric::R2), None);
}
