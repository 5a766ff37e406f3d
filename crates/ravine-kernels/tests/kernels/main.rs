//! The kernels against plain loops, on every instruction set that this processor has.

mod math;
mod product;
mod team;

use ravine_kernels::{Isa, Kernel, Place, Real, Scratch, Spaces};

fn start_of(space: usize) -> Place {
    Place { space, offset: 0 }
}

/// Runs a kernel, split `ways`, whose operands lie inside `memory`, one space to each entry.
fn run<T: Real>(kernel: &Kernel, ways: usize, isa: Isa, memory: &mut [Vec<T>]) {
    let spaces: Vec<*mut T> = memory.iter_mut().map(|space| space.as_mut_ptr()).collect();
    let mut scratch = Scratch::new([kernel]);
    for part in kernel.split(ways) {
        // SAFETY: each test sizes its spaces for its kernel, and gives each output its own.
        unsafe { kernel.run(&part, Spaces(&spaces), &mut scratch, isa) };
    }
}
