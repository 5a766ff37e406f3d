use std::fs::File;

use serde_json::{Value, json};

use crate::common::*;

const QUICK: &str = "--model linear --epochs 3";

fn kind_of<'a>(run: &'a Value, name: &str) -> &'a Value {
    let mut columns = run["columns"].as_array().unwrap().iter();
    &columns.find(|column| column["name"] == name).unwrap()["kind"]
}

/// Sales by day, in which `total` is `shop` and `web` together.
fn sales(rows: impl Iterator<Item = usize>) -> String {
    let line = |row: usize| {
        let (month, day, shop, web) = (1 + row / 25, 1 + row % 25, row * row % 31, row * 7 % 23);
        format!("2024-{month:02}-{day:02},{shop},{web},{}\n", shop + web)
    };
    format!("day,shop,web,total\n{}", rows.map(line).collect::<String>())
}

#[test]
fn a_leak_is_reported_and_its_fix_removes_it() {
    let folder = Folder::new();
    folder.write("sales.csv", sales(0..200));
    let train = format!("train sales.csv --target total {QUICK}");
    let finding = folder.json(&train)["findings"][0].clone();
    assert_eq!(finding["id"], "target-leak");
    assert_eq!(finding["fix"], json!({"drop": ["shop", "web"]}));
    assert!(folder.run(&train).contains("--drop shop --drop web"));
    let fixed = folder.json(&format!("{train} --drop shop --drop web"));
    assert!(!fixed["findings"].to_string().contains("target-leak"));
}

#[test]
fn the_latest_rows_validate_whichever_end_they_are_at() {
    let folder = Folder::new();
    folder.write("latest.csv", sales(180..200));
    for text in [sales(0..200), sales((0..200).rev())] {
        folder.write("sales.csv", text);
        let run = folder.json(&format!("train sales.csv --target web --test latest.csv {QUICK}"));
        let [valid, test] = ["valid", "test"].map(|it| run["metrics"][it]["mae"].as_f64().unwrap());
        assert!((valid - test).abs() < 1e-6, "{valid} {test}");
        assert_eq!(kind_of(&run, "day"), "date");
    }
}

#[test]
fn evaluate_agrees_with_a_count_of_the_predictions() {
    let folder = Folder::new();
    folder.run(&format!("train penguins.csv --target island {QUICK}"));
    let predicted = folder.run("predict penguins.ravine penguins.csv --keep island");
    let islands = ["Biscoe", "Dream", "Torgersen"];
    let count = |a, b| predicted.lines().filter(|&line| line == format!("{a},{b}")).count() as f64;
    let counts = islands.map(|truth| islands.map(|guess| count(truth, guess)));

    let scores = folder.json("evaluate penguins.ravine penguins.csv");
    assert_eq!(scores["confusion"], json!({"classes": islands, "counts": counts}));
    let recalls = (0..3).map(|class| counts[class][class] / counts[class].iter().sum::<f64>());
    let near = |score: &Value, wanted: f64| (score.as_f64().unwrap() - wanted).abs() < 1e-12;
    assert!(near(&scores["balanced_accuracy"], recalls.sum::<f64>() / 3.0));
    assert!(near(&scores["baseline"]["accuracy"], 168.0 / 344.0));

    folder.run(&format!("train penguins.csv --target body_mass_g {QUICK}"));
    assert!(near(&folder.json("evaluate penguins.ravine penguins.csv")["baseline"]["r2"], 0.0));
}

#[test]
fn unknown_classes_count_as_wrong_until_they_are_most() {
    let folder = Folder::new();
    folder.run(&format!("train penguins.csv --target species {QUICK}"));
    folder.write("some.csv", PENGUINS.replace("Chinstrap", "Emperor").replace("Dream", "Ross"));
    folder.fails("evaluate penguins.ravine some.csv", 0, &["\"Emperor\"", "68 of 344", "\"Ross\""]);
    let scores = folder.json("evaluate penguins.ravine some.csv");
    assert!(scores["accuracy"].as_f64().unwrap() <= 276.0 / 344.0);
    folder.write("most.csv", PENGUINS.replace("Adelie", "King").replace("Gentoo", "King"));
    folder.fails("evaluate penguins.ravine most.csv", 1, &["line 2", "276 of 344"]);
}

#[test]
fn each_fold_is_scored_by_a_model_that_never_saw_it() {
    let folder = Folder::new();
    // Each of these 30 groups has a class of its own choosing, which can only be memorised.
    let row = |row: u32| format!("g{},{}\n", row % 30, (row % 30).pow(2) % 7 % 2);
    folder.write("g.csv", format!("group,y\n{}", (0..300).map(row).collect::<String>()));
    let train = "train g.csv --target y --kind group=category --model linear --valid 0 --folds 3";
    let scores =
        |split| folder.json(&format!("{train} --split {split}"))["cross_validation"].clone();
    let (mixed, apart) = (scores("random"), scores("'group(group)'"));
    assert_eq!((&mixed["accuracy"], mixed["folds"].as_array().unwrap().len()), (&json!(1.0), 3));
    assert!(apart["accuracy"].as_f64().unwrap() < 0.8);
    assert_eq!(folder.json("evaluate g.ravine g.csv --folds 3"), apart);
    folder.fails("evaluate g.ravine g.csv --folds 31", 2, &["--folds", "too few"]);
}

