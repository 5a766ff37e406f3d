use ravine::{Data, Error, Finding, Metric, Run, Stop, Training, compare};

use crate::common::*;

type Make = fn(u64) -> Data;

const PLAIN: &str = "optimizer adam; lr 0.02; epochs 15";

fn wave(seed: u64) -> Data {
    problem(seed, 600, |a, b, e| (3.0 * a).sin() + b + 0.1 * e)
}

fn uneven(seed: u64) -> Data {
    let [a, b] = [0, 1].map(|column| noise(2 * seed + column, 600));
    let y = a.iter().zip(&b).map(|(a, b)| (3.0 * a).sin() + b).collect();
    table([("a", a), ("b", b.iter().map(|b| 1000.0 * b).collect()), ("y", y)])
}

fn findings(data: &Data, text: &str) -> Vec<Finding> {
    match Training::new(data, &settings(text)).run(&mut ()) {
        Ok(run) => run.findings,
        Err(Error::Diverged { diagnosis, .. }) => diagnosis.findings.clone(),
        Err(error) => panic!("{text}: {error}"),
    }
}

#[test]
fn each_planted_fault_is_named_first_and_its_fix_works_on_fresh_rows() {
    let deep = |activation: &str| format!("model {}", format!("dense(12) {activation} ").repeat(7));
    let faults: [(&str, Make, String); _] = [
        ("diverged", wave, "optimizer sgd; lr 30; model dense(16) relu".into()),
        ("rate-too-high", wave, "lr 30".into()),
        ("rate-too-low", wave, "lr 1e-5".into()),
        ("saddle", wave, "init zeros".into()),
        ("plateau", wave, "init zeros; model dense(16) tanh dense(16) tanh".into()),
        ("dead-units", wave, "init normal(50)".into()),
        ("vanishing-gradient", wave, deep("sigmoid") + "; optimizer sgd; lr 0.05"),
        ("exploding-gradient", wave, deep("relu") + "; init normal(2)"),
        ("ill-conditioned", uneven, "model linear; optimizer sgd; lr 1e-6; scale none".into()),
        ("noise-floor", wave, "lr 0.1; batch_size 2; schedule constant; patience none".into()),
        ("clip-too-tight", wave, "optimizer sgd; lr 0.1; clip norm(1e-4)".into()),
        ("decay-too-strong", wave, "weight_decay 1".into()),
        ("decay-too-strong", wave, "optimizer adamw; weight_decay 20".into()),
        ("c-too-low", wave, "model svm(c=1e-5)".into()),
        ("c-too-low", wave, "model linear-svm(1e-6)".into()),
        ("badly-scaled", uneven, "model svm(c=3, gamma=scale); scale none".into()),
        ("gamma-too-high", wave, "model svm(rbf, 3, 5000)".into()),
        ("gamma-too-low", wave, "model svm(c=3, gamma=1e-6)".into()),
    ];
    for (id, make, fault) in faults {
        let text = if fault.contains("svm") { fault } else { format!("{PLAIN}; {fault}") };
        let (data, fresh, found) = (make(0), make(1), findings(&make(0), &text));
        assert_eq!(found.first().map(|it| &*it.id), Some(id), "{text}: {found:#?}");

        let error = |settings| match ravine::Model::fit(&data, &settings) {
            Ok(model) => model.evaluate(&fresh).unwrap().get(Metric::Rmse).unwrap(),
            Err(_) => f64::INFINITY,
        };
        let fix = found[0].fix.iter();
        let fixed =
            fix.fold(settings(&text), |all, (name, to)| all.with(name, to.clone()).unwrap());
        assert!(error(fixed) < 0.9 * error(settings(&text)), "{text}: {found:#?}");
    }
}

#[test]
fn a_cliff_is_placed_at_its_step_and_clipped() {
    let (mut a, b) = (noise(0, 600), noise(1, 600));
    let y = b.clone();
    a[7] = 3000.0;
    let data = table([("a", a), ("b", b), ("y", y)]);
    let text =
        "model linear; optimizer sgd; lr 0.2; scale none; batch_size 4; epochs 3; valid 0.05";
    let found = findings(&data, text);
    let cliff = found.iter().find(|it| it.id == "cliff").unwrap_or_else(|| panic!("{found:#?}"));
    assert!(cliff.place.starts_with("step ") && cliff.fix.contains_key("clip"), "{cliff:?}");
}

#[test]
fn a_cliff_in_the_first_steps_is_told_from_too_high_a_rate() {
    let (a, mut y) = (noise(0, 600), noise(0, 600));
    y.iter_mut().step_by(40).for_each(|y| *y += 500.0);
    let (spoilt, fresh) =
        (table([("a", a), ("y", y)]), table([("a", noise(1, 99)), ("y", noise(1, 99))]));
    let text = "model dense(16) relu dense(16) relu; optimizer sgd; lr 0.05; scale none; batch_size 8; epochs 5";
    let settings = settings(text);
    let found = match Training::new(&spoilt, &settings).valid(&fresh).run(&mut ()) {
        Ok(run) => run.findings,
        Err(Error::Diverged { diagnosis, .. }) => diagnosis.findings.clone(),
        Err(error) => panic!("{error}"),
    };
    assert_eq!(found[0].id, "cliff", "{found:#?}");
}

