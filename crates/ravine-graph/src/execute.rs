//! Running plans.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

use ravine_kernels::{FlushSubnormals, Isa, Kernel, Real, Scratch, Spaces, Team};

use crate::ir::{Input, SliceLimit, Source};
use crate::plan::{ARENA, CONSTANTS, FIRST_INPUT, LoopPlan, Stage};
use crate::ranks::Exchange;
use crate::{Array, Dtype, Error, Param, Params, Plan, Ranks, Result, Values, with_values};

/// The memory in which one thread runs a [`Plan`]. Running allocates nothing.
pub struct Runner {
    plan: Arc<Plan>,
    isa: Isa,
    arena: Values,
    /// One buffer for each input, which is empty for a parameter.
    inputs: Vec<Values>,
    /// Which of those the caller fills.
    fed: Vec<usize>,
    /// The size of each input.
    sizes: Vec<usize>,
    outputs: Vec<Values>,
    machine: AnyMachine,
}

enum AnyMachine {
    F32(Machine<f32>),
    F64(Machine<f64>),
}

struct Machine<T> {
    /// The plan's spaces, then those of the loop that it is in, and so on.
    spaces: Vec<*mut T>,
    /// One for each seat of the team.
    scratch: Vec<Scratch<T>>,
}

// SAFETY: the addresses are set afresh by every run and mean nothing between runs.
unsafe impl<T: Send> Send for Machine<T> {}

impl Runner {
    /// Allocates what the plan needs.
    pub fn new(plan: impl Into<Arc<Plan>>) -> Self {
        let plan: Arc<Plan> = plan.into();
        let zeros = |len| Values::zeros(plan.dtype, len);
        let source = |input: usize| plan.inputs[input].source;
        let buffer = |input: usize| match source(input) {
            Source::Param(_) => zeros(0),
            Source::Fed(_) | Source::Key => zeros(plan.inputs[input].shape.size()),
        };
        Self {
            isa: Isa::best(),
            arena: zeros(plan.arena),
            inputs: (0..plan.inputs.len()).map(buffer).collect(),
            fed: (0..plan.inputs.len())
                .filter(|&input| matches!(source(input), Source::Fed(_)))
                .collect(),
            sizes: plan.inputs.iter().map(|input| input.shape.size()).collect(),
            outputs: plan.outputs.iter().map(|&len| zeros(len)).collect(),
            machine: match plan.dtype {
                Dtype::F32 => AnyMachine::F32(Machine::new(&plan)),
                Dtype::F64 => AnyMachine::F64(Machine::new(&plan)),
            },
            plan,
        }
    }

    /// Runs with this instruction set rather than the fastest.
    #[doc(hidden)]
    pub fn with_isa(self, isa: Isa) -> Self {
        Self { isa, ..self }
    }

    /// The plan that it runs.
    pub fn plan(&self) -> &Arc<Plan> {
        &self.plan
    }

    /// The buffer of an input, by the order in which inputs were traced. Runs leave it as it is.
    pub fn input(&mut self, index: usize) -> &mut Values {
        &mut self.inputs[self.fed[index]]
    }

    /// As [`Array::gather`] into an input, but each thread copies the part that it will read.
    ///
    /// # Panics
    /// If a row is out of range.
    #[doc(hidden)]
    pub fn gather(&mut self, index: usize, array: &Array, rows: &[u32]) {
        /// The fewest numbers that are worth a thread.
        const SHARE: usize = 2048;
        let (input, width) = (self.fed[index], array.width());
        let to = &mut self.inputs[input];
        let ways = (to.len() / SHARE).min(self.plan.threads);
        if ways < 2 || to.len() != rows.len() * width {
            return array.gather(rows, to);
        }
        assert!(rows.iter().all(|&row| (row as usize) < array.rows()), "a row is out of range");
        let by_columns = self.plan.cuts_columns(input);
        with_values!(to, |to| {
            let first = AtomicPtr::new(to.as_mut_ptr());
            let copy = |way: usize, _| {
                let share = |len: usize| len * way / ways..len * (way + 1) / ways;
                let (down, across) = match by_columns {
                    true => (0..rows.len(), share(width)),
                    false => (share(rows.len()), 0..width),
                };
                // SAFETY: the threads' rectangles lie inside the buffer, and do not overlap.
                let lines = down.clone().map(|row| unsafe {
                    let start = first.load(Relaxed).add(row * width + across.start);
                    slice::from_raw_parts_mut(start, across.len())
                });
                array.copy_rows(&rows[down], across.start, lines);
            };
            Team::with(self.plan.threads, |team| team.run(ways, &copy));
        });
    }

    /// An output of the last run.
    pub fn output(&self, index: usize) -> &Values {
        &self.outputs[index]
    }

    /// Takes an output of the last run without copying it, and leaves `other` in its place.
    ///
    /// # Panics
    /// If they differ in type or length.
    #[doc(hidden)]
    pub fn swap_output(&mut self, index: usize, other: &mut Values) {
        let output = &mut self.outputs[index];
        assert!(output.dtype() == other.dtype() && output.len() == other.len(), "they differ");
        std::mem::swap(output, other);
    }

