//! Cutting a matrix into blocks, and presenting each operand of a block as a flat run of numbers.

use std::{ptr, slice};

use fearless_simd::prelude::*;

use super::idioms::{self, Moments};
use super::loops::{self, Run, UNROLL};
use super::{Fold, Fused, Instruction, Operand, Role};
use crate::matrix::{Matrix, one_by_one, transposing};
use crate::memory::{copy, store};
use crate::real::{Real, Vector};
use crate::{Aligned, Spaces};

const BLOCK_BYTES: usize = 2048;
/// From this length up, running a row at a time is cheaper than gathering several into a block.
const LONG_ROW: usize = 64;

/// One block-sized register for each slot of a program.
pub(crate) struct Registers<T> {
    storage: Aligned<T>,
    slots: Vec<Slot<T>>,
}

// SAFETY: the slots' addresses are set afresh by every sweep and mean nothing between sweeps.
unsafe impl<T: Send> Send for Registers<T> {}

#[derive(Clone, Copy)]
struct Slot<T> {
    /// The operand's matrix: its first element, and its steps between rows and between columns.
    origin: *mut T,
    strides: [usize; 2],
    /// The present block's first element in that matrix.
    corner: *mut T,
    /// What instructions read or write: the matrix itself if it is flat enough, else the register.
    run: Run<T>,
    access: Access,
}

#[derive(Clone, Copy, PartialEq)]
enum Access {
    InPlace,
    Repeat,
    Gather,
    Count,
    Scatter,
}

impl<T: Real> Registers<T> {
    const BLOCK: usize = BLOCK_BYTES / size_of::<T>();
    /// A register has room for a vector to overrun its block.
    const PITCH: usize = Self::BLOCK + Aligned::<T>::LINE;

    pub fn new(slots: usize) -> Self {
        let nowhere = ptr::null_mut();
        let (run, access) = (Run::each(nowhere), Access::InPlace);
        let slot = Slot { origin: nowhere, strides: [0; 2], corner: nowhere, run, access };
        Self { storage: Aligned::zeros(slots * Self::PITCH), slots: vec![slot; slots] }
    }

    /// Points each operand at the matrix that starts `offset` numbers into it.
    #[inline(always)]
    pub fn aim(
        &mut self,
        fused: &Fused,
        spaces: Spaces<'_, T>,
        offset: impl Fn(&Operand) -> usize,
    ) {
        for (slot, operand) in self.slots.iter_mut().zip(&fused.operands) {
            let first = match operand.role {
                Role::Counter => ptr::null_mut::<T>().wrapping_add(operand.place.offset),
                _ => spaces.at(operand.place),
            };
            slot.origin = first.wrapping_add(offset(operand));
            slot.strides = match operand.strides[..] {
                [.., row, column] => [row, column],
                ref only => [0, only[0]],
            };
        }
    }

    /// Runs the program over the matrices that [`Self::aim`] chose.
    ///
    /// # Safety
    /// They have this size, and are valid as [`crate::Kernel::run`] requires.
    #[inline(never)]
    pub unsafe fn sweep<S: Simd>(&mut self, simd: S, fused: &Fused, [rows, columns]: [usize; 2]) {
        simd.vectorize(
            #[inline(always)]
            || {
                let slots = &mut self.slots[..fused.slots()];
                let registers = self.storage.as_mut_ptr();
                let has_gaps = |slot: &Slot<T>| slot.strides[1] == 1 && slot.strides[0] > columns;
                let by_row = rows == 1
                    || columns > Self::BLOCK / 2
                    || columns >= LONG_ROW && slots[..fused.operands.len()].iter().any(has_gaps);
                // A lone fold down the columns needs no register, and keeps its totals at hand.
                let is_one_block = matches!(fused.instructions[..], [Instruction::Fold { .. }])
                    && [slots[0].strides, slots[1].strides] == [[columns, 1], [0, 1]];
                let by_row = by_row && !is_one_block;
                let block = match by_row {
                    _ if is_one_block => [rows, columns],
                    true => [1, Self::BLOCK],
                    false => [Self::BLOCK / columns, columns],
                };

                let (mut row, mut bound_for) = (0, None);
                while row < rows {
                    let mut column = 0;
                    while column < columns {
                        let size = [block[0].min(rows - row), block[1].min(columns - column)];
                        let short = size[0] * size[1] < Vector::<S, T>::LEN;
                        if bound_for.replace(short) != Some(short) {
                            let width = (!by_row).then_some(columns);
                            Self::bind(slots, fused, registers, width, short);
                        }
                        // SAFETY: the block lies inside the matrices, and fits any register it uses.
                        unsafe { run_block(simd, fused, slots, [row, column], size) };
                        column += size[1];
                    }
                    row += block[0];
                }
            },
        )
    }

