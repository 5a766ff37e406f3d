//! `.npz` archives, and which of their arrays are inputs and labels.

use std::io::{Read, Seek};

use zip::ZipArchive;

use super::{LABEL_AXES, Npy, table_axes};
use crate::read::input::check_size;
use crate::read::{Labelled, Wanted};
use crate::{Error, Result};

/// The names of an archive's arrays, without case or underscores. Those of a set of rows have its
/// name before or after them.
const INPUTS: &[&str] = &["x", "arr0", "data", "images", "inputs"];
const LABELS: &[&str] = &["y", "arr1", "labels", "target", "targets"];
const LENGTHS: &[&str] = &["lengths"];

/// Whether the bytes are a zip archive that starts with an array.
pub(in crate::read) fn is_archive(bytes: &[u8]) -> bool {
    let [b'P', b'K', 3, 4, rest @ ..] = bytes else { return false };
    let Some(&[low, high]) = rest.get(22..24) else { return false };
    let name = rest.get(26..26 + usize::from(u16::from_le_bytes([low, high])));
    name.is_some_and(|name| name.ends_with(b".npy"))
}

pub(in crate::read) fn parse_archive(
    name: &str,
    file: impl Read + Seek,
    wanted: Wanted,
) -> Result<Labelled> {
    let damaged = |error: &dyn std::fmt::Display| {
        Error::new(name, format!("the archive is damaged or cut short ({error})"))
    };
    let mut archive = ZipArchive::new(file).map_err(|error| damaged(&error))?;
    let mut names = Vec::new();
    for entry in archive.file_names() {
        names.push(entry.map_err(|error| damaged(&error))?.trim_end_matches(".npy").to_owned());
    }
    let keys: Vec<String> = names.iter().map(|it| it.to_lowercase().replace('_', "")).collect();
    let set = |sets: &[&str]| {
        let is_for = |key: &str, word| {
            sets.iter()
                .any(|set| [key.strip_prefix(set), key.strip_suffix(set)].contains(&Some(word)))
        };
        let find = |words: &[&'static str]| {
            words.iter().find_map(|word| keys.iter().position(|key| is_for(key, word)))
        };
        Some((find(INPUTS)?, find(LABELS), find(LENGTHS)))
    };
    let (train, test) = (set(&["train"]).or(set(&[""])), set(&["test"]));
    let valid = set(&["val", "valid", "validation"]);
    if wanted.valid && valid.is_none() && train.and(test).is_some() {
        return Err(Error::new(name, "it has training and test rows, but no x_val to validate on"));
    }
    let asked = valid.filter(|_| wanted.valid).or(test.filter(|_| wanted.test));
    let chosen =
        asked.or(train).or(test).or(valid).or((names.len() == 1).then_some((0, None, None)));
    let (inputs, labels, lengths) = chosen.ok_or_else(|| {
        let found = names[..names.len().min(20)].join(", ");
        Error::new(name, format!("name its arrays x and y, or x_train and y_train, not {found}"))
    })?;

    let mut read = |index: usize, table_axes| {
        let name = format!("{name}, array {}", names[index]);
        let entry = archive.by_index(index).map_err(|error| damaged(&error))?;
        let length = entry.size();
        check_size(length, None).map_err(|why| Error::new(&name, why))?;
        Npy::read(&name, entry, length as usize, table_axes, &|error| damaged(&error))
    };
    if wanted.labels {
        return read(labels.unwrap_or(inputs), LABEL_AXES)?.only_labels();
    }
    let inputs = match lengths {
        Some(lengths) => read(inputs, 0)?.cut_to(&read(lengths, 0)?)?,
        None => read(inputs, table_axes(wanted))?.inputs(wanted)?,
    };
    let labels = labels.map(|labels| read(labels, LABEL_AXES)?.labels()).transpose()?;
    let [has_test, has_valid] =
        [test, valid].map(|other| other != chosen && other.is_some_and(|it| it.1.is_some()));
    Ok(Labelled { inputs, labels, task: None, has_test, has_valid })
}
