//! Merging short chains of arithmetic into compound instructions, each of which is one pass.

use crate::ir::{Graph, Id, Op, Primitive};

pub(super) fn contract(mut graph: Graph) -> Graph {
    let mut uses = vec![0; graph.nodes.len()];
    let outputs = graph.outputs.iter().map(|output| &output.node);
    graph.nodes.iter().flat_map(|node| &node.args).chain(outputs).for_each(|&id| uses[id] += 1);

    // From the end, so that the longest chain gets the first claim on a node.
    for id in (0..graph.nodes.len()).rev() {
        if let Some((op, args)) = (Chains { graph: &graph, uses: &uses }).compound(id) {
            (graph.nodes[id].primitive, graph.nodes[id].args) = (Primitive::Map(op), args.to_vec());
        }
    }
    graph.pruned()
}

struct Chains<'a> {
    graph: &'a Graph,
    uses: &'a [usize],
}

impl Chains<'_> {
    /// The first and last arguments of a node, if it does `op` and nothing else needs it.
    fn inner(&self, id: Id, op: Op) -> Option<[Id; 2]> {
        let node = &self.graph.nodes[id];
        let matches = node.primitive == Primitive::Map(op) && self.uses[id] == 1;
        matches.then(|| [node.args[0], node.args[node.args.len() - 1]])
    }

    fn compound(&self, id: Id) -> Option<(Op, [Id; 3])> {
        let node = &self.graph.nodes[id];
        let (&Primitive::Map(op), &[a, b]) = (&node.primitive, &node.args[..]) else { return None };
        let product_and =
            |op, product, term| self.inner(product, Op::Mul).map(|[a, b]| (op, [a, b, term]));
        match op {
            Op::Add => self
                .lerp(a, b)
                .or_else(|| product_and(Op::MulAdd, b, a))
                .or_else(|| product_and(Op::MulAdd, a, b)),
            Op::Sub => product_and(Op::MulSub, b, a),
            Op::Div => {
                let [root, floor] = self.inner(b, Op::Add)?;
                Some((Op::DivRoot, [a, self.inner(root, Op::Sqrt)?[0], floor]))
            }
            _ => None,
        }
    }

    /// `start + (target - start) * share`
    fn lerp(&self, start: Id, step: Id) -> Option<(Op, [Id; 3])> {
        let [gap, share] = self.inner(step, Op::Mul)?;
        let [target, _] = self.inner(gap, Op::Sub).filter(|&[_, from]| from == start)?;
        // The square is free here, so it is taken even if something else needs it too.
        let node = &self.graph.nodes[target];
        Some(match (&node.primitive, &node.args[..]) {
            (Primitive::Map(Op::Mul), &[root, same]) if root == same => {
                (Op::LerpSquare, [start, root, share])
            }
            _ => (Op::Lerp, [start, target, share]),
        })
    }
}
