//! A Python function as `python/ravine/_tracing` recorded it, to be traced again on tensors.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use ravine::graph::{Tensor, fail};
use ravine::optim::{Function, VectorFunction};

use crate::error::Result;

/// Steps that lead from one vector to one result. Value 0 is the vector, and each step adds one.
#[pyclass(frozen, module = "ravine._core")]
pub struct Program {
    /// The length of the vector.
    pub len: usize,
    steps: Vec<Step>,
}

struct Step {
    operation: String,
    /// The values that it reads.
    arguments: Vec<usize>,
    /// The shape of its result.
    shape: Vec<usize>,
    /// A constant's elements, or the operation's positions, axis or exponent.
    numbers: Vec<f64>,
}

type Recorded<'py> = (String, Vec<usize>, Vec<usize>, Option<PyReadonlyArray1<'py, f64>>);

#[pymethods]
impl Program {
    #[new]
    fn new(len: usize, steps: Vec<Recorded>) -> Self {
        let step = |(operation, arguments, shape, numbers): Recorded| {
            let numbers = numbers.map(|numbers| numbers.as_array().to_vec()).unwrap_or_default();
            Step { operation, arguments, shape, numbers }
        };
        Self { len, steps: steps.into_iter().map(step).collect() }
    }
}

impl Program {
    /// Traces the function on `x`.
    pub fn apply(&self, x: Tensor) -> Tensor {
        let mut values = vec![x];
        for step in &self.steps {
            let arguments: Vec<Tensor> = step.arguments.iter().map(|&at| values[at]).collect();
            values.push(step.apply(&arguments).reshape(&step.shape[..]));
        }
        values[self.steps.len()]
    }

    /// The function, if it gives one number.
    pub fn function(&self) -> Result<Function> {
        Ok(Function::new(self.len, |x| self.apply(x))?)
    }

    /// The function, with a result of any size.
    pub fn vector_function(&self) -> Result<VectorFunction> {
        Ok(VectorFunction::new(self.len, |x| self.apply(x))?)
    }
}

impl Step {
    fn apply(&self, arguments: &[Tensor]) -> Tensor {
        match (self.operation.as_str(), arguments, &self.numbers[..]) {
            ("constant", [], &[number]) => number.into(),
            ("constant", [], numbers) => Tensor::constant([numbers.len()], numbers),
            ("reshape", &[x], []) => x,
            ("join", parts, []) => {
                Tensor::concat(&parts.iter().copied().map(flat).collect::<Vec<_>>(), 0)
            }
            ("slice", &[x], &[start, end]) => flat(x).slice(0, start as usize..end as usize),
            ("take", &[x], positions) => {
                let positions: Vec<u32> = positions.iter().map(|&at| at as u32).collect();
                flat(x).gather(Tensor::indices(&positions))
            }
            ("sum", &[x], &[axis]) => x.sum_over(axis as isize),
            ("max", &[x], &[axis]) => x.max_over(axis as isize),
            ("powi", &[x], &[exponent]) => x.powi(exponent as i16),
            ("select", &[condition, yes, no], []) => condition.select(yes, no),
            (name, &[x], []) if let Some(unary) = unary(name) => unary(x),
            (name, &[x, y], []) if let Some(binary) = binary(name) => binary(x, y),
            (name, ..) => fail(format!("there is no such operation as {name}")),
        }
    }
}

fn flat(x: Tensor) -> Tensor {
    x.reshape([x.shape().size()])
}

/// These go by the names of NumPy's and SciPy's functions, as do the binary ones.
fn unary(name: &str) -> Option<fn(Tensor) -> Tensor> {
    Some(match name {
        "absolute" => Tensor::abs,
        "arctan" => Tensor::atan,
        "cos" => Tensor::cos,
        "erf" => Tensor::erf,
        "exp" => Tensor::exp,
        "expit" => Tensor::sigmoid,
        "expm1" => Tensor::expm1,
        "floor" => Tensor::floor,
        "log" => Tensor::log,
        "log1p" => Tensor::log1p,
        "negative" => |x| -x,
        "sign" => Tensor::sign,
        "sin" => Tensor::sin,
        "softplus" => Tensor::softplus,
        "sqrt" => Tensor::sqrt,
        "stop_gradient" => Tensor::stop_gradient,
        "tanh" => Tensor::tanh,
        _ => return None,
    })
}

fn binary(name: &str) -> Option<fn(Tensor, Tensor) -> Tensor> {
    Some(match name {
        "add" => |x, y| x + y,
        "divide" => |x, y| x / y,
        "equal" => Tensor::equal,
        "less" => Tensor::less,
        "matmul" => Tensor::matmul,
        "maximum" => Tensor::maximum,
        "minimum" => Tensor::minimum,
        "multiply" => |x, y| x * y,
        "power" => Tensor::pow,
        "subtract" => |x, y| x - y,
        _ => return None,
    })
}
