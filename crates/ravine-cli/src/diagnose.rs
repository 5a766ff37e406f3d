//! `ravine diagnose`

use std::path::PathBuf;

use ravine::diagnose::{Curvature, Diagnosis, Eigenvalues, figure};
use ravine::settings::seconds;
use ravine::{Data, LargeData, Model, Settings};
use serde_json::json;

use crate::failure::{Failure, Outcome};
use crate::interrupt::Interrupt;
use crate::memory::Rows;
use crate::progress::{Checkpoints, Progress};
use crate::report::{Account, Destination};
use crate::show;

/// Say what is wrong with a model's run, measure its curvature, and write the report
///
/// It runs every probe, and replays the run with each fix that it considers. The model's file is
/// only read.
#[derive(clap::Args)]
pub struct Diagnose {
    /// The model's file, or a checkpoint
    model: PathBuf,
    /// The data that it was trained on
    data: PathBuf,
    /// The labels, if they are in a file of their own. By default those of the run
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// The report's file. By default it is named after the model, and an older one gets a number
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Stop probing after this long, such as 90, 5m or 2h
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    max_time: Option<f64>,
    /// The most threads to use. All cores by default
    #[arg(long, value_name = "COUNT")]
    threads: Option<std::num::NonZeroUsize>,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
}

impl Diagnose {
    pub fn run(self, interrupt: &Interrupt) -> Outcome {
        let model = Model::load(&self.model)?;
        let mut settings = model.settings().clone();
        settings.labels = self.labels.clone().or(settings.labels.filter(|_| !self.data.is_dir()));
        let inputs = [Some(&self.model), Some(&self.data), settings.labels.as_ref()];
        let inputs: Vec<_> = inputs.into_iter().flatten().map(PathBuf::as_path).collect();
        let destination = Destination::new(self.out.as_deref(), &self.model, &inputs)?;
        // A run in blocks gets its own sample. Data that cannot be read so is other data anyway.
        let memory = model.memory().filter(|_| self.data.is_file());
        let data = match memory.map(|memory| LargeData::open(&self.data, &mut settings, memory)) {
            Some(Ok(data)) => Rows::InBlocks(data),
            _ => Rows::Whole(Data::read(&self.data, &mut settings)?),
        };

        let mut limits = Settings::default();
        (limits.max_time, limits.threads) = (self.max_time, self.threads.map(usize::from));
        let mut unused = Checkpoints::new(&self.model, None, None);
        let mut progress = Progress::new(interrupt, &mut unused, false);
        let training = data.training(&limits);
        let [train, valid] = training.scores(&model)?;
        let diagnosis = training.diagnose(&model, &mut progress)?;
        drop(progress);

        let summary = format!("The diagnosis of {}.", self.model.display());
        let (data, settings) = (&self.data, model.settings());
        let scores = &[("train", &train), ("valid", &valid)];
        let account = Account { data, settings, summary: &summary, scores, to_probe: None };
        let report = destination.write(&account.html(&diagnosis))?;
        if self.json {
            let mut object = json!(diagnosis);
            object["metrics"] = json!({"train": train, "valid": valid});
            object["report"] = report.to_string_lossy().into();
            show::result(object)?;
        } else {
            let (scores, text) = (show::scores(scores), text(&diagnosis));
            show::result(format!("{scores}\n\n{text}\n\nWrote {}.", report.display()))?;
        }
        if interrupt.has_come() { Err(Failure::Interrupted) } else { Ok(()) }
    }
}

fn text(diagnosis: &Diagnosis) -> String {
    let mut parts: Vec<_> = diagnosis.findings.iter().map(show::finding).collect();
    parts.extend(parts.is_empty().then(|| "No findings.".into()));
    parts.extend(show::unexplained(diagnosis));
    parts
        .extend(diagnosis.is_cut_short.then(|| "The probes were stopped before their end.".into()));
    parts.extend(diagnosis.curvature.as_ref().map(curvature));
    parts.extend(diagnosis.machine.as_ref().map(|it| listed("Certificate", &it.certificate)));
    let unchecked = diagnosis.unchecked.join("\n  ");
    parts.extend((!unchecked.is_empty()).then(|| format!("Not checked\n  {unchecked}")));
    parts.join("\n\n")
}

fn curvature(curvature: &Curvature) -> String {
    let Curvature { hessian, preconditioned, limit, trace: [trace, error], .. } = curvature;
    let caveat = |values: &Eigenvalues, end: usize| {
        if values.converged[end] { "" } else { " (not converged)" }
    };
    let largest = |values: &Eigenvalues| {
        let sampling =
            values.sampling.map(|(rows, error)| format!(" ± {} on {rows} rows", figure(error)));
        figure(values.largest) + &sampling.unwrap_or_default() + caveat(values, 0)
    };
    let mut lines = vec![
        ("largest eigenvalue", largest(hessian)),
        ("smallest eigenvalue", figure(hessian.smallest) + caveat(hessian, 1)),
        ("trace", format!("{} ± {}", figure(*trace), figure(*error))),
    ];
    lines.extend(preconditioned.as_ref().map(|it| ("largest, preconditioned", largest(it))));
    lines.extend(limit.map(|limit| ("stable at the top rate up to", figure(limit))));
    listed("Curvature", &lines)
}

fn listed(heading: &str, lines: &[(impl AsRef<str>, String)]) -> String {
    let lines = lines.iter().map(|(name, value)| format!("\n  {:<30}{value}", name.as_ref()));
    heading.to_owned() + &lines.collect::<String>()
}
