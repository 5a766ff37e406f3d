//! Sharing each stage's kernels between threads.

use ravine_kernels::{Dtype, Kernel};

use super::job::Job;
use crate::plan::Stage;

/// The least work, in multiply-adds of `f32`, that is worth a thread's share of a stage: a few microseconds.
const SHARE: usize = 60_000;
/// A plan with less work than this runs on one thread, where all its data stays in one cache.
pub(super) const PLAN: usize = 4_000_000;

/// Uses one thread if there is less work than `least`.
pub(super) fn partition(
    jobs: Vec<Vec<Job>>,
    dtype: Dtype,
    threads: usize,
    least: usize,
) -> Vec<Stage> {
    let mut stages: Vec<Stage> = jobs.into_iter().map(sort).collect();
    let work = |kernel: &Kernel| kernel.cost() * (dtype.bytes() / size_of::<f32>());
    let cost = |stage: &Stage| stage.kernels.iter().map(work).sum::<usize>();
    let threads = if stages.iter().map(cost).sum::<usize>() < least { 1 } else { threads.max(1) };
    for stage in &mut stages {
        let ways = (cost(stage) / SHARE).clamp(1, threads);
        let mut loads = vec![0; ways];
        stage.shares = vec![Vec::new(); ways];
        for (index, kernel) in stage.kernels.iter().enumerate() {
            let parts = kernel.split((work(kernel) / SHARE).clamp(1, ways));
            // Parts go to neighbouring threads in order, so a thread keeps its rows across stages.
            let load = |&first: &usize| loads[first..first + parts.len()].iter().max().copied();
            let first = (0..=ways - parts.len()).min_by_key(load).unwrap_or(0);
            let each = work(kernel) / parts.len();
            for (thread, part) in (first..).zip(parts) {
                loads[thread] += each;
                stage.shares[thread].push((index, part));
            }
        }
        stage.shares.retain(|share| !share.is_empty());
    }
    stages
}

/// Separates loops from kernels, and puts the largest kernels first.
fn sort(jobs: Vec<Job>) -> Stage {
    let mut stage = Stage::default();
    for job in jobs {
        match job {
            Job::Kernel(kernel) => stage.kernels.push(kernel),
            Job::Loop(repeated) => stage.loops.push(repeated),
            Job::Exchange(exchange) => stage.exchange = Some(exchange),
        }
    }
    stage.kernels.sort_by_key(|kernel| std::cmp::Reverse(kernel.cost()));
    stage
}
