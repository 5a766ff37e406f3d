//! Writing a run's HTML report.

use std::path::{Path, PathBuf};

use ravine::diagnose::report::Report;
use ravine::settings::Diagnose;
use ravine::{Diagnosis, Metric, Metrics, Settings, write_atomically};

use crate::failure::{Failure, Outcome};
use crate::{outputs, show};

/// What a report says of a run, beside its diagnosis.
pub struct Account<'a> {
    pub data: &'a Path,
    pub settings: &'a Settings,
    pub summary: &'a str,
    pub scores: &'a [(&'a str, &'a Metrics)],
    /// The model's file, if there is one on which more probes could run.
    pub to_probe: Option<&'a Path>,
}

impl Account<'_> {
    pub fn html(&self, diagnosis: &Diagnosis) -> String {
        let data = show::typed(self.data);
        let probe =
            self.to_probe.map(|model| format!("ravine diagnose {} {data}", show::typed(model)));
        let report = Report {
            title: &outputs::stem_of(self.data),
            summary: self.summary,
            diagnosis,
            scores: &score_table(self.scores),
            command: &format!("ravine train {data} {}", show::flags(self.settings).join(" ")),
            probe_command: probe.as_deref(),
            spell: &show::fix,
        };
        report.html()
    }

    /// Writes the report beside a model, unless diagnosis is off. The run matters more than its
    /// report, so a failure is only a note.
    pub fn write_beside(
        &self,
        model: &Path,
        inputs: &[&Path],
        diagnosis: &Diagnosis,
    ) -> Option<PathBuf> {
        if self.settings.diagnose.as_deref() == Some(&Diagnose::None) {
            return None;
        }
        let written =
            Destination::new(None, model, inputs).and_then(|to| to.write(&self.html(diagnosis)));
        if let Err(Failure::Run(why) | Failure::Usage(why)) = &written {
            show::note(format!("note: no report was written: {why}"));
        }
        written.ok()
    }
}

/// Moves away the report on a model that has been replaced, to where that model went if it was kept.
pub fn retire(model: &Path, kept_at: Option<&Path>, inputs: &[&Path]) {
    let page = outputs::beside(model, "html");
    if page.is_file() && outputs::check(&page, inputs).is_ok() {
        let to = kept_at.map_or_else(|| outputs::numbered(&page), |it| outputs::beside(it, "html"));
        match std::fs::rename(&page, &to) {
            Ok(()) => outputs::note_move(&page, &to),
            Err(why) => show::note(format!("note: {} is out of date: {why}", page.display())),
        }
    }
}

fn score_table(sets: &[(&str, &Metrics)]) -> Vec<Vec<String>> {
    let metrics: Vec<Metric> =
        sets.iter().take(1).flat_map(|set| set.1.iter()).map(|it| it.0).collect();
    let row = |name: &str, cell: &dyn Fn(&Metric) -> String| {
        [name.to_owned()].into_iter().chain(metrics.iter().map(cell)).collect::<Vec<_>>()
    };
    let filled = sets.iter().filter(|(_, scores)| scores.iter().next().is_some());
    let rows = filled
        .map(|(name, scores)| row(name, &|&it| scores.get(it).map_or("-".into(), show::figure)));
    [row("rows", &|metric| metric.name().into())].into_iter().chain(rows).collect()
}

/// Where a report goes.
pub struct Destination {
    path: PathBuf,
    /// Whether the user named it, so that a file there is replaced and not numbered.
    is_named: bool,
}

impl Destination {
    /// The file that was named, or else one beside the model. It is never one of the inputs.
    pub fn new(named: Option<&Path>, model: &Path, inputs: &[&Path]) -> Outcome<Self> {
        let path = named.map_or_else(|| outputs::beside(model, "html"), Path::to_owned);
        outputs::check(&path, inputs)?;
        Ok(Self { path, is_named: named.is_some() })
    }

    pub fn write(self, html: &str) -> Outcome<PathBuf> {
        let write = |path: &Path| write_atomically(path, |file| file.write_all(html.as_bytes()));
        match self.is_named {
            true => write(&self.path)?,
            false => _ = outputs::write_keeping_older(&self.path, write)?,
        }
        Ok(self.path)
    }
}
