//! HTML pages that stand alone: one file, with no script and nothing to fetch.
//!
//! Fill in a [`Report`], and call [`Report::html`].
//!
//! All markup comes from `maud`, which escapes every value, so users' names and labels stay text.

mod answers;
mod axis;
mod chart;
mod course;
mod landscape;
mod machine;
mod race;

use maud::{DOCTYPE, Markup, PreEscaped, html};

#[doc(hidden)]
pub use self::race::{Entrant, Race};
use crate::{Diagnosis, Finding, Fix, figure};

/// The page about one run.
pub struct Report<'a> {
    /// What the run is called.
    pub title: &'a str,
    /// A sentence on how it ended.
    pub summary: &'a str,
    /// What was learnt about it.
    pub diagnosis: &'a Diagnosis,
    /// Its scores, as a header and then a row for each set of rows.
    pub scores: &'a [Vec<String>],
    /// What repeats the run.
    pub command: &'a str,
    /// What runs every probe, unless that was done.
    pub probe_command: Option<&'a str>,
    /// A fix, as the user would type it.
    pub spell: &'a dyn Fn(&Fix) -> String,
}

impl Report<'_> {
    /// The whole page.
    pub fn html(&self) -> String {
        let diagnosis = self.diagnosis;
        let body = html! {
            (self.verdict())
            (section("Scores", (self.scores.len() > 1).then(|| table(self.scores))))
            (section("Learning", course::learning(diagnosis)))
            (section("Layers", course::layers(diagnosis)))
            (section("Curvature", diagnosis.curvature.as_ref().map(landscape::panels)))
            (section("The machine", diagnosis.machine.as_ref().map(machine::panels)))
            (section("Predictions", diagnosis.answers.as_ref().and_then(answers::panel)))
            (section("Replays", self.replays()))
            (section("Columns", answers::columns(&diagnosis.columns)))
            (section("To repeat the run", (!self.command.is_empty()).then(|| code(self.command))))
        };
        page(self.title, self.summary, body)
    }

    fn verdict(&self) -> Markup {
        let Diagnosis { findings, alarms, unchecked, is_cut_short, is_deferred, .. } =
            self.diagnosis;
        html! {
            section #verdict {
                @for (at, finding) in findings.iter().enumerate() { (self.finding(finding, at == 0)) }
                @if findings.is_empty() {
                    article.card.healthy[!is_cut_short] {
                        h2 { "No findings" }
                        @if *is_deferred {
                            p { "Mild signs were not looked into: " (alarms.join(", and ")) "." }
                        } @else if !alarms.is_empty() {
                            p { "A closer look was called for, as " (alarms.join(", and ")) ". "
                                "No fix was seen to do clearly better." }
                        } @else if !is_cut_short {
                            p { "None of the checks that were run found a fault." }
                        }
                    }
                }
                @if *is_cut_short { p.note { "The probes were stopped before their end." } }
                @if !unchecked.is_empty() {
                    p.note { "Not checked:" }
                    ul.note { @for check in unchecked { li { (check) } } }
                }
                @if let Some(command) = self.probe_command {
                    p.note { "To run every probe: " code { (command) } }
                }
            }
        }
    }

    fn finding(&self, finding: &Finding, is_first: bool) -> Markup {
        html! {
            article.card.fault.first[is_first] {
                h2 { (finding.id) " " span.place { (finding.place) } }
                p { (finding.evidence) "." }
                @if !finding.fix.is_empty() { (code(&(self.spell)(&finding.fix))) }
            }
        }
    }

    fn replays(&self) -> Option<Markup> {
        let mut replays: Vec<_> = self.diagnosis.replays.iter().collect();
        replays.sort_by(|a, b| a.loss.unwrap_or(f64::MAX).total_cmp(&b.loss.unwrap_or(f64::MAX)));
        let rows = replays.iter().map(|replay| {
            let change =
                if replay.fix.is_empty() { "none".into() } else { (self.spell)(&replay.fix) };
            vec![change, replay.loss.map_or("diverged".into(), figure)]
        });
        let rows: Vec<_> = [vec!["change".into(), "loss".into()]].into_iter().chain(rows).collect();
        (!replays.is_empty()).then(|| table(&rows))
    }
}

fn page(title: &str, summary: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy"
                    content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) " · Ravine" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body {
                header { p.brand { "Ravine" } h1 { (title) } p.note { (summary) } }
                main { (body) }
            }
        }
    };
    page.into_string()
}

/// A section, if it has any content.
fn section(heading: &str, content: Option<Markup>) -> Markup {
    html! { @if let Some(content) = content { section { h2 { (heading) } (content) } } }
}

/// Figures side by side, as far as there is room; nothing if there are none.
fn grid(figures: impl IntoIterator<Item = Option<Markup>>) -> Option<Markup> {
    let figures: Vec<_> = figures.into_iter().flatten().collect();
    (!figures.is_empty()).then(|| html! { .grid { @for figure in figures { (figure) } } })
}

/// A table whose first row is its header.
fn table(rows: &[Vec<String>]) -> Markup {
    html! {
        .scroll { table {
            @for (at, row) in rows.iter().enumerate() {
                tr { @for cell in row { @if at == 0 { th { (cell) } } @else { td { (cell) } } } }
            }
        } }
    }
}

fn code(text: &str) -> Markup {
    html! { pre { code { (text) } } }
}
