//! A traced function from a vector to several numbers.

use ravine_graph::{Dtype, Params, Tensor, Values, grad, jvp, vjp};

use super::flat::Collect;
use super::linearised::{Along, Linearised};
use crate::{Objective, Operator, Residuals, Result};

/// A traced function `r(x)` in double precision, with its Jacobian `J`. As an [`Objective`] it is
/// the sum of squares `rᵀr`.
///
/// ```
/// use ravine_optim::VectorFunction;
///
/// let mut squares = VectorFunction::new(2, |x| x.square())?;
/// assert_eq!(squares.jacobian(&[1.0, 2.0])?, [2.0, 0.0, 0.0, 4.0]);
/// # Ok::<(), ravine_optim::Error>(())
/// ```
pub struct VectorFunction(Linearised);

// The outputs of its trace, after the gradient and the value.
const HESSIAN: usize = 2;
const GAUSS_NEWTON: usize = 3;
const RESULT: usize = 4;
const FORWARD: usize = 5;
const REVERSE: usize = 6;
const BEND: usize = 7;

/// The most numbers in a Jacobian: 2 GiB.
const MOST_ELEMENTS: usize = 1 << 28;
/// A solver gets this many of its rows at a time, and can be stopped between them.
const BLOCK_ROWS: usize = 4096;

impl VectorFunction {
    /// Traces a function of a vector of `len` numbers. Its result is read in row-major order.
    pub fn new(len: usize, f: impl FnOnce(Tensor) -> Tensor) -> Result<Self> {
        let derive = |r: Tensor, x, [v, u]: [Tensor; 2]| {
            let (forward, reverse) = (|y| jvp(&[y], &[x], &[v])[0], |u| vjp(&[r], &[x], &[u])[0]);
            let value = r.square().sum();
            let gradient = grad(value, x);
            let (hessian, gauss_newton) = (forward(gradient), 2.0 * reverse(forward(r)));
            let bend = super::bend(r, &[x], &[v])[0];
            vec![gradient, value, hessian, gauss_newton, r, forward(r), reverse(u), bend]
        };
        Linearised::new(len, f, derive).map(Self)
    }

    /// Supplies the parameters that the function reads, such as a network's weights. They are
    /// copied in double precision.
    pub fn reading(mut self, params: &Params) -> Self {
        self.0.fixed = params.clone();
        for param in params.iter() {
            self.0.fixed[param] = Values::zeros(Dtype::F64, params[param].len());
            self.0.fixed[param].copy_from(&params[param]);
        }
        self
    }

    /// The Jacobian's shape: how many numbers the function gives, and how many it takes.
    pub fn shape(&self) -> [usize; 2] {
        [Along::Output, Along::Input].map(|along| self.0.length(along))
    }

    /// `r(x)`.
    pub fn call(&mut self, x: &[f64]) -> Result<Vec<f64>> {
        Ok(self.0.run(&[RESULT], x)?.output(0).to_vec())
    }

    /// `Jv`, by forward mode.
    pub fn forward(&mut self, x: &[f64], v: &[f64]) -> Result<Vec<f64>> {
        let mut product = vec![0.0; self.shape()[0]];
        self.0.linear(FORWARD, Along::Input, x)?(v, &mut product)?;
        Ok(product)
    }

    /// `Jᵀu`, by reverse mode.
    pub fn reverse(&mut self, x: &[f64], u: &[f64]) -> Result<Vec<f64>> {
        let mut product = vec![0.0; x.len()];
        self.0.linear(REVERSE, Along::Output, x)?(u, &mut product)?;
        Ok(product)
    }

    /// `J` in row-major order: a column at a time by forward mode, or a row at a time by reverse
    /// mode if there are fewer rows.
    pub fn jacobian(&mut self, x: &[f64]) -> Result<Vec<f64>> {
        self.jacobian_while(x, &mut || true)
    }

    /// The same, or [`Interrupted`](crate::Error::Interrupted) if `keep_going` says no to a pass.
    #[doc(hidden)]
    pub fn jacobian_while(
        &mut self,
        x: &[f64],
        keep_going: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<f64>> {
        let [rows, columns] = self.shape();
        if rows.saturating_mul(columns) > MOST_ELEMENTS {
            return Err(crate::Error::input(format!(
                "a Jacobian of {rows} by {columns} is over the limit of {MOST_ELEMENTS} numbers"
            )));
        }
        let (output, along, [passes, length], [stride, step]) = if rows < columns {
            (REVERSE, Along::Output, [rows, columns], [columns, 1])
        } else {
            (FORWARD, Along::Input, [columns, rows], [1, columns])
        };
        let mut times = self.0.linear(output, along, x)?;
        let mut jacobian = vec![0.0; rows * columns];
        let (mut unit, mut line) = (vec![0.0; passes], vec![0.0; length]);
        for pass in 0..passes {
            if !keep_going() {
                return Err(crate::Error::Interrupted);
            }
            unit[pass] = 1.0;
            times(&unit, &mut line)?;
            unit[pass] = 0.0;
            let places = jacobian[pass * stride..].iter_mut().step_by(step);
            places.zip(&line).for_each(|(to, from)| *to = *from);
        }
        Ok(jacobian)
    }
}

impl Objective for VectorFunction {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        self.0.evaluate(x, gradient)
    }

    fn hessian(&mut self, x: &[f64]) -> Result<Box<dyn Operator + '_>> {
        self.0.operator(HESSIAN, x)
    }

    fn gauss_newton(&mut self, x: &[f64]) -> Result<Box<dyn Operator + '_>> {
        self.0.operator(GAUSS_NEWTON, x)
    }

    fn residuals(&mut self) -> Option<&mut dyn Residuals> {
        Some(self)
    }
}

impl Residuals for VectorFunction {
    fn jacobian_blocks(
        &mut self,
        x: &[f64],
        visit: &mut dyn FnMut(&[f64]) -> Result<()>,
    ) -> Result<()> {
        let jacobian = self.jacobian_while(x, &mut || visit(&[]).is_ok())?;
        jacobian.chunks(BLOCK_ROWS * x.len().max(1)).try_for_each(visit)
    }

    fn bend(&mut self, x: &[f64], v: &[f64], bend: &mut [f64]) -> Result<()> {
        self.0.aim(v)?;
        Collect::Write(1.0).outputs(self.0.run(&[BEND], x)?, bend);
        Ok(())
    }
}
