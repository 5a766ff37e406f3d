use std::fs;

use crate::common::*;

const COLOUR: &[u8] = include_bytes!("../../../ravine-data/tests/pictures/colour/large.png");
const GREY: &[u8] = include_bytes!("../../../ravine-data/tests/pictures/grey/plain.jpeg");

#[test]
fn a_folder_of_pictures_trains_and_predicts_by_file() {
    let folder = Folder::new();
    for part in ["train", "test"] {
        for (class, file, bytes) in [("bright", "1.png", COLOUR), ("dull", "2.jpg", GREY)] {
            fs::create_dir_all(folder.path(&format!("flags/{part}/{class}"))).unwrap();
            folder.write(&format!("flags/{part}/{class}/{file}"), bytes);
        }
    }
    let run = folder.json("train flags --model cnn --image-size 8");
    assert_eq!(run["metrics"]["test"]["accuracy"], 1.0);
    let predicted = folder.run("predict flags.ravine flags");
    assert_eq!(predicted, "file,label\nbright/1.png,bright\ndull/2.jpg,dull\n");
    assert_eq!(
        folder.run("predict flags.ravine flags/test/dull/2.jpg"),
        "file,label\n2.jpg,dull\n"
    );

    folder.fails("train flags/train/dull", 1, &["one subfolder for each class"]);
    folder.write("flags/train/dull/cut.png", &COLOUR[..60]);
    folder.fails("train flags", 1, &["cut.png", "cannot be read"]);
}
