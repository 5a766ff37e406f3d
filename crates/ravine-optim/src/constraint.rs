//! Keeping constrained parameters orthogonal, whatever the rule.

use ravine_graph::{Constraint, Dtype, Param, Params, Runner, Tensor, trace};

use crate::Result;

/// Each iteration lifts small singular values by half, so only a singular matrix needs more.
const MAX_ITERATIONS: usize = 100;

/// The part of a gradient or a step that a parameter's constraint lets through.
pub(crate) fn allowed(params: &Params, param: Param, direction: Tensor) -> Tensor {
    if params.constraint(param) != Some(Constraint::Riemannian) {
        return direction;
    }
    // The tangent space at W is W Ω, for skew Ω.
    let turn = param.tensor().transpose().matmul(direction);
    param.tensor().matmul(0.5 * (turn - turn.transpose()))
}

/// The value to store, from the one that a rule arrived at.
pub(crate) fn stepped(params: &Params, param: Param, value: Tensor) -> Tensor {
    match params.constraint(param) {
        Some(Constraint::Riemannian) => param.tensor() + allowed(params, param, value - param),
        _ => value,
    }
}

/// Moves each constrained parameter to the nearest orthogonal matrix, its polar factor. After a
/// step in the tangent space, that is a retraction.
///
/// It repeats the Newton-Schulz step `W ← W (3I - WᵀW) / 2` in double precision, so rounding does
/// not build up over a run. Björck and Bowie, *An iterative algorithm for computing the best
/// estimate of an orthogonal matrix*, 1971.
pub(crate) struct Projector(Vec<(Param, Runner)>);

impl Projector {
    pub fn new(params: &Params) -> Result<Self> {
        let runner = |param: Param| {
            let graph = trace(|| {
                let (w, eye) = (Tensor::input(param.shape()), Tensor::eye(param.shape()[1]));
                let gram = w.transpose().matmul(w);
                let error = (gram - eye).abs().sum_over(1).max();
                // The iteration needs squared singular values below 3.
                let shrink = (2.0 / (1.0 + error)).minimum(1.0);
                vec![shrink.sqrt() * w.matmul(1.5 * eye - 0.5 * shrink * gram), error]
            })?;
            Ok((param, Runner::new(graph.compile(Dtype::F64, 1))))
        };
        let constrained = params.trained().filter(|&param| params.constraint(param).is_some());
        constrained.map(runner).collect::<Result<_>>().map(Self)
    }

    pub fn project(&mut self, params: &mut Params) {
        // A step squares the error that it started from.
        let enough = if params.dtype() == Dtype::F32 { 1e-4 } else { 1e-8 };
        for (param, runner) in &mut self.0 {
            runner.input(0).copy_from(&params[*param]);
            for _ in 0..MAX_ITERATIONS {
                runner.run(&[], &mut []).expect("the plan reads no parameter and no index");
                runner.feed_back(0, 0);
                let error = runner.output(1).get(0);
                if error < enough || !error.is_finite() {
                    break;
                }
            }
            params[*param].copy_from(runner.input(0));
        }
    }
}
