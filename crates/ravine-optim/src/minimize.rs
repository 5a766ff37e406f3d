//! Applying an update rule to any traced function.

use ravine_graph::{Dtype, Params, Role, Tensor};

use crate::{Batch, Path, Result, Rule, Schedule, Stop, Trainer};

/// Applies `rule` to a function of a vector for exactly `steps` steps, in double precision.
/// [`Descent`] also takes a schedule, and can be interrupted.
pub fn minimize(
    f: impl Fn(Tensor) -> Tensor,
    start: &[f64],
    rule: impl Rule,
    steps: u64,
) -> Result<Path> {
    Descent { rule, schedule: Schedule::constant(), steps }.run(f, start, || true)
}

/// A first-order minimiser.
pub struct Descent<R> {
    /// The update.
    pub rule: R,
    /// How its rate changes.
    pub schedule: Schedule,
    /// How many steps to take.
    pub steps: u64,
}

impl<R: Rule> Descent<R> {
    /// Minimises a function of a vector, asking `keep_going` before each step.
    pub fn run(
        self,
        f: impl Fn(Tensor) -> Tensor,
        start: &[f64],
        mut keep_going: impl FnMut() -> bool,
    ) -> Result<Path> {
        let mut params = Params::new(Dtype::F64, 0);
        let x = params.add("x", [start.len()], Role::Weight);
        params[x].assign(start.iter().copied());
        let mut trainer = Trainer::new(|| f(x.tensor()), self.rule).with_schedule(self.schedule);

        // A step reports the value at the point that it leaves, so each runs one ahead of the path.
        let mut path = Path::starting(start, trainer.step(&mut params, Batch::NONE)?.loss)?;
        let mut result = start.to_vec();
        for _ in 0..self.steps {
            if !keep_going() {
                path.stop = Stop::Interrupted;
                break;
            }
            let (point, average) = (params[x].to_vec(), trainer.result(&params)[x].to_vec());
            let was_stuck = trainer.progress().skipped > 0;
            if was_stuck || !path.reach(&point, trainer.step(&mut params, Batch::NONE)?.loss) {
                path.stop = Stop::Diverged;
                break;
            }
            result = average;
        }
        if result != path.x {
            params[x].assign(result.iter().copied());
            (path.x, path.value) = (result, trainer.step(&mut params, Batch::NONE)?.loss);
        }
        Ok(path)
    }
}
