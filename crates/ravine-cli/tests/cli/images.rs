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
    assert_eq!(predicted, "file,label\ntest/bright/1.png,bright\ntest/dull/2.jpg,dull\n");
    assert_eq!(
        folder.run("predict flags.ravine flags/test/dull/2.jpg"),
        "file,label\n2.jpg,dull\n"
    );

    folder.fails("train flags/train/dull", 1, &["one subfolder for each class"]);
    folder.write("flags/train/dull/cut.png", &COLOUR[..60]);
    folder.fails("train flags", 1, &["cut.png", "cannot be read"]);
    folder.write("flags/train/bright/none.png", "");
    folder.write("flags/train/bright/three.pgm", "P5");
    folder.fails("train flags", 1, &["2 images", "none.png", "three.pgm"]);
}

/// A folder with a picture at each path: a grey one if it is a JPEG.
fn with_pictures(paths: impl IntoIterator<Item = impl AsRef<str>>) -> Folder {
    let folder = Folder::new();
    for path in paths {
        let path = path.as_ref();
        fs::create_dir_all(folder.path(path).parent().unwrap()).unwrap();
        folder.write(path, if path.ends_with("jpg") { GREY } else { COLOUR });
    }
    folder
}

#[test]
fn each_subfolder_is_a_class_whatever_its_name() {
    let signs = with_pictures((0..25).map(|class| format!("signs/{class:05}/0.png")));
    let shown = signs.run("train signs --image-size 4 --epochs 1");
    assert!(
        shown.contains("images of shape [4, 4, 3], and predicts one of 25 classes:\n  00000,"),
        "{shown}"
    );
    for (lost, other) in [("NA", "EU"), ("1.10", "1.1")] {
        let folder = with_pictures([lost, other, "7"].map(|class| format!("all/{class}/0.png")));
        folder.fails("train all", 1, &[lost, "rename its folder"]);
    }
}

#[test]
fn parts_are_found_inside_wrappers_and_an_unlabelled_one_is_predicted() {
    let paths = "a_train/a_train/cat/1.png a_train/a_train/dog/2.jpg a_test/3.png a_test/4.jpg";
    let folder = with_pictures(paths.split(' ').map(|path| format!("pets/zip/{path}")));
    assert!(folder.json("train pets --image-size 4")["metrics"]["test"]["loss"].is_null());
    let predicted = folder.run("predict pets.ravine pets");
    assert_eq!(predicted, "file,label\nzip/a_test/3.png,cat\nzip/a_test/4.jpg,dog\n");
    folder.fails("evaluate pets.ravine pets", 1, &["a_test"]);
}

#[test]
fn no_training_images_are_left_out_for_the_name_of_their_folder() {
    for tops in [&["train", "bus"][..], &["train_a", "train_b", "test"]] {
        let paths =
            tops.iter().flat_map(|top| ["red", "blue"].map(|it| format!("all/{top}/{it}/1.png")));
        with_pictures(paths).fails("train all", 1, &["would leave out", tops[1]]);
    }
}

#[test]
fn labels_find_their_images_by_name() {
    let folder = with_pictures(["all/2.png", "all/10.jpg", "all/1.jpg"]);
    for labels in [
        "kind,id\ngrey,1\ncolour,2\ngrey,10\n",
        "path,kind\nall/2.png,colour\n1.jpg,grey\n10.jpg,grey\n",
    ] {
        folder.write("labels.csv", labels);
        folder.run("train all --labels labels.csv --image-size 4");
        let predicted = folder.run("predict all.ravine all");
        assert_eq!(predicted, "file,kind\n1.jpg,grey\n10.jpg,grey\n2.png,colour\n");
    }
    folder.write("labels.csv", "row,image,kind\n1,2.png,colour\n2,10.jpg,grey\n10,1.jpg,grey\n");
    folder.fails("train all --labels labels.csv", 2, &["one of row, kind"]);
    folder.run("train all --labels labels.csv --target kind --image-size 4 --epochs 50");
    folder.run("train all --resume all.ravine --epochs 100");
    assert!(folder.run("predict all.ravine all").ends_with("10.jpg,grey\n2.png,colour\n"));
    folder.write("labels.csv", "row,image,kind\n1,2,colour\n2,10,grey\n10,1,grey\n");
    folder.fails("train all --labels labels.csv", 1, &["could name the images"]);
    folder.write("labels.csv", "label\n1\n2\n1\n");
    folder.fails("train all --labels labels.csv", 1, &["file names"]);
    folder.write("labels.csv", "id,kind\n1,a\n2,b\n1,b\n");
    folder.fails("train all --labels labels.csv", 1, &["line 4", "has a label already"]);
}

