//! Functions of a flat vector, as solvers see them.

use ravine_graph::{Dtype, Runner, Tensor, grad, trace};

use crate::Result;

/// A function of a vector, with its gradient.
pub trait Objective {
    /// Returns the value at `x`, and writes the gradient there. Either may be infinite or NaN.
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64>;
}

/// A traced function of a vector, in double precision.
pub struct Function(Runner);

impl Function {
    /// Traces and compiles a function from a vector of `len` numbers to one number.
    pub fn new(len: usize, f: impl FnOnce(Tensor) -> Tensor) -> Result<Self> {
        let graph = trace(|| {
            let x = Tensor::input([len]);
            let value = f(x);
            vec![value, grad(value, x)]
        })?;
        Ok(Self(Runner::new(graph.compile(Dtype::F64, ravine_graph::default_threads()))))
    }
}

impl Objective for Function {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let Self(runner) = self;
        assert_eq!(runner.input(0).len(), x.len(), "the function was traced for another length");
        runner.input(0).assign(x.iter().copied());
        runner.run(&[], &mut [])?;
        gradient.iter_mut().zip(runner.output(1).iter()).for_each(|(to, from)| *to = from);
        Ok(runner.output(0).get(0))
    }
}
