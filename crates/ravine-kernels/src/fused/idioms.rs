//! Runs of instructions that every training step spends time in, each as a single loop.
//!
//! One loop overlaps the waits of its parts: for the divider, and for each array's memory.

use fearless_simd::prelude::*;

use super::Instruction::{self, Apply};
use super::loops::{Run, UNROLL};
use super::{Fused, Operand, Role};
use crate::memory::{load, load_first, prefetch_to_write, store, store_first};
use crate::real::{Real, Vector};
use crate::{Fold, Op};

/// How many vectors ahead to claim a weight's line, which other threads' caches may hold.
const AHEAD: usize = 32;
/// No idiom names more slots.
const MOST_SLOTS: usize = 12;

/// Runs a stretch of a program of one loop, and returns true, if all of it is one idiom on
/// contiguous arrays. It then needs no blocks, which would cost small arrays most of their time.
///
/// # Safety
/// As for [`crate::Kernel::run`], where `first` gives each operand's first element in the stretch.
#[inline(always)]
pub(super) unsafe fn run_whole<S: Simd, T: Real>(
    simd: S,
    fused: &Fused,
    first: impl Fn(&Operand) -> *mut T,
    len: usize,
) -> bool {
    let Fused { shape, operands, instructions, .. } = fused;
    let is_as_long = matches!(instructions.len(), 2 | Moments::LENGTH);
    if shape.len() > 1 || !is_as_long || fused.slots() > MOST_SLOTS {
        return false;
    }
    let mut unread = [T::ZERO; 16];
    let unread = Run::repeating(unread.as_mut_ptr());
    let mut runs = [unread; MOST_SLOTS];
    for (run, operand) in runs.iter_mut().zip(operands) {
        *run = match (operand.role, operand.strides[0]) {
            (Role::Counter, _) | (_, 2..) => return false,
            (_, 1) => Run::each(first(operand)),
            _ => Run::repeating(first(operand)),
        };
    }
    let slot = |slot: usize| runs[slot];
    // SAFETY: the caller's promise. A repeating run here is one number, which `dot` is not given.
    unsafe {
        if let Some([a, b, total]) = find_dot(instructions, operands.len()) {
            let (factors, total) = ([slot(a), slot(b)], slot(total));
            let fits = total.repeats() && !factors.iter().any(Run::repeats);
            if fits {
                total.first.write(dot(simd, factors, len));
            }
            return fits;
        }
        let Some(idiom) = Moments::find(instructions) else { return false };
        idiom.run(simd, slot, len)
    }
}

/// Two moving averages of a gradient, and a step along their ratio: the core of Adam.
pub(super) struct Moments {
    /// The slots of the gradient, mean, square and weight.
    arrays: [usize; 4],
    /// Those of the averages' shares, the root's floor and the step's size.
    numbers: [usize; 4],
    /// Where the new mean, square, ratio and weight go.
    results: [usize; 4],
}

impl Moments {
    pub const LENGTH: usize = 4;

    /// The idiom that `program` starts with, if it does.
    #[inline(always)]
    pub fn find(program: &[Instruction]) -> Option<Self> {
        let [
            Apply { op: Op::Lerp, from: [old_mean, gradient, first], to: mean },
            Apply { op: Op::LerpSquare, from: [old_square, same, second], to: square },
            Apply { op: Op::DivRoot, from: [above, below, floor], to: ratio },
            Apply { op: Op::MulSub, from: [size, direction, old_weight], to: weight },
            ..,
        ] = *program
        else {
            return None;
        };
        let flows = same == gradient && above == mean && below == square && direction == ratio;
        // The loop reads all its arguments first, so none may be an earlier part's result.
        let is_early_result = |slot| slot == mean || slot == square || slot == ratio;
        let is_fresh = mean != gradient
            && mean != old_square
            && mean != square
            && !is_early_result(old_weight)
            && !is_early_result(size)
            && second != mean
            && floor != mean
            && floor != square;
        (flows && is_fresh).then_some(Self {
            arrays: [gradient, old_mean, old_square, old_weight],
            numbers: [first, second, floor, size],
            results: [mean, square, ratio, weight],
        })
    }