/// An array in NumPy's format, of bytes or else of `f32`.
fn npy(shape: &str, is_bytes: bool, values: impl Iterator<Item = f32>) -> Vec<u8> {
    let kind = if is_bytes { "|u1" } else { "<f4" };
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
    let bytes = |x: f32| if is_bytes { vec![x as u8] } else { x.to_le_bytes().into() };
    let start = [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes()].concat();
    start.into_iter().chain(values.flat_map(bytes)).collect()
}

#[test]
fn arrays_of_images_keep_their_range_and_their_classes() {
    let (folder, pixels) = (Folder::new(), || (0..60 * 25).map(|at| (at % 256) as f32));
    folder.write("bytes.npy", npy("60, 5, 5, 1", true, pixels()));
    folder.write("flat.npy", npy("60, 5, 5", true, pixels()));
    folder.write("first.npy", npy("60, 1, 5, 5", true, pixels()));
    folder.write("floats.npy", npy("60, 5, 5, 1", false, pixels().map(|x| x / 255.0)));
    folder.write("y.npy", npy("60,", true, (0..60).map(|row| (row % 30) as f32)));
    folder
        .write("hot.npy", npy("60, 4", false, (0..240).map(|at| f32::from(at / 4 % 4 == at % 4))));

    assert!(folder.run("train bytes.npy --labels y.npy --epochs 1").contains("one of 30 classes"));
    assert!(
        folder.run("train floats.npy --labels hot.npy --epochs 1").contains("one of 4 classes")
    );
    folder.run("evaluate floats.ravine floats.npy --labels hot.npy");
    assert_eq!(
        folder.run("predict bytes.ravine flat.npy"),
        folder.run("predict bytes.ravine bytes.npy")
    );
    folder.fails("predict bytes.ravine floats.npy", 1, &["multiply them by 255"]);
    folder.fails("predict floats.ravine bytes.npy", 1, &["bytes from 0 to 255"]);
    folder.fails("train first.npy --labels y.npy --model cnn", 2, &["channels last"]);
}

#[test]
fn folds_are_of_the_training_rows_alone() {
    let folder = Folder::new();
    for (part, count) in [("train", 3), ("test", 1)] {
        for (class, kind, bytes) in [("bright", "png", COLOUR), ("dull", "jpg", GREY)] {
            fs::create_dir_all(folder.path(&format!("flags/{part}/{class}"))).unwrap();
            (0..count)
                .for_each(|it| folder.write(&format!("flags/{part}/{class}/{it}.{kind}"), bytes));
        }
    }
    // Neither has enough test rows for three folds.
    folder.write("sets.npz", include_bytes!("../../../ravine-data/tests/numpy/folds.npz"));
    for data in ["flags", "sets.npz"] {
        let train =
            folder.json(&format!("train {data} --model linear --epochs 2 --folds 3 -o model"));
        assert_eq!(
            folder.json(&format!("evaluate model {data} --folds 3")),
            train["cross_validation"]
        );
    }
}

#[test]
fn pictures_that_use_few_of_their_sixteen_bits_get_a_note() {
    let folder = Folder::new();
    for class in ["a", "b"] {
        fs::create_dir_all(folder.path(&format!("scans/{class}"))).unwrap();
        folder.write(
            &format!("scans/{class}/1.png"),
            include_bytes!("../../../ravine-data/tests/samples/twelve.png"),
        );
    }
    folder.fails("train scans --model linear --epochs 1", 0, &["15 of 255", "12-bit values by 16"]);
}

#[test]
fn a_picture_that_fails_its_library_is_an_ordinary_error() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("scans/a")).unwrap();
    let picture = include_bytes!("../../../ravine-data/tests/samples/short-palette.png");
    folder.write("scans/a/1.png", picture);
    folder.fails("train scans", 1, &["1.png", "it is damaged"]);
}
