//! Products of the training rows with vectors of weights.

use ravine_kernels::Real;

use crate::crew::Crew;
use crate::matrix::typed;
use crate::simd::vectorised;
use crate::{Matrix, Result, Values};

/// Dense rows are copied to sparse ones if under one cell in this many is not zero.
const HOLLOW: usize = 4;
/// The rows in one task of a product.
const TASK: usize = 1024;

/// Rows, each with a constant input after its last column.
pub(super) struct Rows<'a> {
    x: Matrix<'a>,
    constant: f64,
    /// Their squared lengths.
    pub norms: Vec<f64>,
}

impl<'a> Rows<'a> {
    pub fn new(x: &'a Matrix, constant: f64) -> Result<Self> {
        let hollow =
            x.pattern().is_none() && x.nonzeros(0..x.rows()) * HOLLOW < x.rows() * x.columns();
        let x = match hollow {
            true => typed!(x.values(), values => compress(values, x.columns()))?,
            false => x.view(),
        };
        let norm = |row| {
            constant * constant
                + typed!(x.values(), v => dense_dot(&v[x.span(row)], &v[x.span(row)]))
        };
        let norms: Vec<_> = (0..x.rows()).map(norm).collect();
        if norms.iter().all(|&norm| norm < 1e100) {
            Ok(Self { x, constant, norms })
        } else {
            Err(x.overflow())
        }
    }

    pub fn len(&self) -> usize {
        self.x.rows()
    }

    /// The number of weights.
    pub fn width(&self) -> usize {
        self.x.columns() + 1
    }

    /// The mean number of cells stored for a row.
    pub fn cells(&self) -> usize {
        self.x.span(self.len() - 1).end / self.len() + 1
    }

    #[inline]
    pub fn dot(&self, row: usize, w: &[f64]) -> f64 {
        dot(&self.x, row, w) + self.constant * w[self.x.columns()]
    }

    /// `w += factor × row`.
    #[inline]
    pub fn add(&self, row: usize, factor: f64, w: &mut [f64]) {
        match self.x.pattern() {
            Some(_) => self.x.visit(row, |column, x| w[column] += factor * x),
            None => {
                typed!(self.x.values(), values => dense_add(&values[self.x.span(row)], factor, w))
            }
        }
        w[self.x.columns()] += factor * self.constant;
    }

    /// Adds `factor × row rowᵀ` to the lower triangle of a square matrix.
    pub fn add_square(&self, row: usize, factor: f64, square: &mut [f64]) {
        let (width, span) = (self.width(), self.x.span(row));
        typed!(self.x.values(), values => {
            let values = &values[span.clone()];
            for (k, x) in values.iter().enumerate() {
                let factor = factor * x.to_f64();
                let Some((_, indices)) = self.x.pattern() else {
                    dense_add(&values[..=k], factor, &mut square[k * width..]);
                    continue;
                };
                let indices = &indices[span.start..][..=k];
                let line = &mut square[indices[k] as usize * width..];
                indices.iter().zip(values).for_each(|(&at, x)| line[at as usize] += factor * x.to_f64());
            }
        });
        self.add(row, factor * self.constant, &mut square[(width - 1) * width..]);
    }

    #[inline(always)]
    pub fn visit(&self, row: usize, mut visit: impl FnMut(usize, f64)) {
        self.x.visit(row, &mut visit);
        visit(self.x.columns(), self.constant);
    }

    /// `X w`.
    pub fn product(&self, crew: &mut Crew, w: &[f64]) -> Vec<f64> {
        let mut out = vec![0.0; self.len()];
        crew.each(
            16 * self.len() * self.cells(),
            out.chunks_mut(TASK).enumerate(),
            |(task, out), _| {
                (task * TASK..).zip(out).for_each(|(row, out)| *out = self.dot(row, w));
            },
        );
        out
    }

    /// What `add(row, sums)` makes of `len` zeros over some rows. They are summed in runs that
    /// depend only on the shape, so that threads change no bit.
    pub fn sum(
        &self,
        crew: &mut Crew,
        rows: &[u32],
        len: usize,
        add: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Vec<f64> {
        let cells = rows.len() * self.cells();
        let runs = 1 << (cells / (8 * len).max(1 << 15)).clamp(1, 16).ilog2();
        let mut sums = vec![vec![0.0; len]; runs];
        let tasks = rows.chunks(rows.len().div_ceil(runs).max(1)).zip(&mut sums);
        crew.each(32 * cells, tasks, |(rows, sums), _| {
            rows.iter().for_each(|&row| add(row as usize, sums))
        });
        let total = sums.into_iter().reduce(|mut total, part| {
            dense_add(&part, 1.0, &mut total);
            total
        });
        total.unwrap_or_default()
    }
}

fn compress<T: Real>(cells: &[T], columns: usize) -> Result<Matrix<'static>>
where
    Values<'static>: From<Vec<T>>,
{
    let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    let mut found = vec![0; columns];
    for row in cells.chunks_exact(columns) {
        let mut count = 0;
        // A zero's column is overwritten by the next, which spares an unpredictable branch.
        for (column, &x) in (0_u32..).zip(row) {
            found[count] = column;
            count += usize::from(x != T::ZERO);
        }
        indices.extend_from_slice(&found[..count]);
        values.extend(found[..count].iter().map(|&column| row[column as usize]));
        starts.push(values.len());
    }
    Matrix::sparse(starts, indices, values, columns)
}

/// A row times `w`, in which missing weights are zero.
#[inline]
pub(super) fn dot(x: &Matrix, row: usize, w: &[f64]) -> f64 {
    let span = x.span(row);
    typed!(x.values(), values => match x.pattern() {
        Some((_, indices)) => sparse_dot(&indices[span.clone()], &values[span], w),
        None => dense_dot(&values[span], w),
    })
}

/// Sums in four chains, since one would wait on each addition.
#[inline]
fn sparse_dot<T: Real>(indices: &[u32], values: &[T], w: &[f64]) -> f64 {
    let term = |index: u32, x: T| w.get(index as usize).map_or(0.0, |weight| weight * x.to_f64());
    let ((indices, last_indices), (values, last_values)) =
        (indices.as_chunks::<4>(), values.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (indices, values) in indices.iter().zip(values) {
        sums = std::array::from_fn(|k| sums[k] + term(indices[k], values[k]));
    }
    let rest = last_indices.iter().zip(last_values).map(|(&index, &x)| term(index, x));
    (sums[0] + sums[1]) + (sums[2] + sums[3]) + rest.sum::<f64>()
}

/// `u·v` over the length of `u`.
pub(super) fn dense_dot<T: Real, U: Real>(u: &[T], v: &[U]) -> f64 {
    let ((u, last_u), (v, last_v)) = (u.as_chunks::<16>(), v[..u.len()].as_chunks::<16>());
    let rest = last_u.iter().zip(last_v).map(|(u, v)| u.to_f64() * v.to_f64()).sum::<f64>();
    if u.is_empty() {
        return rest;
    }
    vectorised!(_ => {
        let mut sums = [0.0; 16];
        for (u, v) in u.iter().zip(v) {
            (0..16).for_each(|k| sums[k] += u[k].to_f64() * v[k].to_f64());
        }
        (0..4).map(|k| (sums[k] + sums[k + 4]) + (sums[k + 8] + sums[k + 12])).sum::<f64>() + rest
    })
}

/// `w += factor × u`.
pub(super) fn dense_add<T: Real>(u: &[T], factor: f64, w: &mut [f64]) {
    vectorised!(_ => for (w, u) in w.iter_mut().zip(u) {
        *w += factor * u.to_f64();
    })
}
