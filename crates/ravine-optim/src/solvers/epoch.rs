//! A solver's iteration as an epoch of training.

use ravine_graph::Params;

use super::Search;
use crate::vector::{moved, norm};
use crate::{Epoch, Objective, Progress, Result, Step, Stop, Trainer, unflatten};

impl Trainer<'_> {
    /// Makes one iteration of `search` in place of the rule's steps, and counts it as an epoch of
    /// one step; or says why there was none. The epoch's loss and gradient are those at its end,
    /// and its rate is the length of the step over that of the gradient at its start.
    #[doc(hidden)]
    pub fn solver_epoch(
        &mut self,
        params: &mut Params,
        search: &mut Search,
        objective: &mut dyn Objective,
        mut keep_going: impl FnMut(&Progress) -> bool,
    ) -> Result<Result<Epoch, Stop>> {
        let from = search.point().clone();
        if let Some(stop) = search.step(objective, || keep_going(&self.progress))? {
            return Ok(Err(stop));
        }
        let (to, steepness) = (search.point(), norm(&from.gradient));
        unflatten(params, &to.x)?;
        let rate =
            if steepness > 0.0 { norm(&moved(&to.x, -1.0, &from.x)) / steepness } else { 0.0 };
        self.progress.count(Step { loss: from.value, gradient_norm: steepness, rate })?;
        self.progress.epochs += 1;
        Ok(Ok(Epoch { loss: to.value, gradient_norm: norm(&to.gradient), rate }))
    }
}
