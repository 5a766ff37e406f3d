//! NumPy's `.npy` files, and `.npz` archives of them. Pickled objects are never opened.

use std::io::{Cursor, Read};

use npyz::{DType, NpyFile, NpyHeader, Order, TypeChar};
use zip::ZipArchive;

use super::idx::LABEL;
use super::input::{MAX_BYTES, check_size};
use super::{Labelled, Wanted};
use crate::source::size;
use crate::{Arrays, Column, Error, Images, Numbers, Result, Source, Table};

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy's own limit.
const MAX_HEADER: usize = 10_000;
const MAX_COLUMNS: usize = 1 << 20;

/// The names of an archive's arrays, without case or underscores. Those of a set of rows have its
/// name before or after them.
const INPUTS: &[&str] = &["x", "arr0", "data", "images", "inputs"];
const LABELS: &[&str] = &["y", "arr1", "labels", "target", "targets"];
const LENGTHS: &[&str] = &["lengths"];

/// A row-major array.
struct Npy {
    name: String,
    shape: Vec<usize>,
    elements: Elements,
}

enum Elements {
    Bytes(Vec<u8>),
    Numbers(Numbers),
    Text(Vec<String>),
}

/// Whether the bytes are a zip archive that starts with an array.
pub(super) fn is_archive(bytes: &[u8]) -> bool {
    let [b'P', b'K', 3, 4, rest @ ..] = bytes else { return false };
    let Some(&[low, high]) = rest.get(22..24) else { return false };
    let name = rest.get(26..26 + usize::from(u16::from_le_bytes([low, high])));
    name.is_some_and(|name| name.ends_with(b".npy"))
}

pub(super) fn parse_array(name: &str, bytes: &[u8], wanted: Wanted) -> Result<Labelled> {
    let array = Npy::parse(name, bytes)?;
    if wanted.labels { array.only_labels() } else { array.inputs(wanted).map(Labelled::from) }
}

pub(super) fn parse_archive(name: &str, bytes: &[u8], wanted: Wanted) -> Result<Labelled> {
    let damaged = |error: &dyn std::fmt::Display| {
        Error::new(name, format!("the archive is damaged or cut short ({error})"))
    };
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(|error| damaged(&error))?;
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

    let mut read = |index: usize| {
        let name = format!("{name}, array {}", names[index]);
        let entry = archive.by_index(index).map_err(|error| damaged(&error))?;
        check_size(entry.size(), None).map_err(|why| Error::new(&name, why))?;
        // The size is only a claim, so no more is set aside than the archive itself has.
        let mut bytes = Vec::with_capacity(bytes.len().min(entry.size() as usize));
        let most = entry.size().min(MAX_BYTES) + 1;
        entry.take(most).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        Npy::parse(&name, &bytes)
    };
    if wanted.labels {
        return read(labels.unwrap_or(inputs))?.only_labels();
    }
    let inputs = match lengths {
        Some(lengths) => read(inputs)?.cut_to(&read(lengths)?)?,
        None => read(inputs)?.inputs(wanted)?,
    };
    let labels = labels.map(|labels| read(labels)?.labels()).transpose()?;
    let [has_test, has_valid] =
        [test, valid].map(|other| other != chosen && other.is_some_and(|it| it.1.is_some()));
    Ok(Labelled { inputs, labels, task: None, has_test, has_valid })
}

/// An array's header, and the bytes after it, which are as many as it says.
pub(super) fn header<'a>(name: &str, mut bytes: &'a [u8]) -> Result<(NpyHeader, &'a [u8])> {
    let refuse = |cause: String| Error::new(name, cause);
    let text = bytes.iter().skip(10).take(MAX_HEADER).take_while(|&&byte| byte != b'\n');
    // A plain array's header has one pair of braces and one of parentheses.
    if text.clone().count() == MAX_HEADER || text.filter(|b| b"([{".contains(b)).count() > 2 {
        return Err(refuse("it holds records; save a plain array of numbers".into()));
    }
    // From version 2 a header's length has 32 bits, and the library sets that much aside.
    if let Some(&[2..=u8::MAX, _, _, _, high, highest]) = bytes.get(6..12)
        && [high, highest] != [0; 2]
    {
        return Err(refuse("its NumPy header is damaged or cut short".into()));
    }
    // The library multiplies the lengths with no check.
    if claimed_size(&bytes[..bytes.len().min(10 + MAX_HEADER)]).is_none() {
        return Err(refuse("its NumPy header gives a shape of over 2^64 values".into()));
    }
    let header = NpyHeader::from_reader(&mut bytes)
        .map_err(|_| refuse("its NumPy header is damaged or cut short".into()))?;
    let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
    let dtype = header.dtype();
    if dtype.uses_pickled_array() {
        let cause = "it holds pickled Python objects, which are not opened; save a plain array";
        return Err(refuse(cause.into()));
    }
    let count =
        size(&shape).ok_or_else(|| refuse(format!("it holds no rows: its shape is {shape:?}")))?;
    let width = dtype.num_bytes().unwrap_or(0);
    if width == 0 || count.checked_mul(width) != Some(bytes.len()) {
        let found = bytes.len();
        return Err(refuse(format!("its header gives shape {shape:?}, but {found} bytes follow")));
    }
    Ok((header, bytes))
}

