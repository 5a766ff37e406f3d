//! Counting and weighing the rows of a large file that train, where a sample would mislead.

use super::Windows;
use crate::coding::{Coding, weights_of_classes};
use crate::data::{Target, Targets};
use crate::sequences::Owners;
use crate::{Error, Result, Settings};

impl Windows<'_> {
    /// Goes through the file again, for the number of rows, the classes' weights and the mean weight.
    pub(super) fn take_census(&mut self, settings: &Settings, coding: &Coding) -> Result<()> {
        let (all, window, target) = (self.data.rows(), self.data.window, &coding.target);
        let classes = if let Target::Classes { classes, .. } = target { classes.len() } else { 1 };
        let (mut rows, mut totals) = (0, vec![0.0; classes]);
        for first in (0..all).step_by(window) {
            let run = first..all.min(first + window);
            let data = self.read(std::slice::from_ref(&run), coding)?;
            let (labels, owners) = (data.label_table()?, Owners::of(&data, coding.reading)?);
            let mut own: Vec<u32> = self.allowed_in(std::slice::from_ref(&run)).collect();
            self.retain_learnt(&mut own, &data, run, settings)?;
            let Ok(labelled) = target.labelled_rows(labels) else { continue };
            let (learnt, weights) =
                (among(labelled, &own, owners), data.row_weights(settings.weight.as_deref())?);
            let targets = target.encode_known(labels)?.0;
            for &label in &learnt {
                let class =
                    if let Targets::Classes(all) = &targets { all[label as usize] } else { 0 };
                totals[class as usize] +=
                    weights.as_ref().map_or(1.0, |all| all[owners.row(label) as usize]);
            }
            rows += owners.rows(&learnt).len();
        }
        if rows == 0 {
            return Err(Error::setting("split", "it leaves no row to train on"));
        } else if self.class_weights.is_some() {
            self.class_weights = Some(weights_of_classes(settings, target, &totals)?);
        }
        let weight = |class| self.class_weights.as_ref().map_or(1.0, |all: &Vec<f64>| all[class]);
        let weights =
            totals.iter().enumerate().map(|(class, total)| total / rows as f64 * weight(class));
        (self.rows, self.mean_weight) = (rows, Some(weights.sum()));
        Ok(())
    }
}

/// Those of some labels that belong to these rising rows.
pub(super) fn among(mut labels: Vec<u32>, rows: &[u32], owners: Owners) -> Vec<u32> {
    let mut rows = rows.iter().peekable();
    labels.retain(|&label| {
        let own = owners.row(label);
        while rows.next_if(|&&row| row < own).is_some() {}
        rows.peek() == Some(&&own)
    });
    labels
}
