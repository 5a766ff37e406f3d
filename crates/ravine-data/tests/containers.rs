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

#[test]
fn parquet_cells_of_every_type_are_spelt_as_in_csv() {
    let bytes = include_bytes!("samples/types.parquet");
    assert_fails(parse(bytes), &["\"list\" holds lists"]);
    let options = ReadOptions { expected: names(&["f32"]), header: Some(true) };
    let Ok(Source::Table(table)) = read_bytes("f", bytes, &options) else { panic!("no table") };
    let row = |row| Vec::from_iter(table.columns().iter().map(|it| it.cell(row))).join("|");
    assert_eq!(
        row(0),
        "0.5|0.1|1.0|-128|4294967295|9007199254740993|18446744073709551615|-0.05|true|é, \"1\"\n|\
         a\u{fffd}|2024-02-29|2024-01-31 18:30:00|2024-01-31 18:30:00|06:05:00"
    );
    assert_eq!(row(1), "|".repeat(14));
    assert_eq!(
        row(2),
        "2.0|-3e20|0.30000000000000004|7|0|-5|1|12.50|false|007|\
         b|2024-02-29|1969-12-31 23:59:59|1969-12-31 23:59:59|00:00:00"
    );
}

#[test]
fn dates_in_a_conditional_format_are_dates_but_to_a_model_that_learnt_their_numbers() {
    let book = parse(include_bytes!("samples/formats.xlsx")).unwrap();
    assert_eq!(Vec::from_iter(book.columns().iter().map(|it| it.cell(0))), ["2024-01-31", "1"]);
    assert_eq!(fit(&book, &unscaled()).unwrap().0.decisions()[0].kind, "date");
    let earlier = fit(&table([text("day", "1|2")]), &unscaled()).unwrap().0;
    assert_eq!(earlier.encode::<f64>(&book).unwrap(), [45322.0, 45323.0, 45330.0]);
}

#[test]
fn a_dictionary_is_refused_before_its_claimed_size_is_allocated() {
    let options = ReadOptions { expected: names(&["f32"]), header: Some(true) };
    let read = read_bytes("f", include_bytes!("samples/false-dictionary.parquet"), &options);
    assert_fails(read, &["claims more values"]);
}
