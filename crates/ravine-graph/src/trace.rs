//! Recording tensor operations as a graph.

use std::cell::RefCell;
use std::panic::Location;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::ir::{Graph, Id, Input, Interner, Kind, Node, Output, Primitive, Source};
use crate::{Error, Param, Result, Shape, Share, Tensor};

/// The most elements in one tensor: indices have 31 bits.
pub(crate) const MAX_SIZE: usize = i32::MAX as usize;

thread_local! {
    static CURRENT: RefCell<Trace> = RefCell::new(Trace::new());
}

/// The graph being recorded on this thread.
pub(crate) struct Trace {
    serial: u32,
    pub interner: Interner,
    pub inputs: Vec<Input>,
    pub assignments: Vec<Output>,
    /// How many random numbers have been drawn, so that each draw has counters of its own.
    pub draws: u32,
    /// Which of a batch's rows it sees.
    pub share: Share,
    /// What the bodies of scans need their arguments' indices to stay below.
    pub bound_limits: Vec<(Id, usize)>,
    pub error: Option<Error>,
}

/// Records the tensor operations that `function` makes, as a graph with the outputs it returns.
///
/// Operations do not fail one by one. The first mistake, such as two shapes that do not fit, is
/// returned here with the line that made it.
#[track_caller]
pub fn trace(function: impl FnOnce() -> Vec<Tensor>) -> Result<Graph> {
    /// Puts the enclosing trace back, also after a panic.
    struct Enclosing(Option<Trace>);
    impl Drop for Enclosing {
        fn drop(&mut self) {
            CURRENT.set(self.0.take().expect("dropped once"));
        }
    }
    let _enclosing = Enclosing(Some(CURRENT.replace(Trace::new())));

    let mut outputs = Vec::new();
    for tensor in function() {
        outputs.push(Output { node: tensor.id(), replaces: None });
    }
    let trace = CURRENT.replace(Trace::new());
    trace.error.map_or(Ok(()), Err)?;
    outputs.extend(trace.assignments);
    let graph = Graph { nodes: trace.interner.nodes, inputs: trace.inputs, outputs }.pruned();
    flaw(&graph, Location::caller()).map_or(Ok(graph), Err)
}

/// A mistake that shows only once it is known which nodes are needed.
fn flaw(graph: &Graph, at: &'static Location) -> Option<Error> {
    let mistake = |message: &str| Some(Error::Trace { message: message.into(), at });
    graph.nodes.iter().find_map(|node| match &node.primitive {
        Primitive::Bound(_) => mistake("a tensor from the body of a scan is used outside it"),
        Primitive::Scan(repeated) if crate::ranks::has_sum(&repeated.body) => {
            mistake("the body of a scan cannot sum over ranks")
        }
        Primitive::Scan(repeated) => flaw(&repeated.body, at),
        _ => (node.shape.size() > MAX_SIZE).then(|| Error::TooLarge(node.shape[..].into())),
    })
}

/// Reports a mistake to the enclosing [`trace`], and returns a tensor to carry on with.
#[track_caller]
pub fn fail(message: impl Into<String>) -> Tensor {
    fail_with(Error::Trace { message: message.into(), at: Location::caller() })
}

fn fail_with(error: Error) -> Tensor {
    with(|trace| {
        trace.error.get_or_insert(error);
        trace.handle(Trace::STAND_IN)
    })
}

/// Lends this thread's trace. Tensor operations must not be called from within `f`.
pub(crate) fn with<R>(f: impl FnOnce(&mut Trace) -> R) -> R {
    CURRENT.with_borrow_mut(f)
}

pub(crate) fn has_failed() -> bool {
    with(|trace| trace.error.is_some())
}

/// Adds a node whose arguments have been checked.
#[track_caller]
pub(crate) fn emit(primitive: Primitive, args: &[Tensor], shape: Shape, kind: Kind) -> Tensor {
    if shape.is_too_deep() {
        return fail(format!("a tensor cannot have more than {} axes", Shape::MAX_RANK));
    }
    // A sparse matrix may be of any size as long as it is only multiplied, and so never stored.
    let may_be_sparse =
        matches!(primitive, Primitive::Eye | Primitive::Sparse | Primitive::Permute(_));
    if shape.contains(&0) {
        return fail(format!("a tensor must have elements, so not shape {shape:?}"));
    } else if shape.iter().any(|&length| length > MAX_SIZE)
        || (shape.size() > MAX_SIZE && !may_be_sparse)
    {
        return fail_with(Error::TooLarge(shape[..].into()));
    }
    let mut ids = Vec::with_capacity(args.len());
    for arg in args {
        ids.push(arg.id());
    }
    with(|trace| {
        // After a mistake nothing is recorded, so no later pass meets an ill-formed node.
        let node = Node { primitive, args: ids, shape, kind };
        let id = if trace.error.is_some() { Trace::STAND_IN } else { trace.interner.add(node) };
        trace.handle(id)
    })
}

/// Adds a node that is equal to no other.
#[track_caller]
pub(crate) fn emit_unique(
    primitive: fn(usize) -> Primitive,
    args: &[Tensor],
    shape: Shape,
    kind: Kind,
) -> Tensor {
    emit(primitive(with(|trace| trace.interner.nodes.len())), args, shape, kind)
}

/// The tensor of an input. Each parameter, and the key, is one input however often it is read.
#[track_caller]
pub(crate) fn input(source: Source, shape: Shape) -> Tensor {
    let kind = match source {
        Source::Fed(kind) => kind,
        Source::Param(_) => Kind::Real,
        Source::Key => Kind::Index,
    };
    emit(Primitive::Input(with(|trace| trace.input(source, shape))), &[], shape, kind)
}

impl Trace {
    /// The node that a failed operation returns.
    const STAND_IN: Id = 0;

    fn new() -> Self {
        static SERIALS: AtomicU32 = AtomicU32::new(0);
        let mut interner = Interner::default();
        let (primitive, shape) = (Primitive::Constant(0), Shape::SCALAR);
        interner.add(Node { primitive, args: Vec::new(), shape, kind: Kind::Real });
        let serial = SERIALS.fetch_add(1, Ordering::Relaxed);
        Self {
            serial,
            interner,
            inputs: Vec::new(),
            assignments: Vec::new(),
            draws: 0,
            share: Share::WHOLE,
            bound_limits: Vec::new(),
            error: None,
        }
    }

    pub fn handle(&self, node: Id) -> Tensor {
        Tensor { trace: self.serial, node }
    }

    pub fn owns(&self, tensor: Tensor) -> bool {
        tensor.trace == self.serial
    }

    fn input(&mut self, source: Source, shape: Shape) -> usize {
        let is_same = |input: &Input| input.source == source && !matches!(source, Source::Fed(_));
        self.inputs.iter().position(is_same).unwrap_or_else(|| {
            self.inputs.push(Input::new(source, shape));
            self.inputs.len() - 1
        })
    }

    pub fn assign(&mut self, param: Param, node: Id) {
        let replaces = Some(self.input(Source::Param(param), param.shape()));
        self.assignments.retain(|output| output.replaces != replaces);
        self.assignments.push(Output { node, replaces });
    }
}
