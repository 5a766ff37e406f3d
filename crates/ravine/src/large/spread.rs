//! Choosing rows from all over a file.

use std::ops::Range;

/// The starts of the same blocks, with those of over `most` rows cut into equal pieces.
pub(super) fn finer(starts: &[usize], most: usize) -> Vec<usize> {
    let pieces = starts.windows(2).flat_map(|ends| {
        let (rows, count) = (ends[1] - ends[0], (ends[1] - ends[0]).div_ceil(most.max(1)));
        (0..count).map(move |piece| ends[0] + piece * rows / count)
    });
    pieces.chain(starts.last().copied()).collect()
}

/// The rows of evenly spaced blocks that have about `rows` between them, from the first block to
/// the last; and those of the blocks that hold the `needed` rows.
pub(super) fn spread(starts: &[usize], rows: usize, needed: &[usize]) -> Vec<Range<usize>> {
    let (count, all) = (starts.len() - 1, starts[starts.len() - 1]);
    let gaps = ((rows as f64 / all as f64 * count as f64) as usize).clamp(1, count);
    let spaced = (0..=gaps).map(|at| at * (all - 1) / gaps);
    let block = |row| starts.partition_point(|&start| start <= row) - 1;
    let mut blocks: Vec<_> = spaced.chain(needed.iter().copied()).map(block).collect();
    if rows >= all {
        blocks.extend(0..count);
    }
    blocks.sort_unstable();
    blocks.dedup();
    blocks.into_iter().map(|block| starts[block]..starts[block + 1]).collect()
}

/// Rising runs of rows, with some single rows that are not among them yet.
pub(super) fn with_rows(mut runs: Vec<Range<usize>>, mut rows: Vec<usize>) -> Vec<Range<usize>> {
    let has = |row| {
        runs.get(runs.partition_point(|run| run.end <= row)).is_some_and(|it| it.contains(&row))
    };
    rows.retain(|&row| !has(row));
    rows.sort_unstable();
    rows.dedup();
    runs.extend(rows.into_iter().map(|row| row..row + 1));
    runs.sort_by_key(|run| (run.start, run.end));
    runs
}
