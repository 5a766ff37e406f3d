//! From values to places along one side of a chart.

use crate::figure;

/// How an axis spaces its values.
#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Linear,
    /// Linear, with ticks at whole numbers only.
    Count,
    /// Values that are not positive are left out.
    Log,
    /// Logarithmic on both sides of zero, outside this distance from it.
    Signed(f64),
}

pub struct Axis {
    scale: Scale,
    /// The ends, once spaced.
    range: [f64; 2],
    pixels: [f64; 2],
}

impl Scale {
    /// Logarithmic if the values are positive and far apart.
    pub fn suiting(values: impl Iterator<Item = f64>) -> Self {
        let [low, high] = extent(values);
        if low > 0.0 && high > 20.0 * low { Self::Log } else { Self::Linear }
    }

    fn space(self, value: f64) -> f64 {
        match self {
            Self::Linear | Self::Count => value,
            Self::Log => value.log10(),
            Self::Signed(unit) => value.signum() * (value.abs() / unit * 3.0).max(1.0).log10(),
        }
    }
}

fn extent(values: impl Iterator<Item = f64>) -> [f64; 2] {
    let finite = values.filter(|value| value.is_finite());
    finite.fold([f64::MAX, f64::MIN], |[low, high], value| [low.min(value), high.max(value)])
}

impl Axis {
    /// An axis that holds these values, if any of them can be shown.
    pub fn new(scale: Scale, values: impl Iterator<Item = f64>, pixels: [f64; 2]) -> Option<Self> {
        let [low, high] = extent(values.map(|value| scale.space(value)));
        let size = low.abs().max(high.abs());
        // Three figures must tell the ticks apart.
        let margin = (0.04 * (high - low)).max(0.025 * size - 0.5 * (high - low));
        let margin = if size == 0.0 { 1.0 } else { margin };
        let range = [low - margin, high + margin];
        (low <= high && (range[1] - range[0]).is_normal()).then_some(Self { scale, range, pixels })
    }

    /// The pixel of a value, to a tenth, if it has one.
    pub fn place(&self, value: f64) -> Option<f64> {
        let ([low, high], [from, to]) = (self.range, self.pixels);
        let pixel = from + (to - from) * (self.scale.space(value) - low) / (high - low);
        pixel.is_finite().then(|| (10.0 * pixel).round() / 10.0)
    }

    /// A few round values, each with its pixel and label.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let [low, high] = self.range;
        let decade = |power: f64| 10f64.powf(power);
        let values: Vec<f64> = match self.scale {
            Scale::Linear => multiples(low, high, 0.0),
            Scale::Count => multiples(low, high, 1.0),
            Scale::Log if high - low < 1.0 => multiples(decade(low), decade(high), 0.0),
            Scale::Log if high - low < 2.5 => {
                let powers = multiples(low - 1.0, high, 1.0).into_iter().map(decade);
                powers.flat_map(|power| [power, 3.0 * power]).collect()
            }
            Scale::Log => multiples(low, high, 1.0).into_iter().map(decade).collect(),
            Scale::Signed(unit) => {
                let (first, stride) = (unit.log10().ceil() + 1.0, ((high - low) / 6.0).ceil());
                let sizes = (0..7).map(|at| decade(first + stride * f64::from(at)));
                sizes.flat_map(|size| [-size, size]).chain([0.0]).collect()
            }
        };
        let inside = values.into_iter().filter(|&it| (low..=high).contains(&self.scale.space(it)));
        let label = |value: f64| match self.scale {
            Scale::Count => value.to_string(),
            _ => figure(value),
        };
        inside.filter_map(|value| Some((self.place(value)?, label(value)))).collect()
    }
}

/// Up to six multiples of 1, 2 or 5 times a power of ten, at least `least` apart.
fn multiples(low: f64, high: f64, least: f64) -> Vec<f64> {
    let wanted = ((high - low) / 6.0).max(least);
    let power = 10f64.powf(wanted.log10().floor());
    let step = [1.0, 2.0, 5.0].map(|it| it * power).into_iter().find(|&step| step >= wanted);
    let step = step.unwrap_or(10.0 * power);
    let values = (0..7).map(|at| ((low / step).ceil() + f64::from(at)) * step + 0.0);
    values.filter(|&value| value <= high).collect()
}
