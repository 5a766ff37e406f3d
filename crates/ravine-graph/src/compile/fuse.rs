//! Choosing which values are computed in one pass over memory.
//!
//! Each value gets a level. It may share one with a value that it reads only if the two can run in
//! one loop, so merging within a level can never make a cycle. Elementwise values sink to the
//! latest level that their readers allow, where they join those readers and need no storage.

use std::collections::HashMap;

use super::layout::{Layout, Origin, Value, View};

/// Elementwise values and reductions that run in the same loops, in order.
pub(super) type Group = Vec<usize>;

pub(super) fn fuse(layout: &Layout) -> Vec<Group> {
    let levels = levels(layout);
    let mut leaders: Vec<usize> = (0..layout.values.len()).collect();
    // The first value on a level to walk some array joins all that walk it too, and its maker.
    let mut walkers = HashMap::new();
    for (id, value) in layout.values.iter().enumerate().filter(|(_, value)| value.loops().is_some())
    {
        for read in value.reads.iter().filter(|read| layout.is_direct(read)) {
            let other = *walkers.entry((read.value, levels[id])).or_insert(id);
            let is_array =
                !matches!(layout.values[read.value].origin, Origin::Constants | Origin::Counter);
            if is_array {
                join(&mut leaders, id, other);
            }
        }
        if matches!(value.origin, Origin::Map(_)) {
            walkers.insert((id, levels[id]), id);
        }
    }

    let mut groups = vec![Group::new(); layout.values.len()];
    for id in (0..layout.values.len()).filter(|&id| layout.values[id].loops().is_some()) {
        groups[leader(&mut leaders, id)].push(id);
    }
    groups.retain(|group| !group.is_empty());
    let mut readers = vec![Vec::new(); layout.values.len()];
    for (id, value) in layout.values.iter().enumerate() {
        value.reads.iter().for_each(|read| readers[read.value].push(id));
    }
    groups.into_iter().flat_map(|group| free_epilogue(layout, &readers, group)).collect()
}

/// An epilogue has no totals. So if a group could otherwise be one, and stores what it folds
/// anyway, its totals become a group of their own.
fn free_epilogue(layout: &Layout, readers: &[Vec<usize>], group: Group) -> Vec<Group> {
    let values = &layout.values;
    let is_read_outside = |id: usize| readers[id].iter().any(|r| group.binary_search(r).is_err());
    let (maps, totals): (Group, Group) =
        group.iter().partition(|&&id| matches!(values[id].origin, Origin::Map(_)));
    let is_own_product = |read: &View| {
        values[read.value].takes_epilogue()
            && layout.is_direct(read)
            && !is_read_outside(read.value)
    };
    let folds_stored = |&total: &usize| is_read_outside(values[total].reads[0].value);
    let frees = !totals.is_empty()
        && totals.iter().all(folds_stored)
        && maps.iter().flat_map(|&id| &values[id].reads).any(is_own_product);
    if frees { vec![maps, totals] } else { vec![group] }
}

fn levels(layout: &Layout) -> Vec<usize> {
    let values = &layout.values;
    let gap = |reader: &Value, read: &View| {
        let source = &values[read.value];
        let in_one_loop = reader.loops().is_some()
            && matches!(source.origin, Origin::Map(_))
            && layout.is_direct(read);
        usize::from(!in_one_loop && !source.is_given())
    };
    let mut levels: Vec<usize> = Vec::with_capacity(values.len());
    for value in values {
        levels.push(
            value.reads.iter().map(|read| levels[read.value] + gap(value, read)).max().unwrap_or(0),
        );
    }

    let mut latest = vec![levels.iter().copied().max().unwrap_or(0); values.len()];
    for (id, value) in values.iter().enumerate().rev() {
        if matches!(value.origin, Origin::Map(_)) {
            levels[id] = latest[id];
        }
        for read in &value.reads {
            latest[read.value] = latest[read.value].min(levels[id] - gap(value, read));
        }
    }
    levels
}

fn leader(leaders: &mut [usize], mut id: usize) -> usize {
    while leaders[id] != id {
        leaders[id] = leaders[leaders[id]];
        id = leaders[id];
    }
    id
}

fn join(leaders: &mut [usize], a: usize, b: usize) {
    let (a, b) = (leader(leaders, a), leader(leaders, b));
    leaders[a.max(b)] = a.min(b);
}
