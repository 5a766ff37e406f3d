//! From a graph to a plan, one pass to a file, in the order in which [`Graph::compile`] calls them.

mod arrange;
mod contract;
mod fuse;
mod job;
mod layout;
mod lower;
mod memory;
mod partition;
mod program;
mod schedule;
mod simplify;

use crate::{Dtype, Graph, Plan};

impl Graph {
    /// Compiles for one type of number and at most this many threads.
    /// The number of threads changes no bit of any result.
    pub fn compile(&self, dtype: Dtype, threads: usize) -> Plan {
        self.compile_for(dtype, threads, partition::PLAN)
    }

    /// Compiles for the type and the threads of a plan that works on the same arrays, so that
    /// those need not move between the threads' caches when the two run in turn.
    pub fn compile_beside(&self, other: &Plan) -> Plan {
        self.compile_for(other.dtype, other.threads, 0)
    }

    fn compile_for(&self, dtype: Dtype, threads: usize, least_work: usize) -> Plan {
        let graph = contract::contract(simplify::simplify(self));
        let layout = layout::lay_out(&graph, dtype);
        let groups = fuse::fuse(&layout);
        let work = lower::lower(&layout, &groups, dtype, threads);
        let mut schedule = schedule::schedule(work, &layout);
        let arena = memory::allocate(&mut schedule);
        let stages = partition::partition(schedule.stages, dtype, threads, least_work);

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
        let is_shared = |stage: &crate::plan::Stage| stage.shares.len() > 1;
        if plan.stages.iter().any(is_shared) || plan.bodies().any(|body| body.threads > 1) {
            plan.threads = threads;
        }
        plan
    }
}
