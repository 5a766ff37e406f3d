//! libsvm's model text.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::str::FromStr;

use crate::data::MAX_CLASSES;
use crate::error::ensure;
use crate::{Calibration, Error, Formulation, Kernel, Matrix, Model, Parts, Result};

const FORMULATIONS: [(&str, Formulation); 5] = [
    ("c_svc", Formulation::CSvc),
    ("nu_svc", Formulation::NuSvc),
    ("one_class", Formulation::OneClass),
    ("epsilon_svr", Formulation::EpsilonSvr),
    ("nu_svr", Formulation::NuSvr),
];
const KEYS: &str = "svm_type kernel_type degree gamma coef0 nr_class total_sv rho label probA probB \
                    prob_density_marks nr_sv";

/// The shortest text that reads back as the same number.
struct Exact(f64);

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 == 0.0 || (1e-4..1e17).contains(&self.0.abs()) {
            true => write!(f, "{}", self.0 + 0.0),
            false => write!(f, "{:e}", self.0),
        }
    }
}

impl Model {
    /// The text of a libsvm model file, with no digit lost. `labels` has each class's label, and
    /// column 0 gets the feature index `first_index`.
    pub fn to_libsvm(&self, labels: &[i32], first_index: usize) -> Result<String> {
        let parts = self.parts();
        let classes = if parts.formulation.classifies() { parts.counts.len() } else { 0 };
        ensure!(labels.len() == classes, "there are {} labels for {classes} classes", labels.len());
        let mut text = String::new();
        let written = write_header(&mut text, parts, labels)
            .and_then(|()| write_vectors(&mut text, parts, first_index));
        ensure!(written.is_ok(), "libsvm's format cannot hold a kernel of your own");
        Ok(text)
    }

    /// Reads a libsvm model file, and its classes' labels. A feature's index becomes its column,
    /// so there is a column 0. A precomputed kernel's serial number 1 becomes column 0.
    pub fn from_libsvm(text: &str) -> Result<(Self, Vec<i32>)> {
        let mut lines = (1..)
            .zip(text.trim_start_matches('\u{feff}').lines())
            .filter(|(_, line)| !line.trim().is_empty());
        let header = Header::read(&mut lines)?;
        let name: String = header.one("svm_type")?;
        let found = FORMULATIONS.iter().find(|(known, _)| *known == name);
        let formulation = found.ok_or_else(|| header.refuse("svm_type"))?.1;
        let (kernel, total) = (header.kernel()?, header.one::<usize>("total_sv")?);
        let classes: usize = header.one("nr_class")?;
        if !(1..=MAX_CLASSES).contains(&classes) {
            return Err(header.refuse("nr_class"));
        }
        let machines = classes * (classes - 1) / 2;
        let (labels, counts) = match formulation.classifies() {
            true => (header.list("label", classes)?, header.list("nr_sv", classes)?),
            false => (Vec::new(), vec![total]),
        };
        let intercepts = header.list::<f64>("rho", machines)?.into_iter().map(|rho| -rho).collect();
        let calibration = header.calibration(formulation, machines)?;

        let (coefficients, mut vectors) = read_vectors(lines, classes - 1)?;
        let found = vectors.rows();
        ensure!(found == total, "the model lists {found} support vectors, but total_sv is {total}");
        let mut support: Vec<_> = (0..total).collect();
        if kernel == Kernel::Precomputed {
            for (vector, row) in support.iter_mut().enumerate() {
                let mut serial = [0.0];
                vectors.expand(vector, &mut serial);
                ensure!(serial[0] >= 1.0, "support vector {} has no serial number", vector + 1);
                *row = serial[0].min(u32::MAX.into()) as usize - 1;
            }
            vectors =
                Matrix::dense(Vec::<f64>::new(), support.iter().max().map_or(1, |last| last + 1))?;
        }
        let parts = Parts {
            formulation,
            kernel,
            vectors,
            support,
            counts,
            coefficients,
            intercepts,
            calibration,
        };
        Ok((Self::new(parts)?, labels))
    }
}

