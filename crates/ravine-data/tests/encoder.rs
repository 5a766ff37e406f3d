//! Encoders, against values worked out by hand.

use crate::common::*;
use ravine_data::*;

fn encoded(table: &Table, options: &EncodeOptions) -> Vec<f64> {
    fit(table, options).unwrap().0.encode(table).unwrap()
}

fn penguins() -> (Table, Encoder) {
    let table = table([text("y", "a|b|a"), text("mass", "2|?|6"), text("isle", "Dream|Biscoe|")]);
    let options = EncodeOptions { exclude: names(&["y"]), ..Default::default() };
    let encoder = fit(&table, &options).unwrap().0;
    (table, encoder)
}

#[test]
fn validation_rows_reach_no_statistic() {
    let table = table([text("x", "1|3|100|NA"), text("c", "b|a|new|")]);
    let source = Source::Table(table.clone());
    let (encoder, _) = Encoder::fit(&source, &[0, 1], &EncodeOptions::default()).unwrap();
    let expected = [[-1., 0., 1.], [1., 1., 0.], [98., 0., 0.], [0., 0., 0.]];
    assert_eq!(encoder.encode::<f32>(&table).unwrap(), expected.concat());
}

#[test]
fn standardising_survives_extremes() {
    let cases = [
        ([-f64::MAX, f64::MAX], [-1.0, 1.0]),
        ([1e15, 1e15 + 2.0], [-1.0, 1.0]),
        ([1e-300, 3e-300], [-1.0, 1.0]),
        ([7.0, 7.0], [0.0, 0.0]),
        ([0.3, 0.1 + 0.2], [0.0, 0.0]),
    ];
    for (values, expected) in cases {
        let table = table([Column::numbers("x", values.into())]);
        assert_close(&encoded(&table, &EncodeOptions::default()), &expected);
    }
}

#[test]
fn overflow_and_infinity_are_errors() {
    let huge = table([text("x", "1|1e300")]);
    let (encoder, _) = fit(&huge, &unscaled()).unwrap();
    assert_eq!(encoder.encode::<f64>(&huge).unwrap(), [1.0, 1e300]);
    assert_fails(encoder.encode::<f32>(&huge), &["row 2", "f32"]);
    assert_fails(fit(&table([text("x", "1|-inf")]), &unscaled()), &["row 2", "finite"]);
}

#[test]
fn weights_drop_and_repeat_rows() {
    let weighted = table([text("x", "1|50|4|NA"), text("c", "a|z|b|a")]);
    let repeated = table([text("x", "1|4|4|NA"), text("c", "a|b|b|a")]);
    let options = EncodeOptions { weights: Some(&[1.0, 0.0, 2.0, 1.0]), ..Default::default() };
    let found = fit(&weighted, &options).unwrap().0.encode(&repeated).unwrap();
    assert_close(&found, &encoded(&repeated, &EncodeOptions::default()));
}

#[test]
fn a_stray_word_among_numbers_is_an_error_with_a_fix() {
    let table = table([text("x", "1|2|3x|4")]);
    assert_fails(fit(&table, &unscaled()), &["row 3", "\"3x\"", "--kind x=category"]);
    let kinds = vec![("x".into(), "Category".parse().unwrap())];
    assert_eq!(fit(&table, &EncodeOptions { kinds, ..unscaled() }).unwrap().0.width(), 4);
    assert_fails("numbr".parse::<Kind>(), &["did you mean \"number\""]);
}

#[test]
fn categories_match_whatever_type_they_arrive_in() {
    let (encoder, notes) =
        fit(&table([text("doors", "10|2|02|5more|5more")]), &unscaled()).unwrap();
    assert!(notes[0].contains("mixes numbers and text"));
    let later = table([Column::numbers("doors", vec![2.0, 10.0])]);
    assert_eq!(encoder.encode::<f32>(&later).unwrap(), [1., 0., 0., 0., 1., 0.]);
}

#[test]
fn short_codes_and_long_numbers_stay_distinct() {
    let kinds = vec![("c".into(), Kind::Category)];
    let options = EncodeOptions { kinds, ..unscaled() };
    for cells in ["AA|Aa", "12345678901234567890|12345678901234567891"] {
        assert_eq!(encoded(&table([text("c", cells)]), &options), [1., 0., 0., 1.]);
    }
}

