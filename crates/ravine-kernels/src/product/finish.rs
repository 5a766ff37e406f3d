//! The commonest epilogues, which a tile applies while its sums are still in registers.

use super::{Matrix, Product};
use crate::{Instruction, Op, Operand, Real, Role, Spaces};

#[derive(Clone, Copy)]
pub(super) enum Finish<T> {
    Nothing,
    /// A bias or a residual, and perhaps ReLU.
    Add {
        term: Matrix<T>,
        relu: bool,
    },
    /// The derivative of ReLU.
    Mask {
        gate: Matrix<T>,
        otherwise: T,
    },
}

impl<T: Real> Finish<T> {
    /// What gives the same bits as a product's epilogue, if anything does.
    ///
    /// # Safety
    /// The epilogue's operands lie inside their spaces.
    #[inline(always)]
    pub unsafe fn of(product: &Product, spaces: Spaces<'_, T>) -> Option<Self> {
        use Instruction::Apply;
        let Some(epilogue) = &product.epilogue else { return Some(Self::Nothing) };
        let operand = |slot: usize, role| epilogue.operands.get(slot).filter(|o| o.role == role);
        let is_out = |slot, role| operand(slot, role).is_some_and(|o| o.place == product.out);
        let matrix = |slot: usize| {
            let Operand { place, strides, .. } = operand(slot, Role::Input)?;
            let (first, row) = (spaces.at(*place), strides[0]);
            (strides[1] == 1 && *place != product.out).then_some(Matrix { first, row, column: 1 })
        };
        let add = |[a, b, _]: [usize; 3], relu| {
            let [raw, term] = if is_out(a, Role::Input) { [a, b] } else { [b, a] };
            is_out(raw, Role::Input).then_some(Self::Add { term: matrix(term)?, relu })
        };
        match epilogue.instructions[..] {
            [Apply { op: Op::Add, from, to }] if is_out(to, Role::Output) => add(from, false),
            [Apply { op: Op::Add, from, to: sum }, Apply { op: Op::Relu, from: [x, ..], to }]
                if x == sum && sum >= epilogue.operands.len() && is_out(to, Role::Output) =>
            {
                add(from, true)
            }
            [Apply { op: Op::Select, from: [gate, raw, otherwise], to }]
                if is_out(raw, Role::Input) && is_out(to, Role::Output) =>
            {
                let number = operand(otherwise, Role::Input).filter(|o| o.strides == [0, 0])?;
                // SAFETY: the caller's promise.
                let otherwise = unsafe { spaces.at(number.place).read() };
                Some(Self::Mask { gate: matrix(gate)?, otherwise })
            }
            _ => None,
        }
    }

    /// The same, for the part of the result that starts here.
    #[inline(always)]
    pub fn from(mut self, row: usize, column: usize) -> Self {
        if let Self::Add { term: matrix, .. } | Self::Mask { gate: matrix, .. } = &mut self {
            *matrix = matrix.from(row, column);
        }
        self
    }
}
