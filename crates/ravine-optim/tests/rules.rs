//! One table of rules, sent through the same tests.

use std::collections::HashMap;

use ravine_graph::{Dtype, Params, Role, Tensor};
use ravine_optim::rules::*;
use ravine_optim::{Batch, Rule, Schedule, Trainer, minimize};

const START: [f64; 4] = [-1.2, 1.0, 0.5, -0.3];

fn valley(x: Tensor) -> Tensor {
    let (head, tail) = (x.slice(0, 0..3), x.slice(0, 1..4));
    (2.0 * (tail - head.square()).square() + (1.0 - head).square()).sum()
}

/// The names are those in `torch/record.py`, where PyTorch has the rule.
fn table() -> Vec<(&'static str, Box<dyn Rule>)> {
    macro_rules! rules {
        ($($name:literal => $rule:expr,)*) => { vec![$(($name, Box::new($rule))),*] };
    }
    rules! {
        "sgd" => Sgd::new(0.02),
        "sgd, l2" => l2_decay(0.1).then(Sgd::new(0.02)),
        "momentum" => Sgd::momentum(0.01, 0.9),
        "momentum, dampened" => Sgd { dampening: 0.3, ..Sgd::momentum(0.01, 0.9) },
        "nesterov" => Sgd::nesterov(0.01, 0.9),
        "adagrad" => AdaGrad::new(0.1),
        "adagrad, decayed" => AdaGrad { lr_decay: 0.05, initial_accumulator_value: 1.0, ..AdaGrad::new(0.1) },
        "adadelta" => AdaDelta::new(1.0),
        "rmsprop" => RmsProp::new(0.003),
        "rmsprop, centred" => RmsProp { momentum: 0.5, centered: true, ..RmsProp::new(0.001) },
        "adam" => Adam::new(0.02),
        "adam, l2" => l2_decay(0.1).then(Adam { beta1: 0.8, beta2: 0.9, eps: 1e-3, ..Adam::new(0.02) }),
        "amsgrad" => Adam { beta2: 0.9, amsgrad: true, ..Adam::new(0.02) },
        "adamw" => decoupled_decay(0.1).then(Adam::new(0.02)),
        "adamax" => AdaMax::new(0.02),
        "nadam" => Nadam::new(0.02),
        "rprop" => Rprop { step_min: 1e-4, step_max: 0.1, ..Rprop::new(0.01) },
        "schedule-free" => ScheduleFree::new(0.05),
        "clipped, averaged" => clip_norm(1.0).then(ScheduleFree::new(0.05)).then(average(0.9)),
    }
}

fn start(dtype: Dtype, at: &[f64]) -> (Params, ravine_graph::Param) {
    let mut params = Params::new(dtype, 0);
    let x = params.add("x", [at.len()], Role::Weight);
    params[x].assign(at.iter().copied());
    (params, x)
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a - b).fold(0.0, f64::hypot)
}

#[test]
fn rules_follow_pytorch() {
    let mut recorded: HashMap<String, Vec<Vec<f64>>> =
        serde_json::from_str(include_str!("torch/paths.json")).unwrap();
    for (name, rule) in table() {
        let path = minimize(valley, &START, rule, 100).unwrap();
        assert!(path.value < path.values[0], "{name}");
        for (step, wanted) in
            [1, 2, 10, 100].into_iter().zip(recorded.remove(name).unwrap_or_default())
        {
            let error = distance(&path.points[step], &wanted);
            assert!(error < 1e-10, "{name} is {error} off at step {step}");
        }
    }
    assert!(recorded.is_empty(), "not tested: {:?}", recorded.keys());
}

#[test]
fn descent_on_a_bowl_is_stable_up_to_the_stated_limit() {
    let dampened = Sgd { dampening: 0.3, ..Sgd::momentum(1.0, 0.9) };
    for rule in [Sgd::new(1.0), Sgd::momentum(1.0, 0.5), Sgd::nesterov(1.0, 0.9), dampened] {
        let limit = clip_value(f64::MAX).then(rule).dynamics().stability.unwrap();
        let [below, above] = [0.97, 1.03].map(|share| {
            let rule = Sgd { lr: share * limit, ..rule };
            minimize(|x| 0.5 * x.square().sum(), &[1.0], rule, 300).unwrap().value
        });
        assert!(below < 1e-3 && above > 1e3, "{rule:?} ends at {below} and {above}");
    }
}