    /// Gives the same bits as the four instructions. Does nothing, and returns false, unless just
    /// the numbers repeat.
    ///
    /// # Safety
    /// As for [`super::loops::apply`] on each instruction, but `len` may be under one vector.
    #[inline(always)]
    pub unsafe fn run<S: Simd, T: Real>(
        &self,
        simd: S,
        slot: impl Fn(usize) -> Run<T>,
        len: usize,
    ) -> bool {
        let runs = |[a, b, c, d]: [usize; 4]| [slot(a), slot(b), slot(c), slot(d)];
        let (arrays, numbers, results) =
            (runs(self.arrays), runs(self.numbers), runs(self.results));
        if arrays.iter().any(Run::repeats) || !numbers.iter().all(Run::repeats) {
            return false;
        }
        let lanes = Vector::<S, T>::LEN;
        // SAFETY: every vector starts at or before `len - lanes`, or is cut to `len`.
        unsafe {
            let number = |k: usize| Vector::<S, T>::splat(simd, numbers[k].first.read());
            let [first, second, floor, size] = [number(0), number(1), number(2), number(3)];
            macro_rules! begin {
                (|$k:ident| $read:expr) => {{
                    let mut old = [first; 4];
                    for $k in 0..4 {
                        old[$k] = $read;
                    }
                    let [gradient, mean, square, weight] = old;
                    let mean = first.mul_add(gradient - mean, mean);
                    let square = second.mul_add(gradient.mul_add(gradient, -square), square);
                    [mean, square, square.sqrt(), weight]
                }};
                ($at:expr) => {
                    begin!(|k| load(simd, arrays[k].first.add($at)))
                };
            }
            macro_rules! finish {
                ($begun:expr, |$value:ident, $k:ident| $write:expr) => {{
                    let [mean, square, root, weight] = $begun;
                    let ratio = mean / (root + floor);
                    let new = [mean, square, ratio, (-size).mul_add(ratio, weight)];
                    for $k in 0..4 {
                        let $value = new[$k];
                        $write;
                    }
                }};
                ($begun:expr, $at:expr) => {
                    finish!($begun, |value, k| store(value, results[k].at($at)))
                };
            }
            let Some(last) = len.checked_sub(lanes) else {
                let begun = begin!(|k| load_first::<S, T>(simd, arrays[k].first, len));
                finish!(begun, |value, k| store_first::<S, T>(value, results[k].first, len));
                return true;
            };
            // Each vector is begun before the one ahead of it is finished. Its root is then ready
            // in time, and the last vector may overlap that one.
            let (mut at, mut begun) = (0, begin!(0));
            while at < last {
                prefetch_to_write(results[3].first.wrapping_add(at + AHEAD * lanes));
                let next = last.min(at + lanes);
                finish!(std::mem::replace(&mut begun, begin!(next)), at);
                at = next;
            }
            finish!(begun, last);
        }
        true
    }
}

/// The factors and the total, if all that is left of a program is to sum a product.
#[inline(always)]
pub(super) fn find_dot(program: &[Instruction], operands: usize) -> Option<[usize; 3]> {
    match *program {
        [
            Apply { op: Op::Mul, from: [a, b, _], to: product },
            Instruction::Fold { fold: Fold::Sum, from, to },
        ] if from == product && product >= operands => Some([a, b, to]),
        _ => None,
    }
}

/// `Σ a[i] b[i]` for `i` below `len`.
///
/// # Safety
/// Both runs are that long.
#[inline(always)]
pub(super) unsafe fn dot<S: Simd, T: Real>(simd: S, [a, b]: [Run<T>; 2], len: usize) -> T {
    let lanes = Vector::<S, T>::LEN;
    let mut sums = [Vector::<S, T>::splat(simd, T::ZERO); UNROLL];
    let mut at = 0;
    // SAFETY: every read is below `len`.
    unsafe {
        macro_rules! add {
            ($k:expr) => {{
                let factor: Vector<S, T> = load(simd, a.at(at).add($k * lanes));
                let other: Vector<S, T> = load(simd, b.at(at).add($k * lanes));
                sums[$k] = factor.mul_add(other, sums[$k]);
            }};
        }
        while at + UNROLL * lanes <= len {
            add!(0);
            add!(1);
            add!(2);
            add!(3);
            at += UNROLL * lanes;
        }
        while at + lanes <= len {
            add!(0);
            at += lanes;
        }
        let whole = (sums[0] + sums[1] + (sums[2] + sums[3])).reduce_sum();
        (at..len).fold(whole, |sum, at| sum + a.at(at).read() * b.at(at).read())
    }
}
