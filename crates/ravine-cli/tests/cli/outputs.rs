use crate::common::*;

const TRAIN: &str = "train penguins.csv --target species --epochs 1";

#[test]
fn an_older_model_gets_a_number() {
    let folder = Folder::new();
    let files = [0, 1, 2].map(|seed| {
        folder.run(&format!("{TRAIN} --seed {seed}"));
        folder.read("penguins.ravine")
    });
    assert!(
        files
            == ["penguins.1.ravine", "penguins.2.ravine", "penguins.ravine"]
                .map(|it| folder.read(it))
    );
}

#[test]
fn out_replaces_its_file_only_on_success_and_never_an_input() {
    let folder = Folder::new();
    folder.write("kept", "old");
    folder.fails(&format!("{TRAIN} --drop nothing --out kept"), 1, &["nothing"]);
    assert_eq!(folder.read("kept"), b"old");
    folder.run(&format!("{TRAIN} --out kept"));

    folder.write("test.csv", PENGUINS);
    folder.fails(&format!("{TRAIN} --out ./penguins.csv"), 2, &["is an input"]);
    folder.fails(&format!("{TRAIN} --test test.csv --out test.csv"), 2, &["is an input"]);
    folder.fails("predict kept penguins.csv --out kept", 2, &["is an input"]);
    folder.fails(&format!("{TRAIN} --out nowhere/model.ravine"), 1, &["nowhere"]);
    assert_eq!(folder.read("penguins.csv"), PENGUINS.as_bytes());
}

#[test]
fn users_text_stays_text_in_a_spreadsheet_and_a_shell() {
    let folder = Folder::new();
    folder.write("a $b.csv", format!("x,y\n{}", "0,=1+1\n1,-1\n2,+ve\n".repeat(10)));
    let printed = folder.run("train 'a $b.csv' --target y");
    assert!(printed.ends_with("ravine predict 'a $b.ravine' 'a $b.csv'\n"), "{printed}");
    assert!(folder.run("predict 'a $b.ravine' 'a $b.csv'").starts_with("y\n'=1+1\n-1\n+ve\n"));
}

#[cfg(unix)]
#[test]
fn out_writes_through_a_link() {
    let folder = Folder::new();
    folder.write("real.ravine", "old");
    std::os::unix::fs::symlink("real.ravine", folder.path("link.ravine")).unwrap();
    folder.run(&format!("{TRAIN} --out link.ravine"));
    assert!(folder.path("link.ravine").is_symlink() && folder.read("real.ravine") != b"old");
}

#[test]
fn a_resumed_folder_brings_its_own_labels() {
    let folder = Folder::new();
    for (name, labels) in [("a", [0, 1]), ("moved", [0, 1]), ("other", [1, 0])] {
        std::fs::create_dir(folder.path(name)).unwrap();
        for set in ["train", "t10k"] {
            let images = [0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 2, 9, 0, 0, 9];
            folder.write(&format!("{name}/{set}-images-idx3-ubyte"), images);
            let labels = [&[0, 0, 8, 1, 0, 0, 0, 2], &labels[..]].concat();
            folder.write(&format!("{name}/{set}-labels-idx1-ubyte"), labels);
        }
    }
    folder.run("train a --epochs 1");
    folder.fails("train other --resume a.ravine", 1, &["targets differ"]);
    std::fs::remove_dir_all(folder.path("a")).unwrap();
    assert!(folder.json("train moved --resume a.ravine")["metrics"]["test"]["loss"].is_f64());
}
