//! Inputs to rows of numbers, by rules fitted on the training rows.

mod channels;
pub(crate) mod feature;
mod fit;
mod habits;
mod meaning;
mod pixels;
mod reader;
mod schema;
mod sparse;

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::date::Order;
use crate::names::unknown;
use crate::number::Mark;
use crate::source::size;
use crate::{Error, Images, Result, Source, Table, Value};
use channels::Channels;
pub use habits::Habits;
use schema::Schema;

/// The most values that one encoded table may hold.
const MAX_VALUES: usize = 1 << 31;

/// Whether two shapes differ at most by a last axis of one channel.
fn is_same_image(a: &[usize], b: &[usize]) -> bool {
    a == b || a.strip_suffix(&[1]) == Some(b) || b.strip_suffix(&[1]) == Some(a)
}

/// How to treat a column, whatever it looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// A measurement. Text that is no number counts as missing.
    Number,
    /// One of a set of values.
    Category,
    /// True or false, yes or no.
    Boolean,
    /// A date or a time, perhaps with the order of day and month.
    Date(Option<Order>),
    /// Free text, which is read by its words.
    Text,
    /// Not an input.
    Ignore,
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let kinds = [
            ("number", Self::Number),
            ("category", Self::Category),
            ("boolean", Self::Boolean),
            ("date", Self::Date(None)),
            ("day-first", Self::Date(Some(Order::DayFirst))),
            ("month-first", Self::Date(Some(Order::MonthFirst))),
            ("text", Self::Text),
            ("ignore", Self::Ignore),
        ];
        let found = kinds.iter().find(|kind| name.trim().eq_ignore_ascii_case(kind.0));
        let error = || Error::new("--kind", unknown("kind", name, kinds.iter().map(|k| k.0)));
        found.map(|kind| kind.1).ok_or_else(error)
    }
}

/// What an encoder made of one column of its training table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Decision<'a> {
    /// The column.
    pub name: &'a str,
    /// `number`, `boolean`, `date`, `category`, `text` or `presence`; or if it is no input, `identifier`,
    /// `constant` or `ignore`.
    pub kind: &'static str,
    /// How many words a text has, or values a number (up to 256) or a category.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub values: Option<usize>,
    /// How many numbers it becomes.
    pub inputs: usize,
}

/// Choices for [`Encoder::fit`].
#[derive(Clone, Debug)]
pub struct EncodeOptions<'a> {
    /// Columns that are not inputs. List the targets first: a later table with no header and
    /// fewer columns is taken to lack the first of these.
    pub exclude: Vec<String>,
    /// Kinds to use instead of the detected ones.
    pub kinds: Vec<(String, Kind)>,
    /// Whether to standardise numbers and scale pixels, as is the default.
    pub scale: bool,
    /// Whether a table's numbers are then scaled by their quartiles, and their tails shortened.
    pub robust: bool,
    /// A weight for each row of the table: 0 drops a row, and 2 counts it twice.
    pub weights: Option<&'a [f64]>,
}

impl Default for EncodeOptions<'_> {
    fn default() -> Self {
        Self { exclude: Vec::new(), kinds: Vec::new(), scale: true, robust: false, weights: None }
    }
}

/// A type that rows are encoded to: `f32` or `f64`.
pub trait Real: Copy + Default + From<f32> + PartialEq + Send {
    /// Rounds `x` to this type, unless the result is not finite.
    fn finite(x: f64) -> Option<Self>;
}

impl Real for f32 {
    #[inline]
    fn finite(x: f64) -> Option<Self> {
        Some(x as f32).filter(|x| x.is_finite())
    }
}

impl Real for f64 {
    #[inline]
    fn finite(x: f64) -> Option<Self> {
        x.is_finite().then_some(x)
    }
}

/// Turns inputs into rows of numbers, exactly as in training.
///
/// Its serialised form is part of the model file: it may gain kinds and optional fields, but what
/// it has must keep its meaning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Encoder(Input);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "input", rename_all = "kebab-case")]
enum Input {
    Sparse { width: usize },
    SomeSparse { columns: Vec<u32> },
    Table(Schema),
    Images { shape: Vec<usize>, scale: f64 },
    Arrays(Channels),
}

impl Encoder {
    /// Fits an encoder on `rows` alone. Also returns notes on choices that the user should know.
    pub fn fit(
        source: &Source,
        rows: &[u32],
        options: &EncodeOptions,
    ) -> Result<(Self, Vec<String>)> {
        match source {
            Source::Sparse(rows) => Ok((Self(Input::Sparse { width: rows.columns }), Vec::new())),
            Source::Table(table) => {
                let (schema, notes) = fit::fit(table, rows, options)?;
                Ok((Self(Input::Table(schema)), notes))
            }
            Source::Images(images) => {
                let scale = if options.scale { 1.0 / 255.0 } else { 1.0 };
                let encoder = Self(Input::Images { shape: images.shape.clone(), scale });
                encoder.check_images(images)?;
                Ok((encoder, Vec::new()))
            }
            Source::Arrays(arrays) => {
                let (channels, notes) = Channels::fit(arrays, rows, options)?;
                Ok((Self(Input::Arrays(channels)), notes))
            }
        }
    }

    /// The shape of one encoded row.
    pub fn shape(&self) -> Vec<usize> {
        match &self.0 {
            Input::Sparse { width } => vec![*width],
            Input::SomeSparse { columns } => vec![columns.len()],
            Input::Table(schema) => vec![schema.width()],
            Input::Images { shape, .. } | Input::Arrays(Channels { shape, .. }) => shape.clone(),
        }
    }

    /// The number of values in one encoded row.
    pub fn width(&self) -> usize {
        match &self.0 {
            Input::Table(schema) => schema.width(),
            _ => size(&self.shape()).unwrap_or(0),
        }
    }

