//! The `shares` layer by name, and the recipe that the `hippo` preset stands for on few sequences.

use std::sync::Arc;

use super::choice::Args;
use super::layers::Reads;
use super::readers::{count, positive};
use super::{LayerSpec, Problem, Settings, chosen};
use crate::Result;
use crate::data::Task;
use crate::nn::recurrent::Outputs;

const MAX_ORDER: usize = 256;
const MAX_WINDOWS: usize = 64;
/// From this many rows on, there are enough to train the readings too.
const MANY_ROWS: usize = 2000;
const UPDATES: usize = 1000;

pub(super) fn shares(args: &mut Args) -> Result<LayerSpec, String> {
    let readings = args.required("count", count)?;
    let order = args.get("order", 8, count)?;
    let windows = args.get("window", Vec::new(), |text| text.split(' ').map(positive).collect())?;
    if order > MAX_ORDER {
        return Err(format!("order: {order} is over the limit of {MAX_ORDER}"));
    } else if windows.len() > MAX_WINDOWS {
        return Err(format!("{} windows are over the limit of {MAX_WINDOWS}", windows.len()));
    }
    let reads = Reads::Steps(Arc::new(move |builder, steps| {
        let windows = if windows.is_empty() { &doublings(steps) } else { &windows };
        Ok(Box::new(builder.shares(readings, order, windows)?))
    }));
    Ok(LayerSpec::of_steps(reads, None))
}

/// 2, 4, 8 and so on, until one is as long as the rows.
fn doublings(steps: usize) -> Vec<f64> {
    let last = steps.max(2).next_power_of_two().ilog2();
    (1..=last).map(|power| f64::from(power).exp2()).collect()
}

impl Settings {
    /// A small set of labelled series is best classified by a linear layer on many fixed features.
    pub(super) fn complete_for_series(&mut self, problem: &Problem) -> Result<()> {
        let is_preset =
            self.model.as_ref().is_some_and(|it| it.to_string().eq_ignore_ascii_case("hippo"));
        let has_one_class = problem.target.task() == Task::Classify
            && self.outputs.as_deref() == Some(&Outputs::Last);
        if !(is_preset && problem.steps.is_some() && has_one_class && problem.rows < MANY_ROWS) {
            return Ok(());
        }
        self.set("model", "shares(4096)")?;
        // With more weights than rows, training would never undo most of a random start.
        self.default_to("init", "zeros")?;
        if self.optimizer.is_none() {
            self.default_to("lr", 2e-4)?;
            // A last batch of a few rows would count as much as a full one.
            self.default_to("batch_size", problem.rows.div_ceil(problem.rows.div_ceil(32)))?;
            let steps_in_epoch = problem.rows.div_ceil(chosen(&self.batch_size).0);
            self.default_to("epochs", (UPDATES / steps_in_epoch).clamp(20, 300))?;
        }
        Ok(())
    }
}
