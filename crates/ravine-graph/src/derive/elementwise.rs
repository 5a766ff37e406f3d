//! The partial derivatives of elementwise operations.

use std::f64::consts::FRAC_2_SQRT_PI;

use crate::Tensor;
use crate::ir::{Op, Primitive};
use crate::trace::fail;

/// `t` times the partial derivative of `y = op(args)` by argument `arg`.
///
/// The Jacobian is diagonal, so this one rule serves tangents and cotangents alike.
pub(super) fn times_partial(
    op: Op,
    args: &[Tensor],
    y: Tensor,
    arg: usize,
    t: Tensor,
) -> Option<Tensor> {
    let (a, b) = (args[0], args[args.len() - 1]);
    // A root's slope is infinite at 0, but where its argument cannot move there is no slope at all.
    if matches!((op, arg), (Op::Sqrt | Op::Pow, 0))
        && let Some(factor) = zero_factor(a, DEEPEST)
    {
        let is_fixed = factor.equal(0.0);
        let [a, y] = [a, y].map(|value| is_fixed.select(1.0, value));
        return Some(is_fixed.select(0.0, plain_partial(op, &[a, b], y, arg, t)?));
    }
    plain_partial(op, args, y, arg, t)
}

/// How many operations back [`zero_factor`] looks.
const DEEPEST: usize = 6;

/// A constant with zeros that `x` is a multiple of, such as times that start at 0.
fn zero_factor(x: Tensor, depth: usize) -> Option<Tensor> {
    let (primitive, args) = x.describe(|node| (node.primitive.clone(), node.args.clone()));
    let within = |&arg: &usize| zero_factor(x.sibling(arg), depth.checked_sub(1)?);
    match primitive {
        Primitive::Literal(numbers) => numbers.contains(&0.0).then_some(x),
        Primitive::Map(Op::Mul) => args.iter().find_map(within),
        Primitive::Map(Op::Div | Op::Neg | Op::Abs | Op::Sqrt) | Primitive::Broadcast => {
            within(&args[0])
        }
        _ => None,
    }
}

fn plain_partial(op: Op, args: &[Tensor], y: Tensor, arg: usize, t: Tensor) -> Option<Tensor> {
    let (a, b) = (args[0], args[args.len() - 1]);
    let (this, other) = if arg == 0 { (a, b) } else { (b, a) };
    Some(match (op, arg) {
        (Op::Sign | Op::Floor | Op::Less | Op::Equal | Op::ToReal | Op::Random, _) => return None,
        (Op::Copy | Op::Add, _) | (Op::Sub, 0) => t,
        (Op::Neg | Op::Sub, _) => -t,
        (Op::Abs, _) => t * a.sign(),
        // From the output, so that the input need not be kept.
        (Op::Relu, _) => y.select(t, 0.0),
        (Op::Sqrt, _) => t / (y + y),
        (Op::Exp, _) => t * y,
        (Op::Expm1, _) => t * a.exp(),
        (Op::Log, _) => t / a,
        (Op::Log1p, _) => t / (1.0 + a),
        (Op::Tanh, _) => t * (1.0 - y.square()),
        (Op::Sigmoid, _) => t * (y - y.square()),
        (Op::Softplus, _) => t * a.sigmoid(),
        (Op::Erf, _) => t * FRAC_2_SQRT_PI * (-a.square()).exp(),
        (Op::Sin, _) => t * a.cos(),
        (Op::Cos, _) => -t * a.sin(),
        (Op::Atan, _) => t / (1.0 + a.square()),
        (Op::Mul, _) => t * other,
        (Op::Div, 0) => t / b,
        (Op::Div, _) => -(t / b) * y,
        // The selections keep x⁰ and 0ˣ flat where the formulas would give 0 × ∞.
        (Op::Pow, 0) => t * b * a.pow(b.equal(0.0).select(1.0, b - 1.0)),
        (Op::Pow, _) => t * y * a.equal(0.0).select(1.0, a).log(),
        (Op::Max, _) => this.greater(other).select(t, this.equal(other).select(0.5 * t, 0.0)),
        (Op::Min, _) => this.less(other).select(t, this.equal(other).select(0.5 * t, 0.0)),
        (Op::Select, 0) => return None,
        (Op::Select, 1) => a.select(t, 0.0),
        (Op::Select, _) => a.select(0.0, t),
        (Op::MulAdd | Op::MulSub | Op::Lerp | Op::LerpSquare | Op::DivRoot, _) => {
            fail(format!("{op:?} has no derivative: only the compiler makes it"))
        }
    })
}
