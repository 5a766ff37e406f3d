use ravine::curvature::{Survey, sensitivity};
use ravine::prelude::{Objective, flatten};
use ravine::{Metric, Model, Settings, Stop, Training};

use crate::common::*;

const SOLVERS: [&str; 5] =
    ["lbfgs", "newton", "saddle-free", "hessian-free", "levenberg-marquardt"];

#[test]
fn every_solver_resumes_bit_for_bit() {
    let data = problem(0, 150, |a, b, e| a * b + 0.1 * e);
    for solver in SOLVERS {
        let settings = settings(&format!("model dense(5) tanh; optimizer {solver}; epochs 14"));
        let first = Training::new(&data, &settings).run(&mut StopAfter(6)).unwrap();
        assert_eq!((first.stop, first.model.history().epochs.len()), (Stop::Interrupted, 6));
        let loaded = Model::from_bytes(&first.model.to_bytes()).unwrap();
        let rest = Training::new(&data, &Settings::default()).resume(&loaded).run(&mut ()).unwrap();
        assert!(
            rest.model.to_bytes() == Model::fit(&data, &settings).unwrap().to_bytes(),
            "{solver}"
        );
    }
}

#[test]
fn every_solver_converges_to_the_weighted_ridge_solution() {
    let (x, y, w) = (vec![-1.0, 0.0, 1.0], vec![-1.5, 0.5, 2.5], vec![1.0, 2.0, 1.0]);
    let data = table([("x", x), ("y", y), ("w", w)]);
    for solver in SOLVERS {
        let more = "model linear; weight w; scale none; weight_decay 1; dtype f64";
        let run = train(&data, &format!("optimizer {solver}; {more}"));
        // The mean of w x² is 1/2, as is half the decay, so the slope of 2 is halved.
        assert_eq!(run.stop, Stop::Converged, "{solver}");
        assert_close(&outputs(&run, &data), &[-0.5, 0.5, 1.5], 1e-7);
    }
}

#[test]
fn a_solver_stops_early_when_it_overfits() {
    let run = train(&problem(0, 200, |_, _, e| e), "optimizer lbfgs; valid 0.3; patience 5");
    let history = run.model.history();
    assert_eq!(run.stop, Stop::EarlyStopping);
    assert_eq!(history.best_epoch, Some(history.epochs.len() as u64 - 5));
}

#[test]
fn what_a_solver_cannot_do_is_said() {
    let data = chequer(0, 50);
    let wide = failure(&data, "model dense(100) relu dense(100) relu; optimizer newton");
    assert_says(&wide, &["optimizer: newton", "5000", "hessian-free or lbfgs"]);
    assert_says(&failure(&data, "optimizer levenberg-marquardt"), &["squared loss"]);

    assert_eq!(notes(&data, "optimizer lbfgs; epochs 1"), "");
    assert_says(
        &notes(&data, "optimizer lbfgs; epochs 1; lr 0.1; batch_size 8"),
        &["lr, batch_size"],
    );
}

#[test]
fn a_models_objective_is_the_loss_that_it_reports() {
    let weights = noise(3, 90).into_iter().map(|weight| weight.max(0.0)).collect();
    let data = table([("a", noise(1, 90)), ("y", noise(2, 90)), ("w", weights)]);
    for loss in ["squared", "huber(0.5)"] {
        let model = train(&data, &format!("weight w; loss {loss}; epochs 3")).model;
        let (mut objective, x) = (model.objective(&data).unwrap(), flatten(model.weights()));
        let value = objective.evaluate(&x, &mut x.clone()).unwrap();
        assert_close(&[value], &[model.evaluate(&data).unwrap().get(Metric::Loss).unwrap()], 1e-6);

        let mut sample = objective.on_sample(30, 0);
        let spectrum = Survey::default().run(&mut *sample.hessian(&x).unwrap()).unwrap();
        assert!(spectrum.to_string().contains("on 30 rows"), "{spectrum}");
    }
}

#[test]
fn a_linear_models_sensitivity_is_the_length_of_its_weights() {
    let data = problem(0, 40, |a, b, _| 3.0 * a - 4.0 * b);
    let model = train(&data, "model linear; scale none; optimizer newton").model;
    let (mut function, row) = model.around(&data.inputs, 7).unwrap();
    assert_close(&sensitivity(&mut function, &row).unwrap().values, &[5.0], 1e-5);
    assert!(model.around(&data.inputs, 40).is_err());
}
