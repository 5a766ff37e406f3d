//! `svm-train`

use std::collections::HashMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use ravine::data::SparseRows;
use ravine::svm::{
    Data, Fit, Flow, Formulation, Kernel, Matrix, Model, Parts, Progress, Result, Stop, Svm,
};

use super::{Arguments, failed, gather, matrix, read_rows, text, write};
use crate::failure::{Failure, Outcome};
use crate::show;

pub const USAGE: &str = "Usage: ravine svm-train [options] training_set_file [model_file]
  -s type       0 C-SVC (default), 1 nu-SVC, 2 one-class, 3 epsilon-SVR, 4 nu-SVR
  -t kernel     0 linear, 1 polynomial, 2 RBF (default), 3 sigmoid, 4 precomputed
  -d degree     of a polynomial kernel (3)
  -g gamma      of the kernel (1 / the largest feature index)
  -r coef0      of a polynomial or sigmoid kernel (0)
  -c cost       C (1)
  -n nu         of a nu-SVC, one-class SVM or nu-SVR (0.5)
  -p epsilon    the half-width of an epsilon-SVR's tube (0.1)
  -m megabytes  of cache (100)
  -e tolerance  at which to stop (0.001)
  -h 0|1        whether to shrink (1)
  -b 0|1        whether to fit probabilities (0)
  -wLABEL x     multiply C by x for that class of a C-SVC
  -v n          cross-validate with n folds, and write no model
  -q            print only what cross-validation finds";

struct Options {
    svm: Svm,
    /// Its number, and its degree, gamma and coef0.
    kernel: (u8, u32, f64, f64),
    weights: Vec<(i32, f64)>,
    folds: Option<usize>,
    quiet: bool,
}

impl Options {
    fn read(arguments: &mut Arguments) -> Outcome<Self> {
        use Formulation::*;
        let svm = Svm { cache_bytes: 100 << 20, ..Svm::new(CSvc, Kernel::Linear) };
        let mut options =
            Self { svm, kernel: (2, 3, 0.0, 0.0), weights: Vec::new(), folds: None, quiet: false };
        let Self { svm, kernel: (shape, degree, gamma, coef0), weights, folds, quiet } =
            &mut options;
        while let Some(flag) = arguments.flag() {
            match flag.as_str() {
                "-s" => {
                    svm.formulation =
                        arguments.one_of(&[CSvc, NuSvc, OneClass, EpsilonSvr, NuSvr])?
                }
                "-t" => *shape = arguments.one_of(&[0, 1, 2, 3, 4])?,
                "-d" => *degree = arguments.value()?,
                "-g" => *gamma = arguments.value()?,
                "-r" => *coef0 = arguments.value()?,
                "-c" => svm.c = arguments.value()?,
                "-n" => svm.nu = arguments.value()?,
                "-p" => svm.epsilon = arguments.value()?,
                "-m" => svm.cache_bytes = (arguments.value::<f64>()? * f64::from(1 << 20)) as usize,
                "-e" => svm.tolerance = arguments.value()?,
                "-h" => svm.shrinking = arguments.one_of(&[false, true])?,
                "-b" => svm.probabilities = arguments.one_of(&[false, true])?,
                "-v" => *folds = Some(arguments.value()?),
                "-q" => *quiet = true,
                other => match other.strip_prefix("-w").and_then(|label| label.parse().ok()) {
                    Some(label) => weights.push((label, arguments.value()?)),
                    None => return Err(arguments.unknown()),
                },
            }
        }
        Ok(options)
    }

    fn svm(&self, rows: &SparseRows, labels: &[i32]) -> Svm {
        let (shape, degree, gamma, coef0) = self.kernel;
        let gamma =
            if gamma == 0.0 && rows.columns > 1 { 1.0 / (rows.columns - 1) as f64 } else { gamma };
        let kernel = match shape {
            0 => Kernel::Linear,
            1 => Kernel::Polynomial { degree, gamma, coef0 },
            2 => Kernel::Rbf { gamma },
            3 => Kernel::Sigmoid { gamma, coef0 },
            _ => Kernel::Precomputed,
        };
        let mut class_weights = vec![1.0; labels.len()];
        for (label, weight) in
            self.weights.iter().filter(|_| self.svm.formulation == Formulation::CSvc)
        {
            match labels.iter().position(|known| known == label) {
                Some(class) => class_weights[class] *= weight,
                None => show::note(format!(
                    "WARNING: class label {label} specified in weight is not found"
                )),
            }
        }
        Svm { kernel, class_weights, ..self.svm.clone() }
    }
}

/// The labels in order of appearance, except that +1 comes before -1, and each row's place there.
fn classes(rows: &SparseRows) -> (Vec<i32>, Vec<f64>) {
    let (mut labels, mut places) = (Vec::new(), HashMap::new());
    for &label in &rows.labels {
        places.entry(label as i32).or_insert_with(|| {
            labels.push(label as i32);
            labels.len() - 1
        });
    }
    if labels == [-1, 1] {
        (labels, places) = (vec![1, -1], HashMap::from([(1, 0), (-1, 1)]));
    }
    (labels, rows.labels.iter().map(|&label| places[&(label as i32)] as f64).collect())
}

/// Each row's number in a precomputed kernel, from 1.
fn serials(rows: &SparseRows) -> Outcome<Vec<usize>> {
    let serial = |row| match rows.row(row).next() {
        Some((0, serial)) if (1.0..rows.columns as f64).contains(&serial) => Ok(serial as usize),
        _ => Err(Failure::Run(format!(
            "{}: it must start with 0:serial, from 1 to the largest index",
            rows.place(row)
        ))),
    };
    (0..rows.rows()).map(serial).collect()
}

