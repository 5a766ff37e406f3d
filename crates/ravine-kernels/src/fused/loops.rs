//! The vector loop behind each instruction.

use fearless_simd::prelude::*;

use crate::isa::has_masked_loads;
use crate::math::Math;
use crate::memory::{load, load_first, store, store_first};
use crate::real::{Real, Vector};
use crate::{Fold, Op};

/// How many vectors a cheap operation handles in one turn of its loop.
pub(super) const UNROLL: usize = 4;

/// A flat run of numbers, or one number repeated.
#[derive(Clone, Copy)]
pub(super) struct Run<T> {
    pub first: *mut T,
    /// All ones, or zero to stay at `first`, where [`UNROLL`] vectors of the number lie.
    moves: usize,
}

impl<T> Run<T> {
    pub fn each(first: *mut T) -> Self {
        Self { first, moves: usize::MAX }
    }

    pub fn repeating(first: *mut T) -> Self {
        Self { first, moves: 0 }
    }

    #[inline(always)]
    pub fn repeats(&self) -> bool {
        self.moves == 0
    }

    #[inline(always)]
    pub fn at(&self, index: usize) -> *mut T {
        self.first.wrapping_add(index & self.moves)
    }
}

/// `to[i] = op(a[i], b[i], c[i])` for `i` below `len`.
///
/// # Safety
/// `len` is at least one vector, and every run is that long. `to` is one of them or apart from all.
#[inline(always)]
pub(super) unsafe fn apply<S: Simd, T: Real>(
    simd: S,
    op: Op,
    from: [Run<T>; 3],
    to: *mut T,
    len: usize,
) {
    let math = Math::<S, T>::new(simd);
    let (zero, one) = (math.splat(0.0), math.splat(1.0));
    macro_rules! each {
        ($unroll:expr, |$a:pat_param, $b:pat_param, $c:pat_param| $value:expr) => {
            // SAFETY: the caller's promise.
            unsafe {
                map::<S, T, $unroll>(
                    simd,
                    from,
                    to,
                    len,
                    #[inline(always)]
                    |$a, $b, $c| $value,
                )
            }
        };
    }
    macro_rules! lanes {
        (|$lane:ident| $value:expr) => {
            Vector::<S, T>::from_fn(
                simd,
                #[inline(always)]
                |$lane| T::from_f64($value),
            )
        };
    }
    match op {
        Op::Copy => each!(UNROLL, |a, _, _| a),
        Op::Neg => each!(UNROLL, |a, _, _| -a),
        Op::Abs => each!(UNROLL, |a, _, _| a.abs()),
        Op::Sign => each!(1, |a, _, _| a.abs().simd_gt(zero).select(one.copysign(a), a)),
        Op::Floor => each!(1, |a, _, _| a.floor()),
        Op::Relu => each!(UNROLL, |a, _, _| math.relu(a)),
        Op::Sqrt => each!(1, |a, _, _| a.sqrt()),
        Op::Exp => each!(1, |a, _, _| math.exp(a)),
        Op::Expm1 => each!(1, |a, _, _| math.expm1(a)),
        Op::Log => each!(1, |a, _, _| math.log(a)),
        Op::Log1p => each!(1, |a, _, _| math.log1p(a)),
        Op::Tanh => each!(1, |a, _, _| math.tanh(a)),
        Op::Sigmoid => each!(1, |a, _, _| math.sigmoid(a)),
        Op::Softplus => each!(1, |a, _, _| math.softplus(a)),
        Op::Erf => each!(1, |a, _, _| math.erf(a)),
        Op::Sin => each!(1, |a, _, _| math.by_lane(a, f64::sin)),
        Op::Cos => each!(1, |a, _, _| math.by_lane(a, f64::cos)),
        Op::Atan => each!(1, |a, _, _| math.by_lane(a, f64::atan)),
        Op::ToReal => each!(1, |a, _, _| lanes!(|i| (a[i].to_index() as i32).into())),
        Op::Add => each!(UNROLL, |a, b, _| a + b),
        Op::Sub => each!(UNROLL, |a, b, _| a - b),
        Op::Mul => each!(UNROLL, |a, b, _| a * b),
        Op::Div => each!(1, |a, b, _| a / b),
        Op::Pow => each!(1, |a, b, _| lanes!(|i| a[i].to_f64().powf(b[i].to_f64()))),
        Op::Max => each!(UNROLL, |a, b, _| larger::<S, T>(a, b)),
        Op::Min => each!(UNROLL, |a, b, _| (a.simd_lt(b) | a.is_nan()).select(a, b)),
        Op::Less => each!(UNROLL, |a, b, _| a.simd_lt(b).select(one, zero)),
        Op::Equal => each!(UNROLL, |a, b, _| a.simd_eq(b).select(one, zero)),
        Op::Random => {
            each!(1, |a, b, _| lanes!(|i| Op::random(a[i].to_index(), b[i].to_index()).into()))
        }
        Op::Select => each!(UNROLL, |a, b, c| a.simd_gt(zero).select(b, c)),
        Op::MulAdd => each!(UNROLL, |a, b, c| a.mul_add(b, c)),
        Op::MulSub => each!(UNROLL, |a, b, c| (-a).mul_add(b, c)),
        Op::Lerp => each!(UNROLL, |a, b, c| c.mul_add(b - a, a)),
        Op::LerpSquare => each!(UNROLL, |a, b, c| c.mul_add(b.mul_add(b, -a), a)),
        Op::DivRoot => each!(1, |a, b, c| a / (b.sqrt() + c)),
    }
}

