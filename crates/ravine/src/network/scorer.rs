//! A network's predictions and losses on labelled rows.

use super::{Network, explained};
use crate::Result;
use crate::data::Target;
use crate::examples::Sample;
use crate::graph::Params;
use crate::optim::Runners;
use crate::predictions::width_of;
use crate::ranks::{self, Ranks};
use crate::scored::Scored;
use crate::watch::{KeepGoing, ask};

/// Scores any weights of one network, reusing its plans.
pub(crate) struct Scorer<'a> {
    network: &'a Network,
    target: &'a Target,
    runners: Runners,
    /// They take turns at chunks of rows, and all get every score.
    pub(super) ranks: &'a dyn Ranks,
}

impl Network {
    pub fn scorer<'a>(&'a self, target: &'a Target, threads: usize) -> Scorer<'a> {
        Scorer { network: self, target, runners: Runners::new(self.dtype(), threads), ranks: &() }
    }
}

impl<'a> Scorer<'a> {
    pub fn score(
        &mut self,
        params: &Params,
        sample: Sample<'a>,
        weights: &'a Option<Vec<f64>>,
    ) -> Result<Scored<'a>> {
        self.score_while(params, sample, weights, &mut || true)
    }

    pub fn score_while(
        &mut self,
        params: &Params,
        sample: Sample<'a>,
        weights: &'a Option<Vec<f64>>,
        keep_going: KeepGoing,
    ) -> Result<Scored<'a>> {
        let (network, width, mut labels) = (self.network, width_of(self.target), sample.labels);
        let (mut predictions, mut losses) = (network.no_predictions(self.target), Vec::new());
        let rows = sample.examples.dataset.select(sample.rows)?;
        for (batch, turn) in rows.chunks(network.chunk()).zip((0..self.ranks.count()).cycle()) {
            ask(keep_going)?;
            if turn != self.ranks.rank() {
                let owners = sample.examples.owners;
                let count = owners.labels(labels, batch.positions()).len();
                labels = &labels[count..];
                losses.resize(losses.len() + count, 0.0);
                predictions.values.resize(losses.len() * width, 0.0);
                continue;
            }
            let runner = self.runners.load(batch, |batch| {
                let outputs = network.judged_outputs(batch);
                vec![network.head.predictions(outputs), network.head.losses(outputs, batch[1])]
            });
            let runner = runner.map_err(explained)?;
            runner.run(&[params], &mut [])?;
            let (all, of_all) = (runner.output(0), runner.output(1));
            for at in sample.examples.owners.positions(batch.positions(), of_all.len(), &mut labels)
            {
                predictions.values.extend((at * width..(at + 1) * width).map(|at| all.get(at)));
                losses.push(of_all.get(at));
            }
        }
        ranks::add_up(self.ranks, &mut predictions.values)?;
        ranks::add_up(self.ranks, &mut losses)?;
        predictions.unscale();
        Ok(Scored { sample: sample.by_label(), predictions, losses, weights: weights.as_deref() })
    }
}
