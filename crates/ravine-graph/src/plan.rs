//! A compiled graph: kernels in stages, over numbered spaces of memory.

use std::fmt;

use ravine_kernels::{Dtype, Kernel, Part, Place, Product};

use crate::ir::{Input, Source};
use crate::ranks::Exchange;
use crate::{Error, Param, Result, Values};

/// The space of temporaries, which belongs to the runner.
pub(crate) const ARENA: usize = 0;
/// The space of the plan's own constants.
pub(crate) const CONSTANTS: usize = 1;
/// The space of the first input. The other inputs follow, and then the returned outputs.
pub(crate) const FIRST_INPUT: usize = 2;

/// A compiled [`Graph`](crate::Graph). It holds no state, so any number of runners may share it.
/// It prints as one line for each kernel, with a number where a stage begins.
#[derive(Debug)]
pub struct Plan {
    pub(crate) dtype: Dtype,
    pub(crate) inputs: Vec<Input>,
    /// Which inputs get new values.
    pub(crate) replaced: Vec<bool>,
    /// The size of each returned output.
    pub(crate) outputs: Vec<usize>,
    pub(crate) constants: Values,
    pub(crate) arena: usize,
    pub(crate) stages: Vec<Stage>,
    /// How many threads the stages have work for.
    pub(crate) threads: usize,
}

/// Work that needs only the results of earlier stages.
#[derive(Debug, Default)]
pub(crate) struct Stage {
    pub kernels: Vec<Kernel>,
    /// For each thread, the parts that it runs, by kernel.
    pub shares: Vec<Vec<(usize, Part)>>,
    pub loops: Vec<LoopPlan>,
    /// No stage has two, since each waits for the one before.
    pub exchange: Option<Exchange>,
}

/// A compiled scan.
#[derive(Debug)]
pub(crate) struct LoopPlan {
    /// The body for a chunk of rows, and then another if the last chunk is shorter.
    pub bodies: Vec<Plan>,
    /// How many chunks there are. Each goes through all the trips on its own.
    pub chunks: usize,
    pub trips: Place,
    pub length: usize,
    pub reverse: bool,
    /// Where each part of the state starts from, and its size. The state itself is the body's first
    /// inputs.
    pub initial: Vec<(Place, usize)>,
    /// The bodies' arenas: `room` for each thread that may take a chunk.
    pub arena: Place,
    pub room: usize,
    /// The body's inputs and outputs.
    pub spaces: Vec<Walk>,
}

/// A place, and how far it moves from one position to the next and from one chunk to the next.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Walk {
    pub place: Place,
    pub trip: usize,
    pub chunk: usize,
}

impl Plan {
    /// How many kernels it has, with those in loops.
    #[doc(hidden)]
    pub fn kernel_count(&self) -> usize {
        self.kernels().len()
    }

    /// The size of a runner's temporaries in bytes.
    #[doc(hidden)]
    pub fn arena_bytes(&self) -> usize {
        self.arena * self.dtype.bytes()
    }

    /// Itself, unless the system would refuse a runner its temporaries, which would end the process.
    #[doc(hidden)]
    pub fn affordable(self) -> Result<Self> {
        let bytes = self.arena_bytes();
        let mut trial = Vec::<u8>::new();
        trial.try_reserve_exact(bytes).map_err(|_| Error::OutOfMemory(bytes))?;
        // The compiler may drop an allocation that nothing reads.
        std::hint::black_box(trial);
        Ok(self)
    }

    /// How many threads it has work for.
    #[doc(hidden)]
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// The parameters that a run gives new values.
    #[doc(hidden)]
    pub fn assigned(&self) -> impl Iterator<Item = Param> {
        self.inputs.iter().zip(&self.replaced).filter_map(|(input, replaced)| match input.source {
            Source::Param(param) if *replaced => Some(param),
            _ => None,
        })
    }

    pub(crate) fn spaces(&self) -> usize {
        FIRST_INPUT + self.inputs.len() + self.outputs.len()
    }

    /// Whether an input is the left factor of an early product that is cut along its depth.
    pub(crate) fn cuts_columns(&self, input: usize) -> bool {
        self.stages.iter().take(2).flat_map(|stage| &stage.kernels).any(|kernel| {
            matches!(kernel, Kernel::Product(Product { batch: 2.., left, .. })
                if left.place.space == FIRST_INPUT + input && left.strides[0] < left.strides[1])
        })
    }

    pub(crate) fn bodies(&self) -> impl Iterator<Item = &Plan> {
        self.stages.iter().flat_map(|stage| &stage.loops).flat_map(|repeated| &repeated.bodies)
    }

    pub(crate) fn kernels(&self) -> Vec<&Kernel> {
        let own = self.stages.iter().flat_map(|stage| &stage.kernels);
        own.chain(self.bodies().flat_map(Plan::kernels)).collect()
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (number, stage) in (1..).zip(&self.stages) {
            let mut lines: Vec<String> = stage.kernels.iter().map(Kernel::to_string).collect();
            for repeated in &stage.loops {
                let LoopPlan { length, chunks, .. } = *repeated;
                let cut = if chunks > 1 {
                    format!(", in {chunks} chunks of rows")
                } else {
                    String::new()
                };
                lines.push(format!("loop of up to {length} trips{cut}:"));
                lines.extend(repeated.bodies[0].to_string().lines().map(str::to_owned));
            }
            lines.extend(stage.exchange.map(|it| format!("sum of {} over ranks", it.len)));
            for (index, line) in lines.iter().enumerate() {
                writeln!(
                    f,
                    "{:>2} {line}",
                    if index == 0 { format!("{number}") } else { String::new() }
                )?;
            }
        }
        Ok(())
    }
}
