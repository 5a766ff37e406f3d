//! The model file: safetensors, with one JSON record in its metadata. See `docs/model-file.md`.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use safetensors::SafeTensors;
use safetensors::tensor::{Dtype as Stored, TensorView};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use crate::coding::Coding;
use crate::graph::{Dtype, Params, Role, Shape, Values, with_values};
use crate::model::Learner;
use crate::network::{Network, Position};
use crate::svm::{Machine, Outline};
use crate::{Error, Finding, History, Model, Result, Settings};

/// Every release opens the files of every earlier one.
const FORMAT: u64 = 1;
const KEY: &str = "ravine";
const MAX_ARRAYS: usize = 20_000;

#[derive(Serialize, Deserialize)]
struct Envelope {
    format: u64,
    /// Of the record and the arrays.
    checksum: String,
    model: Value,
}

#[derive(Serialize, Deserialize)]
struct Record {
    settings: Settings,
    #[serde(flatten)]
    coding: Coding,
    history: History,
    training: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    svm: Option<Outline>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    findings: Vec<Finding>,
}

impl Model {
    /// The contents of its file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let (network, machine) = (self.network().ok(), self.machine());
        let record = Record {
            settings: self.settings.clone(),
            coding: self.coding.clone(),
            history: self.history.clone(),
            training: network.and_then(|it| Some(it.checkpoint.as_ref()?.position.clone())),
            svm: machine.map(Machine::outline),
            findings: self.findings.clone(),
        };
        let model = serde_json::to_value(record).expect("its keys are all text");
        let groups = network.map(Network::arrays).unwrap_or_default();
        let others = machine.map(Machine::arrays).unwrap_or_default();
        let mut arrays: Vec<_> =
            groups.iter().flat_map(|(prefix, all)| views(prefix, all)).collect();
        arrays.extend(others.iter().map(|(name, dtype, shape, bytes)| {
            let view = TensorView::new(*dtype, shape.clone(), bytes);
            (name.to_string(), view.expect("an array fits its shape"))
        }));
        let envelope = Envelope { format: FORMAT, checksum: checksum(&model, &arrays), model };
        let text = serde_json::to_string(&envelope).expect("its keys are all text");
        safetensors::serialize(arrays, Some(HashMap::from([(KEY.into(), text)])))
            .expect("each array fits its shape")
    }

    /// Loads a model from the contents of its file, and checks it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        parse(bytes).map_err(|cause| Error::input("the model", cause))
    }

    /// Writes its file. If that fails or is cut off, whatever was at `path` stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), |file| file.write_all(&self.to_bytes()))
    }

    /// Reads a model's file, and checks it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let bytes = read(path.as_ref()).map_err(|error| error.to_string());
        let model = bytes.and_then(|bytes| parse(&bytes));
        model.map_err(|cause| Error::input(path.as_ref().display(), cause))
    }
}

/// A file's bytes. If it does not open as a model does, they are only enough to refuse it, since a
/// data file in its place may be larger than memory.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    Read::by_ref(&mut file).take(9).read_to_end(&mut bytes)?;
    // The header's length in 64 bits, and then its JSON.
    if let [_, _, _, _, 0, 0, 0, 0, b'{'] = bytes[..] {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// Replaces a file with what `write` writes, once all of that is safely on the disk. A link is
/// followed.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let replace = || {
        let mut file = AtomicWriteFile::open(path.canonicalize().as_deref().unwrap_or(path))?;
        write(&mut file)?;
        file.commit()
    };
    replace().map_err(|error| Error::input(path.display(), format!("cannot write it: {error}")))
}

fn views<'a>(prefix: &str, params: &'a Params) -> impl Iterator<Item = (String, TensorView<'a>)> {
    params.iter().map(move |param| {
        let bytes: &[u8] = with_values!(&params[param], |values| bytemuck::cast_slice(values));
        let dtype = if params.dtype() == Dtype::F32 { Stored::F32 } else { Stored::F64 };
        let view = TensorView::new(dtype, param.shape().to_vec(), bytes);
        (format!("{prefix}{}", params.name(param)), view.expect("an array fits its shape"))
    })
}

