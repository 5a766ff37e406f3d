//! `ravine compare`

use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction};
use ravine::diagnose::report::{Entrant, Race};
use ravine::{Comparison, Data, Entry, Error, Fix, Metric, Settings, compare};
use serde_json::{Value, json};

use crate::failure::{Failure, Outcome};
use crate::flags::SettingFlags;
use crate::interrupt::Interrupt;
use crate::report::Destination;
use crate::{outputs, show};

const MOST_RUNS: usize = 1000;

/// Race optimisers, rates or models from the same start
///
/// Repeat a flag of the model, the optimisation or the run to try each of its values, in every
/// combination with the others. The runs share all cores, and no model is saved.
#[derive(clap::Args)]
#[command(mut_args = repeatable, after_help = "Example:
  ravine compare data.csv --target y --optimizer sgd --optimizer adam --lr 0.1 --lr 0.01")]
pub struct Compare {
    /// A data file, or a folder with MNIST's four files
    data: PathBuf,
    /// The file for the curves. By default NAME.compare.html, and an older one gets a number
    #[arg(long, short, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: SettingFlags,
}

/// Whether runs may differ in a setting. They must share their data.
fn may_vary(name: &str) -> bool {
    Settings::field(name).is_ok_and(|field| field.group != "Data" || field.name == "scale")
}

fn repeatable(argument: Arg) -> Arg {
    if may_vary(argument.get_id().as_str()) { argument.action(ArgAction::Append) } else { argument }
}

impl Compare {
    pub fn run(self, interrupt: &Interrupt) -> Outcome {
        let (mut shared, axes) =
            self.flags.settings_apart_from(|name, count| may_vary(name) && count > 1)?;
        let variants = combinations(&axes)?;
        let default = PathBuf::from(format!("{}.compare.ravine", outputs::stem_of(&self.data)));
        let inputs = [vec![self.data.as_path()], self.flags.files(&shared)].concat();
        let destination = Destination::new(self.out.as_deref(), &default, &inputs)?;
        let vary = |shared: &Settings, variant: &Fix| shared.clone().with_all(variant.clone());
        // A misspelt value is found before the data is read.
        variants.iter().try_for_each(|variant| vary(&shared, variant).map(drop))?;
        let given = shared.clone();
        let data = Data::read(&self.data, &mut shared)?;
        let entrants: Result<Vec<_>, _> = variants.iter().map(|it| vary(&shared, it)).collect();

        interrupt.defer();
        show::note(format!("racing {} runs", variants.len()));
        let comparison = compare(&data, &entrants?, &|| !interrupt.has_come());
        if interrupt.has_come() {
            return Err(Failure::Interrupted);
        }
        let errors = comparison.entries.iter().map(|entry| entry.run.as_ref().err());
        if let Some(errors) = errors.collect::<Option<Vec<_>>>() {
            return Err(errors[0].clone().into());
        }

        let names: Vec<_> = variants.iter().map(show::fix).collect();
        let (table, summary) = (table(&comparison, &names), summary(&comparison));
        let varied = axes.iter().map(|(name, values)| ((*name).to_owned(), json!(values)));
        let flags = [show::flags(&given).join(" "), show::fix(&varied.collect())].join(" ");
        let command = format!("ravine compare {} {flags}", show::typed(&self.data));
        let report = destination.write(&self.html(&comparison, &names, &table, &command))?;
        for entry in &comparison.entries {
            if let Err(error) = &entry.run {
                show::note(format!("note: {}: {error}", names[entry.position]));
            }
        }
        match self.json {
            true => show::result(object(&comparison, &variants, &report)),
            false => show::result(format!(
                "{summary}\n\n{}\n\nWrote {}.",
                show::aligned(&table),
                report.display()
            )),
        }
    }

    fn html(
        &self,
        comparison: &Comparison,
        names: &[String],
        table: &[Vec<String>],
        command: &str,
    ) -> String {
        let entrant =
            |it: &Entry| Entrant { name: names[it.position].clone(), curve: it.curve.clone() };
        let race = Race {
            title: &outputs::stem_of(&self.data),
            summary: &summary(comparison),
            table,
            measure: if is_validated(comparison) { "Validation loss" } else { "Training loss" },
            entrants: &comparison
                .entries
                .iter()
                .filter(|it| it.run.is_ok())
                .map(entrant)
                .collect::<Vec<_>>(),
            command,
        };
        race.html()
    }
}