#[test]
fn a_steady_gradient_is_divided_by_its_own_size() {
    for (name, rule) in table().into_iter().filter(|(name, _)| name.contains("adam")) {
        let ((mut params, x), dynamics) = (start(Dtype::F64, &[0.0]), rule.dynamics());
        let mut trainer = Trainer::new(|| 3.0 * x.tensor().sum(), rule);
        (0..5).for_each(|_| _ = trainer.step(&mut params, Batch::NONE).unwrap());
        let states = trainer.state(&params).unwrap().arrays;
        assert!((dynamics.divisors(&params, &states, 5).unwrap()[0] - 3.0).abs() < 0.01, "{name}");
    }
}

#[test]
fn schedule_free_follows_the_paper() {
    let (lr, decay) = (0.1, 0.05);
    let (mut x, mut z, mut v) = (2.0f64, 2.0, 0.0);
    for t in 1..=100 {
        let y = 0.1 * z + 0.9 * x;
        let g = 4.0 * y.powi(3);
        v = 0.999 * v + 0.001 * g * g;
        z -= lr * g / ((v / (1.0 - 0.999f64.powi(t))).sqrt() + 1e-8) + lr * decay * y;
        x += (z - x) / f64::from(t);
    }
    let rule = ScheduleFree { weight_decay: decay, ..ScheduleFree::new(lr) };
    assert!((minimize(|x| x.powi(4).sum(), &[2.0], rule, 100).unwrap().x[0] - x).abs() < 1e-10);
}

#[test]
fn the_average_weighs_the_path() {
    for decay in [0.0f64, 0.8, 1.0] {
        let path = minimize(valley, &START, Sgd::new(0.02).then(average(decay)), 20).unwrap();
        let weights: Vec<f64> = (0..20).rev().map(|age| decay.powi(age)).collect();
        let sum: f64 = weights.iter().zip(&path.points[1..]).map(|(w, point)| w * point[0]).sum();
        assert!((path.x[0] - sum / weights.iter().sum::<f64>()).abs() < 1e-13, "{decay}");
    }
}

#[test]
fn a_restored_trainer_goes_on_bit_for_bit() {
    let schedules = [
        Schedule::constant(),
        Schedule::linear(0.01, 80),
        Schedule::cosine(0.0, 100).after_warmup(70),
        Schedule::step(0.5, 30),
        Schedule::inverse(0.6, 10.0).after_warmup(5),
    ];
    for (index, schedule) in (0..table().len()).flat_map(|i| schedules.iter().map(move |s| (i, s)))
    {
        let (mut params, x) = start(Dtype::F32, &START);
        let fresh = || {
            let noisy = move || valley(x.tensor() + 0.1 * Tensor::uniform([4]));
            Trainer::new(noisy, table().remove(index).1).with_schedule(schedule.clone())
        };
        let fifty = |trainer: &mut Trainer, params: &mut Params| {
            for _ in 0..50 {
                trainer.step(params, Batch::NONE).unwrap();
            }
            (trainer.result(params), params.clone(), trainer.state(params).unwrap())
        };
        let (mut unbroken, mut resumed) = (fresh(), fresh());
        let (_, mut halfway, state) = fifty(&mut unbroken, &mut params);
        resumed.restore(&halfway, &state).unwrap();
        assert_eq!(fifty(&mut resumed, &mut halfway), fifty(&mut unbroken, &mut params));
    }
}

#[test]
fn the_state_of_another_rule_is_refused() {
    let (params, x) = start(Dtype::F32, &START);
    let state = Trainer::new(|| valley(x.tensor()), Adam::new(0.1)).state(&params).unwrap();
    assert!(
        Trainer::new(|| valley(x.tensor()), AdaMax::new(0.1)).restore(&params, &state).is_err()
    );
}

