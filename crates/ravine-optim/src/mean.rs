//! Scoring a data set without training on it.

use ravine_graph::{Params, default_threads};

use crate::{Batched, Dataset, Error, Result, Runners};

impl Dataset<'_> {
    /// The mean over all rows of `score`, which maps a batch to a number for each row, or to their
    /// mean.
    pub fn mean<Args>(&self, params: &Params, score: impl Batched<Args>) -> Result<f64> {
        if self.rows() == 0 {
            return Err(Error::input("there are no rows to score"));
        }
        let (mut runners, mut sum) = (Runners::new(params.dtype(), default_threads()), 0.0);
        for batch in self.all().chunks(256) {
            let runner = runners.load(batch, |batch| vec![score.call(batch).mean()])?;
            runner.run(&[params], &mut [])?;
            sum += runner.output(0).get(0) * batch.positions().len() as f64;
        }
        Ok(sum / self.rows() as f64)
    }
}
