//! Rows in the form that is fastest to multiply, whatever form they came in.

use std::ops::Range;

use ravine_kernels::Real;

use super::strip::NARROW;
use crate::{Kernel, Matrix};

/// A stored entry of a sparse row costs about as much as this many cells of a dense one.
const SPARSE_COST: usize = 3;

/// How the rows on both sides of a kernel are laid out.
pub(crate) enum Layout {
    /// Less their mean if the kernel allows: `|u|² + |v|² - 2u·v` cancels badly far from zero.
    Dense { centre: Vec<f64> },
    /// With `used`, columns are renumbered by their place in it, as most are empty.
    Sparse { width: usize, used: Option<Vec<u32>> },
    /// Left alone, for a kernel that is not made from products.
    Given,
}

impl Layout {
    pub fn of(x: &Matrix, kernel: &Kernel) -> Self {
        if kernel.is_given() {
            return Self::Given;
        }
        let nonzeros = x.nonzeros(0..x.rows());
        if nonzeros * SPARSE_COST < x.rows() * x.columns() || nonzeros == 0 {
            let hollow = x.pattern().filter(|_| x.columns() > nonzeros.max(1 << 18));
            let used = hollow.map(|(_, indices)| {
                let mut used = indices.to_vec();
                used.sort_unstable();
                used.dedup();
                used
            });
            return Self::Sparse { width: used.as_ref().map_or(x.columns(), Vec::len), used };
        }
        let mut centre = vec![0.0; x.columns()];
        if matches!(kernel, Kernel::Rbf { .. }) {
            (0..x.rows()).for_each(|row| x.visit(row, |column, value| centre[column] += value));
            centre.iter_mut().for_each(|sum| *sum /= x.rows() as f64);
        }
        Self::Dense { centre }
    }
}

pub(super) enum Storage<'a, T> {
    Dense(Vec<T>),
    Sparse { starts: Vec<usize>, entries: Vec<(u32, T)> },
    Given { x: Matrix<'a>, first: usize },
}

/// Prepared rows. Columns that the layout lacks count in the norms alone.
pub(crate) struct Points<'a, T> {
    pub(super) storage: Storage<'a, T>,
    pub(super) width: usize,
    /// The squared length of each row.
    pub norms: Vec<f64>,
}

impl<'a, T: Real> Points<'a, T> {
    pub fn new(x: &Matrix<'a>, rows: Range<usize>, layout: &Layout) -> Self {
        match layout {
            Layout::Dense { centre } => Self::dense(x, rows, centre),
            Layout::Sparse { width, used } => Self::sparse(x, rows, *width, used.as_deref()),
            Layout::Given => Self {
                storage: Storage::Given { x: x.clone(), first: rows.start },
                width: x.columns(),
                norms: vec![0.0; rows.len()],
            },
        }
    }

    fn dense(x: &Matrix, rows: Range<usize>, centre: &[f64]) -> Self {
        let width = centre.len();
        let (mut values, mut norms) = (Vec::with_capacity(rows.len() * width), Vec::new());
        let mut cells = vec![0.0; width];
        for row in rows {
            let mut beyond = 0.0;
            if x.pattern().is_some() {
                cells.fill(0.0);
            }
            x.visit(row, |column, value| match cells.get_mut(column) {
                Some(cell) => *cell = value,
                None => beyond += value * value,
            });
            values.extend(cells.iter().zip(centre).map(|(cell, mean)| T::from_f64(cell - mean)));
            norms.push(beyond + squared_length(&values[values.len() - width..], |&x| x));
        }
        Self { storage: Storage::Dense(values), width, norms }
    }

    fn sparse(x: &Matrix, rows: Range<usize>, width: usize, used: Option<&[u32]>) -> Self {
        let mut entries = Vec::with_capacity(x.nonzeros(rows.clone()));
        let (mut starts, mut norms, mut found) = (vec![0], Vec::new(), Vec::new());
        for row in rows {
            found.resize(found.len().max(x.stored(row)), (0, T::ZERO));
            let (cells, mut count) = (&mut found[..], 0);
            // A zero is overwritten by the next cell, which spares an unpredictable branch.
            x.visit(row, |column, value| {
                cells[count] = (column as u32, T::from_f64(value));
                count += usize::from(value != 0.0);
            });
            let cells = &found[..count];
            norms.push(squared_length(cells, |entry| entry.1));
            match used {
                None => entries.extend(&cells[..cells.partition_point(|c| (c.0 as usize) < width)]),
                Some(used) => entries.extend(cells.iter().filter_map(|(column, value)| {
                    Some((used.binary_search(column).ok()? as u32, *value))
                })),
            }
            starts.push(entries.len());
        }
        Self { storage: Storage::Sparse { starts, entries }, width, norms }
    }

    /// Roughly how long one kernel value takes, in multiply-adds of a dense product.
    pub fn cost(&self) -> usize {
        16 + match &self.storage {
            Storage::Dense(_) => self.width,
            Storage::Sparse { entries, .. } => {
                // A wide strip is read from the L2 cache, through its slots.
                let each = if self.width > NARROW { 3 * SPARSE_COST } else { SPARSE_COST };
                each * entries.len() / self.norms.len().max(1)
            }
            Storage::Given { .. } => 1000,
        }
    }

    pub fn mean_norm(&self) -> f64 {
        self.norms.iter().sum::<f64>() / self.norms.len().max(1) as f64
    }

    pub fn largest_norm(&self) -> f64 {
        self.norms.iter().copied().fold(0.0, f64::max)
    }

    /// Whether products and kernel values stay well inside this type's range.
    pub fn suit(&self, kernel: &Kernel) -> bool {
        let (limit, norm) = (if size_of::<T>() == 4 { 1e30 } else { 1e290 }, self.largest_norm());
        norm < limit && kernel.sensitivity(norm) < limit
    }

    /// Calls `visit(column, value)` on each stored cell of a prepared row.
    #[inline(always)]
    pub(super) fn visit(&self, row: u32, mut visit: impl FnMut(usize, T)) {
        let row = row as usize;
        match &self.storage {
            Storage::Dense(values) => {
                let cells = values[row * self.width..][..self.width].iter();
                cells.enumerate().for_each(|(column, &value)| visit(column, value));
            }
            Storage::Sparse { starts, entries } => {
                let cells = entries[starts[row]..starts[row + 1]].iter();
                cells.for_each(|&(column, value)| visit(column as usize, value));
            }
            Storage::Given { .. } => {}
        }
    }
}

/// Sums in four chains, since one would wait on each addition.
fn squared_length<C, T: Real>(cells: &[C], value: impl Fn(&C) -> T) -> f64 {
    let square = |cell| value(cell).to_f64().powi(2);
    let (fours, rest) = cells.as_chunks::<4>();
    let mut sums = [0.0; 4];
    for four in fours {
        sums.iter_mut().zip(four).for_each(|(sum, cell)| *sum += square(cell));
    }
    sums.into_iter().chain(rest.iter().map(square)).sum()
}
