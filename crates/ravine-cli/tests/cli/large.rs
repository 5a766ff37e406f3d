//! Files that are larger than the memory that the command may take.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{BufWriter, Write};

use crate::common::*;

const CAP_MIB: usize = 48;

/// The output of a command that must succeed within the cap.
#[track_caller]
fn capped(folder: &Folder, arguments: &str) -> String {
    let output = folder.capped(CAP_MIB, &format!("{arguments} --threads 1")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn npy(folder: &Folder, name: &str, kind: &str, shape: &str) -> BufWriter<File> {
    let mut file = BufWriter::new(File::create(folder.path(name)).unwrap());
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
    file.write_all(&[b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes()].concat())
        .unwrap();
    file
}

#[test]
fn an_array_of_four_times_the_cap_trains_resumes_and_is_predicted() {
    let (folder, rows) = (Folder::new(), 4 * CAP_MIB * 1024);
    let mut images = npy(&folder, "x.npy", "|u1", &format!("{rows}, 32, 32"));
    let mut labels = npy(&folder, "y.npy", "|u1", &format!("{rows},"));
    for row in 0..rows {
        let (class, mut image) = (2 * row / rows, [(row % 100) as u8; 1024]);
        image[class * 512..][..64].fill(255);
        images.write_all(&image).and_then(|()| labels.write_all(&[class as u8])).unwrap();
    }
    drop((images, labels));

    let train =
        "train x.npy --labels y.npy --model linear --epochs 1 --memory 40MB --diagnose none";
    capped(&folder, &format!("{train} --max-time 0 --out start.ravine"));
    let run: serde_json::Value =
        serde_json::from_str(&capped(&folder, "train x.npy --resume start.ravine --json")).unwrap();
    assert_eq!((&run["rows"], &run["metrics"]["valid"]["accuracy"]), (&rows.into(), &1.0.into()));
    let half = |class: &str| class.repeat(rows / 2);
    assert!(
        capped(&folder, "predict x.ravine x.npy")
            == format!("label\n{}{}", half("0\n"), half("1\n"))
    );
}

#[test]
fn a_table_in_many_parts_gets_one_header_and_a_late_fault_leaves_no_file() {
    let (folder, mut text) = (Folder::new(), String::from("id,x,note,y\n"));
    let note = "n".repeat(300);
    (0..80_000)
        .for_each(|row| writeln!(text, "{row},{},{note},{}", row % 10, row % 10 > 4).unwrap());
    folder.write("data.csv", &text);
    folder.run("train data.csv --target y --drop id --model linear --epochs 1 --memory 20MB");
    let predicted = folder.run("predict data.ravine data.csv --keep id");
    let wanted = (0..80_000).map(|row| format!("{row},{}", row % 10 > 4));
    assert!(predicted.lines().eq(["id,y".to_owned()].into_iter().chain(wanted)));

    folder.write("data.csv", text + "1,oops,n,true\n");
    folder.fails("predict data.ravine data.csv --out out.csv", 1, &["line 80002", "oops"]);
    assert!(!folder.path("out.csv").exists());
    folder.fails("train data.csv --memory 5", 2, &["1MB or more"]);
}

#[test]
fn a_damaged_parquet_file_gives_one_line() {
    let (folder, mut bytes) = (
        Folder::new(),
        include_bytes!("../../../ravine-data/tests/samples/pandas.parquet").to_vec(),
    );
    // A dictionary now claims more values than it has, which fails an assertion of the library's.
    bytes[228] ^= 16;
    folder.write("data.parquet", bytes);
    let errors = folder.command("train data.parquet --target y").output().unwrap().stderr;
    let wanted = "error: data.parquet: it cannot be read as Parquet (it is damaged)\n";
    assert_eq!(String::from_utf8_lossy(&errors), wanted);
}
