//! Operations on each element.

use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::ir::{Kind, Op, Primitive, Source};
use crate::trace::{self, emit, fail};
use crate::{Shape, Tensor};

#[track_caller]
fn map<const N: usize>(name: &str, op: Op, mut args: [Tensor; N]) -> Tensor {
    let mut shape = Shape::SCALAR;
    for arg in args {
        let other = arg.expect(name, Kind::Real).shape();
        let Some(joint) = shape.broadcast(other) else {
            return fail(format!("{name}: shapes {shape:?} and {other:?} do not broadcast"));
        };
        shape = joint;
    }
    for arg in &mut args {
        *arg = arg.broadcast(shape);
    }
    emit(Primitive::Map(op), &args, shape, Kind::Real)
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($($other:ident),*) = $op:ident;)*) => {
        impl Tensor {$(
            $(#[$doc])*
            #[track_caller]
            pub fn $name(self, $($other: impl Into<Tensor>),*) -> Self {
                map(stringify!($name), Op::$op, [self, $($other.into()),*])
            }
        )*}
    };
}

methods! {
    /// `|x|`, with slope 0 at 0.
    abs() = Abs;
    /// -1, 0 or 1.
    sign() = Sign;
    /// Rounds down.
    floor() = Floor;
    /// `max(x, 0)`, with slope 0 at 0.
    relu() = Relu;
    /// `√x`.
    sqrt() = Sqrt;
    /// `eˣ`.
    exp() = Exp;
    /// `eˣ - 1`, accurate near 0.
    expm1() = Expm1;
    /// The natural logarithm.
    log() = Log;
    /// `ln(1 + x)`, accurate near 0.
    log1p() = Log1p;
    /// The hyperbolic tangent.
    tanh() = Tanh;
    /// `1 / (1 + e⁻ˣ)`, finite for every `x`.
    sigmoid() = Sigmoid;
    /// `ln(1 + eˣ)`, finite for every finite `x`.
    softplus() = Softplus;
    /// The error function.
    erf() = Erf;
    /// The sine.
    sin() = Sin;
    /// The cosine.
    cos() = Cos;
    /// The inverse tangent.
    atan() = Atan;
    /// `x` to a power. For whole powers, [`Tensor::powi`] is much faster.
    pow(exponent) = Pow;
    /// The larger of each pair. Ties share the derivative equally.
    maximum(other) = Max;
    /// The smaller of each pair. Ties share the derivative equally.
    minimum(other) = Min;
    /// 1 where this is less than `other`, and 0 elsewhere.
    less(other) = Less;
    /// 1 where this equals `other`, and 0 elsewhere.
    equal(other) = Equal;
    /// `positive` where this is above zero, and `otherwise` elsewhere.
    select(positive, otherwise) = Select;
}

impl Tensor {
    /// 1 where this is greater than `other`, and 0 elsewhere.
    #[track_caller]
    pub fn greater(self, other: impl Into<Tensor>) -> Self {
        other.into().less(self)
    }

    /// `x²`.
    #[track_caller]
    pub fn square(self) -> Self {
        self * self
    }

    /// `x` to a whole power, by multiplication.
    #[track_caller]
    pub fn powi(self, exponent: i16) -> Self {
        let (mut power, mut square) = (Self::full(self.shape(), 1.0), self);
        for bit in 0..u16::BITS - exponent.unsigned_abs().leading_zeros() {
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                power = power * square;
            }
            square = square.square();
        }
        if exponent < 0 { 1.0 / power } else { power }
    }

    /// Limits each element to `low..=high`.
    #[track_caller]
    pub fn clamp(self, low: impl Into<Tensor>, high: impl Into<Tensor>) -> Self {
        self.maximum(low).minimum(high)
    }

    /// Moves a `share` of the way from this to `target`.
    #[track_caller]
    pub fn lerp(self, target: Tensor, share: impl Into<Tensor>) -> Self {
        self + (target - self) * share.into()
    }

    /// Indices as numbers. Numbers stay as they are.
    #[track_caller]
    pub fn to_real(self) -> Self {
        if !self.is_index() {
            return self;
        }
        emit(Primitive::Map(Op::ToReal), &[self], self.shape(), Kind::Real)
    }

    /// For indices below `classes`, a new last axis that is 1 at each index and 0 elsewhere.
    #[track_caller]
    pub fn one_hot(self, classes: usize) -> Self {
        self.below("one_hot", classes).to_real().unsqueeze(-1).equal(Self::range(classes).to_real())
    }

    /// Uniform random numbers in [0, 1). They depend only on the [key](crate::Runner::set_key),
    /// on which draw of the trace this is, and on the element's position.
    #[track_caller]
    pub fn uniform(shape: impl Into<Shape>) -> Self {
        Self::next_counters(shape.into()).drawn()
    }

    /// Counters that no other draw of the trace has.
    #[track_caller]
    pub(crate) fn next_counters(shape: Shape) -> Self {
        let first = trace::with(|trace| {
            let next = trace.draws.wrapping_add(shape.size() as u32);
            std::mem::replace(&mut trace.draws, next)
        });
        emit(Primitive::Iota(first), &[], shape, Kind::Index)
    }

    /// The random number of each of these counters.
    #[track_caller]
    pub(crate) fn drawn(self) -> Self {
        let key = trace::input(Source::Key, Shape::SCALAR).broadcast(self.shape());
        emit(Primitive::Map(Op::Random), &[self, key], self.shape(), Kind::Real)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl<T: Into<Tensor>> $trait<T> for Tensor {
            type Output = Tensor;

            #[track_caller]
            fn $method(self, other: T) -> Tensor {
                map(stringify!($method), Op::$trait, [self, other.into()])
            }
        }

        impl $trait<Tensor> for f64 {
            type Output = Tensor;

            #[track_caller]
            fn $method(self, other: Tensor) -> Tensor {
                Tensor::from(self).$method(other)
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Tensor {
    type Output = Tensor;

    #[track_caller]
    fn neg(self) -> Tensor {
        map("neg", Op::Neg, [self])
    }
}