/// Each way to take one value of every axis.
fn combinations(axes: &[(&str, Vec<String>)]) -> Outcome<Vec<Fix>> {
    let count = axes.iter().fold(1, |count: usize, (_, values)| count.saturating_mul(values.len()));
    if count < 2 {
        let cause = "repeat a flag to say what to compare, such as --lr 0.1 --lr 0.01";
        return Err(Failure::Usage(cause.into()));
    } else if count > MOST_RUNS {
        return Err(Failure::Usage(format!("{count} runs are over the limit of {MOST_RUNS}")));
    }
    Ok(axes.iter().fold(vec![Fix::new()], |so_far, (name, values)| {
        let with = |fix: &Fix, value: &String| {
            let value = value.parse().map_or_else(|_| value.as_str().into(), Value::Number);
            fix.clone().into_iter().chain([((*name).to_owned(), value)]).collect()
        };
        so_far.iter().flat_map(|fix| values.iter().map(move |value| with(fix, value))).collect()
    }))
}

fn is_validated(comparison: &Comparison) -> bool {
    comparison
        .entries
        .iter()
        .flat_map(|entry| &entry.run)
        .any(|run| run.valid.iter().next().is_some())
}

fn summary(comparison: &Comparison) -> String {
    let rows = if is_validated(comparison) { "validation" } else { "training" };
    format!("{} runs, ranked by {rows} {}.", comparison.entries.len(), comparison.metric.name())
}

fn table(comparison: &Comparison, names: &[String]) -> Vec<Vec<String>> {
    let is_there = |&metric: &Metric| {
        comparison.entries.iter().flat_map(Entry::scores).any(|it| it.get(metric).is_some())
    };
    let shown = [Metric::Loss, Metric::Accuracy, Metric::Rmse, Metric::R2];
    let metrics: Vec<_> = shown.into_iter().filter(is_there).collect();
    let test = |entry: &Entry, metric| entry.run.as_ref().ok()?.test.get(metric);
    let is_tested =
        |&metric: &Metric| comparison.entries.iter().any(|it| test(it, metric).is_some());
    let tested = [Metric::Accuracy, Metric::Rmse].into_iter().find(is_tested);
    let test_name = tested.map(|metric| format!("test {}", metric.name()));
    let header = ["run"]
        .into_iter()
        .chain(metrics.iter().map(|it| it.name()))
        .chain(test_name.as_deref())
        .chain(["steps", "seconds", "stop"]);
    let row = |(rank, entry): (usize, &Entry)| {
        let score =
            |&metric| entry.scores().and_then(|it| it.get(metric)).map_or("-".into(), show::figure);
        let effort = match &entry.run {
            Ok(run) => [run.model.history().steps.to_string(), format!("{:.2}", run.seconds)],
            Err(_) => ["-", "-"].map(String::from),
        };
        let name = format!("{rank}. {}", names[entry.position]);
        let stop = stop(entry).as_str().unwrap_or_default().to_owned();
        let test = tested.map(|metric| test(entry, metric).map_or("-".into(), show::figure));
        [name]
            .into_iter()
            .chain(metrics.iter().map(score))
            .chain(test)
            .chain(effort)
            .chain([stop])
            .collect()
    };
    [header.map(String::from).collect()]
        .into_iter()
        .chain((1..).zip(&comparison.entries).map(row))
        .collect()
}

fn stop(entry: &Entry) -> Value {
    match &entry.run {
        Ok(run) => json!(run.stop),
        Err(Error::Diverged { .. }) => "diverged".into(),
        Err(_) => "failed".into(),
    }
}

fn object(comparison: &Comparison, variants: &[Fix], report: &Path) -> Value {
    let run = |entry: &Entry| {
        let run = entry.run.as_ref().ok();
        json!({
            "settings": variants[entry.position],
            "stop": stop(entry),
            "error": entry.run.as_ref().err().map(Error::to_string),
            "steps": run.map(|run| run.model.history().steps),
            "train_seconds": run.map(|run| run.seconds),
            "metrics": run.map(|run| json!({"train": run.train, "valid": run.valid, "test": run.test})),
            "curve": entry.curve,
        })
    };
    let runs: Vec<_> = comparison.entries.iter().map(run).collect();
    json!({"ranked_by": comparison.metric.name(), "runs": runs, "report": report.to_string_lossy()})
}
