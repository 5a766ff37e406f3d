//! Reading in parts and in blocks gives the rows that reading whole does.

use std::io::Write;
use std::path::Path;

use ravine_data::{Blocks, Parts, ReadOptions, Room, Source, Wanted, read};

const ROOM: Room = Room { bytes: 200_000, each_row: 0 };

/// Each row's place and cells.
fn rows(source: &Source) -> Vec<String> {
    let Source::Table(table) = source else { panic!("it is no table") };
    let cells = |row| {
        table
            .columns()
            .iter()
            .map(|it| format!("{}={}", it.name(), it.cell(row)))
            .collect::<Vec<_>>()
    };
    (0..table.rows()).map(|row| format!("{} {:?}", table.place(row), cells(row))).collect()
}

#[track_caller]
fn assert_reads_alike(path: &Path, room: Room) {
    let (options, wanted) = (ReadOptions::default(), Wanted::default());
    let whole = rows(&read(path, &options).unwrap());
    let parts = Parts::open(path, &options, wanted, room).unwrap();
    let parts: Vec<_> = parts.map(|part| rows(&part.unwrap().inputs)).collect();
    assert!(parts.len() > 1 && parts.concat() == whole, "{} parts", parts.len());

    let blocks = Blocks::open(path, (&options, wanted), room, false, &mut |_, _| {
        Ok::<_, ravine_data::Error>(())
    })
    .unwrap();
    let runs: Vec<_> = blocks.starts().windows(2).rev().map(|ends| ends[0]..ends[1]).collect();
    let wanted: Vec<_> = runs.iter().flat_map(|run| whole[run.clone()].to_vec()).collect();
    assert!(blocks.rows() == whole.len() && rows(&blocks.read(&runs).unwrap().inputs) == wanted);

    let count = whole.len();
    let runs = [count - 1..count, 0..1, count / 3..count / 2 + 1, 1..2];
    let wanted: Vec<_> = runs.iter().flat_map(|run| whole[run.clone()].to_vec()).collect();
    assert!(rows(&blocks.read(&runs).unwrap().inputs) == wanted);
}

fn saved(bytes: &[u8]) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

fn text(head: &str, row: impl Fn(usize) -> String) -> String {
    head.to_owned() + &(0..9000).map(row).collect::<String>()
}

#[test]
fn text_in_every_form() {
    let plain = text("x,name\n", |row| format!("{row}.5,name {}\n", row % 50));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(plain.as_bytes()).unwrap();
    for bytes in [
        gzip.finish().unwrap(),
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("\u{feff}{}", plain.trim_end()).into(),
        text("A title\r\n\r\nx;y;z\r\n", |row| {
            format!("{row},25;a;é\r\n{}", ["", "\r\n"][row % 2])
        })
        .into(),
        text("x,note\n", |row| format!("{row},\"one\n\"\"two\"\",\nthree {row}\n\"\n")).into(),
        text("", |row| format!("  {row}   0.5  {}\r", row % 3)).into(),
    ] {
        assert_reads_alike(saved(&bytes).path(), ROOM);
    }
}

#[test]
fn arrays_in_either_order() {
    for order in ["False", "True"] {
        let header = format!("{{'descr': '>i4', 'fortran_order': {order}, 'shape': (9000, 3), }}");
        let values: Vec<u8> = (0..27_000).flat_map(i32::to_be_bytes).collect();
        let header = format!("{header:117}\n");
        assert_reads_alike(
            saved(&[b"\x93NUMPY\x01\0\x76\0", header.as_bytes(), &values].concat()).path(),
            ROOM,
        );
    }
}

#[test]
fn parquet() {
    for name in ["pandas.parquet", "polars.parquet"] {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples").join(name);
        assert_reads_alike(&path, Room { bytes: 1, each_row: 0 });
    }
    let name = "../ravine-cli/tests/formats/blocks/rows.parquet";
    assert_reads_alike(&Path::new(env!("CARGO_MANIFEST_DIR")).join(name), ROOM);
}

#[test]
fn a_fault_far_into_a_file_has_its_line() {
    for (fault, cause) in [("1,2,3\n", "cells"), ("1,\"2\n", "quote")] {
        let file = saved(
            text(
                "x,y\n",
                |row| if row == 7000 { fault.into() } else { format!("{row},0.123456\n") },
            )
            .as_bytes(),
        );
        let parts = Parts::open(file.path(), &ReadOptions::default(), Wanted::default(), ROOM);
        let error = parts.unwrap().find_map(Result::err).unwrap();
        assert!(error.place().ends_with("line 7002") && error.cause().contains(cause), "{error}");
    }
}

#[test]
fn a_cell_of_very_many_lines_with_quotes_is_read_once() {
    let long = format!("1,\"{}\"\n", "a \"\"b\"\"\n".repeat(100_000));
    let text =
        text(
            "x,note\n",
            |row| if row == 500 { long.clone() } else { format!("{row},some words\n") },
        );
    assert_reads_alike(saved(text.as_bytes()).path(), ROOM);
}

#[test]
fn blank_rows_count_only_if_a_row_follows_however_many_parts_they_fill() {
    let blanks = ",\n".repeat(100_000);
    let file = saved(format!("x,y\n1,2\n{blanks}3,4\n{blanks}").as_bytes());
    let options = ReadOptions { expected: vec!["x".into()], header: Some(true) };
    let parts = Parts::open(file.path(), &options, Wanted::default(), ROOM).unwrap();
    assert_eq!(parts.map(|part| part.unwrap().inputs.rows()).sum::<usize>(), 100_002);
}

#[test]
fn an_array_that_is_replaced_is_not_read_on() {
    let array = |columns: usize| {
        let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': (9, {columns})}}");
        [b"\x93NUMPY\x01\0\x76\0", format!("{header:117}\n").as_bytes(), &vec![0; 9 * columns]]
            .concat()
    };
    let file = saved(&array(2));
    let mut parts =
        Parts::open(file.path(), &ReadOptions::default(), Wanted::default(), ROOM).unwrap();
    std::fs::write(file.path(), array(3)).unwrap();
    assert!(parts.next().unwrap().unwrap_err().cause().contains("changed"));
}
