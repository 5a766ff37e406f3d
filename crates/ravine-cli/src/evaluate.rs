//! `ravine evaluate`

use std::num::NonZero;
use std::path::PathBuf;

use ravine::Model;

use crate::failure::Outcome;
use crate::show;

/// Score a model on data that has the targets
#[derive(clap::Args)]
pub struct Evaluate {
    #[command(flatten)]
    inputs: ModelAndData,
    /// The labels, if they are in a file of their own
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
}

/// The arguments of every command that uses a model.
#[derive(clap::Args)]
pub struct ModelAndData {
    /// A file that `ravine train` wrote
    pub model: PathBuf,
    /// A data file, or a folder with MNIST's four files, which stands for its test images
    pub data: PathBuf,
    /// The most threads to use. All cores by default
    #[arg(long, value_name = "COUNT")]
    threads: Option<NonZero<usize>>,
}

impl ModelAndData {
    pub fn load(&self) -> ravine::Result<Model> {
        let mut model = Model::load(&self.model)?;
        self.threads.inspect(|threads| model.set_threads(threads.get()));
        Ok(model)
    }
}

impl Evaluate {
    pub fn run(self) -> Outcome {
        let model = self.inputs.load()?;
        let metrics = model.evaluate(&model.read(&self.inputs.data, self.labels.as_deref())?)?;
        if self.json {
            return show::result(serde_json::json!(metrics));
        }
        let line = |(metric, value): (ravine::Metric, f64)| {
            show::result(format!("{:<10}{}", metric.name(), show::figure(value)))
        };
        metrics.iter().try_for_each(line)
    }
}
