//! Compiling a loop: cutting its rows into chunks, each of which one thread takes through all trips.

use ravine_kernels::{Dtype, Kernel, Place, Team};

use super::job::Job;
use super::layout::View;
use super::lower::Work;
use super::memory::ALIGNMENT;
use super::partition::PLAN;
use super::rows::{Narrowed, narrow};
use crate::Plan;
use crate::ir::{Graph, Loop, Primitive};
use crate::plan::{ARENA, CONSTANTS, FIRST_INPUT, LoopPlan, Walk};

/// Products of this many rows run at full speed, and fewer rows leave more of the cache.
const CHUNK_ROWS: usize = 16;
const FEWEST_ROWS: usize = 4;
/// The least work in a chunk's trip, in multiply-adds, beside which starting its kernels is cheap.
const CHUNK_WORK: usize = 200_000;

/// The job of the scan that is value `id`, whose results are the values after it.
pub(super) fn job(
    work: &mut Work,
    (id, args): (usize, &[View]),
    repeated: &Loop,
    dtype: Dtype,
    threads: usize,
) -> Job {
    let &Loop { ref body, carried, sequences, length, reverse } = repeated;
    let rows = body.inputs.first().and_then(|first| first.shape.first().copied()).unwrap_or(1);
    let (each, parts) = cut(repeated, rows).unwrap_or_else(|| {
        let inputs = (0..body.inputs.len()).map(|input| (input, false)).collect();
        (rows, vec![Narrowed { body: body.clone(), inputs }])
    });
    let chunks = rows.div_ceil(each);
    let compile = |Narrowed { body, inputs }: &Narrowed| {
        // Rows that cannot be cut apart may still be enough work for threads that meet in each trip.
        if chunks == 1 && cost(body) >= PLAN {
            return body.compile(dtype, threads);
        }
        let is_fixed = |input: usize| inputs[input].0 >= carried + sequences;
        keeping_factors(body.compile_alone(dtype), is_fixed)
    };
    let bodies: Vec<Plan> = parts.iter().map(compile).collect();

    let result = |index: usize| Place { space: id + 1 + index, offset: 0 };
    let walk = |place, size: usize, moves: bool, is_cut: bool| Walk {
        place,
        trip: if moves { size } else { 0 },
        chunk: if is_cut { size / rows * each } else { 0 },
    };
    let inputs = parts[0].inputs.iter().map(|&(input, is_cut)| {
        let place = if input < carried { result(input) } else { args[1 + input].place() };
        let is_item = (carried..carried + sequences).contains(&input);
        walk(place, body.inputs[input].shape.size(), is_item, is_cut)
    });
    let outputs = body.outputs.iter().enumerate().skip(carried).map(|(index, output)| {
        walk(result(index), body.nodes[output.node].shape.size(), true, chunks > 1)
    });
    let room = bodies.iter().map(|body| body.arena).max().unwrap_or(0);
    let room = room.next_multiple_of(2 * ALIGNMENT);
    let seats = if chunks > 1 { Team::seats(threads) } else { 1 };
    Job::Loop(LoopPlan {
        spaces: inputs.chain(outputs).collect(),
        initial: args[1..=carried].iter().map(|arg| (arg.place(), arg.shape.size())).collect(),
        arena: work.add_buffer(seats * room),
        room,
        trips: args[0].place(),
        bodies,
        chunks,
        length,
        reverse,
    })
}

/// The rows in a chunk, and the body for those and for a shorter last chunk. Only shapes decide, so
/// the number of threads changes no bit.
fn cut(repeated: &Loop, rows: usize) -> Option<(usize, Vec<Narrowed>)> {
    let trip = cost(&repeated.body);
    if rows < 2 * FEWEST_ROWS || trip.saturating_mul(repeated.length) < PLAN {
        return None;
    }
    let chunks = (rows / CHUNK_ROWS).min(trip / CHUNK_WORK).max(2);
    let each = rows.div_ceil(1 << chunks.ilog2());
    let sizes = [each, rows % each].into_iter().filter(|&size| size > 0);
    Some((each, sizes.map(|size| narrow(repeated, rows, size)).collect::<Option<_>>()?))
}

/// Roughly how long a graph takes, in multiply-adds of a dense product.
fn cost(graph: &Graph) -> usize {
    let costs = graph.nodes.iter().map(|node| match &node.primitive {
        Primitive::MatMul => node.shape.size() * graph.nodes[node.args[1]].shape.padded(3)[1],
        Primitive::Map(_) | Primitive::Concat(_) | Primitive::Sparse => 8 * node.shape.size(),
        Primitive::Scan(repeated) => cost(&repeated.body).saturating_mul(repeated.length),
        _ => 0,
    });
    costs.fold(0, usize::saturating_add)
}

/// Gives room to each product whose right factor is the same in every trip, to pack it only once.
fn keeping_factors(mut body: Plan, is_fixed: impl Fn(usize) -> bool) -> Plan {
    let inputs = FIRST_INPUT..FIRST_INPUT + body.inputs.len();
    for kernel in body.stages.iter_mut().flat_map(|stage| &mut stage.kernels) {
        if let Kernel::Product(product) = kernel
            && product.batch == 1
            && let space = product.right.place.space
            && (space == CONSTANTS || inputs.contains(&space) && is_fixed(space - FIRST_INPUT))
        {
            product.kept = Some(Place { space: ARENA, offset: body.arena });
            body.arena += product.kept_space().next_multiple_of(ALIGNMENT);
        }
    }
    body
}
