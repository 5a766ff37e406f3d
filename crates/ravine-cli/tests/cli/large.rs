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

/// A folder with `data.csv`, of 60,000 rows that are made from their number and a number in -1..1.
fn with_rows(head: &str, row: impl Fn(usize, f64) -> String) -> Folder {
    let (folder, noise) = (Folder::new(), |row: usize| (row * 7919 % 2001) as f64 / 1000.0 - 1.0);
    let rows: String = (0..60_000).map(|at| row(at, noise(at)) + "\n").collect();
    folder.write("data.csv", head.to_owned() + &rows);
    folder
}

const IN_BLOCKS: &str = "train data.csv --model linear --diagnose none --memory 2MB";

#[test]
fn weights_count_in_blocks_as_they_do_in_the_whole_file() {
    // The few rows of ones weigh as much as all the zeros, and the first rows weigh nothing.
    let folder = with_rows("x,w,y\n", |row, x| match row {
        ..20_000 => format!("{x},0,1"),
        30_000..30_200 => format!("{x},199,1"),
        _ => format!("{x},1,0"),
    });
    folder.write("one.csv", "x\n0\n");
    let slowly = "--target y --weight w --valid 0 --epochs 6 --optimizer sgd --schedule linear";
    for flags in ["--task regress --lr 0.002", "--class-weight balanced --lr 0.004"] {
        folder.run(&format!("{IN_BLOCKS} {slowly} {flags} -o model"));
        let proba = if flags.contains("regress") { "" } else { "--proba" };
        let predicted = folder.run(&format!("predict model one.csv {proba}"));
        let found: f64 = predicted.trim().rsplit([',', '\n']).next().unwrap().parse().unwrap();
        assert!((found - 0.5).abs() < 0.1, "{flags}: {found}");
    }
}

#[test]
fn the_sample_knows_a_counter_a_short_stretch_and_a_lone_value() {
    let folder = with_rows(",promo,shop,once,x,y\n", |row, x| {
        let promo = u8::from((3000..6000).contains(&row));
        let shop = if row == 777 { "C" } else { ["A", "B"][row % 2] };
        format!(
            "{row},{promo},{shop},{},{x},{}",
            u8::from(row == 4321),
            x + 10.0 * f64::from(promo)
        )
    });
    let run = folder.json(&format!("{IN_BLOCKS} --target y --epochs 1 --valid 0 -o model"));
    let columns = run["columns"].as_array().unwrap();
    let kinds: Vec<_> = columns.iter().map(|column| column["kind"].as_str().unwrap()).collect();
    assert_eq!(kinds, ["identifier", "number", "category", "number", "number", "ignore"]);
    assert_eq!(columns[2]["values"], 3);
    let diagnosis = folder.json("diagnose model data.csv --max-time 0");
    assert_eq!(diagnosis["metrics"]["train"], run["metrics"]["train"]);
}

#[test]
fn only_the_rows_that_train_count_towards_the_schedule() {
    let folder = with_rows("x,y\n", |row, x| match row {
        3000..6000 => format!("{x},{x}"),
        _ => format!("{x},"),
    });
    folder.fails(&format!("{IN_BLOCKS} --target y --valid 0 --epochs 1"), 0, &["and 3000 train"]);

    // Three shops, each in order of dates.
    let folder =
        with_rows("day,x,y\n", |row, x| format!("{}-01-15,{x},{x}", 1900 + row % 20_000 / 200));
    let run = folder.json(&format!("{IN_BLOCKS} --target y --epochs 1 --batch-size 10"));
    assert_eq!(run["settings"]["split"], "latest(day)");
    assert!((5300..5550).contains(&run["steps"].as_u64().unwrap()), "{}", run["steps"]);
}

#[test]
fn a_file_is_judged_as_a_whole_in_blocks() {
    let folder = with_rows("name,x,y\n", |row, _| match row {
        59_999 => "Total,59999,119998".into(),
        _ => "a,1,2".into(),
    });
    folder.fails(&format!("{IN_BLOCKS} --target y"), 1, &["line 60001", "totals"]);
    folder.fails(&format!("{IN_BLOCKS} --target y --drop nope"), 1, &["nope"]);

    let folder = with_rows("x,y\n", |row, x| format!("{x},c{}", row / 3));
    folder.fails(&format!("{IN_BLOCKS} --target y --task classify"), 1, &["limit of 10000"]);

    let folder = with_rows("", |row, x| {
        format!("{},{x},{row},{}", x > 0.0, if row < 300 { "1" } else { "" })
    });
    let run = folder.json(&format!("{IN_BLOCKS} --target 1 --drop 3 --epochs 1"));
    assert!(run["metrics"]["valid"]["accuracy"].as_f64().unwrap() > 0.9);
}

#[test]
fn labels_for_each_step_train_in_blocks() {
    let folder = Folder::new();
    let labels: Vec<u8> = (0..40_000).map(|at| u8::from(at >= 39_990)).collect();
    npy(&folder, "x.npy", "|i1", "2000, 20, 1").write_all(&labels).unwrap();
    npy(&folder, "y.npy", "|u1", "2000, 20, 1").write_all(&labels).unwrap();
    folder
        .run("train x.npy --labels y.npy --model 'rnn(2)' --epochs 1 --memory 1MB --diagnose none");
}

#[test]
fn every_part_of_a_file_to_predict_is_read_as_its_last_row_shows() {
    let folder = Folder::new();
    let rows =
        (13..28).map(|day| format!("{day}/0{}/2020,{day}.5,{}\n", day % 9 + 1, day * day % 17));
    folder.write("data.csv", "day,x,y\n".to_owned() + &rows.collect::<String>());
    folder.run("train data.csv --target y --task regress --model linear --diagnose none");
    folder.write("clear.csv", "day,x\n2020-04-08,2500\n");
    let wanted = folder.run("predict data.ravine clear.csv").lines().last().unwrap().to_owned();

    let unclear = format!("04/08/2020\t2.500\t{}\n", "n".repeat(1000)).repeat(12_000);
    let clear = "04/30/2020\t1.500,5\tn\n";
    folder.write("late.tsv", format!("day\tx\tnote\n{unclear}{clear}"));
    folder.write("early.tsv", format!("day\tx\tnote\n{clear}{unclear}"));
    let piped = |name| {
        folder
            .command("predict data.ravine -")
            .stdin(File::open(folder.path(name)).unwrap())
            .output()
            .unwrap()
    };
    let early = String::from_utf8(piped("early.tsv").stdout).unwrap();
    for predicted in [early, folder.run("predict data.ravine late.tsv")] {
        assert_eq!(predicted.lines().filter(|line| *line == wanted).count(), 12_000);
    }
    assert!(String::from_utf8_lossy(&piped("late.tsv").stderr).contains("were read wrongly"));
}
