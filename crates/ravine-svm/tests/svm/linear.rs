//! Linear SVMs: each objective is recomputed, and nothing near a fit is better than its gap allows.

use ravine_svm::{Data, Flow, LinearModel, LinearSvm, Loss, Matrix, Penalty, Stop};

use crate::common::*;

const OBJECTIVES: [(Loss, Penalty); 7] = [
    (Loss::Hinge, Penalty::L2),
    (Loss::SquaredHinge, Penalty::L2),
    (Loss::SquaredHinge, Penalty::L1),
    (Loss::CrammerSinger, Penalty::L2),
    (Loss::EpsilonInsensitive, Penalty::L2),
    (Loss::SquaredEpsilonInsensitive, Penalty::L2),
    (Loss::SquaredEpsilonInsensitive, Penalty::L1),
];

/// The objective of machines that each end in the weight of the constant input, for three classes.
pub fn objective(svm: &LinearSvm, sample: &Sample, machines: &[Vec<f64>]) -> f64 {
    let penalty = |w: &f64| if svm.penalty == Penalty::L1 { w.abs() } else { w * w / 2.0 };
    let loss = |(row, (&class, y)): (&Vec<f64>, (&f64, &f64))| {
        let f: Vec<_> =
            machines.iter().map(|w| dot(row, w) + w[row.len()] * svm.intercept_scaling).collect();
        let (own, class) = (|m: usize| m == class as usize, class as usize);
        let hinges = (0..f.len()).map(|m| (1.0 - if own(m) { f[m] } else { -f[m] }).max(0.0));
        let tube = ((y - f[0]).abs() - svm.epsilon).max(0.0);
        match svm.loss {
            Loss::Hinge => hinges.sum(),
            Loss::SquaredHinge => hinges.map(|hinge| hinge * hinge).sum(),
            Loss::CrammerSinger => {
                (0..f.len()).map(|m| f64::from(!own(m)) + f[m] - f[class]).fold(0.0, f64::max)
            }
            Loss::EpsilonInsensitive => tube,
            Loss::SquaredEpsilonInsensitive => tube * tube,
        }
    };
    let losses: f64 =
        sample.rows.iter().zip(sample.classes.iter().zip(&sample.values)).map(loss).sum();
    machines.iter().flatten().map(penalty).sum::<f64>() + svm.c * losses
}

fn machines(model: &LinearModel, scaling: f64) -> Vec<Vec<f64>> {
    let rows = model.weights().chunks(model.columns()).zip(model.intercepts());
    rows.map(|(w, intercept)| [w, &[intercept / scaling]].concat()).collect()
}

#[test]
fn every_objective_is_minimised_and_its_certificate_is_true() {
    for (rows, columns, density) in [(300, 6, 1.0), (400, 200, 1.0), (100, 300, 0.05)] {
        let sample = Sample::new(rows, columns, density, 3);
        for (loss, penalty) in OBJECTIVES {
            println!("{loss:?} with {penalty:?} on {rows} by {columns}");
            let svm = LinearSvm {
                penalty,
                c: 0.1,
                epsilon: 0.2,
                intercept_scaling: 2.0,
                ..LinearSvm::new(loss)
            };
            let y = if loss.classifies() { &sample.classes } else { &sample.values };
            let tight = LinearSvm { tolerance: 1e-7, ..svm.clone() }
                .fit(Data::new(&sample.dense(), y))
                .unwrap();
            let best = objective(&svm, &sample, &machines(&tight.model, 2.0));
            assert!(tight.certificate().gap < 1e-4 * best);
            for x in [sample.single(), sample.sparse(1)] {
                let fit = svm.fit(Data::new(&x, y)).unwrap();
                let (certificate, found) = (fit.certificate(), machines(&fit.model, 2.0));
                assert_eq!(certificate.stop, Stop::Converged);
                assert_close(
                    &[certificate.primal],
                    &[objective(&svm, &sample, &found)],
                    1e-9 * best,
                );
                assert!(
                    certificate.dual <= best * (1.0 + 1e-12) && certificate.primal <= best * 1.0002
                );
                let first: Vec<_> =
                    found.iter().map(|w| dot(&sample.rows[0], w) + 2.0 * w[columns]).collect();
                assert_close(&fit.model.decisions(&x).unwrap()[..first.len()], &first, 1e-12);
            }
        }
    }
}

#[test]
fn a_squared_loss_without_a_tube_is_ridge_regression() {
    let x = Matrix::dense(vec![1.0, 2.0, 3.0], 1).unwrap();
    let svm = LinearSvm {
        c: 0.5,
        intercept_scaling: 0.0,
        ..LinearSvm::new(Loss::SquaredEpsilonInsensitive)
    };
    let data = Data { x: &x, y: &[2.0, 3.0, 7.0], weights: Some(&[1.0, 2.0, 0.0]) };
    assert_close(svm.fit(data).unwrap().model.weights(), &[14.0 / 10.0], 1e-12);
}

#[test]
fn two_classes_share_a_machine_and_unscaled_columns_do_no_harm() {
    let mut sample = Sample::new(2000, 8, 1.0, 2);
    sample.rows.iter_mut().for_each(|row| row[5] = 1e6 * (row[5] + 3.0));
    let (x, svm) = (sample.dense(), LinearSvm::new(Loss::SquaredHinge));
    let data = Data::new(&x, &sample.classes);
    let fit = svm.fit(data).unwrap();
    let right = fit.model.predict(&x).unwrap().iter().zip(data.y).filter(|(p, y)| p == y).count();
    assert!(
        right > 1700 && fit.model.weights()[0] > 0.0 && fit.certificate().stop == Stop::Converged
    );

    let again = svm.fit_with(data, Some(&fit.model), &mut |_| Flow::Continue).unwrap();
    assert_eq!(again.certificate().iterations, 0);
    let weights: Vec<_> = data.y.iter().map(|class| 3.0 - 2.0 * class).collect();
    let by_class = LinearSvm { class_weights: vec![3.0, 1.0], ..svm.clone() }.fit(data).unwrap();
    assert_eq!(by_class.model, svm.fit(Data { weights: Some(&weights), ..data }).unwrap().model);
}
