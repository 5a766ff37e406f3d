//! Gradient flow, and how descent ends.

use ravine_graph::Tensor;
use ravine_optim::rules::Sgd;
use ravine_optim::{Descent, Schedule, Stop, gradient_flow, minimize};

#[test]
fn the_flow_matches_closed_forms() {
    // ẋ = -50x and ẏ = -y³.
    let f = |p: Tensor| 25.0 * p.at(0, 0).square() + 0.25 * p.at(0, 1).powi(4);
    let (path, times) = gradient_flow(f, &[1.0, 2.0], 3.0).unwrap();
    assert_eq!((path.stop, times.last()), (Stop::Time, Some(&3.0)));
    assert!(times.len() < 200, "the step does not adapt");
    for (point, t) in path.points.iter().zip(times) {
        assert!((point[0] - (-50.0 * t).exp()).abs() < 1e-7);
        assert!((point[1] - 2.0 / (1.0 + 8.0 * t).sqrt()).abs() < 1e-7);
    }
}

#[test]
fn descent_approaches_the_flow_in_proportion_to_its_rate() {
    let f = |p: Tensor| (1.0 - p.at(0, 0)).square() + (p.at(0, 1) - p.at(0, 0).square()).square();
    let end = gradient_flow(f, &[-1.0, 2.0], 1.0).unwrap().0.x;
    let gaps = [100, 1000, 10_000].map(|steps| {
        let x = minimize(f, &[-1.0, 2.0], Sgd::new(1.0 / steps as f64), steps).unwrap().x;
        (x[0] - end[0]).hypot(x[1] - end[1])
    });
    assert!(gaps.windows(2).all(|pair| (9.0..11.0).contains(&(pair[0] / pair[1]))), "{gaps:?}");
}

#[test]
fn a_run_that_blows_up_keeps_its_last_finite_point() {
    let descent = minimize(|x| x.powi(4).sum(), &[3.0], Sgd::new(1.0), 100).unwrap();
    let (flow, times) = gradient_flow(|x| -x.powi(3).sum() / 3.0, &[1.0], 2.0).unwrap();
    for path in [descent, flow] {
        assert_eq!(path.stop, Stop::Diverged);
        assert!(path.x[0].is_finite() && path.value.is_finite());
    }
    assert!((times.last().unwrap() - 1.0).abs() < 1e-6, "ẋ = x² ends at time 1");
    assert!(minimize(|x| x.log().sum(), &[-1.0], Sgd::new(1.0), 1).is_err());
}

#[test]
fn descent_takes_a_schedule_and_can_be_interrupted() {
    let descent = Descent { rule: Sgd::new(1.0), schedule: Schedule::step(0.5, 1), steps: 100 };
    let mut allowed = 0..3;
    let path = descent.run(Tensor::sum, &[0.0], || allowed.next().is_some()).unwrap();
    assert_eq!(
        (path.points.concat(), path.stop),
        (vec![0.0, -1.0, -1.5, -1.75], Stop::Interrupted)
    );
}
