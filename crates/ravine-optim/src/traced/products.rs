//! Products with a network's Hessian or Gauss-Newton matrix, over batches of rows.

use ravine_graph::{Dtype, Runner, Values, trace};

use super::flat::{Collect, length, unflatten};
use super::network::Problem;
use super::split::Split;
use crate::batched::{Form, feed};
use crate::{Batch, Operator, Result, Term};

/// The memory in which the batches' forward and backward passes are kept. A batch that does not
/// fit repeats them for every product.
const MOST_KEPT_BYTES: usize = 1 << 30;

/// How many groups of rows an error bar is drawn from.
const GROUPS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Matrix {
    Hessian,
    GaussNewton,
}

/// The plans of one matrix, and what they have prepared at the latest point.
pub(super) struct Products {
    matrix: Matrix,
    /// One for each form of batch.
    splits: Vec<(Vec<Form>, Split)>,
    /// For each of the first batches, which plans it uses and what they prepared.
    kept: Vec<(usize, Vec<Values>)>,
}

/// A network's curvature at one point.
pub(super) struct Curvature<'a, 'data> {
    problem: &'a mut Problem<'data>,
    products: &'a mut Products,
}

impl Products {
    pub fn new(matrix: Matrix) -> Self {
        Self { matrix, splits: Vec::new(), kept: Vec::new() }
    }

    /// Prepares the plans that suit this batch, and says which those are.
    fn linearise(&mut self, problem: &Problem, batch: Batch, number: usize) -> Result<usize> {
        let form: Vec<Form> =
            batch.fields.iter().map(|it| Form::of(it, batch.rows, batch.rows)).collect();
        let known = self.splits.iter().position(|(known, _)| *known == form);
        let index = known.unwrap_or(self.splits.len());
        if known.is_none() {
            let inputs = || form.iter().copied().map(Form::input).collect::<Vec<_>>();
            let graph = trace(|| problem.product(self.matrix, &inputs()))?;
            self.splits.push((form, Split::new(&graph, &problem.direction, problem.threads)));
        }
        let split = &mut self.splits[index].1;
        feed(batch, &mut split.prepare, &mut Vec::new());
        problem.set_key(&mut split.prepare, number);
        split.linearise(&[&problem.params, &problem.direction])?;
        Ok(index)
    }

    /// The product of one batch with the direction, in the outputs of the runner.
    fn apply(
        &mut self,
        problem: &Problem,
        batch: Batch,
        number: usize,
        is_kept: bool,
    ) -> Result<&Runner> {
        let index =
            if is_kept { self.kept[number].0 } else { self.linearise(problem, batch, number)? };
        let split = &mut self.splits[index].1;
        let mut store = is_kept.then(|| &mut self.kept[number].1);
        store.iter_mut().for_each(|store| split.exchange(store));
        problem.set_key(&mut split.apply, number);
        let outcome = split.apply.run(&[&problem.params, &problem.direction], &mut []);
        store.iter_mut().for_each(|store| split.exchange(store));
        Ok(outcome.map(|()| &split.apply)?)
    }
}

impl<'a, 'data> Curvature<'a, 'data> {
    pub fn new(
        problem: &'a mut Problem<'data>,
        products: &'a mut Products,
        x: &[f64],
    ) -> Result<Self> {
        problem.move_to(x)?;
        let mut bytes = 0;
        for (number, (batch, _)) in problem.batches(problem.batch_size).enumerate() {
            let index = products.linearise(problem, batch, number)?;
            let split = &mut products.splits[index].1;
            bytes += split.bytes();
            if bytes > MOST_KEPT_BYTES {
                break;
            }
            if number == products.kept.len() {
                products.kept.push((index, Vec::new()));
            }
            split.exchange(&mut products.kept[number].1);
        }
        Ok(Self { problem, products })
    }
}

impl Operator for Curvature<'_, '_> {
    fn size(&self) -> usize {
        length(&self.problem.params)
    }

    fn dtype(&self) -> Dtype {
        self.problem.params.dtype()
    }

    fn apply(&mut self, v: &[f64], product: &mut [f64]) -> Result<()> {
        let Self { problem, products } = self;
        unflatten(&mut problem.direction, v)?;
        for (number, (batch, share)) in problem.batches(problem.batch_size).enumerate() {
            let runner = products.apply(problem, batch, number, number < products.kept.len())?;
            Collect::batch(number, share).outputs(runner, product);
        }
        Ok(())
    }

    fn terms(&mut self, v: &[f64]) -> Result<Vec<Term>> {
        let Self { problem, products } = self;
        unflatten(&mut problem.direction, v)?;
        let (mut terms, mut product) = (Vec::new(), vec![0.0; v.len()]);
        let size = problem.rows().div_ceil(GROUPS).min(problem.batch_size);
        for (number, (batch, _)) in problem.batches(size).enumerate() {
            let runner = products.apply(problem, batch, number, false)?;
            Collect::Write(1.0).outputs(runner, &mut product);
            let curvature = v.iter().zip(&product).map(|(v, product)| v * product).sum();
            terms.push(Term { rows: batch.rows.len(), curvature });
        }
        Ok(terms)
    }
}
