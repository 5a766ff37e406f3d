//! A network's mean loss over some rows, as a function of its weights.

use std::borrow::Cow;

use ravine_graph::{Param, Params, Role, Runner, Tensor, default_threads, gradients, jvp, vjp};

use super::flat::{Collect, direction_for, tensors, unflatten};
use super::products::{Curvature, Matrix, Products};
use crate::{
    Batch, Batched, Dataset, Error, Objective, Operator, Residuals, Result, Rows, Runners,
};

/// The mean of a loss over rows of data, as a function of the [`flatten`](crate::flatten)ed
/// weights. It runs in batches, in the precision of the parameters, and sums them in `f64`.
///
/// It is a fixed function: noise such as dropout is drawn the same way on every call.
///
/// ```
/// use ravine_graph::{Array, Params, Role, Tensor};
/// use ravine_optim::{Dataset, NetworkLoss, Objective};
///
/// let data = Dataset::new([Array::new([2], vec![1.0, 3.0])?])?;
/// let mut params = Params::seeded(0);
/// let centre = params.add("centre", [], Role::Bias);
/// let mut loss = NetworkLoss::new(&params, data.all(), |x: Tensor| (x - centre).square().mean());
///
/// let mut gradient = [0.0];
/// assert_eq!((loss.evaluate(&[0.0], &mut gradient)?, gradient), (5.0, [-4.0]));
/// # Ok::<(), ravine_optim::Error>(())
/// ```
pub struct NetworkLoss<'a> {
    pub(super) problem: Problem<'a>,
    pub(super) plans: Plans,
}

/// The rows that a [`NetworkLoss`] averages over: some [`Rows`], or a whole [`Dataset`].
pub struct Sample<'a> {
    data: Cow<'a, Dataset<'a>>,
    order: Vec<u32>,
}

pub(super) struct Problem<'a> {
    pub params: Params,
    pub direction: Params,
    pub outputs: Outputs<'a>,
    pub decay: f64,
    pub batch_size: usize,
    pub threads: usize,
    sample: Sample<'a>,
    head: Head<'a>,
}

type Outputs<'a> = Box<dyn Fn(&[Tensor]) -> Tensor + 'a>;
type Loss<'a> = Box<dyn Fn(Tensor, &[Tensor]) -> Tensor + 'a>;

/// How the loss follows from the outputs.
enum Head<'a> {
    /// They are the loss.
    None,
    /// They are residuals.
    Squared,
    Loss(Loss<'a>),
}

pub(super) struct Plans {
    pub rows: Runners,
    pub bend: Runners,
    gradient: Runners,
    hessian: Products,
    gauss_newton: Products,
}

impl<'a> From<Rows<'a>> for Sample<'a> {
    fn from(rows: Rows<'a>) -> Self {
        Self { data: Cow::Borrowed(rows.data()), order: rows.positions().to_vec() }
    }
}

impl<'a> From<Dataset<'a>> for Sample<'a> {
    fn from(data: Dataset<'a>) -> Self {
        Self { order: data.all().positions().to_vec(), data: Cow::Owned(data) }
    }
}

impl<'a> Sample<'a> {
    /// These rows of a data set that it owns.
    pub fn new(data: Dataset<'a>, rows: Vec<u32>) -> Result<Self> {
        Ok(Self { order: data.select(rows)?.positions().to_vec(), data: Cow::Owned(data) })
    }
}

impl<'a> NetworkLoss<'a> {
    /// `loss` maps the arrays of a batch to their mean loss, as for a [`Trainer`](crate::Trainer).
    pub fn new<Args>(
        params: &Params,
        rows: impl Into<Sample<'a>>,
        loss: impl Batched<Args> + 'a,
    ) -> Self {
        let problem = Problem {
            params: params.clone(),
            direction: direction_for(params),
            batch_size: 512,
            threads: default_threads(),
            sample: rows.into(),
            outputs: Box::new(move |batch| loss.call(batch)),
            head: Head::None,
            decay: 0.0,
        };
        Self { plans: Plans::new(&problem), problem }
    }

    /// The same in two parts, which gives it a Gauss-Newton matrix. `loss` gets the network's
    /// `outputs` and the batch.
    pub fn of_outputs<Args>(
        params: &Params,
        rows: impl Into<Sample<'a>>,
        outputs: impl Batched<Args> + 'a,
        loss: impl Fn(Tensor, &[Tensor]) -> Tensor + 'a,
    ) -> Self {
        Self::new(params, rows, outputs).with(|problem| problem.head = Head::Loss(Box::new(loss)))
    }

    /// The mean square of `residuals`, which Levenberg-Marquardt can minimise. The residuals of a
    /// row must depend on no other row.
    pub fn of_residuals<Args>(
        params: &Params,
        rows: impl Into<Sample<'a>>,
        residuals: impl Batched<Args> + 'a,
    ) -> Self {
        Self::new(params, rows, residuals).with(|problem| problem.head = Head::Squared)
    }

    /// Adds `decay / 2` times the sum of the squares of the weights, but not of the biases.
    pub fn with_decay(self, decay: f64) -> Self {
        self.with(|problem| problem.decay = decay)
    }

    /// Keeps at most this many of its rows, chosen at random by the seed.
    pub fn on_sample(self, rows: usize, seed: u64) -> Self {
        self.with(|Problem { sample, .. }| {
            let all = sample.data.select(&sample.order[..]).expect("they were checked");
            sample.order = all.shuffled(seed).positions().iter().take(rows).copied().collect();
        })
    }

    /// Runs at most this many rows at a time, and not 512.
    pub fn with_batch_size(self, rows: usize) -> Self {
        self.with(|problem| problem.batch_size = rows.max(1))
    }

