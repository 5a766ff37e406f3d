//! Placing temporaries in one arena, where buffers that are never live together share memory.

use std::collections::HashMap;

use ravine_kernels::Place;

use super::schedule::Schedule;
use crate::plan::ARENA;

/// Buffers start on multiples of this, which is a cache line or two.
pub(super) const ALIGNMENT: usize = 16;

/// Rewrites every place from a buffer to a space, and returns the arena's size.
pub(super) fn allocate(schedule: &mut Schedule) -> usize {
    let Schedule { stages, sizes, homes } = schedule;
    let mut last_stage = vec![0; sizes.len()];
    for (number, stage) in stages.iter_mut().enumerate() {
        stage
            .iter_mut()
            .flat_map(|job| job.places())
            .for_each(|(place, _)| last_stage[place.space] = number);
    }

    // Memory is reused only by a buffer of the same size, which threads cut at the same points:
    // each then finds its stretch in its own cache.
    let mut free: HashMap<usize, Vec<usize>> = HashMap::new();
    let (mut live, mut arena) = (Vec::new(), 0);
    for (number, stage) in stages.iter_mut().enumerate() {
        for (place, _) in stage.iter_mut().flat_map(|job| job.places()) {
            let buffer = place.space;
            let home = *homes[buffer].get_or_insert_with(|| {
                let size = sizes[buffer].next_multiple_of(ALIGNMENT);
                let offset = free.entry(size).or_default().pop().unwrap_or(arena);
                arena = arena.max(offset + size);
                live.push((buffer, size, offset));
                Place { space: ARENA, offset }
            });
            *place = Place { space: home.space, offset: home.offset + place.offset };
        }
        for (_, size, offset) in live.extract_if(.., |live| last_stage[live.0] == number) {
            free.entry(size).or_default().push(offset);
        }
    }
    arena
}
