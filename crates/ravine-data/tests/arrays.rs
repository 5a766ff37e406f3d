//! Sequences and arrays: their files, and their encoding.

use ravine_data::{
    Arrays, EncodeOptions, Encoder, Labelled, ReadOptions, Result, Source, Task, Wanted,
    read_bytes, read_labelled, read_labels,
};

fn read_text(name: &str, text: impl AsRef<[u8]>, wanted: Wanted) -> Result<Labelled> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), text).unwrap();
    read_labelled(folder.path().join(name), &ReadOptions::default(), wanted)
}

fn ts(text: &str) -> Result<Labelled> {
    read_text("a.ts", text, Wanted::default())
}

fn fixture(name: &str) -> String {
    format!("{}/tests/numpy/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn numpy(name: &str, wanted: Wanted) -> Result<Labelled> {
    read_labelled(fixture(name), &ReadOptions::default(), wanted)
}

/// The lengths and the values, with -9 for a missing one.
fn contents(found: &Labelled) -> (Vec<usize>, Vec<f64>) {
    let Source::Arrays(arrays) = &found.inputs else { panic!("not read as arrays") };
    let values = arrays.values().iter().map(|x| if x.is_nan() { -9.0 } else { x }).collect();
    (arrays.lengths().collect(), values)
}

fn labels(found: &Labelled) -> Vec<String> {
    let column = &found.labels.as_ref().unwrap().columns()[0];
    (0..column.rows()).map(|row| column.cell(row).into()).collect()
}

#[test]
fn ts_files_are_read_however_they_are_spelt() {
    let clean = "#about\n@problemName A\n@classLabel true a B\n@data\n1,2,3:4,?,6:a\n7:8:B\n";
    let stamped = "@timeStamps true\n@classLabel true a B\n@data\n\
                   (0,1),(2,2),(4,3):(0,4),(2,?),(4,6):a\n(2007-01-01 00:00:00,7):(2007-01-01 00:00:00,8):B";
    let texts = [
        clean.into(),
        format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n")),
        clean.replace('\n', "\r"),
        clean.replace("@classLabel true", "@CLASSLABEL  TRUE").replace("@data", "@Data "),
        clean.replace(',', " , ").replace('?', "NaN"),
        clean.replace("7:8:", "7,?,?:8,?,?:"),
        stamped.into(),
    ];
    for text in texts {
        let found = ts(&text).unwrap();
        assert_eq!(contents(&found), (vec![3, 1], vec![1., 4., 2., -9., 3., 6., 7., 8.]), "{text}");
        assert_eq!(
            (labels(&found), found.task),
            (vec!["a".into(), "B".into()], Some(Task::Classify))
        );
    }
}

#[test]
fn ts_files_may_be_utf16_or_have_any_bytes_in_comments() {
    let text = "@classLabel true é\n@data\n1,2:é\n";
    let wide: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [wide, [b"# caf\xe9\n", text.as_bytes()].concat()] {
        let found = read_text("a.ts", bytes, Wanted::default()).unwrap();
        assert_eq!((contents(&found).1, labels(&found)), (vec![1.0, 2.0], vec!["é".into()]));
    }
    let error = read_text("a.ts", b"@classLabel true\n@data\n1:\xe9", Wanted::default());
    assert!(error.unwrap_err().to_string().contains("line 3: this is not UTF-8"));
}

#[test]
fn dates_may_step_as_calendars_do() {
    for stamps in [
        ["1/9/2020", "1/10/2020", "1/13/2020"],
        ["31/01/2021", "28/02/2021", "31/03/2021"],
        ["2020-01-01 00:00:00.0", "2020-01-01 00:00:00.5", "2020-01-01 00:00:01.0"],
    ] {
        let row = stamps.map(|stamp| format!("({stamp},7)")).join(",");
        assert_eq!(contents(&ts(&format!("@timeStamps true\n@data\n{row}")).unwrap()).0, [3]);
    }
}

#[test]
fn a_first_column_of_measurements_is_never_the_label() {
    let read = |text, test| {
        read_text("a.csv", text, Wanted { sequences: true, test, ..Wanted::default() })
    };
    let (bare, labelled_last) = ("0.5,1.5\n2,3.5\n", "0.5,1.5,1\n2,3.5,0\n");
    for (text, test) in [(bare, false), (labelled_last, false), (labelled_last, true)] {
        assert!(matches!(read(text, test).unwrap().inputs, Source::Table(_)));
    }
    let found = read(bare, true).unwrap();
    assert_eq!(contents(&found), (vec![2, 2], vec![0.5, 1.5, 2.0, 3.5]));
    assert!(found.labels.is_none());
}

#[test]
fn an_archive_has_sets_of_rows_and_their_lengths() {
    let train = numpy("sets.npz", Wanted::default()).unwrap();
    assert_eq!(contents(&train), (vec![1, 2], vec![0.0, 1.0, 6.0, 7.0, 8.0, 9.0]));
    assert_eq!(
        (labels(&train), train.has_valid, train.has_test),
        (vec!["4".into(), "5".into()], true, false)
    );
    let held = Wanted { test: true, valid: true, ..Wanted::default() };
    assert_eq!(labels(&numpy("sets.npz", held).unwrap()), ["6"]);
    assert!(numpy("images.npz", held).unwrap_err().cause().contains("no x_val"));
}

#[test]
fn ts_files_may_have_no_labels_or_numeric_ones() {
    let bare = ts("@classLabel false\n@data\n1,2:3,4\n").unwrap();
    assert_eq!(contents(&bare), (vec![2], vec![1.0, 3.0, 2.0, 4.0]));
    assert!(bare.labels.is_none());
    let measured = ts("@targetLabel true\n@data\n1,2:3\n").unwrap();
    assert_eq!((labels(&measured), measured.task), (vec!["3".into()], Some(Task::Regress)));
}

#[test]
fn bad_ts_files_are_refused_with_the_line_and_the_cause() {
    let cases = [
        ("@data\n1,2:3:a", "line 3: channel 2 has 1 steps, but the first has 2"),
        ("@data\n1:2:a\n1:a", "line 4: it has 1 channels, but the file's rows have 2"),
        ("@data\n1,x:a", "line 3: at step 2, \"x\" is not a number"),
        ("@data\n1,inf:a", "line 3: at step 2, \"inf\" is not a finite number"),
        ("@data\n1,2:c", "line 3: the label \"c\" is not one of"),
        ("@data\n1,2", "line 3: the row has no label"),
        ("@data\n?,?:a", "line 3: the series has no values"),
        ("@seriesLength 3\n@data\n1,2:a", "line 4: it has 2 steps, but @seriesLength is 3"),
        ("@timeStamps maybe\n@data", "line 2: @timeStamps must be true or false"),
        (
            "@timeStamps true\n@data\n(0,1),(1,2),(5,3):a",
            "line 4: its time stamps do not rise in even",
        ),
        ("@timeStamps true\n@data\n(0,1),(1,2):a\n(0,1),(100,2):a", "line 5: its time stamps"),
        (
            "@timeStamps true\n@data\n(2020-01-01,1),(2020-01-02,2),(2023-01-01,3):a",
            "line 4: its time stamps",
        ),
        ("@classLabel true Bob bob\n@data", "line 2: the class \"bob\" would be read as"),
        ("@classLabel true na k\n@data", "line 2: the class \"na\" would be read as"),
        ("@timeStamps true\n@data\n(0,1):(1,2):a", "line 4: channels 1 and 2 have different time"),
        ("@timeStamps true\n@data\n1,2:a", "line 4: \"1,2\" is not (time,value)"),
        ("1,2:a", "line 2: \"1,2:a\" comes before the @data line"),
        ("", "it has no @data line"),
        ("@data", "it holds no values"),
    ];
    for (rest, expected) in cases {
        let error = ts(&format!("@classLabel true a b\n{rest}")).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_stray_first_line_is_named_and_never_makes_series_a_table() {
    let (of_ts, of_ucr) =
        ("@classLabel true a\n@data\n1,2:a\n", "1\t0.5\t2\t3\t9\n2\t3\t4\t5\t6\n");
    let cases = [
        ("a.ts", "\x1b[32m# About\x1b[0m", of_ts, "colour codes"),
        ("a.ts", "About", of_ts, "\"About\" comes before the @data line"),
        ("A_TRAIN.tsv", "\x1b[32m1\t2\t3\t4\t5", of_ucr, "colour codes"),
        ("A_TRAIN.tsv", "My series", of_ucr, "at step 1, \"series\" is not a number"),
        ("A_TRAIN.tsv", "1\t2\tabout 3\t4\t5", of_ucr, "at step 2, \"about 3\" is not a number"),
        ("A_TRAIN.tsv", "label\t0\t1\t2\t3", of_ucr, "it numbers the steps"),
    ];
    for (name, first, rest, cause) in cases {
        let error = read_text(name, format!("{first}\n{rest}"), Wanted::default()).unwrap_err();
        assert!(error.place().ends_with("line 1") && error.cause().contains(cause), "{error}");
    }
}

#[test]
fn ucr_files_are_known_by_their_name_or_by_the_model() {
    let (text, sequences) =
        ("2\t1\t2\tNaN\n-1\t3\t4\t5\n", Wanted { sequences: true, ..Wanted::default() });
    let found = [
        read_text("A_TRAIN.tsv", text, Wanted::default()),
        read_text("a.csv", text.replace('\t', ","), sequences),
        read_text("a.csv", text.replace('\t', ";"), sequences),
        read_text("a.tsv", "\"2\"\t\"1\"\t\"2\"\t\"\"\n-1\t3\t4\t5", sequences),
        read_text("a.txt", text.replace('\t', "   "), sequences),
    ];
    for found in found.map(Result::unwrap) {
        assert_eq!(contents(&found), (vec![2, 3], vec![1.0, 2.0, 3.0, 4.0, 5.0]));
        assert_eq!(labels(&found), ["2", "-1"]);
    }
    assert!(matches!(
        read_text("a.tsv", text, Wanted::default()).unwrap().inputs,
        Source::Table(_)
    ));
    let with_header = read_text("A_TRAIN.tsv", "y\tx\n1\t2\n", sequences).unwrap();
    assert!(matches!(with_header.inputs, Source::Table(_)));
}

#[test]
fn numpy_arrays_of_any_type_and_order_are_read() {
    for name in ["fortran.npy", "half.npy", "steps.npz"] {
        let found = numpy(name, Wanted::default()).unwrap();
        assert_eq!(contents(&found), (vec![3, 3], (0..12).map(f64::from).collect()), "{name}");
    }
    let steps = numpy("steps.npz", Wanted::default()).unwrap();
    assert_eq!(labels(&steps), ["0", "2", "0", "2", "0", "2"]);
    let table = read_labels(fixture("half.npy")).unwrap();
    assert_eq!((table.rows(), table.columns().len()), (6, 2));
}

#[test]
fn an_archive_keeps_bytes_as_bytes_and_test_rows_apart() {
    let train = numpy("images.npz", Wanted::default()).unwrap();
    let test = numpy("images.npz", Wanted { test: true, ..Wanted::default() }).unwrap();
    assert_eq!((labels(&train), train.has_test), (vec!["a".into(), "é".into()], true));
    let Source::Images(images) = test.inputs else { panic!("not read as images") };
    assert_eq!((images.shape, images.pixels.to_vec()), (vec![3, 2], vec![6, 7, 8, 9, 10, 11]));
}

#[test]
fn pickles_and_cut_files_are_refused() {
    assert!(numpy("objects.npy", Wanted::default()).unwrap_err().cause().contains("pickled"));
    for name in ["fortran.npy", "images.npz"] {
        let bytes = std::fs::read(fixture(name)).unwrap();
        for end in 1..bytes.len() - 2 {
            let found = read_bytes(name, &bytes[..end], &ReadOptions::default());
            assert!(!matches!(found, Ok(Source::Arrays(_) | Source::Images(_))), "{name}, {end}");
        }
    }
}

fn encoded(arrays: &Arrays, rows: &[u32]) -> Vec<f64> {
    let source = Source::Arrays(arrays.clone());
    let (encoder, _) = Encoder::fit(&source, rows, &EncodeOptions::default()).unwrap();
    encoder.validate().unwrap();
    encoder.encode_arrays(arrays).unwrap()
}

#[test]
fn channels_are_standardised_on_training_rows_and_gaps_repeat_the_last_value() {
    let values = vec![1.0, 10.0, 3.0, 30.0, 5.0, f64::NAN, f64::NAN, 0.0];
    let arrays = Arrays::sequences("rows", &[2, 2], 2, values).unwrap();
    assert_eq!(encoded(&arrays, &[0]), [-1.0, -1.0, 1.0, 1.0, 3.0, 0.0, 3.0, -2.0]);
    let unit = Arrays::new("rows", &[1, 2, 2], vec![0.0, 1.0, 0.5, 0.0]).unwrap();
    assert_eq!(encoded(&unit, &[0]), [0.0, 1.0, 0.5, 0.0]);
}

#[test]
fn arrays_that_do_not_fit_are_refused() {
    let infinite = Arrays::sequences("rows", &[1, 2], 1, vec![0.0, 0.0, f64::INFINITY]);
    assert_eq!(infinite.unwrap_err().to_string(), "rows, row 2, step 2: the value is infinite");
    assert!(Arrays::sequences("rows", &[1, 0], 1, vec![0.0]).is_err());
    assert!(Arrays::new("rows", &[2, 2, 1], vec![0.0]).is_err());
    let arrays = |channels| Arrays::new("rows", &[1, 1, channels], vec![2.0; channels]).unwrap();
    let fitted = Encoder::fit(&Source::Arrays(arrays(2)), &[0], &EncodeOptions::default());
    let error = fitted.unwrap().0.encode_arrays::<f32>(&arrays(3)).unwrap_err();
    assert!(error.cause().contains("3 channels, but the model was trained on 2"), "{error}");
}

#[test]
fn a_faint_signal_is_scaled_beside_a_flag_and_only_training_rows_give_the_length() {
    let values = vec![0.0, 1e-4, 1.0, 3e-4, 0.0, 0.0, 0.0, 0.0, f64::NAN, f64::NAN];
    let arrays = Arrays::sequences("rows", &[2, 3], 2, values).unwrap();
    let found = encoded(&arrays, &[0]);
    assert!(found.iter().zip([0.0, -1.0, 1.0, 1.0]).all(|(a, b)| (a - b).abs() < 1e-9));
    let source = Source::Arrays(arrays.clone());
    let (encoder, notes) = Encoder::fit(&source, &[0], &EncodeOptions::default()).unwrap();
    assert_eq!(
        (encoder.shape(), encoder.lengths(&arrays), notes),
        (vec![2, 2], vec![2, 2], vec![])
    );
}

/// A file of big-endian numbers, each of which is its own place in row-major order.
fn counting(shape: [usize; 3], is_fortran: bool) -> Vec<u8> {
    let ([a, b, c], order) = (shape, if is_fortran { "True" } else { "False" });
    let header =
        format!("{{'descr': '>u2', 'fortran_order': {order}, 'shape': ({a}, {b}, {c})}}\n");
    let place = |at| if is_fortran { (at % a * b + at / a % b) * c + at / (a * b) } else { at };
    let values: Vec<u8> = (0..a * b * c).flat_map(|at| (place(at) as u16).to_be_bytes()).collect();
    [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header.as_bytes(), &values].concat()
}

#[test]
fn either_order_gives_the_same_arrays_and_the_same_columns() {
    for (shape, is_fortran) in [([70, 3, 5], false), ([70, 3, 5], true), ([2, 130, 1], true)] {
        let (file, count) = (counting(shape, is_fortran), shape.iter().product());
        let found = read_text("a.npy", &file, Wanted::default()).unwrap();
        assert!(contents(&found).1.into_iter().eq((0..count).map(|at: usize| at as f64)));
        let found = read_text("a.npy", &file, Wanted { labels: true, ..Wanted::default() });
        let columns = found.unwrap().labels.unwrap().columns().to_vec();
        assert!((0..count).all(|at| columns[at % shape[2]].cell(at / shape[2]) == at.to_string()));
    }
}

#[test]
fn one_changed_value_fails_the_sum_of_an_archive() {
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("x.npy", stored).unwrap();
    std::io::Write::write_all(&mut archive, &counting([100, 100, 30], false)).unwrap();
    let mut bytes = archive.finish().unwrap().into_inner();
    assert!(read_text("a.npz", &bytes, Wanted::default()).is_ok());
    bytes[500_000] ^= 1;
    crate::common::assert_fails(read_text("a.npz", &bytes, Wanted::default()), &["damaged"]);
}
