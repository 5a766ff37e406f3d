//! The memory in which a plan runs, and checking what a caller lends it.

mod machine;

use std::ops::Range;
use std::slice;
use std::sync::Arc;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use ravine_kernels::{Isa, Real, Team};

use self::machine::Machine;
use crate::ir::{Input, SliceLimit, Source};
use crate::plan::{ARENA, FIRST_INPUT};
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
