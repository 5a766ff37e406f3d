//! Turning views into strides, so that only the values that take work remain.

use ravine_kernels::{Dtype, Place, Real};

use super::arrange;
use crate::ir::{Fold, Graph, Kind, Loop, Node, Op, Pass, Primitive, Shared, Source, Windows};
use crate::{Shape, Values, with_values};

/// A graph's values, each after those that it reads. A stored value is row-major.
pub(super) struct Layout {
    /// The first are the graph's inputs, in order.
    pub values: Vec<Value>,
    pub inputs: usize,
    /// Each output's value, which is computed and is no other output's; and what it replaces.
    pub outputs: Vec<(usize, Option<usize>)>,
    pub constants: Values,
}

pub(super) struct Value {
    pub origin: Origin,
    pub shape: Shape,
    pub reads: Vec<View>,
}

pub(super) enum Origin {
    Input,
    /// The plan's constants, as one value.
    Constants,
    /// An endless array whose elements are their own offsets.
    Counter,
    Map(Op),
    Reduce(Fold),
    Concat(usize),
    /// A product, whose last matrix may have less depth than its views say.
    Product {
        shortfall: usize,
    },
    Sparse,
    /// Its reads are the factors of a product, with images standing for their unfolded matrix.
    Convolution {
        pass: Pass,
        windows: Windows,
        mirrored: bool,
    },
    Pool {
        windows: Windows,
        spreads: bool,
    },
    /// It reads its terms, and then the sum before it if there is one.
    RankSum,
    /// A loop, whose results are the values that follow it.
    Scan(Shared<Loop>),
    ScanResult,
}

/// Some elements of a value, in some order.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct View {
    pub value: usize,
    pub offset: usize,
    pub shape: Shape,
    pub strides: Shape,
}

impl Value {
    /// Whether it is there before any work is done.
    pub fn is_given(&self) -> bool {
        matches!(self.origin, Origin::Input | Origin::Constants | Origin::Counter)
    }

    /// Whether its kernel can run an elementwise program on its results as they are made.
    pub fn takes_epilogue(&self) -> bool {
        use Origin::{Convolution, Product};
        matches!(self.origin, Product { .. } | Convolution { pass: Pass::Outputs, .. })
    }

    /// The loops that compute it, if it can be part of an elementwise program.
    pub fn loops(&self) -> Option<Shape> {
        matches!(self.origin, Origin::Map(_) | Origin::Reduce(_))
            .then(|| self.reads[0].shape.squeezed())
    }
}

impl View {
    pub fn whole(value: usize, shape: Shape) -> Self {
        Self { value, offset: 0, shape, strides: shape.strides() }
    }

    pub fn place(&self) -> Place {
        Place { space: self.value, offset: self.offset }
    }

    /// The strides of the axes that are longer than one.
    pub fn squeezed_strides(&self) -> Shape {
        self.strides
            .iter()
            .zip(self.shape.iter())
            .filter(|&(_, &length)| length != 1)
            .map(|(&stride, _)| stride)
            .collect()
    }

    pub fn is_contiguous(&self) -> bool {
        self.squeezed_strides() == self.shape.squeezed().strides()
    }

    /// The same matrix, or batch of them, with rows and columns exchanged.
    pub fn transposed(mut self) -> Self {
        let last = self.shape.len() - 1;
        self.shape.swap(last - 1, last);
        self.strides.swap(last - 1, last);
        self
    }

    /// The same elements in a shape that differs only by axes of length one, or by repeating them.
    pub fn broadcast(self, shape: Shape) -> Self {
        let stride = |axis: usize| match (axis + self.shape.len()).checked_sub(shape.len()) {
            Some(own) if self.shape[own] != 1 => self.strides[own],
            _ => 0,
        };
        Self { shape, strides: (0..shape.len()).map(stride).collect(), ..self }
    }
}

impl Layout {
    /// Whether a view is all of its value, in order, with the same loops.
    pub fn is_direct(&self, view: &View) -> bool {
        view.is_contiguous() && view.shape.squeezed() == self.values[view.value].shape.squeezed()
    }
}

pub(super) fn lay_out(graph: &Graph, dtype: Dtype, is_alone: bool) -> Layout {
    let fed = graph.inputs.iter().map(|input| matches!(input.source, Source::Fed(_))).collect();
    let mut builder = Builder { fed, is_alone, ..Builder::default() };
    for input in &graph.inputs {
        builder.push(Origin::Input, input.shape, Vec::new());
    }
    builder.constants = builder.push(Origin::Constants, Shape::SCALAR, Vec::new()).value;
    builder.counter = builder.push(Origin::Counter, Shape::SCALAR, Vec::new()).value;
    let mut views: Vec<View> = Vec::with_capacity(graph.nodes.len());
    for node in &graph.nodes {
        views.push(builder.add(node, node.args.iter().map(|&arg| views[arg]).collect()));
    }

    let mut outputs: Vec<(usize, Option<usize>)> = Vec::new();
    for output in &graph.outputs {
        let view = views[output.node];
        let value = &builder.values[view.value];
        let is_whole = view.is_contiguous() && view.shape.size() == value.shape.size();
        let is_own =
            is_whole && !value.is_given() && outputs.iter().all(|&(taken, _)| taken != view.value);
        outputs.push((if is_own { view } else { builder.copy(view) }.value, output.replaces));
    }

    let mut constants = Values::zeros(dtype, builder.pool.len());
    with_values!(&mut constants, |constants| {
        for (to, &(number, kind)) in constants.iter_mut().zip(&builder.pool) {
            *to = if kind == Kind::Index {
                Real::from_index(number as u32)
            } else {
                Real::from_f64(number)
            };
        }
    });
    Layout { values: builder.values, inputs: graph.inputs.len(), outputs, constants }
}

