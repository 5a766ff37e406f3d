//! The readers of data, and whatever is then made of what they accept.

use std::fs;
use std::path::Path;

use ravine::data::{
    Column, EncodeOptions, Encoder, ImageFolder, Parts, ReadOptions, Room, Source, Table,
    Target as Targets, Wanted, read_bytes,
};
use ravine::{Data, LargeData, Model, Settings, Training};

use crate::engine::{Outcome, Target, folder, is_drawn, write};
use crate::mutate::Mutator;

pub const TABLE: &str = "y,size,colour,day,ok,note\n\
    1,1.5,red,2024-01-31,yes,a small red one of a kind\n\
    0,-2e3,Blue,2024-02-29 18:30,no,\"quite large, and \"\"blue\"\" as well\"\n\
    1,,red,2023-12-01T06:00:00+01:00,yes,\n\
    0,7,green,NA,no,one more of the green kind\n";
pub const SPARSE: &str = "+1 1:0.5 3:-2 7:1e3\n-1 2:1 # a comment\n\n2 qid:4 0:1 7:0.25\r\n-1\n";
pub const SERIES: &str = "# Two channels\n@problemName walks\n@timeStamps false\n@dimensions 2\n\
    @equalLength false\n@classLabel true up down\n@data\n1,2,3,4:4,?,6,5:up\n3,2,1:0.5,NaN,1:down\n";

/// Each is a column, of one kind or written in one way.
const COLUMNS: [&str; 12] = [
    "1.5|-2e3|+.25|7.|0001|123456789012345678901",
    "1,234.50|$5|(300)|12%|-|n.a.",
    "1.234,5|1 234|0,5|-7,25 €|1.000|#DIV/0!",
    "12 kg|7.5 kg|0 kg|<NA>|3kg|1 kg",
    "2024-01-31|2024/1/31|2024-01|1999-12-31 23:59:60|0001-01-01|NaT",
    "31/01/2024|1/2/24|28.02.2023|13/12/1999 6:30 PM|01/02/2024|?",
    "31 Jan 2024|January 31, 2024|1 sep 2020|Feb 29, 2000 12:00 am|3-Mar-99|",
    "2024-01-31T18:30:00+01:00|2024-01-31T18:30:00.123Z|2024-01-31 00:00-0930|2024-02-01||",
    "yes|no|Y|n|TRUE|false",
    "Male|male.|FEMALE|Ünï|İz|AA",
    "one two three four five|six two three four five|a b c d e two|two by two by two|x y z w two|",
    "1|2|3|4|5|6",
];
const CELLS: &str =
    "NA null e E e+ 0x 00 AM PM T Z UTC +24:00 Dec 29 31 60 9999 0000 kg $ £ ' 1,234 true";

/// Reads a file, and encodes it. One case in a few is also trained on, saved and predicted.
fn read(path: &Path, case: &[u8], model: &str) -> Outcome {
    let mut settings = Settings::default().with("model", model)?;
    let data = Data::read(path, &mut settings);
    let room = Room { bytes: 1, each_row: 0 };
    let parts = Parts::open(path, &ReadOptions::default(), Wanted::default(), room);
    let rows =
        parts.and_then(|parts| parts.map(|part| Ok(part?.inputs.rows())).sum::<Result<usize, _>>());
    if is_drawn(case, 5) {
        in_blocks(path, model).inspect_err(is_for_users).ok();
    }
    let data = data?;
    if data.table().is_some()
        && !settings.reads_sequences()
        && let Ok(rows) = rows
    {
        assert_eq!(rows, data.inputs.rows(), "reading in parts finds other rows");
    }
    if let Some(table) = data.table().filter(|_| data.labels.is_none()) {
        settings.set("target", table.columns()[0].name())?;
    }
    let found = encode(&data)?;
    if is_drawn(case, 8) {
        let settings = settings.with("epochs", 1)?.with("threads", 1)?;
        let Ok(model) = Model::fit(&data, &settings).inspect_err(is_for_users) else {
            return Ok(found);
        };
        let model = Model::from_bytes(&model.to_bytes()).expect("a saved model opens");
        let again = model.read(path, None)?;
        assert!(model.predict(&again.inputs)?.into_scores().iter().all(|x| x.is_finite()));
    }
    Ok(found)
}

