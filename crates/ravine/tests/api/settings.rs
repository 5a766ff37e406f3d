use ravine::Settings;
use serde_json::json;

use crate::common::*;

fn refusal(name: &str, text: &str) -> String {
    Settings::default().with(name, text).unwrap_err().to_string()
}

#[test]
fn mistakes_are_placed_and_the_nearest_name_is_offered() {
    for (name, text, part) in [
        ("model", "dense(8) rleu", "did you mean `relu`"),
        ("model", "mpl", "did you mean `mlp`"),
        ("model", "dense(8", "at character 8"),
        ("model", "dense(8)) relu", "at character 9"),
        ("model", "dense", "`units` is missing"),
        ("model", "dense(0)", "from 1"),
        ("model", "dense(8, 9)", "too many arguments"),
        ("model", "dropout(1)", "not including, 1"),
        ("model", "", "expected a name"),
        ("optimizer", "adam(bta1=0.5)", "did you mean `beta1`"),
        ("optimizer", "adam(0.5, beta1=0.5)", "given twice"),
        ("optimizer", "adam(lr=0.1)", "setting of its own"),
        ("optimizer", "adam sgd", "expected one"),
        ("loss", "quantile(1.5)", "between 0 and 1"),
        ("lr", "nan", "above 0"),
        ("epochs", "2.5", "whole number"),
        ("valid", "1", "not including, 1"),
        ("kind", "age=numbr", "number"),
        ("max_time", "soon", "such as 90"),
        ("epoch", "3", "did you mean `epochs`"),
    ] {
        assert_says(&refusal(name, text), &[name, part]);
    }
}

#[test]
fn text_and_networks_past_their_limits_are_refused() {
    assert_says(&refusal("model", &"a(".repeat(1000)), &["limit of 16"]);
    assert_says(&refusal("model", &"relu ".repeat(2000)), &["limit of 1000"]);
    assert_says(&refusal("model", &"relu ".repeat(20_000)), &["65536 bytes"]);
    let huge = failure(&chequer(0, 20), "model dense(8) relu dense(4e9)");
    assert_says(&huge, &["layer 3", "dense(4e9)", "limit"]);
}

#[test]
fn spellings_of_one_meaning_are_equal() {
    let one = |name, text| Settings::default().with(name, text).unwrap();
    for (name, a, b) in [
        ("optimizer", "momentum", "Momentum( momentum = 0.90 )"),
        ("optimizer", "schedule-free", "schedule_free(beta2=0.999)"),
        ("model", "dense(8) ReLU", "dense(units=8), relu"),
        ("max-time", "120", "2m"),
    ] {
        assert_eq!(one(name, a), one(name, b));
    }
    assert_ne!(one("optimizer", "adam"), one("optimizer", "adamw"));
    assert_ne!(one("model", "dense(8)"), one("model", "dense(9)"));
}

#[test]
fn chosen_settings_survive_json_and_repeat_the_run() {
    let data = chequer(0, 200);
    let model = ravine::Model::fit(&data, &settings("model mlp; epochs 2")).unwrap();
    let copy: Settings = serde_json::from_value(json!(model.settings())).unwrap();
    assert_eq!(&copy, model.settings());
    assert_eq!(ravine::Model::fit(&data, &copy).unwrap().to_bytes(), model.to_bytes());
}

#[test]
fn naming_an_optimiser_turns_the_extras_off() {
    let run = train(&chequer(0, 50), "model mlp; optimizer adamw; epochs 1");
    let chosen =
        ["clip", "average", "weight_decay"].map(|it| run.model.settings().get(it).unwrap());
    assert_eq!(chosen, [json!("none"), json!("none"), json!(0.0)]);
}

#[test]
fn settings_that_do_not_fit_each_other_are_refused() {
    let data = chequer(0, 50);
    assert_says(&failure(&data, "task classify; loss huber"), &["huber", "classes"]);
    assert_says(&failure(&data, "metric rmse"), &["rmse"]);
    assert_says(&failure(&data, "loss hinge; metric log-loss"), &["log-loss"]);
    assert_says(&failure(&data, "task regress; class_weight balanced"), &["classes"]);
    let mut direct = settings("");
    direct.lr = Some(-1.0);
    assert_says(&ravine::Model::fit(&data, &direct).unwrap_err().to_string(), &["lr", "above 0"]);
}

#[test]
fn no_text_makes_a_reader_panic() {
    let pieces =
        ["dense", "adam", "(", ")", ",", "=", " ", "1", "-", ".", "é", "none", "1e999", "/"];
    for (seed, field) in (0..3000).zip(Settings::FIELDS.iter().cycle()) {
        let pick = |x: f64| pieces[(x.abs() * pieces.len() as f64) as usize % pieces.len()];
        let text: String = noise(seed, seed as usize % 7).into_iter().map(pick).collect();
        if let Ok(settings) = Settings::default().with(field.name, text) {
            assert_eq!(Settings::default().overridden_by(&settings).unwrap(), settings);
        }
    }
}
