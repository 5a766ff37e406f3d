//! A traced function from a vector to a number.

use ravine_graph::{Tensor, grad, jvp};

use super::linearised::Linearised;
use crate::{Objective, Operator, Result};

/// A traced function of a vector, in double precision, with its gradient and Hessian.
///
/// ```
/// use ravine_optim::{Function, Objective};
///
/// let mut cubes = Function::new(2, |x| x.powi(3).sum())?;
/// let mut product = [0.0; 2];
/// cubes.hessian(&[1.0, 2.0])?.apply(&[1.0, 1.0], &mut product)?;
/// assert_eq!(product, [6.0, 12.0]);
/// # Ok::<(), ravine_optim::Error>(())
/// ```
pub struct Function(Linearised);

const HESSIAN: usize = 2;

impl Function {
    /// Traces a function from a vector of `len` numbers to one number.
    pub fn new(len: usize, f: impl FnOnce(Tensor) -> Tensor) -> Result<Self> {
        let derive = |value, x, [v, _]: [Tensor; 2]| {
            let gradient = grad(value, x);
            vec![gradient, value, jvp(&[gradient], &[x], &[v])[0]]
        };
        Linearised::new(len, f, derive).map(Self)
    }
}

impl Objective for Function {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.0.evaluate(x, gradient)
    }

    fn hessian(&mut self, x: &[f64]) -> Result<Box<dyn Operator + '_>> {
        self.0.operator(HESSIAN, x)
    }
}
