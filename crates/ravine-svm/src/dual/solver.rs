//! Decomposition with nested shrinking.
//!
//! A round optimises a working set of some hundreds of variables, then updates the active
//! residuals for those that moved (Joachims, "Making large-scale SVM learning practical", 1999).
//! When most active variables are settled at a bound, the others are moved to the front and solved
//! as a smaller problem of their own, to a fraction of the present violation. The settled residuals
//! then catch up with the net change, in one pass, and are judged again. The solver therefore
//! ends only when every row meets the tolerance.

use std::ops::Range;

use super::engine::{Engine, Update};
use super::select::Offsets;
use super::smo::WorkingSet;
use super::{Extremes, Variable};
use crate::crew::Crew;
use crate::{Error, Result, Stop};

/// The variables in a first working set, whose block of kernel values stays near the L2 cache.
const SET: usize = 512;
/// A hard problem's sets grow by one variable for every so many steps, up to a limit.
const GROWTH: u64 = 16;
const LARGEST_SET: u64 = 2048;
/// A round, and a nested problem, end at this share of the violation that they started with.
const REDUCTION: f64 = 0.1;
/// Variables are set aside only if that leaves at most this share of them.
const KEPT: f64 = 0.7;
/// A group of the working set is padded to a multiple of this: a cache line of `f32`.
const PADDING: usize = 16;
/// An unbounded coefficient of this size shows that the problem has no solution.
const RUNAWAY: f64 = 1e11;

pub(super) struct Solver<'a> {
    pub engine: Box<dyn Engine + 'a>,
    /// These three and the offsets are by position, with the active variables first.
    pub variables: Vec<Variable>,
    pub points: Vec<u32>,
    /// `t - Kβ`.
    pub residuals: Vec<f64>,
    offsets: Vec<Offsets>,
    pub epsilon: f64,
    largest_target: f64,
    pub shrinking: bool,
    pub iterations: u64,
    pub max_iterations: u64,
    /// The sum of the squares of all steps, to which the rounding in the residuals is proportional.
    pub travel: f64,
    /// Why it cannot go on.
    pub halt: Option<Stop>,
    /// The positions that the last round leaves to the next.
    carried: Vec<usize>,
    chosen: Vec<bool>,
}

impl<'a> Solver<'a> {
    /// A solver whose residuals are yet to be computed, by [`Solver::refresh`].
    pub fn new(
        engine: Box<dyn Engine + 'a>,
        variables: Vec<Variable>,
        points: Vec<u32>,
        epsilon: f64,
    ) -> Self {
        let len = variables.len();
        let groups = variables.iter().map(|variable| usize::from(variable.group) + 1).max();
        Self {
            engine,
            largest_target: variables.iter().map(|it| it.target.abs()).fold(0.0, f64::max),
            variables,
            points,
            residuals: vec![0.0; len],
            offsets: vec![Offsets::new(len); groups.unwrap_or(1)],
            epsilon,
            shrinking: true,
            iterations: 0,
            max_iterations: u64::MAX,
            travel: 0.0,
            halt: None,
            carried: Vec::new(),
            chosen: vec![false; len],
        }
    }

    /// Computes every residual afresh.
    pub fn refresh(&mut self, crew: &mut Crew) -> Result<()> {
        self.refresh_first(crew, self.variables.len())
    }

    /// Computes afresh the residuals that an error of `doubt` could make part of a violating pair.
    pub fn refresh_doubtful(&mut self, crew: &mut Crew, doubt: f64) -> Result<()> {
        let len = self.variables.len();
        let widen = |Extremes { rising, falling }| Extremes {
            rising: rising.max(falling) + doubt,
            falling: falling.min(rising) - doubt,
        };
        let limits: Vec<_> = self.extremes(len).into_iter().map(widen).collect();
        let doubtful = self.bring_forward(&self.contenders(len, &limits));
        self.refresh_first(crew, doubtful)
    }

    fn refresh_first(&mut self, crew: &mut Crew, len: usize) -> Result<()> {
        let residuals = self.residuals[..len].iter_mut().zip(&self.variables);
        residuals.for_each(|(residual, variable)| *residual = variable.target);
        let betas = self.variables.iter().map(|variable| variable.beta).enumerate();
        let moves: Vec<_> = betas.filter(|&(_, beta)| beta != 0.0).collect();
        self.travel = moves.iter().map(|(_, beta)| beta * beta).sum();
        self.update(crew, &moves, 0..len)
    }

