//! What a run found wrong, with what to do about it.

use serde::Serialize;
use serde_json::{Map, Value};

use crate::coding::Coding;
use crate::data::{Task, find_leak};
use crate::{Data, Settings};

/// A problem with a run or its data.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// Its kind, such as `target-leak`.
    pub id: &'static str,
    /// What shows it.
    pub evidence: String,
    /// The settings to change, each with its new value.
    pub fix: Map<String, Value>,
}

/// A `target-leak` for each target that some of a table's inputs reproduce in these rows.
pub(crate) fn target_leaks(
    data: &Data,
    coding: &Coding,
    settings: &Settings,
    rows: &[u32],
) -> Vec<Finding> {
    let (Some(table), Ok(labels)) = (data.table(), data.label_table()) else { return Vec::new() };
    let (inputs, are_classes) = (coding.encoder.columns(), coding.target.task() == Task::Classify);
    let targets = coding.target.names().iter().filter_map(|name| labels.column(name).ok());
    let leaks = targets.filter_map(|target| find_leak(table, &inputs, target, are_classes, rows));
    let findings = leaks.map(|leak| {
        let drop = [settings.drop.clone(), leak.columns].concat();
        let fix = Map::from_iter([("drop".into(), drop.into())]);
        Finding { id: "target-leak", evidence: leak.evidence, fix }
    });
    findings.collect()
}
