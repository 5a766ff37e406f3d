//! Making sure that a resumed run is the same run.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use crate::examples::Sample;
use crate::graph::{Array, Data};
use crate::input::name_of;
use crate::optim::Field;
use crate::{Error, Result, Settings};

/// These may change between the parts of a run. Files are compared by content instead.
pub(crate) const FREE: [&str; 7] =
    ["diagnose", "max_time", "threads", "labels", "valid_labels", "test", "test_labels"];

/// Refuses settings that would make a resumed run differ from the unbroken one.
pub(crate) fn check_settings(saved: &Settings, now: &Settings) -> Result<()> {
    let patience = |settings: &Settings| settings.patience.as_ref().and_then(|it| it.0);
    let conflicts = |name: &&str| match *name {
        "epochs" => now.epochs < saved.epochs,
        "valid" => saved.valid_file().and(now.valid_file()).is_none(),
        "patience" => patience(saved).is_none() || patience(now) < patience(saved),
        name => !FREE.contains(&name),
    };
    let Some(name) = saved.differences(now).find(conflicts) else { return Ok(()) };
    let show = |value: Value| if value.is_null() { "none".into() } else { value.to_string() };
    let (was, is) = (show(saved.get(name)?), show(now.get(name)?));
    let cause = format!(
        "{name} was {was} in the run to resume, but is now {is}; leave it out, or start a new run \
         from those weights with --init"
    );
    Err(Error::input("cannot resume", cause))
}

/// Enough about some rows to tell if they are met again. It holds none of their values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Fingerprint {
    rows: usize,
    /// Of the inputs, the targets and the weights.
    hashes: [String; 3],
}

impl Fingerprint {
    pub fn of(sample: Sample) -> Self {
        let fields = sample.examples.dataset.fields();
        let (mut inputs, mut targets, mut weights) = (Xxh3::new(), Xxh3::new(), Xxh3::new());
        for (hash, field) in [&mut inputs, &mut targets].into_iter().zip(fields) {
            match field {
                Field::Dense(array) => hash.update(bytes_of(array)),
                Field::Ragged(sequences) => {
                    let (starts, steps) = sequences.parts();
                    starts.iter().for_each(|&start| hash.update(&(start as u64).to_le_bytes()));
                    hash.update(bytes_of(steps));
                }
                Field::Sparse(matrix) => {
                    let (starts, columns, values) = matrix.parts();
                    starts.iter().for_each(|&start| hash.update(&(start as u64).to_le_bytes()));
                    hash.update(bytemuck::cast_slice(columns));
                    hash.update(bytes_of(values));
                }
            }
        }
        targets.update(bytemuck::cast_slice(sample.rows));
        weights.update(bytemuck::cast_slice(sample.examples.weights.as_deref().unwrap_or(&[])));
        let hashes = [inputs, targets, weights].map(|hash| format!("{:016x}", hash.digest()));
        Self { rows: sample.rows.len(), hashes }
    }

    /// How a sample differs from this one, which was that of `run`. `role` is what its rows are for.
    pub fn difference(&self, sample: Sample, role: &str, run: &str) -> Option<String> {
        let now = Self::of(sample);
        if now.rows != self.rows {
            return Some(format!("it gives {} {role} rows, but {run} had {}", now.rows, self.rows));
        }
        let part = (0..3).find(|&part| now.hashes[part] != self.hashes[part])?;
        Some(format!("its {} differ from those of {run}", ["inputs", "targets", "weights"][part]))
    }

    /// Refuses to resume on a sample that differs from this one.
    pub fn check(&self, sample: Sample, role: &str) -> Result<()> {
        let Some(cause) = self.difference(sample, role, "the run to resume") else { return Ok(()) };
        let remedy = "to train further on other data, use --init";
        Err(Error::input(name_of(sample.examples.source), format!("{cause}; {remedy}")))
    }
}

pub(crate) fn bytes_of<'a>(array: &'a Array) -> &'a [u8] {
    match array.data() {
        Data::F32(values) => bytemuck::cast_slice(values),
        Data::F64(values) => bytemuck::cast_slice(values),
        Data::Indices(values) => bytemuck::cast_slice(values),
        Data::Bytes(values, _) => values,
    }
}
