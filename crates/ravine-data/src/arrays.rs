//! Rows that are arrays of numbers: sequences of any lengths, and images that are not bytes.

use std::ops::Range;

use crate::source::size;
use crate::{Error, Images, Numbers, Result};

/// The most axes that one row may have.
const MAX_RANK: usize = 4;

/// Rows that are arrays of numbers. They may differ in the length of their first axis, whose
/// positions are called steps: a sequence has shape `[steps, channels]`.
///
/// ```
/// use ravine_data::Arrays;
///
/// let rows = Arrays::sequences("walks", &[2, 1], 2, vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// assert_eq!((rows.rows(), rows.shape(), rows.is_ragged()), (2, vec![2, 2], true));
/// # Ok::<(), ravine_data::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Arrays {
    source: String,
    /// The shape of one step.
    step: Vec<usize>,
    /// Row `r` has the steps `starts[r]..starts[r + 1]`.
    starts: Vec<usize>,
    values: Numbers,
}

impl Arrays {
    /// Rows of one shape, from row-major values. `shape` starts with the number of rows, and has
    /// at least two more axes. Messages call the rows `source`.
    pub fn new(source: &str, shape: &[usize], values: impl Into<Numbers>) -> Result<Self> {
        let values = values.into();
        let cause = match *shape {
            _ if shape.contains(&0) => format!("it holds no values: its shape is {shape:?}"),
            _ if size(shape) != Some(values.len()) => {
                format!("{} values do not fill shape {shape:?}", values.len())
            }
            [rows, steps, ref step @ ..] if (1..MAX_RANK).contains(&step.len()) => {
                let starts = (0..=rows).map(|row| row * steps).collect();
                return Self { source: source.into(), step: step.into(), starts, values }.checked();
            }
            _ => format!("it has shape {shape:?}, but rows need 2 to {MAX_RANK} axes of their own"),
        };
        Err(Error::new(source, cause))
    }

    /// Sequences of these lengths, whose steps lie one after another in `values`.
    pub fn sequences(
        source: &str,
        lengths: &[usize],
        channels: usize,
        values: impl Into<Numbers>,
    ) -> Result<Self> {
        let (values, mut starts) = (values.into(), vec![0usize]);
        for (row, &length) in lengths.iter().enumerate() {
            if length == 0 {
                return Err(Error::new(format!("{source}, row {}", row + 1), "it has no steps"));
            }
            starts.push(starts[row].saturating_add(length));
        }
        let steps = starts[lengths.len()];
        let cause = match size(&[steps, channels]) {
            None => "it holds no values".into(),
            Some(size) if size != values.len() => {
                format!("{} values do not make {steps} steps of {channels} channels", values.len())
            }
            _ => {
                let step = vec![channels];
                return Self { source: source.into(), step, starts, values }.checked();
            }
        };
        Err(Error::new(source, cause))
    }

    fn checked(self) -> Result<Self> {
        if u32::try_from(self.values.len()).is_err() {
            return Err(Error::new(&self.source, "it is over the limit of 2^32 - 1 values"));
        }
        match self.values.first_infinite() {
            Some(at) => Err(Error::new(self.place(at), "the value is infinite")),
            None => Ok(self),
        }
    }

    /// What messages call the rows: usually their file.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The shape of the longest row.
    pub fn shape(&self) -> Vec<usize> {
        self.lengths().max().into_iter().chain(self.step.iter().copied()).collect()
    }

    /// How many steps each row has.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.starts.windows(2).map(|ends| ends[1] - ends[0])
    }

    /// Whether the rows differ in length.
    pub fn is_ragged(&self) -> bool {
        self.lengths().any(|length| length != self.starts[1])
    }

    /// Row `r` has the steps `starts[r]..starts[r + 1]`, counted through all the rows.
    pub fn starts(&self) -> &[usize] {
        &self.starts
    }

    /// Every row's values, one after another.
    pub fn values(&self) -> &Numbers {
        &self.values
    }

    /// The positions of one row's values.
    pub(crate) fn span(&self, row: usize) -> Range<usize> {
        let width: usize = self.step.iter().product();
        self.starts[row] * width..self.starts[row + 1] * width
    }

    /// The same, up to the last step that has a value, or else the first.
    pub(crate) fn filled_span(&self, row: usize) -> Range<usize> {
        let (span, width) = (self.span(row), self.step.iter().product::<usize>());
        let last = span.clone().rposition(|at| !self.values.get(at).is_nan()).unwrap_or(0);
        span.start..span.start + (last / width + 1) * width
    }

    /// Where a value is, as messages put it.
    pub(crate) fn place(&self, at: usize) -> String {
        let step = at / self.step.iter().product::<usize>();
        let row = self.starts.partition_point(|&start| start <= step);
        format!("{}, row {row}, step {}", self.source, step - self.starts[row - 1] + 1)
    }
}

impl TryFrom<&Images> for Arrays {
    type Error = Error;

    fn try_from(images: &Images) -> Result<Self> {
        let values = Numbers::U8(images.pixels.clone());
        Self::new(&images.source, &[&[images.rows()], &images.shape[..]].concat(), values)
    }
}
