//! `ravine evaluate`

use std::num::NonZero;
use std::path::PathBuf;

use ravine::data::Task;
use ravine::{Confusion, Evaluation, Model};
use serde_json::json;

use crate::failure::Outcome;
use crate::interrupt::Interrupt;
use crate::{folds, show};

/// The most classes whose confusion matrix is printed.
const MATRIX_CLASSES: usize = 30;

/// Score a model on data that has the targets
#[derive(clap::Args)]
pub struct Evaluate {
    #[command(flatten)]
    inputs: ModelAndData,
    /// The labels, if they are in a file of their own
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Cross-validate the model's settings instead: train afresh for each of this many folds
    #[arg(long, value_name = "COUNT")]
    folds: Option<usize>,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
}

/// The arguments of every command that uses a model.
#[derive(clap::Args)]
pub struct ModelAndData {
    /// A file that `ravine train` wrote
    pub model: PathBuf,
    /// A data file, - for standard input, or a folder with MNIST's four files, which stands for its test images
    pub data: PathBuf,
    /// The most threads to use. All cores by default
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZero<usize>>,
}

impl ModelAndData {
    pub fn load(&self) -> ravine::Result<Model> {
        let mut model = Model::load(&self.model)?;
        model.set_threads(self.threads());
        Ok(model)
    }

    pub fn threads(&self) -> usize {
        self.threads.map_or_else(ravine::graph::default_threads, NonZero::get)
    }
}

impl Evaluate {
    pub fn run(self, interrupt: &Interrupt) -> Outcome {
        let model = self.inputs.load()?;
        let (path, labels) = (&self.inputs.data, self.labels.as_deref());
        if let Some(count) = self.folds {
            let data = model.read_training(path, labels)?;
            let mut settings = model.settings().clone();
            settings.threads = self.inputs.threads.map(NonZero::get);
            let folds = folds::run(&data, &settings, count, interrupt)?;
            return show::result(match self.json {
                true => folds::json(&folds).to_string(),
                false => folds::table(&folds),
            });
        }
        let Evaluation { metrics, baseline, confusion, notes, .. } =
            model.assess(&model.read(path, labels)?)?;
        notes.iter().for_each(|note| show::note(format!("note: {note}")));
        if self.json {
            let mut object = json!(metrics);
            object["baseline"] = json!(baseline);
            confusion.inspect(|confusion| object["confusion"] = json!(confusion));
            return show::result(object);
        }
        let guess =
            if model.target().task() == Task::Classify { "commonest class" } else { "mean" };
        let mut rows = vec![["", "model", &format!("always the {guess}")].map(String::from).into()];
        rows.extend(metrics.iter().map(|(metric, value)| {
            vec![metric.name().into(), show::figure(value), figure(baseline.get(metric))]
        }));
        show::result(show::aligned(&rows))?;
        confusion.map_or(Ok(()), |confusion| show::result(format!("\n{}", by_class(&confusion))))
    }
}

fn figure(score: Option<f64>) -> String {
    score.map_or("-".into(), show::figure)
}

/// A line for each class: its scores, and if they fit, how its rows were predicted.
fn by_class(confusion: &Confusion) -> String {
    let count = |rows: f64| if rows.fract() == 0.0 { rows.to_string() } else { show::figure(rows) };
    let shown = if confusion.classes.len() <= MATRIX_CLASSES { confusion.classes.len() } else { 0 };
    let names: Vec<_> = confusion.classes.iter().map(|name| show::short(name)).collect();
    let heads = ["class", "rows", "precision", "recall", "f1"].map(String::from);
    let bridge = |text: &str| (shown > 0).then(|| text.to_owned());
    let mut rows = vec![
        heads.into_iter().chain(bridge("predicted:")).chain(names[..shown].to_vec()).collect(),
    ];
    rows.extend(names.iter().enumerate().map(|(class, name)| {
        let scores = [Confusion::precision, Confusion::recall, Confusion::f1];
        let scores = scores.map(|score| figure(score(confusion, class)));
        let counts = confusion.counts[class][..shown].iter().map(|&rows| count(rows));
        let start = [name.clone(), count(confusion.rows(class))].into_iter();
        start.chain(scores).chain(bridge("")).chain(counts).collect()
    }));
    show::aligned(&rows)
}
