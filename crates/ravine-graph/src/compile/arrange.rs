//! Choosing the form in which a product is computed. Only shapes and strides decide, so the
//! number of threads changes no bit.

use super::layout::{Builder, Origin, View};
use crate::Shape;
use crate::ir::{Fold, Op, Pass, Windows};

/// Fewer columns than this leave much of a vector empty.
const NARROW: usize = 13;
/// The least depth of a chunk, and the fewest numbers that it reads.
const CHUNK_DEPTH: usize = 64;
const CHUNK_SIZE: usize = 12_000;
const MAX_CHUNKS: usize = 64;

pub(super) fn product(builder: &mut Builder, left: View, right: View, shape: Shape) -> View {
    let (&[rows, depth], &[_, columns]) = (&*left.shape, &*right.shape) else {
        return builder.push(Origin::Product { shortfall: 0 }, shape, vec![left, right]);
    };
    // A narrow layer's weight gradient has full vectors as its transpose.
    let flips = left.strides[0] == 1 && (2..NARROW).contains(&columns) && rows.min(2 * depth) >= 32;
    let [left, right] = if flips { [right.transposed(), left.transposed()] } else { [left, right] };
    let unflipped = |view: View| if flips { view.transposed() } else { view };
    let matrix = Shape::from([left.shape[0], right.shape[1]]);

    let chunks = if builder.is_alone { 1 } else { chunks(&left, &right, builder.is_fed(&left)) };
    if chunks == 1 {
        let whole = builder.push(Origin::Product { shortfall: 0 }, matrix, vec![left, right]);
        return if flips { builder.copy(whole.transposed()) } else { whole };
    }
    let each = depth.div_ceil(chunks);
    let cut = |view: View, axis: usize| View {
        shape: view.shape.with(axis, each).inserting(0, chunks),
        strides: view.strides.inserting(0, each * view.strides[axis]),
        ..view
    };
    let origin = Origin::Product { shortfall: chunks * each - depth };
    let parts =
        builder.push(origin, matrix.inserting(0, chunks), vec![cut(left, 1), cut(right, 0)]);
    if chunks > 8 {
        let total = builder.push(Origin::Reduce(Fold::Sum), matrix.inserting(0, 1), vec![parts]);
        return unflipped(View::whole(total.value, matrix));
    }
    // A few additions join the program that reads their sum.
    let part = |chunk: usize| {
        unflipped(View { offset: chunk * matrix.size(), ..View::whole(parts.value, matrix) })
    };
    let add = |sum, chunk| builder.push(Origin::Map(Op::Add), shape, vec![sum, part(chunk)]);
    (1..chunks).fold(part(0), add)
}

/// Gives the contiguous arguments of a convolution the shapes of its product's factors.
pub(super) fn convolution(
    builder: &mut Builder,
    pass: Pass,
    windows: Windows,
    [first, second]: [View; 2],
    shape: Shape,
) -> View {
    let (count, numbers) = (windows.count(), windows.numbers());
    let filters = second.shape[second.shape.len() - 1];
    let seen = |view: View, shape: Shape| View { shape, strides: shape.strides(), ..view };
    let origin = Origin::Convolution { pass, windows, mirrored: false };
    match pass {
        Pass::Outputs => {
            let factors = [(first, [count, numbers]), (second, [numbers, filters])];
            builder.push(
                origin,
                shape,
                factors.map(|(view, shape)| seen(view, shape.into())).into(),
            )
        }
        Pass::Images if let Some(windows) = reversed(windows, filters) => {
            let (pixels, channels) = (windows.size[0] * windows.size[1], shape[shape.len() - 1]);
            let turned = builder.copy(seen(first, [pixels, channels, filters].into()).transposed());
            let factors = vec![
                seen(second, [windows.count(), windows.numbers()].into()),
                seen(turned, [windows.numbers(), channels].into()),
            ];
            let origin = Origin::Convolution { pass: Pass::Outputs, windows, mirrored: true };
            builder.push(origin, shape, factors)
        }
        Pass::Images => {
            // Every band reads the filters, so they are transposed once for all.
            let transposed = builder.copy(seen(first, [numbers, filters].into()).transposed());
            builder.push(origin, shape, vec![seen(second, [count, filters].into()), transposed])
        }
        Pass::Filters => {
            let most = count / (8 * filters.max(CHUNK_DEPTH));
            let chunks = 1 << most.clamp(1, MAX_CHUNKS).ilog2();
            let each = count.div_ceil(chunks);
            let unfolded = seen(first, [chunks, numbers, each].into());
            let factors = vec![unfolded, seen(second, [chunks, each, filters].into())];
            let parts = builder.push(origin, shape.inserting(0, chunks), factors);
            let total = match chunks {
                1 => parts,
                _ => builder.push(Origin::Reduce(Fold::Sum), shape.inserting(0, 1), vec![parts]),
            };
            View::whole(total.value, shape)
        }
    }
}

/// The windows on the outputs whose mirrored convolution is the images' gradient, if that is the
/// better way. It folds nothing and takes an epilogue, but it multiplies the zeros of its padding.
fn reversed(windows: Windows, filters: usize) -> Option<Windows> {
    let Windows { images: [count, _, _, channels], size, stride, pad } = windows;
    let [down, across] = windows.grid();
    let pad = [(size[0] - 1).checked_sub(pad[0])?, (size[1] - 1).checked_sub(pad[1])?];
    let reversed = Windows { images: [count, down, across, filters], size, stride, pad };
    let pays =
        stride == [1, 1] && channels >= NARROW && 7 * reversed.count() <= 8 * windows.count();
    pays.then_some(reversed)
}

/// How many chunks to cut the depth into, each with a result of its own.
///
/// Threads own stretches of an array, and taking back a line that another has read is slow. Cut by
/// rows, a product has every thread read all of its right factor; cut by depth, the threads share
/// the partial results instead. A factor that is cut across its storage is shared too,
/// unless it is a batch, which the threads can gather in that way.
fn chunks(left: &View, right: &View, left_is_fed: bool) -> usize {
    let (depth, result) = (left.shape[1], left.shape[0] * right.shape[1]);
    let sizes = [left.shape.size(), right.shape.size()];
    let left_is_by_depth = left.strides[1] > left.strides[0] || left.shape[0] == 1;
    let right_is_by_depth = right.strides[0] > right.strides[1] || right.shape[1] == 1;
    let shared_by_rows = sizes[1] + if left_is_by_depth { sizes[0] } else { 0 };
    let shared_by_depth = |chunks: usize| {
        let across = [(sizes[0], left_is_by_depth || left_is_fed), (sizes[1], right_is_by_depth)];
        (chunks - 1) * result + across.iter().filter(|f| !f.1).map(|f| f.0).sum::<usize>()
    };
    // More chunks serve more threads, but cost every machine time, so they must be nearly free.
    let pays = |&chunks: &usize| {
        2 * shared_by_depth(chunks) <= shared_by_rows
            && (chunks == 2 || 16 * chunks * result <= shared_by_rows)
    };
    let most = (depth / CHUNK_DEPTH).min(shared_by_rows / CHUNK_SIZE).min(MAX_CHUNKS);
    let doubling = std::iter::successors(Some(2), |chunks| Some(2 * chunks));
    doubling.take_while(|&chunks| chunks <= most).take_while(pays).last().unwrap_or(1)
}
