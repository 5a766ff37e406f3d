//! An SVM's run, as the inquiry reaches it.

use super::examine::Bench;
use super::inputs::Inputs;
use super::rows::{Part, answers, outcome};
use crate::data::Task;
use crate::diagnose::inquiry::{
    Depth, MachineRecord, Outcome, Remedy, Replayable, Standard, examine_machine,
};
use crate::diagnose::{Diagnosis, Fix};
use crate::job::Job;
use crate::scored::Scored;
use crate::settings::{ModelSpec, chosen};
use crate::{Model, Result, optim, svm};

/// A replay trains on two thirds of at most this many training rows, and is judged on the rest.
const REPLAY_ROWS: usize = 2400;
/// The most rows whose margins and predictions are drawn.
const SHOWN_ROWS: usize = 500;

struct Subject<'a, 'w> {
    bench: Bench<'a, 'w>,
    train: &'a Part,
    judged: &'a Part,
}

pub(super) fn examine(bench: Bench, model: &Model, depth: Depth) -> Result<Diagnosis> {
    let (job, examples) = (bench.job, bench.job.train.examples);
    let whole = job.valid.unwrap_or(job.train);
    let (shown, sample) = (Part::of(whole, 0..SHOWN_ROWS)?, Part::of(job.train, 0..SHOWN_ROWS)?);
    let mut scored = model.scored(shown.among(whole.examples))?;
    let (answers, loss) = (answers(&scored, job.valid.is_some()), relative(&mut scored).loss());
    let mut machine = model.outline().machine;
    if let Some((evidence, fitted)) = machine.as_mut().zip(model.machine()) {
        evidence.margins = fitted.margins(job.coding, sample.among(examples), model.threads)?;
    }

    let rows = job.train.rows.len().min(REPLAY_ROWS);
    let (train, judged) = (Part::of(job.train, rows / 3..rows)?, Part::of(job.train, 0..rows / 3)?);
    let inputs = Inputs::of(job)?;
    let (c, is_linear) = job.settings.given_c().unzip();
    let kernel_size = if is_linear == Some(true) { inputs.distance() / 2.0 } else { 1.0 };
    let record = MachineRecord {
        scales: inputs.scales(job, false),
        gamma: job.settings.given_gamma(),
        c,
        mass: job.train.rows.len() as f64 * kernel_size,
        // A constant guess can be perfect on a few rows.
        loss: if loss.is_finite() { loss } else { 0.0 },
        distance: inputs.distance(),
        // Each replay's losses are relative to those of a constant guess.
        standard: Standard {
            outcome: None,
            baseline: 1.0,
            span: 1.0,
            is_held_out: true,
            is_whole: false,
        },
    };
    let mut subject = Subject { bench, train: &train, judged: &judged };
    let mut diagnosis = examine_machine(&mut subject, &record, depth);
    (diagnosis.answers, diagnosis.machine) = (Some(answers), machine);
    Ok(diagnosis)
}

/// Whether each row is wrong, or its squared error.
fn losses(scored: &Scored) -> Outcome {
    outcome(scored, |at| match scored.predictions.target.task() {
        Task::Classify => f64::from(scored.predictions.class(at, 0) as f64 != scored.truth(at, 0)),
        Task::Regress => (scored.predictions.scores(at)[0] - scored.truth(at, 0)).powi(2),
    })
}

/// The same as shares of a constant guess's mean loss. It overwrites the predictions.
fn relative(scored: &mut Scored) -> Outcome {
    let own = losses(scored);
    scored.guess_constant();
    let baseline = losses(scored).loss();
    own.losses.iter().map(|loss| loss / baseline).collect::<Vec<_>>().into()
}

impl Replayable for Subject<'_, '_> {
    fn spell(&self, remedies: &[Remedy]) -> Option<Fix> {
        self.bench.spell(remedies)
    }

    fn replay(&mut self, remedies: &[Remedy]) -> optim::Result<Outcome> {
        let Self { train, judged, .. } = *self;
        self.bench.run(remedies, |job, watch| {
            let ModelSpec::Svm(spec) = **chosen(&job.settings.model) else {
                unreachable!("no remedy changes the kind of model")
            };
            let examples = job.train.examples;
            let (model, _) = svm::fit(Job { train: train.among(examples), ..job }, spec, watch)?;
            Ok(relative(&mut model.scored(judged.among(examples))?))
        })
    }
}