impl Npy {
    fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let refuse = |cause: String| Error::new(name, cause);
        let (header, bytes) = header(name, bytes)?;
        let shape: Vec<usize> = header.shape().iter().map(|&length| length as usize).collect();
        let dtype = header.dtype();
        let width = dtype.num_bytes().unwrap_or(0);
        let order = header.order();
        let file = NpyFile::with_header(header, bytes);
        macro_rules! read {
            ($type:ty) => {{
                let values = file.into_vec::<$type>().map_err(|error| refuse(error.to_string()))?;
                if order == Order::C { values } else { from_fortran(&values, &shape) }
            }};
            ($type:ty, $convert:expr) => {
                Elements::Numbers(read!($type).into_iter().map($convert).collect::<Vec<_>>().into())
            };
        }
        // The commonest arrays need only be copied.
        let is_native =
            cfg!(target_endian = "little") && order == Order::C && !dtype.descr().contains('>');
        let kind = if let DType::Plain(plain) = &dtype { Some(plain.type_char()) } else { None };
        let elements = match (kind, width) {
            (Some(TypeChar::Uint), 1) if is_native => Elements::Bytes(bytes.into()),
            (Some(TypeChar::Float), 4) if is_native => {
                Elements::Numbers(copied::<f32>(bytes).into())
            }
            (Some(TypeChar::Float), 8) if is_native => {
                Elements::Numbers(copied::<f64>(bytes).into())
            }
            (Some(TypeChar::Uint), 1) => Elements::Bytes(read!(u8)),
            (Some(TypeChar::Bool), 1) => read!(bool, f32::from),
            (Some(TypeChar::Uint), 2) => read!(u16, f32::from),
            (Some(TypeChar::Uint), 4) => read!(u32, f64::from),
            (Some(TypeChar::Uint), 8) => read!(u64, |x| x as f64),
            (Some(TypeChar::Int), 1) => read!(i8, f32::from),
            (Some(TypeChar::Int), 2) => read!(i16, f32::from),
            (Some(TypeChar::Int), 4) => read!(i32, f64::from),
            (Some(TypeChar::Int), 8) => read!(i64, |x| x as f64),
            (Some(TypeChar::Float), 2) => read!(npyz::half::f16, f32::from),
            (Some(TypeChar::Float), 4) => Elements::Numbers(read!(f32).into()),
            (Some(TypeChar::Float), 8) => Elements::Numbers(read!(f64).into()),
            (Some(TypeChar::UnicodeStr | TypeChar::ByteStr), _) => Elements::Text(read!(String)),
            _ => return Err(refuse(format!("its type {} is not real or text", dtype.descr()))),
        };
        Ok(Self { name: name.into(), shape, elements })
    }

    /// A table if rows have at most one axis, images if they are bytes, and else arrays.
    fn inputs(mut self, wanted: Wanted) -> Result<Source> {
        if wanted.sequences && self.shape.len() == 2 {
            self.shape.push(1);
            if let Elements::Bytes(bytes) = self.elements {
                let numbers: Vec<f32> = bytes.into_iter().map(f32::from).collect();
                self.elements = Elements::Numbers(numbers.into());
            }
        }
        let (name, shape) = (&self.name, &self.shape);
        match self.elements {
            _ if shape.len() <= 2 => Ok(Source::Table(self.table()?.without_header())),
            Elements::Bytes(pixels) if shape.len() <= 4 => Ok(Source::Images(Images {
                source: name.clone(),
                shape: shape[1..].into(),
                pixels: pixels.into(),
            })),
            Elements::Numbers(numbers) => Arrays::new(name, shape, numbers).map(Source::Arrays),
            _ => {
                Err(Error::new(name, format!("its shape {shape:?} has too many axes for its type")))
            }
        }
    }

    /// Sequences of these lengths, without the padding after each.
    fn cut_to(&self, lengths: &Self) -> Result<Source> {
        let ((&[rows, steps], channels @ 1) | (&[rows, steps, channels], _)) = (&self.shape[..], 1)
        else {
            return Err(Error::new(&lengths.name, "only rows of steps and channels have lengths"));
        };
        let length = |row| {
            let length = (lengths.shape == [rows]).then(|| lengths.number(row))??;
            (length.fract() == 0.0 && (1.0..=steps as f64).contains(&length))
                .then_some(length as usize)
        };
        let lengths: Vec<usize> =
            (0..rows).map(length).collect::<Option<_>>().ok_or_else(|| {
                Error::new(
                    &lengths.name,
                    format!("it must hold {rows} whole numbers from 1 to {steps}"),
                )
            })?;
        let firsts = (0..).step_by(steps * channels).zip(&lengths);
        let kept = firsts.flat_map(|(first, length)| first..first + length * channels);
        let values: Option<Vec<f64>> = kept.map(|at| self.number(at)).collect();
        let values = values.ok_or_else(|| Error::new(&self.name, "it holds text, not numbers"))?;
        Arrays::sequences(&self.name, &lengths, channels, values).map(Source::Arrays)
    }

    fn number(&self, at: usize) -> Option<f64> {
        match &self.elements {
            Elements::Bytes(all) => Some(all[at].into()),
            Elements::Numbers(all) => Some(all.get(at)),
            Elements::Text(_) => None,
        }
    }

    /// A row for each row of the array, or with three axes for each step of each row.
    fn labels(self) -> Result<Table> {
        if self.shape.len() > 3 {
            let cause = format!("labels of shape {:?} have more than three axes", self.shape);
            return Err(Error::new(self.name, cause));
        }
        self.table()
    }

    fn only_labels(self) -> Result<Labelled> {
        let table = self.labels()?;
        Ok(Labelled { labels: Some(table.clone()), ..Source::Table(table).into() })
    }

    /// A column for each position on the last axis.
    fn table(&self) -> Result<Table> {
        let width = if let [_, .., last] = self.shape[..] { last } else { 1 };
        if width > MAX_COLUMNS {
            let cause = format!("{width} columns are over the limit of {MAX_COLUMNS}");
            return Err(Error::new(&self.name, cause));
        }
        let count: usize = self.shape.iter().product();
        let column = |first: usize| {
            let name = if width == 1 { LABEL.into() } else { format!("{LABEL}{}", first + 1) };
            let cells = (first..count).step_by(width);
            match &self.elements {
                Elements::Text(all) => Column::text(name, cells.map(|at| Some(&all[at]))),
                _ => Column::numbers(name, cells.filter_map(|at| self.number(at)).collect()),
            }
        };
        Table::new(&self.name, (0..width).map(column).collect())
    }
}

fn copied<T: bytemuck::Pod>(bytes: &[u8]) -> Vec<T> {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned).collect()
}

/// The product of the lengths in a header's parentheses that are not 0, unless it overflows.
fn claimed_size(header: &[u8]) -> Option<u64> {
    let header = header.get(10..).unwrap_or_default().split(|&byte| byte == b'\n').next()?;
    let shape = header.split(|byte| b"()".contains(byte)).nth(1).unwrap_or_default();
    let numbers = shape.split(|byte| !byte.is_ascii_digit()).flat_map(str::from_utf8);
    numbers
        .flat_map(str::parse::<u64>)
        .try_fold(1, |size: u64, length| size.checked_mul(length.max(1)))
}

/// Row-major elements, from those whose first axis runs fastest.
fn from_fortran<T: Clone>(elements: &[T], shape: &[usize]) -> Vec<T> {
    let source = |mut at: usize| {
        shape.iter().rev().fold(0, |source, &length| {
            let position = at % length;
            at /= length;
            source * length + position
        })
    };
    (0..elements.len()).map(|at| elements[source(at)].clone()).collect()
}
