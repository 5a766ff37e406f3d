//! Ordering jobs into stages, and deciding which buffers live in the caller's memory.

use ravine_kernels::{Kernel, Place, Role};

use super::job::{Access, Job};
use super::layout::{Layout, Origin, View};
use super::lower::{Work, finished};
use super::program::{can_overwrite, operand, single};
use crate::plan::{CONSTANTS, FIRST_INPUT};

pub(super) struct Schedule {
    pub stages: Vec<Vec<Job>>,
    pub sizes: Vec<usize>,
    /// The place of each buffer that is not a temporary.
    pub homes: Vec<Option<Place>>,
}

pub(super) fn schedule(work: Work, layout: &Layout) -> Schedule {
    let Work { jobs, sizes } = work;
    let mut stages = earliest_stages(jobs, sizes.len());
    let mut homes = vec![None; sizes.len()];
    let mut settle = |buffer: usize, space: usize| homes[buffer] = Some(Place { space, offset: 0 });
    for (id, value) in layout.values.iter().enumerate() {
        match value.origin {
            Origin::Input => settle(id, FIRST_INPUT + id),
            Origin::Constants => settle(id, CONSTANTS),
            _ => {}
        }
    }

    let mut returned = FIRST_INPUT + layout.inputs..;
    let mut copies = Vec::new();
    for &(new, replaced) in &layout.outputs {
        match replaced {
            None => settle(new, returned.next().expect("the range has no end")),
            Some(old) if can_replace_in_place(&mut stages, old, new) => {
                settle(new, FIRST_INPUT + old)
            }
            Some(old) => {
                let shape = layout.values[old].shape;
                let [from, to] = [(Role::Input, new), (Role::Output, old)]
                    .map(|(role, id)| operand(role, &View::whole(id, shape)));
                copies.push(Job::Kernel(Kernel::Fused(finished(single(
                    from,
                    to,
                    &shape.squeezed(),
                )))));
            }
        }
    }
    stages.extend((!copies.is_empty()).then_some(copies));
    Schedule { stages, sizes, homes }
}

/// Puts each job in the stage after the last job that writes what it reads.
fn earliest_stages(mut jobs: Vec<Job>, buffers: usize) -> Vec<Vec<Job>> {
    let mut writers = vec![Vec::new(); buffers];
    for (index, job) in jobs.iter_mut().enumerate() {
        job.buffers(Access::Write).into_iter().for_each(|buffer| writers[buffer].push(index));
    }
    let (mut followers, mut awaited) = (vec![Vec::new(); jobs.len()], vec![0; jobs.len()]);
    for (index, job) in jobs.iter_mut().enumerate() {
        for &writer in job.buffers(Access::Read).into_iter().flat_map(|buffer| &writers[buffer]) {
            if writer != index {
                followers[writer].push(index);
                awaited[index] += 1;
            }
        }
    }

    let mut ready: Vec<usize> = (0..jobs.len()).filter(|&index| awaited[index] == 0).collect();
    let mut jobs: Vec<Option<Job>> = jobs.into_iter().map(Some).collect();
    let mut stages = Vec::new();
    while !ready.is_empty() {
        stages.push(ready.iter().filter_map(|&index| jobs[index].take()).collect());
        let is_released = |&follower: &usize| {
            awaited[follower] -= 1;
            awaited[follower] == 0
        };
        ready = ready
            .iter()
            .flat_map(|&index| &followers[index])
            .copied()
            .filter(is_released)
            .collect();
    }
    debug_assert!(jobs.iter().all(Option::is_none), "fusion makes no cycle");
    stages
}

/// Whether nothing reads `old` once `new` is being written, except the writer, element by element.
fn can_replace_in_place(stages: &mut [Vec<Job>], old: usize, new: usize) -> bool {
    let writes = |job: &mut Job| job.buffers(Access::Write).contains(&new);
    let first = stages.iter_mut().position(|stage| stage.iter_mut().any(writes)).unwrap_or(0);
    stages[first..].iter_mut().flatten().all(|job| {
        let reads = job.buffers(Access::Read).into_iter().filter(|&buffer| buffer == old).count();
        let in_step = job.program().is_some_and(|fused| {
            let slot =
                |buffer| fused.operands.iter().position(|operand| operand.place.space == buffer);
            slot(old).zip(slot(new)).is_some_and(|(old, new)| can_overwrite(fused, old, new))
        });
        reads == usize::from(in_step)
    })
}
