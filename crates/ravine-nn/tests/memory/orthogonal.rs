use ravine_graph::{Dtype, Params, Role, Tensor};
use ravine_nn::Init;
use ravine_nn::orthogonal::{By, Rotation, mod_relu};
use ravine_optim::rules::*;
use ravine_optim::{Batch, Rule, Trainer};

use crate::{assert_close, evaluate, wiggles};

const WAYS: [By; 4] = [By::Givens(8), By::Projection, By::Riemannian, By::Exp];

/// The largest entry of `WᵀW - I`, computed exactly from the traced `W`.
fn drift(rotation: Rotation, params: &Params) -> f64 {
    let w = evaluate(params, || vec![rotation.matrix()]).concat();
    let size = w.len().isqrt();
    let entry = |(i, j): (usize, usize)| {
        (w.chunks(size).map(|row| row[i] * row[j]).sum::<f64>() - f64::from(i == j)).abs()
    };
    (0..size * size)
        .map(|at| entry((at / size, at % size)))
        .fold(0.0, |a, b| if a > b { a } else { b })
}

#[test]
fn every_way_stays_orthogonal_over_ten_thousand_single_precision_steps() {
    for by in WAYS {
        let mut params = Params::seeded(0);
        let rotation = Rotation::new(&mut params, "w", 24, by);
        // A fresh target at each step keeps the matrix moving.
        let loss = || (rotation.matrix() * (Tensor::uniform([24, 24]) - 0.45)).sum();
        let mut trainer = Trainer::new(loss, Adam::new(0.03));
        for _ in 0..10_000 {
            trainer.step(&mut params, Batch::NONE).unwrap();
        }
        assert!(drift(rotation, &params) < 1e-5, "{by:?}: {}", drift(rotation, &params));
    }
}

#[test]
fn large_matrices_far_from_their_start_are_orthogonal() {
    for by in [By::Givens(32), By::Exp] {
        let mut params = Params::seeded(0);
        let rotation = Rotation::new(&mut params, "w", 191, by);
        Init::Normal(3.0).fill(&mut params, rotation.param);
        assert!(drift(rotation, &params) < 2e-6, "{by:?}: {}", drift(rotation, &params));
    }
}

#[test]
fn all_ways_start_from_the_same_matrix() {
    let starts = WAYS.map(|by| {
        let mut params = Params::new(Dtype::F64, 3);
        let rotation = Rotation::new(&mut params, "w", 7, by);
        evaluate(&params, || vec![rotation.matrix()]).concat()
    });
    starts.iter().for_each(|start| assert_close(start, &starts[1], 1e-10, "the start"));
}

#[test]
fn every_rule_honours_a_constraint_and_lowers_the_loss() {
    let rules = || -> Vec<Box<dyn Rule>> {
        vec![
            Box::new(Sgd::new(0.5)),
            Box::new(clip_norm(1.0).then(Sgd::nesterov(0.2, 0.9))),
            Box::new(AdaGrad::new(2.0)),
            Box::new(AdaDelta::new(30.0)),
            Box::new(RmsProp::new(0.1)),
            Box::new(decoupled_decay(0.1).then(Adam::new(0.2)).then(average(0.9))),
            Box::new(AdaMax::new(0.2)),
            Box::new(Nadam::new(0.2)),
            Box::new(Rprop::new(0.1)),
            Box::new(ScheduleFree::new(0.3)),
        ]
    };
    for by in [By::Projection, By::Riemannian] {
        for (number, rule) in rules().into_iter().enumerate() {
            let mut params = Params::seeded(0);
            let rotation = Rotation::new(&mut params, "w", 6, by);
            let loss =
                || (rotation.matrix() - Tensor::constant([6, 6], &wiggles(36))).square().sum();
            let mut trainer = Trainer::new(loss, rule);
            let losses: Vec<f64> =
                (0..100).map(|_| trainer.step(&mut params, Batch::NONE).unwrap().loss).collect();
            assert!(losses[99] < 0.7 * losses[0], "{by:?}, rule {number}: {losses:?}");
            for weights in [trainer.result(&params), params] {
                assert!(drift(rotation, &weights) < 1e-6, "{by:?}, rule {number}");
            }
        }
    }
}

#[test]
fn a_huge_step_is_projected_and_a_tangent_one_turns_by_the_riemannian_gradient() {
    let step = |by, rate| {
        let mut params = Params::new(Dtype::F64, 0);
        let rotation = Rotation::new(&mut params, "w", 2, by);
        params[rotation.param].assign([1.0, 0.0, 0.0, 1.0]);
        let loss =
            || (rotation.matrix() * Tensor::constant([2, 2], &[-1.0, 3.0, -1.0, -1.0])).sum();
        Trainer::new(loss, Sgd::new(10.0 * rate)).step(&mut params, Batch::NONE).unwrap();
        params[rotation.param].to_vec()
    };
    // The rotation nearest to [a b; c d] turns by atan2(c - b, a + d).
    let turn = |angle: f64| [angle.cos(), -angle.sin(), angle.sin(), angle.cos()];
    assert_close(&step(By::Projection, 1e3), &turn(4e3f64.atan2(2002.0)), 1e-12, "projection");
    assert_close(&step(By::Riemannian, 0.5), &turn(2f64.atan2(2.0)), 1e-12, "retraction");
}

#[test]
fn a_rate_factor_scales_one_parameters_step() {
    let mut params = Params::new(Dtype::F64, 0);
    let [a, b] = ["a", "b"].map(|name| params.add(name, [], Role::Weight));
    params.set_rate_factor(b, 0.25);
    Trainer::new(|| a.tensor() + b, Sgd::new(2.0)).step(&mut params, Batch::NONE).unwrap();
    assert_eq!([params[a].get(0), params[b].get(0)], [-2.0, -0.5]);
}

#[test]
fn mod_relu_moves_magnitudes_and_keeps_signs() {
    let z = || Tensor::constant([5], &[-2.0, -0.25, 0.0, 0.25, 2.0]);
    let found =
        evaluate(&Params::seeded(0), || [-0.5, 0.5].map(|b| mod_relu(z(), b.into())).into());
    assert_eq!(found, [[-1.5, 0.0, 0.0, 0.0, 1.5], [-2.5, -0.75, 0.0, 0.75, 2.5]]);
}