    /// Uses at most this many threads, which changes no result.
    pub fn with_threads(self, threads: usize) -> Self {
        self.with(|problem| problem.threads = threads)
    }

    /// How many rows it averages over.
    pub fn rows(&self) -> usize {
        self.problem.rows()
    }

    fn with(self, change: impl FnOnce(&mut Problem<'a>)) -> Self {
        let mut problem = self.problem;
        change(&mut problem);
        Self { plans: Plans::new(&problem), problem }
    }
}

impl Plans {
    fn new(problem: &Problem) -> Self {
        let runners = || Runners::new(problem.params.dtype(), problem.threads);
        Self {
            gradient: runners(),
            rows: runners(),
            bend: runners(),
            hessian: Products::new(Matrix::Hessian),
            gauss_newton: Products::new(Matrix::GaussNewton),
        }
    }
}

impl Problem<'_> {
    pub fn move_to(&mut self, x: &[f64]) -> Result<()> {
        if self.rows() == 0 {
            return Err(Error::input("there are no rows to take the loss of"));
        }
        unflatten(&mut self.params, x)
    }

    pub fn rows(&self) -> usize {
        self.sample.order.len()
    }

    /// Batches of at most `size` rows and of nearly equal sizes, each with its share of the rows.
    pub fn batches(&self, size: usize) -> impl Iterator<Item = (Batch<'_>, f64)> {
        let (total, fields) = (self.rows(), self.sample.data.fields());
        let parts = self.sample.order.chunks(total.div_ceil(total.div_ceil(size)));
        parts.map(move |rows| (Batch { fields, rows }, rows.len() as f64 / total as f64))
    }

    fn loss(&self, outputs: Tensor, batch: &[Tensor]) -> Tensor {
        let loss = match &self.head {
            Head::None => outputs,
            Head::Squared => outputs.square().mean(),
            Head::Loss(loss) => loss(outputs, batch),
        };
        let decayed = self.params.trained().filter(|&param| self.is_decayed(param));
        decayed.fold(loss, |loss, param| loss + 0.5 * self.decay * param.tensor().square().sum())
    }

    pub fn is_decayed(&self, param: Param) -> bool {
        self.decay != 0.0 && self.params.role(param) == Role::Weight
    }

    /// Traces the product of one batch's matrix with the direction.
    pub fn product(&self, matrix: Matrix, batch: &[Tensor]) -> Vec<Tensor> {
        let (weights, v) = (tensors(&self.params), tensors(&self.direction));
        let outputs = (self.outputs)(batch);
        if matrix == Matrix::Hessian || matches!(self.head, Head::None) {
            return jvp(&gradients(self.loss(outputs, batch), &weights), &weights, &v);
        }
        // The Hessian of the loss by the outputs and by any weights that it reads directly.
        let free = outputs.stop_gradient().watch();
        let variables = [&weights[..], &[free]].concat();
        let tangents = [v.clone(), jvp(&[outputs], &weights, &v)].concat();
        let curved = jvp(&gradients(self.loss(free, batch), &variables), &variables, &tangents);
        let through_outputs = vjp(&[outputs], &weights, &curved[weights.len()..]);
        through_outputs.into_iter().zip(curved).map(|(through, direct)| through + direct).collect()
    }

    /// Writes the mean over the batches of the first outputs of `function`, which are shaped like
    /// the weights. `each` sees every run with its share.
    pub fn average(
        &self,
        runners: &mut Runners,
        flat: &mut [f64],
        function: impl Fn(&[Tensor]) -> Vec<Tensor>,
        mut each: impl FnMut(&Runner, f64),
    ) -> Result<()> {
        // A layer may update its running statistics, which must not change the function.
        let mut written = self.params.clone();
        for (index, (batch, share)) in self.batches(self.batch_size).enumerate() {
            let runner = runners.load(batch, &function)?;
            self.set_key(runner, index);
            runner.run(&[&self.direction], &mut [&mut written])?;
            Collect::batch(index, share).outputs(runner, flat);
            each(runner, share);
        }
        Ok(())
    }

    /// Gives each batch its own noise, the same on every pass.
    pub fn set_key(&self, runner: &mut Runner, batch: usize) {
        runner.set_key(self.params.seed(), batch as u64);
    }
}

impl Objective for NetworkLoss<'_> {
    fn is_constrained(&self) -> bool {
        let params = &self.problem.params;
        params.trained().any(|param| params.constraint(param).is_some())
    }

    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let Self { problem, plans } = self;
        problem.move_to(x)?;
        let function = |batch: &[Tensor]| {
            let loss = problem.loss((problem.outputs)(batch), batch);
            [gradients(loss, &tensors(&problem.params)), vec![loss]].concat()
        };
        let (last, mut value) = (problem.params.trained().count(), 0.0);
        let add = |runner: &Runner, share| value += share * runner.output(last).get(0);
        problem.average(&mut plans.gradient, gradient, function, add)?;
        Ok(value)
    }

    fn hessian(&mut self, x: &[f64]) -> Result<Box<dyn Operator + '_>> {
        Ok(Box::new(Curvature::new(&mut self.problem, &mut self.plans.hessian, x)?))
    }

    fn gauss_newton(&mut self, x: &[f64]) -> Result<Box<dyn Operator + '_>> {
        Ok(Box::new(Curvature::new(&mut self.problem, &mut self.plans.gauss_newton, x)?))
    }

    fn residuals(&mut self) -> Option<&mut dyn Residuals> {
        if matches!(self.problem.head, Head::Squared) { Some(self) } else { None }
    }
}