pub fn run(mut arguments: Arguments) -> Outcome {
    let (options, path) = (Options::read(&mut arguments)?, arguments.file()?);
    let default =
        || PathBuf::from(path.file_name().unwrap_or_default()).with_added_extension("model");
    let out = arguments.file().unwrap_or_else(|_| default());
    let rows = read_rows(&path)?;
    let classifies = options.svm.formulation.classifies();
    let (labels, y) = if classifies { classes(&rows) } else { (Vec::new(), rows.labels.clone()) };
    let svm = options.svm(&rows, &labels);
    let serials = (svm.kernel == Kernel::Precomputed).then(|| serials(&rows)).transpose()?;
    let x = match &serials {
        Some(serials) => Matrix::dense(gather(&rows, serials)?, rows.rows()),
        None => matrix(&rows),
    };
    let x = x.map_err(|error| failed(&path, error))?;
    let (data, mut last_dot) = (Data::new(&x, &y), Instant::now());
    let mut monitor = |_: &Progress| {
        if !options.quiet && last_dot.elapsed() >= Duration::from_secs(1) {
            write!(io::stdout(), ".").and_then(|()| io::stdout().flush()).ok();
            last_dot = Instant::now();
        }
        Flow::Continue
    };

    if let Some(folds) = options.folds {
        let predictions =
            svm.cross_validate(data, folds, &mut monitor).map_err(|error| failed(&path, error))?;
        let [error, correlation] = text::regression(&predictions, &y);
        if !options.quiet {
            show::result("*")?;
        }
        return show::result(match svm.formulation.regresses() {
            true => format!(
                "Cross Validation Mean squared error = {error}\nCross Validation Squared correlation coefficient = {correlation}"
            ),
            false => format!("Cross Validation Accuracy = {}%", text::accuracy(&predictions, &y).0),
        });
    }
    let fit = if labels.len() == 1 {
        one_label(&svm, &x)
    } else {
        svm.fit_with(data, None, &mut monitor)
    };
    let fit = fit.map_err(|error| failed(&path, error))?;
    if fit.certificate().stop != Stop::Converged {
        let violation = text::short(fit.certificate().violation);
        show::note(format!(
            "WARNING: reaching max number of iterations, with a violation of {violation}"
        ));
    }
    let model =
        renumbered(&fit.model, serials.as_deref()).and_then(|model| model.to_libsvm(&labels, 0));
    write(&out, &[&path], &model.map_err(|error| failed(&path, error))?)?;
    if options.quiet { Ok(()) } else { report(&svm, &fit, &y) }
}

fn one_label(svm: &Svm, x: &Matrix) -> Result<Fit<Model>> {
    show::note("WARNING: training data in only one class");
    let model = Model::new(Parts {
        formulation: svm.formulation,
        kernel: svm.kernel.clone(),
        vectors: x.select(&[]),
        support: Vec::new(),
        counts: vec![0],
        coefficients: Vec::new(),
        intercepts: Vec::new(),
        calibration: None,
    })?;
    Ok(Fit { model, certificates: Vec::new() })
}

/// A precomputed kernel's model names its vectors by serial number.
fn renumbered(model: &Model, serials: Option<&[usize]>) -> Result<Model> {
    let Some(serials) = serials else { return Ok(model.clone()) };
    let support = model.parts().support.iter().map(|&row| serials[row] - 1).collect();
    let vectors = Matrix::dense(Vec::<f64>::new(), serials.iter().copied().max().unwrap_or(1))?;
    Model::new(Parts { support, vectors, ..model.parts().clone() })
}

fn report(svm: &Svm, fit: &Fit<Model>, y: &[f64]) -> Outcome {
    let parts = fit.model.parts();
    let mut sizes = vec![0; parts.counts.len()];
    y.iter().filter(|_| svm.formulation.classifies()).for_each(|&class| sizes[class as usize] += 1);
    let mut pairs = ravine::svm::pairs(sizes.len());
    for (certificate, intercept) in fit.certificates.iter().zip(&parts.intercepts) {
        let (mut objective, square) = (-certificate.dual, certificate.margin.powi(-2));
        let found = match (svm.formulation, pairs.next()) {
            (Formulation::CSvc, Some((i, j))) if svm.class_weights[i] == svm.class_weights[j] => {
                let most = svm.c * svm.class_weights[i] * f64::from(sizes[i] + sizes[j]);
                format!("nu = {:.6}\n", (certificate.dual + square / 2.0) / most)
            }
            (Formulation::EpsilonSvr, _) => {
                let sum: f64 = parts.coefficients.iter().map(|beta| beta.abs()).sum();
                format!("nu = {:.6}\n", sum / svm.c / y.len() as f64)
            }
            (Formulation::NuSvc, _) => {
                objective = square / 2.0;
                format!("C = {:.6}\n", certificate.c)
            }
            (Formulation::NuSvr, _) => format!("epsilon = {:.6}\n", certificate.epsilon),
            _ => String::new(),
        };
        let (steps, rho, bound) = (certificate.iterations, -intercept, certificate.bound);
        show::result(format!(
            "*\noptimization finished, #iter = {steps}\n{found}obj = {objective:.6}, rho = {rho:.6}\nnSV = {}, nBSV = {bound}",
            certificate.free + bound
        ))?;
    }
    if svm.formulation.classifies() {
        show::result(format!("Total nSV = {}", parts.support.len()))?;
    }
    Ok(())
}