/// Trains on a file in the smallest blocks that there are.
fn in_blocks(path: &Path, model: &str) -> ravine::Result<()> {
    let mut settings = Settings::default().with("model", model)?.with("target", "1")?;
    settings = settings.with("epochs", 1)?.with("threads", 1)?.with("diagnose", "none")?;
    let data = LargeData::open(path, &mut settings, 1 << 20)?;
    Training::in_blocks(&data, &settings).run(&mut ()).map(drop)
}

pub fn is_for_users(error: &ravine::Error) {
    assert!(!error.to_string().contains(".rs:"), "{error}");
}

fn encode(data: &Data) -> Outcome {
    let rows: Vec<u32> = (0..data.inputs.rows() as u32).collect();
    let options = EncodeOptions { robust: rows.len().is_multiple_of(2), ..Default::default() };
    let (encoder, notes) = Encoder::fit(&data.inputs, &rows, &options)?;
    encoder.validate().expect("a fitted encoder is sound");
    if let Some(table) = data.table() {
        assert!(encoder.encode::<f32>(table)?.iter().all(|x| x.is_finite()));
    }
    let kinds: Vec<_> = encoder.decisions().iter().map(|it| it.kind).take(8).collect();
    Ok(format!("{kinds:?} {notes:?}"))
}

/// The files that scripts in another crate's tests wrote.
fn recorded(names: &str) -> Vec<Vec<u8>> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../ravine-data/tests");
    names.split_whitespace().map(|name| fs::read(tests.join(name)).unwrap()).collect()
}

#[test]
fn csv() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let seeds = [
        TABLE.into(),
        utf16(&format!("\u{feff}{TABLE}")),
        b"Sales\n\n# by shop\ny;x;when\r\n----\r\na;1,5;31.01.2024\r\nb;1.234,5;01.02.2024\r\n"
            .to_vec(),
        b"1   0.5  2\n0  1.5   3\n1  2.5   4\n".to_vec(),
        b"y\tx\t\tz\nup\t\"two\nlines\"\t1\t$5\ndown\tone\t2\t(3)\rup\tone\t3\t12%".to_vec(),
        b"y|mass|id\nm|kg|\n1.5|3|a1\n2.5|4|a2\n0.5|9|a3\n".to_vec(),
    ];
    Target::new("csv", &seeds, &format!("{CELLS} Total sum \"\" ---- sep=;"))
        .run(|path, case| read(path, case, "linear"));
}

#[test]
fn numbers_and_dates() {
    Target::new("cells", &COLUMNS, CELLS).run(|_, case| {
        let text = String::from_utf8_lossy(case);
        let table = Table::new("cells", vec![Column::text("x", text.split('|').map(Some))])?;
        let (rows, names): (Vec<_>, _) = ((0..table.rows() as u32).collect(), ["x".to_owned()]);
        if let Ok(target) = Targets::fit(&table, &names, None, &rows, true, None) {
            target.validate().expect("a fitted target is sound");
            target.encode(&table).ok();
        }
        let source = Source::Table(table.clone());
        for kind in ["number", "date", "day-first", "boolean", "text"] {
            let options =
                EncodeOptions { kinds: vec![("x".into(), kind.parse()?)], ..Default::default() };
            if let Ok((encoder, _)) = Encoder::fit(&source, &rows, &options) {
                encoder.validate().expect("a fitted encoder is sound");
                assert!(encoder.encode::<f64>(&table).iter().flatten().all(|x| x.is_finite()));
            }
        }
        encode(&source.into())
    });
}

#[test]
fn libsvm() {
    let models = ["linear", "svm(c=1, gamma=1)", "linear-svm(c=1)"];
    Target::new("libsvm", &[SPARSE, "0.5 1:1\n1.5 2:1 9:3\n-2.5 1:2 2:2\n"], "qid: 9:1 1:")
        .run(|path, case| read(path, case, models[case.len() % models.len()]));
}

