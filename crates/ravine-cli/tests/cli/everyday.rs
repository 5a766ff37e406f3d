use serde_json::json;

use crate::common::*;

#[test]
fn the_example_ends_with_a_command_that_predicts() {
    let folder = Folder::new();
    std::fs::remove_file(folder.path("penguins.csv")).unwrap();
    let printed = folder.run("example");
    let command = printed.lines().last().unwrap().trim().strip_prefix("ravine ").unwrap();
    let predicted = folder.run(command);
    let truth = PENGUINS.lines().map(|line| line.split(',').next().unwrap());
    assert_eq!(predicted.lines().count(), 345);
    assert!(predicted.lines().zip(truth).filter(|(a, b)| a == b).count() >= 338);
}

#[test]
fn json_has_the_documented_keys_and_evaluate_agrees() {
    let folder = Folder::new();
    let run = folder.json("train penguins.csv --target species --test penguins.csv --epochs 3");
    let facts = ["model", "rows", "epochs", "stop"].map(|key| run[key].clone());
    assert_eq!(facts, [json!("penguins.ravine"), json!(344), json!(3), json!("epochs")]);
    assert!(run["steps"].is_u64() && run["train_seconds"].is_f64());
    let scores = folder.json("evaluate penguins.ravine penguins.csv");
    for key in ["loss", "accuracy"] {
        assert!(run["metrics"]["valid"][key].is_f64());
        assert_eq!(run["metrics"]["test"][key], scores[key]);
    }
}

#[test]
fn predict_keeps_columns_and_adds_probabilities() {
    let folder = Folder::new();
    folder.run("train penguins.csv --target species --epochs 3");
    let table = folder.run("predict penguins.ravine penguins.csv --proba --keep year");
    let mut lines = table.lines();
    assert_eq!(lines.next(), Some("year,species,species_Adelie,species_Chinstrap,species_Gentoo"));
    for line in lines {
        let sum: f64 = line.split(',').skip(2).map(|cell| cell.parse::<f64>().unwrap()).sum();
        assert!(line.starts_with("200") && (sum - 1.0).abs() < 1e-5, "{line}");
    }
}

#[test]
fn a_config_file_and_flags_are_the_same_settings() {
    let folder = Folder::new();
    let config =
        "target = 'species'\nbatch-size = 'full'\nepochs = 9\nlr = 0.01\ndrop = ['sex', 'year']";
    folder.write("run.toml", config);
    folder.run("train penguins.csv --config run.toml --epochs 2 --out a.ravine");
    let flags = "--target species --batch-size full --epochs 2 --lr 1e-2 --drop sex --drop year";
    folder.run(&format!("train penguins.csv {flags} --out b.ravine"));
    assert!(folder.read("a.ravine") == folder.read("b.ravine"));
}

#[test]
fn the_printed_settings_repeat_the_run() {
    let folder = Folder::new();
    let printed = folder.run("train penguins.csv --target body_mass_g --out a.ravine");
    let flags: String = printed.lines().filter(|line| line.starts_with("  --")).collect();
    folder.run(&format!("train penguins.csv {flags} --out b.ravine"));
    assert!(folder.read("a.ravine") == folder.read("b.ravine"));
}

#[test]
fn idx_images_train_with_their_labels() {
    let folder = Folder::new();
    let images = (0..40u8).flat_map(|row| [255 * (row % 2), row, 0, 255 - 255 * (row % 2)]);
    folder.write(
        "x",
        [0, 0, 8, 3, 0, 0, 0, 40, 0, 0, 0, 2, 0, 0, 0, 2]
            .into_iter()
            .chain(images)
            .collect::<Vec<_>>(),
    );
    let labels =
        |count: u8| [vec![0, 0, 8, 1, 0, 0, 0, count], [3, 7].repeat(count as usize / 2)].concat();
    folder.write("y", labels(40));
    folder.run("train x --labels y");
    assert_eq!(folder.run("predict x.ravine x"), format!("label\n{}", "3\n7\n".repeat(20)));
    assert_eq!(folder.json("evaluate x.ravine x --labels y")["accuracy"], 1.0);

    folder.write("few", labels(38));
    folder.fails("train x --labels few", 1, &["38 labels", "40 rows"]);
    folder.fails("train x", 1, &["--labels"]);
    folder.fails("predict x.ravine penguins.csv", 1, &["penguins.csv", "images"]);
}

#[test]
fn mnist_reaches_98_percent() {
    let Some(mnist) = shared("mnist") else { return };
    let model = "--model 'dense(256) relu dense(128) relu' --epochs 10";
    let run = Folder::new().json(&format!("train {} {model}", mnist.display()));
    assert!(run["metrics"]["test"]["accuracy"].as_f64().unwrap() >= 0.98, "{}", run["metrics"]);
}
