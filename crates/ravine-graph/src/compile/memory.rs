//! Placing temporaries in one arena, where buffers that are never live together share memory.

use std::ops::Range;

use ravine_kernels::Place;

use super::schedule::Schedule;
use crate::plan::ARENA;

/// Buffers start on multiples of this, which is a cache line or two.
const ALIGNMENT: usize = 16;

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

    // The stretches in use, in order, each with its buffer.
    let mut live: Vec<(Range<usize>, usize)> = Vec::new();
    let mut arena = 0;
    for (number, stage) in stages.iter_mut().enumerate() {
        for (place, _) in stage.iter_mut().flat_map(|job| job.places()) {
            let buffer = place.space;
            let home = *homes[buffer].get_or_insert_with(|| {
                let size = sizes[buffer].next_multiple_of(ALIGNMENT);
                let end_before =
                    |index: usize| index.checked_sub(1).map_or(0, |before| live[before].0.end);
                let fits = |&index: &usize| live[index].0.start - end_before(index) >= size;
                let index = (0..live.len()).find(fits).unwrap_or(live.len());
                let offset = end_before(index);
                live.insert(index, (offset..offset + size, buffer));
                arena = arena.max(offset + size);
                Place { space: ARENA, offset }
            });
            *place = Place { space: home.space, offset: home.offset + place.offset };
        }
        live.retain(|&(_, buffer)| last_stage[buffer] > number);
    }
    arena
}