    /// Copies an output of the last run to an input of the same size.
    #[doc(hidden)]
    pub fn feed_back(&mut self, output: usize, input: usize) {
        self.inputs[self.fed[input]].copy_from(&self.outputs[output]);
    }

    /// Chooses the random numbers of later runs, by a seed and a step.
    pub fn set_key(&mut self, seed: u64, step: u64) {
        // For one seed, every step below 2³² has its own key.
        let first = seed.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let key = first.wrapping_add(step) as u32;
        if let Some(input) = self.plan.inputs.iter().position(|input| input.source == Source::Key) {
            self.inputs[input].assign_indices([key]);
        }
    }

    /// Runs the plan. Each parameter that it assigns must be in `written`, and each other one that
    /// it reads in either list. If there is an error, nothing has changed.
    pub fn run(&mut self, read: &[&Params], written: &mut [&mut Params]) -> Result<()> {
        self.run_among(&(), read, written)
    }

    /// Runs a plan that was traced on a [`Share`](crate::Share) of a batch, as the other ranks run
    /// theirs. If one of them is lost, what the plan assigns may be half written.
    #[doc(hidden)]
    pub fn run_among(
        &mut self,
        ranks: &dyn Ranks,
        read: &[&Params],
        written: &mut [&mut Params],
    ) -> Result<()> {
        let Self { plan, isa, arena, inputs, sizes, outputs, machine, .. } = self;
        let mut set = |space: usize, address: *mut ()| match machine {
            AnyMachine::F32(machine) => machine.spaces[space] = address.cast(),
            AnyMachine::F64(machine) => machine.spaces[space] = address.cast(),
        };
        set(ARENA, writable(arena));
        for (index, (input, buffer)) in plan.inputs.iter().zip(inputs).enumerate() {
            let address = match &input.source {
                Source::Param(param) => {
                    locate(param, plan.replaced[index], (plan.dtype, sizes[index]), read, written)?
                }
                Source::Fed(_) | Source::Key => {
                    let fits = buffer.dtype() == plan.dtype && buffer.len() == sizes[index];
                    assert!(fits, "an input's buffer was swapped for one of another size or type");
                    check_indices(buffer, input)?;
                    readable(buffer)
                }
            };
            set(FIRST_INPUT + index, address);
        }
        for (index, output) in outputs.iter_mut().enumerate() {
            set(FIRST_INPUT + plan.inputs.len() + index, writable(output));
        }
        // SAFETY: every space now has the plan's type and size, and stays borrowed for the run.
        unsafe {
            match machine {
                AnyMachine::F32(machine) => machine.run(plan, *isa, |a, b| ranks.sum_f32(a, b)),
                AnyMachine::F64(machine) => machine.run(plan, *isa, |a, b| ranks.sum_f64(a, b)),
            }
        }
    }
}

fn readable(values: &Values) -> *mut () {
    with_values!(values, |values| values.as_ptr().cast_mut().cast())
}

fn writable(values: &mut Values) -> *mut () {
    with_values!(values, |values| values.as_mut_ptr().cast())
}

fn check_indices(indices: &Values, input: &Input) -> Result<()> {
    let check = |part: Range<usize>, limit: usize| {
        let largest = with_values!(indices, |indices| indices[part]
            .iter()
            .fold(0, |largest, index| index.to_index().max(largest)));
        let message =
            || format!("a label or index is {largest}, but only 0 to {} exist", limit - 1);
        if (largest as usize) < limit { Ok(()) } else { Err(Error::Input(message())) }
    };
    input.limit.map_or(Ok(()), |limit| check(0..indices.len(), limit))?;
    for &SliceLimit { axis, ref range, limit } in &input.slice_limits {
        let step = input.shape.strides()[axis];
        for first in (0..indices.len()).step_by(step * input.shape[axis]) {
            check(first + range.start * step..first + range.end * step, limit)?;
        }
    }
    Ok(())
}

fn locate(
    param: &Param,
    assigned: bool,
    (dtype, size): (Dtype, usize),
    read: &[&Params],
    written: &mut [&mut Params],
) -> Result<*mut ()> {
    let fits = |values: &Values| values.dtype() == dtype && values.len() == size;
    let mut writables = written.iter_mut().filter_map(|params| params.get_mut(param));
    let mut readables = read.iter().filter_map(|params| params.get(param));
    if let Some(values) = writables.find(|values| fits(values)) {
        Ok(writable(values))
    } else if let Some(values) = readables.find(|values| !assigned && fits(values)) {
        Ok(readable(values))
    } else {
        let access = if assigned { "assigns" } else { "reads" };
        let shape = param.shape();
        Err(Error::Input(format!(
            "the plan {access} an {dtype} parameter of shape {shape:?} from a `Params` that it was not given"
        )))
    }
}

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
    fn new(plan: &Plan) -> Self {
        let kernels = plan.kernels();
        let scratch = (0..Team::seats(plan.threads)).map(|_| Scratch::new(kernels.iter().copied()));
        Self {
            spaces: vec![ptr::null_mut(); depth(plan, Team::seats(plan.threads))],
            scratch: scratch.collect(),
        }
    }

    /// # Safety
    /// The arena, inputs and outputs are set to separate memory of the sizes that the plan states.
    unsafe fn run(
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