    fn extremes(&self, len: usize) -> Vec<Extremes> {
        self.offsets.iter().map(|group| group.extremes(&self.residuals[..len])).collect()
    }

    /// Goes on until the violation is within `tolerance`, or `halt` says why not.
    pub fn solve(&mut self, crew: &mut Crew, tolerance: f64) -> Result<()> {
        (0..self.variables.len()).for_each(|at| self.place(at));
        self.descend(crew, self.variables.len(), tolerance)
    }

    fn place(&mut self, at: usize) {
        let variable = &self.variables[at];
        let offsets = &mut self.offsets[usize::from(variable.group)];
        [offsets.rising[at], offsets.falling[at]] = variable.offsets(self.epsilon);
    }

    fn update(
        &mut self,
        crew: &mut Crew,
        moves: &[(usize, f64)],
        range: Range<usize>,
    ) -> Result<()> {
        let Self { points, variables, residuals, .. } = self;
        self.engine.update(crew, Update { moves, range, points, variables, residuals })
    }

    /// Solves for the first `len` variables.
    fn descend(&mut self, crew: &mut Crew, len: usize, tolerance: f64) -> Result<()> {
        loop {
            let extremes = self.extremes(len);
            let violation = extremes.iter().map(|group| group.violation()).fold(0.0, f64::max);
            if violation <= tolerance || self.halt.is_some() {
                return Ok(());
            }
            if crew.watch.poll()? {
                self.halt = Some(Stop::Monitor);
            } else if self.iterations >= self.max_iterations {
                self.halt = Some(Stop::IterationLimit);
            } else if extremes.iter().all(|group| group.is_only_rounding(self.largest_target)) {
                self.halt = Some(Stop::Stalled);
            } else if let Some(active) = self.shrink(len, &extremes) {
                self.nest(crew, active..len, tolerance.max(REDUCTION * violation))?;
            } else {
                self.round(crew, len, &extremes, violation, tolerance)?;
            }
        }
    }

    /// Solves for the variables before the `settled` ones, whose residuals then catch up.
    fn nest(&mut self, crew: &mut Crew, settled: Range<usize>, tolerance: f64) -> Result<()> {
        let active = settled.start;
        let outer: Vec<_> = self.variables[..active].iter().map(|v| (v.mark, v.beta)).collect();
        // Positions are permuted meanwhile, so each variable is marked with its present one.
        self.variables[..active].iter_mut().zip(0..).for_each(|(variable, at)| variable.mark = at);
        self.descend(crew, active, tolerance)?;
        let mut moves = Vec::new();
        for (at, variable) in self.variables[..active].iter_mut().enumerate() {
            let before;
            (variable.mark, before) = outer[variable.mark as usize];
            if variable.beta != before {
                moves.push((at, variable.beta - before));
            }
        }
        self.update(crew, &moves, settled)
    }

    /// Moves the unsettled variables to the front and counts them, if enough others are settled.
    fn shrink(&mut self, len: usize, extremes: &[Extremes]) -> Option<usize> {
        if !self.shrinking || len <= SET {
            return None;
        }
        let unsettled = self.contenders(len, extremes);
        let active = unsettled.iter().filter(|&&flag| flag).count();
        (active as f64 <= KEPT * len as f64).then(|| self.bring_forward(&unsettled))
    }

    fn contenders(&self, len: usize, limits: &[Extremes]) -> Vec<bool> {
        let mut flags = vec![false; len];
        for (offsets, &limits) in self.offsets.iter().zip(limits) {
            let contenders = offsets.contenders(&self.residuals[..len], limits);
            flags.iter_mut().zip(contenders).for_each(|(flag, contends)| *flag |= contends);
        }
        flags
    }

    /// Moves the flagged positions before the others, and counts them.
    fn bring_forward(&mut self, unsettled: &[bool]) -> usize {
        let (len, active) = (unsettled.len(), unsettled.iter().filter(|&&flag| flag).count());
        let leaving = (0..active).filter(|&at| !unsettled[at]);
        let swaps: Vec<_> = leaving.zip((active..len).filter(|&at| unsettled[at])).collect();
        self.carried.retain(|&at| unsettled[at]);
        for at in self.carried.iter_mut().filter(|at| **at >= active) {
            *at = swaps[swaps.partition_point(|swap| swap.1 < *at)].0;
        }
        for &(a, b) in &swaps {
            self.variables.swap(a, b);
            self.points.swap(a, b);
            self.residuals.swap(a, b);
            for offsets in &mut self.offsets {
                offsets.rising.swap(a, b);
                offsets.falling.swap(a, b);
            }
        }
        self.engine.exchange(len, &swaps);
        active
    }

