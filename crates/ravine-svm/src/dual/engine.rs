//! The solver's kernel matrix, in one precision, with its cache.
//!
//! A cheap kernel is computed faster than memory could return it, so it is never stored. A costly
//! one keeps the columns of variables that have moved. A column covers a prefix of the solver's
//! positions. Columns are always summed in the same order, so the cache's size changes no result.

use std::ops::Range;

use ravine_kernels::{Aligned, Real};

use super::Variable;
use super::smo::WorkingSet;
use crate::Result;
use crate::crew::Crew;
use crate::gram::{Gram, TASK, Tile};
use crate::simd::vectorised;

/// The cost of a kernel value, in multiply-adds, from which it pays to store it.
const WORTH_CACHING: usize = 160;
/// The residuals that one task updates from the cache.
const RUN: usize = 1024;

/// The residuals in `range` are to follow the changes in `moves`, each a position and a step.
pub(super) struct Update<'u> {
    pub moves: &'u [(usize, f64)],
    pub range: Range<usize>,
    pub points: &'u [u32],
    pub variables: &'u [Variable],
    pub residuals: &'u mut [f64],
}

pub(super) trait Engine {
    /// Computes the set's block and calls [`WorkingSet::optimise`].
    fn optimise(
        &mut self,
        crew: &mut Crew,
        points: &[u32],
        set: &mut WorkingSet,
        until: (f64, u64),
    ) -> u64;
    /// Updates the residuals of the set just optimised, from its block.
    fn update_set(&self, set: &WorkingSet, steps: &[f64], totals: &mut [f64]);
    fn update(&mut self, crew: &mut Crew, update: Update) -> Result<()>;
    fn is_cached(&self) -> bool;
    /// Follows the solver as it exchanges positions below `len`.
    fn exchange(&mut self, len: usize, swaps: &[(usize, usize)]);
}

pub(super) struct Tiled<'a, T> {
    gram: Gram<'a, T>,
    block: Aligned<T>,
    /// By position; none at all if the kernel is cheap.
    columns: Vec<Vec<T>>,
    /// How many values the columns may hold, and do.
    budget: usize,
    held: usize,
}

impl<'a, T: Real> Tiled<'a, T> {
    pub fn new(gram: Gram<'a, T>, variables: usize, cache_bytes: usize) -> Self {
        let count = if gram.right.cost() >= WORTH_CACHING { variables } else { 0 };
        let (columns, budget) = (vec![Vec::new(); count], cache_bytes / size_of::<T>());
        Self { gram, block: Aligned::zeros(0), columns, budget, held: 0 }
    }

    fn fill_block(&mut self, crew: &mut Crew, points: &[u32], positions: &[usize]) {
        let len = positions.len();
        if self.block.len() < len * len {
            self.block = Aligned::zeros(len * len);
        }
        let last = positions.iter().copied().max().unwrap_or(0);
        let (mut known, mut rows, mut missing) = (Vec::new(), Vec::new(), Vec::new());
        for (row, &at) in self.block.chunks_exact_mut(len).zip(positions) {
            match self.columns.get(at).filter(|column| column.len() > last) {
                Some(column) => known.push((row, column)),
                None => {
                    rows.push(row);
                    missing.push(points[at]);
                }
            }
        }
        crew.each(64 * known.len() * len, known.chunks_mut(32), |known, _| {
            for (row, column) in known {
                row.iter_mut().zip(positions).for_each(|(cell, &at)| *cell = column[at]);
            }
        });
        let (left, batch) = ((self.gram.right, &missing[..]), self.gram.batch());
        for (index, columns) in positions.chunks(batch).enumerate().filter(|_| !missing.is_empty())
        {
            let columns: Vec<_> = columns.iter().map(|&at| points[at]).collect();
            self.gram.sweep(crew, left, &columns, rows.chunks_mut(TASK), |tiles, rows| {
                tiles.each(|Tile { values, corner: [top, first], width, .. }| {
                    for (row, values) in rows[top..].iter_mut().zip(values.chunks_exact(width)) {
                        row[index * batch + first..][..width].copy_from_slice(values);
                    }
                });
            });
        }
    }

    /// Applies some moves, whose uncached columns fit one batch, and keeps those that it can.
    fn update_cached(&mut self, crew: &mut Crew, moves: &[(usize, f64)], update: &mut Update) {
        let Range { start, end } = update.range;
        let missing = moves.iter().map(|&(at, _)| at).filter(|&at| self.columns[at].len() < end);
        let missing: Vec<_> = missing.collect();
        let fresh = self.compute(crew, &missing, update);

        let mut next = fresh.iter();
        let sources: Vec<_> = (moves.iter())
            .filter_map(|&(at, step)| {
                let cached = self.columns[at].get(start..end);
                Some((cached.or_else(|| next.next().map(Vec::as_slice))?, step))
            })
            .collect();
        let runs = update.residuals[start..end].chunks_mut(RUN).enumerate();
        crew.each(16 * moves.len() * (end - start), runs, |(index, residuals), _| {
            for &(column, step) in &sources {
                subtract(residuals, step, &column[index * RUN..]);
            }
        });

        if self.held + missing.len() * (end - start) > self.budget {
            self.make_room(update);
        }
        for (at, values) in missing.into_iter().zip(fresh) {
            let column = &mut self.columns[at];
            let Some(needed) = end.checked_sub(column.len()) else { continue };
            let returns = update.variables[at].is_free() || 2 * self.held < self.budget;
            if returns && column.len() >= start && self.held + needed <= self.budget {
                self.held += needed;
                if start == 0 {
                    *column = values;
                } else {
                    column.reserve_exact(needed);
                    column.extend_from_slice(&values[values.len() - needed..]);
                }
            }
        }
    }

