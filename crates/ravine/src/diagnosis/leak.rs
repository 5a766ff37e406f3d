//! The finding that the data alone shows.

use crate::coding::Coding;
use crate::data::{Task, find_leak};
use crate::{Data, Finding, Fix, Settings};

/// A `target-leak` for each target that some of a table's inputs reproduce in these rows.
pub(super) fn target_leaks(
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
        let place = leak.columns.join(", ");
        let drop = [settings.drop.clone(), leak.columns].concat();
        let fix = Fix::from_iter([("drop".into(), drop.into())]);
        Finding::new("target-leak", leak.evidence, place, fix)
    });
    findings.collect()
}