#[test]
fn a_long_run_is_not_replayed_for_a_mild_alarm() {
    let long = "model dense(512) relu dense(512) relu; optimizer adam; epochs 4; batch_size 8";
    let data = problem(0, 3000, |a, _, e| a + 0.5 * e);
    let mild = train(&data, &format!("{long}; lr 1e-4")).diagnosis;
    assert!(mild.is_deferred && mild.replays.is_empty(), "{:?}", mild.alarms);
}

#[test]
fn an_overfit_is_a_finding_unless_early_stopping_undid_it() {
    let data = problem(0, 150, |a, _, e| a + e);
    let text =
        "model dense(64) relu dense(64) relu; optimizer adam; lr 0.01; epochs 500; valid 0.6";
    let found = findings(&data, &format!("{text}; patience none"));
    assert!(found[0].id == "overfitting" && found[0].fix.contains_key("patience"), "{found:#?}");
    assert_eq!(findings(&data, text), []);
}

#[test]
fn a_healthy_run_is_not_probed_and_has_no_finding_when_it_is() {
    let run = train(&wave(0), PLAIN);
    assert!(
        run.findings.is_empty() && run.diagnosis.replays.is_empty(),
        "{:?}",
        run.diagnosis.alarms
    );
    let probed = train(&wave(0), &format!("{PLAIN}; diagnose full")).diagnosis;
    assert!(probed.findings.is_empty() && probed.curvature.is_some(), "{:?}", probed.findings);
}

#[test]
fn every_optimiser_is_probed_in_full_and_the_weights_are_the_same_without() {
    let names = ravine::Settings::field("optimizer").unwrap().choices;
    for optimizer in names() {
        let text = format!("model dense(5) relu dropout(0.1); optimizer {optimizer}; epochs 2");
        let [off, on] =
            ["none", "full"].map(|it| train(&wave(0), &format!("{text}; diagnose {it}")));
        assert!(off.model.weights() == on.model.weights(), "{optimizer}");
        assert!(on.diagnosis.unchecked.is_empty(), "{optimizer}: {:?}", on.diagnosis.unchecked);
        assert!(on.diagnosis.curvature.is_some() && off.diagnosis.curvature.is_none());
    }
}

#[test]
fn the_curvature_of_a_linear_model_is_that_of_its_inputs() {
    let data = table([("a", [3.0, -3.0].repeat(50)), ("y", noise(0, 100))]);
    let text = "model linear; scale none; valid 0; optimizer momentum(0.5); lr 0.01; diagnose full";
    let curvature = train(&data, text).diagnosis.curvature.unwrap();
    let found = [curvature.hessian.largest, curvature.hessian.smallest, curvature.limit.unwrap()];
    assert_close(&found, &[18.0, 2.0, 300.0], 1e-3);
}

#[test]
fn a_saved_model_gets_the_findings_of_its_run() {
    let (data, limits) = (wave(0), ravine::Settings::default());
    let Run { model, findings, .. } = train(&data, &format!("{PLAIN}; lr 1e-5"));
    let model = ravine::Model::from_bytes(&model.to_bytes()).unwrap();
    let diagnose = |data| Training::new(data, &limits).diagnose(&model, &mut ()).unwrap().findings;
    assert_eq!((model.findings(), &diagnose(&data)), (&findings[..], &findings));
    assert_eq!(diagnose(&wave(1))[0].id, "rate-too-low");

    let (sound, other) = (train(&data, PLAIN).model, wave(1));
    let moved = Training::new(&other, &limits).diagnose(&sound, &mut ()).unwrap();
    assert!(moved.alarms.is_empty() && moved.unchecked.len() == 1, "{:?}", moved.alarms);
}

#[test]
fn stopping_the_probes_keeps_the_finished_run() {
    struct StopProbes(u64);
    impl ravine::Observer for StopProbes {
        fn keep_going(&mut self, status: ravine::Status) -> bool {
            self.0 += u64::from(status.stage == "diagnosing");
            self.0 < 50
        }
    }
    let (data, text, mut observer) = (wave(0), format!("{PLAIN}; lr 1e-5"), StopProbes(0));
    let run = Training::new(&data, &settings(&text)).run(&mut observer).unwrap();
    assert!(run.diagnosis.is_cut_short && run.stop != Stop::Interrupted && observer.0 == 50);
    assert!(run.model.weights() == train(&data, &text).model.weights());
}

#[test]
fn a_race_ranks_runs_that_equal_those_made_alone() {
    let texts = [1e-4, 1e3, 0.1].map(|lr| format!("optimizer sgd; lr {lr}; epochs 5; threads 2"));
    let race = compare(&wave(0), &texts.each_ref().map(|text| settings(text)), &|| true);
    let order: Vec<_> = race.entries.iter().map(|entry| entry.position).collect();
    assert_eq!((order, race.metric), (vec![2, 0, 1], Metric::Loss));
    let (best, alone) = (&race.entries[0], train(&wave(0), &texts[2]));
    assert_eq!(best.scores(), Some(&alone.valid));
    assert_eq!(best.curve.last().unwrap()[0], alone.model.history().steps as f64);
    assert!(matches!(race.entries[2].run, Err(Error::Diverged { .. })));
}