fn checksum(record: &Value, arrays: &[(String, TensorView)]) -> String {
    let mut arrays: Vec<_> = arrays.iter().collect();
    arrays.sort_by_key(|(name, _)| name);
    let mut hash = Xxh3::new();
    hash.update(record.to_string().as_bytes());
    for (name, array) in arrays {
        hash.update(name.as_bytes());
        hash.update(array.data());
    }
    format!("{:016x}", hash.digest())
}

fn parse(bytes: &[u8]) -> Result<Model, String> {
    let foreign = |error| format!("this is not a model file, or it is cut short ({error})");
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(foreign)?;
    let text = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
    let text = text.ok_or("this is a safetensors file, but not a Ravine model")?;
    let envelope: Value = serde_json::from_str(text).map_err(damaged)?;
    if let Some(format) = envelope["format"].as_u64().filter(|&format| format > FORMAT) {
        return Err(format!("its format, {format}, is of a later Ravine; this one reads {FORMAT}"));
    }
    let envelope: Envelope = serde_json::from_value(envelope).map_err(damaged)?;
    let arrays = SafeTensors::deserialize(bytes).map_err(foreign)?.tensors();
    if arrays.len() > MAX_ARRAYS {
        return Err(format!("its {} arrays are over the limit of {MAX_ARRAYS}", arrays.len()));
    }
    if envelope.format == 0 || envelope.checksum != checksum(&envelope.model, &arrays) {
        return Err(damaged("its contents do not match their checksum"));
    }

    let Record { settings, coding, history, training, svm, findings } =
        serde_json::from_value(envelope.model).map_err(damaged)?;
    coding.encoder.validate().and_then(|()| coding.target.validate()).map_err(damaged)?;
    let arrays = Arrays(arrays);
    let learner = match svm {
        Some(outline) => Machine::load(&settings, &coding, &arrays, outline).map(Learner::Svm),
        None => Network::load(&settings, &coding, &arrays, training).map(Learner::Network),
    };
    Ok(Model { findings, ..Model::new(&settings, coding, learner.map_err(damaged)?, history) })
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("the file is damaged: {cause}")
}

/// The arrays of a file that is being loaded.
pub(crate) struct Arrays<'a>(Vec<(String, TensorView<'a>)>);

impl Arrays<'_> {
    /// How many numbers they hold.
    pub fn size(&self) -> usize {
        self.0.iter().map(|(_, array)| array.shape().iter().product::<usize>()).sum()
    }

    /// The values of one array, which must be of this type.
    pub fn values<T: bytemuck::Pod>(&self, name: &str, dtype: Stored) -> Result<Vec<T>, String> {
        let found = self.0.iter().find(|(stored, array)| stored == name && array.dtype() == dtype);
        let (_, array) = found.ok_or_else(|| format!("the array {name} is missing"))?;
        Ok(array.data().chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect())
    }

    /// Gives each of `params` the values of the array that has its name after `prefix`.
    pub fn fill(&self, prefix: &str, params: &mut Params) -> Result<(), String> {
        for param in params.iter().collect::<Vec<_>>() {
            let name = format!("{prefix}{}", params.name(param));
            let found = self.0.iter().find(|(stored, _)| *stored == name);
            let (_, array) = found.ok_or_else(|| format!("the array {name} is missing"))?;
            let to: &mut [u8] = match (&mut params[param], array.dtype()) {
                _ if array.shape() != &param.shape()[..] => {
                    return Err(format!("the array {name} has the wrong shape"));
                }
                (Values::F32(values), Stored::F32) => bytemuck::cast_slice_mut(values),
                (Values::F64(values), Stored::F64) => bytemuck::cast_slice_mut(values),
                _ => return Err(format!("the array {name} has the wrong type")),
            };
            to.copy_from_slice(array.data());
        }
        Ok(())
    }

    /// Every array whose name starts with `prefix`, under the rest of its name.
    pub fn collect(&self, prefix: &str, dtype: Dtype) -> Result<Params, String> {
        let mut params = Params::new(dtype, 0);
        let mut arrays: Vec<_> = self.0.iter().collect();
        arrays.sort_by_key(|(name, _)| name);
        for (name, array) in arrays {
            if let Some(name) = name.strip_prefix(prefix) {
                if array.shape().len() > Shape::MAX_RANK {
                    return Err(format!("the array {name} has too many axes"));
                }
                params.add(name, array.shape(), Role::State);
            }
        }
        self.fill(prefix, &mut params).map(|()| params)
    }
}
