//! Batch statistics for weights that no training step has used.

use std::iter::repeat;

use super::Network;
use super::fit::shuffle_seed;
use crate::Result;
use crate::graph::{Param, Params, Ranks};
use crate::job::Job;
use crate::nn::{BatchNorm, Mode};
use crate::optim::Runners;
use crate::settings::chosen;

/// With more, a running average would have all but forgotten the first.
const BATCHES: usize = 24;

impl Network {
    /// Measures the statistics of `weights` afresh, on a fixed sample of the training rows. Those
    /// that training keeps belong to its own weights, and do not fit an average of them.
    pub(super) fn measure(
        &self,
        weights: &mut Params,
        job: Job,
        threads: usize,
        ranks: &dyn Ranks,
    ) -> Result<()> {
        let Job { settings, train, .. } = job;
        let rows = train.examples.dataset.select(train.rows)?.shuffled(shuffle_seed(settings, 0));
        let size = chosen(&settings.batch_size).0.min(train.rows.len());
        let count = BATCHES.min(train.rows.len() / size);
        let (mut runners, mut statistics) = (Runners::new(self.dtype(), threads), Vec::new());
        for (index, batch) in (0..).zip(rows.batches(size).take(count)) {
            let runner = runners.load_share(ranks, batch, |batch| {
                self.outputs(batch[0], Mode::Train);
                Vec::new()
            })?;
            if index == 0 {
                statistics = runner.plan().assigned().collect::<Vec<Param>>();
                statistics.iter().for_each(|&param| weights[param].assign(repeat(0.0)));
            }
            if statistics.is_empty() {
                return Ok(());
            }
            runner.set_key(weights.seed(), index);
            runner.run_among(ranks, &[], &mut [weights])?;
        }
        // The zeros that they started from still have a share.
        let measured = 1.0 - (1.0 - BatchNorm::MOMENTUM).powi(count as i32);
        for param in statistics {
            let values = weights[param].to_vec();
            weights[param].assign(values.into_iter().map(|value| value / measured));
        }
        Ok(())
    }
}
