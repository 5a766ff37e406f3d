//! The derivatives of a network's residuals.

use std::iter::repeat_n;

use ravine_graph::{Tensor, vjp};

use super::flat::{Collect, length, tensors, unflatten};
use crate::{Error, Field, NetworkLoss, Residuals, Result};

impl Residuals for NetworkLoss<'_> {
    /// A network has many weights and a row has few residuals, so this is reverse mode by rows.
    fn jacobian_blocks(
        &mut self,
        x: &[f64],
        visit: &mut dyn FnMut(&[f64]) -> Result<()>,
    ) -> Result<()> {
        const BLOCK_ROWS: usize = 256;
        let Self { problem, plans } = self;
        problem.move_to(x)?;
        let (width, mut block) = (length(&problem.params), Vec::new());
        let mut add_row = |fill: &dyn Fn(&mut [f64])| {
            if block.len() == BLOCK_ROWS * width {
                visit(&block)?;
                block.clear();
            }
            let start = block.len();
            block.resize(start + width, 0.0);
            fill(&mut block[start..]);
            Ok::<(), Error>(())
        };

        for (row, share) in problem.batches(1) {
            let runner = plans.rows.load(row, |row| {
                let residuals = (problem.outputs)(row);
                let chosen = Tensor::input(residuals.shape());
                vjp(&[residuals], &tensors(&problem.params), &[chosen])
            })?;
            let chooser = row.fields.iter().map(Field::inputs).sum();
            let count = runner.input(chooser).len();
            for chosen in 0..count {
                runner.input(chooser).assign((0..count).map(|each| f64::from(each == chosen)));
                runner.run(&[&problem.params], &mut [])?;
                add_row(&|to| Collect::Write((share / count as f64).sqrt()).outputs(runner, to))?;
            }
        }
        // The decay is a residual for each weight.
        let each = |param| repeat_n(problem.is_decayed(param), param.shape().size());
        for (column, _) in (0..).zip(problem.params.trained().flat_map(each)).filter(|each| each.1)
        {
            add_row(&|to| to[column] = (0.5 * problem.decay).sqrt())?;
        }
        visit(&block)
    }

    fn bend(&mut self, x: &[f64], v: &[f64], bend: &mut [f64]) -> Result<()> {
        let Self { problem, plans } = self;
        problem.move_to(x)?;
        unflatten(&mut problem.direction, v)?;
        let function = |batch: &[Tensor]| {
            let residuals = (problem.outputs)(batch);
            let scaled = residuals / (residuals.shape().size() as f64).sqrt();
            super::bend(scaled, &tensors(&problem.params), &tensors(&problem.direction))
        };
        problem.average(&mut plans.bend, bend, function, |_, _| ())
    }
}
