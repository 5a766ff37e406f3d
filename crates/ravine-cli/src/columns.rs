//! Showing what became of a table's columns.

use ravine::Model;
use ravine::data::{Decision, Encoder, Target};

use crate::show;

/// The most names that are listed for one kind.
const LISTED: usize = 24;

/// A table's columns by kind, or the shape of sequences.
pub fn summary(encoder: &Encoder, targets: &[String]) -> Option<String> {
    if let (true, [steps, channels]) = (encoder.reads_arrays(), &encoder.shape()[..]) {
        return Some(format!("Sequences\n  steps     up to {steps}\n  channels  {channels}\n"));
    }
    let decisions = encoder.decisions();
    let group = |column: &Decision| match column.inputs {
        0 if targets.iter().any(|target| target == column.name) => "target",
        0 => "left out",
        _ => column.kind,
    };
    let kinds = ["target", "number", "category", "boolean", "date", "text", "presence", "left out"];
    let lines = kinds.into_iter().filter_map(|kind| {
        let words = listed(decisions.iter().filter(|it| group(it) == kind).map(label).collect());
        (!words.is_empty()).then(|| format!("  {kind:<8}{}", show::wrapped_at(&words, 10)))
    });
    (!decisions.is_empty()).then(|| format!("Columns\n{}\n", lines.collect::<Vec<_>>().join("\n")))
}

/// The first of the names, with commas between them.
fn listed(mut names: Vec<String>) -> Vec<String> {
    if let Some(more @ 2..) = names.len().checked_sub(LISTED) {
        names.splice(LISTED.., [format!("and {more} more")]);
    }
    let last = names.pop();
    names.into_iter().map(|name| name + ",").chain(last).collect()
}

fn label(column: &Decision) -> String {
    let name = show::short(column.name);
    match (column.kind, column.values) {
        ("category", Some(values)) => format!("{name} ({values})"),
        ("text", Some(words)) => format!("{name} ({words} words)"),
        ("identifier" | "constant", _) => format!("{name} ({})", column.kind),
        _ => name,
    }
}

/// What a model of images or sequences reads and predicts, as no columns show that.
pub fn of_arrays(model: &Model) -> Option<String> {
    let shape = model.encoder().shape();
    let inputs = match shape[..] {
        [_] => return None,
        [_, channels] if model.encoder().reads_arrays() => format!("sequences of width {channels}"),
        _ => format!("images of shape {shape:?}"),
    };
    let outputs = match model.target() {
        Target::Classes { classes, .. } => {
            let names = listed(classes.iter().map(|name| show::short(name)).collect());
            format!("one of {} classes:\n{}", classes.len(), show::wrapped(&names))
        }
        Target::Labels { names, .. } => format!("{} labels that each apply or not.", names.len()),
        Target::Numbers { .. } => "numbers.".into(),
    };
    Some(format!("It reads {inputs}, and predicts {outputs}"))
}
