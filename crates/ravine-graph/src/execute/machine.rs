//! Taking a team through a plan's stages and loops, once every space has its address.

use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

use ravine_kernels::{FlushSubnormals, Isa, Kernel, Real, Scratch, Spaces, Team};

use super::readable;
use crate::plan::{ARENA, CONSTANTS, FIRST_INPUT, LoopPlan, Stage};
use crate::ranks::Exchange;
use crate::{Plan, Result};

pub(super) struct Machine<T> {
    /// The plan's spaces, then those of the loop that it is in, and so on.
    pub spaces: Vec<*mut T>,
    /// One for each seat of the team.
    scratch: Vec<Scratch<T>>,
}

// SAFETY: the addresses are set afresh by every run and mean nothing between runs.
unsafe impl<T: Send> Send for Machine<T> {}

/// How many addresses a plan and its loops need at once, on this many seats.
fn depth(plan: &Plan, seats: usize) -> usize {
    let loops = plan.stages.iter().flat_map(|stage| &stage.loops);
    let inner = loops.map(|repeated| match repeated.chunks {
        1 => depth(&repeated.bodies[0], seats),
        _ => seats * seat_depth(repeated),
    });
    plan.spaces() + inner.max().unwrap_or(0)
}

/// The addresses of one thread in a loop of chunks, and a gap that keeps them out of others' lines.
fn seat_depth(repeated: &LoopPlan) -> usize {
    repeated.bodies.iter().map(|body| depth(body, 1)).max().unwrap_or(0) + 16
}

impl<T: Real> Machine<T> {
    pub fn new(plan: &Plan) -> Self {
        let kernels = plan.kernels();
        let scratch = (0..Team::seats(plan.threads)).map(|_| Scratch::new(kernels.iter().copied()));
        Self {
            spaces: vec![ptr::null_mut(); depth(plan, Team::seats(plan.threads))],
            scratch: scratch.collect(),
        }
    }

    /// # Safety
    /// The arena, inputs and outputs are set to separate memory of the sizes that the plan states.
    pub unsafe fn run(
        &mut self,
        plan: &Plan,
        isa: Isa,
        sum: impl Fn(&[T], &mut [T]) -> Result<()>,
    ) -> Result<()> {
        let _flush = FlushSubnormals::begin();
        for stages in plan.stages.split_inclusive(|stage| stage.exchange.is_some()) {
            // SAFETY: the caller's promise.
            unsafe { self.run_stages(plan, stages, isa) };
            if let Some(Exchange { terms, sums, len, .. }) = stages[stages.len() - 1].exchange {
                let spaces = Spaces(&self.spaces);
                // SAFETY: the two are separate buffers of this length, and no kernel is running.
                unsafe {
                    let sums = slice::from_raw_parts_mut(spaces.at(sums), len);
                    sum(slice::from_raw_parts(spaces.at(terms), len), sums)?;
                }
            }
        }
        Ok(())
    }

    unsafe fn run_stages(&mut self, plan: &Plan, stages: &[Stage], isa: Isa) {
        let (spaces, scratch) = (&mut self.spaces, &mut self.scratch[..]);
        // SAFETY: the caller's promise.
        unsafe {
            if scratch.len() == 1 {
                Crew { team: None, scratch, isa }.run(plan, stages, spaces);
            } else {
                Team::with(plan.threads, |team| {
                    Crew { team: Some(team), scratch, isa }.run(plan, stages, spaces)
                });
            }
        }
    }
}

/// The threads of one run.
struct Crew<'a, T> {
    team: Option<&'a mut Team>,
    scratch: &'a mut [Scratch<T>],
    isa: Isa,
}

