//! Parquet and xlsx files, as `samples/write.py` has pandas, Polars and openpyxl save them.

use crate::common::*;
use ravine_data::*;

const CSV: &[u8] = include_bytes!("samples/table.csv");
const FILES: [&[u8]; 3] = [
    include_bytes!("samples/pandas.parquet"),
    include_bytes!("samples/polars.parquet"),
    include_bytes!("samples/table.xlsx"),
];

fn parse(bytes: &[u8]) -> Result<Table> {
    match read_bytes("f", bytes, &ReadOptions { expected: names(&["mass"]), header: None })? {
        Source::Table(table) => Ok(table),
        _ => panic!("it is no table"),
    }
}

#[test]
fn they_give_the_same_inputs_as_csv() {
    let csv = parse(CSV).unwrap();
    let encoder = fit(&csv, &EncodeOptions::default()).unwrap().0;
    for file in FILES {
        let table = parse(file).unwrap();
        assert_eq!(fit(&table, &EncodeOptions::default()).unwrap().0, encoder);
        assert_eq!(encoder.encode::<f64>(&table), encoder.encode::<f64>(&csv));
    }
}

#[test]
fn a_place_in_a_workbook_is_its_sheet_and_row() {
    assert_eq!(parse(FILES[2]).unwrap().place(0), "f, sheet \"Data\", line 4");
}

#[test]
fn files_that_are_cut_short_are_errors() {
    for (file, format) in FILES.into_iter().zip(["Parquet", "Parquet", "xlsx"]) {
        assert_fails(parse(&file[..file.len() / 2]), &["f: ", format]);
    }
}

#[test]
fn merged_cells_fill_their_rows_and_a_path_can_name_a_sheet() {
    let book = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples/merged.xlsx");
    let open = |sheet: &str| read(format!("{book}{sheet}"), &ReadOptions::default());
    let Ok(Source::Table(table)) = open("") else { panic!("it is no table") };
    assert_eq!(table.rows(), parse(CSV).unwrap().rows());
    assert!((0..table.rows()).all(|row| table.column("site").unwrap().cell(row) == "north"));
    assert!(fit(&table, &unscaled()).unwrap().1[0].contains("several sheets fit"));
    assert_eq!(open("#some").unwrap().rows(), 2);
    assert_fails(open("#other"), &["no sheet \"other\""]);
}