    /// Decides how each slot is reached, in blocks of several rows of `width` or else of one row.
    /// A block `short` of one vector goes through the registers, which can be overrun.
    #[inline(always)]
    fn bind(
        slots: &mut [Slot<T>],
        fused: &Fused,
        registers: *mut T,
        width: Option<usize>,
        short: bool,
    ) {
        for (index, slot) in slots.iter_mut().enumerate() {
            let register = registers.wrapping_add(index * Self::PITCH);
            (slot.run, slot.corner) = (Run::each(register), ptr::dangling_mut::<u8>().cast());
            let Some(operand) = fused.operands.get(index) else { continue };
            let [row, column] = slot.strides;
            let flat = !short && column == 1 && width.is_none_or(|width| width == row);
            slot.access = match operand.role {
                Role::Counter => Access::Count,
                Role::Total { .. } => Access::InPlace,
                Role::Input | Role::Output if flat => Access::InPlace,
                Role::Input if column == 0 && (row == 0 || width.is_none()) => {
                    slot.run = Run::repeating(register);
                    Access::Repeat
                }
                Role::Input => Access::Gather,
                Role::Output => Access::Scatter,
            };
        }
    }
}

#[inline(always)]
unsafe fn run_block<S: Simd, T: Real>(
    simd: S,
    fused: &Fused,
    slots: &mut [Slot<T>],
    [row, column]: [usize; 2],
    size: [usize; 2],
) {
    let operands = fused.operands.len();
    let flat = [size[1], 1];
    // SAFETY: by `sweep`'s promise each slot's block is valid, as is its register.
    unsafe {
        let mut scatters = false;
        for slot in &mut slots[..operands] {
            let corner = slot.origin.wrapping_add(row * slot.strides[0] + column * slot.strides[1]);
            // A broadcast operand often still has this very block in its register.
            let loaded = std::mem::replace(&mut slot.corner, corner) == corner;
            let register = slot.run.first;
            match slot.access {
                Access::InPlace => slot.run.first = corner,
                Access::Scatter => scatters = true,
                Access::Repeat if loaded => {}
                Access::Repeat => {
                    let value = Vector::<S, T>::splat(simd, corner.read());
                    (0..UNROLL).for_each(|k| store(value, register.add(k * Vector::<S, T>::LEN)));
                }
                Access::Gather if loaded && column == 0 && slot.strides[0] == 0 => {}
                Access::Gather if slot.strides[1] == 0 || size[1] == 1 => {
                    spread(simd, corner, slot.strides[0], register, size)
                }
                Access::Gather => copy_matrix(simd, corner, slot.strides, register, flat, size),
                Access::Count => {
                    count(corner.addr() / size_of::<T>(), slot.strides, register, size)
                }
            }
        }

        let len = (size[0] * size[1]).max(Vector::<S, T>::LEN);
        let mut program = &fused.instructions[..];
        while let Some(&instruction) = program.first() {
            if Moments::find(program).is_some_and(
                #[inline(always)]
                |idiom| idiom.run(simd, |slot| slots[slot].run, len),
            ) {
                program = &program[Moments::LENGTH..];
                continue;
            }
            if let Some([a, b, total]) = idioms::find_dot(program, operands)
                && slots[total].strides == [0, 0]
            {
                let sum = idioms::dot(simd, [slots[a].run, slots[b].run], size[0] * size[1]);
                slots[total].corner.write(slots[total].corner.read() + sum);
                break;
            }
            match instruction {
                Instruction::Apply { op, from: [a, b, c], to } => {
                    let from = [slots[a].run, slots[b].run, slots[c].run];
                    loops::apply(simd, op, from, slots[to].run.first, len);
                }
                Instruction::Fold { fold, from, to } => {
                    fold_block(simd, fold, slots[from].run, &slots[to], size);
                }
            }
            program = &program[1..];
        }

        for slot in
            slots[..operands].iter().filter(|slot| scatters && slot.access == Access::Scatter)
        {
            copy_matrix(simd, slot.run.first, flat, slot.corner, slot.strides, size);
        }
    }
}