// The compiler keeps each operand inside its space, and each stage free of conflicting accesses.
// With the promise made to `Machine::run`, that is all that these functions need.
impl<T: Real> Crew<'_, T> {
    unsafe fn run(&mut self, plan: &Plan, stages: &[Stage], spaces: &mut [*mut T]) {
        let (own, inner) = spaces.split_at_mut(plan.spaces());
        own[CONSTANTS] = readable(&plan.constants).cast();
        for stage in stages {
            // SAFETY: see above.
            unsafe {
                self.run_kernels(stage, Spaces(own));
                stage.loops.iter().for_each(|repeated| self.run_loop(repeated, Spaces(own), inner));
            }
        }
    }

    unsafe fn run_kernels(&mut self, stage: &Stage, spaces: Spaces<'_, T>) {
        let (shares, isa) = (stage.shares.len(), self.isa);
        let job = |share: usize, scratch: &mut Scratch<T>| {
            for (kernel, part) in &stage.shares[share] {
                // SAFETY: see above.
                unsafe { stage.kernels[*kernel].run(part, spaces, scratch, isa) };
            }
        };
        match &mut self.team {
            Some(team) if shares > 1 => team.run_with(shares, self.scratch, job),
            _ => (0..shares).for_each(|share| job(share, &mut self.scratch[0])),
        }
    }

    unsafe fn run_loop(
        &mut self,
        repeated: &LoopPlan,
        outer: Spaces<'_, T>,
        spaces: &mut [*mut T],
    ) {
        let LoopPlan { length, chunks, ref initial, spaces: ref walks, .. } = *repeated;
        // SAFETY: see above; no position reaches the length. Chunks write apart from each other, and
        // no two run on one seat at once.
        unsafe {
            let trips = length.min(outer.at(repeated.trips).read().to_index() as usize);
            for (&(initial, size), state) in initial.iter().zip(walks) {
                ptr::copy_nonoverlapping(outer.at(initial), outer.at(state.place), size);
            }
            for output in &walks[repeated.bodies[0].inputs.len()..] {
                let first = outer.at(output.place).add(trips * output.trip);
                slice::from_raw_parts_mut(first, (length - trips) * output.trip).fill(T::ZERO);
            }
            let Some(team) = self.team.as_mut().filter(|_| chunks > 1) else {
                let run = |chunk| self.run_chunk(repeated, [chunk, 0, trips], outer, spaces);
                return (0..chunks).for_each(run);
            };
            let (depth, isa) = (seat_depth(repeated), self.isa);
            let (scratch, spaces) =
                (AtomicPtr::new(self.scratch.as_mut_ptr()), AtomicPtr::new(spaces.as_mut_ptr()));
            team.run(chunks, &|chunk, seat| {
                let scratch = slice::from_raw_parts_mut(scratch.load(Relaxed).add(seat), 1);
                let spaces =
                    slice::from_raw_parts_mut(spaces.load(Relaxed).add(seat * depth), depth);
                Crew { team: None, scratch, isa }.run_chunk(
                    repeated,
                    [chunk, seat, trips],
                    outer,
                    spaces,
                );
            });
        }
    }

    unsafe fn run_chunk(
        &mut self,
        repeated: &LoopPlan,
        [chunk, seat, trips]: [usize; 3],
        outer: Spaces<'_, T>,
        spaces: &mut [*mut T],
    ) {
        let is_last = chunk + 1 == repeated.chunks;
        let body = &repeated.bodies[if is_last { repeated.bodies.len() - 1 } else { 0 }];
        // SAFETY: see above.
        unsafe {
            spaces[ARENA] = outer.at(repeated.arena).add(seat * repeated.room);
            for kernel in body.stages.iter().flat_map(|stage| &stage.kernels) {
                if let Kernel::Product(product) = kernel {
                    product.forget(Spaces(spaces));
                }
            }
            for trip in 0..trips {
                let position = if repeated.reverse { trips - 1 - trip } else { trip };
                for (space, walk) in spaces[FIRST_INPUT..].iter_mut().zip(&repeated.spaces) {
                    *space = outer.at(walk.place).add(position * walk.trip + chunk * walk.chunk);
                }
                self.run(body, &body.stages, spaces);
            }
        }
    }
}
