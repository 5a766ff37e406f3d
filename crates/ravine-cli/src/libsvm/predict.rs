//! `svm-predict`

use ravine::svm::{Calibration, Kernel, Matrix, Model, Result};

use super::text::{self, long, short};
use super::{Arguments, failed, gather, matrix, read_rows, read_text, write};
use crate::failure::Outcome;
use crate::show;

pub const USAGE: &str = "Usage: ravine svm-predict [options] test_file model_file output_file
  -b 0|1  whether to write probabilities (0)
  -q      print nothing";

pub fn run(mut arguments: Arguments) -> Outcome {
    let (mut probable, mut quiet) = (false, false);
    while let Some(flag) = arguments.flag() {
        match flag.as_str() {
            "-b" => probable = arguments.one_of(&[false, true])?,
            "-q" => quiet = true,
            _ => return Err(arguments.unknown()),
        }
    }
    let (path, model_path, out) = (arguments.file()?, arguments.file()?, arguments.file()?);
    let model = read_text(&model_path)?;
    let (model, labels) = Model::from_libsvm(&model).map_err(|error| failed(&model_path, error))?;
    let parts = model.parts();
    let mut lines = match (&parts.calibration, probable) {
        (None, true) => {
            return Err(failed(
                &model_path,
                "Model does not support probability estimates; train with -b 1",
            ));
        }
        (Some(_), false) => {
            vec!["Model supports probability estimates, but disabled in prediction.".into()]
        }
        (Some(Calibration::Laplace(scale)), true) => vec![
            "Prob. model for test data: target value = predicted value + z,".into(),
            format!("z: Laplace distribution e^(-|z|/sigma)/(2sigma),sigma={}", short(*scale)),
        ],
        _ => Vec::new(),
    };

    let (rows, columns) = (read_rows(&path)?, parts.vectors.columns());
    let x = match parts.kernel {
        Kernel::Precomputed => {
            let indices: Vec<_> = (1..=columns.min(rows.columns)).collect();
            Matrix::dense(gather(&rows, &indices)?, columns)
        }
        _ => matrix(&rows),
    };
    let answers =
        x.and_then(|x| answer(&model, &labels, &x, probable && !parts.formulation.regresses()));
    let (predictions, output) = answers.map_err(|error| failed(&path, error))?;
    write(&out, &[&path, &model_path], &output)?;

    if parts.formulation.regresses() {
        let [error, correlation] = text::regression(&predictions, &rows.labels);
        lines.push(format!("Mean squared error = {error} (regression)"));
        lines.push(format!("Squared correlation coefficient = {correlation} (regression)"));
    } else {
        let (percent, right) = text::accuracy(&predictions, &rows.labels);
        lines.push(format!("Accuracy = {percent}% ({right}/{}) (classification)", rows.rows()));
    }
    if quiet { Ok(()) } else { show::result(lines.join("\n")) }
}

/// The predictions, and the text of the output file.
fn answer(model: &Model, labels: &[i32], x: &Matrix, probable: bool) -> Result<(Vec<f64>, String)> {
    let label = |class: f64| if labels.is_empty() { class } else { labels[class as usize].into() };
    let mut predictions: Vec<_> = model.predict(x)?.into_iter().map(label).collect();
    if !probable {
        let output = predictions.iter().map(|&value| long(value) + "\n").collect();
        return Ok((predictions, output));
    }
    let mut output: String = match labels {
        [] => "label normal outlier".into(),
        _ => labels.iter().fold("labels".into(), |line, label| format!("{line} {label}")),
    };
    let probabilities = model.probabilities(x)?;
    for (prediction, row) in
        predictions.iter_mut().zip(probabilities.chunks(probabilities.len() / x.rows()))
    {
        if let Some(best) = (0..labels.len()).rev().max_by(|&a, &b| row[a].total_cmp(&row[b])) {
            *prediction = labels[best].into();
        }
        output += &format!("\n{}", short(*prediction));
        output.extend(row.iter().map(|&probability| format!(" {}", short(probability))));
    }
    Ok((predictions, output + "\n"))
}