#[derive(Default)]
pub(super) struct Builder {
    values: Vec<Value>,
    /// Which inputs the caller supplies.
    fed: Vec<bool>,
    /// Whether one thread runs the plan, however many there are.
    pub is_alone: bool,
    pool: Vec<(f64, Kind)>,
    constants: usize,
    counter: usize,
    last_rank_sum: Option<View>,
}

impl Builder {
    fn add(&mut self, node: &Node, args: Vec<View>) -> View {
        let shape = node.shape;
        match &node.primitive {
            &Primitive::Input(input) => View::whole(input, shape),
            &Primitive::Constant(bits) => self.constant(&[f64::from_bits(bits)], node),
            Primitive::Literal(numbers) => self.constant(numbers, node),
            &Primitive::Iota(first) => {
                View { offset: first as usize, ..View::whole(self.counter, shape) }
            }
            Primitive::Eye => {
                let counted = View::whole(self.counter, [shape[0]].into());
                let column = self
                    .push(Origin::Map(Op::ToReal), counted.shape, vec![counted])
                    .broadcast(shape);
                let row = View { strides: [1, 0].into(), ..column };
                self.push(Origin::Map(Op::Equal), shape, vec![row, column])
            }
            &Primitive::Map(op) => self.push(Origin::Map(op), shape, args),
            Primitive::Broadcast => args[0].broadcast(shape),
            Primitive::Reshape if shape.squeezed() == args[0].shape.squeezed() => {
                let strides = args[0].squeezed_strides();
                let mut strides = strides.iter().copied();
                let stride =
                    |&length: &usize| if length == 1 { 0 } else { strides.next().unwrap_or(0) };
                View { shape, strides: shape.iter().map(stride).collect(), ..args[0] }
            }
            Primitive::Reshape if args[0].is_contiguous() => {
                View { shape, strides: shape.strides(), ..args[0] }
            }
            Primitive::Reshape => View::whole(self.copy(args[0]).value, shape),
            Primitive::Permute(order) => View {
                shape,
                strides: order.iter().map(|&axis| args[0].strides[axis]).collect(),
                ..args[0]
            },
            &Primitive::Slice { axis, start } => {
                View { shape, offset: args[0].offset + start * args[0].strides[axis], ..args[0] }
            }
            &Primitive::Concat(axis) => self.push(Origin::Concat(axis), shape, args),
            &Primitive::Reduce(fold) => self.push(Origin::Reduce(fold), shape, args),
            Primitive::MatMul => arrange::product(self, args[0], args[1], shape),
            Primitive::Sparse => {
                let args = self.stored(args);
                self.push(Origin::Sparse, shape, args)
            }
            &Primitive::Convolution(pass, windows) => {
                let args = self.stored(args);
                arrange::convolution(self, pass, windows, [args[0], args[1]], shape)
            }
            &Primitive::Pool { windows, spreads } => {
                let args = self.stored(args);
                self.push(Origin::Pool { windows, spreads }, shape, args)
            }
            Primitive::RankSum(_) => {
                let reads = self.stored(args).into_iter().chain(self.last_rank_sum).collect();
                let sums = self.push(Origin::RankSum, shape, reads);
                *self.last_rank_sum.insert(sums)
            }
            Primitive::Scan(repeated) => {
                let args = self.stored(args);
                let scan = self.push(Origin::Scan(repeated.clone()), shape, args);
                for output in &repeated.body.outputs {
                    let item = repeated.body.nodes[output.node].shape;
                    let shape = if output.replaces.is_some() {
                        item
                    } else {
                        item.inserting(0, repeated.length)
                    };
                    self.push(Origin::ScanResult, shape, vec![scan]);
                }
                scan
            }
            Primitive::ScanResult(index) => View::whole(args[0].value + 1 + index, shape),
            Primitive::Bound(_) | Primitive::Watch(_) | Primitive::StopGradient => {
                unreachable!("{:?} is gone from a simplified graph", node.primitive)
            }
        }
    }

    pub fn is_fed(&self, view: &View) -> bool {
        self.fed.get(view.value) == Some(&true)
    }

    pub fn push(&mut self, origin: Origin, shape: Shape, reads: Vec<View>) -> View {
        self.values.push(Value { origin, shape, reads });
        View::whole(self.values.len() - 1, shape)
    }

    fn constant(&mut self, numbers: &[f64], node: &Node) -> View {
        let offset = self.pool.len();
        self.pool.extend(numbers.iter().map(|&number| (number, node.kind)));
        View { offset, ..View::whole(self.constants, node.shape) }
    }

    pub fn copy(&mut self, view: View) -> View {
        self.push(Origin::Map(Op::Copy), view.shape, vec![view])
    }

    /// The same elements, each view contiguous in memory.
    fn stored(&mut self, views: Vec<View>) -> Vec<View> {
        let counter = self.counter;
        let store = |view: View| {
            if view.is_contiguous() && view.value != counter { view } else { self.copy(view) }
        };
        views.into_iter().map(store).collect()
    }
}
