//! The derivative of each primitive. A linear one needs only its transpose.

use super::Step;
use super::elementwise::times_partial;
use crate::ir::{Fold, Kind, Pass, Primitive};
use crate::ranks::exchanged;
use crate::trace::emit;
use crate::{Shape, Tensor};

/// The tangent of a step's value, from those of its arguments.
pub(super) fn forward(step: &Step, tangents: &[Option<Tensor>]) -> Option<Tensor> {
    let Step { primitive, args, value, .. } = step;
    let apply = |args: &[Tensor]| emit(primitive.clone(), args, value.shape(), Kind::Real);
    let term = |(arg, tangent): (usize, Tensor)| match *primitive {
        Primitive::Map(op) => times_partial(op, args, *value, arg, tangent),
        Primitive::Reduce(Fold::Max) => Some((tangent * shares_of_max(step)).sum_to(value.shape())),
        Primitive::Watch(_) => Some(tangent),
        Primitive::RankSum(_) => Some(exchanged(tangent)),
        Primitive::Pool { .. } if arg == 1 => None,
        // The rest are linear in each argument on its own.
        _ => Some(apply(&[&args[..arg], &[tangent], &args[arg + 1..]].concat())),
    };
    if let Primitive::Concat(_) = primitive {
        let or_zeros = |(tangent, arg): (&Option<Tensor>, &Tensor)| {
            tangent.unwrap_or_else(|| arg.zeros_like())
        };
        return Some(apply(&tangents.iter().zip(args).map(or_zeros).collect::<Vec<_>>()));
    }
    let present = tangents.iter().enumerate().filter_map(|(arg, &tangent)| Some((arg, tangent?)));
    present.filter_map(term).reduce(|sum, term| sum + term)
}

/// What the cotangent `u` of a step's value adds to the cotangent of one argument.
pub(super) fn reverse(step: &Step, arg: usize, u: Tensor) -> Option<Tensor> {
    let Step { primitive, args, value, .. } = step;
    let shape = args[arg].shape();
    Some(match *primitive {
        Primitive::Map(op) => return times_partial(op, args, *value, arg, u),
        Primitive::Watch(_) => u,
        Primitive::RankSum(_) => exchanged(u),
        Primitive::Broadcast => u.sum_to(shape),
        Primitive::Reduce(Fold::Sum) => u.broadcast(shape),
        Primitive::Reduce(Fold::Max) => u * shares_of_max(step),
        Primitive::Reshape => u.reshape(shape),
        Primitive::Permute(order) => {
            let mut inverse: Shape = order;
            order.iter().enumerate().for_each(|(position, &axis)| inverse[axis] = position);
            u.permute(inverse)
        }
        Primitive::Slice { axis, start } => {
            u.pad(axis as isize, start, shape[axis] - start - value.shape()[axis])
        }
        Primitive::Concat(axis) => {
            let start = args[..arg].iter().map(|part| part.shape()[axis]).sum();
            u.slice(axis as isize, start..start + shape[axis])
        }
        Primitive::MatMul if arg == 0 => u.matmul(args[1].transpose()),
        Primitive::MatMul => args[0].transpose().matmul(u),
        Primitive::Sparse if arg == 2 => (u.gather(args[0]) * args[3].gather(args[1])).sum_over(1),
        Primitive::Sparse => Tensor::sparse_product([args[1], args[0], args[2]], shape[0], u),
        Primitive::Convolution(pass, windows) => {
            // The three terms meet in one trilinear form, so each follows from the other two.
            let mut terms = args.clone();
            let passes = [Pass::Images, Pass::Filters, Pass::Outputs];
            let own = passes.iter().position(|&other| other == pass)?;
            terms.insert(own, u);
            let wanted = arg + usize::from(arg >= own);
            terms.remove(wanted);
            emit(Primitive::Convolution(passes[wanted], windows), &terms, shape, Kind::Real)
        }
        Primitive::Pool { .. } if arg == 1 => return None,
        Primitive::Pool { windows, spreads } => {
            let transpose = Primitive::Pool { windows, spreads: !spreads };
            emit(transpose, &[&[u], &args[1..]].concat(), shape, Kind::Real)
        }
        Primitive::Input(_)
        | Primitive::Bound(_)
        | Primitive::Constant(_)
        | Primitive::Literal(_)
        | Primitive::Iota(_)
        | Primitive::Eye
        | Primitive::StopGradient
        | Primitive::Scan(_)
        | Primitive::ScanResult(_) => unreachable!("{primitive:?} is never such a step"),
    })
}

/// Each element's share of the maximum: equal among those that reach it.
fn shares_of_max(step: &Step) -> Tensor {
    let reaches = step.args[0].equal(step.value);
    reaches / reaches.sum_to(step.value.shape())
}
