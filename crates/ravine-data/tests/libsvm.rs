//! Reading LIBSVM files.

use crate::common::assert_fails;
use ravine_data::{ReadOptions, Result, Source, SparseRows, read_libsvm};
use tempfile::NamedTempFile;

fn file(text: &str) -> NamedTempFile {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    file
}

fn read(text: &str) -> Result<SparseRows> {
    read_libsvm(file(text))
}

#[test]
fn every_spelling_gives_the_same_rows() {
    for text in [
        "1 1:0.5 3:-20\n-1\n2 2:1\n",
        "\u{feff}+1 1:.5 3:-2E+01 \r\n-1.0 \r\n\r\n2\t2:1.0",
        "# made by hand\r1 qid:4 1:5e-1  3:-20 # first\r-1 qid:4\r2 2:1\r",
    ] {
        let Ok(Source::Sparse(rows)) = ravine_data::read(file(text), &ReadOptions::default())
        else {
            panic!("{text:?} is not read as sparse rows")
        };
        assert_eq!((rows.labels, rows.starts), (vec![1.0, -1.0, 2.0], vec![0, 2, 2, 3]));
        assert_eq!(
            (&*rows.indices, &*rows.values.doubles()),
            (&[1, 3, 2][..], &[0.5, -20.0, 1.0][..])
        );
        assert_eq!(rows.columns, 4);
    }
}

#[test]
fn indices_may_count_from_zero_and_labels_may_be_missing() {
    let rows = read("1 0:7 2:8\n\n0:9\n").unwrap();
    assert_eq!(rows.row(0).collect::<Vec<_>>(), [(0, 7.0), (2, 8.0)]);
    assert!(rows.labels[1].is_nan() && rows.place(1).ends_with("line 3"));
}

#[test]
fn mistakes_name_the_line_and_the_token() {
    assert_fails(read("1 1:1\n1 3:1 2:5\n"), &["line 2", "\"2:5\"", "must rise"]);
    assert_fails(read("1 2:1 2:5\n"), &["line 1", "\"2:5\"", "must rise"]);
    assert_fails(read("cat 1:1\n"), &["line 1", "label \"cat\""]);
    assert_fails(read("1 1:nan\n"), &["\"1:nan\"", "finite"]);
    assert_fails(read("1 1:0,5\n"), &["\"1:0,5\"", "finite"]);
    assert_fails(read("1 -1:1\n"), &["\"-1:1\"", "index"]);
    assert_fails(read("1 9999999999:1\n"), &["index"]);
    assert_fails(read("1 1:1 2\n"), &["\"2\"", "index:value"]);
    assert_fails(read("\n# nothing\n"), &["empty"]);
}

#[test]
fn tables_with_times_are_not_taken_for_it() {
    for text in ["10:30\n11:45\n", "day,time\n1,10:30\n", "2020-01-01 10:30,4\n", "1\n2\n3\n"] {
        assert!(matches!(
            ravine_data::read(file(text), &ReadOptions::default()),
            Ok(Source::Table(_))
        ));
    }
}
