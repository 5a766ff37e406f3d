//! The schedules by name.

use super::choice::{Args, Entry, Named};
use super::readers::{count, from_zero, positive, proper_share, share, whole};
use crate::optim::Schedule;

/// How the learning rate changes, before the length of the run is known.
#[derive(Clone, Copy, Debug)]
pub struct ScheduleSpec {
    shape: Shape,
    /// A number of steps, or below 1 a share of the run.
    warmup: f64,
}

#[derive(Clone, Copy, Debug)]
enum Shape {
    Constant,
    Falling { curve: fn(f64, u64) -> Schedule, last: f64, steps: Option<usize> },
    Step { gamma: f64, steps: Option<usize> },
    Inverse { power: f64, scale: f64 },
    Plateau { factor: f64, patience: u64 },
}

impl Named for ScheduleSpec {
    const WHAT: &str = "schedule";
    const NAMES: &[Entry<Self>] = &[
        ("constant", |args| Shape::Constant.warmed(args)),
        ("linear", |args| falling(args, Schedule::linear)),
        ("cosine", |args| falling(args, Schedule::cosine)),
        ("step", |args| {
            let gamma = args.get("gamma", 0.1, proper_share)?;
            Shape::Step { gamma, steps: args.optional("steps", count)? }.warmed(args)
        }),
        ("inverse", |args| {
            let power = args.get("power", 1.0, positive)?;
            Shape::Inverse { power, scale: args.get("scale", 1.0, positive)? }.warmed(args)
        }),
        ("plateau", |args| {
            let factor = args.get("factor", 0.5, proper_share)?;
            Shape::Plateau { factor, patience: args.get("patience", 2, whole)? }.warmed(args)
        }),
    ];
}

fn falling(args: &mut Args, curve: fn(f64, u64) -> Schedule) -> Result<ScheduleSpec, String> {
    let last = args.get("final", 0.01, share)?;
    Shape::Falling { curve, last, steps: args.optional("steps", count)? }.warmed(args)
}

impl Shape {
    fn warmed(self, args: &mut Args) -> Result<ScheduleSpec, String> {
        Ok(ScheduleSpec { shape: self, warmup: args.get("warmup", 0.0, from_zero)? })
    }
}

impl ScheduleSpec {
    /// The schedule for a run of this many steps.
    #[doc(hidden)]
    pub fn over(&self, run: u64) -> Schedule {
        let or = |steps: Option<usize>, default| steps.map_or(default, |steps| steps as u64);
        let schedule = match self.shape {
            Shape::Constant | Shape::Plateau { .. } => Schedule::constant(),
            Shape::Falling { curve, last, steps } => curve(last, or(steps, run)),
            Shape::Step { gamma, steps } => Schedule::step(gamma, or(steps, run.div_ceil(3))),
            Shape::Inverse { power, scale } => Schedule::inverse(power, scale),
        };
        let warmup = if self.warmup < 1.0 { self.warmup * run as f64 } else { self.warmup };
        schedule.after_warmup(warmup.round() as u64)
    }

    /// For `plateau`: the factor of each cut, and how many epochs without progress are let pass.
    #[doc(hidden)]
    pub fn plateau(&self) -> Option<(f64, u64)> {
        match self.shape {
            Shape::Plateau { factor, patience } => Some((factor, patience)),
            _ => None,
        }
    }
}
