//! Doing once what depends only on parameters that will not change.

use crate::ir::{Graph, Kind, Output, Primitive, Shared, Source, ancestors};
use crate::{Params, Result, Runner};

impl Graph {
    /// The same function for as long as `params` stay as they are, with whatever is computed from
    /// them alone, such as an orthogonal matrix from its angles, stored as numbers.
    #[doc(hidden)]
    pub fn with_fixed(mut self, params: &Params) -> Result<Self> {
        use Primitive::*;
        let mut is_fixed: Vec<bool> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            is_fixed.push(match node.primitive {
                Input(input) => {
                    matches!(self.inputs[input].source, Source::Param(it) if params.contains(it))
                }
                _ => node.args.iter().all(|&arg| is_fixed[arg]),
            });
        }
        let is_stored = |id: usize| {
            let node = &self.nodes[id];
            let takes_work =
                matches!(node.primitive, Map(_) | Reduce(_) | MatMul | Concat(_) | ScanResult(_));
            is_fixed[id] && takes_work && node.kind == Kind::Real
        };
        let needed =
            ancestors(&self.nodes, self.outputs.iter().map(|it| it.node), |id| !is_stored(id));
        let stored: Vec<usize> =
            (0..self.nodes.len()).filter(|&id| needed[id] && is_stored(id)).collect();

        let outputs = stored.iter().map(|&node| Output { node, replaces: None }).collect();
        let mut runner = Runner::new(Self { outputs, ..self.clone() }.compile(params.dtype(), 1));
        runner.run(&[params], &mut [])?;
        for (output, id) in stored.into_iter().enumerate() {
            self.nodes[id].primitive = Literal(Shared(runner.output(output).iter().collect()));
            self.nodes[id].args.clear();
        }
        Ok(self.pruned())
    }
}
