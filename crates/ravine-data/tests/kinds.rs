//! What each column is taken for, and which columns give the target away.

use std::f64::consts::TAU;

use crate::common::*;
use ravine_data::*;

fn column(name: &str, rows: u32, cell: impl Fn(u32) -> String) -> Column {
    Column::text(name, (0..rows).map(|row| Some(cell(row))))
}

fn kinds(table: &Table) -> Vec<&'static str> {
    let encoder = fit(table, &EncodeOptions::default()).unwrap().0;
    encoder.decisions().iter().map(|column| column.kind).collect()
}

fn encoded(trained_on: &Table, cells: &str) -> Result<Vec<f64>> {
    let encoder = fit(trained_on, &EncodeOptions::default())?.0;
    encoder.encode(&table([text("x", cells)]))
}

#[test]
fn every_kind_is_detected() {
    let cases = [
        (column("a", 40, |row| format!("{row}.5")), "number"),
        (column("b", 40, |row| format!("{} months", row % 2)), "number"),
        (column("c", 40, |row| ["Yes", "no", "YES"][row as usize % 3].into()), "boolean"),
        (column("d", 40, |row| ["M", "F"][row as usize % 2].into()), "category"),
        (column("e", 40, |row| ["0", "1", "2", "3+"][row as usize % 4].into()), "category"),
        (column("f", 40, |row| format!("{}/3/2024", 1 + row % 28)), "date"),
        (column("g", 40, |row| format!("1.{}.10", 1 + row % 3)), "category"),
        (column("h", 40, |row| format!("Smith, Mr. J{row}")), "identifier"),
        (column("i", 40, |row| format!("the parcel came {row} days too late")), "text"),
        (column("l", 40, |row| format!("{:05}", 2134 + 5000 * (row % 3))), "category"),
        (column("m", 40, |row| format!("{}A", row % 3)), "category"),
        (column("n", 40, |row| if row < 12 { format!("C{row}") } else { "".into() }), "presence"),
        (column("o", 40, |row| format!("{row}.5{}", if row < 10 { " kg" } else { "" })), "number"),
        (column("date", 40, |row| format!("202401{:02}", 1 + row % 28)), "date"),
        (column("j", 40, |_| "same".into()), "constant"),
        (
            column("k", 40, |row| {
                format!("{}{}", ["", "", "", "PC "][row as usize % 4], 999 * row)
            }),
            "identifier",
        ),
    ];
    let (columns, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(kinds(&table(columns)), expected);
}

#[test]
fn serial_numbers_that_lead_a_file_without_names_are_no_input() {
    let first_kind = |first: fn(u32) -> u32| {
        let file: String =
            (0..40).map(|row| format!("{},{},1,2,3\n", first(row), row % 7)).collect();
        let source = read_bytes("f", file.as_bytes(), &ReadOptions::default()).unwrap();
        let Source::Table(table) = source else { panic!() };
        kinds(&table)[0]
    };
    assert_eq!(first_kind(|row| 1_000_025 + 977 * (row - row % 9 / 8)), "identifier");
    assert_eq!(first_kind(|row| 1_000_025 + 977 * (row * 17 % 40)), "number");
}

#[test]
fn common_words_among_numbers_stop_the_run_until_they_are_declared_missing() {
    let words = ["unknown", "refused", "n.k.", "pending"];
    let scores =
        column("x", 100, |row| if row % 2 == 0 { words[0].into() } else { (row % 14).to_string() });
    let masses = column("x", 100, |row| {
        if row % 7 == 0 { words[row as usize % 4].into() } else { format!("{row}.5") }
    });
    for column in [scores, masses] {
        let table = table([column]);
        assert_fails(fit(&table, &unscaled()), &["row 1", "\"unknown\"", "--kind x=number"]);
        let kinds = vec![("x".into(), Kind::Number)];
        let (encoder, notes) = fit(&table, &EncodeOptions { kinds, ..unscaled() }).unwrap();
        assert!(notes[0].contains("counts as missing"), "{notes:?}");
        let inputs = encoder.encode::<f64>(&table).unwrap();
        assert_eq!((inputs[1], inputs[3]), (1.0, 0.0));
    }
}

#[test]
fn a_target_may_have_a_unit_but_not_be_mostly_distinct_text() {
    let (y, masses) = (names(&["y"]), table([column("y", 40, |row| format!("{row}.5 kg"))]));
    let target = Target::fit(&masses, &y, None, &all_rows(&masses), false, None).unwrap();
    assert_eq!(target.encode(&table([text("y", "2 kg|3 kg")])).map(drop), Ok(()));
    assert!(matches!(target.encode(&masses), Ok(Targets::Values(values)) if values[1] == 1.5));
    let words = table([column("y", 40, |row| format!("item {row}"))]);
    assert_fails(Target::task_of(&words, &y, None), &["40 values", "--task classify"]);
}

#[test]
fn labels_that_are_true_or_false_match_in_any_spelling() {
    let labels = table([text("y", "Y|n|y|N")]);
    let target = Target::fit(&labels, &names(&["y"]), None, &[0], false, None).unwrap();
    assert_eq!(
        target.encode(&table([text("y", "1|false|yes")])),
        Ok(Targets::Classes(vec![1, 0, 1]))
    );
}

#[test]
fn the_latest_rows_of_each_shop_validate() {
    let table = table([column("day", 60, |row| format!("2024-01-{}", 1 + row % 20))]);
    let dates = table.nearly_sorted_by_date().unwrap();
    assert_eq!(split(&all_rows(&table), 0.05, Split::Latest(dates), 0).1, [19, 39, 59]);
}

#[test]
fn constants_stay_if_there_is_nothing_else() {
    assert_eq!(kinds(&table([text("x", "7|7"), text("z", "a|a")])), ["number", "category"]);
}

#[test]
fn booleans_match_in_any_spelling() {
    let found = encoded(&table([text("x", "yes|no|no|no")]), "TRUE|n|1|0.0|maybe|");
    assert_close(&found.unwrap(), &[1.0, 0.0, 1.0, 0.0, 0.25, 0.25]);
}

#[test]
fn another_unit_is_an_error() {
    let masses = table([text("x", "1 kg|3 kg")]);
    assert_close(&encoded(&masses, "4kg|0").unwrap(), &[2.0, -2.0]);
    assert_fails(encoded(&masses, "4 lb"), &["\"4 lb\" is not a number"]);
}

#[test]
fn text_is_read_by_its_recurring_words() {
    let reviews = table([column("x", 20, |row| {
        format!("a very {} film number{row}", ["bad", "good"][row as usize % 2])
    })]);
    assert_eq!(encoded(&reviews, "GOOD, good film!").unwrap(), [0., 0., 1., 1., 0.]);
}

#[test]
fn dates_give_a_trend_and_the_cycles_that_training_saw() {
    let dates = table([text("x", "1970-01-01|1970-01-02 06:00|1970-01-21")]);
    let (week, day) = ((TAU * 5.0 / 7.0).sin_cos(), (TAU * 0.75).sin_cos());
    assert_close(
        &encoded(&dates, "1970-01-06T18:00").unwrap(),
        &[-0.425, week.0, week.1, day.0, day.1],
    );
    assert_eq!(encoded(&dates, "2024-01-01").unwrap()[0], 1.0);
}

#[test]
fn every_spelling_of_a_date_gives_the_same_inputs() {
    let dates = table([text("x", "2023-01-01|2023-01-02 06:00|2024-12-31")]);
    let days = "2024/3/14|14/03/2024|3/14/24|14.03.2024|14 Mar 2024|March 14, 2024|14-Mar-24|20240314|\
                2024-03-14T00:00:00Z|2024-03-14 05:30:00.000+05:30|2024-03-13T16:00-0800|\
                Thu, 14 Mar 2024|Thursday, March 14, 2024|14Mar2024|2024-03-14 00:00 CET|\
                3/14/2024 12:00 AM|2024-03-14 00:00:00 UTC";
    for day in days.split('|') {
        assert_close(&encoded(&dates, day).unwrap(), &encoded(&dates, "2024-03-14").unwrap());
    }
    assert_fails(encoded(&dates, "2024-02-30"), &["row 1", "not a date"]);
}

#[test]
fn the_order_of_day_and_month_is_never_guessed() {
    let doubtful = table([text("x", "01/02/2024|01/03/2024")]);
    assert_fails(encoded(&doubtful, ""), &["row 1", "--kind x=day-first"]);
    let kinds = vec![("x".into(), "month-first".parse().unwrap())];
    assert!(fit(&doubtful, &EncodeOptions { kinds, ..unscaled() }).is_ok());

    let day_first = table([text("x", "01/01/2024|31/12/2024")]);
    assert_eq!(encoded(&day_first, "01/02/2024"), encoded(&day_first, "2024-02-01"));
    assert_eq!(
        encoded(&day_first, "01/02/2024|01/13/2024"),
        encoded(&day_first, "2024-01-02|2024-01-13")
    );
}

#[test]
fn rows_in_order_of_date_are_noticed() {
    let order = |day: fn(u32) -> u32| {
        let table = table([column("x", 40, |row| format!("2024-01-{}", day(row)))]);
        table.sorted_by_date().map(|(_, falls)| falls)
    };
    assert_eq!(order(|row| 1 + row / 2), Some(false));
    assert_eq!(order(|row| 30 - row / 2), Some(true));
    assert_eq!(order(|row| 1 + row % 20), None);
}

#[test]
fn robust_scaling_is_not_moved_by_outliers_or_by_a_crowd_of_zeros() {
    let robust = |cells| {
        let table = table([text("x", cells)]);
        let options = EncodeOptions { robust: true, ..Default::default() };
        fit(&table, &options).unwrap().0.encode::<f64>(&table).unwrap()
    };
    let far = 3.0 + (0.6745e12 - 3.0f64).ln_1p();
    assert_close(&robust("-2|-1|0|1|1e12"), &[-1.349, -0.6745, 0.0, 0.6745, far]);
    assert_close(&robust("0|0|0|0|0|0|0|0|0|0|10|20|40")[9..], &[0.0, 0.5, 1.0, 2.0]);
}

#[test]
fn columns_that_reproduce_the_target_are_found() {
    let terms = |row: u32| [row * row % 31, row * 7 % 23, row * 13 % 53].map(f64::from);
    let leak = |are_classes, target: fn([f64; 3]) -> f64| {
        let numbers = |name, value: &dyn Fn([f64; 3]) -> f64| {
            Column::numbers(name, (0..300).map(terms).map(value).collect())
        };
        let [a, b, c] =
            [("a", 0), ("b", 1), ("c", 2)].map(|(name, at)| numbers(name, &|it| it[at]));
        let table = table([a, b, c]);
        find_leak(&table, &["a", "b", "c"], &numbers("y", &target), are_classes, &all_rows(&table))
    };
    let sum = leak(false, |[a, _, c]| a - c).unwrap();
    assert_eq!(sum.columns, ["a", "c"]);
    assert!(sum.evidence.contains(r#""y" follows exactly from "a" - "c""#), "{sum:?}");
    assert_eq!(leak(false, |[_, b, _]| 1.8 * b + 32.0).unwrap().columns, ["b"]);
    assert_eq!(leak(true, |[_, b, _]| f64::from(b > 6.0)).unwrap().columns, ["b"]);
    assert_eq!(leak(true, |[_, _, c]| f64::from(c > 20.0)).unwrap().columns, ["c"]);

    assert_eq!(leak(false, |[a, b, _]| 2.0 * a + b), None);
    assert_eq!(leak(false, |[a, b, c]| a + b + c), None);
    assert_eq!(leak(false, |[a, b, c]| a + 1e-3 * b * c), None);
    assert_eq!(leak(true, |[a, b, _]| f64::from(a > b)), None);
}
