//! Standardising arrays by channel, which is their last axis.

use serde::{Deserialize, Serialize};

use super::{EncodeOptions, Encoder, Input, MAX_VALUES, Real};
use crate::moments::{can_standardise, mean_and_deviation, standardised};
use crate::source::size;
use crate::{Arrays, Error, Result};

/// The most values of one channel that its statistics are taken from.
const SAMPLE: usize = 1 << 20;
/// Among channels that together span 0 to 1, a signal that spans less than this is still scaled.
const FAINT: f64 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Channels {
    /// Of the longest row in training.
    pub shape: Vec<usize>,
    pub centre: Vec<f64>,
    pub scale: Vec<f64>,
    /// Whether steps at a row's end that have no values are padding, and not gaps.
    #[serde(default)]
    pub has_padding: bool,
}

impl Channels {
    /// Also returns notes for the user.
    pub fn fit(
        arrays: &Arrays,
        rows: &[u32],
        options: &EncodeOptions,
    ) -> Result<(Self, Vec<String>)> {
        let (mut shape, values) = (arrays.shape(), arrays.values());
        let channels = shape[shape.len() - 1];
        if rows.iter().any(|&row| row as usize >= arrays.rows()) {
            return Err(Error::new(arrays.source(), "a training row is past the last row"));
        }
        let length = |&row: &u32| arrays.starts()[row as usize + 1] - arrays.starts()[row as usize];
        shape[0] = rows.iter().map(length).max().unwrap_or(shape[0]);
        let known = rows.iter().flat_map(|&row| arrays.span(row as usize));
        let is_unit = range(known.map(|at| values.get(at))) == (0.0, 1.0);
        let (centre, scale) = (vec![0.0; channels], vec![1.0; channels]);
        let mut fitted = Self { shape, centre, scale, has_padding: true };
        if options.scale {
            let every = (values.len() / channels).div_ceil(SAMPLE).min(rows.len()).max(1);
            for channel in 0..channels {
                let mut sample = Vec::new();
                for row in rows.iter().step_by(every).map(|&row| row as usize) {
                    let weight = options.weights.and_then(|all| all.get(row)).unwrap_or(&1.0);
                    let own = arrays.span(row).skip(channel).step_by(channels);
                    let own = own.map(|at| (values.get(at), *weight));
                    sample.extend(own.filter(|(x, weight)| !x.is_nan() && *weight > 0.0));
                }
                // Pixels and indicators already span 0 to 1, and their rare channels would be blown up.
                if !sample.is_empty() && (!is_unit || is_faint(&sample)) {
                    (fitted.centre[channel], fitted.scale[channel]) =
                        mean_and_deviation(sample.iter().copied());
                }
            }
        }
        let before_padding = (0..arrays.rows()).flat_map(|row| arrays.filled_span(row));
        let mut missing = before_padding.filter(|&at| values.get(at).is_nan());
        let note = missing.next().map(|first| {
            let (count, first) = (1 + missing.count(), arrays.place(first));
            format!("missing values repeat the one before them: {count}, from {first}")
        });
        Ok((fitted, note.into_iter().collect()))
    }

    pub fn damage(&self) -> Option<&'static str> {
        let is_sound = self.shape.len() >= 2
            && size(&self.shape).is_some_and(|size| size <= MAX_VALUES)
            && [self.centre.len(), self.scale.len()] == [self.shape[self.shape.len() - 1]; 2]
            && self.centre.iter().zip(&self.scale).all(|(&c, &s)| can_standardise(c, s));
        (!is_sound).then_some("shape or scale of channels")
    }
}

fn range(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::NAN, f64::NAN), |(low, high), x| (low.min(x), high.max(x)))
}

/// Whether a channel's weighted values vary only a little, though most are above their least.
fn is_faint(sample: &[(f64, f64)]) -> bool {
    let (low, high) = range(sample.iter().map(|(x, _)| *x));
    high - low < FAINT && 2 * sample.iter().filter(|(x, _)| *x > low).count() >= sample.len()
}

impl Encoder {
    /// How many steps each row has before any that only pad it with missing values.
    #[doc(hidden)]
    pub fn lengths(&self, arrays: &Arrays) -> Vec<usize> {
        let width: usize = arrays.shape()[1..].iter().product();
        match self.0 {
            Input::Arrays(Channels { has_padding: true, .. }) => {
                (0..arrays.rows()).map(|row| arrays.filled_span(row).len() / width).collect()
            }
            _ => arrays.lengths().collect(),
        }
    }

    /// Encodes every row, one after another. Rows may have any number of steps.
    #[doc(hidden)]
    pub fn encode_arrays<T: Real>(&self, arrays: &Arrays) -> Result<Vec<T>> {
        let (found, wanted) = (arrays.shape(), self.shape());
        let refuse = |cause| Err(Error::new(arrays.source(), cause));
        match (&self.0, &found[..], &wanted[..]) {
            (Input::Arrays(_) | Input::Images { .. }, ..) if found[1..] == wanted[1..] => {}
            (Input::Arrays(_), [_, found], [_, wanted]) => {
                return refuse(format!(
                    "its steps have {found} channels, but the model was trained on {wanted}; \
                     the axes are rows, steps and channels"
                ));
            }
            _ => {
                let kind = self.input_kind();
                return refuse(format!(
                    "its rows have shape {found:?}, but the model was trained on {kind}"
                ));
            }
        }
        let (values, channels) = (arrays.values(), found[found.len() - 1]);
        let mut out = Vec::with_capacity(values.len());
        let mut latest = vec![T::default(); channels];
        for row in 0..arrays.rows() {
            latest.fill(T::default());
            for first in arrays.span(row).step_by(channels) {
                let step = (first..first + channels).map(|at| values.get(at));
                let encoded = self.encode_step(step, &mut latest);
                encoded.map_err(|error| Error::new(arrays.place(first), error.cause()))?;
                out.extend_from_slice(&latest);
            }
        }
        Ok(out)
    }

    /// Encodes one value of each channel over `latest`, which a missing value leaves as it is.
    /// At the start of a sequence, `latest` is zeros.
    #[doc(hidden)]
    pub fn encode_step<T: Real>(
        &self,
        step: impl IntoIterator<Item = f64>,
        latest: &mut [T],
    ) -> Result<()> {
        let factor = self.pixel_scale().unwrap_or(1.0);
        for (channel, (x, latest)) in step.into_iter().zip(latest).enumerate() {
            let scaled = match &self.0 {
                Input::Arrays(all) => standardised(x, all.centre[channel], all.scale[channel]),
                _ => x * factor,
            };
            if !x.is_nan() {
                let cause = || format!("{x:e} in channel {} is too large", channel + 1);
                *latest = T::finite(scaled).ok_or_else(|| Error::new("the step", cause()))?;
            }
        }
        Ok(())
    }

    /// Whether it was fitted on [`Arrays`].
    #[doc(hidden)]
    pub fn reads_arrays(&self) -> bool {
        matches!(self.0, Input::Arrays(_))
    }

    /// What it was fitted on, for a message.
    pub(super) fn input_kind(&self) -> String {
        match (&self.0, &self.shape()[..]) {
            (Input::Arrays(_), [_, channels]) => format!("sequences of shape (steps, {channels})"),
            (Input::Arrays(_), shape) => format!("arrays of shape {shape:?}"),
            (Input::Images { .. }, shape) => format!("images of shape {shape:?}"),
            _ if self.reads_sparse() => "sparse rows".into(),
            _ => "a table".into(),
        }
    }
}
