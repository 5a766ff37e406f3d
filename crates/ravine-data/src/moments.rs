//! Weighted statistics of the training rows.

use std::borrow::Cow;

use crate::{Error, Result, Table};

/// Quartiles are those of a sample, of between this many values and twice as many.
const SAMPLE: usize = 10_000;
pub(crate) const UNTAMED: f64 = 3.0;

/// The rows that count, with their weights scaled to at most 1 so that sums cannot overflow.
pub(crate) struct WeightedRows<'a> {
    rows: Cow<'a, [u32]>,
    weights: Option<&'a [f64]>,
    largest: f64,
}

impl<'a> WeightedRows<'a> {
    pub(crate) fn new(table: &Table, rows: &'a [u32], weights: Option<&'a [f64]>) -> Result<Self> {
        let fail = |cause: &str| Err(Error::new(table.source(), cause));
        if rows.iter().max().is_some_and(|&row| row as usize >= table.rows()) {
            return fail("a training row is past the last row");
        }
        let mut all = Self { rows: rows.into(), weights, largest: 1.0 };
        if let Some(weights) = weights {
            let valid = |weight: &f64| weight.is_finite() && *weight >= 0.0;
            if weights.len() != table.rows() || !weights.iter().all(valid) {
                return fail("each row needs one weight, finite and not negative");
            }
            all.largest = all.iter().map(|(_, weight)| weight).fold(0.0, f64::max);
            all.rows = all.iter().filter(|row| row.1 > 0.0).map(|row| row.0 as u32).collect();
        }
        if all.rows.is_empty() {
            return fail("there are no rows to train on, or all have weight 0");
        }
        Ok(all)
    }

    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn positions(&self) -> impl Iterator<Item = usize> + Clone {
        self.rows.iter().map(|&row| row as usize)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.every(1)
    }

    /// Rows from all over, among which is a sample's worth of the `count` that have a value.
    pub(crate) fn sample(&self, count: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        // An odd step falls in with fewer of the periods that rows come in.
        self.every((count / SAMPLE) | 1)
    }

    fn every(&self, step: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let weight = |row: usize| self.weights.map_or(1.0, |all| all[row] / self.largest);
        self.rows.iter().step_by(step).map(move |&row| (row as usize, weight(row as usize)))
    }
}

/// The mean and population standard deviation of finite values with positive weights.
/// A constant has a deviation of 1, so that dividing by it is safe.
pub(crate) fn mean_and_deviation(values: impl Iterator<Item = (f64, f64)> + Clone) -> (f64, f64) {
    let widen = |(low, high, total): (f64, f64, f64), (x, weight)| {
        (low.min(x), high.max(x), total + weight)
    };
    let (low, high, total) = values.clone().fold((f64::INFINITY, f64::NEG_INFINITY, 0.0), widen);
    // Mapped onto [-1, 1], squares neither overflow nor cancel against a large offset.
    let (middle, radius) = (low.midpoint(high), high / 2.0 - low / 2.0);
    // A spread of a few roundings is noise, which standardising would blow up.
    if radius <= 2.0 * f64::EPSILON * middle.abs() {
        return (middle, 1.0);
    }
    let mapped = values.map(|(x, weight)| ((x - middle) / radius, weight));
    let mean = mapped.clone().map(|(z, weight)| weight * z).sum::<f64>() / total;
    let variance = mapped.map(|(z, weight)| weight * (z - mean).powi(2)).sum::<f64>() / total;
    let deviation = radius * variance.min(1.0).sqrt();
    ((middle + radius * mean).clamp(low, high), if deviation.is_normal() { deviation } else { 1.0 })
}

/// The median of finite values with positive weights, and a spread that outliers do not move: the
/// interquartile range over 1.349, which for normal values is their deviation. Where most values
/// are the same, it is the median distance of the others from them.
///
/// It reads all the `values` only if a `sample` of them leaves that to be found.
pub(crate) fn median_and_spread(
    sample: impl Iterator<Item = (f64, f64)>,
    values: impl Iterator<Item = (f64, f64)> + Clone,
) -> (f64, f64) {
    let sample: Vec<_> = sample.collect();
    let [low, median, high] =
        quartiles(&if sample.is_empty() { values.clone().collect() } else { sample });
    let mut spread = (high / 2.0 - low / 2.0) / 0.6745;
    let is_noise = |spread: f64| spread <= 4.0 * f64::EPSILON * median.abs();
    if is_noise(spread) || low == median || high == median {
        let distances = values.clone().map(|(x, weight)| ((x - median).abs(), weight));
        let others: Vec<_> = distances.filter(|&(distance, _)| !is_noise(distance)).collect();
        spread = if others.is_empty() { 1.0 } else { quartiles(&others)[1] };
    }
    (median, if spread.is_normal() { spread } else { mean_and_deviation(values).1 })
}

/// The values below which lie a quarter, a half and three quarters of the weight, in a sample.
fn quartiles(values: &[(f64, f64)]) -> [f64; 3] {
    let mut sample: Vec<_> = values.iter().step_by((values.len() / (2 * SAMPLE)) | 1).collect();
    sample.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let total: f64 = sample.iter().map(|value| value.1).sum();
    [0.25, 0.5, 0.75].map(|share| {
        // The margin keeps rounding from telling a weight of 2 from two rows.
        let mut left = total * (share - 1e-9);
        let reaches = |value: &&&(f64, f64)| {
            left -= value.1;
            left <= 0.0
        };
        sample.iter().find(reaches).map_or(0.0, |value| value.0)
    })
}

/// Leaves a standardised value as it is up to [`UNTAMED`] in size, and lets it grow only logarithmically
/// from there, so that no outlier swamps a network.
#[inline]
pub(crate) fn tamed(z: f64) -> f64 {
    let excess = z.abs().min(f64::MAX) - UNTAMED;
    if excess > 0.0 { (UNTAMED + libm::log1p(excess)).copysign(z) } else { z }
}

/// `(x - centre) / scale`, even where the difference alone overflows.
#[inline]
pub(crate) fn standardised(x: f64, centre: f64, scale: f64) -> f64 {
    let difference = x - centre;
    if difference.is_finite() { difference / scale } else { x / scale - centre / scale }
}

/// Whether a stored centre and scale can be used.
pub(crate) fn can_standardise(centre: f64, scale: f64) -> bool {
    centre.is_finite() && scale.is_finite() && scale > 0.0
}
