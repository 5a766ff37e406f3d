//! Files as people save them, and files that are broken.

use std::io::Write;

use crate::common::*;
use flate2::{Compression, write::GzEncoder};
use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use ravine_data::*;

const CLEAN: &str = "mass,isle,y\n1.5,Dream,0\n,Biscoe,1\n2.5,Dream,1\n";

fn csv_with(text: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Table> {
    match read_bytes("f.csv", text.as_ref(), options)? {
        Source::Table(table) => Ok(table),
        _ => panic!("not read as a table"),
    }
}

fn csv(text: impl AsRef<[u8]>) -> Result<Table> {
    csv_with(text, &ReadOptions::default())
}

fn encoded(text: impl AsRef<[u8]>) -> Result<Vec<f64>> {
    let table = csv(text)?;
    fit(&table, &unscaled())?.0.encode(&table)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn idx(shape: &[u32], values: &[u8]) -> Vec<u8> {
    let lengths = shape.iter().flat_map(|length| length.to_be_bytes());
    [0, 0, 8, shape.len() as u8].into_iter().chain(lengths).chain(values.to_vec()).collect()
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_numbers() {
    let rows = CLEAN.split_once('\n').unwrap().1;
    let european = |text: &str| text.replace(',', ";").replace('.', ",");
    let variants = [
        CLEAN.into(),
        rows.into(),
        european(CLEAN),
        european(rows),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace('\n', "\n\n,,\n  \n"),
        CLEAN.replace("\n,", "\nN/A,"),
        CLEAN.replace("\n,", "\n-,"),
        CLEAN.replace(",Dream", ", \"Dream, east\""),
        CLEAN.replace("1.5", "\"1,5\"").replace("2.5", "\"2,5\""),
        CLEAN.replacen("Dream", "DREAM", 1),
        CLEAN.replacen("Dream", "Dré", 1).replace("Dream", "Dre\u{301}"),
        format!("\u{feff}{CLEAN}"),
        format!("Penguins\n\n{CLEAN}"),
        format!("Penguins,,\nExported,2024-01-01\n{CLEAN}"),
        format!("Palmer penguins,,\n{rows}"),
        format!("sep=;\n{}", european(rows)),
        format!("mass,isle,y\n{}", rows.replace('\n', ",\n")),
        format!(
            "# saved by a script, version 2, today, twice\n{}",
            CLEAN.replace("0\n", "0\n# more\n")
        ),
        CLEAN.replacen('\n', "\n----,----,---\n", 1),
        CLEAN.replacen('\n', "\nkg,,–\n", 1),
        CLEAN.replacen('\n', "\n[kg/m²],(name),[-]\n", 1),
        format!("{CLEAN}\nSource: a survey,,\n(3 rows)\n"),
        CLEAN.replace("1.5", "EUR 1.50").replace("2.5", "R$2.5"),
        format!("```csv\n{CLEAN}```\n"),
        CLEAN.replace("1.5", "$1.50").replace("2.5", "２．５"),
        CLEAN.replace("1.5", "150%").replace("2.5", "250 %"),
        CLEAN.replace(".5", ".5 kg"),
        CLEAN.replace("\n,", "\n#DIV/0!,"),
        CLEAN.replace("\n,", "\nNA,").replace(',', "   "),
        "Prose,\"and 2 more lines\nof it.\nData: m i y\n 1.5 Dream 0\n ? Biscoe 1\n2.5\tDream 1"
            .into(),
    ];
    let expected = [[1.5, 0., 0., 1., 0.], [2., 1., 1., 0., 1.], [2.5, 0., 0., 1., 1.]].concat();
    for variant in variants {
        assert_eq!(encoded(&variant), Ok(expected.clone()), "{variant:?}");
    }
    let utf16 =
        format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(encoded(utf16), Ok(expected.clone()));
    assert_eq!(encoded(gzip(CLEAN.as_bytes())), Ok(expected));
}

#[test]
fn headers_are_told_from_rows() {
    let cases: [(&str, &[&str], Option<bool>, bool); 10] = [
        ("a,b\nx,y\nx,z\n", &[], None, true),
        ("x,y\nx,z\nw,z\n", &[], None, false),
        ("x,y\n", &["1", "2"], Some(false), false),
        ("1,2\n3,4\n", &["2"], None, false),
        ("0,1,2\n5,3,4\n", &[], None, true),
        ("id,2019,2020\n1,5,6\n2,7,8\n", &[], None, true),
        ("land,2019,2020\nPeru,5,6\nChad,7,8\n", &["2020"], None, true),
        ("5.1,oops,1.4\n4.9,3.0,1.3\n4.7,3.2,1.5\n", &[], None, false),
        ("b,a\nb,c\n", &["A"], None, true),
        ("a,b\n1,2\n", &["1"], Some(false), true),
    ];
    for (text, expected, header, has_header) in cases {
        let table = csv_with(text, &ReadOptions { expected: names(expected), header }).unwrap();
        assert_eq!(table.has_header(), has_header, "{text:?}");
        assert_eq!(table.rows(), text.lines().count() - usize::from(has_header), "{text:?}");
    }
}

#[test]
fn a_first_row_with_few_values_is_not_taken_for_units() {
    for rows in ["-,Dream\n1,Biscoe", "NA,NA\n1,Dream", "-,-\n1,Dream\n-,-", "-,-", "3,-\n1,Dream"]
    {
        assert_eq!(csv(format!("mass,isle\n{rows}")).unwrap().rows(), rows.lines().count());
    }
    assert_fails(encoded("a,b\n<0.5,\n1,2\n3,4\n"), &["line 2", "not a number"]);
    let later = ReadOptions { expected: names(&["a"]), header: Some(true) };
    let rows = |first| csv_with(format!("a,b\n{first}\n1,x\n3,y\n"), &later).unwrap().rows();
    assert_eq!([rows("-,-"), rows("kg,"), rows(",(none)")], [2, 2, 3]);
    let dashed = csv("a,b\n-,-\n1,2\n3,4\n").unwrap();
    assert_eq!(dashed.rows(), 3);
    let (words, y) = (csv("a,y\n-,-\n1,u\n3,v\n").unwrap(), names(&["y"]));
    let target = |classes| Target::Classes { name: "y".into(), classes: names(classes) };
    assert_eq!(Target::fit(&words, &y, None, &[1], false, None), Ok(target(&["u", "v"])));
    assert_eq!(target(&["u", "v"]).labelled_rows(&words).unwrap(), [1, 2]);
    assert_eq!(target(&["-", "u", "v"]).labelled_rows(&words).unwrap(), [0, 1, 2]);
    assert!(fit(&dashed, &unscaled()).unwrap().1[0].contains("looks like units"));
    assert_fails(encoded("a,b\nunknown,\n1,2\n3,4\n"), &["line 2", "not a number"]);
}

#[test]
fn rows_to_predict_are_never_dropped() {
    let later = ReadOptions { expected: names(&["x"]), header: Some(true) };
    let rows = |text| csv_with(text, &later).map(|table| table.rows());
    assert_eq!(rows("x,z\n1,1\n,\n\n2,2\n,\n,\n"), Ok(3));
    assert_eq!(rows("x\n1\n\n3\n\n"), Ok(3));
    assert_eq!(rows("x,note,note\n1,a,b\n"), Ok(1));
    assert_fails(rows("id,x,z\n#1,1,1\n#2,1\n#3,1,1\n"), &["line 3", "this one has 2"]);
}

#[test]
fn a_later_file_that_shows_no_decimal_mark_has_that_of_training() {
    let encoder = fit(&csv("a;b\n45.000;0,5\n1.500;2\n").unwrap(), &unscaled()).unwrap().0;
    for (row, expected) in [("45.000;1", 45e3), ("1,234;1", 1.234), ("45.000;0.5", 45.0)] {
        let mut table = csv(format!("a;b\n{row}\n")).unwrap();
        encoder.align(&mut table).unwrap();
        assert_eq!(encoder.encode::<f64>(&table).unwrap()[0], expected);
    }
}

#[test]
fn a_last_row_of_sums_or_means_is_refused_whatever_it_is_called() {
    let rows: String = (1..=12).map(|row| format!("r{row},{row},{}\n", 2 * row)).collect();
    for last in [",78,156", "Gesamt,78,156", "Average,6.5,13"] {
        assert_fails(csv(format!("n,a,b\n{rows}{last}\n")), &["line 14", "totals"]);
    }
    assert!(csv(format!("n,a,b\n{rows}r13,78,26\n")).is_ok());
}

#[test]
fn the_headers_of_r_and_numpy_and_those_below_notes_are_found() {
    let options = ReadOptions { expected: names(&["y"]), header: None };
    let rows = "5,6\n7,8\n9,1\n";
    let texts = [
        "x,y,z\n1,5,6,0\n2,7,8,0\n3,9,1,0\n".into(),
        format!("# x,y\n{rows}"),
        format!("Year,2024\nBatch,7\nx,y\n{rows}"),
    ];
    for text in texts {
        let table = csv_with(&text, &options).unwrap();
        let x = table.columns().iter().find(|column| column.name() == "x").unwrap();
        assert_eq!((x.rows(), &*x.cell(0)), (3, "5"), "{text}");
    }
}

#[test]
fn cells_keep_their_spelling() {
    let table = csv("id,x\n007,1\n12345678901234567890,2\n").unwrap();
    let id = table.column(" ID").unwrap();
    assert_eq!([id.cell(0), id.cell(1)], ["007", "12345678901234567890"]);
    assert_eq!(table.column("2").unwrap().name(), "x");
}

#[test]
fn broken_tables_are_errors_that_say_where() {
    let cases: [(&[u8], &[&str]); 14] = [
        (b"", &["f.csv", "empty"]),
        (b"a,b\n", &["no rows"]),
        (b"a,b\n1,2\n3,4\npage 1 2\n", &["line 4", "this one has 1"]),
        (b"a,a\n1,2\n", &["both called \"a\""]),
        (b"a,b\r\n1,2\r\n\r\n3\r\n4,5\r\n", &["line 4", "this one has 1"]),
        (b"a,b\r\"x\ry\",2\r3,4,5\r", &["line 4", "this one has 3"]),
        (b"a,b\n1,2,3\n4,5,6\n", &["line 1", "this one has 2"]),
        (b"1,2\n1,2,3\n4,5,6\n", &["line 1", "this one has 2"]),
        (b"a,b\n1,x\n2,\"y\n3,z\n", &["line 3", "never closed"]),
        (b"a,b\n1,2\na,b\n3,4\n", &["line 3", "repeats the header"]),
        (b"a,b\nx,2\ny,3\nTotal,5\n", &["line 4", "totals"]),
        (b"a,b\n1,caf\xe9\n", &["line 2", "UTF-8"]),
        (b"a;b\n1,234;1\n2,500;2\n", &["line 2, column \"a\"", "thousands"]),
        (b"a;b\n1.234;1\n987;2\n", &["line 2, column \"a\"", "ambiguous"]),
    ];
    for (bytes, parts) in cases {
        assert_fails(encoded(bytes), parts);
    }
}

#[test]
fn one_column_settles_the_decimal_mark_of_another() {
    let cases = [
        ("1,234;0,5", [1.234, 0.5]),
        ("1.234;0,5", [1234.0, 0.5]),
        ("1,234;0.5", [1234.0, 0.5]),
        ("\"1,234\",5", [1234.0, 5.0]),
        ("1.234.567,5;(1 000)", [1234567.5, -1000.0]),
        ("12,34,567;−1'000.5", [1234567.0, -1000.5]),
        ("-€5;5-", [-5.0, -5.0]),
    ];
    for (row, expected) in cases {
        let header = if row.contains(';') { "a;b" } else { "a,b" };
        assert_eq!(encoded(format!("{header}\n{row}\n")).unwrap(), expected, "{row}");
    }
}

#[test]
fn packed_numbers_equal_parsed_ones_and_keep_their_spelling() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut cell = |_| {
        let x = rng.random_range(-1.0..1.0) * 10f64.powi(rng.random_range(-9..10));
        format!("{x:.*}", rng.random_range(0..16))
    };
    let cells: Vec<_> = (0..5000).map(&mut cell).collect();
    let table = table([Column::text("x", cells.iter().map(Some))]);
    let parsed: Vec<f64> = cells.iter().map(|cell| cell.parse().unwrap()).collect();
    assert_eq!(fit(&table, &unscaled()).unwrap().0.encode::<f64>(&table).unwrap(), parsed);
    for (row, cell) in cells.iter().enumerate() {
        assert_eq!(&table.columns()[0].cell(row), cell);
    }
}

#[test]
fn rows_and_lines_are_counted_across_the_pieces_of_a_large_file() {
    for end in ["\n", "\r\n", "\r"] {
        let note = format!("\"é{}\"", format!("{}{end}", "x".repeat(97)).repeat(5));
        let rows: String = (0..5000).map(|row| format!("{row},{note}{end}{end}")).collect();
        let table = csv(format!("n,note{end}{rows}")).unwrap();
        assert_eq!((table.rows(), table.place(4999)), (5000, "f.csv, line 34995".into()));
        let [numbers, notes] = table.columns() else { panic!() };
        assert!((0..5000).all(|row| numbers.cell(row) == row.to_string() && notes.cell(row) == notes.cell(0)));
        assert_fails(csv([rows.as_bytes(), b"\xe9"].concat()), &["line 35001", "UTF-8"]);
    }
}

/// Rows of every kind of cell, which fill several pieces.
fn large_file() -> String {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut text = String::from("short,long,serial,word,day,note\n");
    for row in 0..30_000u64 {
        let x: f64 = rng.random_range(-500.0..500.0);
        let short = if row % 17 == 0 { "NA".into() } else { format!(" {x:.*}", row as usize % 6) };
        let short = if row % 5 == 0 { &short } else { short.trim() };
        let (serial, word) = (row * row * 977, rng.random_range(0..1 + row / 50));
        let day = format!("2024-{:02}-{:02}", 1 + row % 12, 1 + row % 28);
        let notes = ["plain", "\"a, b\"", "\"say \"\"hi\"\"\"", "\"two\r\nlines\"", "5\" nail", ""];
        let note = notes[rng.random_range(0..notes.len())];
        text += &format!("{short},{},{serial},w{word},{day},{note}\r\n", x / 7.0);
    }
    text
}

#[test]
fn a_large_file_has_the_cells_that_the_csv_crate_finds_on_any_number_of_threads() {
    let text = large_file();
    let [one, many] = [1, 4].map(|threads| {
        with_threads(Some(threads), || {
            let table = csv(&text).unwrap();
            let encoder = fit(&table, &EncodeOptions { robust: true, ..Default::default() });
            let encoder = encoder.unwrap().0;
            (encoder.encode::<f32>(&table).unwrap(), encoder, table)
        })
    });
    assert!(one.0 == many.0 && one.1 == many.1);
    let records: Vec<_> = csv::Reader::from_reader(text.as_bytes()).into_records().collect();
    assert_eq!(many.2.rows(), records.len());
    for (row, record) in records.into_iter().enumerate() {
        for (column, cell) in many.2.columns().iter().zip(&record.unwrap()) {
            assert_eq!(column.cell(row), cell.trim(), "row {row}");
        }
    }
}

#[test]
fn the_first_fault_of_a_large_file_is_the_one_reported() {
    let rows = "1.25,2.5,3.75,4\n".repeat(120_000);
    let with = |fault: &str| format!("a,b,c,d\n{rows}{fault}\n{rows}{fault}\n");
    assert_fails(csv(with("1,2")), &["line 120002", "this one has 2"]);
    assert_fails(csv(with("a,b,c,d")), &["line 120002", "repeats the header"]);
    assert_fails(encoded(with("1,2,x3,4")), &["line 120002, column \"c\"", "not a number"]);
    assert_fails(
        csv(format!("a,b,c,d\n{rows}1,2,3,\"4\n{rows}")),
        &["line 120002", "never closed"],
    );
}

#[test]
fn oversized_input_is_refused() {
    assert_fails(csv(gzip(&vec![0; 1 << 20]).repeat(4096)), &["500 times"]);
    assert_fails(csv(vec![b'0'; 17 << 20]), &["16 MiB"]);
    assert_fails(csv("1,".repeat(100_001)), &["limit of 100000"]);
}

#[test]
fn broken_binary_files_are_errors() {
    assert_fails(csv(idx(&[u32::MAX; 3], &[1])), &["IDX header", "1 bytes follow"]);
    assert_fails(csv(idx(&[1, 2, 2], &[1; 5])), &["5 bytes follow"]);
    assert_fails(csv(idx(&[3, 0, 2], &[])), &["no values"]);
    assert_fails(csv(&idx(&[1, 2, 2], &[])[..9]), &["cut short"]);
    assert_fails(csv(b"BZh91AY&SY"), &["bzip2"]);
    assert_fails(csv("{\"x\": 1, \"y\": 2}\n"), &["JSON"]);
    assert_fails(csv(&gzip(CLEAN.as_bytes())[..20]), &["gzip"]);
}

#[test]
fn an_mnist_folder_gives_images_and_classes() {
    let dir = tempfile::tempdir().unwrap();
    let write = |name, bytes: &[u8]| std::fs::write(dir.path().join(name), bytes).unwrap();
    let values: Vec<u8> = (0..30).collect();
    write("train-images-idx3-ubyte.gz", &gzip(&idx(&[5, 2, 3], &values)));
    write("train-labels.idx1-ubyte", &idx(&[30], &values));
    write("t10k-images-idx3-ubyte", &idx(&[5, 3, 2], &values));
    assert_fails(MnistFolder::find(&dir), &["t10k-labels-idx1-ubyte"]);
    write("t10k-labels-idx1-ubyte", b"digit\n4\n2\n");
    let folder = MnistFolder::find(&dir).unwrap();

    let [train, test] = [&folder.train_images, &folder.test_images]
        .map(|path| read(path, &ReadOptions::default()).unwrap());
    let (encoder, _) = Encoder::fit(&train, &[0], &EncodeOptions::default()).unwrap();
    let (Source::Images(train), Source::Images(test)) = (train, test) else { panic!() };
    assert_eq!((train.rows(), &train.pixels[..]), (5, &values[..]));
    assert_eq!((encoder.shape(), encoder.pixel_scale()), (vec![2, 3], Some(1.0 / 255.0)));
    assert_fails(encoder.check_images(&test), &["[3, 2]", "[2, 3]"]);

    let labels = read_labels(&folder.train_labels).unwrap();
    assert_eq!(Target::task_of(&labels, &names(&["label"]), None), Ok(Task::Classify));
    assert_eq!(read_labels(&folder.test_labels).unwrap().column("label").unwrap().cell(1), "2");
    assert_fails(read_labels(&folder.train_images), &["holds images"]);
}

#[test]
fn scrambled_text_gives_finite_numbers_or_an_error() {
    let pieces =
        [",", ",", "\n", "\n", ";", "\r", "\"", " ", "1", "2.5", "a", "é", "NA", "\u{feff}"];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for _ in 0..5000 {
        let length = rng.random_range(0..20);
        let text: String = (0..length).map(|_| pieces[rng.random_range(0..pieces.len())]).collect();
        match encoded(&text) {
            Ok(values) => assert!(values.iter().all(|x| x.is_finite()), "{text:?}"),
            Err(error) => assert!(error.place().starts_with("f.csv"), "{text:?}"),
        }
    }
}
