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

    let blocks =
        Blocks::open(path, &options, wanted, room, &mut |_, _| Ok::<_, ravine_data::Error>(()))
            .unwrap();
    let runs: Vec<_> = blocks.starts().windows(2).rev().map(|ends| ends[0]..ends[1]).collect();
    let wanted: Vec<_> = runs.iter().flat_map(|run| whole[run.clone()].to_vec()).collect();
    assert!(blocks.rows() == whole.len() && rows(&blocks.read(&runs).unwrap().inputs) == wanted);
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