#[inline(always)]
unsafe fn fold_block<S: Simd, T: Real>(
    simd: S,
    fold: Fold,
    from: Run<T>,
    total: &Slot<T>,
    [rows, columns]: [usize; 2],
) {
    let [row_stride, column_stride] = total.strides;
    let as_one_row = total.strides == [0, 0];
    let size = if as_one_row { [1, rows * columns] } else { [rows, columns] };
    // SAFETY: a total is contiguous, so its columns step by one or not at all.
    unsafe {
        match (fold, column_stride) {
            (Fold::Sum, 0) => {
                loops::fold_rows::<_, _, true>(simd, from, total.corner, row_stride, size)
            }
            (Fold::Max, 0) => {
                loops::fold_rows::<_, _, false>(simd, from, total.corner, row_stride, size)
            }
            (Fold::Sum, _) => {
                loops::fold_each::<_, _, true>(simd, from, total.corner, row_stride, size)
            }
            (Fold::Max, _) => {
                loops::fold_each::<_, _, false>(simd, from, total.corner, row_stride, size)
            }
        }
    }
}

/// Fills each row of a register with one number. A row's last vector spills into the next row,
/// which is written later, or into the register's spare room.
#[inline(always)]
unsafe fn spread<S: Simd, T: Real>(
    simd: S,
    from: *const T,
    stride: usize,
    to: *mut T,
    [rows, columns]: [usize; 2],
) {
    let lanes = Vector::<S, T>::LEN;
    for row in 0..rows {
        // SAFETY: each row has its number, and the block fits the register.
        unsafe {
            let value = Vector::<S, T>::splat(simd, from.add(row * stride).read());
            let to = to.add(row * columns);
            store(value, to);
            let mut at = lanes;
            while at < columns {
                store(value, to.add(at));
                at += lanes;
            }
        }
    }
}

#[inline(always)]
unsafe fn copy_matrix<S: Simd, T: Real>(
    simd: S,
    from: *const T,
    from_strides: [usize; 2],
    to: *mut T,
    to_strides: [usize; 2],
    [rows, columns]: [usize; 2],
) {
    let matrix = |first, [row, column]: [usize; 2]| Matrix { first, row, column };
    let (from, to) = (matrix(from.cast_mut(), from_strides), matrix(to, to_strides));
    // SAFETY: both matrices have this size, and one of them is a register, so they are apart.
    unsafe {
        match (from.column, to.column) {
            (1, 1) => {
                for row in 0..rows {
                    copy(simd, from.from(row, 0).first, to.from(row, 0).first, columns);
                }
            }
            (_, 1) => transposing(simd, from, to, [rows, columns]),
            _ => one_by_one(from, to, [rows, columns]),
        }
    }
}

#[inline(always)]
unsafe fn count<T: Real>(
    first: usize,
    strides: [usize; 2],
    to: *mut T,
    [rows, columns]: [usize; 2],
) {
    for row in 0..rows {
        // SAFETY: the block fits the register.
        let line = unsafe { slice::from_raw_parts_mut(to.add(row * columns), columns) };
        let mut index = (first + row * strides[0]) as u32;
        for cell in line {
            *cell = T::from_index(index);
            index = index.wrapping_add(strides[1] as u32);
        }
    }
}
