//! Weighted statistics of the training rows.

use crate::{Error, Result, Table};

/// The rows that count, with their weights scaled to at most 1 so that sums cannot overflow.
pub(crate) fn weighted_rows(
    table: &Table,
    rows: &[u32],
    weights: Option<&[f64]>,
) -> Result<Vec<(usize, f64)>> {
    let fail = |cause: &str| Err(Error::new(table.source(), cause));
    if rows.iter().any(|&row| row as usize >= table.rows()) {
        return fail("a training row is past the last row");
    }
    let valid = |weight: &f64| weight.is_finite() && *weight >= 0.0;
    if weights.is_some_and(|all| all.len() != table.rows() || !all.iter().all(valid)) {
        return fail("each row needs one weight, finite and not negative");
    }
    let weighted = rows.iter().map(|&row| (row as usize, weights.map_or(1.0, |w| w[row as usize])));
    let largest = weighted.clone().map(|(_, weight)| weight).fold(0.0, f64::max);
    if largest == 0.0 {
        return fail("there are no rows to train on, or all have weight 0");
    }
    Ok(weighted.map(|(row, weight)| (row, weight / largest)).filter(|row| row.1 > 0.0).collect())
}

/// The mean and population standard deviation of finite values with positive weights.
/// A constant has a deviation of 1, so that dividing by it is safe.
pub(crate) fn mean_and_deviation(values: &[(f64, f64)]) -> (f64, f64) {
    let low = values.iter().map(|value| value.0).fold(f64::INFINITY, f64::min);
    let high = values.iter().map(|value| value.0).fold(f64::NEG_INFINITY, f64::max);
    // Mapped onto [-1, 1], squares neither overflow nor cancel against a large offset.
    let (middle, radius) = (low.midpoint(high), high / 2.0 - low / 2.0);
    // A spread of a few roundings is noise, which standardising would blow up.
    if radius <= 2.0 * f64::EPSILON * middle.abs() {
        return (middle, 1.0);
    }
    let total: f64 = values.iter().map(|value| value.1).sum();
    let mapped = values.iter().map(|&(x, weight)| ((x - middle) / radius, weight));
    let mean = mapped.clone().map(|(z, weight)| weight * z).sum::<f64>() / total;
    let variance = mapped.map(|(z, weight)| weight * (z - mean).powi(2)).sum::<f64>() / total;
    let deviation = radius * variance.min(1.0).sqrt();
    ((middle + radius * mean).clamp(low, high), if deviation.is_normal() { deviation } else { 1.0 })
}

/// The median of finite values with positive weights, and a spread that outliers do not move: the
/// interquartile range over 1.349, which for normal values is their deviation. Where most values
/// are the same, it is the median distance of the others from them.
pub(crate) fn median_and_spread(values: &[(f64, f64)]) -> (f64, f64) {
    let [low, median, high] = quartiles(values);
    let mut spread = (high / 2.0 - low / 2.0) / 0.6745;
    let is_noise = |spread: f64| spread <= 4.0 * f64::EPSILON * median.abs();
    if is_noise(spread) || low == median || high == median {
        let distances = values.iter().map(|&(x, weight)| ((x - median).abs(), weight));
        let others: Vec<_> = distances.filter(|&(distance, _)| !is_noise(distance)).collect();
        spread = if others.is_empty() { 1.0 } else { quartiles(&others)[1] };
    }
    (median, if spread.is_normal() { spread } else { mean_and_deviation(values).1 })
}

/// The values below which lie a quarter, a half and three quarters of the weight, in a sample.
fn quartiles(values: &[(f64, f64)]) -> [f64; 3] {
    // An odd step falls in with fewer of the periods that rows come in.
    let mut sample: Vec<_> = values.iter().step_by((values.len() / 10_000) | 1).collect();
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

/// Leaves a standardised value as it is up to 3 in size, and lets it grow only logarithmically
/// from there, so that no outlier swamps a network.
#[inline]
pub(crate) fn tamed(z: f64) -> f64 {
    let excess = z.abs().min(f64::MAX) - 3.0;
    if excess > 0.0 { (3.0 + libm::log1p(excess)).copysign(z) } else { z }
}

/// `(x - centre) / scale`, even where the difference alone overflows.
pub(crate) fn standardised(x: f64, centre: f64, scale: f64) -> f64 {
    let difference = x - centre;
    if difference.is_finite() { difference / scale } else { x / scale - centre / scale }
}

/// Whether a stored centre and scale can be used.
pub(crate) fn can_standardise(centre: f64, scale: f64) -> bool {
    centre.is_finite() && scale.is_finite() && scale > 0.0
}
