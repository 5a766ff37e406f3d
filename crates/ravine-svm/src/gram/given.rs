//! Kernel values one at a time, from rows that were left as they came.

use ravine_kernels::Real;

use super::points::{Points, Storage};
use super::strip::Strip;
use crate::{Kernel, Matrix};

pub(super) fn fill<T: Real>(
    kernel: &Kernel,
    sides: [&Points<T>; 2],
    rows: &[u32],
    strip: &Strip<T>,
    tile: &mut [T],
) {
    let pairs = Pairs { sides, rows, strip, tile };
    match kernel {
        Kernel::Custom(function) => {
            let in_full = |x: &Matrix, row| {
                let mut cells = vec![0.0; sides[0].width];
                x.expand(row, &mut cells);
                cells
            };
            pairs.fill(in_full, |u, v| function.0(u, v))
        }
        Kernel::Rbf { gamma } => {
            let stored = |x: &Matrix, row| {
                let mut cells = Vec::with_capacity(x.stored(row));
                x.visit(row, |column, value| cells.push((column, value)));
                cells
            };
            pairs.fill(stored, |u, v| (-gamma * squared_distance(u, v)).exp())
        }
        _ => pairs.fill(|_, row| row, |&u, &v| matrix(sides[0]).0.at(u, v)),
    }
}

struct Pairs<'a, T> {
    sides: [&'a Points<'a, T>; 2],
    rows: &'a [u32],
    strip: &'a Strip<T>,
    tile: &'a mut [T],
}

impl<T: Real> Pairs<'_, T> {
    /// Gives each cell of the tile the `value` of its two rows, each of which is `read` once.
    fn fill<R>(self, read: impl Fn(&Matrix, usize) -> R, value: impl Fn(&R, &R) -> f64) {
        let [(x, _), (other, first)] = self.sides.map(matrix);
        let places = self.strip.points.iter().map(|&at| first + at as usize);
        let columns: Vec<_> = places.map(|at| (at, read(other, at))).collect();
        let training = std::ptr::eq(self.sides[0], self.sides[1]);
        self.tile.fill(T::ZERO);
        for (&row, cells) in self.rows.iter().zip(self.tile.chunks_exact_mut(self.strip.width)) {
            let u = read(x, row as usize);
            for (cell, (column, v)) in cells.iter_mut().zip(&columns) {
                // In training the order is fixed, so that the matrix is symmetric to the last bit.
                let is_first = training && (row as usize) < *column;
                *cell = T::from_f64(if is_first { value(&u, v) } else { value(v, &u) });
            }
        }
    }
}

/// The rows' matrix, and the first of them in it.
fn matrix<'a, T>(points: &'a Points<'a, T>) -> (&'a Matrix<'a>, usize) {
    let Storage::Given { x, first } = &points.storage else {
        unreachable!("both sides have one layout")
    };
    (x, *first)
}

/// Of two lists of cells, by rising column.
fn squared_distance(u: &[(usize, f64)], v: &[(usize, f64)]) -> f64 {
    let (mut rest, mut sum) = (v.iter().peekable(), 0.0);
    for &(column, a) in u {
        while let Some((_, b)) = rest.next_if(|cell| cell.0 < column) {
            sum += b * b;
        }
        sum += (a - rest.next_if(|cell| cell.0 == column).map_or(0.0, |cell| cell.1)).powi(2);
    }
    rest.fold(sum, |sum, (_, b)| sum + b * b)
}
