//! A traced function of one vector, with derivatives that are compiled when they are first used.

use ravine_graph::{Dtype, Graph, Params, Role, Runner, Tensor, default_threads, trace};

use super::flat::{Collect, direction_for, tensors, unflatten};
use super::split::Split;
use crate::{Operator, Product, Result};

/// The outputs of one trace in double precision, each a function of a point `x` and a direction.
pub(super) struct Linearised {
    graph: Graph,
    point: Params,
    /// Any other parameters that the function reads.
    pub fixed: Params,
    /// The directions, and the plans of each output that is linear in one.
    directions: [Params; 2],
    linear: Vec<Option<Split>>,
    /// The plans of each group of outputs that has been asked for.
    plain: Vec<(&'static [usize], Runner)>,
}

/// Which of the two directions an output depends on.
#[derive(Clone, Copy)]
pub(super) enum Along {
    /// The one that is shaped like the point.
    Input,
    /// The one that is shaped like the function's result.
    Output,
}

impl Linearised {
    /// `derive` gets the function's result, the point, and a direction for each.
    pub fn new(
        len: usize,
        f: impl FnOnce(Tensor) -> Tensor,
        derive: impl FnOnce(Tensor, Tensor, [Tensor; 2]) -> Vec<Tensor>,
    ) -> Result<Self> {
        let mut point = Params::new(Dtype::F64, 0);
        let x = point.add("x", [len], Role::Weight);
        let mut directions = [direction_for(&point), Params::new(Dtype::F64, 0)];
        let graph = trace(|| {
            let y = f(x.tensor());
            let u = directions[Along::Output as usize].add("u", y.shape(), Role::Weight);
            derive(y, x.tensor(), [tensors(&directions[Along::Input as usize])[0], u.tensor()])
        })?;
        let linear = graph.outputs.iter().map(|_| None).collect();
        let fixed = Params::new(Dtype::F64, 0);
        Ok(Self { graph, point, fixed, directions, linear, plain: Vec::new() })
    }

    /// How many numbers the function takes, or gives.
    pub fn length(&self, along: Along) -> usize {
        super::flat::length(&self.directions[along as usize])
    }

    /// Sets the direction for [`Self::run`].
    pub fn aim(&mut self, v: &[f64]) -> Result<()> {
        unflatten(&mut self.directions[Along::Input as usize], v)
    }

    /// Computes these outputs at `x`.
    pub fn run(&mut self, outputs: &'static [usize], x: &[f64]) -> Result<&Runner> {
        let Self { graph, point, fixed, directions: [v, u], plain, .. } = self;
        unflatten(point, x)?;
        let known = plain.iter().position(|(known, _)| *known == outputs);
        let index = known.unwrap_or_else(|| {
            let chosen = outputs.iter().map(|&output| graph.outputs[output]).collect();
            let graph = Graph { outputs: chosen, ..graph.clone() };
            plain.push((outputs, Runner::new(graph.compile(Dtype::F64, default_threads()))));
            plain.len() - 1
        });
        let runner = &mut plain[index].1;
        runner.run(&[point, fixed, v, u], &mut [])?;
        Ok(runner)
    }

    /// One output at `x`, as a function of the direction.
    pub fn linear(
        &mut self,
        output: usize,
        along: Along,
        x: &[f64],
    ) -> Result<impl FnMut(&[f64], &mut [f64]) -> Result<()> + use<'_>> {
        let Self { graph, point, fixed, directions, linear, .. } = self;
        unflatten(point, x)?;
        let split = linear[output]
            .get_or_insert_with(|| Split::of_output(graph, output, &directions[along as usize]));
        split.linearise(&[point, fixed, &directions[0], &directions[1]])?;
        Ok(move |direction: &[f64], product: &mut [f64]| {
            unflatten(&mut directions[along as usize], direction)?;
            split.apply.run(&[point, fixed, &directions[0], &directions[1]], &mut [])?;
            Collect::Write(1.0).outputs(&split.apply, product);
            Ok(())
        })
    }

    /// The same, for an output that is a symmetric matrix times the direction.
    pub fn operator(&mut self, output: usize, x: &[f64]) -> Result<Box<dyn Operator + '_>> {
        Ok(Box::new(Product(x.len(), self.linear(output, Along::Input, x)?)))
    }

    /// The value and gradient that are outputs 1 and 0.
    pub fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let runner = self.run(&[0, 1], x)?;
        Collect::Write(1.0).outputs(runner, gradient);
        Ok(runner.output(1).get(0))
    }
}
