//! Folders of images. `pictures/record.py` saved one picture there in many ways.

use std::fs;
use std::path::{Path, PathBuf};

use ravine_data::{ImageFolder, Source, Table};

const COLOURS: [u8; 18] = [255, 0, 0, 0, 255, 0, 0, 0, 255, 255, 255, 255, 0, 0, 0, 128, 128, 128];
const GREYS: [u8; 6] = [76, 150, 29, 255, 0, 128];

fn pictures(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pictures").join(path)
}

fn find(path: &Path) -> ImageFolder {
    ImageFolder::find(path).unwrap().unwrap()
}

fn read(path: &Path, shape: &[usize]) -> (Vec<u8>, Table) {
    let found = find(path).read(shape).unwrap();
    let Source::Images(images) = found.inputs else { panic!("these are images") };
    (images.pixels.to_vec(), found.labels.unwrap())
}

fn cells(table: &Table, column: &str) -> Vec<String> {
    (0..table.rows()).map(|row| table.column(column).unwrap().cell(row).into()).collect()
}

#[test]
fn a_picture_is_the_same_however_it_was_saved() {
    let cases = [("colour", &[2, 3, 3][..], &COLOURS[..], 13), ("", &[2, 3], &GREYS, 15)];
    for (folder, shape, wanted, count) in cases {
        let (pixels, labels) = read(&pictures(folder), shape);
        assert_eq!(labels.rows(), count);
        for (found, file) in pixels.chunks(wanted.len()).zip(cells(&labels, "file")) {
            let is_close = found.iter().zip(wanted).all(|(&a, &b)| a.abs_diff(b) <= 2);
            assert!(is_close, "{file}: {found:?}");
        }
    }
}

#[test]
fn a_pixel_is_the_mean_of_the_area_that_it_covers() {
    let (pixels, _) = read(&pictures("colour/plain.png"), &[1, 2, 3]);
    assert_eq!(pixels, [170, 128, 85, 43, 85, 128]);
}

#[test]
fn the_shape_is_the_median_and_grey_only_if_all_are() {
    assert_eq!(find(&pictures("")).shape(None).unwrap(), [16, 24, 3]);
    assert_eq!(find(&pictures("grey")).shape(Some(9)).unwrap(), [6, 9]);
}

#[test]
fn subfolders_are_classes_and_clutter_is_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    let names = "train/b/2.png train/a/x/1.png train/loose.png train/a/._1.png train/a/Thumbs.db \
                 train/__MACOSX/a/1.png Val/a/1.png test/1.png";
    for path in names.split(' ').map(|name| folder.path().join(name)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::copy(pictures("colour/plain.png"), path).unwrap();
    }
    let [train, valid, test] = ["train", "Val", "test"].map(|name| folder.path().join(name));
    #[cfg(unix)]
    std::os::unix::fs::symlink(&train, train.join("a/circle")).unwrap();
    let (_, labels) = read(&train, &[2, 2]);
    assert_eq!(cells(&labels, "file"), ["a/x/1.png", "b/2.png", "loose.png"]);
    assert_eq!(cells(&labels, "label"), ["a", "b", ""]);
    assert_eq!(ImageFolder::parts(folder.path()), [Some(train), Some(valid), Some(test)]);
}

#[test]
fn an_unreadable_image_is_named() {
    let [png, jpeg] = ["colour/plain.png", "grey/plain.jpeg"].map(|it| fs::read(pictures(it)));
    let (png, jpeg) = (png.unwrap(), jpeg.unwrap());
    let cases = [
        ("cut.png", &png[..png.len() - 30], "cannot be read"),
        ("cut.jpg", &jpeg[..jpeg.len() - 6], "cannot be read"),
        ("none.png", b"", "empty"),
        ("moving.gif", b"GIF89a", "neither PNG nor JPEG"),
    ];
    for (name, bytes, cause) in cases {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(name), bytes).unwrap();
        let message = find(folder.path()).read(&[4, 4]).expect_err(name).to_string();
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
    let message = find(&pictures("")).read(&[1 << 15, 1 << 15]).unwrap_err().to_string();
    assert!(message.contains("over the limit"), "{message}");
}

#[test]
fn stray_bytes_between_the_headers_of_a_jpeg_are_passed_over() {
    for name in ["grey/plain.jpeg", "colour/progressive.JPG", "colour/cmyk.jpg"] {
        let (folder, mut bytes) = (tempfile::tempdir().unwrap(), fs::read(pictures(name)).unwrap());
        let (path, second) = (folder.path().join("a.jpg"), 4 + usize::from(bytes[5]));
        bytes.splice(second..second, *b"stray bytes");
        fs::write(&path, &bytes).unwrap();
        assert_eq!(read(&path, &[2, 3, 3]).0, read(&pictures(name), &[2, 3, 3]).0);
        fs::write(&path, &bytes[..bytes.len() - 12]).unwrap();
        assert!(find(&path).read(&[2, 3, 3]).is_err(), "{name}");
    }
}
