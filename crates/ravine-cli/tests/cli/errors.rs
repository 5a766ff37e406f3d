use crate::common::*;

#[test]
fn bad_usage_is_status_2_with_the_nearest_name() {
    let folder = Folder::new();
    folder.fails("train penguins.csv", 2, &["--target", "species"]);
    folder.fails(
        "train penguins.csv --target species --model 'dens(8)'",
        2,
        &["--model", "`dense`"],
    );
    folder.fails("train penguins.csv --target species --lr -1", 2, &["--lr", "above 0"]);
    folder.fails("train penguins.csv --epoks 3", 2, &["--epochs"]);
    folder.write("run.toml", "optimiser = 'adam'");
    folder.fails("train penguins.csv --config run.toml", 2, &["run.toml", "`optimizer`"]);
    folder.write("run.toml", "lr = 0.1\nepochs = = 3");
    folder.fails("train penguins.csv --config run.toml", 2, &["run.toml", "line 2"]);
}

#[test]
fn bad_data_is_status_1_with_its_place() {
    let folder = Folder::new();
    folder.fails("train absent.csv --target y", 1, &["absent.csv"]);
    folder.fails("train penguins.csv --target specis", 1, &["penguins.csv", "\"species\""]);
    folder.write("ragged.csv", PENGUINS.replacen("female,2007", "female", 1));
    folder.fails("train ragged.csv --target species", 1, &["ragged.csv, line 3"]);
    folder.fails("train penguins.csv --target species --test ragged.csv", 1, &["line 3"]);
    assert!(!folder.path("penguins.ravine").exists());

    folder.run("train penguins.csv --target species --epochs 1");
    folder.write("narrow.csv", PENGUINS.replacen("body_mass_g", "mass", 1));
    folder.fails("predict penguins.ravine narrow.csv", 1, &["narrow.csv", "body_mass_g"]);
    folder.write("cut.ravine", &folder.read("penguins.ravine")[..5000]);
    folder.fails("predict cut.ravine penguins.csv", 1, &["cut.ravine", "cut short"]);
    folder.fails("evaluate penguins.csv penguins.ravine", 1, &["penguins.csv", "not a model"]);
}

#[test]
fn a_diverged_run_fails_and_saves_nothing() {
    let folder = Folder::new();
    let train = "train penguins.csv --target body_mass_g --scale none --optimizer sgd --lr 10";
    folder.fails(train, 1, &["diverged at step", "--lr"]);
    let output = folder.command(&format!("{train} --json")).output().unwrap();
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()["stop"],
        "diverged"
    );
    assert!(!folder.path("penguins.ravine").exists());
}