fn write_list<T: fmt::Display>(
    text: &mut String,
    key: &str,
    values: impl IntoIterator<Item = T>,
) -> fmt::Result {
    text.push_str(key);
    values.into_iter().try_for_each(|value| write!(text, " {value}"))?;
    writeln!(text)
}

fn write_header(text: &mut String, parts: &Parts, labels: &[i32]) -> fmt::Result {
    let name = FORMULATIONS.iter().filter(|(_, known)| *known == parts.formulation);
    write_list(text, "svm_type", name.map(|(name, _)| name))?;
    match parts.kernel {
        Kernel::Linear => writeln!(text, "kernel_type linear"),
        Kernel::Polynomial { degree, .. } => {
            writeln!(text, "kernel_type polynomial\ndegree {degree}")
        }
        Kernel::Rbf { .. } => writeln!(text, "kernel_type rbf"),
        Kernel::Sigmoid { .. } => writeln!(text, "kernel_type sigmoid"),
        Kernel::Precomputed => writeln!(text, "kernel_type precomputed"),
        Kernel::Custom(_) | Kernel::Mapped(_) => Err(fmt::Error),
    }?;
    if let Some(gamma) = parts.kernel.gamma() {
        write_list(text, "gamma", [Exact(gamma)])?;
    }
    if let Kernel::Polynomial { coef0, .. } | Kernel::Sigmoid { coef0, .. } = parts.kernel {
        write_list(text, "coef0", [Exact(coef0)])?;
    }
    let classifies = parts.formulation.classifies();
    write_list(text, "nr_class", [if classifies { labels.len() } else { 2 }])?;
    write_list(text, "total_sv", [parts.support.len()])?;
    write_list(text, "rho", parts.intercepts.iter().map(|intercept| Exact(-intercept)))?;
    if classifies {
        write_list(text, "label", labels)?;
    }
    let mut numbers = |key, values: &[f64]| write_list(text, key, values.iter().map(|&x| Exact(x)));
    match &parts.calibration {
        Some(Calibration::Sigmoids { a, b }) => {
            numbers("probA", a).and_then(|()| numbers("probB", b))?
        }
        Some(Calibration::Laplace(scale)) => numbers("probA", &[*scale])?,
        Some(Calibration::Marks(marks)) => numbers("prob_density_marks", marks)?,
        None => {}
    }
    if classifies {
        write_list(text, "nr_sv", &parts.counts)?;
    }
    writeln!(text, "SV")
}

fn write_vectors(text: &mut String, parts: &Parts, first_index: usize) -> fmt::Result {
    for (vector, row) in parts.support.iter().enumerate() {
        let mut column = parts.coefficients.iter().skip(vector).step_by(parts.support.len());
        column.try_for_each(|&coefficient| write!(text, "{} ", Exact(coefficient)))?;
        let mut cells = Vec::new();
        match parts.kernel {
            Kernel::Precomputed => cells.push((0, (row + 1) as f64)),
            _ => parts.vectors.visit(vector, |column, x| cells.push((column + first_index, x))),
        }
        cells.retain(|&(_, x)| x != 0.0);
        cells.into_iter().try_for_each(|(index, x)| write!(text, "{index}:{} ", Exact(x)))?;
        writeln!(text)?;
    }
    Ok(())
}

fn unexpected(line: usize, expected: &str, found: &str) -> Error {
    let found: String = found.chars().take(40).collect();
    Error::Text { line, cause: format!("expected {expected}, found {found:?}") }
}