#[test]
fn a_dash_reads_standard_input() {
    let folder = Folder::new();
    let piped = |arguments: &str| {
        let table = File::open(folder.path("penguins.csv")).unwrap();
        folder.command(arguments).stdin(table).output().unwrap().stdout
    };
    piped(&format!("train - --target species {QUICK}"));
    assert_eq!(
        piped("predict model.ravine -"),
        folder.run("predict model.ravine penguins.csv").into_bytes()
    );
}

#[test]
fn public_tables_load_as_their_publishers_meant() {
    let cases = [
        ("titanic/train.csv", "--target Survived", 891, "Ticket", "identifier"),
        ("breast-cancer/breast-cancer-wisconsin.data", "", 699, "1", "identifier"),
        ("penguins/penguins_raw.csv", "--target Species", 344, "Date Egg", "date"),
        ("adult/adult.test.gz", "", 16_281, "11", "number"),
        ("bank-marketing/bank.csv.gz", "--target y", 4521, "loan", "boolean"),
        ("bike-sharing/day.csv", "--target cnt", 731, "instant", "identifier"),
        ("sunspots/monthly-sunspots.csv", "--target Sunspots", 2820, "Month", "date"),
        ("nist-strd/DanWood.dat", "--target y", 6, "x", "number"),
    ];
    for (file, options, rows, column, kind) in cases {
        let Some(path) = shared(file) else { return };
        let run = Folder::new().json(&format!("train {} {options} {QUICK}", path.display()));
        assert_eq!((&run["rows"], kind_of(&run, column)), (&json!(rows), &json!(kind)), "{file}");
    }
}

#[test]
fn a_class_that_is_spelt_like_a_missing_value_is_named_and_can_be_kept() {
    for [a, b, mark] in [["EU", "AS", "NA"], ["1", "2", "None"]] {
        let (folder, classes) = (Folder::new(), [a, b, mark, ""]);
        let rows: String =
            (0..80).map(|row| format!("v{},{}\n", row % 4, classes[row % 4])).collect();
        folder.write("data.csv", format!("x,y\n{rows}"));
        let train = "train data.csv --target y --model linear --lr 0.3 --epochs 40 --diagnose none";
        folder.fails(train, 0, &["target: 40", &format!("{mark:?} reads as missing"), "--kind y="]);
        folder.fails(&format!("{train} --kind y=category"), 0, &["target: 20"]);
        let predicted = folder.run("predict data.ravine data.csv");
        assert!(predicted.starts_with(&format!("y\n{a}\n{b}\n{mark}\n")), "{predicted}");
        let scores = folder.json("evaluate data.ravine data.csv");
        assert_eq!(scores["confusion"]["counts"][2][2], 20.0);
    }
}

#[test]
fn a_file_like_the_ucr_archives_holds_series_whatever_the_case_of_its_name() {
    let folder = Folder::new();
    let step = |row: usize, step: usize| format!("\t{}.5", row % 2 * step);
    let row = |row| format!("{}{}\n", row % 2, (0..20).map(|at| step(row, at)).collect::<String>());
    folder.write("x_train.tsv", (0..12).map(row).collect::<String>());
    let train = "train x_train.tsv --epochs 1 --diagnose none --out model";
    let target = |flags| folder.json(&format!("{train} {flags}"))["settings"]["target"][0].clone();
    assert_eq!(target(""), "label");
    assert_eq!(folder.json("train x_train.tsv --resume model")["rows"], 12);
    assert_eq!(target("--target 21 --model linear"), "21");
    folder.write("y.csv", "a\nb\n".repeat(6));
    let run = folder.json(&format!("{train} --labels y.csv --model linear"));
    assert_eq!(run["columns"].as_array().unwrap().len(), 21);
}

#[test]
fn a_race_shows_its_test_scores_and_a_strange_table_is_called_so() {
    let folder = Folder::new();
    let flags = "penguins.csv --target species --model linear --epochs 1";
    let race = folder.run(&format!("compare {flags} --lr 0.1 --lr 0.01 --test penguins.csv"));
    assert!(race.contains("test accuracy"), "{race}");
    folder.run(&format!("train {flags} --diagnose none"));
    folder.write("other.csv", "slag,ash\n1,2\n");
    folder.fails("predict penguins.ravine other.csv", 1, &["none of the model's columns"]);
}
