//! Writing a group of values as an elementwise program.

use std::collections::HashMap;

use ravine_kernels::{Fused, Instruction, Op, Operand, Role};

use super::layout::{Layout, Origin, View};

/// The program for `group`, with one loop for each axis. Only `is_stored` values are written.
pub(super) fn program(
    layout: &Layout,
    group: &[usize],
    is_stored: impl Fn(usize) -> bool,
) -> Fused {
    let is_member = |value: usize| group.binary_search(&value).is_ok();
    let mut last_read = HashMap::new();
    for &id in group {
        last_read.extend(layout.values[id].reads.iter().map(|read| (read.value, id)));
    }

    // Operands take the first slots, so all are listed before any temporary is numbered.
    let mut operands = Vec::new();
    let mut results = HashMap::new();
    for &id in group {
        let value = &layout.values[id];
        for read in value.reads.iter().filter(|read| !is_member(read.value)) {
            slot_of(&mut operands, input(layout, read));
        }
        let whole = View::whole(id, value.shape).broadcast(value.reads[0].shape);
        let role = match value.origin {
            Origin::Reduce(fold) => Role::Total { fold, len: value.shape.size() },
            _ if is_stored(id) => Role::Output,
            _ => continue,
        };
        results.insert(id, slot_of(&mut operands, operand(role, &whole)));
    }

    let mut slots = HashMap::new();
    let (mut instructions, mut deferred, mut free, mut temporaries) =
        (Vec::new(), Vec::new(), Vec::new(), 0);
    for &id in group {
        let value = &layout.values[id];
        let mut from = [0; 3];
        for (arg, read) in value.reads.iter().enumerate() {
            let slot = slots
                .get(&read.value)
                .copied()
                .unwrap_or_else(|| slot_of(&mut operands, input(layout, read)));
            from[arg..].fill(slot);
            let is_spent = is_member(read.value)
                && !results.contains_key(&read.value)
                && last_read[&read.value] == id;
            if is_spent && !free.contains(&slot) {
                free.push(slot);
            }
        }
        match value.origin {
            Origin::Reduce(fold) => {
                instructions.push(Instruction::Fold { fold, from: from[0], to: results[&id] })
            }
            Origin::Map(op) => {
                // New state waits in a temporary while the old is still being read.
                let replaced =
                    layout.outputs.iter().find(|output| output.0 == id).and_then(|output| output.1);
                let must_wait = replaced
                    .is_some_and(|old| last_read.get(&old).is_some_and(|&reader| reader > id));
                let to = results
                    .get(&id)
                    .copied()
                    .filter(|_| !must_wait)
                    .or_else(|| free.pop())
                    .unwrap_or_else(|| {
                        temporaries += 1;
                        operands.len() + temporaries - 1
                    });
                if must_wait {
                    deferred.push(Instruction::Apply {
                        op: Op::Copy,
                        from: [to; 3],
                        to: results[&id],
                    });
                }
                slots.insert(id, to);
                instructions.push(Instruction::Apply { op, from, to });
            }
            _ => unreachable!("a group holds only maps and reductions"),
        }
    }
    instructions.append(&mut deferred);
    let shape = layout.values[group[0]].reads[0].shape.squeezed().to_vec();
    Fused { shape, pieces: 1, operands, temporaries, instructions }
}

/// The program of one instruction from `from` to `to`, which have the same shape.
pub(super) fn single(from: Operand, to: Operand, shape: &[usize]) -> Fused {
    let instruction = match to.role {
        Role::Total { fold, .. } => Instruction::Fold { fold, from: 0, to: 1 },
        _ => Instruction::Apply { op: Op::Copy, from: [0; 3], to: 1 },
    };
    Fused {
        shape: shape.to_vec(),
        pieces: 1,
        operands: vec![from, to],
        temporaries: 0,
        instructions: vec![instruction],
    }
}

pub(super) fn input(layout: &Layout, view: &View) -> Operand {
    let is_counter = matches!(layout.values[view.value].origin, Origin::Counter);
    operand(if is_counter { Role::Counter } else { Role::Input }, view)
}

pub(super) fn operand(role: Role, view: &View) -> Operand {
    Operand { role, place: view.place(), strides: view.squeezed_strides().to_vec() }
}

fn slot_of(operands: &mut Vec<Operand>, operand: Operand) -> usize {
    operands.iter().position(|known| *known == operand).unwrap_or_else(|| {
        operands.push(operand);
        operands.len() - 1
    })
}

/// Merges neighbouring loops that every operand walks as one, except across loop `apart`.
pub(super) fn merge_loops(fused: &mut Fused, apart: usize) {
    for axis in (1..fused.shape.len()).rev().filter(|&axis| axis != apart) {
        if fused
            .operands
            .iter()
            .all(|operand| operand.strides[axis - 1] == operand.strides[axis] * fused.shape[axis])
        {
            fused.shape[axis - 1] *= fused.shape.remove(axis);
            for operand in &mut fused.operands {
                operand.strides.remove(axis - 1);
            }
        }
    }
}

/// Adds a loop of one trip.
pub(super) fn add_loop(fused: &mut Fused, axis: usize) {
    fused.shape.insert(axis, 1);
    fused.operands.iter_mut().for_each(|operand| operand.strides.insert(axis, 1));
}

/// Whether `output` can be written over `input`: the two are walked alike, and every read of an
/// element comes no later than the first write.
pub(super) fn can_overwrite(fused: &Fused, input: usize, output: usize) -> bool {
    let (read, written) = (&fused.operands[input], &fused.operands[output]);
    let reads = |instruction: &Instruction| match *instruction {
        Instruction::Apply { from, .. } => from.contains(&input),
        Instruction::Fold { from, .. } => from == input,
    };
    let writes = |instruction: &Instruction| matches!(*instruction, Instruction::Apply { to, .. } if to == output);
    let alike = written.role == Role::Output
        && read.strides == written.strides
        && read.place.offset == written.place.offset;
    alike
        && fused.instructions.iter().rposition(reads) <= fused.instructions.iter().position(writes)
}
