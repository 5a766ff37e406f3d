//! Derivatives, in forward and reverse mode.
//!
//! Each rule traces ordinary operations, so a derivative can be differentiated again. A derivative
//! that is known to be zero is `None`, and costs nothing.

mod elementwise;
mod pullback;
mod rules;
mod scan;

use std::collections::HashMap;

use crate::Tensor;
use crate::ir::{Id, Kind, Primitive, ancestors};
use crate::trace::{self, fail};

/// The gradient of a single number `y` with respect to `x`.
///
/// `x` is an input, a parameter or a [watched](Tensor::watch) tensor.
#[track_caller]
pub fn grad(y: Tensor, x: Tensor) -> Tensor {
    gradients(y, &[x])[0]
}

/// The gradient of a single number `y` with respect to each of `xs`.
#[track_caller]
pub fn gradients(y: Tensor, xs: &[Tensor]) -> Vec<Tensor> {
    if y.shape().size() != 1 {
        fail(format!(
            "a gradient is of one number, not of shape {:?}; sum or average it",
            y.shape()
        ));
    }
    vjp(&[y], xs, &[Tensor::full(y.shape(), 1.0)])
}

/// Reverse mode: `uᵀJ`, where `J` is the Jacobian of `ys` by `xs`, and `u` is shaped like `ys`.
#[track_caller]
pub fn vjp(ys: &[Tensor], xs: &[Tensor], u: &[Tensor]) -> Vec<Tensor> {
    let path = Path::between(xs, ys, [ys, u]);
    let mut cotangents = Derivatives::default();
    for (&y, &u) in ys.iter().zip(u) {
        cotangents.add(Key::of(y), u);
    }
    for step in path.steps.iter().rev() {
        let by_arg = match &step.primitive {
            Primitive::Scan(repeated) => {
                let result = |index| cotangents.get(Key::Result(step.value.id(), index));
                let results: Vec<_> = (0..repeated.body.outputs.len()).map(result).collect();
                scan::reverse(repeated, step, &results)
            }
            _ => {
                let Some(cotangent) = cotangents.get(Key::of(step.value)) else { continue };
                let pull =
                    |arg: usize| step.active[arg].then(|| rules::reverse(step, arg, cotangent))?;
                (0..step.args.len()).map(pull).collect()
            }
        };
        for (&arg, cotangent) in step.args.iter().zip(by_arg) {
            cotangent.into_iter().for_each(|cotangent| cotangents.add(Key::of(arg), cotangent));
        }
    }
    xs.iter().map(|&x| cotangents.or_zeros(x)).collect()
}

/// Forward mode: `Jv`, where `J` is the Jacobian of `ys` by `xs`, and `v` is shaped like `xs`.
#[track_caller]
pub fn jvp(ys: &[Tensor], xs: &[Tensor], v: &[Tensor]) -> Vec<Tensor> {
    let path = Path::between(xs, ys, [xs, v]);
    let mut tangents = Derivatives::default();
    for (&x, &v) in xs.iter().zip(v) {
        tangents.add(Key::of(x), v);
    }
    for step in &path.steps {
        let by_arg: Vec<_> = step.args.iter().map(|&arg| tangents.get(Key::of(arg))).collect();
        if let Primitive::Scan(repeated) = &step.primitive {
            for (index, tangent) in scan::forward(repeated, step, &by_arg) {
                tangents.add(Key::Result(step.value.id(), index), tangent);
            }
        } else if let Some(tangent) = rules::forward(step, &by_arg) {
            tangents.add(Key::of(step.value), tangent);
        }
    }
    ys.iter().map(|&y| tangents.or_zeros(y)).collect()
}

/// One operation between the variables and the results.
struct Step {
    primitive: Primitive,
    args: Vec<Tensor>,
    /// Which arguments depend on the variables.
    active: Vec<bool>,
    value: Tensor,
}

struct Path {
    steps: Vec<Step>,
}

impl Path {
    /// The operations through which `ys` depend on `xs`, once each seed is seen to fit its tensor.
    #[track_caller]
    fn between(xs: &[Tensor], ys: &[Tensor], [seeded, seeds]: [&[Tensor]; 2]) -> Self {
        let shapes = |tensors: &[Tensor]| tensors.iter().map(|t| t.shape()).collect::<Vec<_>>();
        if shapes(seeded) != shapes(seeds) {
            fail(format!(
                "derivative: shapes {:?} are seeded with {:?}",
                shapes(seeded),
                shapes(seeds)
            ));
        }
        for x in xs {
            let x = x.expect("derivative", Kind::Real);
            if !x.describe(|node| {
                matches!(
                    node.primitive,
                    Primitive::Input(_) | Primitive::Watch(_) | Primitive::Bound(_)
                )
            }) {
                fail(
                    "derivative: the variable is not an input or a parameter; `watch` it before its use",
                );
            }
        }
        let [xs, ys] = [xs, ys].map(|tensors| tensors.iter().map(|t| t.id()).collect::<Vec<_>>());
        trace::with(|trace| {
            let nodes = if trace.error.is_some() {
                return Self { steps: Vec::new() };
            } else {
                &trace.interner.nodes
            };
            let needed = ancestors(nodes, ys, |_| true);
            let mut active = vec![false; nodes.len()];
            xs.into_iter().for_each(|x| active[x] = true);
            let mut steps = Vec::new();
            for (id, node) in nodes.iter().enumerate() {
                let passes = node.kind == Kind::Real && node.primitive != Primitive::StopGradient;
                if needed[id] && passes && node.args.iter().any(|&arg| active[arg]) {
                    active[id] = true;
                    // A scan's rule covers its results.
                    if !matches!(node.primitive, Primitive::ScanResult(_)) {
                        steps.push(Step {
                            primitive: node.primitive.clone(),
                            args: node.args.iter().map(|&arg| trace.handle(arg)).collect(),
                            active: node.args.iter().map(|&arg| active[arg]).collect(),
                            value: trace.handle(id),
                        });
                    }
                }
            }
            Self { steps }
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    Node(Id),
    /// One result of a scan.
    Result(Id, usize),
}

impl Key {
    fn of(tensor: Tensor) -> Self {
        tensor.describe(|node| match node.primitive {
            Primitive::ScanResult(index) => Self::Result(node.args[0], index),
            _ => Self::Node(tensor.node),
        })
    }
}

#[derive(Default)]
struct Derivatives(HashMap<Key, Tensor>);

impl Derivatives {
    fn add(&mut self, key: Key, term: Tensor) {
        self.0.entry(key).and_modify(|sum| *sum = *sum + term).or_insert(term);
    }

    fn get(&self, key: Key) -> Option<Tensor> {
        self.0.get(&key).copied()
    }

    fn or_zeros(&self, tensor: Tensor) -> Tensor {
        self.get(Key::of(tensor)).unwrap_or_else(|| tensor.zeros_like())
    }
}
