//! Where ramps go: evenly over each input's values, and steeply where the target jumps.

use std::ops::Range;

/// Narrower ramps would be lost in the rounding of single precision.
const NARROWEST: f64 = 1e-5;

/// One ramp of [`Ramps`](super::Ramps).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ramp {
    /// The position of its input in a row.
    pub input: usize,
    /// Where it starts to rise.
    pub from: f64,
    /// Where it stops.
    pub to: f64,
    /// It rises from minus this to this.
    pub height: f64,
}

/// A training row's weight and target, which is a vector that is 0 but for one `value`: 1 at the
/// row's class, or a number at 0.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    /// How much the row counts.
    pub weight: f64,
    /// Where the value is.
    pub slot: usize,
    /// The value.
    pub value: f64,
}

/// x
#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    /// x
    pub bins: usize,
    /// x
    pub height: f64,
    /// x
    pub step_height: f64,
    /// x
    pub threshold: f64,
}

/// Chooses up to `count` ramps for some inputs, each given with its position and its value in
/// every row.
pub fn choose_ramps(
    inputs: impl Iterator<Item = (usize, Vec<f64>)>,
    rows: &[Observation],
    count: usize,
    tuning: Tuning,
) -> Vec<Ramp> {
    let (mut ramps, mut steps) = (Vec::new(), Vec::new());
    for (input, values) in inputs {
        let mut sorted: Vec<_> = values.into_iter().zip(rows.iter().copied()).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let knots = even_knots(&sorted, tuning.bins);
        if knots.len() < 3 {
            continue;
        }
        let height = tuning.height / ((knots.len() - 1) as f64).sqrt();
        ramps.extend(knots.windows(2).map(|it| Ramp { input, from: it[0], to: it[1], height }));
        for (gain, from, to) in jumps(&sorted, tuning.threshold) {
            if !knots.windows(2).any(|it| it == [from, to]) {
                steps.push((gain, Ramp { input, from, to, height: tuning.step_height }));
            }
        }
    }
    steps.sort_by(|a, b| b.0.total_cmp(&a.0));
    if std::env::var("RAMPS").is_ok() {
        eprintln!("even {} steps {}", ramps.len(), steps.len());
    }
    ramps.extend(steps.into_iter().map(|(_, step)| step));
    ramps.truncate(count);
    ramps
}

type Sorted = [(f64, Observation)];

fn is_gap(low: f64, high: f64) -> bool {
    high - low > NARROWEST * high.abs().max(1.0)
}

/// Quantiles in which each distinct value counts by the root of its weight, so that a value that
/// most rows share does not take every knot.
fn even_knots(sorted: &Sorted, bins: usize) -> Vec<f64> {
    let mass = |tied: &Sorted| tied.iter().map(|row| row.1.weight).sum::<f64>().sqrt();
    let values: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).map(|it| (it[0].0, mass(it))).collect();
    let (mut knots, mut since) = (vec![values[0].0], 0.0);
    let mut left: f64 = values[1..].iter().map(|value| value.1).sum();
    for (at, &(x, mass)) in values.iter().enumerate().skip(1) {
        let to_come = (bins + 1).saturating_sub(knots.len());
        since += mass;
        let is_due = since * to_come as f64 >= left * (1.0 - 1e-9) || values.len() - at <= to_come;
        if is_due && is_gap(knots[knots.len() - 1], x) {
            knots.push(x);
            (left, since) = (left - since, 0.0);
        }
    }
    knots
}

/// The splits of a regression tree on one input, each with its gain and the values on either side.
fn jumps(sorted: &Sorted, threshold: f64) -> Vec<(f64, f64, f64)> {
    let slots = sorted.iter().map(|row| row.1.slot + 1).max().unwrap_or(1);
    let mut all = Side::new(slots);
    sorted.iter().for_each(|row| all.add(row.1, 1.0));
    let squares: f64 = sorted.iter().map(|(_, row)| row.weight * row.value * row.value).sum();
    let variance = (squares - all.explained()) / sorted.len() as f64;
    let (mut found, mut open) = (Vec::new(), vec![(0..sorted.len(), 0)]);
    while let Some((Range { start, end }, depth)) = open.pop() {
        let Some((gain, at)) = best_split(&sorted[start..end], slots) else { continue };
        if gain > threshold * variance && depth < 24 {
            found.push((gain, sorted[start + at - 1].0, sorted[start + at].0));
            open.extend([(start..start + at, depth + 1), (start + at..end, depth + 1)]);
        }
    }
    found
}

/// The fall in squared error from the best split, and the number of rows below it.
fn best_split(sorted: &Sorted, slots: usize) -> Option<(f64, usize)> {
    let (mut below, mut above) = (Side::new(slots), Side::new(slots));
    sorted.iter().for_each(|row| above.add(row.1, 1.0));
    let whole = above.explained();
    let gains = (1..).zip(sorted.windows(2)).filter_map(|(at, pair)| {
        below.add(pair[0].1, 1.0);
        above.add(pair[0].1, -1.0);
        is_gap(pair[0].0, pair[1].0).then(|| (below.explained() + above.explained() - whole, at))
    });
    gains.max_by(|a, b| a.0.total_cmp(&b.0))
}

/// The rows on one side of a split.
struct Side {
    weight: f64,
    /// The weighted sum of their targets, and its squared norm.
    sums: Vec<f64>,
    norm: f64,
}

impl Side {
    fn new(slots: usize) -> Self {
        Self { weight: 0.0, sums: vec![0.0; slots], norm: 0.0 }
    }

    fn add(&mut self, row: Observation, sign: f64) {
        let (sum, change) = (&mut self.sums[row.slot], sign * row.weight * row.value);
        self.norm += change * (2.0 * *sum + change);
        *sum += change;
        self.weight += sign * row.weight;
    }

    /// The part of the targets' sum of squares that their mean explains.
    fn explained(&self) -> f64 {
        self.norm / self.weight
    }
}