    /// The columns of the `missing` positions, over the update's range.
    fn compute(&mut self, crew: &mut Crew, missing: &[usize], update: &Update) -> Vec<Vec<T>> {
        let rows = &update.points[update.range.clone()];
        let mut fresh: Vec<_> = missing.iter().map(|_| vec![T::ZERO; rows.len()]).collect();
        let mut pieces: Vec<_> = fresh.iter_mut().map(|column| column.chunks_mut(TASK)).collect();
        let task = || Some(pieces.iter_mut().filter_map(Iterator::next).collect::<Vec<_>>());
        let columns: Vec<_> = missing.iter().map(|&at| update.points[at]).collect();
        let (left, tasks) = ((self.gram.right, rows), std::iter::from_fn(task));
        if !missing.is_empty() {
            self.gram.sweep(crew, left, &columns, tasks, |tiles, mut pieces| {
                tiles.each(|Tile { values, corner: [top, first], columns, width, .. }| {
                    for (lane, piece) in pieces[first..][..columns].iter_mut().enumerate() {
                        let cells = piece[top..].iter_mut().zip(values.chunks_exact(width));
                        cells.for_each(|(cell, row)| *cell = row[lane]);
                    }
                });
            });
        }
        fresh
    }

    /// Drops the columns of variables at a bound, which seldom move again, and the parts of the
    /// others that lie beyond the rows now in use.
    fn make_room(&mut self, update: &Update) {
        for (column, variable) in self.columns.iter_mut().zip(update.variables) {
            let kept = if variable.is_free() { update.range.end } else { 0 };
            if column.len() > kept {
                self.held -= column.len() - kept;
                *column = column[..kept].to_vec();
            }
        }
    }
}

#[inline(never)]
fn subtract<T: Real>(totals: &mut [f64], step: f64, column: &[T]) {
    vectorised!(_ => for (total, value) in totals.iter_mut().zip(column) {
        *total -= step * value.to_f64();
    })
}

impl<T: Real> Engine for Tiled<'_, T> {
    fn optimise(
        &mut self,
        crew: &mut Crew,
        points: &[u32],
        set: &mut WorkingSet,
        (tolerance, limit): (f64, u64),
    ) -> u64 {
        self.fill_block(crew, points, &set.positions);
        set.optimise(&self.block, tolerance, limit)
    }

    fn is_cached(&self) -> bool {
        !self.columns.is_empty()
    }

    fn update_set(&self, set: &WorkingSet, steps: &[f64], totals: &mut [f64]) {
        let rows = self.block.chunks_exact(set.positions.len()).zip(steps);
        rows.filter(|(_, step)| **step != 0.0).for_each(|(row, &step)| subtract(totals, step, row));
    }

    fn update(&mut self, crew: &mut Crew, mut update: Update) -> Result<()> {
        let (range, mut moves) = (update.range.clone(), update.moves);
        while !moves.is_empty() && !range.is_empty() {
            crew.watch.poll()?;
            let batch;
            if self.is_cached() {
                let missing =
                    (0..moves.len()).filter(|&k| self.columns[moves[k].0].len() < range.end);
                let end = { missing }.nth(Gram::<T>::STRIP).unwrap_or(moves.len());
                (batch, moves) = moves.split_at(end);
                self.update_cached(crew, batch, &mut update);
            } else {
                (batch, moves) = moves.split_at(moves.len().min(self.gram.batch()));
                let (columns, weights): (Vec<_>, Vec<_>) =
                    batch.iter().map(|&(at, step)| (update.points[at], -step)).unzip();
                let rows = (self.gram.right, &update.points[range.clone()]);
                let totals = &mut update.residuals[range.clone()];
                self.gram.add_product(crew, rows, (&columns, &weights), totals);
            }
        }
        Ok(())
    }

    fn exchange(&mut self, len: usize, swaps: &[(usize, usize)]) {
        if !self.is_cached() {
            return;
        }
        swaps.iter().for_each(|&(a, b)| self.columns.swap(a, b));
        for column in self.columns.iter_mut().filter(|column| !column.is_empty()) {
            if column.len() < len {
                self.held -= std::mem::take(column).len();
            } else {
                swaps.iter().for_each(|&(a, b)| column.swap(a, b));
            }
        }
    }
}