#[test]
fn a_gradient_that_is_not_finite_changes_nothing() {
    for (name, rule) in table() {
        let (mut params, x) = start(Dtype::F32, &START);
        let poison = params.add("poison", [], Role::State);
        let mut trainer = Trainer::new(|| valley(x.tensor()) * (1.0 + poison.tensor()), rule);
        trainer.step(&mut params, Batch::NONE).unwrap();
        let before = (params[x].clone(), trainer.state(&params).unwrap().arrays);
        for bad in [f64::NAN, f64::INFINITY] {
            params[poison].assign([bad]);
            assert!(trainer.step(&mut params, Batch::NONE).unwrap().skipped(), "{name}");
        }
        assert_eq!((params[x].clone(), trainer.state(&params).unwrap().arrays), before, "{name}");
        assert_eq!((trainer.progress().steps, trainer.progress().skipped), (3, 2));
        let error = (0..20).find_map(|_| trainer.step(&mut params, Batch::NONE).err()).unwrap();
        assert!(error.to_string().starts_with("training diverged at step 2"), "{error}");
    }
}

#[test]
fn clipping_survives_gradients_whose_squares_overflow() {
    let step = |clip: Box<dyn Rule>, slopes: [f64; 2]| {
        let (mut params, x) = start(Dtype::F32, &[0.0, 0.0]);
        let loss = || -(Tensor::constant([2], &slopes) * x).sum();
        Trainer::new(loss, clip.then(Sgd::new(1.0))).step(&mut params, Batch::NONE).unwrap();
        params[x].to_vec()
    };
    assert!(distance(&step(Box::new(clip_norm(1.0)), [3e30, 4e30]), &[0.6, 0.8]) < 2e-7);
    assert_eq!(step(Box::new(clip_norm(1.0)), [0.25, 0.5]), [0.25, 0.5]);
    assert_eq!(step(Box::new(clip_norm(1.0)), [0.0, 0.0]), [0.0, 0.0]);
    assert_eq!(step(Box::new(clip_value(1.0)), [-3e30, 0.5]), [-1.0, 0.5]);
    let late = l2_decay(0.1).then(clip_norm(1.0)).then(Sgd::new(0.1));
    assert!(minimize(valley, &START, late, 1).is_err());
}

#[test]
fn decay_spares_biases() {
    let (mut params, weight) = start(Dtype::F64, &[1.0]);
    let bias = params.add("bias", [1], Role::Bias);
    params[bias].assign([1.0]);
    let rule = l2_decay(0.25).then(decoupled_decay(0.5)).then(Sgd::new(1.0));
    Trainer::new(|| Tensor::from(0.0), rule).step(&mut params, Batch::NONE).unwrap();
    assert_eq!([params[weight].get(0), params[bias].get(0)], [0.25, 1.0]);
}

#[test]
fn idle_moments_reach_zero_without_passing_through_subnormals() {
    let (mut params, x) = start(Dtype::F32, &START);
    let gate = params.add("gate", [], Role::State);
    let mut trainer = Trainer::new(|| valley(x.tensor()) * gate, Adam::new(1e-3));
    for step in 0..5000 {
        params[gate].assign([f64::from(step == 0)]);
        trainer.step(&mut params, Batch::NONE).unwrap();
    }
    let states = trainer.state(&params).unwrap().arrays;
    assert!(
        states.iter().flat_map(|state| states[state].iter()).all(|x| !(x as f32).is_subnormal())
    );
    assert!((std::hint::black_box(f32::MIN_POSITIVE) / 2.0).is_subnormal(), "the mode leaked");
}

#[test]
fn schedules_take_their_stated_values() {
    let at = |schedule: Schedule| [0, 5, 10, 20].map(|k| schedule.at(k));
    assert!(distance(&at(Schedule::linear(0.01, 10)), &[1.0, 0.505, 0.01, 0.01]) < 1e-15);
    assert!(distance(&at(Schedule::cosine(0.0, 15)), &[1.0, 0.75, 0.25, 0.0]) < 1e-15);
    assert_eq!(at(Schedule::step(0.5, 10)), [1.0, 1.0, 0.5, 0.25]);
    assert!(distance(&at(Schedule::inverse(1.0, 5.0)), &[1.0, 0.5, 1.0 / 3.0, 0.2]) < 1e-15);
    assert_eq!(at(Schedule::step(0.5, 10).after_warmup(10)), [0.1, 0.6, 1.0, 0.5]);
    assert_eq!(at(Schedule::linear(0.5, 5).after_warmup(10)), [0.1, 0.6, 0.5, 0.5]);
}
