//! Input past each limit of `docs/limits.md` is refused with a message, in little memory.

use std::fs::File;

use crate::common::*;

/// Checks that the command fails as it should, in a process that may allocate 200 MiB.
#[track_caller]
fn refuses(folder: &Folder, arguments: &str, message: &str) {
    let output = folder.capped(200, &format!("{arguments} --threads 1")).output().unwrap();
    let notes = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments}: {notes}");
    assert!(notes.contains(message) && !notes.contains(".rs:"), "{arguments}: {notes}");
}

#[test]
fn data_past_a_limit() {
    let folder = Folder::new();
    let classes: String = (0..10_001).map(|class| format!("{class},c{class}\n")).collect();
    let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (4000000000, 4000000000), }";
    for (contents, flags, message) in [
        (("1,".repeat(100_000) + "1\n").into_bytes(), "", "over the limit of 100000"),
        (vec![b'x'; 17 << 20], "", "over the limit of 16 MiB"),
        (format!("x,y\n{classes}").into(), "--target y --task classify", "10000"),
        (b"1 2147483648:1\n".into(), "", "0 to 2147483647"),
        (b"1 2147483647:0\n0 1:1\n".into(), "--model 'dense(200000000)'", "268435456 weights"),
        (b"\x93NUMPY\x02\0\xff\xff\xff\xff{}\n".into(), "", "header is damaged"),
        ([b"\0\0\x08\x03", &[255; 12][..]].concat(), "", "but 0 bytes follow"),
        ([b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes()].concat(), "", "header"),
    ] {
        folder.write("data", contents);
        refuses(&folder, &format!("train data {flags}"), message);
    }
}

#[test]
fn a_model_past_a_limit() {
    let folder = Folder::new();
    for (model, message) in [
        ("relu ".repeat(1001), "limit of 1000"),
        ("residual(".repeat(17) + "relu" + &")".repeat(17), "limit of 16"),
        ("relu ".repeat(14_000), "limit of 65536 bytes"),
        ("dense(8) dense(40000000)".into(), "limit of 268435456 weights"),
    ] {
        refuses(
            &folder,
            &format!("train penguins.csv --target species --model '{model}'"),
            message,
        );
    }
}

#[test]
fn a_batch_past_the_limit_or_the_memory() {
    let folder = Folder::new();
    let pixels = (0..8 << 20).map(|at: u32| at as u8);
    folder.write(
        "images",
        b"\0\0\x08\x03\0\0\0\x08\0\0\x04\0\0\0\x04\0"
            .iter()
            .copied()
            .chain(pixels)
            .collect::<Vec<_>>(),
    );
    folder.write("labels", "y\na\nb\na\nb\na\nb\na\nb\n");
    let train = |channels| {
        format!("train images --labels labels --model 'conv({channels}, 3) maxpool(512)'")
    };
    refuses(&folder, &train(512), "limit of 2^31 values; train with a lower --batch-size");
    if cfg!(target_os = "linux") {
        refuses(&folder, &train(64), "system refuses; train with a lower --batch-size");
    }
}

#[test]
fn a_huge_file_in_the_wrong_place_is_not_read() {
    let folder = Folder::new();
    File::create(folder.path("huge")).unwrap().set_len(3 << 30).unwrap();
    refuses(&folder, "predict huge penguins.csv", "not a model file");
    refuses(&folder, "train penguins.csv --config huge", "over the limit of 16 MiB");
    folder.write("rows", "1 1:1\n");
    refuses(&folder, "svm-predict rows huge out", "over the limit of 2048 MiB");
    refuses(&folder, "svm-scale -r huge rows", "over the limit of 2048 MiB");
    refuses(&folder, "svm-train huge out", "over the limit of 2 GiB");
}
