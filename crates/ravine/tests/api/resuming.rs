use std::time::Duration;

use ravine::{Data, Model, Observer, Settings, Stop, Training};

use crate::common::*;

/// Keeps a checkpoint of every step.
struct Keep(Vec<Model>);

impl Observer for Keep {
    fn checkpoint_interval(&self) -> Option<Duration> {
        Some(Duration::ZERO)
    }
    fn checkpoint(&mut self, model: &Model) {
        self.0.push(model.clone());
    }
}

/// Stops after `steps`, goes through the bytes of a file, and finishes.
fn broken(data: &Data, settings: &Settings, steps: u64) -> Vec<u8> {
    let first = Training::new(data, settings).run(&mut StopAfter(steps)).unwrap();
    assert_eq!(first.stop, Stop::Interrupted);
    let loaded = Model::from_bytes(&first.model.to_bytes()).unwrap();
    let quiet = Settings::default().with("diagnose", "none").unwrap();
    Training::new(data, &quiet).resume(&loaded).run(&mut ()).unwrap().model.to_bytes()
}

#[test]
fn every_rule_and_schedule_resumes_bit_for_bit() {
    let data = chequer(0, 120);
    let is_rule = |rule: &&str| {
        Settings::default().with("optimizer", *rule).unwrap().optimizer.unwrap().solver.is_none()
    };
    for rule in (Settings::field("optimizer").unwrap().choices)().into_iter().filter(is_rule) {
        for schedule in (Settings::field("schedule").unwrap().choices)() {
            let settings = settings(&format!(
                "model dense(6) relu dropout(0.2); optimizer {rule}; schedule {schedule}(warmup=60); \
                 batch_size 10; epochs 9; patience 9; clip norm(1); weight_decay 0.01; average 0.9"
            ));
            let whole = Model::fit(&data, &settings).unwrap().to_bytes();
            assert!(broken(&data, &settings, 50) == whole, "{rule}, {schedule}");
        }
    }
}

#[test]
fn a_run_resumes_from_any_step() {
    let data = chequer(0, 120);
    for more in
        ["patience none", "dtype f64; schedule plateau(patience=0)", "init pretrain(epochs=3)"]
    {
        let settings = settings(&format!("batch_size 50; epochs 3; {more}"));
        let whole = Model::fit(&data, &settings).unwrap().to_bytes();
        (0..9)
            .for_each(|steps| assert!(broken(&data, &settings, steps) == whole, "{more}: {steps}"));
    }
}

#[test]
fn checkpoints_leave_a_run_as_it_was() {
    let (data, settings, mut kept) =
        (chequer(0, 120), settings("epochs 2; batch_size 50"), Keep(vec![]));
    let whole = Training::new(&data, &settings).run(&mut kept).unwrap().model.to_bytes();
    assert_eq!(whole, Model::fit(&data, &settings).unwrap().to_bytes());
    assert_eq!(kept.0.len(), 6);
    let resumed = Training::new(&data, &settings).resume(&kept.0[4]).run(&mut ()).unwrap();
    assert_eq!(resumed.model.to_bytes(), whole);
}

#[test]
fn epochs_may_be_raised_and_a_time_limit_is_not_inherited() {
    let (data, common) = (chequer(0, 120), "schedule constant; patience none");
    let timed_out = train(&data, &format!("{common}; epochs 2; max_time 0"));
    assert_eq!((timed_out.stop, outputs(&timed_out, &data).len()), (Stop::MaxTime, 240));
    let resume =
        |model, text| Training::new(&data, &settings(text)).resume(model).run(&mut ()).unwrap();
    let short = resume(&timed_out.model, "threads 2");
    let long = resume(&short.model, "epochs 5");
    assert_eq!(
        long.model.to_bytes(),
        train(&data, &format!("{common}; epochs 5")).model.to_bytes()
    );
}

#[test]
fn other_data_or_settings_are_refused_by_name() {
    let (data, model) = (chequer(0, 120), train(&chequer(0, 120), "epochs 2").model);
    let refusal = |data: &Data, model: &Model, text| {
        Training::new(data, &settings(text)).resume(model).run(&mut ()).unwrap_err().to_string()
    };
    for (text, name) in
        [("lr 0.5", "lr"), ("seed 1", "seed"), ("epochs 1", "epochs"), ("target a", "target")]
    {
        assert_says(&refusal(&data, &model, text), &[&format!("{name} was")]);
    }
    assert_says(&refusal(&chequer(0, 130), &model, ""), &["training rows"]);
    assert_says(
        &refusal(&problem(0, 120, |a, b, e| f64::from(a * b + 0.1 * e <= 0.0)), &model, ""),
        &["targets"],
    );
    let unsplit = train(&data, "epochs 2; valid 0").model;
    assert_says(&refusal(&chequer(1, 120), &unsplit, ""), &["inputs differ"]);
    assert_says(&refusal(&data, &model.without_training_state(), ""), &["--init"]);
}

#[test]
fn no_checkpoint_holds_weights_that_have_diverged() {
    let (data, mut kept) = (problem(0, 3000, |a, _, _| a), Keep(vec![]));
    let settings = settings("model linear; optimizer sgd; lr 3; schedule constant(warmup=50)");
    Training::new(&data, &settings).run(&mut kept).unwrap_err();
    let last = kept.0.last().unwrap().evaluate(&data).unwrap();
    assert!(last.get(ravine::Metric::Loss).unwrap() < 1e7, "{last:?}");
}
