//! NIST's 27 reference problems of nonlinear regression, read from `../shared/data/nist-strd`.

use std::f64::consts::{PI, TAU};
use std::path::Path;

use ravine_graph::Tensor;
use ravine_optim::Stop;
use ravine_optim::solvers::least_squares;

/// The residuals, from the parameters and the file's columns.
fn residuals(name: &str, b: &[Tensor], columns: &[Tensor]) -> Tensor {
    let (y, x) = (columns[0], columns[1]);
    let decay = |i: usize| b[i] * (-b[i + 1] * x).exp();
    let peak = |i: usize| b[i] * (-(x - b[i + 1]).square() / b[i + 2].square()).exp();
    let wave = |period: Tensor, i: usize| {
        b[i] * (TAU * x / period).cos() + b[i + 1] * (TAU * x / period).sin()
    };
    let polynomial = |b: &[Tensor]| b.iter().rfold(0.0.into(), |sum: Tensor, &b| sum * x + b);
    let (upper, lower) = b.split_at(b.len().div_ceil(2));
    let model = match name {
        "Bennett5" => b[0] * (b[1] + x).pow(-1.0 / b[2]),
        "BoxBOD" | "Misra1a" => b[0] * (1.0 - (-b[1] * x).exp()),
        "Chwirut1" | "Chwirut2" => (-b[0] * x).exp() / (b[1] + b[2] * x),
        "DanWood" => b[0] * x.pow(b[1]),
        "ENSO" => b[0] + wave(12.0.into(), 1) + wave(b[3], 4) + wave(b[6], 7),
        "Eckerle4" => b[0] / b[1] * (-0.5 * ((x - b[2]) / b[1]).square()).exp(),
        "Gauss1" | "Gauss2" | "Gauss3" => decay(0) + peak(2) + peak(5),
        "Hahn1" | "Kirby2" | "Thurber" => polynomial(upper) / (1.0 + x * polynomial(lower)),
        "Lanczos1" | "Lanczos2" | "Lanczos3" => decay(0) + decay(2) + decay(4),
        "MGH09" => b[0] * (x * x + x * b[1]) / (x * x + x * b[2] + b[3]),
        "MGH10" => b[0] * (b[1] / (x + b[2])).exp(),
        "MGH17" => b[0] + b[1] * (-x * b[3]).exp() + b[2] * (-x * b[4]).exp(),
        "Misra1b" => b[0] * (1.0 - (1.0 + b[1] * x / 2.0).pow(-2.0)),
        "Misra1c" => b[0] * (1.0 - (1.0 + 2.0 * b[1] * x).pow(-0.5)),
        "Misra1d" => b[0] * b[1] * x / (1.0 + b[1] * x),
        "Nelson" => return b[0] - b[1] * x * (-b[2] * columns[2]).exp() - y.log(),
        "Rat42" => b[0] / (1.0 + (b[1] - b[2] * x).exp()),
        "Rat43" => b[0] / (1.0 + (b[1] - b[2] * x).exp()).pow(1.0 / b[3]),
        "Roszman1" => b[0] - b[1] * x - (b[2] / (x - b[3])).atan() / PI,
        _ => panic!("{name} is not one of the problems"),
    };
    model - y
}

/// The columns of numbers in some lines.
fn columns<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Vec<f64>> {
    let numbers =
        |line: &str| line.split_whitespace().filter_map(|word| word.parse().ok()).collect();
    let rows: Vec<Vec<f64>> =
        lines.take_while(|line| !line.trim().is_empty()).map(numbers).collect();
    (0..rows[0].len()).map(|column| rows.iter().map(|row| row[column]).collect()).collect()
}

fn relative_error(actual: &[f64], certified: &[f64]) -> f64 {
    let errors = actual.iter().zip(certified).map(|(actual, exact)| (actual / exact - 1.0).abs());
    errors.max_by(f64::total_cmp).unwrap()
}

#[test]
fn default_settings_reach_every_certified_value_from_both_starts() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/nist-strd");
    let Ok(files) = folder.read_dir() else {
        return println!("skipped: there is no ../shared/data/nist-strd");
    };
    let (mut solved, mut missed) = (0, Vec::new());
    for path in files.map(|file| file.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let text = std::fs::read_to_string(&path).unwrap();
        let [table, data] = [40, 60].map(|header| columns(text.lines().skip(header)));
        for start in &table[..2] {
            let function = |b: Tensor| {
                let b: Vec<Tensor> = (0..start.len()).map(|index| b.at(0, index)).collect();
                let constant = |column: &Vec<f64>| Tensor::constant([column.len()], column);
                residuals(name, &b, &data.iter().map(constant).collect::<Vec<_>>())
            };
            let fit = least_squares(function, start).unwrap();
            let error = relative_error(&fit.solution.point.x, &table[2]);
            let std_error = relative_error(&fit.std_errors, &table[3]);
            // Lanczos1's residuals are as small as the rounding of its data.
            let allowed = if name == "Lanczos1" { 1e-3 } else { 1e-6 };
            let (stop, iterations) = (fit.solution.stop, fit.solution.iterations);
            println!("{name}: {stop} after {iterations}, errors {error:.0e} and {std_error:.1e}");
            match stop == Stop::Converged && error < 1e-6 && std_error < allowed {
                true => solved += 1,
                false => missed.push(name.to_owned()),
            }
        }
    }
    assert_eq!(solved, 54, "missed {missed:?}");
}