    /// A costly kernel starts with smaller sets, since each needless move costs it a column.
    fn set_size(&self) -> usize {
        let least = if self.engine.is_cached() { SET / 2 } else { SET };
        let grown = (self.iterations / GROWTH).min(LARGEST_SET) as usize;
        least.max(grown - grown % (SET / 2))
    }

    /// The worst violators, after the variables that the last round left.
    fn choose(&mut self, len: usize, extremes: &[Extremes]) -> Vec<usize> {
        let size = self.set_size();
        if len <= SET.max(size) {
            return (0..len).collect();
        }
        let mut set = std::mem::take(&mut self.carried);
        set.truncate(size / 2);
        set.iter().for_each(|&at| self.chosen[at] = true);
        let count = size / (2 * self.offsets.len());
        let lists: Vec<_> = (self.offsets.iter().zip(extremes))
            .flat_map(|(offsets, &extremes)| offsets.worst(&self.residuals[..len], extremes, count))
            .collect();
        let carried = set.len();
        for &at in (0..count).flat_map(|rank| lists.iter().filter_map(move |list| list.get(rank))) {
            if set.len() < size && !std::mem::replace(&mut self.chosen[at], true) {
                set.push(at);
            }
        }
        set.iter().for_each(|&at| self.chosen[at] = false);
        set.rotate_left(carried);
        set
    }

    fn working_set(&self, chosen: &[usize], extremes: &[Extremes]) -> WorkingSet {
        let (mut positions, mut variables, mut residuals) = (Vec::new(), Vec::new(), Vec::new());
        let mut groups = Vec::new();
        for (group, extremes) in extremes.iter().enumerate() {
            let start = positions.len();
            positions.extend(
                chosen.iter().filter(|&&at| usize::from(self.variables[at].group) == group),
            );
            variables.extend(positions[start..].iter().map(|&at: &usize| self.variables[at]));
            let Some(&last) = positions[start..].last() else { continue };
            let end = positions.len().next_multiple_of(PADDING);
            positions.resize(end, last);
            variables
                .resize(end, Variable { beta: 0.0, low: 0.0, high: 0.0, ..self.variables[last] });
            let level = extremes.middle();
            residuals.extend(positions[start..].iter().map(|&at| self.residuals[at] - level));
            groups.push(start..end);
        }
        WorkingSet { positions, variables, residuals, groups, epsilon: self.epsilon }
    }

    fn round(
        &mut self,
        crew: &mut Crew,
        len: usize,
        extremes: &[Extremes],
        violation: f64,
        tolerance: f64,
    ) -> Result<()> {
        let chosen = self.choose(len, extremes);
        let mut set = self.working_set(&chosen, extremes);
        let whole = chosen.len() == len;
        let (fraction, patience) =
            if whole { (1e-4, 100_000) } else { (REDUCTION, 4 * chosen.len() as u64) };
        let goal = (fraction * violation).max(tolerance / 2.0);
        let limit = patience.min(self.max_iterations - self.iterations);
        let taken = self.engine.optimise(crew, &self.points, &mut set, (goal, limit));
        self.iterations += taken;
        crew.watch.advance(taken, violation);

        let (mut moves, mut steps) = (Vec::new(), vec![0.0; set.positions.len()]);
        for (slot, (&at, now)) in set.positions.iter().zip(&set.variables).enumerate() {
            if now.low < now.high && now.beta != self.variables[at].beta {
                if now.high.is_infinite() && now.beta.abs() > RUNAWAY {
                    return Err(Error::NotSeparable);
                }
                steps[slot] = now.beta - std::mem::replace(&mut self.variables[at].beta, now.beta);
                self.travel += steps[slot].powi(2);
                moves.push((at, steps[slot]));
                self.place(at);
            }
        }
        if moves.is_empty() {
            self.halt = Some(Stop::Stalled);
        }
        self.carried = chosen.into_iter().filter(|&at| self.variables[at].is_free()).collect();
        if !whole {
            return self.update(crew, &moves, 0..len);
        }
        let mut totals: Vec<_> = set.positions.iter().map(|&at| self.residuals[at]).collect();
        self.engine.update_set(&set, &steps, &mut totals);
        set.positions.iter().zip(totals).for_each(|(&at, total)| self.residuals[at] = total);
        Ok(())
    }
}
