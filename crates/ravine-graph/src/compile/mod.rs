//! From a graph to a plan, one pass to a file, in the order in which [`Graph::compile`] calls them.

mod arrange;
mod contract;
mod fuse;
mod job;
mod layout;
mod loops;
mod lower;
mod memory;
mod partition;
mod program;
mod rows;
mod schedule;
mod simplify;
mod trim;

use crate::{Dtype, Graph, Plan};

impl Graph {
    /// Compiles for one type of number and at most this many threads.
    /// The number of threads changes no bit of any result.
    pub fn compile(&self, dtype: Dtype, threads: usize) -> Plan {
        self.compile_for(dtype, threads, Some(partition::PLAN))
    }

    /// Compiles for the type and the threads of a plan that works on the same arrays, so that
    /// those need not move between the threads' caches when the two run in turn.
    #[doc(hidden)]
    pub fn compile_beside(&self, other: &Plan) -> Plan {
        self.compile_for(other.dtype, other.threads, Some(0))
    }

    /// Compiles what one thread runs however many there are, so nothing is cut up to be shared.
    fn compile_alone(&self, dtype: Dtype) -> Plan {
        self.compile_for(dtype, 1, None)
    }

    /// `least_work` is how much is worth sharing, if any is.
    fn compile_for(&self, dtype: Dtype, threads: usize, least_work: Option<usize>) -> Plan {
        let graph = contract::contract(simplify::simplify(&trim::trim(self.clone())));
        let layout = layout::lay_out(&graph, dtype, least_work.is_none());
        let groups = fuse::fuse(&layout);
        let work = lower::lower(&layout, &groups, dtype, threads);
        let mut schedule = schedule::schedule(work, &layout);
        let arena = memory::allocate(&mut schedule);
        let stages = partition::partition(schedule.stages, dtype, threads, least_work.unwrap_or(0));

        let replaces = |input| graph.outputs.iter().any(|output| output.replaces == Some(input));
        let returned = graph.outputs.iter().filter(|output| output.replaces.is_none());
        let mut plan = Plan {
            dtype,
            replaced: (0..graph.inputs.len()).map(replaces).collect(),
            outputs: returned.map(|output| graph.nodes[output.node].shape.size()).collect(),
            inputs: graph.inputs,
            constants: layout.constants,
            arena,
            stages,
            threads: 1,
        };
        let is_shared = |stage: &crate::plan::Stage| {
            stage.shares.len() > 1 || stage.loops.iter().any(|repeated| repeated.chunks > 1)
        };
        if plan.stages.iter().any(is_shared) || plan.bodies().any(|body| body.threads > 1) {
            plan.threads = threads;
        }
        plan
    }
}
