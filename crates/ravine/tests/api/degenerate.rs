//! Data with nothing to learn, or nothing at all, on every kind of model.

use ravine::data::{Arrays, Column, Images, Source, SparseRows, Table};
use ravine::{Data, Model, Settings, Training};

use crate::common::*;

const WIDTH: usize = 4;
const SVMS: &str = "svm | svm(c=1, gamma=scale, probability=true) | svm(nu=0.5, gamma=1) | \
                    svm(kernel=poly, c=1, gamma=1) | linear-svm | linear-svm(c=1, penalty=l1)";

/// What a case must end in.
#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Model,
    /// An error with these words, unless a constant number is the right prediction.
    NoClasses(&'static str),
    Error(&'static str),
    /// A model, or an error that says one of these.
    Either(&'static [&'static str]),
}

/// Each case's name, its inputs row by row, its targets and its end.
fn cases() -> Vec<(&'static str, Vec<f64>, Vec<f64>, End)> {
    let rows = 12;
    let (x, y) =
        (noise(0, rows * WIDTH), (0..rows).map(|row| (row % 2) as f64).collect::<Vec<_>>());
    let every = |step: usize, value: f64| {
        (0..).zip(&x).map(|(at, &x)| if at % step == 0 { value } else { x }).collect::<Vec<_>>()
    };
    let twice = x.chunks(2 * WIDTH).flat_map(|pair| pair[..WIDTH].repeat(2)).collect();
    let lone = (0..rows).map(|row| f64::from(row == 0)).collect();
    let huge = x.iter().map(|x| x * 1e300).collect();
    let too_large = End::Either(&["large", "diverged", "overflow"]);
    vec![
        ("one row", x[..WIDTH].into(), vec![1.0], End::NoClasses("class")),
        ("two rows", x[..2 * WIDTH].into(), y[..2].into(), End::Model),
        ("one class", x.clone(), vec![1.0; rows], End::NoClasses("class")),
        ("a class of one row", x.clone(), lone, End::Either(&["nu"])),
        ("no targets", x.clone(), vec![f64::NAN; rows], End::Error("no row has a value")),
        ("a constant column", every(WIDTH, 7.0), y.clone(), End::Model),
        ("only constants", every(1, 7.0), y.clone(), End::Either(&["nu"])),
        ("only zeros", every(1, 0.0), y.clone(), End::Either(&["nu"])),
        ("a missing column", every(WIDTH, f64::NAN), y.clone(), End::Model),
        ("only missing values", every(1, f64::NAN), y.clone(), End::Either(&["nu", "value"])),
        ("an infinity", every(999, f64::INFINITY), y.clone(), End::Error("finite")),
        ("huge values", huge, y.clone(), too_large),
        ("tiny values", x.iter().map(|x| x * 1e-310).collect(), y.clone(), End::Either(&["nu"])),
        ("duplicates with opposite labels", twice, y.clone(), End::Either(&["nu"])),
    ]
}

/// Tries every case on each of the `models`, as both tasks. `inputs` may pass a case over.
fn check(models: &str, inputs: impl Fn(Vec<f64>) -> Option<ravine::data::Result<Source>>) {
    let mut faults = Vec::new();
    for (name, x, y, end) in cases() {
        let Some(inputs) = inputs(x) else { continue };
        let labels = Table::new("labels", vec![Column::numbers("y", y)]).ok();
        let data =
            inputs.map(|inputs| Data { labels, ..inputs.into() }).map_err(ravine::Error::from);
        for (model, task) in models.split(" | ").flat_map(|it| [(it, "classify"), (it, "regress")])
        {
            let epochs = if model.contains("svm") { "" } else { "epochs 3" };
            let settings = settings(&format!("task {task}; model {model}; {epochs}"));
            let found =
                data.clone().and_then(|data| fit(&data, &settings)).map_err(|it| it.to_string());
            let is_right = match (end, &found) {
                (_, Err(error)) if error.starts_with("optimizer") => task == "classify",
                (End::Model | End::Either(_), Ok(())) => true,
                (End::NoClasses(_), Ok(())) => task == "regress",
                (End::NoClasses(words) | End::Error(words), Err(error)) => error.contains(words),
                (End::Either(words), Err(error)) => words.iter().any(|word| error.contains(word)),
                _ => false,
            };
            faults.extend((!is_right).then(|| format!("{name}, {model}, {task}: {found:?}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Trains and diagnoses a model, which must then save, load and predict finite numbers.
fn fit(data: &Data, settings: &Settings) -> ravine::Result<()> {
    let run = Training::new(data, settings).run(&mut ())?;
    assert!(run.train.iter().all(|(_, score)| !score.is_nan()), "{:?}", run.train);
    let model = Model::from_bytes(&run.model.to_bytes()).unwrap();
    assert!(model.predict(&data.inputs).unwrap().into_scores().iter().all(|x| x.is_finite()));
    model.assess(data).map(drop)
}

fn as_table(x: Vec<f64>) -> Option<ravine::data::Result<Source>> {
    let column = |at: usize| {
        Column::numbers(format!("x{at}"), x[at..].iter().copied().step_by(WIDTH).collect())
    };
    Some(Table::new("data", (0..WIDTH).map(column).collect()).map(Source::Table))
}

#[test]
fn networks_on_tables() {
    check(
        "mlp | linear | dense(4) batchnorm relu layernorm | dense(4) tanh; init pretrain(epochs=2)",
        as_table,
    );
}

#[cfg(feature = "curvature")]
#[test]
fn solvers_on_tables() {
    let solvers = ["lbfgs", "newton", "saddle-free", "hessian-free", "levenberg-marquardt"];
    check(
        &solvers.map(|it| format!("dense(2) tanh; optimizer {it}; diagnose none")).join(" | "),
        as_table,
    );
}

#[test]
fn svms_on_tables() {
    check(SVMS, as_table);
}

#[test]
fn networks_and_svms_on_sparse_rows() {
    check(&format!("dense(4) relu | {SVMS}"), |x| {
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in x.chunks(WIDTH) {
            let cells = (0u32..).zip(row.iter().copied()).filter(|&(_, x)| x != 0.0);
            cells.for_each(|(index, x)| _ = (indices.push(index), values.push(x)));
            starts.push(values.len());
        }
        // No cell of a sparse row is missing.
        let rows = SparseRows::new("data", (starts, indices, values), WIDTH);
        (!x.iter().any(|x| x.is_nan())).then_some(Ok(Source::Sparse(rows)))
    });
}

#[test]
fn networks_on_sequences() {
    let models = "rnn(2) gru(2) lstm(2) | orthogonal(2) ssm(2) hippo(2, order=2) | shares(8) | cnn";
    check(&models.replace(" |", "; diagnose none |"), |x| {
        Some(Arrays::new("data", &[x.len() / WIDTH, WIDTH / 2, 2], x).map(Source::Arrays))
    });
}

#[test]
fn networks_on_images() {
    check("cnn | pixels gru(2) | svm(c=1, gamma=scale)", |x| {
        let pixels = x.iter().map(|x| (x.abs() * 30.0) as u8).collect();
        let images = Images { source: "data".into(), shape: vec![2, WIDTH / 2], pixels };
        x.iter().all(|x| x.abs() < 8.0).then_some(Ok(Source::Images(images)))
    });
}