#[inline(always)]
unsafe fn map<S: Simd, T: Real, const N: usize>(
    simd: S,
    [a, b, c]: [Run<T>; 3],
    to: *mut T,
    len: usize,
    f: impl Fn(Vector<S, T>, Vector<S, T>, Vector<S, T>) -> Vector<S, T>,
) {
    let lanes = Vector::<S, T>::LEN;
    // SAFETY: every vector starts at or before `len - lanes`.
    unsafe {
        macro_rules! value {
            ($at:expr, $ahead:expr) => {{
                let [a, b, c] =
                    [a.at($at).add($ahead), b.at($at).add($ahead), c.at($at).add($ahead)];
                f(load(simd, a), load(simd, b), load(simd, c))
            }};
        }
        // The last vector may overlap the one before, so it is read before anything is written.
        let last = len - lanes;
        let last_value = value!(last, 0);
        let mut at = 0;
        while N > 1 && at + (N - 1) * lanes < last {
            for k in 0..N {
                store(value!(at, k * lanes), to.add(at + k * lanes));
            }
            at += N * lanes;
        }
        while at < last {
            store(value!(at, 0), to.add(at));
            at += lanes;
        }
        store(last_value, to.add(last));
    }
}

#[inline(always)]
fn larger<S: Simd, T: Real>(a: Vector<S, T>, b: Vector<S, T>) -> Vector<S, T> {
    (a.simd_gt(b) | a.is_nan()).select(a, b)
}

#[inline(always)]
fn combine<S: Simd, T: Real, const SUM: bool>(a: Vector<S, T>, b: Vector<S, T>) -> Vector<S, T> {
    if SUM { a + b } else { larger::<S, T>(a, b) }
}

#[inline(always)]
fn combine_one<T: Real, const SUM: bool>(a: T, b: T) -> T {
    if SUM {
        return a + b;
    }
    // Written so that only the rare NaN takes a branch: which number is larger cannot be predicted.
    let larger = if a > b { a } else { b };
    if a.partial_cmp(&b).is_some() { larger } else { a + b }
}

