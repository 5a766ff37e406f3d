//! Elementwise programs, interpreted a block at a time.
//!
//! Each instruction is a precompiled vector loop over one block. Blocks are small enough that the
//! values between instructions stay in L1, so a program passes over memory once.

mod block;
mod idioms;
mod loops;

use std::fmt;
use std::ops::Range;

use fearless_simd::Simd;

pub(crate) use block::Registers;

use crate::kernel::{COLUMN_GRAIN, share};
use crate::{Op, Place, Real, Spaces};

/// An elementwise program, and the memory that it walks.
#[derive(Clone, Debug)]
pub struct Fused {
    /// The lengths of the nested loops, outermost first. There is at least one.
    pub shape: Vec<usize>,
    /// How many pieces the outermost loop is cut into. Threads take whole pieces.
    pub pieces: usize,
    /// The first slots that instructions name.
    pub operands: Vec<Operand>,
    /// How many slots follow the operands, for values that are not stored.
    pub temporaries: usize,
    /// The program.
    pub instructions: Vec<Instruction>,
}

/// One array as a [`Fused`] program sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    /// What the program does with it.
    pub role: Role,
    /// Its first element.
    pub place: Place,
    /// The step for each loop. Zero broadcasts an input and reduces an output.
    pub strides: Vec<usize>,
}

/// What a program does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Reads it.
    Input,
    /// Reads each element's offset as an index. There is no memory behind it.
    Counter,
    /// Writes it.
    Output,
    /// Folds values into a contiguous array of `len` numbers. If the outermost loop is reduced,
    /// each piece has such an array of its own, one after another.
    Total {
        /// How values are combined.
        fold: Fold,
        /// The length of the result.
        len: usize,
    },
}

/// A way to combine many numbers into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    /// Their sum.
    Sum,
    /// The largest, or NaN if there is one.
    Max,
}

impl Fold {
    /// The result for no numbers.
    pub const fn identity(self) -> f64 {
        match self {
            Self::Sum => 0.0,
            Self::Max => f64::NEG_INFINITY,
        }
    }
}

/// One step of a program, on slots.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instruction {
    /// `to = op(from)`. An operation with fewer than three arguments ignores the rest.
    Apply {
        /// The operation.
        op: Op,
        /// Its arguments.
        from: [usize; 3],
        /// Its result.
        to: usize,
    },
    /// Combines `from` into the [`Role::Total`] operand `to`.
    Fold {
        /// How.
        fold: Fold,
        /// The values.
        from: usize,
        /// The total.
        to: usize,
    },
}

impl Fused {
    /// How many pieces to cut it into. The number of threads has no say, so that sums are rounded
    /// in the same way on any.
    pub fn best_pieces(&self) -> usize {
        const ROWS: usize = 8;
        let elements = if self.folds_pieces() { 8192 } else { 256 };
        let size: usize = self.shape.iter().product();
        1 << (size / elements).min(self.shape[0].div_ceil(ROWS)).clamp(1, 256).ilog2()
    }

    /// Whether some total spans the pieces. If none does, neighbouring pieces can run as one.
    #[inline(always)]
    fn folds_pieces(&self) -> bool {
        self.operands.iter().any(|o| matches!(o.role, Role::Total { .. }) && o.strides[0] == 0)
    }

    pub(crate) fn slots(&self) -> usize {
        self.operands.len() + self.temporaries
    }

    pub(crate) fn cost(&self) -> usize {
        let work = self.instructions.iter().map(|instruction| match instruction {
            Instruction::Apply { op, .. } => op.cost(),
            Instruction::Fold { .. } => 1,
        });
        4 * self.shape.iter().product::<usize>() * (work.sum::<usize>() + 1)
    }

    /// # Safety
    /// As for [`crate::Kernel::run`].
    #[inline(always)]
    pub(crate) unsafe fn run<S: Simd, T: Real>(
        &self,
        simd: S,
        pieces: &Range<usize>,
        spaces: Spaces<'_, T>,
        registers: &mut Registers<T>,
    ) {
        let rank = self.shape.len();
        let grain = if rank == 1 { COLUMN_GRAIN } else { 1 };
        let together = if self.pieces == 1 || self.folds_pieces() { 1 } else { pieces.len() };
        let mut next = pieces.start;
        while next < pieces.end {
            let piece = next;
            next += together;
            let span = |piece| share(self.shape[0], grain, self.pieces, piece);
            let outer = span(piece).start..span(next - 1).end;
            let start = |operand: &Operand| match (operand.role, operand.strides[0]) {
                (Role::Total { len, .. }, 0) => piece * len,
                (_, stride) => outer.start * stride,
            };
            let first = |operand: &Operand| spaces.at(operand.place).wrapping_add(start(operand));
            // SAFETY: the caller's promise.
            if unsafe { idioms::run_whole(simd, self, first, outer.len()) } {
                continue;
            }
            for operand in &self.operands {
                if let Role::Total { fold, len } = operand.role {
                    let len = if operand.strides[0] == 0 {
                        len
                    } else {
                        outer.len() * operand.strides[0]
                    };
                    // SAFETY: this stretch of the total belongs to this piece alone.
                    let totals = unsafe { std::slice::from_raw_parts_mut(first(operand), len) };
                    totals.fill(T::from_f64(fold.identity()));
                }
            }

            let length = |axis: usize| if axis == 0 { outer.len() } else { self.shape[axis] };
            let size = [if rank == 1 { 1 } else { length(rank - 2) }, length(rank - 1)];
            let leading = 0..rank.saturating_sub(2);
            for matrix in 0..leading.clone().map(length).product() {
                let offset = |operand: &Operand| {
                    let (mut rest, mut offset) = (matrix, start(operand));
                    for axis in leading.clone().rev() {
                        offset += rest % length(axis) * operand.strides[axis];
                        rest /= length(axis);
                    }
                    offset
                };
                registers.aim(self, spaces, offset);
                // SAFETY: the matrix lies inside the loops, and the caller vouches for those.
                unsafe { registers.sweep(simd, self, size) };
            }
        }
    }

    /// Runs a program of two loops, with no totals, on a rectangle of them.
    ///
    /// # Safety
    /// As for [`crate::Kernel::run`].
    #[inline(always)]
    pub(crate) unsafe fn run_on<S: Simd, T: Real>(
        &self,
        simd: S,
        [rows, columns]: [&Range<usize>; 2],
        spaces: Spaces<'_, T>,
        registers: &mut Registers<T>,
    ) {
        registers.aim(self, spaces, |o| rows.start * o.strides[0] + columns.start * o.strides[1]);
        // SAFETY: the caller's promise.
        unsafe { registers.sweep(simd, self, [rows.len(), columns.len()]) };
    }
}

impl fmt::Display for Fused {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "fused {:?}:", self.shape)?;
        self.instructions.iter().try_for_each(|instruction| match instruction {
            Instruction::Apply { op, .. } => write!(f, " {op:?}"),
            Instruction::Fold { fold, .. } => write!(f, " {fold:?}*"),
        })
    }
}
