//! Times the cases that `bench/svm.py` saves: one JSON line for each folder named.
//!
//! Each fitted model's arrays go to `model.json` in its folder, under scikit-learn's names.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::time::Instant;

use ravine_svm::{Certificate, Data, Formulation, Kernel, LinearSvm, Loss, Matrix, Model, Svm};
use serde_json::{Value, json};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The arrays of a file of rows, which are checked into a [`Matrix`] inside the timings.
struct Rows {
    values: Vec<f32>,
    pattern: Option<(Vec<usize>, Vec<u32>)>,
    columns: usize,
    y: Vec<f64>,
}

fn numbers<T, const N: usize>(path: &Path, decode: impl Fn([u8; N]) -> T) -> Result<Vec<T>> {
    Ok(fs::read(path)?.as_chunks().0.iter().copied().map(decode).collect())
}

impl Rows {
    fn read(stem: &Path, columns: usize) -> Result<Self> {
        let file = |extension| stem.with_extension(extension);
        let starts = numbers(&file("starts"), |bytes| u64::from_le_bytes(bytes) as usize);
        let pattern = starts.ok().zip(numbers(&file("indices"), u32::from_le_bytes).ok());
        let y = numbers(&file("targets"), f64::from_le_bytes)?;
        Ok(Self { values: numbers(&file("values"), f32::from_le_bytes)?, pattern, columns, y })
    }

    fn matrix(&self) -> ravine_svm::Result<Matrix<'_>> {
        match &self.pattern {
            Some((starts, indices)) => {
                Matrix::sparse(starts, indices, &self.values[..], self.columns)
            }
            None => Matrix::dense(&self.values[..], self.columns),
        }
    }

    fn score(&self, predictions: &[f64], regression: bool) -> f64 {
        let (pairs, rows) = (predictions.iter().zip(&self.y), self.y.len() as f64);
        if !regression {
            return pairs.filter(|(p, y)| p == y).count() as f64 / rows;
        }
        let mean = self.y.iter().sum::<f64>() / rows;
        let spread: f64 = self.y.iter().map(|y| (y - mean).powi(2)).sum();
        1.0 - pairs.map(|(p, y)| (p - y).powi(2)).sum::<f64>() / spread
    }
}

/// The best time of up to 20 runs that start within 1 second, and the result.
fn timed<R>(work: impl Fn() -> ravine_svm::Result<R>) -> Result<(f64, R)> {
    let (first, mut best, mut runs) = (Instant::now(), f64::INFINITY, 0);
    loop {
        let start = Instant::now();
        let result = work()?;
        (best, runs) = (best.min(start.elapsed().as_secs_f64()), runs + 1);
        if runs == 20 || first.elapsed().as_secs() >= 1 {
            return Ok((best, result));
        }
    }
}

fn measure(folder: &Path) -> Result<Value> {
    let case: Value = serde_json::from_slice(&fs::read(folder.join("case.json"))?)?;
    let number = |key: &str| case[key].as_f64().unwrap_or_default();
    let read = |stem| Rows::read(&folder.join(stem), number("columns") as usize);
    let (train, test, regression) = (read("train")?, read("test")?, case["kind"] == "SVR");
    let figures = |fit_s, (predict_s, predictions): (f64, Vec<f64>), certificate: Certificate| {
        let Certificate { iterations, gap, stop, .. } = certificate;
        let score = test.score(&predictions, regression);
        json!({"fit_s": fit_s, "predict_s": predict_s, "score": score, "iterations": iterations, "gap": gap, "stop": stop})
    };
    let (figures, arrays) = if case["kind"] == "LinearSVC" {
        let svm = LinearSvm { c: number("C"), ..LinearSvm::new(Loss::SquaredHinge) };
        let (fit_s, fit) = timed(|| svm.fit(Data::new(&train.matrix()?, &train.y)))?;
        let weights: Vec<_> = fit.model.weights().chunks(train.columns).collect();
        let predicted = timed(|| fit.model.predict(&test.matrix()?))?;
        (
            figures(fit_s, predicted, fit.certificate()),
            json!({"coef_": weights, "intercept_": fit.model.intercepts()}),
        )
    } else {
        let formulation = if regression { Formulation::EpsilonSvr } else { Formulation::CSvc };
        let svm = Svm {
            c: number("C"),
            epsilon: number("epsilon"),
            cache_bytes: (number("cache_size") as usize) << 20,
            ..Svm::new(formulation, Kernel::Rbf { gamma: number("gamma") })
        };
        let (fit_s, fit) = timed(|| svm.fit(Data::new(&train.matrix()?, &train.y)))?;
        let parts = fit.model.parts();
        let coefficients: Vec<_> = parts.coefficients.chunks(parts.support.len()).collect();
        // A new model each time, so that preparing its vectors is timed too.
        let predicted = timed(|| Model::new(parts.clone())?.predict(&test.matrix()?))?;
        (
            figures(fit_s, predicted, fit.certificate()),
            json!({"dual_coef_": coefficients, "support_": parts.support}),
        )
    };
    fs::write(folder.join("model.json"), arrays.to_string())?;
    Ok(figures)
}

fn main() -> Result<()> {
    for folder in std::env::args_os().skip(1).filter(|it| it != "--bench") {
        println!("{}", measure(Path::new(&folder))?);
    }
    Ok(())
}