/// Each key's line number and the rest of its line.
struct Header<'a>(HashMap<&'a str, (usize, &'a str)>);

impl<'a> Header<'a> {
    fn read(lines: &mut impl Iterator<Item = (usize, &'a str)>) -> Result<Self> {
        let mut keys = HashMap::new();
        for (number, line) in lines {
            let (key, rest) = line.trim().split_once([' ', '\t']).unwrap_or((line.trim(), ""));
            if key == "SV" {
                return Ok(Self(keys));
            }
            if !KEYS.split(' ').any(|known| known == key) {
                return Err(unexpected(number, "a line of a libsvm model, such as svm_type", key));
            }
            keys.insert(key, (number, rest));
        }
        Err(Error::Invalid("the model ends before its line SV".into()))
    }

    fn refuse(&self, key: &str) -> Error {
        match self.0.get(key) {
            Some(&(line, rest)) => unexpected(line, &format!("a valid {key}"), rest),
            None => Error::Invalid(format!("the model has no line {key}")),
        }
    }

    fn list<T: FromStr>(&self, key: &str, len: usize) -> Result<Vec<T>> {
        let parse = |(_, rest): &(usize, &str)| {
            rest.split_whitespace().map(|word| word.parse().ok()).collect()
        };
        let values: Option<Vec<T>> = self.0.get(key).and_then(parse);
        values.filter(|values| values.len() == len).ok_or_else(|| self.refuse(key))
    }

    fn one<T: FromStr>(&self, key: &str) -> Result<T> {
        Ok(self.list(key, 1)?.remove(0))
    }

    fn kernel(&self) -> Result<Kernel> {
        let (gamma, coef0) = (self.one("gamma"), self.one("coef0"));
        Ok(match self.one::<String>("kernel_type")?.as_str() {
            "linear" => Kernel::Linear,
            "polynomial" => {
                Kernel::Polynomial { degree: self.one("degree")?, gamma: gamma?, coef0: coef0? }
            }
            "rbf" => Kernel::Rbf { gamma: gamma? },
            "sigmoid" => Kernel::Sigmoid { gamma: gamma?, coef0: coef0? },
            "precomputed" => Kernel::Precomputed,
            _ => return Err(self.refuse("kernel_type")),
        })
    }

    fn calibration(
        &self,
        formulation: Formulation,
        machines: usize,
    ) -> Result<Option<Calibration>> {
        let key = if formulation == Formulation::OneClass { "prob_density_marks" } else { "probA" };
        let read = || match formulation {
            Formulation::OneClass => {
                self.list(key, crate::calibration::MARKS).map(Calibration::Marks)
            }
            _ if formulation.regresses() => self.one(key).map(Calibration::Laplace),
            _ => Ok(Calibration::Sigmoids {
                a: self.list(key, machines)?,
                b: self.list("probB", machines)?,
            }),
        };
        self.0.contains_key(key).then(read).transpose()
    }
}

/// The coefficients, of which each line starts with `count`, and the vectors.
fn read_vectors<'a>(
    lines: impl Iterator<Item = (usize, &'a str)>,
    count: usize,
) -> Result<(Vec<f64>, Matrix<'static>)> {
    let finite = |word: &str| word.parse().ok().filter(|x: &f64| x.is_finite());
    let mut coefficients = vec![Vec::new(); count];
    let (mut starts, mut indices, mut values) = (vec![0], Vec::<u32>::new(), Vec::new());
    for (number, line) in lines {
        let (mut words, mut least) = (line.split_whitespace(), 0);
        for row in &mut coefficients {
            let word = words.next().unwrap_or_default();
            row.push(finite(word).ok_or_else(|| unexpected(number, "a coefficient", word))?);
        }
        for word in words {
            let entry = word
                .split_once(':')
                .and_then(|(index, x)| Some((index.parse::<u32>().ok()?, finite(x)?)));
            let entry = entry.filter(|&(index, _)| index >= least && index < 1 << 31);
            let (index, x) = entry
                .ok_or_else(|| unexpected(number, "index:value, with rising indices", word))?;
            indices.push(index);
            values.push(x);
            least = index + 1;
        }
        starts.push(values.len());
    }
    let columns = indices.iter().max().map_or(1, |&last| last as usize + 1);
    Ok((coefficients.concat(), Matrix::sparse(starts, indices, values, columns)?))
}