#[test]
fn time_series() {
    let seeds = [
        SERIES,
        "@univariate true\n@seriesLength 3\n@equalLength true\n@targetLabel true\n@data\n1,2,3:0.5\n2,2,1:7\n",
        "@timeStamps true\n@classLabel true\n@data\n(0,1),(1,2):(0,7),(1,8):a\n(5,1),(6,?):(5,2),(6,0):b\n",
        "@timeStamps true\n@classLabel false\n@data\n(2024-01-01 10:00:00,1),(2024-01-01 11:00:00,2)\n",
        "1\t0.5\t0.25\t1\n2\t3\t1\tNaN\n",
    ];
    Target::new("series", &seeds, "? NaN true false @data @missing (2,3)")
        .run(|path, case| read(path, case, "rnn(2)"));
}

/// An `.npy` file, from the bytes of each element.
pub fn npy(kind: &str, shape: &[usize], element: impl Fn(usize) -> Vec<u8>) -> Vec<u8> {
    let axes: String = shape.iter().map(|length| format!("{length}, ")).collect();
    let header = format!("{{'descr': '{kind}', 'fortran_order': False, 'shape': ({axes}), }}");
    let values = (0..shape.iter().product()).flat_map(element);
    b"\x93NUMPY\x01\x00\x76\x00"
        .iter()
        .copied()
        .chain(format!("{header:117}\n").bytes())
        .chain(values)
        .collect()
}

#[test]
fn numpy_and_idx() {
    let mut seeds = recorded("numpy/fortran.npy numpy/half.npy numpy/images.npz numpy/steps.npz");
    seeds.extend([
        npy("<f4", &[4, 3], |at| (at as f32).sin().to_le_bytes().into()),
        npy(">i8", &[2, 3, 2], |at| (at as i64).to_be_bytes().into()),
        npy("<U2", &[4, 2], |at| vec![b'a' + at as u8 % 3, 0, 0, 0, 0, 0, 0, 0]),
        npy("|b1", &[5], |at| vec![at as u8 % 2]),
        [&[0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 2, 0, 0, 0, 3], &[7; 12][..]].concat(),
        vec![0, 0, 8, 1, 0, 0, 0, 3, 1, 0, 1],
    ]);
    // A header's length is given, so a change inside it takes its room from the padding.
    let vary = |mutator: &mut Mutator, case: &[u8]| match case.get(..128) {
        Some([0x93, header @ .., b'\n']) if mutator.one_in(2) => {
            let mut text = mutator.bytes(header[9..].trim_ascii_end());
            text.resize(117, b' ');
            [&case[..10], &text, &case[127..]].concat()
        }
        _ => mutator.packed(case),
    };
    let mut target =
        Target::new("arrays", &seeds, "True <f8 |u1 <S3 <U0 <c8 |O <M8[s] |V4 [ ] { }");
    target.vary = vary;
    target.run(|path, case| read(path, case, "linear"));
}

#[test]
fn parquet_and_xlsx() {
    let seeds = recorded(
        "samples/pandas.parquet samples/polars.parquet samples/types.parquet samples/table.xlsx",
    );
    let mut target = Target::new(
        "containers",
        &seeds,
        "XFD1048576 A0 ZZZZZZZZ9 t=\"s\" t=\"d\" <row> </c> &#0;",
    );
    target.vary = Mutator::packed;
    // One seed has a column of lists, which is passed over only by a model that does not need it.
    let for_model = ReadOptions { expected: vec!["f32".into()], header: Some(true) };
    target.run(|path, case| {
        read(path, case, "linear")
            .or_else(|_| encode(&read_bytes("case", case, &for_model)?.into()))
    });
}

#[test]
fn pictures() {
    let seeds = recorded(
        "pictures/colour/clear.png pictures/colour/cmyk.jpg pictures/colour/palette.png \
         pictures/colour/progressive.JPG pictures/colour/turned/6.jpg pictures/colour/turned/7.png \
         pictures/grey/deep.png pictures/grey/plain.jpeg",
    );
    let (mut target, path) =
        (Target::new("pictures", &seeds, "acTL tRNS eXIf"), folder("pictures").join("a.png"));
    target.vary = Mutator::packed;
    target.run(|_, case| {
        write(&path, case);
        let pictures = ImageFolder::find(&path)?.ok_or("it is no picture")?;
        let shape = pictures.shape(None)?;
        Ok(format!("{} of {shape:?}", pictures.read(&shape)?.inputs.rows()))
    });
}
