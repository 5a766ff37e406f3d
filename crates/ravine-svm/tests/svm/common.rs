//! Seeded data, and kernels and certificates computed the plain way.

use std::fmt::Debug;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use ravine_svm::{Data, Fit, Formulation, Kernel, Matrix, Model, Result, Stop, Svm, pairs};

pub const RBF: Kernel = Kernel::Rbf { gamma: 0.5 };
pub const FORMULATIONS: [Formulation; 5] = [
    Formulation::CSvc,
    Formulation::NuSvc,
    Formulation::OneClass,
    Formulation::EpsilonSvr,
    Formulation::NuSvr,
];

/// Rows whose cells `f32` holds exactly, with noisy targets of both kinds.
#[derive(Clone)]
pub struct Sample {
    pub rows: Vec<Vec<f64>>,
    pub classes: Vec<f64>,
    pub values: Vec<f64>,
}

impl Sample {
    /// After the first three columns, only a share `density` of the cells is not zero.
    pub fn new(rows: usize, columns: usize, density: f64, classes: usize) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64((rows * columns) as u64);
        let mut cell = |column| match column < 3 || random.random_bool(density) {
            true => f64::from(random.random_range(-1.0_f32..1.0)),
            false => 0.0,
        };
        let rows: Vec<Vec<_>> = (0..rows).map(|_| (0..columns).map(&mut cell).collect()).collect();
        let value =
            |row: &Vec<f64>| row[0] + (3.0 * row[1]).sin() / 2.0 + random.random_range(-0.4..0.4);
        let values: Vec<f64> = rows.iter().map(value).collect();
        let class = |value: &f64| {
            ((value / 2.0 + 0.5) * classes as f64).clamp(0.0, classes as f64 - 1.0).floor()
        };
        Self { classes: values.iter().map(class).collect(), rows, values }
    }

    pub fn dense(&self) -> Matrix<'static> {
        Matrix::dense(self.rows.concat(), self.rows[0].len()).unwrap()
    }

    pub fn single(&self) -> Matrix<'static> {
        let values: Vec<_> = self.rows.iter().flatten().map(|&x| x as f32).collect();
        Matrix::dense(values, self.rows[0].len()).unwrap()
    }

    /// With each index multiplied by `stride`.
    pub fn sparse(&self, stride: u32) -> Matrix<'static> {
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in &self.rows {
            for (column, &x) in (0..).zip(row).filter(|(_, x)| **x != 0.0) {
                indices.push(column * stride);
                values.push(x);
            }
            starts.push(values.len());
        }
        Matrix::sparse(starts, indices, values, self.rows[0].len() * stride as usize).unwrap()
    }

    pub fn targets(&self, formulation: Formulation) -> &[f64] {
        if formulation.classifies() { &self.classes } else { &self.values }
    }

    pub fn fit(&self, svm: &Svm) -> Fit<Model> {
        svm.fit(Data::new(&self.dense(), self.targets(svm.formulation))).unwrap()
    }
}

pub fn dot(u: &[f64], v: &[f64]) -> f64 {
    u.iter().zip(v).map(|(u, v)| u * v).sum()
}

pub fn kernel(kernel: &Kernel, u: &[f64], v: &[f64]) -> f64 {
    match *kernel {
        Kernel::Polynomial { degree, gamma, coef0 } => {
            (gamma * dot(u, v) + coef0).powi(degree as i32)
        }
        Kernel::Rbf { gamma } => {
            (-gamma * u.iter().zip(v).map(|(u, v)| (u - v).powi(2)).sum::<f64>()).exp()
        }
        Kernel::Sigmoid { gamma, coef0 } => (gamma * dot(u, v) + coef0).tanh(),
        _ => dot(u, v),
    }
}

