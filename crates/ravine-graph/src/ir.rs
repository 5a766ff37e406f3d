//! The graph that tracing makes and the compiler reads.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

pub use ravine_kernels::{Fold, Op, Pass, Windows};

use crate::{Param, Shape};

/// A node's position in its graph.
pub type Id = usize;

/// A pure function from inputs to outputs.
#[derive(Clone, Debug, Default)]
pub struct Graph {
    /// Every node, each after its arguments.
    #[doc(hidden)]
    pub nodes: Vec<Node>,
    /// What [`Primitive::Input`] refers to.
    #[doc(hidden)]
    pub inputs: Vec<Input>,
    /// The results. Those that are returned come before those that are assigned to parameters.
    #[doc(hidden)]
    pub outputs: Vec<Output>,
}

/// One value in a graph.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    /// How it is computed.
    pub primitive: Primitive,
    /// From what.
    pub args: Vec<Id>,
    /// Its shape.
    pub shape: Shape,
    /// What its elements are.
    pub kind: Kind,
}

/// What a tensor's elements are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Numbers of the plan's floating-point type.
    Real,
    /// Whole numbers from zero, which have no derivatives.
    Index,
}

/// The operations that everything else is made of. A node's shape completes their description.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// One of the graph's inputs.
    Input(usize),
    /// An argument of a loop's body while it is traced. No finished graph has one.
    Bound(usize),
    /// One number, by its bits as an `f64`.
    Constant(u64),
    /// Fixed elements in row-major order.
    Literal(Shared<[f64]>),
    /// Consecutive indices from this one.
    Iota(u32),
    /// The identity matrix.
    Eye,
    /// An elementwise operation on arguments of the node's shape.
    Map(Op),
    /// Its argument, as a value apart from every other, to differentiate with respect to.
    Watch(usize),
    /// Its argument, with no derivative.
    StopGradient,
    /// Its argument, repeated by NumPy's rules.
    Broadcast,
    /// Its argument's elements, in the same order.
    Reshape,
    /// Its argument, with axis `order[k]` as axis `k`.
    Permute(Shape),
    /// A stretch of its argument.
    Slice {
        /// The axis that is cut.
        axis: usize,
        /// The first position that is kept.
        start: usize,
    },
    /// Its arguments, joined along this axis.
    Concat(usize),
    /// Its argument, folded along each axis on which the node has length one.
    Reduce(Fold),
    /// The product of two matrices, or of two batches of them.
    MatMul,
    /// `out[rows[e]] += values[e] * dense[columns[e]]`, with the arguments in that order.
    Sparse,
    /// One term of a convolution, from the other two in the order images, filters, outputs.
    Convolution(Pass, Windows),
    /// The sum of its first argument over each window; or, given a second, the value of the first
    /// where the second is largest.
    Pool {
        /// They lie side by side.
        windows: Windows,
        /// Whether this is the transpose, from pooled values back to images.
        spreads: bool,
    },
    /// Its argument, summed over the ranks that share a batch. The number sets it apart from others.
    RankSum(usize),
    /// A loop. Its arguments are the trip count and then the body's inputs, with sequences whole.
    Scan(Shared<Loop>),
    /// One result of the scan that is its argument.
    ScanResult(usize),
}

/// What a scan repeats.
#[derive(Debug)]
pub struct Loop {
    /// From carried state, one item of each sequence and captured values, to new state and items.
    /// The last of those items are values that a derivative may need.
    pub body: Graph,
    /// How many values are carried.
    pub carried: usize,
    /// How many sequences are read.
    pub sequences: usize,
    /// The length of every sequence, and so the most trips.
    pub length: usize,
    /// Whether the trips run from the last position to the first.
    pub reverse: bool,
}

/// A value that a graph is given.
#[derive(Clone, Debug)]
pub struct Input {
    /// Where it comes from.
    pub source: Source,
    /// Its shape.
    pub shape: Shape,
    /// For indices, what they must stay below.
    pub limit: Option<usize>,
    /// The same for slices of them, such as columns that index different tables.
    pub slice_limits: Vec<SliceLimit>,
}

/// What the indices in a slice of an input must stay below.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SliceLimit {
    /// The axis that is cut.
    pub axis: usize,
    /// The positions that are kept.
    pub range: Range<usize>,
    /// The limit.
    pub limit: usize,
}

/// Where an input comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The caller supplies it.
    Fed(Kind),
    /// A parameter holds it.
    Param(Param),
    /// It is the key of this run's random numbers.
    Key,
}

/// A result of a graph.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// Its value.
    pub node: Id,
    /// The input that it replaces, if it is the new value of some state.
    pub replaces: Option<usize>,
}

/// A large part of a primitive, which is compared by address.
#[derive(Debug)]
pub struct Shared<T: ?Sized>(pub(crate) Arc<T>);

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: ?Sized> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: ?Sized> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: ?Sized> Eq for Shared<T> {}

impl<T: ?Sized> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).addr().hash(state);
    }
}

impl Primitive {
    /// Whether this only picks and rearranges the elements of its one argument.
    pub(crate) fn is_view(&self) -> bool {
        use Primitive::*;
        matches!(self, Watch(_) | StopGradient | Broadcast | Reshape | Permute(_) | Slice { .. })
    }
}

impl Input {
    pub(crate) fn new(source: Source, shape: Shape) -> Self {
        Self { source, shape, limit: None, slice_limits: Vec::new() }
    }
}

impl Node {
    /// The same node on other arguments.
    pub(crate) fn renumbered(&self, id: impl Fn(Id) -> Id) -> Self {
        Self { args: self.args.iter().map(|&arg| id(arg)).collect(), ..self.clone() }
    }
}

impl Graph {
    /// This graph without the nodes that no output needs.
    pub(crate) fn pruned(mut self) -> Self {
        let needed =
            ancestors(&self.nodes, self.outputs.iter().map(|output| output.node), |_| true);
        let mut ids = vec![0; self.nodes.len()];
        for (id, mut node) in std::mem::take(&mut self.nodes).into_iter().enumerate() {
            if needed[id] {
                node.args.iter_mut().for_each(|arg| *arg = ids[*arg]);
                ids[id] = self.nodes.len();
                self.nodes.push(node);
            }
        }
        self.outputs.iter_mut().for_each(|output| output.node = ids[output.node]);
        self
    }
}

/// Marks the roots and what they are computed from, going only `through` some nodes.
pub(crate) fn ancestors(
    nodes: &[Node],
    roots: impl IntoIterator<Item = Id>,
    through: impl Fn(Id) -> bool,
) -> Vec<bool> {
    let mut marked = vec![false; nodes.len()];
    roots.into_iter().for_each(|root| marked[root] = true);
    for (id, node) in nodes.iter().enumerate().rev() {
        if marked[id] && through(id) {
            node.args.iter().for_each(|&arg| marked[arg] = true);
        }
    }
    marked
}

/// A growing list of nodes in which equal nodes are one, so common subexpressions merge.
#[derive(Default)]
pub(crate) struct Interner {
    pub nodes: Vec<Node>,
    known: HashMap<Node, Id>,
}

impl Interner {
    pub fn add(&mut self, node: Node) -> Id {
        *self.known.entry(node).or_insert_with_key(|node| {
            self.nodes.push(node.clone());
            self.nodes.len() - 1
        })
    }
}