    /// The columns that the encoder reads, in the order of its outputs; none for images.
    pub fn columns(&self) -> Vec<&str> {
        match &self.0 {
            Input::Table(schema) => schema.inputs().map(|(name, _)| name).collect(),
            _ => Vec::new(),
        }
    }

    /// What became of each column of the training table; nothing for other inputs.
    pub fn decisions(&self) -> Vec<Decision<'_>> {
        let fields = self.schema("").map_or(&[][..], |schema| &schema.columns);
        let decisions = fields.iter().map(|schema::Field { name, feature }| {
            let (kind, values) = feature.kind();
            Decision { name, kind, values, inputs: feature.width() }
        });
        decisions.collect()
    }

    /// The position of each input that takes more than two values, with their number up to 256.
    #[doc(hidden)]
    pub fn measurements(&self) -> Vec<(usize, usize)> {
        let Ok(schema) = self.schema("") else {
            return (0..self.width()).map(|input| (input, fit::MAX_LEVELS)).collect();
        };
        let (mut found, mut start) = (Vec::new(), 0);
        for (_, feature) in schema.inputs() {
            let (inputs, values) = feature.measurements();
            found.extend((start..start + inputs).map(|input| (input, values)));
            start += feature.width();
        }
        found
    }

    /// Notes on the values in a table that training did not have. They set none of their inputs.
    #[doc(hidden)]
    pub fn unseen(&self, table: &Table) -> Result<Vec<String>> {
        self.schema(table.source())?.unseen(table)
    }

    /// Whether the training table had a header; `None` for images.
    #[doc(hidden)]
    pub fn has_header(&self) -> Option<bool> {
        self.schema("").ok().map(|schema| schema.header)
    }

    /// The factor that turns a pixel's byte into an input; `None` for a table.
    #[doc(hidden)]
    pub fn pixel_scale(&self) -> Option<f64> {
        match self.0 {
            Input::Images { scale, .. } => Some(scale),
            _ => None,
        }
    }

    /// Checks that images are whole, and of the shape seen in training.
    #[doc(hidden)]
    pub fn check_images(&self, images: &Images) -> Result<()> {
        let (found, bytes) = (&images.shape, images.pixels.len());
        let cause = match &self.0 {
            _ if self.pixel_scale().is_none() => {
                format!("it holds images, but the model was trained on {}", self.input_kind())
            }
            Input::Images { shape, .. } if !is_same_image(shape, found) => {
                format!("its images have shape {found:?}, but the model was trained on {shape:?}")
            }
            _ if size(found).is_some_and(|size| bytes.is_multiple_of(size)) => return Ok(()),
            _ => format!("{bytes} bytes do not make whole images of shape {found:?}"),
        };
        Err(Error::new(&images.source, cause))
    }

    /// If a table's columns match by position, gives them the names that they had in training,
    /// so that its targets and weights can be found by name. If it shows no decimal mark,
    /// it gets that of training.
    #[doc(hidden)]
    pub fn align(&self, table: &mut Table) -> Result<()> {
        let schema = self.schema(table.source())?;
        if schema.decimal_comma {
            table.assume_mark(Mark::Comma);
        }
        if let Some(names) = schema.names_by_position(table)? {
            table.rename(names.into_iter().map(String::from));
        }
        Ok(())
    }

    /// Encodes every row, row-major.
    ///
    /// Columns match by name, in any order, and others are passed over. If this table or the
    /// training table has no header, they match by position, with or without the targets.
    pub fn encode<T: Real>(&self, table: &Table) -> Result<Vec<T>> {
        let schema = self.schema(table.source())?;
        let (rows, width) = (table.rows(), schema.width());
        if rows.saturating_mul(width) > MAX_VALUES {
            let cause = format!("{rows} rows of {width} inputs are over the limit of 2^31 values");
            return Err(Error::new(table.source(), cause));
        }
        let mut out = vec![T::default(); rows * width];
        schema.encode(table, &mut out)?;
        Ok(out)
    }

    /// Encodes one row of named cells into [`width`](Self::width) values, allocating only for an
    /// error. Cells may come in any order, though that of [`columns`](Self::columns) is fastest.
    pub fn encode_row<T: Real>(&self, cells: &[(&str, Value)], out: &mut [T]) -> Result<()> {
        let schema = self.schema("the row")?;
        let (room, width) = (out.len(), schema.width());
        if room != width {
            return Err(Error::new("the row", format!("it has {width} values, not {room}")));
        }
        out.fill(T::default());
        schema.encode_row(cells, out)
    }

    /// Checks an encoder that was read from a file.
    #[doc(hidden)]
    pub fn validate(&self) -> Result<()> {
        let damage = match &self.0 {
            Input::Sparse { width } => (!(1..=MAX_VALUES).contains(width)).then_some("width"),
            Input::SomeSparse { columns } => sparse::damage(columns),
            Input::Table(schema) => schema.damage(),
            Input::Arrays(channels) => channels.damage(),
            Input::Images { shape, scale } => {
                let sized = size(shape).is_some_and(|size| size <= MAX_VALUES);
                (!(sized && scale.is_finite() && *scale > 0.0)).then_some("image shape or scale")
            }
        };
        damage.map_or(Ok(()), |part| {
            Err(Error::new("the model's encoder", format!("its {part} is damaged")))
        })
    }

    fn schema(&self, place: &str) -> Result<&Schema> {
        match &self.0 {
            Input::Table(schema) => Ok(schema),
            _ => {
                let cause =
                    format!("it holds columns, but the model was trained on {}", self.input_kind());
                Err(Error::new(place, cause))
            }
        }
    }
}