/// Combines each row of a block into one number, at `total + row * stride`.
///
/// # Safety
/// The block and the totals are valid and apart.
#[inline(always)]
pub(super) unsafe fn fold_rows<S: Simd, T: Real, const SUM: bool>(
    simd: S,
    from: Run<T>,
    total: *mut T,
    stride: usize,
    [rows, columns]: [usize; 2],
) {
    let lanes = Vector::<S, T>::LEN;
    let identity =
        Math::<S, T>::new(simd).splat(if SUM { Fold::Sum } else { Fold::Max }.identity());
    // SAFETY: every read is inside its row.
    unsafe {
        for row in 0..rows {
            let (mut at, end) = (row * columns, (row + 1) * columns);
            let mut result = total.add(row * stride).read();
            if columns >= 2 * lanes {
                let mut partial = [identity; UNROLL];
                while at + UNROLL * lanes <= end {
                    for (k, partial) in partial.iter_mut().enumerate() {
                        *partial =
                            combine::<S, T, SUM>(*partial, load(simd, from.at(at).add(k * lanes)));
                    }
                    at += UNROLL * lanes;
                }
                let [a, b, c, d] = partial;
                let mut all =
                    combine::<S, T, SUM>(combine::<S, T, SUM>(a, b), combine::<S, T, SUM>(c, d));
                while at + lanes <= end {
                    all = combine::<S, T, SUM>(all, load(simd, from.at(at)));
                    at += lanes;
                }
                let across = if SUM || all.is_nan().any_true() {
                    all.reduce_sum()
                } else {
                    all.reduce_max()
                };
                result = combine_one::<T, SUM>(result, across);
            }
            for at in at..end {
                result = combine_one::<T, SUM>(result, from.at(at).read());
            }
            total.add(row * stride).write(result);
        }
    }
}

/// Combines each number of a block into its own total, at `total + row * stride + column`.
///
/// # Safety
/// The block and the totals are valid and apart.
#[inline(always)]
pub(super) unsafe fn fold_each<S: Simd, T: Real, const SUM: bool>(
    simd: S,
    from: Run<T>,
    total: *mut T,
    stride: usize,
    [rows, columns]: [usize; 2],
) {
    let lanes = Vector::<S, T>::LEN;
    // SAFETY: every access is inside its row.
    unsafe {
        // Rows that share their totals keep them in registers.
        let together = if stride == 0 { rows } else { 1 };
        let mut top = 0;
        while top < rows {
            let (total, mut column) = (total.add(top * stride), 0);
            macro_rules! fold_columns {
                ($count:expr, $width:expr, $read:expr, $combine:expr, $write:expr) => {
                    while column + $count * $width <= columns {
                        let mut totals = [$read(total.add(column)); $count];
                        for (k, one) in totals.iter_mut().enumerate() {
                            *one = $read(total.add(column + k * $width));
                        }
                        for row in top..top + together {
                            let first = from.at(row * columns + column);
                            for (k, total) in totals.iter_mut().enumerate() {
                                *total = $combine(*total, $read(first.add(k * $width)));
                            }
                        }
                        for (k, value) in totals.into_iter().enumerate() {
                            $write(value, total.add(column + k * $width));
                        }
                        column += $count * $width;
                    }
                };
            }
            let (one, write) = (|from: *mut T| from.read(), |value, to: *mut T| to.write(value));
            fold_columns!(UNROLL, lanes, |at| load(simd, at), combine::<S, T, SUM>, store);
            fold_columns!(2, lanes, |at| load(simd, at), combine::<S, T, SUM>, store);
            fold_columns!(1, lanes, |at| load(simd, at), combine::<S, T, SUM>, store);
            let rest = columns - column;
            if has_masked_loads::<S>() && together > 1 && rest > 1 {
                fold_columns!(
                    1,
                    rest,
                    |at| load_first::<S, T>(simd, at, rest),
                    combine::<S, T, SUM>,
                    |value, to| store_first::<S, T>(value, to, rest)
                );
            }
            fold_columns!(1, 1, one, combine_one::<T, SUM>, write);
            top += together;
        }
    }
}
