//! From a run to its findings.

mod case;
mod causes;
mod curvature;
mod machine;
mod record;
mod signals;
mod subject;
mod trials;

use ravine_optim::{Error, Result};

pub use self::machine::{MachineRecord, examine_machine};
pub use self::record::{Decay, Record, Rule, Scales, Standard};
pub use self::subject::{Landscape, Moment, Network, Outcome, Remedy, Replayable};
use crate::Diagnosis;
use case::Case;

/// How hard to look.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Depth {
    /// Read the free signals, and probe nothing.
    Signals,
    /// Probe if a free signal calls for it.
    Triggered,
    /// Run every probe.
    Full,
}

/// Finds what is wrong with a network's run. A probe that fails is listed as unchecked.
pub fn examine(subject: &mut dyn Network, record: &Record, depth: Depth) -> Diagnosis {
    let mut case = Case::new(subject, record, depth);
    if record.diverged_at.is_none() {
        case.attempt("the layers", |case| case.layers(Moment::End).map(drop));
    }
    let alarms = signals::alarms(record, &case.diagnosis.layers);
    let probes = match depth {
        Depth::Signals => false,
        Depth::Triggered => alarms.iter().any(|alarm| alarm.is_grave || !record.are_replays_dear),
        Depth::Full => true,
    };
    case.diagnosis.is_deferred = depth == Depth::Triggered && !probes && !alarms.is_empty();
    case.diagnosis.alarms = alarms.into_iter().map(|alarm| alarm.text).collect();
    let mut verdicts = Vec::new();
    if let Some(weights) = &record.not_finite {
        verdicts.extend(case.attempt("a repair", |it| causes::broken_start(it, weights)).flatten());
    } else if probes {
        for &(name, cause) in causes::ALL {
            verdicts.extend(case.attempt(name, cause).flatten());
        }
    }
    let mut findings = case.trials.findings(verdicts);
    causes::add_overfitting(&mut case, &mut findings);
    causes::add_divergence(&case, &mut findings);
    if probes && (depth == Depth::Full || !findings.is_empty()) {
        case.attempt("the first layers", |case| case.layers(Moment::Start).map(drop));
        case.attempt("the curvature", |case| case.curvature().map(drop));
    }
    Diagnosis { findings, replays: case.trials.replays(), ..case.diagnosis }
}

impl Diagnosis {
    /// The result of a check, or nothing and a note of why.
    fn checked<T>(&mut self, name: &str, result: Result<T>) -> Option<T> {
        match &result {
            Ok(_) => {}
            Err(Error::Interrupted) => self.is_cut_short = true,
            Err(error) => self.unchecked.push(format!("{name}: {error}")),
        }
        result.ok()
    }
}