#[test]
fn identifiers_are_ignored_but_measurements_are_not() {
    let numbers =
        |name, step: u32| Column::numbers(name, (0..12).map(|i| (i * step).into()).collect());
    let name = Column::text("name", (0..12).map(|i| Some(format!("n{i}"))));
    let columns =
        [numbers("userId", 7), numbers("index", 1), numbers("paid", 7), numbers("t", 1), name];
    let (encoder, notes) = fit(&table(columns), &unscaled()).unwrap();
    assert_eq!(encoder.columns(), ["paid", "t"]);
    assert_eq!(notes.len(), 3);
}

#[test]
fn only_the_commonest_levels_get_an_input() {
    let cells = (0..2092).chain(44..2092).chain(44..2092).map(|i| Some(format!("v{i}")));
    let (encoder, notes) = fit(&table([Column::text("c", cells)]), &unscaled()).unwrap();
    let hot = |cell| encoder.encode::<f32>(&table([text("c", cell)])).unwrap().iter().sum::<f32>();
    assert_eq!((encoder.width(), hot("v43"), hot("v44")), (2048, 0.0, 1.0));
    assert!(notes[0].contains("2092 values"));
}

#[test]
fn columns_match_by_name_or_by_position() {
    let (_, encoder) = penguins();
    let (y, mass, isle) = (text("y", "b"), text("Mass", "8"), text("isle", "dream"));
    let mut tables = [
        table([isle.clone(), text("other", "1"), mass.clone()]),
        table([mass.clone(), isle.clone()]).without_header(),
        table([y, mass.clone(), isle.clone()]).without_header(),
    ];
    for table in &mut tables {
        assert_eq!(encoder.encode::<f32>(table).unwrap(), [2., 0., 0., 1., 0.]);
        encoder.align(table).unwrap();
        assert_eq!(encoder.encode::<f32>(table).unwrap(), [2., 0., 0., 1., 0.]);
    }
    assert_eq!(tables[2].column("y").unwrap().cell(0), "b");
    assert_fails(encoder.encode::<f32>(&table([mass]).without_header()), &["1 here", "3 in"]);
    assert_fails(encoder.encode::<f32>(&table([text("mas", "1"), isle])), &["\"mass\"", "\"mas\""]);
}

#[test]
fn a_column_never_stands_in_for_its_namesake() {
    let (encoder, _) = fit(&table([text("x", "1|2"), text("X", "3|4")]), &unscaled()).unwrap();
    assert_fails(encoder.encode::<f32>(&table([text("X", "3")])), &["needs a column \"x\""]);
    assert_fails(encoder.encode_row(&[("X", 3.into())], &mut [0f32; 2]), &["needs a column \"x\""]);
}

#[test]
fn a_row_encodes_like_a_table_without_allocating() {
    let (table, encoder) = penguins();
    let expected = encoder.encode::<f64>(&table).unwrap();
    let rows = [
        [("mass", 2.into()), ("isle", "DREAM".into())],
        [("isle", "Biscoe".into()), ("Mass", Value::Missing)],
        [("mass", "6".into()), ("isle", None::<&str>.into())],
    ];
    let mut out = [9.0; 5];
    for (cells, expected) in rows.iter().zip(expected.chunks(5)) {
        let heap = allocation_counter::measure(|| encoder.encode_row(cells, &mut out).unwrap());
        assert_eq!((&out[..], heap.count_total), (expected, 0));
    }
    assert_fails(encoder.encode_row(&[("mas", 2.into())], &mut out), &["\"mass\"", "\"mas\""]);
    assert_fails(encoder.encode_row(&rows[0], &mut out[1..]), &["5 values"]);
}

#[test]
fn the_stored_form_is_stable_and_checked() {
    const STORED: &str = r#"{"input": "table", "header": true, "excluded": [0], "columns": [
        {"name": "y", "kind": "ignore"},
        {"name": "mass", "kind": "number", "centre": 4.0, "scale": 2.0, "fill": 4.0,
         "tame": false, "unit": "", "values": 2, "indicator": true},
        {"name": "isle", "kind": "category", "levels": ["Biscoe", "Dream"], "indicator": true}]}"#;
    let load = |json: &str| serde_json::from_str::<Encoder>(json).unwrap();
    let (_, encoder) = penguins();
    assert_eq!(load(STORED), encoder);
    assert_eq!(load(&serde_json::to_string(&encoder).unwrap()), encoder);
    assert_eq!(encoder.validate(), Ok(()));
    for (good, bad) in [("2.0", "0.0"), ("[0]", "[7]"), ("Dream", "Biscoe"), ("isle", "mass")] {
        assert_fails(load(&STORED.replace(good, bad)).validate(), &["damaged"]);
    }
    let images = load(r#"{"input": "images", "shape": [0, 28], "scale": 1.0}"#);
    assert_fails(images.validate(), &["damaged"]);
}
