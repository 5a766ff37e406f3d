//! How strong the backward signal is, at each layer and at each step of a sequence.

use serde::Serialize;

use super::Network;
use crate::examples::{Examples, Weighting};
use crate::graph::{Tensor, gradients};
use crate::optim::Runners;
use crate::sequences::{Reading, length_of};
use crate::{Data, Model, Result, Settings};

/// The Euclidean norm of a row's loss's gradient at one layer, averaged over the rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct GradientNorms {
    /// The layer as the model spells it, or `output`.
    pub layer: String,
    /// By all of the layer's outputs together.
    pub norm: f64,
    /// By its output at each step, or a recurrent layer's state, over the rows that are so long.
    /// It is empty for a layer that gives one output a row.
    pub by_step: Vec<f64>,
}

impl Model {
    /// Measures the backward signal on labelled rows, without dropout, from the first layer to the
    /// output. Where it dwindles or swells, the gradient vanishes or explodes.
    pub fn gradient_norms(&self, data: &Data) -> Result<Vec<GradientNorms>> {
        let network = self.network()?;
        let examples = self.coding.examples(data, network.dtype(), Weighting::default())?;
        network.head.check_targets(examples.all())?;
        network.gradient_norms(&self.settings, &examples, &examples.rows, self.threads)
    }
}

impl Network {
    pub(super) fn gradient_norms(
        &self,
        settings: &Settings,
        examples: &Examples,
        rows: &[u32],
        threads: usize,
    ) -> Result<Vec<GradientNorms>> {
        let count = rows.len() as f64;
        let names = settings.layers().layers.into_iter().map(|(text, _)| text);
        let start = |layer| GradientNorms { layer, norm: 0.0, by_step: Vec::new() };
        let mut all: Vec<_> = names.chain(["output".into()]).map(start).collect();

        let (mut runners, mut has_steps) = (Runners::new(self.dtype(), threads), Vec::new());
        let mut counts = vec![Vec::new(); all.len()];
        let (inputs, rows) = (&examples.dataset.fields()[0], examples.dataset.select(rows)?);
        for batch in rows.chunks(self.chunk().min(32)) {
            let runner = runners.load(batch, |batch| self.signal(batch, &mut has_steps))?;
            runner.run(&[&self.params], &mut [])?;
            for (layer, norms) in all.iter_mut().enumerate() {
                let (found, positions) = (runner.output(layer).to_vec(), batch.positions());
                for (own, &row) in found.chunks_exact(found.len() / positions.len()).zip(positions)
                {
                    norms.norm += own.iter().copied().fold(0.0, f64::hypot) / count;
                    if has_steps[layer] {
                        let length = |steps| self.hidden.length_after(layer, steps);
                        let own = &own[..length_of(inputs, row).map_or(own.len(), length)];
                        add(&mut norms.by_step, own.iter().copied());
                        add(&mut counts[layer], own.iter().map(|_| 1.0));
                    }
                }
            }
        }
        for (norms, counts) in all.iter_mut().zip(counts) {
            norms.by_step.iter_mut().zip(counts).for_each(|(sum, count)| *sum /= count);
        }
        Ok(all)
    }
}

fn add(sums: &mut Vec<f64>, terms: impl ExactSizeIterator<Item = f64>) {
    sums.resize(sums.len().max(terms.len()), 0.0);
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

impl Network {
    /// For each layer, `[rows, steps]` or `[rows]` norms. `has_steps` is set to which.
    fn signal(&self, batch: &[Tensor], has_steps: &mut Vec<bool>) -> Vec<Tensor> {
        let (rows, mut probes) = (batch[0].dim(0), Vec::new());
        let outputs = self.output.apply(self.hidden.probe(batch[0], &mut probes)).watch();
        probes.push((outputs, false));
        let loss = self.mean_loss(self.by_row(outputs, rows), batch) * rows as f64;
        let signals = gradients(loss, &probes.iter().map(|probe| probe.0).collect::<Vec<_>>());
        has_steps.clear();
        let norm = |(signal, &(_, is_in_stack)): (Tensor, &(Tensor, bool))| {
            let follows_stack = self.reading == Reading::Every && has_steps.contains(&true);
            has_steps.push(is_in_stack || follows_stack);
            let signal = match is_in_stack {
                true => signal.swap_axes(0, 1),
                false => self.by_row(self.side_by_side(signal).flatten_rows(), rows),
            };
            // The square of a vanishing signal would underflow.
            let scale = signal.abs().max_over(-1).maximum(f64::from(f32::MIN_POSITIVE));
            scale * (signal / scale.unsqueeze(-1)).square().sum_over(-1).sqrt()
        };
        signals.into_iter().zip(&probes).map(norm).collect()
    }
}