/// Recomputes each machine's certificate from the model's arrays and the textbook's conditions,
/// and returns each row's decision values.
#[track_caller]
pub fn verify(svm: &Svm, sample: &Sample, weights: Option<&[f64]>, fit: &Fit<Model>) -> Vec<f64> {
    let (parts, n) = (fit.model.parts(), sample.rows.len());
    let (classifies, count) = (svm.formulation.classifies(), parts.support.len());
    let sides: Vec<_> = if classifies { pairs(parts.counts.len()).collect() } else { vec![(0, 1)] };
    let mut decisions = vec![0.0; n * sides.len()];
    for (machine, (&(i, j), certificate)) in sides.iter().zip(&fit.certificates).enumerate() {
        let class = |row: usize| if classifies { sample.classes[row] as usize } else { 0 };
        let mut betas = vec![0.0; n];
        for (at, &row) in
            parts.support.iter().enumerate().filter(|(_, row)| [i, j].contains(&class(**row)))
        {
            betas[row] = parts.coefficients[if class(row) == i { j - 1 } else { i } * count + at];
        }
        let (b, c, epsilon) = (parts.intercepts[machine], certificate.c, certificate.epsilon);
        let (mut square, mut losses, mut reward, mut total) = (0.0, 0.0, 0.0, 0.0);
        let (mut up, mut down, mut free, mut bound) = (f64::MIN, f64::MAX, 0, 0);
        for (row, &beta) in betas.iter().enumerate() {
            let term =
                |&at: &usize| betas[at] * kernel(&svm.kernel, &sample.rows[row], &sample.rows[at]);
            let f = parts.support.iter().filter(|&&at| betas[at] != 0.0).map(term).sum::<f64>() + b;
            decisions[row * sides.len() + machine] = f;
            let weight = weights.map_or(1.0, |weights| weights[row]);
            if ![i, j].contains(&class(row)) || weight == 0.0 {
                assert_eq!(beta, 0.0);
                continue;
            }
            let cap = c * weight;
            let (y, low, high) = match svm.formulation {
                Formulation::OneClass => (0.0, 0.0, cap),
                _ if !classifies => (sample.values[row], -cap, cap),
                _ if class(row) == i => (1.0, 0.0, cap),
                _ => (-1.0, -cap, 0.0),
            };
            assert!(low * (1.0 + 1e-12) <= beta && beta <= high * (1.0 + 1e-12));
            let at_bound = beta.abs() >= cap * (1.0 - 1e-12);
            (free, bound) =
                (free + usize::from(beta != 0.0 && !at_bound), bound + usize::from(at_bound));
            if beta < high * (1.0 - 1e-12) {
                up = up.max(y - f + if beta < 0.0 { epsilon } else { -epsilon });
            }
            if beta > low * (1.0 - 1e-12) {
                down = down.min(y - f + if beta > 0.0 { -epsilon } else { epsilon });
            }
            losses += high * (y - f - epsilon).max(0.0) - low * (f - y - epsilon).max(0.0);
            (square, total) = (square + beta * (f - b), total + weight);
            reward += y * beta
                - if svm.formulation == Formulation::NuSvr { 0.0 } else { epsilon * beta.abs() };
        }
        let (sum, mass) =
            (betas.iter().sum::<f64>(), betas.iter().map(|beta| beta.abs()).sum::<f64>());
        let (expected_sum, extra) = match svm.formulation {
            Formulation::OneClass => (svm.nu * total, b * svm.nu * total),
            Formulation::NuSvr => (0.0, c * svm.nu * total * epsilon),
            _ => (0.0, 0.0),
        };
        assert_close(&[sum], &[expected_sum], 1e-10 * mass);
        if matches!(svm.formulation, Formulation::NuSvc | Formulation::NuSvr) {
            assert_close(&[mass], &[c * svm.nu * total], 1e-9 * mass);
        }
        let (primal, dual) = (square / 2.0 + losses + extra, reward - square / 2.0);
        let slack = svm.tolerance / 10.0 * mass;
        assert_close(&[certificate.dual], &[dual], slack);
        if c.is_finite() {
            assert_close(&[certificate.primal, certificate.gap], &[primal, primal - dual], slack);
        }
        assert_close(&[certificate.margin.powi(-2)], &[square.max(0.0)], slack);
        assert_eq!(
            (certificate.free, certificate.bound, certificate.stop),
            (free, bound, Stop::Converged)
        );
        if svm.formulation == Formulation::NuSvr {
            assert!(up - down <= 2.0 * svm.tolerance, "{}", up - down);
        } else {
            assert!(up - down <= svm.tolerance, "{}", up - down);
            assert_close(&[certificate.violation], &[(up - down).max(0.0)], svm.tolerance / 10.0);
        }
    }
    decisions
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= tolerance,
            "at {at}: {found} is not within {tolerance} of {expected}"
        );
    }
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, part: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(part), "{part:?} is not in: {message}");
}
