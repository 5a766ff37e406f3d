//! Text for people: results on standard output, and notes on standard error.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use ravine::diagnose::Diagnosis;
use ravine::svm::Certificate;
use ravine::{Finding, Fix, Metrics, Settings};
use serde_json::Value;

use crate::failure::Outcome;
use crate::flags::flag_of;

pub fn result(text: impl Display) -> Outcome {
    Ok(writeln!(io::stdout(), "{text}")?)
}

/// A note that cannot be shown is no reason to fail.
pub fn note(text: impl Display) {
    writeln!(io::stderr(), "{text}").ok();
}

/// A word as it must be typed in a shell.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), String::from)
}

/// A path as it must be typed, where it cannot be taken for a flag.
pub fn typed(path: &Path) -> String {
    let path = path.to_string_lossy();
    quoted(&if path.len() > 1 && path.starts_with('-') { format!("./{path}") } else { path.into() })
}

/// Settings as the flags that would set them.
pub fn flags(settings: &Settings) -> Vec<String> {
    flags_of(settings.entries())
}

fn flags_of<'a>(entries: impl Iterator<Item = (&'a str, Value)>) -> Vec<String> {
    let flag = |name: &str, value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        let joint = if text.starts_with('-') { '=' } else { ' ' };
        format!("--{}{joint}{}", flag_of(name), quoted(&text))
    };
    let entries = entries.map(|(name, value)| match value {
        Value::Array(items) => items.iter().map(|item| flag(name, item)).collect(),
        single => vec![flag(name, &single)],
    });
    entries.flatten().collect()
}

/// Words in indented lines, none of which is broken.
pub fn wrapped(words: &[String]) -> String {
    wrapped_at(words, 0)
}

/// Like [`wrapped`], for text that starts after a margin.
pub fn wrapped_at(words: &[String], margin: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| margin + line.len() + word.len() < 96) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("  {word}")),
        }
    }
    lines.join(&format!("\n{:margin$}", ""))
}

/// A user's name for something, kept short and on one line.
pub fn short(name: &str) -> String {
    let shown = name.chars().take(40).map(|c| if c.is_control() { ' ' } else { c });
    shown.chain(name.chars().nth(40).map(|_| '…')).collect()
}

/// Rows of equal length as a table: the first column to the left, and the others to the right.
pub fn aligned(rows: &[Vec<String>]) -> String {
    let width = |at: usize| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let rest = row.iter().zip(&widths).skip(1).map(|(cell, width)| format!("  {cell:>width$}"));
        format!("{:<1$}", row[0], widths[0]) + &rest.collect::<String>()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// The flags that make a fix.
pub fn fix(fix: &Fix) -> String {
    flags_of(fix.iter().map(|(name, value)| (name.as_str(), value.clone()))).join(" ")
}

/// A finding, with the flags that fix it.
pub fn finding(finding: &Finding) -> String {
    let words: Vec<_> = format!("{}.", finding.evidence).split(' ').map(String::from).collect();
    let remedy = if finding.fix.is_empty() {
        String::new()
    } else {
        format!("\n  Try: {}", fix(&finding.fix))
    };
    format!("{}:\n{}{remedy}", finding.id, wrapped(&words))
}

/// The signs of trouble in a run for which no cause was found, if there are any.
pub fn unexplained(diagnosis: &Diagnosis) -> Option<String> {
    let signs = format!("{}.", diagnosis.alarms.join(", and "));
    let words: Vec<_> = signs.split(' ').map(String::from).collect();
    let heading = match diagnosis.is_deferred {
        true => "Sound runs can show these signs too; `ravine diagnose` looks into them",
        false => "No cause was found for these signs of trouble",
    };
    (diagnosis.findings.is_empty() && !diagnosis.alarms.is_empty())
        .then(|| format!("{heading}:\n{}", wrapped(&words)))
}

/// A number to about four figures.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 | 1e-3..100.0 => format!("{value:.4}"),
        100.0..1e9 => format!("{value:.1}"),
        _ => format!("{value:.2e}"),
    }
}

/// How near an SVM is to its optimum.
pub fn certificate(certificate: &Certificate) -> String {
    let Certificate { primal, dual, gap, violation, margin, free, bound, .. } = *certificate;
    let [primal, dual, gap, violation, margin] = [primal, dual, gap, violation, margin].map(figure);
    format!(
        "  objective        {primal} primal, {dual} dual, {gap} gap\n  KKT violation    {violation}\n  \
         margin           {margin}\n  support vectors  {free} free, {bound} at their bound"
    )
}

/// A table with a line for each named set of scores that is not empty.
pub fn scores(sets: &[(&str, &Metrics)]) -> String {
    let Some((_, first)) = sets.first() else { return String::new() };
    let line = |name: &str, cell: &dyn Fn(ravine::Metric) -> String| {
        let cells = first.iter().map(|(metric, _)| format!(" {:>11}", cell(metric)));
        format!("  {name:<6}{}", cells.collect::<String>())
    };
    let filled = sets.iter().filter(|(_, scores)| scores.iter().next().is_some());
    let lines =
        filled.map(|(name, scores)| line(name, &|it| scores.get(it).map_or("-".into(), figure)));
    let header = line("", &|metric| metric.name().into());
    std::iter::once(header).chain(lines).collect::<Vec<_>>().join("\n")
}
